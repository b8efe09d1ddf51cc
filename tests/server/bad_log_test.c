/* Logs that pass their checksums, and say what no node would write. They are damaged. */
#include "server/editlog/editlog.h"
#include "server/editlog/segments.h"
#include "tests/server/damage.h"
#include "tests/server/test_host.h"

#define SEGMENT_BYTES (4 * KIB)

/* One segment, with one batch that a later frame calls synced. */
struct plan {
    struct bounds bounds;
    struct position after, position;
    uint64_t committed_txid;
};

static const struct plan sound = {.bounds = {1, 1}, .position = {.txid = 2, .epoch = 1}};

static const char *segment_file(struct trial *trial)
{
    return trial_path(trial, "000000000001.log");
}

static void write_log(struct trial *trial, const struct plan *plan)
{
    struct frame frame = {.committed_txid = plan->committed_txid,
                          .batch = {.kind = BATCH_EPOCH, plan->after, plan->position}};
    struct cairn_error *err = &trial->err;
    struct buffer batch = {0};
    struct buffer frames = {0};
    struct file file;

    batch_encode(&frame.batch, &batch);
    frame_encode(&frames, SEGMENT_HEADER_SIZE, &frame);
    frame_encode(&frames, SEGMENT_HEADER_SIZE + frames.size,
                 &(struct frame){.synced_txid = plan->position.txid});
    assert_ok(file_open(&file, segment_file(trial), FILE_CREATE, err), err);
    assert_ok(file_fill(&file, 0, SEGMENT_BYTES, err), err);
    assert_ok(segment_write_header(&file, &(struct segment){1, SEGMENT_BYTES, plan->after}, err),
              err);
    assert_ok(file_write(&file, SEGMENT_HEADER_SIZE, buffer_bytes(&frames), err), err);
    assert_ok(bounds_write(trial->directory, plan->bounds, err), err);
    file_close(&file);
    buffer_free(&frames);
    buffer_free(&batch);
}

static int open_log(struct trial *trial)
{
    struct test_host host;
    struct editlog *log;
    bool has_base;

    test_host_init(&host, trial, "log");
    TRY(editlog_open(&host.host, trial->directory, SEGMENT_BYTES, (struct position){0}, &log,
                     &has_base, &trial->err));
    editlog_close(log);
    return 0;
}

static int recover(struct trial *trial, const struct plan *plan)
{
    write_log(trial, plan);
    return open_log(trial);
}

static void a_log_that_could_have_been_written_is_recovered(struct trial *trial)
{
    assert_ok(recover(trial, &sound), &trial->err);
}

static void bounds_that_hold_no_segment_are_damage(struct trial *trial)
{
    static const struct bounds empty[] = {{2, 1}, {0, 1}};
    struct plan plan = sound;

    for (size_t i = 0; i < COUNT_OF(empty); i++) {
        plan.bounds = empty[i];
        assert_damaged(recover(trial, &plan), &trial->err, trial_path(trial, "bounds"));
    }
}

static void a_commit_point_beyond_the_log_is_damage(struct trial *trial)
{
    struct plan plan = sound;

    plan.committed_txid = plan.position.txid + 1;
    assert_damaged(recover(trial, &plan), &trial->err, segment_file(trial));
}

static void a_txid_or_an_epoch_near_overflow_is_damage(struct trial *trial)
{
    struct plan plans[] = {sound, sound, sound};

    plans[0].position.txid = plans[1].position.epoch = plans[2].after.txid = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        assert_damaged(recover(trial, &plans[i]), &trial->err, segment_file(trial));
}

/* A longer one reaches into the frames, so the next write would spoil it. */
static void a_header_of_another_size_is_damage(struct trial *trial)
{
    static const struct format format = {"CAIRNLOG", 1};
    static const uint8_t body[SEGMENT_HEADER_SIZE] = {1}; /* Its serial comes first. */
    static const size_t sizes[] = {sizeof(uint64_t), sizeof body};
    uint8_t header[SEALED_SIZE(sizeof body)];

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        write_log(trial, &sound);
        put_sealed(header, &format, bytes_of(body, sizes[i]));
        overwrite(segment_file(trial), 0, bytes_of(header, SEALED_SIZE(sizes[i])));
        assert_damaged(open_log(trial), &trial->err, "wrong size");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_log_that_could_have_been_written_is_recovered),
        EXAMPLE(bounds_that_hold_no_segment_are_damage),
        EXAMPLE(a_commit_point_beyond_the_log_is_damage),
        EXAMPLE(a_txid_or_an_epoch_near_overflow_is_damage),
        EXAMPLE(a_header_of_another_size_is_damage),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
