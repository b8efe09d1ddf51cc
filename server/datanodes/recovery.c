/* Commands for the blocks whose committed rows are in recovery. Every node keeps the list, so that
 * a new active can send them again. */
#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"

#define ATTEMPT_HEARTBEATS 30
/* The DataNodes refuse a stamp that they have seen, so a command that is sent again may be void. */
#define INHERITED_HEARTBEATS 3
#define SLICE_RECOVERIES 32

struct recovery {
    uint64_t block_id, stamp;
    unsigned attempts;
    bool is_inherited;
    bool is_sent;
    bool was_fruitless;
    uint64_t due_ms; /* To be sent; or, once it has been, to have ended. */
    uint32_t primary_index;
    UT_hash_handle hh;
    struct recovery *prev, *next; /* Among those not sent. */
};

static struct recovery *find(const struct datanodes *datanodes, uint64_t block_id)
{
    struct recovery *recovery;

    HASH_FIND(hh, datanodes->recoveries, &block_id, sizeof block_id, recovery);
    return recovery;
}

static void unlist(struct datanodes *datanodes, struct recovery *recovery)
{
    if (!recovery->is_sent)
        DL_DELETE(datanodes->unsent_recoveries, recovery);
    recovery->is_sent = true;
}

static void send_soon(struct datanodes *datanodes, struct recovery *recovery)
{
    unlist(datanodes, recovery);
    recovery->is_sent = false;
    recovery->due_ms = 0;
    DL_PREPEND(datanodes->unsent_recoveries, recovery);
}

static void drop(struct datanodes *datanodes, struct recovery *recovery)
{
    unlist(datanodes, recovery);
    CHECK(datanodes->recoveries != NULL && datanodes->unsent_recoveries != recovery);
    HASH_DEL(datanodes->recoveries, recovery);
    free(recovery);
}

void recovery_free(struct datanodes *datanodes)
{
    struct recovery *recovery = datanodes->recoveries;

    HASH_CLEAR(hh, datanodes->recoveries);
    for (struct recovery *next; recovery != NULL; recovery = next) {
        next = recovery->hh.next;
        free(recovery);
    }
}

void recovery_review(struct datanodes *datanodes, uint64_t block_id, const struct block *block)
{
    struct recovery *recovery = find(datanodes, block_id);

    if (block == NULL || block->state != BLOCK_RECOVERING) {
        if (recovery != NULL)
            drop(datanodes, recovery);
        return;
    }
    if (recovery == NULL) {
        recovery = must_malloc(sizeof *recovery);
        *recovery = (struct recovery){.block_id = block_id, .is_sent = true};
        HASH_ADD(hh, datanodes->recoveries, block_id, sizeof block_id, recovery);
    } else if (recovery->stamp == block->recovery_stamp) {
        return;
    }
    recovery->stamp = block->recovery_stamp;
    recovery->is_inherited = block->recovery_stamp <= datanodes->inherited_stamp;
    send_soon(datanodes, recovery);
}

void recovery_inherit(const struct review *review)
{
    struct datanodes *datanodes = review->datanodes;

    datanodes->inherited_stamp = block_counters_get(review->view).last_stamp;
    for (struct recovery *recovery = datanodes->recoveries; recovery != NULL;
         recovery = recovery->hh.next) {
        recovery->is_inherited = true;
        send_soon(datanodes, recovery);
    }
}

/* A recovery that finds no replica with the block's stamp ends by dropping the block. So unless one
 * is known to have it, all that might must be there to be asked. */
enum prospect datanodes_recovery_prospect(const struct datanodes *datanodes,
                                          const struct block *block)
{
    struct run run = replica_map_find(&datanodes->map, block->id);
    bool has_lost = false;
    bool has_any = false;

    for (size_t i = 0; i < run.count; i++) {
        const struct held *held = &run.items[i];

        has_lost |= held_is_lost(datanodes, held);
        if (held_volume(datanodes, held) == NULL || held->is_condemned)
            continue;
        /* One that has been through a restart may have lost flushed bytes that others have. */
        if (held->stamp >= block->stamp &&
            (held->state != STATE_AWAITING_RECOVERY || datanodes->are_heard))
            return RECOVERY_POSSIBLE;
        has_any = true;
    }
    if (has_lost || !datanodes->are_heard || !registry_has_reported(datanodes, true))
        return RECOVERY_UNSURE;
    return has_any ? RECOVERY_POSSIBLE : RECOVERY_POINTLESS;
}

