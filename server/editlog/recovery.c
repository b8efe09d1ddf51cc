#include "server/editlog/recovery.h"

#include <stdlib.h>

static void reverse(struct segments *segments)
{
    for (size_t low = 0, high = segments->count - 1; low < high; low++, high--) {
        struct segment lower = segments->items[low];
        segments->items[low] = segments->items[high];
        segments->items[high] = lower;
    }
}

/* From the last back. If one that `base` has no need of is bad, the log starts after it, and a
 * segment that holds nothing stands for all the files before. */
static int read_headers(const struct writer *writer, struct segments *segments,
                        struct position base, struct recovery *recovery, struct cairn_error *err)
{
    uint64_t serial = writer->bounds.last_serial;
    uint64_t start_txid = UINT64_MAX;
    int rc;

    do {
        struct segment_reader reader;
        rc = segment_open(&reader, writer->directory, serial, err);
        if (rc == 0) {
            segments_add(segments, reader.segment);
            start_txid = MIN(start_txid, reader.segment.after.txid);
        }
        segment_close(&reader);
    } while (rc == 0 && serial-- > writer->bounds.first_serial);

    if (rc == CAIRN_DAMAGED && segments->count > 0 && start_txid <= base.txid) {
        recovery->loss = (struct loss){serial, start_txid};
        segments_add(segments, (struct segment){.serial = writer->bounds.first_serial,
                                                .after = {.txid = UINT64_MAX}});
        rc = 0;
    }
    if (rc == 0)
        reverse(segments);
    return rc;
}

static void note_position(struct recovery *recovery, struct position position, struct position base)
{
    recovery->last = position;
    recovery->has_base = recovery->has_base || position_equal(position, base);
}

static int read_batches(struct segment_reader *reader, uint64_t end_txid, struct position base,
                        struct recovery *recovery, struct cairn_error *err)
{
    if (!position_equal(reader->position, recovery->last))
        return error_set(err, CAIRN_DAMAGED, "%s does not follow on from the segment before it",
                         reader->file.path);
    while (reader->position.txid < end_txid) {
        struct frame frame = {0};

        int rc = segment_next(reader, &frame, err);
        if (rc == CAIRN_NOT_FOUND && reader->position.txid < base.txid) {
            rc = segment_pass_damage(reader, base, err);
            if (rc == 0)
                recovery->loss = (struct loss){reader->segment.serial, reader->position.txid};
            frame.committed_txid = 0;
        }
        if (rc == CAIRN_NOT_FOUND)
            return end_txid == UINT64_MAX ? 0 : segment_expect(reader, &frame, err);
        TRY(rc);
        note_position(recovery, reader->position, base);
        recovery->committed_txid = MAX(recovery->committed_txid, frame.committed_txid);
    }
    return 0;
}

static int read_tail(struct segment_reader *reader, struct recovery *recovery,
                     struct cairn_error *err)
{
    bool is_blank;

    TRY(segment_check_tail(reader, &is_blank, err));
    recovery->end_offset = reader->offset;
    recovery->has_torn_tail = !is_blank;
    return 0;
}

/* A killed process leaves batches in the page cache that are not on the disk yet, and a failed sync
 * leaves some that never will be. */
static int open_from_disk(struct segment_reader *reader, const char *directory, uint64_t serial,
                          struct cairn_error *err)
{
    TRY(segment_open(reader, directory, serial, err));
    TRY(file_sync(&reader->file, err));
    file_drop_cache(&reader->file);
    return 0;
}

/* A torn write is erased, or its remains could pass for later frames. */
static int settle_tail(struct writer *writer, const struct recovery *recovery,
                       struct cairn_error *err)
{
    char *path = segment_path(writer->directory, writer->bounds.last_serial);
    uint64_t size;

    int rc = file_open(&writer->file, path, FILE_UPDATE, err);
    free(path);
    TRY(rc);
    TRY(file_size(&writer->file, &size, err));
    TRY(file_fill(&writer->file, recovery->has_torn_tail ? recovery->end_offset : size, size, err));
    return writer_vouch(writer, recovery->end_offset, recovery->last.txid, recovery->committed_txid,
                        err);
}

struct leftovers {
    const struct writer *writer;
    int result;
    struct cairn_error *err;
};

static void remove_if_left_over(void *context, const char *name)
{
    struct leftovers *leftovers = context;
    const struct writer *writer = leftovers->writer;
    uint64_t serial = segment_serial_of(name);

    if (leftovers->result != 0 || serial == 0 ||
        (serial >= writer->bounds.first_serial && serial <= writer->bounds.last_serial))
        return;
    char *path = segment_path(writer->directory, serial);
    leftovers->result = path_remove(path, leftovers->err);
    free(path);
}

int recover_log(struct writer *writer, struct segments *segments, struct position base,
                struct recovery *recovery, struct cairn_error *err)
{
    *recovery = (struct recovery){0};
    TRY(bounds_read(writer->directory, &writer->bounds, err));
    TRY(read_headers(writer, segments, base, recovery, err));

    const struct segment *segment = segments_find(segments, base.txid);
    if (segment == NULL)
        segment = segments_last(segments);
    note_position(recovery, segment->after, base);
    for (uint64_t end_txid = 0; end_txid != UINT64_MAX;
         segment = segments_find(segments, end_txid)) {
        struct segment_reader reader;
        end_txid = segments_end_of(segments, segment);
        int rc = open_from_disk(&reader, writer->directory, segment->serial, err);
        if (rc == 0)
            rc = read_batches(&reader, end_txid, base, recovery, err);
        if (rc == 0 && end_txid == UINT64_MAX)
            rc = read_tail(&reader, recovery, err);
        segment_close(&reader);
        TRY(rc);
    }
    return 0;
}

int settle_log(struct writer *writer, const struct recovery *recovery, struct cairn_error *err)
{
    struct leftovers leftovers = {.writer = writer, .err = err};

    TRY(settle_tail(writer, recovery, err));
    TRY(path_list(writer->directory, &leftovers, remove_if_left_over, err));
    return leftovers.result;
}
