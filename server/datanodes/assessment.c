#include "server/datanodes/assessment.h"

/* A block that asks for more replicas than there are DataNodes must make do with this many. */
#define ENOUGH_REPLICAS 3

void troubles_count(struct troubles *troubles, unsigned set, int step)
{
    for (unsigned trouble = 0; set >> trouble != 0; trouble++)
        if (set >> trouble & 1)
            troubles->of[trouble] += (uint64_t)step;
}

struct takers takers_of(const struct datanodes *datanodes)
{
    struct takers takers = {0};
    uint32_t last_rack = 0;

    FOR_EACH_DATANODE (datanodes, datanode) {
        if (datanode->liveness == DATANODE_DEAD || datanode->service != IN_SERVICE)
            continue;
        takers.spans_racks |= takers.count++ > 0 && datanode->rack_number != last_rack;
        last_rack = datanode->rack_number;
    }
    return takers;
}

static void count_replicas(struct assessment *assessment)
{
    const struct location *first = assessment->replicas.items;
    uint32_t last_rack = 0;

    for (const struct location *at = first; at < first + assessment->replicas.count; at++) {
        const struct datanode *datanode = at->volume->datanode;

        assessment->ahead += at->condition == REPLICA_AHEAD;
        if (replica_stays(at)) {
            assessment->spans_racks |= assessment->good++ > 0 && datanode->rack_number != last_rack;
            assessment->sure += at->volume->is_fresh && datanode->liveness == DATANODE_LIVE;
            last_rack = datanode->rack_number;
        } else {
            assessment->leaving += at->condition == REPLICA_GOOD;
            assessment->corrupt += at->condition == REPLICA_CORRUPT;
        }
    }
}

static unsigned missing(uint32_t replication)
{
    return TROUBLE(MISSING) | (replication == 1 ? TROUBLE(MISSING_UNREPLICATED) : 0);
}

static unsigned find_troubles(const struct assessment *assessment, struct takers takers,
                              uint32_t replication)
{
    unsigned troubles = assessment->corrupt > 0 ? TROUBLE(CORRUPT) : 0;

    if (assessment->good + assessment->leaving + assessment->ahead == 0)
        return troubles | missing(replication);
    if (assessment->good < replication)
        return troubles | TROUBLE(UNDER_REPLICATED) |
               (assessment->good <= 1 ? TROUBLE(ENDANGERED) : 0);
    if (assessment->good > replication)
        troubles |= TROUBLE(OVER_REPLICATED);
    if (replication > 1 && takers.spans_racks && !assessment->spans_racks)
        troubles |= TROUBLE(MISPLACED);
    return troubles;
}

/* A committed block is marked complete only at its writer's next step, which may be days away. */
static bool can_be_judged(const struct assessment *assessment, const struct block *block)
{
    if (block->state == BLOCK_COMMITTED)
        return assessment->good + assessment->leaving > 0;
    return block->state == BLOCK_COMPLETE && block->length > 0;
}

void assess(const struct datanodes *datanodes, struct takers takers, const struct block *block,
            struct assessment *assessment)
{
    /* The replicas' array is large, and need not be cleared. */
    assessment->good = assessment->leaving = assessment->sure = 0;
    assessment->corrupt = assessment->ahead = assessment->troubles = 0;
    assessment->spans_racks = false;
    datanodes_replicas(datanodes, block, &assessment->replicas);
    count_replicas(assessment);
    if (can_be_judged(assessment, block))
        assessment->troubles = find_troubles(assessment, takers, block->replication);
    else if (block->state != BLOCK_COMPLETE && datanodes_is_stranded(datanodes, block))
        assessment->troubles = missing(block->replication);
}

bool assessment_is_safe(const struct assessment *assessment, struct takers takers,
                        const struct block *block)
{
    if (block_is_open(block) || block->length == 0)
        return !block_is_open(block);
    return (assessment->troubles & TROUBLE(MISPLACED)) == 0 &&
           assessment->sure >= MIN(block->replication, MAX(takers.count, ENOUGH_REPLICAS));
}
