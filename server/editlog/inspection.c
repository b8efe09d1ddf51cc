#include "server/editlog/inspection.h"

#include "base/logger.h"

#define SLICE_BYTES MIB

static int run_slice(struct job *job, struct cairn_error *err)
{
    struct log_inspection *inspection = CONTAINER_OF(job, struct log_inspection, job);
    struct segment_reader *reader = &inspection->reader;
    const struct log_extent *extent = &inspection->extent;
    struct frame frame;

    if (!file_is_open(&reader->file)) {
        TRY(segment_open(reader, extent->directory, extent->serial, err));
        file_drop_cache(&reader->file);
        TRY(segment_seek(reader, inspection->txid, err));
    }
    for (uint64_t end = reader->offset + SLICE_BYTES;
         reader->offset < end && reader->position.txid < extent->end_txid;)
        TRY(segment_expect(reader, &frame, err));
    inspection->txid = reader->position.txid;
    return 0;
}

static void start_next_segment(struct log_inspection *inspection)
{
    struct log_extent *extent = &inspection->extent;

    log_inspection_stop(inspection);
    inspection->txid = MAX(inspection->txid, editlog_start_txid(inspection->log));
    if (inspection->txid >= inspection->stored_txid)
        return;
    CHECK(editlog_locate(inspection->log, inspection->txid, extent));
    extent->end_txid = MIN(extent->end_txid, inspection->stored_txid);
    inspection->running = true;
    inspection->host->submit(inspection->host, inspection->lane, &inspection->job);
}

static void finish_slice(struct job *job)
{
    struct log_inspection *inspection = CONTAINER_OF(job, struct log_inspection, job);
    bool is_purged = inspection->txid < editlog_start_txid(inspection->log);

    if (job->result == 0 && !is_purged && inspection->txid < inspection->extent.end_txid) {
        inspection->host->submit(inspection->host, inspection->lane, job);
        return;
    }
    if (job->result == CAIRN_DAMAGED && !is_purged) {
        editlog_give_up(inspection->log, inspection->txid, inspection->stored_txid, &job->error);
    } else if (job->result != 0 && !is_purged) {
        LOG_WARNING(inspection->host->name, "a segment is not scrubbed: %s", job->error.message);
        inspection->txid = inspection->extent.end_txid;
    }
    start_next_segment(inspection);
}

void log_inspection_start(struct log_inspection *inspection, struct host *host, struct editlog *log,
                          uint64_t stored_txid)
{
    *inspection = (struct log_inspection){
        .lane = LANE_BACKGROUND,
        .host = host,
        .log = log,
        .stored_txid = stored_txid,
        .job = {.run = run_slice, .done = finish_slice},
    };
    start_next_segment(inspection);
}

void log_inspection_stop(struct log_inspection *inspection)
{
    segment_close(&inspection->reader);
    inspection->running = false;
}
