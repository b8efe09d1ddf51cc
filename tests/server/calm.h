/* A simulated cluster of three in fair weather, for tests that bring a fault of their own. */
#ifndef TESTS_SERVER_CALM_H
#define TESTS_SERVER_CALM_H

#include "tests/simulation/simulation.h"

#define CALM_PATIENCE_MS 30000

/* Formatted, with n1 active. It writes no image unless it has to. */
struct simulation *calm_open(struct trial *trial);

/* The same, with n4 and n5 running and empty. */
struct simulation *calm_open_to_change(struct trial *trial);

void calm_idle(struct simulation *simulation, uint64_t duration_ms);

#define calm_await(simulation, condition)                                              \
    for (uint64_t deadline_ms = (simulation)->now_ms + CALM_PATIENCE_MS; !(condition); \
         simulation_tick(simulation))                                                  \
        if ((simulation)->now_ms > deadline_ms)                                        \
    fail_msg("this never came true: %s", #condition)

Pb__Reply *calm_call(struct machine *machine, Pb__Request *request);

/* calm_call, for a request that must succeed. */
Pb__Reply *calm_do(struct machine *machine, Pb__Request *request);

/* Makes `count` files in `directory`, a batch each. */
void calm_fill(struct machine *active, const char *directory, size_t count);

/* It stays down until the test starts it. */
void calm_stop(struct machine *machine);

/* It comes back with an empty directory. */
void calm_wipe(struct machine *machine);

/* Of a file in its data directory, in the trial's arena. */
const char *calm_path(const struct machine *machine, const char *name);

#endif
