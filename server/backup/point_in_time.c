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
    return 0;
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

static int read_through(const struct manifest *manifest, const struct part *part,
                        struct cairn_error *err)
{
    char *path = manifest_path_of(manifest, part);
    struct image_header header;

    int rc = part->kind == PART_IMAGE ? image_verify(path, &header, err)
                                      : read_segment(manifest, part, NULL, NULL, err);
    free(path);
    return rc;
}

void point_in_time_check(const struct inspection *inspection)
{
    const struct manifest *manifest = inspection->manifest;
    struct cairn_error err;

    for (struct part *part = manifest->parts; part < manifest->parts + manifest->count; part++) {
        if (inspect_part(inspection, part) && read_through(manifest, part, &err) != 0) {
            part->state = PART_DAMAGED;
            inspection->note_damage(&err);
        }
    }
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

/* NULL if the point is in a gap, or outside the backup. */
static const struct range *find_range(const struct coverage *coverage, struct moment limit)
{
    bool is_to_end = limit.txid == NO_LIMIT && limit.time_ms == NO_LIMIT;

    for (size_t i = coverage->count; i-- > 0;)
        if (is_to_end || covers(&coverage->ranges[i], limit))
            return &coverage->ranges[i];
    return NULL;
}

/* The way to a point: an image, and the log after it in the parts up to `end`. */
struct route {
    struct moment limit; /* It has a txid, so that the replay ends before any gap. */
    struct part *image, *end;
};

static int blocked_by(const struct manifest *manifest, const struct part *part,
                      struct cairn_error *err)
{
    char *path = manifest_path_of(manifest, part);

    (void)error_set(err, CAIRN_DAMAGED, "that point cannot be restored without %s", path);
    free(path);
    return CAIRN_DAMAGED;
}

/* An older image of the same range leads to the same point, by way of more log. */
static int choose_image(const struct inspection *inspection, const struct range *range,
                        struct route *route, struct cairn_error *err)
{
    const struct manifest *manifest = inspection->manifest;
    const struct part *newest = NULL;

    for (size_t i = manifest->count; i-- > 0;) {
        struct part *part = route->image = &manifest->parts[i];
        if (part->kind != PART_IMAGE || part->last.txid < range->first.txid ||
            !is_within((struct moment){part->last.txid, part->time_ms}, route->limit))
            continue;
        if (inspect_part(inspection, part))
            return 0;
        newest = newest != NULL ? newest : part;
    }
    CHECK(newest != NULL);
    return blocked_by(manifest, newest, err);
}

static bool is_on_route(const struct route *route, const struct part *part)
{
    return part->kind == PART_SEGMENT && part->last.txid > route->image->last.txid;
}

static int choose_log(const struct inspection *inspection, struct route *route,
                      struct cairn_error *err)
{
    const struct manifest *manifest = inspection->manifest;
    struct moment reached = {.txid = route->image->last.txid};

    for (route->end = route->image;
         reached.txid < route->limit.txid && reached.time_ms <= route->limit.time_ms;
         route->end++) {
        CHECK(route->end < manifest->parts + manifest->count);
        if (!is_on_route(route, route->end))
            continue;
        if (!inspect_part(inspection, route->end))
            return blocked_by(manifest, route->end, err);
        reached = (struct moment){route->end->last.txid, route->end->time_ms};
    }
    return 0;
}

/* The point is that of the whole backup, so that damage never leads to another in silence. */
static int plan(const struct inspection *inspection, const struct coverage *whole,
                struct route *route, struct cairn_error *err)
{
    const struct range *range = find_range(whole, route->limit);

    if (range == NULL) {
        (void)error_set(err, CAIRN_NOT_FOUND, "%s does not cover that point",
                        inspection->manifest->directory);
        return CAIRN_NOT_FOUND;
    }
    route->limit.txid = MIN(route->limit.txid, range->last.txid);
    TRY(choose_image(inspection, range, route, err));
    return choose_log(inspection, route, err);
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

static int replay_log(struct replay *replay, const struct route *route, struct cairn_error *err)
{
    int rc = 0;

    for (const struct part *part = route->image; rc == 0 && part < route->end; part++)
        if (is_on_route(route, part))
            rc = read_segment(replay->manifest, part, replay, replay_batch, err);
    return rc == ENOUGH ? 0 : rc;
}

static int rebuild(struct replay *replay, const struct route *route, const char *store_path,
                   struct restored *restored, struct cairn_error *err)
{
    const struct part *image = route->image;
    char *path = manifest_path_of(replay->manifest, image);

    int rc = restore_whole(path, store_path, err);
    free(path);
    TRY(rc);
    TRY(workbench_open(replay->bench, store_path, err));
    TRY(replay_log(replay, route, err));
    restored->image_txid = image->last.txid;
    restored->reached.txid = store_txid(replay->bench->store);
    restored->reached.time_ms = replay->last_edits.size > 0
                                    ? edit_times_last(buffer_bytes(&replay->last_edits))
                                    : image->time_ms;
    return 0;
}

static int follow_route(const struct manifest *manifest, const struct route *route,
                        struct workbench *bench, const char *store_path, struct restored *restored,
                        struct cairn_error *err)
{
    struct replay replay = {.manifest = manifest, .limit = route->limit, .bench = bench};

    int rc = rebuild(&replay, route, store_path, restored, err);
    buffer_free(&replay.last_edits);
    return rc;
}

static int find_route(const struct inspection *inspection, struct route *route,
                      uint64_t *highest_txid, struct cairn_error *err)
{
    struct coverage whole = coverage_if_whole(inspection->manifest);

    *highest_txid = whole.ranges[whole.count - 1].last.txid;
    int rc = plan(inspection, &whole, route, err);
    coverage_free(&whole);
    inspect_rest(inspection);
    return rc;
}

int point_in_time_restore(const struct inspection *inspection, struct moment limit,
                          const struct config *config, int self, struct restored *restored,
                          struct cairn_error *err)
{
    struct route route = {.limit = limit};
    struct founding founding;
    uint64_t highest_txid;

    TRY(find_route(inspection, &route, &highest_txid, err));
    int rc = founding_begin(&founding, config, self, err);
    if (rc == 0)
        rc = follow_route(inspection->manifest, &route, &founding.bench, founding.store_path,
                          restored, err);
    if (rc == 0)
        rc = founding_finish(&founding, highest_txid, &restored->founded, err);
    founding_close(&founding);
    return rc;
}

int point_in_time_rebuild(const struct inspection *inspection, struct workbench *bench,
                          const char *store_path, struct restored *restored,
                          struct cairn_error *err)
{
    struct route route = {.limit = {NO_LIMIT, NO_LIMIT}};
    uint64_t highest_txid;

    TRY(find_route(inspection, &route, &highest_txid, err));
    return follow_route(inspection->manifest, &route, bench, store_path, restored, err);
}
