#include "server/editlog/editlog.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/editlog/recovery.h"
#include "server/editlog/tail.h"
#include "server/io/evidence.h"

#define BOOKMARK_COUNT 8
#define RETRY_MS 500

/* Where a read from disk stopped, and so where the next one probably starts. */
struct bookmark {
    uint64_t serial;
    uint64_t offset;
    struct position position;
};

struct editlog {
    struct host *host;
    char *directory;
    uint64_t segment_bytes;

    struct recovery recovery;
    struct segments segments;
    uint64_t end_offset; /* In the last segment. */
    struct position last;
    uint64_t synced_txid, committed_txid;
    uint64_t lost_txid; /* Batches up to here may be damaged. */
    struct tail tail;   /* Has every batch that is not synced. */

    struct buffer from_disk;
    struct bookmark bookmarks[BOOKMARK_COUNT];
    size_t next_bookmark;

    struct group gathering;
    bool syncing;
    uint64_t syncing_txid;  /* Will be synced, and still in the log, when the job is done. */
    uint64_t sync_retry_ms; /* 0 unless the job has found no room, and waits to run again. */
    struct job sync_job;
    struct writer writer; /* These two are the job's, while `syncing`. */
    struct group writing;

    bool needs_tidying, tidying;
    uint64_t tidy_retry_ms;       /* 0 unless the last one found no room for a spare. */
    uint64_t first_needed_serial; /* By the bounds on disk. */
    struct job tidy_job;
    struct bounds unneeded; /* The job's, while `tidying`. Empty if the first is past the last. */
};

int editlog_create(const char *directory, uint64_t segment_bytes, struct cairn_error *err)
{
    return editlog_create_after(directory, segment_bytes, (struct position){0}, err);
}

int editlog_create_after(const char *directory, uint64_t segment_bytes, struct position position,
                         struct cairn_error *err)
{
    struct writer writer = {.directory = directory};
    struct group group = {.first_serial = 1};

    TRY(path_make_directory(directory, err));
    group_add_run(&group,
                  (struct run){.segment = {.serial = 1, .size = segment_bytes, .after = position},
                               .starts_segment = true,
                               .first_serial = 1,
                               .offset = SEGMENT_HEADER_SIZE});
    int rc = writer_write(&writer, &group, err);
    group_free(&group);
    file_close(&writer.file);
    return rc;
}

int editlog_open(struct host *host, const char *directory, uint64_t segment_bytes,
                 struct position base, struct editlog **opened, bool *has_base,
                 struct cairn_error *err)
{
    struct editlog *log = must_calloc(1, sizeof *log);
    struct recovery *recovery = &log->recovery;

    log->host = host;
    log->directory = must_strdup(directory);
    log->segment_bytes = segment_bytes;
    log->writer.directory = log->directory;
    int rc = recover_log(&log->writer, &log->segments, base, recovery, err);
    if (rc != 0) {
        editlog_close(log);
        return rc;
    }
    log->end_offset = recovery->end_offset;
    log->last = recovery->last;
    log->synced_txid = recovery->last.txid;
    log->committed_txid = recovery->committed_txid;
    log->first_needed_serial = log->writer.bounds.first_serial;
    log->unneeded.last_serial = log->first_needed_serial - 1;
    log->needs_tidying = true;
    *has_base = recovery->has_base;
    *opened = log;
    return 0;
}

static struct run *start_run(struct editlog *log, bool starts_segment)
{
    return group_add_run(&log->gathering, (struct run){
                                              .segment = *segments_last(&log->segments),
                                              .starts_segment = starts_segment,
                                              .first_serial = log->segments.items->serial,
                                              .offset = log->end_offset,
                                          });
}

static void start_segment(struct editlog *log, bool drop_older)
{
    struct segment segment = {
        .serial = segments_last(&log->segments)->serial + 1,
        .size = log->segment_bytes,
        .after = log->last,
    };

    if (drop_older)
        segments_drop_oldest(&log->segments, log->segments.count);
    segments_add(&log->segments, segment);
    log->end_offset = SEGMENT_HEADER_SIZE;
    start_run(log, true);
}

