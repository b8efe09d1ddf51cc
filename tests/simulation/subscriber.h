/* Makes, moves, lists and drops one subscription, for a reader. checks.c sees that it holds the
 * log. */
#ifndef TESTS_SIMULATION_SUBSCRIBER_H
#define TESTS_SIMULATION_SUBSCRIBER_H

#include "tests/server/tree_copy.h"
#include "tests/simulation/errand.h"

/* All zeros but for the first two to begin with. */
struct subscriber {
    struct simulation *simulation;
    const struct tree_copy *copy; /* The reader's. */

    enum {
        UNSUBSCRIBED,
        SUBSCRIBED,
        LAPSED
    } belief;
    Pb__Request__OperationCase operation;
    struct errand errand;
    uint64_t next_ms;
    bool is_leaving;
};

void subscriber_step(struct subscriber *subscriber);

/* In place of a step, once none of its requests is on its way. True when it is dropped. */
bool subscriber_leave(struct subscriber *subscriber);

#endif
