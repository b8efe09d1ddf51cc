#include "server/editlog/remains.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_end(int rc)
{
    return rc == CAIRN_NOT_FOUND || rc == CAIRN_DAMAGED;
}

static int next_sound(struct segment_reader *reader, struct frame *frame, struct cairn_error *err)
{
    int rc = segment_next(reader, frame, err);

    if (rc != CAIRN_NOT_FOUND)
        return rc;
    TRY(segment_pass_damage(reader, (struct position){.txid = UINT64_MAX}, err));
    return segment_next(reader, frame, err);
}

/* Goes on from a reader whose opening gave `damage`, and `err`. */
static int read_past_damage(struct segment_reader *reader, int damage, void *context,
                            batch_fn *visit, struct cairn_error *err)
{
    struct cairn_error failure;
    struct frame frame;
    bool is_blank;
    int rc;

    if (damage != 0 && damage != CAIRN_DAMAGED)
        return damage;
    for (uint64_t txid = reader->position.txid; (rc = next_sound(reader, &frame, &failure)) == 0 &&
                                                (rc = visit(context, &frame.batch, &failure)) == 0;
         txid = reader->position.txid)
        if (damage == 0 && frame.batch.previous.txid != txid)
            damage = error_set(err, CAIRN_DAMAGED, "%s is damaged after txid %" PRIu64,
                               reader->file.path, txid);
    if (rc != CAIRN_NOT_FOUND) {
        *err = failure;
        return rc;
    }
    return damage != 0 ? damage : segment_check_tail(reader, &is_blank, err);
}

int remains_visit(const char *path, void *context, batch_fn *visit, struct cairn_error *err)
{
    struct segment_reader reader;
    int rc = read_past_damage(&reader, segment_open_path(&reader, path, err), context, visit, err);

    segment_close(&reader);
    return rc;
}

/* Surveying */

static void add_if_segment(void *found, const char *name)
{
    uint64_t serial = segment_serial_of(name);

    if (serial != 0)
        segments_add(found, (struct segment){.serial = serial});
}

static int compare_serials(const void *a, const void *b)
{
    uint64_t first = ((const struct segment *)a)->serial;
    uint64_t second = ((const struct segment *)b)->serial;

    return (first > second) - (first < second);
}

struct placing {
    struct segment segment;
    bool is_placed; /* By its header, or else by its first sound batch. */
};

static int place(void *context, const struct batch *batch, struct cairn_error *err)
{
    struct placing *placing = context;

    (void)err;
    if (!placing->is_placed)
        placing->segment.after = batch->previous;
    placing->is_placed = true;
    return 0;
}

static int survey_segment(struct remains *remains, uint64_t serial, struct cairn_error *err)
{
    struct segment_reader reader;
    int rc = segment_open(&reader, remains->directory, serial, err);
    struct placing placing = {{.serial = serial, .after = reader.position}, rc == 0};

    rc = read_past_damage(&reader, rc, &placing, place, err);
    if (placing.is_placed)
        segments_add(&remains->segments, placing.segment);
    remains->highest_txid = MAX(remains->highest_txid, reader.position.txid);
    segment_close(&reader);
    return rc;
}

int remains_open(struct remains *remains, const char *directory, struct remains_work work,
                 struct cairn_error *err)
{
    struct segments found = {0};

    *remains = (struct remains){.directory = directory};
    int rc = path_exists(directory) ? path_list(directory, &found, add_if_segment, err) : 0;
    if (found.count > 0)
        qsort(found.items, found.count, sizeof *found.items, compare_serials);
    for (size_t i = 0; rc == 0 && i < found.count; i++) {
        rc = survey_segment(remains, found.items[i].serial, err);
        if (rc == CAIRN_DAMAGED) {
            work.note_damage(work.context, err);
            rc = 0;
        }
    }
    free(found.items);
    return rc;
}

void remains_close(struct remains *remains)
{
    free(remains->segments.items);
    *remains = (struct remains){0};
}

/* Following */

static int follow_segment(struct segment_reader *reader, uint64_t end_txid,
                          struct position *position, void *context, batch_fn *visit,
                          struct cairn_error *err)
{
    struct frame frame;
    int rc = 0;

    while (position->txid < end_txid && (rc = next_sound(reader, &frame, err)) == 0) {
        if (frame.batch.position.txid <= position->txid)
            continue;
        if (!position_equal(frame.batch.previous, *position))
            return 0;
        if (visit != NULL)
            TRY(visit(context, &frame.batch, err));
        *position = frame.batch.position;
    }
    return is_end(rc) ? 0 : rc;
}

int remains_follow(const struct remains *remains, struct position *position, void *context,
                   batch_fn *visit, struct cairn_error *err)
{
    for (const struct segment *segment;
         (segment = segments_find(&remains->segments, position->txid)) != NULL;) {
        uint64_t end_txid = segments_end_of(&remains->segments, segment);
        struct segment_reader reader;

        int rc = segment_open(&reader, remains->directory, segment->serial, err);
        if (rc == 0 || rc == CAIRN_DAMAGED)
            rc = follow_segment(&reader, end_txid, position, context, visit, err);
        segment_close(&reader);
        if (rc != 0 || position->txid < end_txid)
            return rc;
    }
    return 0;
}
