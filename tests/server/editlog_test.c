/* The edit log against a list of batches, and after each kind of harm to its files. */
#include <unistd.h>

#include "server/checkpoint/images.h"
#include "server/editlog/editlog.h"
#include "server/editlog/remains.h"
#include "tests/server/damage.h"
#include "tests/server/test_host.h"

#define SEGMENT_BYTES (4 * KIB)
#define MAX_BATCHES 600
#define SMALL_PAYLOAD 24 /* It leaves no padding in a frame, so every byte counts. */
#define SMALL_FRAME (FRAME_HEADER_SIZE + BATCH_HEADER_SIZE + SMALL_PAYLOAD)

/* What the log must hold. It may hold older batches too. */
struct contents {
    struct position base;
    const struct batch *batches[MAX_BATCHES];
    size_t count;
    size_t committed; /* A count of `batches`. */
};

struct fixture {
    struct trial *trial;
    struct test_host host;
    const char *directory;
    struct editlog *log;
    uint64_t epoch;
    struct contents now, syncing, on_disk;
};

static struct position position_after(const struct contents *contents, size_t count)
{
    return count == 0 ? contents->base : contents->batches[count - 1]->position;
}

static int open_log(struct fixture *fixture)
{
    bool has_base;

    TRY(editlog_open(&fixture->host.host, fixture->directory, SEGMENT_BYTES, fixture->now.base,
                     &fixture->log, &has_base, &fixture->trial->err));
    assert_true(has_base);
    return editlog_settle(fixture->log, &fixture->trial->err);
}

static void crash(struct fixture *fixture)
{
    test_host_drop_jobs(&fixture->host);
    editlog_close(fixture->log);
    fixture->now = fixture->on_disk;
}

static struct fixture *set_up(struct trial *trial)
{
    struct fixture *fixture = ARENA_NEW(&trial->arena, struct fixture);

    *fixture = (struct fixture){.trial = trial, .directory = trial_path(trial, "log"), .epoch = 1};
    test_host_init(&fixture->host, trial, "log");
    assert_ok(editlog_create(fixture->directory, SEGMENT_BYTES, &trial->err), &trial->err);
    assert_ok(open_log(fixture), &trial->err);
    return fixture;
}

static void append(struct fixture *fixture, size_t payload_size)
{
    struct trial *trial = fixture->trial;
    struct batch *batch = ARENA_NEW(&trial->arena, struct batch);
    struct position last = position_after(&fixture->now, fixture->now.count);
    struct buffer encoded = {0};

    *batch = (struct batch){
        .kind = BATCH_EDITS,
        .previous = last,
        .position = {.txid = last.txid + 1 + roll(trial, 3), .epoch = fixture->epoch},
        .payload = bytes_of_string(trial_repeat(trial, "p", payload_size)),
    };
    batch_encode(batch, &encoded);
    batch->encoded = arena_copy(&trial->arena, batch->encoded);
    buffer_free(&encoded);
    editlog_append(fixture->log, batch);
    CHECK(fixture->now.count < MAX_BATCHES);
    fixture->now.batches[fixture->now.count++] = batch;
}

static void start_jobs(struct fixture *fixture)
{
    bool was_idle = fixture->host.queues[LANE_LOG] == NULL;

    editlog_step(fixture->log);
    if (was_idle && fixture->host.queues[LANE_LOG] != NULL)
        fixture->syncing = fixture->now;
}

static void run_sync(struct fixture *fixture)
{
    if (test_host_run(&fixture->host, LANE_LOG))
        fixture->on_disk = fixture->syncing;
}

static void run_tidy(struct fixture *fixture)
{
    test_host_run(&fixture->host, LANE_FILES);
}

static void collect(struct fixture *fixture)
{
    test_host_collect(&fixture->host);
}

static void sync_all(struct fixture *fixture)
{
    start_jobs(fixture);
    run_sync(fixture);
    test_host_drain(&fixture->host);
}

