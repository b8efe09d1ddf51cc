/* Steps over Hadoop RPC, to Cairn or to a NameNode: create, mkdir, stat, list, rename, delete, and
 * setting a mode. A create is two calls, create and complete, as it is for any client. The paths
 * are the step's own `path` and `other`. For one thread at a time. */
#ifndef TOOLS_BENCH_HADOOP_STEPS_H
#define TOOLS_BENCH_HADOOP_STEPS_H

#include "tools/bench/step.h"

#define MAX_HADOOP_DEPTH 256

struct hadoop_steps;

/* Connects to the first of the addresses, which commas separate, that is active. Of the options,
 * the user and the timeout count. */
int hadoop_steps_open(const char *addresses, const struct cairn_options *options,
                      struct hadoop_steps **opened, struct cairn_error *err);

/* It takes NULL too. */
void hadoop_steps_close(struct hadoop_steps *steps);

/* Up to MAX_HADOOP_DEPTH at a time. Unlike libcairn's, they run in any order. */
void hadoop_steps_start(struct hadoop_steps *steps, const struct step *step,
                        struct listener *listener);

/* Takes one reply, and tells its listener if that ends a step. A step must be in flight. */
void hadoop_steps_advance(struct hadoop_steps *steps);

/* Tell listeners of their answers: until that time, or until none is left waiting. */
void hadoop_steps_serve_until(struct hadoop_steps *steps, uint64_t until_ns);
void hadoop_steps_drain(struct hadoop_steps *steps);

/* Starts it, and drains. */
int hadoop_steps_run(struct hadoop_steps *steps, const struct step *step, struct cairn_error *err);

#endif