static void note_loss(struct editlog *log, struct loss loss)
{
    char *path = segment_path(log->directory, loss.serial);

    LOG_ERROR(log->host->name,
              "%s is damaged, but the store holds its edits: an image takes the place of the log "
              "up to txid %" PRIu64,
              path, loss.txid);
    evidence_link(log->host, path, "segment");
    log->lost_txid = MAX(log->lost_txid, loss.txid);
    free(path);
    /* Nothing more goes into a file that is evidence, and may be gone. */
    if (loss.serial == segments_last(&log->segments)->serial)
        start_segment(log, false);
}

int editlog_settle(struct editlog *log, struct cairn_error *err)
{
    if (log->recovery.loss.serial != 0)
        note_loss(log, log->recovery.loss);
    if (log->recovery.has_torn_tail)
        LOG_WARNING(log->host->name,
                    "dropping an unfinished write after txid %" PRIu64 " of the log",
                    log->last.txid);
    return settle_log(&log->writer, &log->recovery, err);
}

void editlog_close(struct editlog *log)
{
    file_close(&log->writer.file);
    group_free(&log->writing);
    group_free(&log->gathering);
    buffer_free(&log->from_disk);
    tail_free(&log->tail);
    free(log->segments.items);
    free(log->directory);
    free(log);
}

bool editlog_start_is_saved(const struct editlog *log)
{
    return log->segments.items->serial == log->first_needed_serial;
}

uint64_t editlog_start_txid(const struct editlog *log)
{
    const struct segment *first = log->segments.items;
    uint64_t txid = MIN(first->after.txid, segments_end_of(&log->segments, first));

    return MAX(txid, log->lost_txid);
}

struct position editlog_last(const struct editlog *log)
{
    return log->last;
}

uint64_t editlog_synced_txid(const struct editlog *log)
{
    return log->synced_txid;
}

uint64_t editlog_committed_txid(const struct editlog *log)
{
    return log->committed_txid;
}

void editlog_note_commit(struct editlog *log, uint64_t txid)
{
    CHECK(txid <= log->last.txid);
    log->committed_txid = MAX(log->committed_txid, txid);
}

uint64_t editlog_bytes_after(const struct editlog *log, uint64_t txid)
{
    const struct segment *last = segments_last(&log->segments);
    uint64_t end_txid = editlog_last(log).txid;
    uint64_t bytes = 0;

    for (size_t i = (size_t)(last - log->segments.items) + 1; i-- > 0 && end_txid > txid;) {
        const struct segment *segment = &log->segments.items[i];
        uint64_t size = segment == last ? log->end_offset : segment->size;

        /* Within a segment, take the edits to be of one size. */
        if (segment->after.txid < txid)
            size = size * (end_txid - txid) / (end_txid - segment->after.txid);
        bytes += size;
        end_txid = segment->after.txid;
    }
    return bytes;
}

static struct bookmark *find_bookmark(struct editlog *log, uint64_t serial, uint64_t txid)
{
    for (size_t i = 0; i < BOOKMARK_COUNT; i++)
        if (log->bookmarks[i].serial == serial && log->bookmarks[i].position.txid == txid)
            return &log->bookmarks[i];
    return NULL;
}

static int read_segment(struct editlog *log, struct segment_reader *reader, uint64_t txid,
                        uint64_t end_txid, size_t max_bytes, struct cairn_error *err)
{
    struct bookmark *bookmark = find_bookmark(log, reader->segment.serial, txid);
    struct frame frame;

    if (bookmark != NULL) {
        reader->offset = bookmark->offset;
        reader->position = bookmark->position;
    } else {
        bookmark = &log->bookmarks[log->next_bookmark++ % BOOKMARK_COUNT];
    }
    TRY(segment_seek(reader, txid, err));
    if (reader->position.txid != txid)
        return 0;
    while (reader->position.txid < end_txid && log->from_disk.size < max_bytes) {
        TRY(segment_expect(reader, &frame, err));
        buffer_append(&log->from_disk, frame.batch.encoded);
    }
    *bookmark = (struct bookmark){reader->segment.serial, reader->offset, reader->position};
    return 0;
}

