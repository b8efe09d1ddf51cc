#include "server/backup/point_in_time.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/backup/edit_times.h"
#include "server/checkpoint/restore.h"
#include "server/editlog/remains.h"

/* From a visitor that has reached its limit. */
#define ENOUGH (-1)

int point_in_time_open(struct manifest *manifest, struct cairn_error *err)
{
    TRY(manifest_read(manifest, err));
    if (manifest_last(manifest, PART_IMAGE) == NULL)
        return error_set(err, CAIRN_NOT_FOUND, "%s has no image: its first backup did not finish",
                         manifest->directory);
    return manifest_check_contents(manifest, err);
}

/* `visit` may be NULL. */
static int read_segment(const struct manifest *manifest, const struct part *part, void *context,
                        batch_fn *visit, struct cairn_error *err)
{
    struct segment_reader reader;
    struct frame frame;

    int rc = segment_open(&reader, manifest->log_path, part->number, err);
    while (rc == 0 && reader.position.txid < part->last.txid)
        if ((rc = segment_expect(&reader, &frame, err)) == 0 && visit != NULL)
            rc = visit(context, &frame.batch, err);
    segment_close(&reader);
    return rc;
}

int point_in_time_check(const struct manifest *manifest, struct cairn_error *err)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        char *path = manifest_path_of(manifest, part);
        struct image_header header;

        rc = part->kind == PART_IMAGE ? image_verify(path, &header, err)
                                      : read_segment(manifest, part, NULL, NULL, err);
        free(path);
    }
    return rc;
}

/* Planning */

static bool is_within(struct moment moment, struct moment limit)
{
    return moment.txid <= limit.txid && moment.time_ms <= limit.time_ms;
}

static bool covers(const struct range *range, struct moment limit)
{
    return is_within(range->first, limit) &&
           (limit.txid <= range->last.txid || limit.time_ms <= range->last.time_ms);
}

/* Gives the limit a txid, so that the replay ends before any gap. */
static bool confine(struct moment *limit, const struct coverage *coverage)
{
    bool is_to_end = limit->txid == NO_LIMIT && limit->time_ms == NO_LIMIT;

    for (size_t i = coverage->count; i-- > 0;) {
        if (is_to_end || covers(&coverage->ranges[i], *limit)) {
            limit->txid = MIN(limit->txid, coverage->ranges[i].last.txid);
            return true;
        }
    }
    return false;
}

static const struct part *newest_image_within(const struct manifest *manifest, struct moment limit)
{
    for (size_t i = manifest->count;;) {
        CHECK(i > 0);
        const struct part *part = &manifest->parts[--i];
        if (part->kind == PART_IMAGE &&
            is_within((struct moment){part->last.txid, part->time_ms}, limit))
            return part;
    }
}

/* Replaying */

struct replay {
    const struct manifest *manifest;
    struct moment limit;
    struct workbench *bench;
    struct buffer last_edits; /* The payload that was applied last. */
};

/* Leaves the edits that are within the limit in `last_edits`, unless there are none. */
static uint64_t take_edits(struct replay *replay, const struct batch *batch)
{
    uint64_t count = MIN(batch->position.txid, replay->limit.txid) - batch->previous.txid;
    struct buffer payload = {0};

    if (batch->position.txid <= replay->limit.txid && replay->limit.time_ms == NO_LIMIT)
        buffer_append(&payload, batch->payload);
    else
        count = edit_times_cut(batch->payload, count, replay->limit.time_ms, &payload);
    buffer_free(count > 0 ? &replay->last_edits : &payload);
    if (count > 0)
        replay->last_edits = payload;
    return count;
}

static int replay_batch(void *context, const struct batch *batch, struct cairn_error *err)
{
    struct replay *replay = context;
    struct position position = store_applied(replay->bench->store).position;
    struct batch taken = *batch;

    if (batch->position.txid <= position.txid)
        return 0;
    if (position.txid == replay->limit.txid)
        return ENOUGH;
    if (!position_equal(batch->previous, position))
        return error_set(err, CAIRN_DAMAGED, "the log in %s does not go on from txid %" PRIu64,
                         replay->manifest->directory, position.txid);
    if (batch->kind == BATCH_EDITS) {
        taken.position.txid = position.txid + take_edits(replay, batch);
        taken.payload = buffer_bytes(&replay->last_edits);
    }
    if (taken.position.txid > position.txid)
        TRY(workbench_apply(replay->bench, &taken, err));
    return taken.position.txid < batch->position.txid ? ENOUGH : 0;
}

static int replay_log(struct replay *replay, uint64_t from_txid, struct cairn_error *err)
{
    const struct manifest *manifest = replay->manifest;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        if (part->kind == PART_SEGMENT && part->last.txid > from_txid)
            rc = read_segment(manifest, part, replay, replay_batch, err);
    }
    return rc == ENOUGH ? 0 : rc;
}

static int rebuild(struct replay *replay, const char *store_path, struct restored *restored,
                   struct cairn_error *err)
{
    const struct part *image = newest_image_within(replay->manifest, replay->limit);
    char *path = manifest_path_of(replay->manifest, image);

    int rc = restore_whole(path, store_path, err);
    free(path);
    TRY(rc);
    TRY(workbench_open(replay->bench, store_path, err));
    TRY(replay_log(replay, image->last.txid, err));
    restored->image_txid = image->last.txid;
    restored->reached.txid = store_txid(replay->bench->store);
    restored->reached.time_ms = replay->last_edits.size > 0
                                    ? edit_times_last(buffer_bytes(&replay->last_edits))
                                    : image->time_ms;
    return 0;
}

int point_in_time_restore(const struct manifest *manifest, struct moment limit,
                          const struct config *config, int self, struct restored *restored,
                          struct cairn_error *err)
{
    struct coverage coverage = coverage_of(manifest);
    uint64_t highest_txid = coverage.ranges[coverage.count - 1].last.txid;
    bool is_covered = confine(&limit, &coverage);
    struct founding founding;
    struct replay replay = {.manifest = manifest, .limit = limit, .bench = &founding.bench};

    coverage_free(&coverage);
    if (!is_covered)
        return error_set(err, CAIRN_NOT_FOUND, "%s does not cover that point", manifest->directory);
    int rc = founding_begin(&founding, config, self, err);
    if (rc == 0)
        rc = rebuild(&replay, founding.store_path, restored, err);
    if (rc == 0)
        rc = founding_finish(&founding, highest_txid, &restored->founded, err);
    founding_close(&founding);
    buffer_free(&replay.last_edits);
    return rc;
}
