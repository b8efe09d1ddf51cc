/* Several clients, each on a thread of its own, that repeat one round of blocking calls. */
#ifndef TESTS_CLUSTER_CROWD_H
#define TESTS_CLUSTER_CROWD_H

#include "tests/cluster/cluster.h"

struct turn {
    struct cairn *client;
    unsigned member; /* Whose it is, from 0. */
    uint64_t round;  /* That member's, from 0. */
};

/* Must not use cmocka. A failure stops that member. */
typedef int crowd_fn(const struct turn *turn, struct cairn_error *err);

struct crowd *crowd_start(const struct cluster *cluster, unsigned members, crowd_fn *play);

/* Waits until every member has played `rounds` more. Fails if a round has. */
void crowd_await(struct crowd *crowd, uint64_t rounds);

/* Stops, fails if a round has, and releases the crowd. Returns the rounds that all have played. */
uint64_t crowd_finish(struct crowd *crowd);

#endif
