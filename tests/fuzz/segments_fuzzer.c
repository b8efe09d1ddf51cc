/* The files of an edit log, recovered and read. The log is refused as damaged, or is an unbroken
 * chain that takes a further batch and keeps it. */
#include <stdlib.h>

#include "server/editlog/inspection.h"
#include "server/editlog/segments.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"
#include "tests/server/requests.h"
#include "tests/server/test_host.h"

#define MAX_SEGMENTS 8
#define MAX_BATCHES 64
#define SEGMENT_BYTES KIB /* At least. */
#define READ_BYTES 200

/* The ends of the batches that have been written and not cut off, after the start of the log. */
struct chain {
    struct position positions[1 + MAX_BATCHES];
    size_t count;
};

static void add_frame(struct trial *trial, struct buffer *file, struct chain *chain,
                      const Input__Frame *input)
{
    struct position last = chain->positions[chain->count];
    struct frame frame = {last.txid + (uint64_t)input->extra_synced_txids,
                          .committed_txid = last.txid + (uint64_t)input->extra_committed_txids};

    if (input->batch != NULL && chain->count < MAX_BATCHES) {
        frame.batch = forge_batch(trial, input->batch, last, last.epoch);
        chain->positions[++chain->count] = frame.batch.position;
    }
    frame_encode(file, SEGMENT_HEADER_SIZE + file->size, &frame);
}

static const char *write_segment(struct trial *trial, uint64_t serial, struct chain *chain,
                                 const Input__Segment *input)
{
    char *path = segment_path(trial->directory, serial);
    const char *kept_path = trial_format(trial, "%s", path);
    struct cairn_error *err = &trial->err;
    struct buffer frames = {0};
    struct file file;

    free(path);
    chain->count -= MIN(chain->count, input->rewinds);
    struct segment segment = {serial, .after = chain->positions[chain->count]};
    for (size_t i = 0; i < input->n_frames; i++)
        add_frame(trial, &frames, chain, input->frames[i]);
    segment.size = SEGMENT_HEADER_SIZE + frames.size + input->room % (4 * SEGMENT_BYTES);

    assert_ok(file_open(&file, kept_path, FILE_CREATE, err), err);
    assert_ok(file_fill(&file, 0, segment.size, err), err);
    assert_ok(segment_write_header(&file, &segment, err), err);
    assert_ok(file_write(&file, SEGMENT_HEADER_SIZE, buffer_bytes(&frames), err), err);
    file_close(&file);
    buffer_free(&frames);
    damage_file(trial, kept_path, input->damage, NULL);
    return kept_path;
}

/* Returns the store's position. */
static struct position write_log(struct trial *trial, const Input__Log *input)
{
    size_t count = MIN(input->n_segments, MAX_SEGMENTS);
    struct bounds bounds = {1 + (uint64_t)input->extra_first_serials,
                            count + (uint64_t)input->extra_last_serials};
    struct chain chain = {0};

    for (size_t i = 0; i < count; i++)
        (void)write_segment(trial, 1 + i, &chain, input->segments[i]);
    assert_ok(bounds_write(trial->directory, bounds, &trial->err), &trial->err);
    return chain.positions[MIN(input->stored_batches, chain.count)];
}

/* As a node reads what it has to apply. */
static void check_chain(struct editlog *log, struct position position)
{
    while (position.txid < editlog_last(log).txid) {
        struct reader batches = reader_of(editlog_read(log, position.txid, READ_BYTES));

        assert_true(batches.rest.size > 0);
        for (struct batch batch; batch_take(&batches, &batch); position = batch.position)
            assert_true(batch_is_sound(&batch) && position_equal(batch.previous, position));
    }
    assert_true(position_equal(position, editlog_last(log)));
}

/* As an active reads for a peer. Recovery has not looked at these, so some may be lost. */
static void read_old_batches(struct editlog *log, uint64_t stored_txid)
{
    for (uint64_t txid = editlog_start_txid(log); txid < stored_txid;) {
        struct reader batches = reader_of(editlog_read_old(log, txid, stored_txid, READ_BYTES));

        if (batches.rest.size == 0 && editlog_start_txid(log) <= txid)
            return;
        for (struct batch batch; batch_take(&batches, &batch); txid = batch.position.txid)
            assert_true(batch_is_sound(&batch) && batch.previous.txid == txid);
        txid = MAX(txid, editlog_start_txid(log));
    }
}

