#include "tests/simulation/durable_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <uuid/uuid.h>
#include <xxhash.h>

#include "server/editlog/segments.h"
#include "server/io/twin.h"

#define SEALED_BODY_OFFSET 16

struct walk {
    char path[32];
    struct bytes segment;
    size_t offset; /* Of the next frame. */
    struct batch batch;
    uint64_t synced_txid; /* By the batch's frame. */
};

static struct bytes durable_bytes(struct disk *disk, const char *path)
{
    const struct disk_file *file = disk_find_durable(disk, path);

    return file != NULL ? buffer_bytes(&file->durable) : bytes_of(NULL, 0);
}

static struct reader reader_at(struct bytes bytes, size_t offset)
{
    return reader_of(offset < bytes.size ? bytes_after(bytes, offset) : bytes_of(NULL, 0));
}

/* The second copy is written last, so only what it says is sure to last. */
static struct reader read_twin(struct disk *disk, const char *path)
{
    const struct disk_file *file = disk_find_durable(disk, path);
    bool has_second = file != NULL && (!file->is_flipped || file->flipped_offset < TWIN_COPY_SIZE);

    return reader_at(durable_bytes(disk, path),
                     (has_second ? TWIN_COPY_SIZE : 0) + SEALED_BODY_OFFSET);
}

/* Until then, a start makes the log afresh. */
static bool names_a_cluster(struct disk *disk)
{
    struct reader identity = read_twin(disk, "identity");

    (void)take_bytes(&identity, sizeof(uuid_t));
    return take_u64(&identity) != 0;
}

static struct bounds read_bounds(struct disk *disk)
{
    struct reader body = read_twin(disk, "log/bounds");
    struct bounds bounds;

    bounds.first_serial = take_u64(&body);
    bounds.last_serial = take_u64(&body);
    return bounds;
}

/* Leaves the position that the segment starts after in the walk's batch. */
static bool begin_walk(struct walk *walk, struct disk *disk, uint64_t serial)
{
    *walk = (struct walk){.offset = SEGMENT_HEADER_SIZE};
    snprintf(walk->path, sizeof walk->path, "log/%012" PRIu64 ".log", serial);
    walk->segment = durable_bytes(disk, walk->path);
    struct reader header = reader_at(walk->segment, SEALED_BODY_OFFSET);
    bool is_there = take_u64(&header) == serial && take_u64(&header) > 0;
    walk->batch.position = take_position(&header);
    return is_there;
}

static bool walk_on(struct walk *walk)
{
    struct reader frame = reader_at(walk->segment, walk->offset);
    uint64_t checksum = take_u64(&frame);
    struct reader header = reader_of(take_bytes(&frame, FRAME_HEADER_SIZE - sizeof checksum));
    struct batch batch;

    if (checksum != XXH3_64bits_withSeed(header.rest.data, header.rest.size, walk->offset) ||
        !batch_take(&frame, &batch) || !position_equal(batch.previous, walk->batch.position) ||
        !batch_is_sound(&batch))
        return false;
    uint64_t synced_txid = take_u64(&header);
    (void)take_u64(&header);
    /* A torn write can leave its batch behind the empty frame that it was to overwrite. */
    if (take_u32(&header) != batch.encoded.size)
        return false;
    walk->synced_txid = synced_txid;
    walk->batch = batch;
    walk->offset += frame_size(batch.encoded.size);
    return true;
}

bool durable_log_holds(struct disk *disk, struct position position)
{
    struct bounds bounds = read_bounds(disk);
    struct walk walk;

    if (!names_a_cluster(disk))
        return false;
    for (uint64_t serial = bounds.last_serial;; serial--) {
        if (!begin_walk(&walk, disk, serial))
            return false;
        if (walk.batch.position.txid <= position.txid)
            break;
        if (serial == bounds.first_serial)
            return true;
    }
    while (walk.batch.position.txid < position.txid && walk_on(&walk))
        continue;
    return walk.batch.position.txid == position.txid && walk.batch.position.epoch == position.epoch;
}

struct position durable_log_last(struct disk *disk)
{
    struct walk walk;

    if (!begin_walk(&walk, disk, read_bounds(disk).last_serial))
        return (struct position){0};
    while (walk_on(&walk))
        continue;
    return walk.batch.position;
}

/* Returns false if the segment has no frame up to `txid`. */
static bool pick_frame(struct disk *disk, struct walk *walk, uint64_t txid, struct spot *spot)
{
    bool takes_last = one_in(disk->trial, 2);
    uint64_t count = 0;

    for (size_t start = walk->offset; walk_on(walk) && walk->batch.position.txid <= txid;
         start = walk->offset) {
        if (!one_in(disk->trial, ++count) && !takes_last)
            continue;
        spot->offset = start + roll(disk->trial, FRAME_HEADER_SIZE + walk->batch.encoded.size);
        spot->txid = walk->batch.position.txid;
    }
    return count > 0;
}

bool durable_log_pick_spot(struct disk *disk, uint64_t txid, bool may_be_header, struct spot *spot)
{
    struct bounds bounds = read_bounds(disk);
    uint64_t serial = bounds.last_serial;
    struct walk walk;

    if (!begin_walk(&walk, disk, serial))
        return false;
    uint64_t vouched_txid = walk.batch.position.txid;
    while (walk_on(&walk))
        vouched_txid = MAX(vouched_txid, walk.synced_txid);
    txid = MIN(txid, vouched_txid);

    /* Each segment hides what older ones hold beyond its start. */
    while (begin_walk(&walk, disk, serial) && serial > bounds.first_serial &&
           (walk.batch.position.txid >= txid || one_in(disk->trial, 3))) {
        txid = MIN(txid, walk.batch.position.txid);
        serial--;
    }
    memcpy(spot->path, walk.path, sizeof spot->path);
    spot->file = disk_find(disk, walk.path);
    if (spot->file == NULL || !pick_frame(disk, &walk, txid, spot))
        return false;
    if (may_be_header && one_in(disk->trial, 6)) {
        spot->offset = roll(disk->trial, SEGMENT_HEADER_SIZE);
        spot->txid = UINT64_MAX;
    }
    return true;
}
