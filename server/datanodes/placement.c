/* Where new replicas go: the first on the writer's host, the second in another rack, the third
 * beside the second, and the rest anywhere that leaves no rack with more than its share. Each wish
 * gives way when nothing meets it. */
#include "base/random.h"
#include "server/datanodes/internal.h"

#define PROBES 16      /* At random, before it looks at every DataNode. */
#define IDLE_STREAMS 8 /* No DataNode with this few counts as busy. */

enum wish {
    WISH_WRITERS_HOST,
    WISH_SAME_RACK, /* As `rack_number`, like the next. */
    WISH_OTHER_RACK,
    WISH_FAIR_SHARE,
    WISH_NOTHING,
};

/* What it puts up with. Each includes those before it. */
enum tolerance {
    TOLERATE_NOTHING,
    TOLERATE_LOAD,  /* A busy DataNode, an archive, and space that others have been promised. */
    TOLERATE_STALE, /* And the writer's host, if that was to be avoided. */
};

struct choice {
    struct datanodes *datanodes;
    const struct placement *placement;
    struct volume **targets;
    size_t count;
    size_t rack_share;

    enum wish wish;
    uint32_t rack_number;
    enum tolerance tolerance;
};

/* The DataNodes with a replica: those that had one, and then those chosen. */
static size_t holder_count(const struct choice *choice)
{
    return choice->placement->existing_count + choice->count;
}

static const struct datanode *holder(const struct choice *choice, size_t index)
{
    const struct placement *placement = choice->placement;

    return index < placement->existing_count
               ? placement->existing[index]
               : choice->targets[index - placement->existing_count]->datanode;
}

static size_t holders_in_rack(const struct choice *choice, uint32_t rack_number)
{
    size_t count = 0;

    for (size_t i = 0; i < holder_count(choice); i++)
        count += holder(choice, i)->rack_number == rack_number;
    return count;
}

static bool is_taken(const struct choice *choice, const struct datanode *datanode)
{
    for (size_t i = 0; i < holder_count(choice); i++)
        if (holder(choice, i) == datanode)
            return true;
    for (size_t i = 0; i < choice->placement->excluded_count; i++)
        if (choice->placement->excluded[i] == datanode)
            return true;
    return false;
}

static bool is_writers(const struct choice *choice, const struct datanode *datanode)
{
    const char *ip = choice->placement->writer_ip;

    return ip != NULL && strcmp(ip, datanode->address.ip) == 0;
}

static bool meets_wish(const struct choice *choice, const struct datanode *datanode)
{
    switch (choice->wish) {
    case WISH_WRITERS_HOST:
        return is_writers(choice, datanode);
    case WISH_SAME_RACK:
        return datanode->rack_number == choice->rack_number;
    case WISH_OTHER_RACK:
        return datanode->rack_number != choice->rack_number;
    case WISH_FAIR_SHARE:
        return holders_in_rack(choice, datanode->rack_number) < choice->rack_share;
    default:
        return true;
    }
}

static bool is_tolerable(const struct choice *choice, const struct datanode *datanode)
{
    const struct datanodes *datanodes = choice->datanodes;
    uint64_t streams = datanode->load.streams;

    if (datanode->liveness == DATANODE_DEAD || datanode->service != IN_SERVICE)
        return false;
    if (datanode->liveness == DATANODE_STALE ||
        (choice->placement->avoids_writer && is_writers(choice, datanode)))
        return choice->tolerance >= TOLERATE_STALE;
    return choice->tolerance >= TOLERATE_LOAD || streams <= IDLE_STREAMS ||
           streams * datanodes->alive_count <= 2 * datanodes->stream_count;
}

/* How many more blocks fit; 0 for a volume that takes none. */
static uint64_t room_on(const struct choice *choice, const struct volume *volume)
{
    uint64_t blocks = volume->capacity.free_bytes / MAX(choice->placement->block_bytes, 1);

    if (volume->is_read_only || volume->medium == MEDIUM_RAM_DISK ||
        volume->medium == MEDIUM_PROVIDED)
        return 0;
    if (choice->tolerance >= TOLERATE_LOAD)
        return blocks;
    return volume->medium == MEDIUM_ARCHIVE ? 0 : blocks - MIN(blocks, volume->promised_blocks);
}

/* The one with most room, and a disk if any has room. */
static struct volume *best_volume(const struct choice *choice, const struct datanode *datanode)
{
    struct volume *best = NULL;

