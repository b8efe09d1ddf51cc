/* A divergence that the cluster cannot settle: two copies differ, and the nodes that should decide
 * could only copy one of them. The active rightly sends no image, and waits for an operator. */
#ifndef TESTS_SIMULATION_STALEMATE_H
#define TESTS_SIMULATION_STALEMATE_H

#include "tests/simulation/simulation.h"

/* All zeros at first. */
struct stalemate {
    uint64_t since_ms, txid;
};

/* Ends one that has lasted a while in the active's favour, so that the run's other checks can go
 * on. Call it each tick once the faults are over. */
void stalemate_break(struct simulation *simulation, struct stalemate *stalemate);

#endif
