/* All that uses the feed in a run. The seed chooses who takes part. */
#ifndef TESTS_SIMULATION_FOLLOWERS_H
#define TESTS_SIMULATION_FOLLOWERS_H

#include "tests/simulation/history.h"

struct simulation;

/* Call before the first tick. It lives in the trial's arena. */
struct followers *followers_open(struct simulation *simulation, struct history *history);

/* Call each tick, once the cluster is formatted. When it `is_quiet` they only catch up. */
void followers_step(struct followers *followers, bool is_quiet);

/* Call before each tick, once the cluster has settled. Says who is still behind, or checks what
 * they all have, sends them away and returns NULL. */
const char *followers_finish(struct followers *followers);

#endif
