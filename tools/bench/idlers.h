/* Idle watchers, in a process of their own: `cairn bench feed-watchers`. In the writer's process
 * their threads would share gRPC's poller with it, and that is what would be measured. */
#ifndef TOOLS_BENCH_IDLERS_H
#define TOOLS_BENCH_IDLERS_H

#include <sys/types.h>

#include "tools/bench/arguments.h"

/* All zeros while they do not run. */
struct idlers {
    pid_t pid;
    int socket; /* Its standard input and output. */
};

/* Returns once all are watching. Each of these does nothing if it has been done already. */
int idlers_start(struct idlers *idlers, const struct arguments *arguments, struct cairn_error *err);

/* Fails unless every watch has lasted until now. */
int idlers_stop(struct idlers *idlers, struct cairn_error *err);

#endif
