/* An operator of the authors' DataNodes. It takes the last of them out of service and back, agrees
 * to deletions and withdraws, slanders the first one's replicas, and asks how things stand. */
#ifndef TESTS_SIMULATION_KEEPER_H
#define TESTS_SIMULATION_KEEPER_H

#include <stdbool.h>

struct simulation;

/* The simulation must have its mocks. It lives in the trial's arena. */
struct keeper *keeper_open(struct simulation *simulation);

void keeper_step(struct keeper *keeper, bool is_quiet);

/* Call before each tick, once nobody writes blocks. It sees the last DataNode emptied, and returns
 * what it still waits for, or NULL. */
const char *keeper_finish(struct keeper *keeper);

#endif
