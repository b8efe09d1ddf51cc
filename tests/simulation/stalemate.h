/* A divergence that the cluster cannot settle: two copies differ, and the nodes that should decide
 * could only copy one of them, so the active rightly sends no image. Or all voters have answered,
 * and no majority agrees. Both wait for an operator. */
#ifndef TESTS_SIMULATION_STALEMATE_H
#define TESTS_SIMULATION_STALEMATE_H

#include "tests/simulation/simulation.h"

/* All zeros at first. */
struct stalemate {
    uint64_t since_ms, txid;
    uint64_t disputed_since_ms;
};

/* Ends one that has lasted a while in the active's favour, so that the run's other checks can go
 * on. Call it each tick once the faults are over. */
void stalemate_break(struct simulation *simulation, struct stalemate *stalemate);

#endif