static void check_reads(struct fixture *fixture)
{
    const struct contents *now = &fixture->now;
    size_t max_bytes = 1 + roll(fixture->trial, 2 * SEGMENT_BYTES);

    assert_true(position_equal(editlog_last(fixture->log), position_after(now, now->count)));
    assert_true(editlog_start_txid(fixture->log) <= now->base.txid);
    for (size_t next = 0; next < now->count;) {
        struct reader batches =
            reader_of(editlog_read(fixture->log, position_after(now, next).txid, max_bytes));

        assert_true(batches.rest.size > 0);
        for (struct batch batch; batch_take(&batches, &batch); next++) {
            assert_true(next < now->count);
            assert_true(bytes_equal(batch.encoded, now->batches[next]->encoded));
        }
    }
    assert_int_equal(editlog_read(fixture->log, editlog_last(fixture->log).txid, 1).size, 0);
    assert_no_fault(&fixture->host);
}

/* Random actions */

static void append_any(struct fixture *fixture)
{
    append(fixture, roll(fixture->trial, one_in(fixture->trial, 20) ? 2 * SEGMENT_BYTES : 600));
}

static void commit(struct fixture *fixture)
{
    struct contents *now = &fixture->now;

    now->committed += roll(fixture->trial, (now->count - now->committed) / 2 + 1);
    editlog_note_commit(fixture->log, position_after(now, now->committed).txid);
}

static void truncate_any(struct fixture *fixture)
{
    struct contents *now = &fixture->now;

    if (now->committed == now->count)
        return;
    now->count = now->committed + roll(fixture->trial, now->count - now->committed);
    fixture->epoch++;
    editlog_truncate(fixture->log, position_after(now, now->count));
}

static void purge(struct fixture *fixture)
{
    struct contents *now = &fixture->now;
    size_t count = roll(fixture->trial, now->committed + 1);
    struct position base = position_after(now, count);

    if (base.txid > editlog_synced_txid(fixture->log))
        return;
    editlog_purge(fixture->log, base.txid);
    now->base = base;
    now->count -= count;
    now->committed -= count;
    memmove((void *)now->batches, (void *)(now->batches + count),
            now->count * sizeof(struct batch *));
}

static void reset(struct fixture *fixture)
{
    if (!one_in(fixture->trial, 5))
        return;
    uint64_t committed_txid = position_after(&fixture->now, fixture->now.committed).txid;
    fixture->now = (struct contents){
        .base = {committed_txid + 1 + roll(fixture->trial, 30), ++fixture->epoch, .checksum = 7}};
    editlog_reset(fixture->log, fixture->now.base);
}

static void restart(struct fixture *fixture)
{
    if (!one_in(fixture->trial, 3))
        return;
    crash(fixture);
    assert_ok(open_log(fixture), &fixture->trial->err);
    uint64_t committed_txid = position_after(&fixture->now, fixture->now.committed).txid;
    assert_true(editlog_committed_txid(fixture->log) <= committed_txid);
    editlog_note_commit(fixture->log, committed_txid);
    check_reads(fixture);
}

static void assert_synced_part_is_on_disk(const struct fixture *fixture)
{
    const struct contents *now = &fixture->now;
    const struct contents *on_disk = &fixture->on_disk;

    for (size_t i = 0; i < now->count; i++) {
        size_t found = 0;

        if (now->batches[i]->position.txid != editlog_synced_txid(fixture->log))
            continue;
        while (found < on_disk->count && on_disk->batches[found] != now->batches[i])
            found++;
        assert_true(found < on_disk->count);
    }
}

static void the_log_agrees_with_a_list_through_crashes(struct trial *trial)
{
    static void (*const actions[])(struct fixture * fixture) = {
        append_any, append_any, append_any, append_any, append_any,  append_any,   start_jobs,
        start_jobs, run_sync,   run_sync,   run_tidy,   collect,     collect,      commit,
        commit,     purge,      reset,      restart,    check_reads, truncate_any,
    };
    struct fixture *fixture = set_up(trial);

    for (int i = 0; i < MAX_BATCHES; i++) {
        PICK(trial, actions)(fixture);
        assert_synced_part_is_on_disk(fixture);
    }
    check_reads(fixture);
    crash(fixture);
}