static void scrub(struct test_host *host, struct editlog *log, uint64_t stored_txid)
{
    struct log_inspection inspection;

    log_inspection_start(&inspection, &host->host, log, stored_txid);
    test_host_drain(host);
    assert_false(inspection.running);
}

/* NULL if a node would refuse to start. */
static struct editlog *open_log(struct test_host *host, struct position base)
{
    struct trial *trial = host->trial;
    struct editlog *log;
    bool has_base;

    int rc = editlog_open(&host->host, trial->directory, SEGMENT_BYTES, base, &log, &has_base,
                          &trial->err);
    if (rc != 0) {
        assert_true(rc == CAIRN_DAMAGED || rc == CAIRN_UNSUPPORTED);
        assert_contains(trial->err.message, trial->directory);
        return NULL;
    }
    assert_true(editlog_committed_txid(log) <= editlog_last(log).txid);
    if (!has_base) {
        editlog_close(log);
        return NULL;
    }
    assert_ok(editlog_settle(log, &trial->err), &trial->err);
    check_chain(log, base);
    return log;
}

static void run(struct trial *trial, const void *input)
{
    struct position base = write_log(trial, input);
    Input__LogBatch further = INPUT__LOG_BATCH__INIT;
    struct test_host host;

    test_host_init(&host, trial, "n1");
    /* A store gets its position from a sound batch or a sound image. */
    struct editlog *log = position_is_possible(base) ? open_log(&host, base) : NULL;
    if (log == NULL)
        return;
    read_old_batches(log, base.txid);

    struct batch batch = forge_batch(trial, &further, editlog_last(log), editlog_last(log).epoch);
    if (batch_is_sound(&batch)) /* Unless the txids have run out. */
        editlog_append(log, &batch);
    struct position last = editlog_last(log);
    editlog_step(log);
    test_host_drain(&host);
    editlog_close(log);

    log = open_log(&host, base);
    assert_non_null(log);
    assert_true(position_equal(editlog_last(log), last));
    scrub(&host, log, base.txid);
    assert_no_fault(&host);
    editlog_close(log);
}

/* Two batches that are not known to be committed, and the frame that vouches for them. */
static Input__Segment *add_segment(struct trial *trial, Input__Log *log)
{
    Input__Segment *segment = APPEND_INPUT(trial, log, segments, segment);

    for (int i = 0; i < 2; i++) {
        Input__Frame *frame = APPEND_INPUT(trial, segment, frames, frame);
        frame->batch = new_message(trial, &input__log_batch__descriptor);
        frame->batch->kind = BATCH_EDITS;
        frame->batch->payload = string_to_pb("edits");
        frame->batch->extra_txids = 2;
        frame->batch->extra_epochs = i;
        frame->extra_committed_txids = -3 * (int64_t)i;
    }
    (void)APPEND_INPUT(trial, segment, frames, frame);
    segment->room = SEGMENT_BYTES / 2;
    segment->damage = slight_damage(trial, log->n_segments % 2 == 0);
    return segment;
}

static void write_seeds(struct trial *trial)
{
    Input__Log log = INPUT__LOG__INIT;
    Input__Log raw = INPUT__LOG__INIT;

    for (uint32_t i = 0; i < 4; i++) {
        add_segment(trial, &log)->rewinds = i == 2;
        log.stored_batches = i;
        save_seed_message(trial, &log.base);
    }

    const char *path = write_segment(trial, 1, &(struct chain){0}, log.segments[0]);
    Input__Segment *segment = APPEND_INPUT(trial, &raw, segments, segment);
    segment->damage = slight_damage(trial, true);
    segment->damage->contents = to_pb(read_contents(trial, path));
    save_seed_message(trial, &raw.base);
}

const struct fuzzer fuzzer = {write_seeds, .run_message = run,
                              .input_type = &input__log__descriptor};
