/* A node: its storage, its replica and its namespace, wired together. It has no threads, sockets or
 * clock but its host's.
 *
 * Each turn of the loop is node_begin_turn, then a slice of clients' requests, then node_end_turn.
 * Messages from peers come in between turns.
 *
 * A standby applies batches once they are committed. An active applies its own as it plans them, so
 * it runs ahead of the commit point, and undoes that part if it steps down. */
#ifndef SERVER_NODE_NODE_H
#define SERVER_NODE_NODE_H

#include "server/checkpoint/checkpointer.h"
#include "server/checkpoint/transfer.h"
#include "server/datanodes/datanodes.h"
#include "server/node/comparison.h"
#include "server/node/news.h"
#include "server/node/read_point.h"
#include "server/node/scrub.h"
#include "server/node/space.h"
#include "server/node/storage.h"
#include "server/node/survey.h"
#include "server/node/watchdog.h"
#include "server/operations/upkeep.h"

/* A time as the active: its epoch, and how far it committed. */
struct tenure {
    uint64_t epoch;
    uint64_t commit_txid;
};

struct node {
    struct host *host;
    const struct config *config;
    struct roster *roster;
    int self;
    const char *account;
    uint64_t started_ms, started_wall_ms;

    struct storage storage;
    struct replica replica;
    struct namespace namespace;
    struct draft draft;
    struct upkeep upkeep;
    struct datanodes *datanodes;
    struct racks_file *racks_file;

    bool is_leading;    /* It is active, and has applied all that came before its epoch. */
    uint64_t root_txid; /* It serves once this is committed: a new namespace needs a root first. */
    struct tenure last_tenure;
    uint64_t sealed_txids[2]; /* Where its last two batches end, the older first. */

    struct checkpointer checkpointer;
    bool wants_checkpoint;           /* Now, whether one is due or not. */
    uint64_t imaged_txid, imaged_ms; /* Its newest image, and when that was last new or current. */
    uint64_t next_review_ms;         /* Of whether a checkpoint is due. */
    uint64_t purgeable_txid, next_purge_ms; /* As of its last look at the subscriptions. */
    struct scrub scrub;
    struct comparison comparison;
    struct space space;
    struct transfer transfer;
    struct survey survey;
    struct watchdog watchdog;
    struct read_point read_point;

    bool has_reported_vacant, has_reported_active; /* To its controller. */
    uint64_t next_report_ms;
    bool has_controller;
    bool is_stopping; /* Its host sets this, and goes on for a while if node_is_needed. */
    struct news news;
    struct timings past_syncs[2]; /* The host's, as they were at the last two full minutes. */
    uint64_t next_window_ms;

    bool has_followers;                  /* Of its log, who wait to hear of each commit. */
    uint64_t feed_ticket, feed_asked_ms; /* The read point by which it last checked their news. */
};

struct node_options {
    const struct config *config; /* Borrowed, like the rest. */
    struct roster *roster;       /* The node adds to it, and so may its host. */
    int self;
    const char *account; /* The superuser, unless the configuration names one. */
    const struct store_limits *limits;
};

/* Opening and closing (assembly.c) */

/* Fails with CAIRN_DAMAGED if its own files cannot rebuild it: see rescue.h. */
int node_open(struct host *host, const struct node_options *options, struct node **opened,
              struct cairn_error *err);

/* Call once the host has a fault. It gives up any lease, and leaves word of damage for its next
 * start. Returns true if that start would mend it: close the node, clear the fault and open it. */
bool node_give_up(struct node *node);

/* None of its jobs may be running. */
void node_close(struct node *node);

/* Events and turns (node.c) */

/* A message from another node. */
void node_receive(struct node *node, int from, const Peer__Message *message);

/* A message from the controller of node `from`, which may be this one. */
void node_receive_from_controller(struct node *node, int from, const Peer__Message *message);

/* Creates the cluster, once survey_poll has succeeded. */
void node_format(struct node *node);

/* If node_may_amend: as replica_amend, after the edits that have been planned. */
void node_amend(struct node *node, const struct membership *membership);

/* Asks the active, if one is known, to hand over to it. That may not hear, or not agree. */
void node_ask_to_lead(struct node *node);

void node_begin_turn(struct node *node);

/* Returns true if there is more to do at once. */
bool node_end_turn(struct node *node);

/* Where it stands now, for a call from a DataNode. */
struct datanodes_turn node_datanodes_turn(struct node *node);

/* Questions (readiness.c) */

static inline bool node_is_formatted(const struct node *node)
{
    return !uuid_is_null(node->replica.promise.cluster_id);
}

uint64_t node_applied_txid(const struct node *node);

/* Committed and applied here. */
uint64_t node_readable_txid(const struct node *node);

/* The node that is active, if one has been heard from lately; else NO_NODE. */
int node_known_active(const struct node *node);

/* Whether it can serve a request that has already arrived. */
enum readiness {
    READY,
    READY_SOON, /* Ask again next turn. */
    NOT_ACTIVE,
};

enum readiness node_read_readiness(const struct node *node);

/* If it is READY and yet node_check_room fails, a write must be refused. */
enum readiness node_write_readiness(struct node *node);
int node_check_room(const struct node *node, struct cairn_error *err);

bool node_is_in_maintenance(const struct node *node);
bool node_may_read_as_standby(const struct node *node);

/* For a read that a standby may serve. It took `ticket` from `read_point` when it arrived. */
enum readiness node_standby_readiness(struct node *node, uint64_t ticket, uint64_t arrived_ms);

/* Call it each turn. While a standby has followers it checks that it keeps up with the active. */
void node_note_followers(struct node *node, bool has_followers);

/* Does it keep up with new commits, and are its rows in no doubt? */
bool node_can_feed(const struct node *node);

bool node_may_amend(const struct node *node);

/* Is a handover possible, or under way? */
bool node_is_needed(const struct node *node);

const char *node_superuser(const struct node *node);

/* What has become of `txid`, which this node planned in `epoch`. */
enum fate {
    FATE_PENDING,
    FATE_COMMITTED,
    FATE_UNKNOWN,
};

enum fate node_fate(const struct node *node, uint64_t epoch, uint64_t txid);

/* Is there room to start a scan of the store? */
bool node_can_scan(const struct node *node);

#endif
