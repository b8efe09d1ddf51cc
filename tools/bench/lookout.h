/* A lookout: a thread that watches a directory from now on, and notes when each batch comes. */
#ifndef TOOLS_BENCH_LOOKOUT_H
#define TOOLS_BENCH_LOOKOUT_H

#include "cairn.h"

struct lookout;

/* Returns once the watch has begun, or has failed. */
struct lookout *lookout_start(struct cairn *client, const char *path);

/* Waits for an event with this txid or a later one, and gives the time at which the latest came. */
int lookout_await(struct lookout *lookout, uint64_t txid, uint64_t *arrival_ns,
                  struct cairn_error *err);

/* Has it end at its next batch, which takes up to 2 s. */
void lookout_stop(struct lookout *lookout);

/* Stops it, waits, and releases it. Returns `rc` if that is a failure, and else how the watch
 * ended. */
int lookout_finish(struct lookout *lookout, int rc, struct cairn_error *err);

#endif
