/* What the parts of struct datanodes share. */
#ifndef SERVER_DATANODES_INTERNAL_H
#define SERVER_DATANODES_INTERNAL_H

#include "server/datanodes/commands.h"
#include "server/datanodes/id_queue.h"
#include "server/datanodes/registry.h"
#include "server/datanodes/reports.h"
#include "server/datanodes/tags.h"
#include "server/namespace/blocks.h"
#include "server/namespace/hash.h"

/* A DataNode's report is fresh once it has heard this often that the node is active. The first time
 * it may still be busy with another's commands. */
#define SETTLING_CONTACTS 2

/* A DataNode, with what only this folder sees. */
struct registrant {
    struct datanode datanode;
    UT_hash_handle by_uuid, by_ip;

    unsigned active_contacts; /* Times that it has heard this node is active, in this epoch. */
    uint64_t report_number;   /* Of the full report that may go on. */
    uint64_t next_prompt_ms;  /* For a report that it has not offered. */
    uint64_t lifeline_ms;     /* When it last sent one; 0 for never. */
    uint64_t next_movable_id; /* See movable.h. */

    struct id_queue deletions;
    bool has_dropped_deletions;
    struct waiting_mission *missions;
    size_t mission_count;
};

/* A pass over every block that has a replica. */
enum lap {
    LAP_NONE,
    LAP_TIDY,     /* It stops only at replicas whose tags are retired. */
    LAP_THOROUGH, /* It judges them all. */
};

struct datanodes {
    struct host *host;
    const struct hadoop_config *config;
    struct healer *healer;
    const struct review *healing; /* During its turn. */
    uint64_t chance;
    uint64_t last_serial; /* Of volumes, reports and leases. */
    uint64_t leading_epoch;

    struct registrant **registrants; /* By index. */
    size_t index_limit, registrant_capacity;
    struct registrant *by_uuid, *by_ip; /* Several may have one address. */
    struct racks racks;
    uint32_t *rack_sizes; /* By number: its DataNodes that are not dead. */
    size_t rack_count, alive_count;
    uint64_t stream_count;

    uint64_t checked_ms, excused_until_ms; /* For silence. */
    uint64_t first_enrolled_ms, last_enrolled_ms;
    bool are_heard;

    struct report_lease {
        uint32_t datanode_index;
        uint64_t until_ms;
    } leases[REPORT_LEASES];

    struct replica_map map;
    struct tags tags;

    struct id_queue reviews;
    bool has_dropped_reviews; /* The next lap makes up for them. */
    enum lap lap, next_lap;
    uint64_t lap_from_id;
    bool has_read_report; /* A slice of one, in this turn. */
    unsigned yielded_turns;
    size_t withdrawn_index; /* DataNodes below it have no deletions left from an earlier epoch. */

    struct recovery *recoveries, *unsent_recoveries;
    uint64_t inherited_stamp; /* The last that was issued before this node began to lead. */
};

/* What a slice of work judges by. */
struct review {
    struct datanodes *datanodes;
    struct view view; /* At the commit point. */
    struct view tip;
    const uint8_t *cluster_id;
};

static inline struct registrant *registrant_of(const struct datanode *datanode)
{
    return CONTAINER_OF(datanode, struct registrant, datanode);
}

static inline uint64_t datanodes_now_ms(const struct datanodes *datanodes)
{
    return datanodes->host->now_ms(datanodes->host);
}

/* NULL if its tag is retired. */
static inline struct volume *held_volume(const struct datanodes *datanodes, const struct held *held)
{
    return datanodes->tags.items[held->tag].volume;
}

/* datanodes.c */

/* Call before all that depends on whether the node leads. */
void datanodes_follow_role(struct datanodes *datanodes, const struct datanodes_turn *turn);

/* lookup.c */
struct volume *lookup_volume(const struct datanodes *datanodes, uint32_t datanode_index,
                             uint64_t serial);
const struct datanode *lookup_ip(const struct datanodes *datanodes, const char *ip);

/* registry.c */

/* The namespace has `block_count` blocks. */
void registry_step(struct datanodes *datanodes, uint64_t block_count);
void registry_free(struct datanodes *datanodes);

/* Has every DataNode that is not stale reported in full? */
bool registry_has_reported(const struct datanodes *datanodes, bool must_be_fresh);

/* Retires `*tag`, and sees to its replicas. */
void registry_retire(struct datanodes *datanodes, uint32_t *tag);

/* held.c */

enum condition held_condition(const struct held *held, const struct block *block);

/* A DataNode holds at most one replica of a block, on whichever volume. */
struct held *held_on(const struct datanodes *datanodes, const struct run *run,
                     const struct datanode *datanode);
struct held *held_add(struct datanodes *datanodes, struct run *run, uint32_t tag);
void held_remove(struct datanodes *datanodes, struct run *run, size_t index);

/* Moves it to `tag`, which may be its own, and sets its doubt. */
void held_retag(struct datanodes *datanodes, struct held *held, uint32_t tag, bool is_doubted);

/* Was it on a DataNode that is dead, and may come back with it? */
bool held_is_lost(const struct datanodes *datanodes, const struct held *held);

/* review.c */

struct review review_of(struct datanodes *datanodes, const struct datanodes_turn *turn);

/* One of the block's replicas has changed. */
void review_later(struct datanodes *datanodes, uint64_t block_id);
void review_all_later(struct datanodes *datanodes, enum lap lap);

/* Returns true if there is more to do. */
bool review_step(const struct review *review, struct blocks *blocks);

/* deletion.c */

/* For the active. `block` is NULL if the namespace has none. Keeps the replicas' doubts up to date,
 * and condemns those that surely belong to nothing. */
void deletion_review(const struct review *review, const struct run *run, const struct block *block);

/* For a condemned replica that has been reported again: the command may have been lost. */
void deletion_repeat(struct datanodes *datanodes, struct held *held);

/* Takes back a slice of those that were never sent. Returns true if there are more. */
bool deletion_withdraw(struct datanodes *datanodes);

size_t deletion_take(const struct review *review, struct datanode *datanode,
                     struct deletion *deletions);

/* commands.c */

/* Copies the mission. Returns false if the DataNode has too many. */
bool commands_add_mission(struct datanode *datanode, const struct mission *mission);
void commands_drop_missions(struct datanode *datanode);

/* recovery.c */

/* Notes whether the block, which may be NULL, is in recovery. */
void recovery_review(struct datanodes *datanodes, uint64_t block_id, const struct block *block);

/* Has all of them sent again, by a node that has begun to lead. */
void recovery_inherit(const struct review *review);
bool recovery_step(const struct review *review);
void recovery_free(struct datanodes *datanodes);

#endif
