/* A block's replicas, as operations see them. */
#include "base/random.h"
#include "server/datanodes/internal.h"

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
    const struct datanode *neighbour = lookup_ip(datanodes, ip);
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
