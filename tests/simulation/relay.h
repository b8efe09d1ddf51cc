/* A mirror into the simulated cluster, from one node that has no faults. The process between them
 * sends each write again until it has an answer, and is killed at any moment. */
#ifndef TESTS_SIMULATION_RELAY_H
#define TESTS_SIMULATION_RELAY_H

#include "tests/server/tree_copy.h"

#define MIRROR_PATH "/mirror"

struct simulation;

/* It lives in the trial's arena. */
struct relay *relay_open(struct simulation *simulation);

/* While it `is_lively` the source changes, and the process may be killed. */
void relay_step(struct relay *relay, bool is_lively);
bool relay_has_caught_up(const struct relay *relay);

/* Fails unless `mirrored`, which has details, is equal to the source. */
void relay_close(struct relay *relay, const struct tree_copy *mirrored);

#endif