/* Harm */

static const char *segment_file(struct fixture *fixture, unsigned serial)
{
    return trial_format(fixture->trial, "%s/%012u.log", fixture->directory, serial);
}

static void sync_small_batches(struct fixture *fixture, size_t count)
{
    while (count-- > 0)
        append(fixture, SMALL_PAYLOAD);
    sync_all(fixture);
}

static void a_large_log_is_read_from_disk_once_it_has_left_memory(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);

    for (int i = 0; i < 40; i++) {
        append(fixture, 256 * KIB);
        sync_small_batches(fixture, 2);
    }
    check_reads(fixture);
    crash(fixture);
}

static void purged_segments_are_removed(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);

    sync_small_batches(fixture, 100);
    editlog_note_commit(fixture->log, editlog_last(fixture->log).txid);
    editlog_purge(fixture->log, editlog_last(fixture->log).txid);
    sync_all(fixture);
    sync_all(fixture);
    assert_false(path_exists(segment_file(fixture, 1)) || path_exists(segment_file(fixture, 2)));
    assert_true(path_exists(segment_file(fixture, 3)));
    crash(fixture);
}

/* The file before and after a write of three batches that follows two others. */
struct last_write {
    struct bytes before, after;
    size_t start;
    struct contents contents;
};

static struct last_write prepare_last_write(struct fixture *fixture)
{
    struct last_write write = {.start = SEGMENT_HEADER_SIZE + 2 * SMALL_FRAME};

    sync_small_batches(fixture, 2);
    write.before = read_contents(fixture->trial, segment_file(fixture, 1));
    sync_small_batches(fixture, 3);
    write.after = read_contents(fixture->trial, segment_file(fixture, 1));
    write.contents = fixture->now;
    crash(fixture);
    return write;
}

/* Opens the log with only the bytes `from` to `to` of the write on disk. */
static void open_torn(struct fixture *fixture, const struct last_write *write, size_t from,
                      size_t to)
{
    write_contents(segment_file(fixture, 1), write->before);
    overwrite(segment_file(fixture, 1), write->start + from,
              bytes_of(write->after.data + write->start + from, to - from));
    fixture->on_disk = write->contents;
    fixture->on_disk.count = 2 + (from == 0 ? to / SMALL_FRAME : 0);
    fixture->now = fixture->on_disk;
    assert_ok(open_log(fixture), &fixture->trial->err);
    check_reads(fixture);
}

static void assert_goes_on(struct fixture *fixture)
{
    sync_small_batches(fixture, 1);
    crash(fixture);
    assert_ok(open_log(fixture), &fixture->trial->err);
    check_reads(fixture);
    crash(fixture);
}

static void a_write_torn_at_any_byte_is_dropped_from_there(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    struct last_write write = prepare_last_write(fixture);

    for (size_t cut = 0; cut <= 3 * SMALL_FRAME; cut++) {
        open_torn(fixture, &write, 0, cut);
        assert_goes_on(fixture);
        /* A disk may also keep the end of a write and lose its start. */
        open_torn(fixture, &write, MAX(cut, sizeof(uint64_t)), 3 * SMALL_FRAME);
        assert_goes_on(fixture);
    }
}

static void assert_each_flip_is_refused(struct fixture *fixture, unsigned serial, size_t batches)
{
    const char *path = segment_file(fixture, serial);

    for (size_t offset = 0; offset < SEGMENT_HEADER_SIZE + batches * SMALL_FRAME; offset++) {
        flip_byte(path, offset);
        assert_damaged(open_log(fixture), &fixture->trial->err, path);
        flip_byte(path, offset);
    }
    assert_ok(open_log(fixture), &fixture->trial->err);
    check_reads(fixture);
    crash(fixture);
}

static void damage_in_any_synced_batch_is_refused(struct trial *trial)
{
    size_t in_first = (SEGMENT_BYTES - SEGMENT_HEADER_SIZE - FRAME_HEADER_SIZE) / SMALL_FRAME;
    struct fixture *fixture = set_up(trial);

    sync_small_batches(fixture, in_first + 1);
    sync_small_batches(fixture, 2);
    crash(fixture);
    assert_each_flip_is_refused(fixture, 1, in_first);
    assert_each_flip_is_refused(fixture, 2, 3);
}

