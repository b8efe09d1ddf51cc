#include "server/checkpoint/checkpointer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"

#define FIRST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 30000

/* The first job that needs the file makes it. */
static int open_draft(struct checkpointer *checkpointer, struct cairn_error *err)
{
    if (file_is_open(&checkpointer->writer.file))
        return 0;
    checkpointer->header.mark = checkpointer->sweep.pin.mark;
    return image_writer_open(&checkpointer->writer, checkpointer->draft_path, &checkpointer->header,
                             err);
}

static int write_row(void *sweep, unsigned table, const struct row *row, struct cairn_error *err)
{
    struct checkpointer *checkpointer = CONTAINER_OF(sweep, struct checkpointer, sweep);

    TRY(open_draft(checkpointer, err));
    return image_writer_add(&checkpointer->writer, table, row, err);
}

static int finish_draft(struct checkpointer *checkpointer, struct cairn_error *err)
{
    TRY(open_draft(checkpointer, err));
    TRY(image_writer_finish(&checkpointer->writer, err));
    /* So that it is read back from the disk, and not from memory. */
    file_drop_cache(&checkpointer->writer.file);
    return image_reader_open(&checkpointer->reader, checkpointer->draft_path, err);
}

static int verify_block(struct job *job, struct cairn_error *err)
{
    struct checkpointer *checkpointer = CONTAINER_OF(job, struct checkpointer, job);

    if (!file_is_open(&checkpointer->reader.file))
        TRY(finish_draft(checkpointer, err));
    TRY(image_reader_step(&checkpointer->reader, NULL, NULL, err));
    if (!image_reader_is_done(&checkpointer->reader))
        return 0;
    return images_publish(checkpointer->images, checkpointer->draft_path,
                          checkpointer->header.mark.position.txid, err);
}

static void fail(struct checkpointer *checkpointer, const struct cairn_error *failure)
{
    struct host *host = checkpointer->images->host;

    LOG_ERROR(host->name, "a checkpoint failed: %s", failure->message);
    checkpointer->failure_count++;
    checkpointer->last_failure = *failure;
    checkpointer->pause_ms = MIN(MAX(2 * checkpointer->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    checkpointer->paused_until_ms = host->now_ms(host) + checkpointer->pause_ms;
    path_discard(checkpointer->draft_path);
    checkpointer_stop(checkpointer);
}

static void finish_block(struct job *job)
{
    struct checkpointer *checkpointer = CONTAINER_OF(job, struct checkpointer, job);
    const struct image_header *header = &checkpointer->reader.header;
    struct host *host = checkpointer->images->host;

    if (job->result != 0) {
        fail(checkpointer, &job->error);
    } else if (!image_reader_is_done(&checkpointer->reader)) {
        host->submit(host, LANE_BACKGROUND, job);
    } else {
        LOG_INFO(host->name,
                 "wrote and verified an image of txid %" PRIu64 ": %" PRIu64 " bytes in %" PRIu64
                 " ms",
                 header->mark.position.txid, header->file_bytes,
                 host->now_ms(host) - checkpointer->started_ms);
        images_add(checkpointer->images, header);
        checkpointer->pause_ms = 0;
        checkpointer_stop(checkpointer);
    }
}

static void finish_rows(struct sweep *sweep, const struct cairn_error *failure)
{
    struct checkpointer *checkpointer = CONTAINER_OF(sweep, struct checkpointer, sweep);

    if (failure != NULL) {
        fail(checkpointer, failure);
        return;
    }
    checkpointer->phase = CHECKPOINT_VERIFYING;
    checkpointer->job = (struct job){.run = verify_block, .done = finish_block};
    sweep->host->submit(sweep->host, LANE_BACKGROUND, &checkpointer->job);
}

void checkpointer_start(struct checkpointer *checkpointer, struct images *images,
                        struct store *store, uint64_t txid, const uuid_t cluster_id)
{
    static const struct sweep_work work = {.visit = write_row, .done = finish_rows};
    struct host *host = images->host;

    CHECK(checkpointer->phase == CHECKPOINT_IDLE);
    checkpointer->phase = CHECKPOINT_WRITING;
    checkpointer->images = images;
    checkpointer->started_ms = host->now_ms(host);
    checkpointer->draft_path = images_draft_path(images, "checkpoint");
    checkpointer->header = (struct image_header){.time_ms = host->wall_ms(host)};
    uuid_copy(checkpointer->header.cluster_id, cluster_id);
    if (!sweep_start(&checkpointer->sweep, host, store, txid, &work))
        checkpointer_stop(checkpointer);
}

void checkpointer_stop(struct checkpointer *checkpointer)
{
    sweep_stop(&checkpointer->sweep);
    image_writer_close(&checkpointer->writer);
    image_reader_close(&checkpointer->reader);
    free(checkpointer->draft_path);
    checkpointer->draft_path = NULL;
    checkpointer->phase = CHECKPOINT_IDLE;
}
