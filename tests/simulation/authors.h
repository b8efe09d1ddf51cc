/* Clients that write files with blocks, and the DataNodes that keep those. Like Hadoop's they use
 * no session: they repeat what may be repeated, and recover the file after any other doubt. */
#ifndef TESTS_SIMULATION_AUTHORS_H
#define TESTS_SIMULATION_AUTHORS_H

#include <stdbool.h>

#define AUTHORS_DIRECTORY "/blocks"

struct simulation;

/* Call before the first tick, of at most three nodes. It lives in the trial's arena. */
struct authors *authors_open(struct simulation *simulation);

/* Call each tick, once the cluster is formatted. When it `is_quiet` they begin no more files. */
void authors_step(struct authors *authors, bool is_quiet);

/* Call before each tick, once the cluster has settled. Says what is still under way, or checks that
 * no byte has been lost and no block kept for nothing, sends them away and returns NULL. */
const char *authors_finish(struct authors *authors);

#endif