void datanodes_note_fruitless(struct datanodes *datanodes, uint64_t block_id)
{
    struct recovery *recovery = find(datanodes, block_id);

    if (recovery != NULL)
        recovery->was_fruitless = true;
    healer_review(datanodes->healer, block_id);
}

/* What is reported of a block that is being written may be out of date, so any replica gives hope
 * until a recovery has asked for it in vain. */
static bool gives_hope(const struct datanodes *datanodes, const struct held *held,
                       const struct block *block)
{
    const struct recovery *recovery = find(datanodes, block->id);

    if (held_volume(datanodes, held) == NULL || held->is_condemned)
        return false;
    return recovery == NULL || !recovery->was_fruitless ||
           (held->length > 0 && (held->stamp >= block->stamp || held->block_id != block->id));
}

bool datanodes_is_stranded(const struct datanodes *datanodes, const struct block *block)
{
    struct run run =
        replica_map_find(&datanodes->map, block->source_id != 0 ? block->source_id : block->id);
    bool has_lost = false;

    for (const struct held *held = run.items; held < run.items + run.count; held++) {
        if (gives_hope(datanodes, held, block))
            return false;
        has_lost |= held_is_lost(datanodes, held);
    }
    /* A writer may be about to begin an empty one. */
    bool is_begun = block->length > 0 || block->state == BLOCK_RECOVERING;
    return datanodes->are_heard &&
           (has_lost || (is_begun && registry_has_reported(datanodes, true)));
}

bool datanodes_recovery_is_due(const struct datanodes *datanodes, const struct block *block)
{
    const struct recovery *recovery = find(datanodes, block->id);

    if (block->state != BLOCK_RECOVERING)
        return true;
    if (recovery == NULL)
        return block->recovery_stamp <= datanodes->inherited_stamp;
    if (recovery->stamp != block->recovery_stamp || !recovery->is_sent)
        return false;
    const struct datanode *primary = datanodes_at(datanodes, recovery->primary_index);
    return datanodes_now_ms(datanodes) >= recovery->due_ms || primary == NULL ||
           primary->liveness != DATANODE_LIVE;
}

int reports_check_empty(const struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                        uint64_t since_ms, struct cairn_error *err)
{
    struct run run = replica_map_find(&datanodes->map, block_id);
    bool are_all_heard = true;

    for (const struct held *held = run.items; held < run.items + run.count; held++) {
        const struct volume *volume = held_volume(datanodes, held);

        if (volume == NULL ? held_is_lost(datanodes, held)
                           : volume->datanode->liveness != DATANODE_LIVE ||
                                 (held->stamp >= stamp && held->length > 0))
            return error_set(err, CAIRN_WRONG_STATE,
                             "block %" PRIu64 " is kept: a DataNode that the recovery did not "
                             "reach may have some of it",
                             block_id);
        if (volume != NULL && (!volume->has_reported || volume->datanode->heard_ms <= since_ms))
            are_all_heard = false;
    }
    return are_all_heard
               ? 0
               : error_set(err, CAIRN_UNAVAILABLE,
                           "block %" PRIu64 " is kept until its DataNodes have reported", block_id);
}

/* A truncation that copies is told to recover another block than the one that it makes. */
uint64_t reports_recovered_id(const struct datanodes *datanodes, uint64_t told_id, uint64_t stamp)
{
    const struct recovery *recovery = find(datanodes, told_id);

    if (recovery != NULL)
        return recovery->stamp == stamp ? told_id : 0;
    for (recovery = datanodes->recoveries; recovery != NULL; recovery = recovery->hh.next)
        if (recovery->stamp == stamp)
            return recovery->block_id;
    return 0;
}

/* A replica that takes part comes out with a new stamp, and so passes for sound. One that has been
 * finalized short has the DataNodes refuse every attempt. Neither is needed beside a better one. */