/* What recovery keeps counts as synced, and may have been acknowledged before or since. */
static void damage_in_what_a_recovery_has_kept_is_refused(struct trial *trial)
{
    static const size_t cuts[] = {10, SMALL_FRAME + 10, 3 * SMALL_FRAME};
    struct fixture *fixture = set_up(trial);
    struct last_write write = prepare_last_write(fixture);

    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        open_torn(fixture, &write, 0, cuts[i]);
        crash(fixture);
        assert_each_flip_is_refused(fixture, 1, fixture->now.count);
    }
}

static void a_missing_shortened_or_misplaced_segment_is_refused(struct trial *trial)
{
    static const size_t sizes[] = {0, SEGMENT_HEADER_SIZE, SEGMENT_BYTES / 2, SEGMENT_BYTES - 1};
    struct fixture *fixture = set_up(trial);

    sync_small_batches(fixture, 80);
    crash(fixture);
    for (unsigned serial = 1; serial <= 3; serial++) {
        const char *path = segment_file(fixture, serial);
        struct bytes whole = read_contents(trial, path);

        assert_int_equal(unlink(path), 0);
        assert_damaged(open_log(fixture), &trial->err, path);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            write_contents(path, bytes_of(whole.data, sizes[i]));
            assert_damaged(open_log(fixture), &trial->err, path);
        }
        write_contents(path, read_contents(trial, segment_file(fixture, serial % 3 + 1)));
        assert_damaged(open_log(fixture), &trial->err, path);
        write_contents(path, whole);
    }
}

/* As if the store had been flushed that far. */
static void move_base(struct fixture *fixture, size_t count)
{
    struct contents *now = &fixture->now;

    now->base = position_after(now, count);
    now->count -= count;
    memmove((void *)now->batches, (void *)(now->batches + count),
            now->count * sizeof(struct batch *));
    fixture->on_disk = *now;
}

static void damage_to_batches_that_the_store_holds_is_passed(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    const char *path = segment_file(fixture, 1);
    size_t stored = 3;

    sync_small_batches(fixture, stored + roll(trial, 3));
    crash(fixture);
    move_base(fixture, stored);
    struct bytes whole = read_contents(trial, path);
    struct bytes bounds = read_contents(trial, trial_path(trial, "log/bounds"));
    struct contents contents = fixture->now;
    for (size_t offset = 0; offset < stored * SMALL_FRAME; offset++) {
        write_contents(path, whole);
        write_contents(trial_path(trial, "log/bounds"), bounds);
        flip_byte(path, SEGMENT_HEADER_SIZE + offset);
        fixture->now = fixture->on_disk = contents;
        assert_ok(open_log(fixture), &trial->err);
        assert_true(editlog_start_txid(fixture->log) > 0);
        check_reads(fixture);
        assert_goes_on(fixture);
    }
    assert_true(path_exists(trial_path(trial, "damaged/segment")));
}

static void damage_that_reaches_beyond_the_store_is_refused(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    const char *path = segment_file(fixture, 1);

    sync_small_batches(fixture, 4 + roll(trial, 2));
    crash(fixture);
    move_base(fixture, 3);
    for (size_t batch = 2; batch < 4; batch++)
        flip_byte(path, SEGMENT_HEADER_SIZE + batch * SMALL_FRAME + roll(trial, SMALL_FRAME));
    assert_damaged(open_log(fixture), &trial->err, path);
}

static void a_segment_that_the_store_holds_may_be_missing(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);

    sync_small_batches(fixture, 80);
    crash(fixture);
    move_base(fixture, 78);
    assert_int_equal(unlink(segment_file(fixture, 2)), 0);
    assert_ok(open_log(fixture), &trial->err);
    check_reads(fixture);
    assert_int_equal(editlog_read_old(fixture->log, 0, fixture->now.base.txid, 1).size, 0);
    assert_goes_on(fixture);
    assert_true(path_exists(segment_file(fixture, 1)));
}