static int read_batches(struct editlog *log, uint64_t txid, size_t max_bytes, struct bytes *batches,
                        struct cairn_error *err)
{
    *batches = tail_read(&log->tail, txid, max_bytes);
    if (batches->size > 0 || txid >= log->synced_txid)
        return 0;
    const struct segment *segment = segments_find(&log->segments, txid);
    if (segment == NULL)
        return 0;

    uint64_t end_txid = segments_end_of(&log->segments, segment);
    struct segment_reader reader;
    log->from_disk.size = 0;
    int rc = segment_open(&reader, log->directory, segment->serial, err);
    if (rc == 0)
        rc = read_segment(log, &reader, txid, MIN(end_txid, log->synced_txid), max_bytes, err);
    segment_close(&reader);
    if (rc == 0)
        *batches = buffer_bytes(&log->from_disk);
    return rc;
}

struct bytes editlog_read(struct editlog *log, uint64_t txid, size_t max_bytes)
{
    struct cairn_error err;
    struct bytes batches;

    if (read_batches(log, txid, max_bytes, &batches, &err) != 0)
        host_raise_fault_for(log->host, &err, REMEDY_RECOVERY);
    return batches;
}

struct bytes editlog_read_recent(const struct editlog *log, uint64_t txid, size_t max_bytes)
{
    return txid < log->last.txid && tail_find_start(&log->tail, txid, &txid)
               ? tail_read(&log->tail, txid, max_bytes)
               : bytes_of(NULL, 0);
}

bool editlog_locate(const struct editlog *log, uint64_t txid, struct log_extent *extent)
{
    const struct segment *segment = segments_find(&log->segments, txid);

    if (segment == NULL || txid < log->lost_txid)
        return false;
    *extent = (struct log_extent){log->directory, segment->serial,
                                  segments_end_of(&log->segments, segment)};
    return true;
}

void editlog_give_up(struct editlog *log, uint64_t txid, uint64_t stored_txid,
                     const struct cairn_error *cause)
{
    struct log_extent extent;

    CHECK(txid < stored_txid && editlog_locate(log, txid, &extent));
    LOG_ERROR(log->host->name, "%s", cause->message);
    note_loss(log, (struct loss){extent.serial, MIN(extent.end_txid, stored_txid)});
}

struct bytes editlog_read_old(struct editlog *log, uint64_t txid, uint64_t stored_txid,
                              size_t max_bytes)
{
    struct bytes batches = {0};
    struct cairn_error err;

    int rc = txid >= log->lost_txid ? read_batches(log, txid, max_bytes, &batches, &err) : 0;
    if (rc == CAIRN_DAMAGED)
        editlog_give_up(log, txid, stored_txid, &err);
    else if (rc != 0)
        LOG_WARNING(log->host->name, "%s", err.message);
    return batches;
}

void editlog_append(struct editlog *log, const struct batch *batch)
{
    struct frame frame = {log->synced_txid, log->committed_txid, *batch};
    struct group *group = &log->gathering;
    size_t size = frame_size(batch->encoded.size);

    CHECK(position_equal(batch->previous, log->last));
    if (log->end_offset > SEGMENT_HEADER_SIZE &&
        log->end_offset + size + FRAME_HEADER_SIZE > segments_last(&log->segments)->size)
        start_segment(log, false);
    if (group->run_count == 0)
        start_run(log, false);
    frame_encode(&group->runs[group->run_count - 1].frames, log->end_offset, &frame);
    log->end_offset += size;
    log->last = batch->position;
    tail_append(&log->tail, batch);
}

void editlog_truncate(struct editlog *log, struct position position)
{
    CHECK(position.txid >= log->committed_txid && position.txid < log->last.txid);
    log->last = position;
    log->synced_txid = MIN(log->synced_txid, position.txid);
    log->syncing_txid = MIN(log->syncing_txid, position.txid);
    log->lost_txid = MIN(log->lost_txid, position.txid);
    tail_truncate(&log->tail, position.txid);
    start_segment(log, false);
}

void editlog_reset(struct editlog *log, struct position position)
{
    CHECK(position.txid >= log->committed_txid);
    log->last = position;
    log->synced_txid = log->syncing_txid = log->committed_txid = position.txid;
    log->lost_txid = 0;
    tail_truncate(&log->tail, 0);
    start_segment(log, true);
}

