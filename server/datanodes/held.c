/* One replica as the map holds it: keeping its tag counted, and judging it. */
#include "server/datanodes/internal.h"

struct held *held_on(const struct datanodes *datanodes, const struct run *run,
                     const struct datanode *datanode)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct tag *tag = &datanodes->tags.items[run->items[i].tag];
        if (tag->volume != NULL && tag->datanode_index == datanode->index)
            return &run->items[i];
    }
    return NULL;
}

static void set_tag(struct held *held, uint32_t tag)
{
    held->tag = tag & LARGEST(TAG_BITS);
}

struct held *held_add(struct datanodes *datanodes, struct run *run, uint32_t tag)
{
    struct held *held = replica_map_add(&datanodes->map, run);

    held->state = STATE_EXPECTED;
    set_tag(held, tag);
    tags_attach(&datanodes->tags, tag, false);
    return held;
}

void held_remove(struct datanodes *datanodes, struct run *run, size_t index)
{
    tags_detach(&datanodes->tags, run->items[index].tag, run->items[index].is_doubted);
    replica_map_remove(&datanodes->map, run, index);
}

void held_retag(struct datanodes *datanodes, struct held *held, uint32_t tag, bool is_doubted)
{
    tags_attach(&datanodes->tags, tag, is_doubted);
    tags_detach(&datanodes->tags, held->tag, held->is_doubted);
    set_tag(held, tag);
    held->is_doubted = is_doubted;
}

bool held_is_lost(const struct datanodes *datanodes, const struct held *held)
{
    const struct tag *tag = &datanodes->tags.items[held->tag];
    const struct datanode *datanode = datanodes_at(datanodes, tag->datanode_index);

    return tag->volume == NULL && datanode != NULL && datanode->liveness == DATANODE_DEAD;
}

/* A pipeline that is mended gets a new stamp, and its DataNodes do not say so until they finalize.
 * So an older stamp proves nothing while the block is open. */
enum condition held_condition(const struct held *held, const struct block *block)
{
    if (held->is_condemned)
        return REPLICA_DELETING;
    if (held->is_bad)
        return REPLICA_CORRUPT;
    if (block_is_open(block) || held->state == STATE_EXPECTED)
        return REPLICA_WRITING;
    if (held->stamp != block->stamp)
        return held->stamp > block->stamp ? REPLICA_AHEAD : REPLICA_CORRUPT;
    if (held->state == STATE_FINALIZED)
        return held->length == block->length ? REPLICA_GOOD : REPLICA_CORRUPT;
    return held->state == STATE_BEING_WRITTEN ? REPLICA_WRITING : REPLICA_CORRUPT;
}
