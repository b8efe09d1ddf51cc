/* A client of the simulated cluster: libcairn's router, with simulated streams for its I/O. */
#ifndef TESTS_SIMULATION_CLIENT_H
#define TESTS_SIMULATION_CLIENT_H

#include "tests/simulation/history.h"
#include "tests/simulation/streams.h"

struct client_options {
    const char *name;
    int node_count;
    uint64_t timeout_ms;
    bool reads_nearest; /* It is then given no writes. */
    int preferred;      /* With `reads_nearest`: a node, or -1. */
};

struct client *client_create(struct simulation *simulation, struct history *history,
                             const struct client_options *options);

/* No call may be left. */
void client_destroy(struct client *client);

void client_call(struct client *client, struct deed *deed, uint64_t now_ms);
void client_step(struct client *client, uint64_t now_ms);
size_t client_calls_left(const struct client *client);

#endif
