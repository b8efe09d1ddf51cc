/* The client's end of a request that is answered in pages. It asks any node, and another when that
 * one fails it. Now and then it stops reading for a while, or is killed and comes back. */
#ifndef TESTS_SIMULATION_TAP_H
#define TESTS_SIMULATION_TAP_H

#include "tests/simulation/streams.h"

/* All zeros but for the first three to begin with. */
struct tap {
    struct simulation *simulation;
    Pb__Request *(*begin)(struct tap *tap); /* What to ask of the next node. */
    void (*take)(struct tap *tap, const Pb__Reply *page_or_expiry);

    struct stream *stream;
    uint64_t away_until_ms, heard_ms, next_whim_ms;
};

/* Unless it `may_dawdle` it reads all that it can. */
void tap_step(struct tap *tap, bool may_dawdle);

/* A later step would begin again. */
void tap_hang_up(struct tap *tap);

#endif