void editlog_purge(struct editlog *log, uint64_t txid)
{
    CHECK(txid <= log->synced_txid && txid <= log->committed_txid);
    const struct segment *kept = segments_find(&log->segments, txid);

    if (kept != NULL)
        segments_drop_oldest(&log->segments, (size_t)(kept - log->segments.items));
}

void editlog_refresh_bounds(struct editlog *log)
{
    log->gathering.refreshes_bounds = true;
}

static int run_sync(struct job *job, struct cairn_error *err)
{
    struct editlog *log = CONTAINER_OF(job, struct editlog, sync_job);

    return writer_write(&log->writer, &log->writing, err);
}

static void finish_sync(struct job *job)
{
    struct editlog *log = CONTAINER_OF(job, struct editlog, sync_job);

    timings_add(&log->host->syncs, job->elapsed_us, 1);
    log->sync_retry_ms = 0;
    if (job->result == CAIRN_NO_SPACE)
        log->sync_retry_ms = log->host->now_ms(log->host) + RETRY_MS;
    else if (job->result != 0)
        host_raise_fault(log->host, &job->error);
    if (job->result != 0)
        return; /* Still `syncing`. */
    for (size_t i = 0; i < log->writing.run_count; i++)
        log->needs_tidying |= log->writing.runs[i].starts_segment;
    log->needs_tidying |= log->first_needed_serial != log->writing.first_serial;
    log->first_needed_serial = log->writing.first_serial;
    log->synced_txid = log->syncing_txid;
    log->syncing = false;
    group_free(&log->writing);
    tail_trim(&log->tail, log->synced_txid);
}

static void start_sync(struct editlog *log)
{
    log->writing = log->gathering;
    log->gathering = (struct group){0};
    log->writing.first_serial = log->segments.items->serial;
    log->writing.last_txid = log->syncing_txid = log->last.txid;
    log->writing.committed_txid = log->committed_txid;
    log->syncing = true;
    log->sync_job = (struct job){.run = run_sync, .done = finish_sync};
    log->host->submit(log->host, LANE_LOG, &log->sync_job);
}

static int run_tidy(struct job *job, struct cairn_error *err)
{
    struct editlog *log = CONTAINER_OF(job, struct editlog, tidy_job);

    for (uint64_t serial = log->unneeded.first_serial; serial <= log->unneeded.last_serial;
         serial++) {
        char *path = segment_path(log->directory, serial);
        int rc = path_remove(path, err);
        free(path);
        TRY(rc);
    }
    return writer_make_spare(log->directory, log->segment_bytes, err);
}

static void finish_tidy(struct job *job)
{
    struct editlog *log = CONTAINER_OF(job, struct editlog, tidy_job);

    log->tidy_retry_ms = 0;
    if (job->result == CAIRN_NO_SPACE)
        log->tidy_retry_ms = log->host->now_ms(log->host) + RETRY_MS;
    else if (job->result != 0)
        LOG_WARNING(log->host->name, "%s", job->error.message);
    log->tidying = false;
}

static void start_tidy(struct editlog *log)
{
    log->unneeded = (struct bounds){log->unneeded.last_serial + 1, log->first_needed_serial - 1};
    log->needs_tidying = false;
    log->tidying = true;
    log->tidy_job = (struct job){.run = run_tidy, .done = finish_tidy};
    log->host->submit(log->host, LANE_FILES, &log->tidy_job);
}

static bool is_due(const struct editlog *log, uint64_t retry_ms)
{
    return retry_ms != 0 && log->host->now_ms(log->host) >= retry_ms;
}

void editlog_step(struct editlog *log)
{
    if (host_has_fault(log->host))
        return;
    if (!log->syncing && (log->gathering.run_count > 0 || log->gathering.refreshes_bounds ||
                          !editlog_start_is_saved(log)))
        start_sync(log);
    if (is_due(log, log->sync_retry_ms)) {
        log->sync_retry_ms = UINT64_MAX;
        log->host->submit(log->host, LANE_LOG, &log->sync_job);
    }
    if (!log->tidying && (log->needs_tidying || is_due(log, log->tidy_retry_ms)))
        start_tidy(log);
}

bool editlog_lacks_space(const struct editlog *log)
{
    return log->sync_retry_ms != 0 || log->tidy_retry_ms != 0;
}
