/* One host of a simulated cluster: a server, its controller, their clocks and their disk. A server
 * that dies is started again, as a service manager would do. */
#ifndef TESTS_SIMULATION_MACHINE_H
#define TESTS_SIMULATION_MACHINE_H

#include "server/failover/controller.h"
#include "server/node/rescue.h"
#include "tests/server/test_node.h"
#include "tests/simulation/disk.h"

#define MAX_MACHINES 5

/* Thousandths of the true speed: as far apart as the lease allows. */
#define SLOWEST_CLOCK 950
#define FASTEST_CLOCK 1045

struct crash {
    bool cuts_power; /* If only the server dies, its controller sees that and says so. */
    uint64_t down_ms;
};

/* A crash that waits for the server's n-th step from now. That step and all later ones fail. */
struct fuse {
    uint64_t steps; /* Changes to the disk. 0 for no fuse. */
    bool counts_messages;
    struct crash crash;
};

struct machine {
    struct simulation *simulation;
    int index;
    struct test_node server;
    struct rescue rescue; /* Runs in the node's place, while `is_in_rescue`. */
    bool is_in_rescue;
    struct controller controller;
    struct roster controller_roster;
    struct config *own_config; /* Of one that the founders' configuration lacks; else NULL. */
    struct disk *disk;         /* NULL for plain files. */
    struct parcel *inbox;
    struct arena arena; /* For one message. */
    uint64_t clock_us, clock_speed;
    uint64_t job_percent; /* The chance that a lane gets through a job in a tick. */

    bool is_rebuilding;    /* It has lost its data, and its new vote has not committed. */
    bool is_ruined;        /* Its identity or its log's bounds may be lost. */
    bool may_diverge;      /* These two last until it has a new directory. */
    uint64_t flipped_txid; /* Where its log was last damaged. */
    uint64_t synced_txid;  /* The furthest that it ever has, with any directory. */
    bool is_at_work;       /* The server's code is on the stack. */
    bool is_in_job;
    bool is_dying; /* That code runs on, to no effect, and then `death` happens. */
    struct crash death;

    /* Why the server last ended by itself, with no repair to make. */
    struct cairn_error refusal;

    /* Faults, each until a time of the simulation's. */
    uint64_t down_until_ms, dark_until_ms, paused_until_ms, controller_paused_until_ms;
    uint64_t stalled_until_ms[LANE_COUNT];
    uint64_t deaf_until_ms[MAX_MACHINES]; /* By sender. */
    uint64_t unreachable_until_ms;        /* For clients. */
    uint64_t full_until_ms;
    uint64_t doomed_ms;                    /* When it will lose power; 0 for never. */
    uint64_t stop_by_ms, stopped_until_ms; /* While it is stopping. */

    /* Faults that wait for their moment. */
    struct fuse fuse;
    uint64_t clock_reads_until_pause, pause_ms; /* The first is 0 for never. */
};

void machine_init(struct machine *machine, struct simulation *simulation, int index);
void machine_mount_disk(struct machine *machine);
void machine_free(struct machine *machine);

void machine_advance_clocks(struct machine *machine, uint64_t passed_ms);
void machine_step(struct machine *machine);

/* Unless it spares the controller it is a power cut, which also harms a server that is down. */
void machine_crash(struct machine *machine, bool spares_controller, uint64_t until_ms);

/* As SIGTERM does. */
void machine_stop(struct machine *machine, uint64_t until_ms);

/* Seats differ from one roster to the next. Both give NO_NODE for one that is not there. */
int machine_at(const struct roster *roster, int seat);
int machine_seat(const struct roster *roster, const struct machine *machine);

/* Ask before each message or reply that the server sends. */
bool machine_may_send(struct machine *machine);

static inline bool machine_is_up(const struct machine *machine)
{
    return machine->server.node != NULL;
}

static inline const char *machine_name(const struct machine *machine)
{
    return machine->server.host.host.name;
}

#endif
