/* A block's replicas, as operations see them. */
#include "base/random.h"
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

void datanodes_replicas(const struct datanodes *datanodes, const struct block *block,
                        struct locations *replicas)
{
    struct run run = replica_map_find(&datanodes->map, block->id);

    replicas->count = 0;
    for (size_t i = 0; i < run.count && replicas->count < MAX_LOCATIONS; i++) {
        const struct held *held = &run.items[i];
        struct volume *volume = held_volume(datanodes, held);

        if (volume != NULL)
            replicas->items[replicas->count++] =
                (struct location){volume, held->stamp, held->length, held_condition(held, block)};
    }
}

struct vantage {
    const char *ip; /* May be NULL. */
    bool has_rack;
    uint32_t rack_number;
};

static struct vantage vantage_of(const struct datanodes *datanodes, const char *ip)
{
    struct rack rack;

    if (ip == NULL)
        return (struct vantage){0};
    const struct datanode *neighbour = registry_find_ip(datanodes, ip);
    if (neighbour != NULL)
        return (struct vantage){ip, true, neighbour->rack_number};
    bool is_listed = racks_find(&datanodes->racks, ip, &rack);
    return (struct vantage){ip, is_listed, rack.number};
}

/* The lower, the sooner it is read. */
static unsigned reluctance(const struct location *location, const struct block *block,
                           const struct vantage *reader)
{
    const struct datanode *datanode = location->volume->datanode;
    bool is_local = reader->ip != NULL && strcmp(reader->ip, datanode->address.ip) == 0;
    bool is_near = reader->has_rack && reader->rack_number == datanode->rack_number;

    return (unsigned)(datanode->liveness != DATANODE_LIVE) << 4 |
           (unsigned)(datanode->service == DECOMMISSIONED) << 3 |
           (unsigned)(location->stamp < block->stamp) << 2 | (unsigned)!is_near << 1 | !is_local;
}

/* Equals come in random order, which spreads the readers. */
static void sort_for_reader(struct datanodes *datanodes, const struct block *block,
                            const struct vantage *reader, struct locations *locations)
{
    uint64_t keys[MAX_LOCATIONS];

    for (size_t i = 0; i < locations->count; i++) {
        struct location location = locations->items[i];
        uint64_t key = (uint64_t)reluctance(&location, block, reader) << 32 |
                       (uint32_t)random_next(&datanodes->chance);
        size_t at = i;

        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            locations->items[at] = locations->items[at - 1];
        }
        keys[at] = key;
        locations->items[at] = location;
    }
}

bool datanodes_locate(struct datanodes *datanodes, const struct block *block, const char *reader_ip,
                      struct locations *locations)
{
    struct vantage reader = vantage_of(datanodes, reader_ip);
    enum condition best = REPLICA_DELETING;
    size_t count = 0;

    datanodes_replicas(datanodes, block, locations);
    for (size_t i = 0; i < locations->count; i++)
        best = MIN(best, locations->items[i].condition);
    for (size_t i = 0; i < locations->count && best != REPLICA_DELETING; i++)
        if (locations->items[i].condition == best)
            locations->items[count++] = locations->items[i];
    locations->count = count;
    sort_for_reader(datanodes, block, &reader, locations);
    return best != REPLICA_CORRUPT;
}

size_t datanodes_count_finalized(const struct datanodes *datanodes, uint64_t block_id,
                                 uint64_t stamp, uint64_t length)
{
    struct block block = {.id = block_id, .stamp = stamp, .length = length};
    struct run run = replica_map_find(&datanodes->map, block_id);
    size_t count = 0;

    for (size_t i = 0; i < run.count; i++)
        count += held_volume(datanodes, &run.items[i]) != NULL &&
                 held_condition(&run.items[i], &block) == REPLICA_GOOD;
    return count;
}

void datanodes_expect(struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                      struct volume *const *volumes, size_t count)
{
    struct run run = replica_map_find(&datanodes->map, block_id);

    for (size_t i = run.count; i-- > 0;)
        if (run.items[i].state == STATE_EXPECTED)
            held_remove(datanodes, &run, i);
    for (size_t i = 0; i < count; i++) {
        struct volume *volume = volumes[i];

        if (volume->expected_tag == NO_TAG)
            volume->expected_tag = tags_take(&datanodes->tags, volume, NO_TAG, true);
        if (volume->expected_tag != NO_TAG && held_on(datanodes, &run, volume->datanode) == NULL)
            held_add(datanodes, &run, volume->expected_tag)->stamp = stamp & LARGEST(STAMP_BITS);
    }
}

void datanodes_mark_corrupt(struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                            const struct datanode *datanode)
{
    struct run run = replica_map_find(&datanodes->map, block_id);
    struct held *held = held_on(datanodes, &run, datanode);

    if (held == NULL || held->state == STATE_EXPECTED || held->stamp > stamp)
        return;
    held->is_bad = true;
    review_later(datanodes, block_id);
}