    for (size_t i = 0; i < datanode->volume_count; i++) {
        struct volume *volume = datanode->volumes[i];
        bool is_disk = volume->medium == MEDIUM_DISK;

        if (room_on(choice, volume) > 0 &&
            (best == NULL || (is_disk == (best->medium == MEDIUM_DISK)
                                  ? room_on(choice, volume) > room_on(choice, best)
                                  : is_disk)))
            best = volume;
    }
    return best;
}

static bool try_datanode(struct choice *choice, const struct datanode *datanode)
{
    if (datanode == NULL || !meets_wish(choice, datanode) || !is_tolerable(choice, datanode) ||
        is_taken(choice, datanode))
        return false;
    struct volume *volume = best_volume(choice, datanode);
    if (volume == NULL)
        return false;
    volume->promised_blocks++;
    choice->targets[choice->count++] = volume;
    return true;
}

static bool try_wish(struct choice *choice, enum wish wish, enum tolerance tolerance)
{
    struct datanodes *datanodes = choice->datanodes;
    size_t limit = datanodes->index_limit;
    size_t index = 0;

    choice->wish = wish;
    choice->tolerance = tolerance;
    for (size_t i = 0; i < PROBES; i++) {
        index = random_below(&datanodes->chance, limit);
        if (try_datanode(choice, datanodes_at(datanodes, index)))
            return true;
    }
    for (size_t i = 1; i < limit; i++)
        if (try_datanode(choice, datanodes_at(datanodes, (index + i) % limit)))
            return true;
    return false;
}

/* A writer's neighbours are only a convenience, so they must be fit. */
static bool choose_near_writer(struct choice *choice)
{
    const struct datanodes *datanodes = choice->datanodes;
    const char *ip = choice->placement->writer_ip;
    struct rack rack;

    if (ip == NULL || choice->placement->avoids_writer)
        return false;
    const struct datanode *local = lookup_ip(datanodes, ip);
    if (local != NULL && try_wish(choice, WISH_WRITERS_HOST, TOLERATE_NOTHING))
        return true;
    if (local == NULL && !racks_find(&datanodes->racks, ip, &rack))
        return false;
    choice->rack_number = local != NULL ? local->rack_number : rack.number;
    return try_wish(choice, WISH_SAME_RACK, TOLERATE_NOTHING);
}

/* A second rack matters more than load does. */
static bool choose_by_rack(struct choice *choice, enum tolerance tolerance)
{
    size_t count = holder_count(choice);

    if (count == 0 || choice->datanodes->rack_count < 2)
        return false;
    choice->rack_number = holder(choice, count - 1)->rack_number;
    if (holders_in_rack(choice, choice->rack_number) == count)
        return try_wish(choice, WISH_OTHER_RACK, tolerance) ||
               (tolerance == TOLERATE_NOTHING && try_wish(choice, WISH_OTHER_RACK, TOLERATE_LOAD));
    return count == 2 && try_wish(choice, WISH_SAME_RACK, tolerance);
}

static bool choose_one(struct choice *choice)
{
    if (holder_count(choice) == 0 && choose_near_writer(choice))
        return true;
    for (enum tolerance tolerance = TOLERATE_NOTHING; tolerance <= TOLERATE_STALE; tolerance++)
        if (choose_by_rack(choice, tolerance) || try_wish(choice, WISH_FAIR_SHARE, tolerance) ||
            (tolerance > TOLERATE_NOTHING && try_wish(choice, WISH_NOTHING, tolerance)))
            return true;
    return false;
}

size_t datanodes_choose(struct datanodes *datanodes, const struct placement *placement,
                        struct volume **targets)
{
    size_t wanted = MIN(placement->wanted, datanodes->alive_count);
    struct choice choice = {.datanodes = datanodes,
                            .placement = placement,
                            .targets = targets,
                            .wish = WISH_NOTHING,
                            .tolerance = TOLERATE_LOAD};

    if (wanted == 0)
        return 0;
    choice.rack_share = (placement->existing_count + wanted - 1) / datanodes->rack_count + 2;
    for (size_t i = 0; i < placement->favoured_count && choice.count < wanted; i++)
        try_datanode(&choice, placement->favoured[i]);
    while (choice.count < wanted && choose_one(&choice))
        continue;
    return choice.count;
}
