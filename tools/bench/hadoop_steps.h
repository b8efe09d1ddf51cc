/* Steps over Hadoop RPC, to Cairn or to a NameNode: create, mkdir, stat, list, rename and delete. A
 * create is two calls, create and complete, as it is for any client. For one thread at a time. */
#ifndef TOOLS_BENCH_HADOOP_STEPS_H
#define TOOLS_BENCH_HADOOP_STEPS_H

#include "tools/bench/step.h"

#define MAX_HADOOP_DEPTH 256

struct hadoop_steps;

/* Connects to the first of the addresses, which commas separate, that is active. */
int hadoop_steps_open(const char *addresses, const char *user, uint64_t timeout_ms,
                      struct hadoop_steps **opened, struct cairn_error *err);

/* It takes NULL too. */
void hadoop_steps_close(struct hadoop_steps *steps);

/* Up to MAX_HADOOP_DEPTH at a time. Unlike libcairn's, they run in any order. */
void hadoop_steps_start(struct hadoop_steps *steps, const struct step *step,
                        struct listener *listener);

/* Tells listeners of their answers, until none is left waiting. */
void hadoop_steps_drain(struct hadoop_steps *steps);

/* Both of those. */
int hadoop_steps_run(struct hadoop_steps *steps, const struct step *step, struct cairn_error *err);

#endif
