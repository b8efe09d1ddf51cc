/* What must hold of the nodes at every moment, whatever the clients do. history.h has what must
 * hold of the clients' calls. A check that fails is a violation (trace.h). */
#ifndef TESTS_SIMULATION_CHECKS_H
#define TESTS_SIMULATION_CHECKS_H

#include "tests/simulation/machine.h"

/* What a data directory has shown, and must never go back on. */
struct record {
    uuid_t directory_id;
    uint64_t promised_epoch;
    int voted_for;      /* In that epoch, or NO_NODE. */
    uint64_t held_txid; /* Committed, and durable there. */

    /* Of its present process. */
    uint64_t incarnation;
    uint64_t commit_txid, readable_txid;
};

/* Numbers by txid or by epoch; 0 until one is known. */
struct column {
    uint64_t *items;
    size_t count, capacity;
};

struct ledger {
    struct position committed;     /* The furthest that any node has known; without the checksum. */
    struct column epochs, digests; /* By txid. */
    struct column actives;         /* By epoch: the node's index plus 1. */
    unsigned quorums[2]; /* The voters, a bit a machine, by the last two lists of the active that
                          * committed last. */
    bool has_diverged;   /* Any node, at any time. */
    bool has_spread_divergence;
    struct record records[MAX_MACHINES];
};

void ledger_free(struct ledger *ledger);

void checks_on_turn(struct machine *machine);
void checks_on_message(struct machine *machine, int to, const Peer__Message *message);
void checks_on_reply(struct machine *machine, const Pb__Reply *reply);

void checks_on_install(struct machine *machine);

/* Its log has lost its start, in a turn that installed no image and began with room on the disk. */
void checks_on_purge(struct machine *machine);

/* It would answer a read now. */
void checks_on_readiness(struct machine *machine);

/* Its own files cannot rebuild it. */
void checks_on_rescue(struct machine *machine, const struct cairn_error *damage);

/* The server ends of its own accord. */
void checks_on_exit(struct machine *machine, const struct cairn_error *err);
void checks_on_power_cut(struct simulation *simulation);

#endif
