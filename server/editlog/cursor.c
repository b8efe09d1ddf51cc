#include "server/editlog/cursor.h"

#include <inttypes.h>
#include <utlist.h>

#include "server/editlog/segment.h"

#define READ_BYTES (512 * KIB)

/* Damage to the batches before the one that is wanted does not matter. */
static int read_batches(struct log_cursor *cursor, struct segment_reader *reader,
                        struct cairn_error *err)
{
    struct frame frame;

    if (cursor->serial == reader->segment.serial && cursor->end.txid <= cursor->wanted_txid) {
        reader->offset = cursor->offset;
        reader->position = cursor->end;
    }
    TRY(segment_seek(reader, cursor->wanted_txid, err));
    while (reader->position.txid < cursor->extent.end_txid && cursor->batches.size < READ_BYTES) {
        TRY(segment_expect(reader, &frame, err));
        buffer_append(&cursor->batches, frame.batch.encoded);
    }
    cursor->serial = reader->segment.serial;
    cursor->offset = reader->offset;
    cursor->end = reader->position;
    return 0;
}

static int fetch(struct job *job, struct cairn_error *err)
{
    struct log_cursor *cursor = CONTAINER_OF(job, struct log_cursor, job);
    struct segment_reader reader;

    int rc = segment_open(&reader, cursor->extent.directory, cursor->extent.serial, err);
    if (rc == 0)
        rc = read_batches(cursor, &reader, err);
    segment_close(&reader);
    return rc;
}

static void stop_waiting(struct log_cursor *cursor)
{
    DL_DELETE(cursor->queue->waiting, cursor);
    cursor->prev = NULL;
}

static void submit_next(struct fetch_queue *queue)
{
    struct log_cursor *cursor = queue->waiting;

    if (cursor == NULL || queue->submitted == MAX_FETCHES)
        return;
    stop_waiting(cursor);
    queue->submitted++;
    cursor->host->submit(cursor->host, LANE_FEED, &cursor->job);
}

static void finish_fetch(struct job *job)
{
    struct log_cursor *cursor = CONTAINER_OF(job, struct log_cursor, job);

    cursor->is_fetching = false;
    cursor->queue->submitted--;
    submit_next(cursor->queue);
}

static struct bytes fetched_after(const struct log_cursor *cursor, uint64_t txid)
{
    struct reader reader = reader_of(buffer_bytes(&cursor->batches));
    struct bytes rest = reader.rest;

    for (struct batch batch; batch_take(&reader, &batch); rest = reader.rest)
        if (batch.previous.txid <= txid && txid < batch.position.txid)
            return rest;
    return bytes_of(NULL, 0);
}

int log_cursor_read(struct log_cursor *cursor, uint64_t txid, struct bytes *batches,
                    struct cairn_error *err)
{
    *batches = bytes_of(NULL, 0);
    if (cursor->is_fetching)
        return 0;
    *batches = fetched_after(cursor, txid);
    if (batches->size > 0)
        return 0;
    buffer_free(&cursor->batches);
    *batches = editlog_read_recent(cursor->log, txid, READ_BYTES);
    if (batches->size > 0)
        return 0;

    if (!editlog_locate(cursor->log, txid, &cursor->extent))
        return error_set(err, CAIRN_EXPIRED,
                         "the log of %s starts at txid %" PRIu64 ", after txid %" PRIu64,
                         cursor->host->name, editlog_start_txid(cursor->log) + 1, txid + 1);
    if (cursor->job.result != 0 && cursor->wanted_txid == txid) {
        *err = cursor->job.error;
        return cursor->job.result;
    }
    /* What it keeps must be on the disk, and never be replaced. */
    uint64_t safe_txid = MIN(editlog_synced_txid(cursor->log), editlog_committed_txid(cursor->log));
    cursor->extent.end_txid = MIN(cursor->extent.end_txid, safe_txid);
    cursor->wanted_txid = txid;
    cursor->is_fetching = true;
    cursor->job = (struct job){.run = fetch, .done = finish_fetch};
    DL_APPEND(cursor->queue->waiting, cursor);
    submit_next(cursor->queue);
    return 0;
}

void log_cursor_cancel(struct log_cursor *cursor)
{
    if (cursor->prev == NULL)
        return;
    stop_waiting(cursor);
    cursor->is_fetching = false;
}

void log_cursor_free(struct log_cursor *cursor)
{
    buffer_free(&cursor->batches);
}
