/* A cluster on one thread: real nodes, services and controllers, over a network, disks and clocks
 * that the seed drives. Each tick checks what must hold at every moment. */
#ifndef TESTS_SIMULATION_SIMULATION_H
#define TESTS_SIMULATION_SIMULATION_H

#include "server/failover/controller.h"
#include "tests/server/test_node.h"

#define MAX_MACHINES 5

/* How often rare paths were taken. */
struct coverage {
    uint64_t truncations, installs, readmissions, handovers, duplicates, unknown_outcomes;
    uint64_t standby_reads, restores, undeletes;
};

struct machine {
    struct simulation *simulation;
    int index;
    struct test_node server;
    struct controller controller;
    uint64_t clock_offset_ms, clock_percent;
    bool is_rebuilding; /* Its disk was wiped, and its new vote has not committed. */

    /* Faults, each until a time of the simulation's. */
    uint64_t down_until_ms, paused_until_ms;
    uint64_t stalled_until_ms[LANE_COUNT];
    uint64_t deaf_until_ms[MAX_MACHINES]; /* By sender. */
    uint64_t doomed_ms;                   /* When it will be lost; 0 for never. */
};

struct weather {
    uint64_t loss_percent, duplicate_percent, straggler_percent;
    uint64_t max_delay_ms;
};

struct simulation {
    struct trial *trial;
    struct coverage *coverage;
    struct config *config;
    struct machine machines[MAX_MACHINES];
    int count;
    uint64_t now_ms;
    struct weather weather;
    struct parcel *parcels;
    struct arena arena; /* For one message. */
    uint64_t *digests;  /* By txid; 0 until a node has applied it. */
    size_t digest_count, digest_capacity;
};

/* Starts empty nodes, in fair weather. It lives in the trial's arena. */
struct simulation *simulation_open(struct trial *trial, int count, struct coverage *coverage);
void simulation_close(struct simulation *simulation);

/* Moves on by a few milliseconds. */
void simulation_tick(struct simulation *simulation);

/* The machine that would answer a read now, or NULL. */
struct machine *simulation_active(struct simulation *simulation);
struct machine *simulation_any(struct simulation *simulation);

static inline bool machine_is_up(const struct machine *machine)
{
    return machine->server.node != NULL;
}

/* If only the server's process dies, its controller sees that and says so. */
void machine_crash(struct machine *machine, bool spares_controller, uint64_t until_ms);

/* faults.c */

void faults_inject(struct simulation *simulation);
void faults_heal(struct simulation *simulation);

#endif