static bool is_outdone(const struct datanodes *datanodes, const struct run *run,
                       const struct held *held, const struct block *block)
{
    for (const struct held *other = run->items; other < run->items + run->count; other++) {
        const struct volume *volume = held_volume(datanodes, other);
        bool is_short = held->state == STATE_FINALIZED && held->stamp == other->stamp &&
                        held->length < other->length;

        if ((held->is_bad || is_short) && volume != NULL &&
            volume->datanode->liveness == DATANODE_LIVE && other->state == STATE_FINALIZED &&
            other->stamp >= block->stamp && held_condition(other, block) < REPLICA_CORRUPT)
            return true;
    }
    return false;
}

/* Puts those on live DataNodes first, and returns how many they are. Each one that is asked and
 * silent costs a timeout, so the others are left out if enough of these have the block's stamp. */
static size_t list_participants(const struct datanodes *datanodes, const struct block *block,
                                struct volume **volumes, size_t *count)
{
    struct run run = replica_map_find(&datanodes->map, block->id);
    size_t live_count = 0;
    size_t current_count = 0;

    *count = 0;
    for (const struct held *at = run.items; at < run.items + MIN(run.count, MAX_LOCATIONS); at++) {
        struct volume *volume = held_volume(datanodes, at);

        if (volume == NULL || at->is_condemned || is_outdone(datanodes, &run, at, block))
            continue;
        volumes[(*count)++] = volume;
        if (volume->datanode->liveness != DATANODE_LIVE)
            continue;
        volumes[*count - 1] = volumes[live_count];
        volumes[live_count++] = volume;
        current_count += at->stamp >= block->stamp;
    }
    if (current_count > 1)
        *count = live_count;
    return live_count;
}

static bool order(const struct review *review, struct recovery *recovery, const struct block *block)
{
    struct datanodes *datanodes = review->datanodes;
    struct volume *volumes[MAX_LOCATIONS];
    struct block source = *block;

    if (block->source_id != 0 && !block_get(review->view, block->source_id, &source))
        return false;
    if (datanodes_recovery_prospect(datanodes, &source) != RECOVERY_POSSIBLE)
        return false;
    struct mission mission = {.block_id = source.id,
                              .stamp = source.stamp,
                              .length = source.length,
                              .recovery_stamp = block->recovery_stamp,
                              .truncated_id = block->source_id != 0 ? block->id : 0,
                              .truncated_length = block->length,
                              .volumes = volumes};
    size_t live_count = list_participants(datanodes, &source, volumes, &mission.volume_count);
    if (live_count == 0)
        return false;
    struct datanode *primary = volumes[recovery->attempts++ % live_count]->datanode;
    recovery->primary_index = primary->index;
    return commands_add_mission(primary, &mission);
}

static uint64_t patience_ms(const struct hadoop_config *config, const struct recovery *recovery)
{
    if (recovery->is_inherited)
        return INHERITED_HEARTBEATS * config->heartbeat_ms;
    return MAX(ATTEMPT_HEARTBEATS * config->heartbeat_ms, config->stale_after_ms);
}

bool recovery_step(const struct review *review)
{
    struct datanodes *datanodes = review->datanodes;
    struct block block;

    for (size_t i = 0; i < SLICE_RECOVERIES; i++) {
        struct recovery *recovery = datanodes->unsent_recoveries;
        if (recovery == NULL || recovery->due_ms > datanodes_now_ms(datanodes))
            return false;
        if (!block_get(review->view, recovery->block_id, &block) ||
            block.state != BLOCK_RECOVERING) {
            drop(datanodes, recovery);
            continue;
        }
        unlist(datanodes, recovery);
        recovery->stamp = block.recovery_stamp;
        recovery->is_sent = order(review, recovery, &block);
        recovery->due_ms = datanodes_now_ms(datanodes) +
                           (recovery->is_sent ? patience_ms(datanodes->config, recovery)
                                              : datanodes->config->heartbeat_ms);
        if (!recovery->is_sent)
            DL_APPEND(datanodes->unsent_recoveries, recovery);
    }
    return true;
}
