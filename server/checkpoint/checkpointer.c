#include "server/checkpoint/checkpointer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"

static int write_slice(struct checkpointer *checkpointer, struct cairn_error *err)
{
    struct image_writer *writer = &checkpointer->writer;

    if (!file_is_open(&writer->file))
        TRY(image_writer_open(writer, checkpointer->draft_path, &checkpointer->header, err));
    TRY(sweep_slice(&checkpointer->sweep, writer, image_writer_add, err));
    if (!sweep_is_done(&checkpointer->sweep))
        return 0;
    TRY(image_writer_finish(writer, err));
    /* So that it is read back from the disk, and not from memory. */
    file_drop_cache(&writer->file);
    return image_reader_open(&checkpointer->reader, checkpointer->draft_path, err);
}

static int verify_slice(struct checkpointer *checkpointer, struct cairn_error *err)
{
    TRY(image_reader_step(&checkpointer->reader, NULL, NULL, err));
    if (!image_reader_is_done(&checkpointer->reader))
        return 0;
    return images_publish(checkpointer->images, checkpointer->draft_path,
                          checkpointer->header.mark.position.txid, err);
}

static int run_slice(struct job *job, struct cairn_error *err)
{
    struct checkpointer *checkpointer = CONTAINER_OF(job, struct checkpointer, job);
    struct cairn_error ignored;

    int rc = checkpointer->phase == CHECKPOINT_WRITING ? write_slice(checkpointer, err)
                                                       : verify_slice(checkpointer, err);
    if (rc != 0)
        (void)path_remove(checkpointer->draft_path, &ignored);
    return rc;
}

static void submit_slice(struct checkpointer *checkpointer)
{
    struct host *host = checkpointer->images->host;

    if (checkpointer->phase == CHECKPOINT_WRITING)
        sweep_before_slice(&checkpointer->sweep);
    host->submit(host, LANE_BACKGROUND, &checkpointer->job);
}

static void finish_slice(struct job *job)
{
    struct checkpointer *checkpointer = CONTAINER_OF(job, struct checkpointer, job);
    const struct image_header *header = &checkpointer->reader.header;
    struct host *host = checkpointer->images->host;

    if (checkpointer->phase == CHECKPOINT_WRITING)
        sweep_after_slice(&checkpointer->sweep, host);
    if (job->result != 0) {
        LOG_ERROR(host->name, "a checkpoint failed: %s", job->error.message);
        checkpointer->failure_count++;
        checkpointer->last_failure = job->error;
        checkpointer->last_failure_ms = host->now_ms(host);
        checkpointer_stop(checkpointer);
    } else if (checkpointer->phase == CHECKPOINT_VERIFYING &&
               image_reader_is_done(&checkpointer->reader)) {
        LOG_INFO(host->name,
                 "wrote and verified an image of txid %" PRIu64 ": %" PRIu64 " bytes in %" PRIu64
                 " ms",
                 header->mark.position.txid, header->file_bytes,
                 host->now_ms(host) - checkpointer->started_ms);
        images_add(checkpointer->images, header);
        checkpointer_stop(checkpointer);
    } else {
        if (checkpointer->phase == CHECKPOINT_WRITING && sweep_is_done(&checkpointer->sweep)) {
            sweep_end(&checkpointer->sweep);
            checkpointer->phase = CHECKPOINT_VERIFYING;
        }
        submit_slice(checkpointer);
    }
}

void checkpointer_start(struct checkpointer *checkpointer, struct images *images,
                        struct store *store, uint64_t txid, const uuid_t cluster_id)
{
    struct host *host = images->host;

    CHECK(checkpointer->phase == CHECKPOINT_IDLE);
    if (!sweep_begin(&checkpointer->sweep, store, txid))
        return;
    checkpointer->phase = CHECKPOINT_WRITING;
    checkpointer->images = images;
    checkpointer->started_ms = host->now_ms(host);
    checkpointer->draft_path = images_draft_path(images, "checkpoint");
    checkpointer->header =
        (struct image_header){.mark = checkpointer->sweep.pin.mark, .time_ms = host->wall_ms(host)};
    uuid_copy(checkpointer->header.cluster_id, cluster_id);
    checkpointer->job = (struct job){.run = run_slice, .done = finish_slice};
    submit_slice(checkpointer);
}

void checkpointer_stop(struct checkpointer *checkpointer)
{
    if (checkpointer->phase == CHECKPOINT_WRITING)
        sweep_end(&checkpointer->sweep);
    image_writer_close(&checkpointer->writer);
    image_reader_close(&checkpointer->reader);
    free(checkpointer->draft_path);
    checkpointer->draft_path = NULL;
    checkpointer->phase = CHECKPOINT_IDLE;
}