static void a_segment_of_another_version_is_refused(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);

    crash(fixture);
    raise_format_version(trial, segment_file(fixture, 1));
    assert_int_equal(open_log(fixture), CAIRN_UNSUPPORTED);
    assert_contains(trial->err.message, "000000000001.log has format version 2");
}

static void a_failed_write_is_never_called_synced(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);

    sync_small_batches(fixture, 1);
    uint64_t synced_txid = editlog_synced_txid(fixture->log);
    assert_ok(path_make_directory(segment_file(fixture, 2), &trial->err), &trial->err);
    sync_small_batches(fixture, 50);
    assert_int_equal(fixture->host.host.fault.code, CAIRN_IO);
    assert_int_equal(rmdir(segment_file(fixture, 2)), 0);
    sync_small_batches(fixture, 1);
    assert_int_equal(editlog_synced_txid(fixture->log), synced_txid);
    crash(fixture);
}

static void count_damage(void *count, const struct cairn_error *damage)
{
    (void)damage;
    ++*(size_t *)count;
}

static void its_remains_lead_past_dropped_ends_with_no_bounds_or_headers(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    struct position position = {0};
    struct remains remains;
    size_t harmed = 0;
    size_t noted = 0;

    for (int round = 0; round < 30; round++) {
        if (one_in(trial, 3))
            truncate_any(fixture);
        for (uint64_t count = 1 + roll(trial, 5); count > 0; count--)
            append_any(fixture);
        commit(fixture);
        sync_all(fixture);
    }
    crash(fixture);
    assert_int_equal(unlink(trial_path(trial, "log/bounds")), 0);
    for (unsigned serial = 1;; serial++) {
        const char *path = trial_format(trial, "%s/%012u.log", fixture->directory, serial);
        if (!path_exists(path))
            break;
        if (one_in(trial, 2)) {
            flip_byte(path, roll(trial, SEGMENT_HEADER_SIZE));
            harmed++;
        }
    }

    assert_ok(remains_open(&remains, fixture->directory,
                           (struct remains_work){count_damage, &noted}, &trial->err),
              &trial->err);
    assert_int_equal(noted, harmed);
    assert_ok(remains_follow(&remains, &position, NULL, NULL, &trial->err), &trial->err);
    assert_true(position_equal(position, position_after(&fixture->now, fixture->now.count)));
    remains_close(&remains);
}

static void only_digits_name_a_segment_or_an_image(void **state)
{
    (void)state;
    assert_int_equal(segment_serial_of("000000000012.log"), 12);
    assert_int_equal(segment_serial_of("-1.log"), 0);
    assert_int_equal(segment_serial_of(" 1.log"), 0);
    assert_int_equal(segment_serial_of("18446744073709551616.log"), 0);
    assert_int_equal(images_txid_of("00000000000000000012.image"), 12);
    assert_int_equal(images_txid_of("-1.image"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(the_log_agrees_with_a_list_through_crashes, 60),
        EXAMPLE(a_large_log_is_read_from_disk_once_it_has_left_memory),
        EXAMPLE(purged_segments_are_removed),
        EXAMPLE(a_write_torn_at_any_byte_is_dropped_from_there),
        EXAMPLE(damage_in_any_synced_batch_is_refused),
        EXAMPLE(damage_in_what_a_recovery_has_kept_is_refused),
        EXAMPLE(a_missing_shortened_or_misplaced_segment_is_refused),
        PROPERTY(damage_to_batches_that_the_store_holds_is_passed, 6),
        PROPERTY(damage_that_reaches_beyond_the_store_is_refused, 20),
        EXAMPLE(a_segment_that_the_store_holds_may_be_missing),
        EXAMPLE(a_segment_of_another_version_is_refused),
        cmocka_unit_test(only_digits_name_a_segment_or_an_image),
        EXAMPLE(a_failed_write_is_never_called_synced),
        PROPERTY(its_remains_lead_past_dropped_ends_with_no_bounds_or_headers, 20),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
