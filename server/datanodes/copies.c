#include "server/datanodes/copies.h"

#include <stdlib.h>
#include <utlist.h>

#include "server/datanodes/commands.h"

/* The weights of a DataNode's copies. */
struct burden {
    uint32_t sending, receiving;
};

void copies_clear(struct copies *copies)
{
    while (copies->all != NULL)
        copies_end(copies, copies->all);
    free(copies->burdens);
    *copies = (struct copies){.datanodes = copies->datanodes};
}

static void cover_all_datanodes(struct copies *copies)
{
    size_t limit = datanodes_index_limit(copies->datanodes);

    if (copies->burden_count < limit)
        copies->burdens = must_realloc(copies->burdens, limit * sizeof *copies->burdens);
    while (copies->burden_count < limit)
        copies->burdens[copies->burden_count++] = (struct burden){0};
}

static uint32_t weight_of(const struct block *block)
{
    return (uint32_t)MIN(COPY_MAX_WEIGHT, 1 + (MAX(block->length, 1) - 1) / COPY_UNIT_BYTES);
}

/* The lowest is the best. A DataNode that is being emptied has no writers to serve. */
static uint32_t rank_source(const struct copies *copies, const struct copy_order *order,
                            const struct datanode *datanode)
{
    bool is_doubtful = datanode == order->failed_source || datanode->liveness != DATANODE_LIVE ||
                       datanode->service == DECOMMISSIONED;

    return (is_doubtful ? 4 * URGENT_LIMIT : 0) + 2 * copies->burdens[datanode->index].sending +
           (datanode->service == IN_SERVICE);
}

static struct datanode *choose_source(const struct copies *copies, const struct copy_order *order)
{
    const struct locations *replicas = &order->assessment->replicas;
    bool is_urgent = (order->assessment->troubles & TROUBLE(ENDANGERED)) != 0;
    uint32_t limit = (is_urgent ? URGENT_LIMIT : SENDING_LIMIT) - weight_of(order->block);
    struct datanode *best = NULL;

    for (size_t i = 0; i < replicas->count; i++) {
        struct datanode *datanode = replicas->items[i].volume->datanode;

        if (replicas->items[i].condition == REPLICA_GOOD &&
            copies->burdens[datanode->index].sending <= limit &&
            (best == NULL ||
             rank_source(copies, order, datanode) < rank_source(copies, order, best)))
            best = datanode;
    }
    return best;
}

/* A DataNode refuses a block of which it has any replica, even one that it is about to delete. */
static size_t choose_targets(struct copies *copies, const struct copy_order *order,
                             struct volume *targets[COPY_MAX_TARGETS])
{
    const struct assessment *assessment = order->assessment;
    struct datanode *existing[MAX_LOCATIONS];
    struct datanode *excluded[MAX_LOCATIONS];
    uint32_t replication = order->block->replication;
    bool is_short = assessment->good < replication;
    struct placement placement = {
        .wanted = is_short ? MIN(replication - assessment->good, COPY_MAX_TARGETS) : 1,
        .block_bytes = order->block->length,
        .existing = existing,
        .excluded = excluded,
    };

    for (size_t i = 0; i < assessment->replicas.count; i++) {
        const struct location *replica = &assessment->replicas.items[i];

        if (replica_stays(replica))
            existing[placement.existing_count++] = replica->volume->datanode;
        else
            excluded[placement.excluded_count++] = replica->volume->datanode;
    }
    size_t count = datanodes_choose(copies->datanodes, &placement, targets);
    /* Another replica in the same rack would only be deleted again. */
    if (!is_short && count > 0 && placement.existing_count > 0 &&
        targets[0]->datanode->rack_number == existing[0]->rack_number)
        return 0;
    return count;
}

static size_t drop_busy_targets(const struct copies *copies, uint32_t weight,
                                struct volume **targets, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (copies->burdens[targets[i]->datanode->index].receiving + weight <= URGENT_LIMIT)
            targets[kept++] = targets[i];
    return kept;
}

struct copy *copies_start(struct copies *copies, const struct copy_order *order,
                          enum copy_refusal *refusal)
{
    const struct block *block = order->block;
    struct volume *targets[COPY_MAX_TARGETS];
    uint32_t weight = weight_of(block);

    *refusal = COPY_MUST_WAIT;
    cover_all_datanodes(copies);
    struct datanode *source = choose_source(copies, order);
    if (source == NULL)
        return NULL;
    size_t count = choose_targets(copies, order, targets);
    if (count == 0)
        *refusal = COPY_HAS_NO_PLACE;
    count = drop_busy_targets(copies, weight, targets, count);
    if (count == 0 || !commands_copy(copies->datanodes, block, source, targets, count))
        return NULL;

    struct copy *copy = must_malloc(sizeof *copy);
    *copy = (struct copy){
        .stamp = block->stamp,
        .deadline_ms = order->now_ms + COPY_PATIENCE_MS + block->length / MIB * 1000,
        .weight = weight,
        .source = source->index,
        .target_count = count,
    };
    copies->burdens[copy->source].sending += weight;
    for (size_t i = 0; i < count; i++) {
        copy->targets[i] = targets[i]->datanode->index;
        copies->burdens[copy->targets[i]].receiving += weight;
    }
    DL_APPEND(copies->all, copy);
    copies->count++;
    return copy;
}

static const struct location *replica_on(const struct locations *replicas, uint32_t index)
{
    for (size_t i = 0; i < replicas->count; i++)
        if (replicas->items[i].volume->datanode->index == index)
            return &replicas->items[i];
    return NULL;
}

bool copies_is_over(const struct copies *copies, const struct copy *copy, const struct block *block,
                    const struct locations *replicas)
{
    const struct location *original = replica_on(replicas, copy->source);
    bool has_arrived = true;

    if (block->stamp != copy->stamp || original == NULL || original->condition != REPLICA_GOOD)
        return true;
    for (size_t i = 0; i < copy->target_count; i++) {
        const struct datanode *target = datanodes_at(copies->datanodes, copy->targets[i]);

        /* The targets form a pipeline, which any one of them breaks. */
        if (target == NULL || target->liveness == DATANODE_DEAD)
            return true;
        has_arrived &= replica_on(replicas, copy->targets[i]) != NULL;
    }
    return has_arrived;
}

void copies_end(struct copies *copies, struct copy *copy)
{
    copies->burdens[copy->source].sending -= copy->weight;
    for (size_t i = 0; i < copy->target_count; i++)
        copies->burdens[copy->targets[i]].receiving -= copy->weight;
    DL_DELETE(copies->all, copy);
    copies->count--;
    free(copy);
}
