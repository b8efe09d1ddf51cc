/* Which replicas may be deleted. Every deletion passes here twice: when it is decided, and when it
 * is sent.
 *
 * A replica of a block that the namespace lacks goes only if this very cluster issued the id, or
 * was seen to let go of it. One with a stamp beyond its block's goes only if this cluster issued
 * the stamp. Otherwise the namespace may be too old to know better, and the replica is in doubt
 * until an operator agrees. */
#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"
#include "server/namespace/datanode_rows.h"

#define WITHDRAW_SLICE 1000
#define LOOKS_PER_HEARTBEAT 300 /* Into the namespace. */

static bool enqueue(struct datanodes *datanodes, const struct held *held)
{
    struct registrant *registrant = registrant_of(held_volume(datanodes, held)->datanode);

    if (id_queue_size(&registrant->deletions) >= MAX_WAITING_DELETIONS) {
        registrant->has_dropped_deletions = true;
        return false;
    }
    id_queue_push(&registrant->deletions, held->block_id);
    return true;
}

static void pardon(struct datanodes *datanodes, struct held *held)
{
    held->is_condemned = false;
    review_later(datanodes, held->block_id);
}

/* A doubt outlasts the counters' catching up with it. */
static bool is_in_doubt(const struct review *review, const struct held *held,
                        const struct block *block)
{
    if (block == NULL ? held->is_released : block_is_open(block) || held->stamp <= block->stamp)
        return false;
    struct block_counters counters = block_counters_get(review->view);
    bool is_own = block == NULL ? block_id_is_own(&counters, held->block_id)
                                : block_stamp_is_own(&counters, held->stamp);
    return (held->is_doubted || !is_own) && !deletion_is_agreed(review->view, review->cluster_id);
}

void deletion_review(const struct review *review, const struct run *run, const struct block *block)
{
    struct datanodes *datanodes = review->datanodes;

    for (struct held *held = run->items; held < run->items + run->count; held++) {
        if (held_volume(datanodes, held) == NULL || held->state == STATE_EXPECTED)
            continue;
        bool is_doubted = is_in_doubt(review, held, block);
        if (is_doubted != held->is_doubted)
            held_retag(datanodes, held, held->tag, is_doubted);
        held->is_released = block == NULL && !is_doubted;
        if (held->is_released && !held->is_condemned)
            held->is_condemned = enqueue(datanodes, held);
    }
}

static bool is_dispensable(const struct datanodes *datanodes, const struct run *run,
                           const struct held *held, const struct block *block)
{
    if (block_is_open(block))
        return false;
    for (const struct held *other = run->items; other < run->items + run->count; other++) {
        const struct volume *volume = held_volume(datanodes, other);
        if (other != held && volume != NULL && volume->is_fresh &&
            volume->datanode->liveness == DATANODE_LIVE &&
            held_condition(other, block) == REPLICA_GOOD)
            return true;
    }
    return false;
}

bool commands_delete(struct datanodes *datanodes, const struct block *block, struct volume *volume)
{
    struct run run = replica_map_find(&datanodes->map, block->id);
    struct held *held = held_on(datanodes, &run, volume->datanode);

    if (datanodes->leading_epoch == 0 || held == NULL || held->is_condemned ||
        held->state == STATE_EXPECTED || !is_dispensable(datanodes, &run, held, block) ||
        is_in_doubt(datanodes->healing, held, block) || !enqueue(datanodes, held))
        return false;
    held->is_condemned = true;
    held->is_released = false;
    return true;
}

void commands_reconsider(struct datanodes *datanodes)
{
    review_all_later(datanodes, LAP_THOROUGH);
}

void deletion_repeat(struct datanodes *datanodes, struct held *held)
{
    if (datanodes->leading_epoch == 0 || !enqueue(datanodes, held))
        pardon(datanodes, held);
}

void commands_repeat_deletions(struct datanodes *datanodes, uint64_t block_id)
{
    struct run run = replica_map_find(&datanodes->map, block_id);

    for (struct held *held = run.items; held < run.items + run.count; held++)
        if (held->is_condemned && held_volume(datanodes, held) != NULL)
            deletion_repeat(datanodes, held);
}

/* The next in the DataNode's queue, or NULL if that is no longer condemned. */
static struct held *pop(struct datanodes *datanodes, struct datanode *datanode, struct run *run)
{
    uint64_t block_id = 0;

    CHECK(id_queue_pop(&registrant_of(datanode)->deletions, &block_id));
    *run = replica_map_find(&datanodes->map, block_id);
    struct held *held = held_on(datanodes, run, datanode);
    return held != NULL && held->is_condemned ? held : NULL;
}

bool deletion_withdraw(struct datanodes *datanodes)
{
    struct run run;

    for (size_t i = 0; i < WITHDRAW_SLICE; i++) {
        if (datanodes->withdrawn_index >= datanodes->index_limit)
            return false;
        struct datanode *datanode = datanodes_at(datanodes, datanodes->withdrawn_index);
        if (datanode == NULL || commands_waiting_deletions(datanode) == 0) {
            datanodes->withdrawn_index++;
            continue;
        }
        struct held *held = pop(datanodes, datanode, &run);
        if (held != NULL)
            pardon(datanodes, held);
    }
    return true;
}

/* An id is never used again, so a block that has gone needs no second look. */
static bool is_still_due(const struct review *review, const struct run *run,
                         const struct held *held)
{
    struct block block;

    return held->is_released || (block_get(review->view, held->block_id, &block) &&
                                 is_dispensable(review->datanodes, run, held, &block));
}

size_t deletion_take(const struct review *review, struct datanode *datanode,
                     struct deletion *deletions)
{
    struct datanodes *datanodes = review->datanodes;
    struct registrant *registrant = registrant_of(datanode);
    size_t turns = MIN(commands_waiting_deletions(datanode), MAX_DELETIONS_PER_HEARTBEAT);
    size_t count = 0;
    struct run run;

    for (size_t i = 0, looks = 0; i < turns && looks < LOOKS_PER_HEARTBEAT; i++) {
        struct held *held = pop(datanodes, datanode, &run);
        if (held == NULL)
            continue;
        looks += !held->is_released;
        if (is_still_due(review, &run, held))
            deletions[count++] = (struct deletion){held->block_id, held->stamp};
        else
            pardon(datanodes, held);
    }
    if (registrant->has_dropped_deletions && commands_waiting_deletions(datanode) == 0) {
        registrant->has_dropped_deletions = false;
        review_all_later(datanodes, LAP_THOROUGH);
        healer_sweep(datanodes->healer);
    }
    return count;
}
