/* A cluster on one thread: real nodes, services and controllers, over a network, disks and clocks
 * that the seed drives. Each tick checks what must hold at every moment. One runs at a time. */
#ifndef TESTS_SIMULATION_SIMULATION_H
#define TESTS_SIMULATION_SIMULATION_H

#include "tests/simulation/checks.h"
#include "tests/simulation/machine.h"
#include "tests/simulation/network.h"
#include "tests/simulation/trace.h"

struct simulation {
    struct trial *trial;
    struct coverage *coverage;
    struct config *config;
    struct machine machines[MAX_MACHINES];
    int count;
    bool changes_members; /* The configuration then has only the first three machines. */

    uint64_t now_ms;
    uint64_t max_tick_ms;
    bool has_clock_jumped; /* Far enough, in sum, for a session to expire. */
    struct weather weather;
    struct stream *streams;
    struct mocks *mocks; /* Its DataNodes; NULL for none. */
    struct ledger ledger;
    struct file former_directory; /* The process's, once disks are mounted. */

    /* What else happens in a tick, if anything. */
    void (*on_tick)(void *context);
    void *context;
};

/* Empty nodes in fair weather, which the first tick starts. It lives in the trial's arena. */
struct simulation *simulation_open(struct trial *trial, int count, struct coverage *coverage);

/* The same with five, of which three found the cluster. */
struct simulation *simulation_open_to_change(struct trial *trial, struct coverage *coverage);

/* Call before the first tick. Without it the nodes have plain files, which no power cut harms. */
void simulation_mount_disks(struct simulation *simulation);

/* Returns the hash of all that happened. */
uint64_t simulation_close(struct simulation *simulation);

/* Moves on by a few milliseconds. */
void simulation_tick(struct simulation *simulation);

/* The machine that would answer a read now, or NULL. */
struct machine *simulation_active(struct simulation *simulation);
struct machine *simulation_any(struct simulation *simulation);

#define FOR_EACH_MACHINE(simulation, each)                 \
    for (struct machine * (each) = (simulation)->machines; \
         (each) < (simulation)->machines + (simulation)->count; (each)++)

#endif
