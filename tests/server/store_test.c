/* The store against a map that is copied whole at every mark, beside real threads, and damaged. */
#include <sched.h>

#include "server/io/workers.h"
#include "server/store/loader.h"
#include "server/store/sweep.h"
#include "tests/server/damage.h"
#include "tests/server/test_host.h"

#define TABLES 3
#define KEYS 200
#define MAX_MARKS 400
#define MODEL_PINS 3
#define LARGEST_VALUE 6000

/* A value is a piece of the fixture's `noise`. */
struct cell {
    uint64_t txid; /* 0 if there is no row. */
    uint16_t offset, size;
};

struct state {
    uint64_t txid;
    struct cell cells[TABLES][KEYS];
};

struct fixture {
    struct trial *trial;
    struct test_host host;
    struct workers *workers;
    struct store_limits limits;
    const char *path;
    struct store *store;
    uint8_t noise[2 * LARGEST_VALUE];
    struct bytes keys[KEYS]; /* In order. */

    struct state tip;
    struct state marks[MAX_MARKS];
    size_t last, committed; /* Indexes of `marks`. */
    struct pin pins[MODEL_PINS];
    size_t pinned[MODEL_PINS];
    size_t flushes;
};

static unsigned table_number(size_t table)
{
    static const unsigned numbers[TABLES] = {0, 1, TABLE_COUNT - 1};

    return numbers[table];
}

static int open_store(struct fixture *fixture)
{
    return store_open(&fixture->host.host, fixture->path, &fixture->limits, &fixture->store,
                      &fixture->trial->err);
}

static struct fixture *set_up(struct trial *trial, struct store_limits limits)
{
    struct fixture *fixture = ARENA_NEW(&trial->arena, struct fixture);
    struct cairn_error *err = &trial->err;
    struct loader loader;

    memset(fixture, 0, sizeof *fixture);
    fixture->trial = trial;
    fixture->limits = limits;
    fixture->path = trial_path(trial, "store.mdb");
    test_host_init(&fixture->host, trial, "store");
    for (size_t i = 0; i < sizeof fixture->noise; i++)
        fixture->noise[i] = (uint8_t)roll(trial, 256);
    /* Each even key starts the next one, which may be as long as a key can be. */
    for (size_t i = 0; i < KEYS; i++)
        fixture->keys[i] = bytes_of_string(
            trial_format(trial, "%03zu%s", i / 2,
                         trial_repeat(trial, "k", i % 10 == 9 ? KEY_MAX_SIZE - 3 : i % 2 * 5)));
    assert_ok(loader_open(&loader, fixture->path, err), err);
    assert_ok(loader_finish(&loader, (struct mark){0}, err), err);
    loader_close(&loader);
    assert_ok(open_store(fixture), err);
    return fixture;
}

static struct bytes value_of(const struct fixture *fixture, const struct cell *cell)
{
    return bytes_of(fixture->noise + cell->offset, cell->size);
}

/* Writing */

static void write_random_row(struct fixture *fixture)
{
    struct trial *trial = fixture->trial;
    size_t table = roll(trial, TABLES);
    size_t key = roll(trial, one_in(trial, 3) ? 8 : KEYS);
    struct cell *cell = &fixture->tip.cells[table][key];

    if (one_in(trial, 3)) {
        *cell = (struct cell){0};
        store_delete(fixture->store, table_number(table), fixture->keys[key]);
        return;
    }
    cell->txid = fixture->tip.txid;
    cell->offset = (uint16_t)roll(trial, LARGEST_VALUE);
    cell->size = (uint16_t)roll(trial, one_in(trial, 30) ? LARGEST_VALUE : 200);
    store_put(fixture->store, table_number(table), fixture->keys[key], value_of(fixture, cell));
}

static void write_edits(struct fixture *fixture)
{
    for (uint64_t edits = 1 + roll(fixture->trial, 4); edits > 0; edits--) {
        assert_int_equal(store_next_txid(fixture->store), ++fixture->tip.txid);
        for (uint64_t rows = roll(fixture->trial, 12); rows > 0; rows--)
            write_random_row(fixture);
    }
}

static void end_batch(struct store *store)
{
    store_mark(store, (struct position){.txid = store_txid(store), .epoch = 1});
}

static void write_batch(struct fixture *fixture)
{
    if (store_is_full(fixture->store))
        return;
    write_edits(fixture);
    end_batch(fixture->store);
    fixture->marks[++fixture->last] = fixture->tip;
}

static size_t readable_mark(struct fixture *fixture)
{
    return fixture->committed + roll(fixture->trial, fixture->last - fixture->committed + 1);
}

static void go_back_to(struct fixture *fixture, size_t mark)
{
    fixture->last = mark;
    fixture->tip = fixture->marks[mark];
}

static void undo(struct fixture *fixture)
{
    if (one_in(fixture->trial, 2) && !store_is_full(fixture->store))
        write_edits(fixture);
    go_back_to(fixture, readable_mark(fixture));
    store_undo(fixture->store, fixture->tip.txid);
}

static void commit(struct fixture *fixture)
{
    fixture->committed = readable_mark(fixture);
    store_step(fixture->store, fixture->marks[fixture->committed].txid);
}

static void run_flush(struct fixture *fixture)
{
    fixture->flushes += test_host_run(&fixture->host, LANE_FLUSH);
}

static void collect_flush(struct fixture *fixture)
{
    test_host_collect(&fixture->host);
}

static void restart(struct fixture *fixture)
{
    if (!one_in(fixture->trial, 8))
        return;
    test_host_drop_jobs(&fixture->host);
    store_close(fixture->store);
    memset(fixture->pins, 0, sizeof fixture->pins);
    assert_ok(open_store(fixture), &fixture->trial->err);
    while (fixture->marks[fixture->committed].txid != store_txid(fixture->store))
        assert_true(fixture->committed-- > 0);
    go_back_to(fixture, fixture->committed);
}

static void toggle_pin(struct fixture *fixture)
{
    size_t i = roll(fixture->trial, MODEL_PINS);
    struct pin *pin = &fixture->pins[i];

    if (pin->id == 0) {
        fixture->pinned[i] = fixture->committed;
        assert_true(store_pin(fixture->store, fixture->marks[fixture->committed].txid, pin));
    } else if (one_in(fixture->trial, 4)) {
        store_unpin(fixture->store, pin);
        pin->id = 0;
    }
}

/* Checking */

static void assert_row_is(const struct fixture *fixture, const struct row *row, size_t key,
                          const struct cell *cell)
{
    assert_true(bytes_equal(row->key, fixture->keys[key]));
    assert_true(bytes_equal(row->value, value_of(fixture, cell)));
    assert_int_equal(row->txid, cell->txid);
}

/* Returns the sum of the table's hashes. */
static uint64_t check_table(struct fixture *fixture, struct view view, unsigned table,
                            const struct cell cells[KEYS])
{
    size_t first = one_in(fixture->trial, 2) ? 0 : roll(fixture->trial, KEYS);
    uint64_t digest = 0;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, table, first == 0 ? bytes_of(NULL, 0) : fixture->keys[first]);
    for (size_t key = 0; key < KEYS; key++) {
        assert_int_equal(view_get(view, table, fixture->keys[key], &row), cells[key].txid != 0);
        if (cells[key].txid == 0)
            continue;
        assert_row_is(fixture, &row, key, &cells[key]);
        digest += row.hash;
        if (key >= first) {
            assert_true(scan_next(&scan, &row));
            assert_row_is(fixture, &row, key, &cells[key]);
        }
    }
    assert_false(scan_next(&scan, &row));
    scan_close(&scan);
    return digest;
}

static uint64_t check_state(struct fixture *fixture, struct view view, const struct state *state)
{
    uint64_t digest = 0;

    for (size_t table = 0; table < TABLES; table++)
        digest += check_table(fixture, view, table_number(table), state->cells[table]);
    return digest;
}

static void check_view(struct fixture *fixture)
{
    const struct state *state = &fixture->marks[readable_mark(fixture)];
    uint64_t digest;

    assert_true(store_digest_at(fixture->store, state->txid, &digest));
    assert_int_equal(check_state(fixture, store_view(fixture->store, state->txid), state), digest);
    if (one_in(fixture->trial, 2))
        store_rest(fixture->store);
}

/* The store moves on between the loan and its use, as it does while a job waits. */
static void check_pin(struct fixture *fixture)
{
    size_t i = roll(fixture->trial, MODEL_PINS);
    struct sources sources;

    if (fixture->pins[i].id == 0)
        return;
    struct view view =
        store_lend(fixture->store, &fixture->pins[i], &sources, &fixture->host.host.fault);
    for (uint64_t steps = roll(fixture->trial, 3); steps > 0; steps--) {
        commit(fixture);
        test_host_drain(&fixture->host);
    }
    assert_int_equal(check_state(fixture, view, &fixture->marks[fixture->pinned[i]]),
                     fixture->pins[i].mark.digest);
    sources_rest(&sources);
    store_take_back(fixture->store, &sources);
}

static void every_view_and_pin_agrees_with_a_versioned_map(struct trial *trial)
{
    static void (*const actions[])(struct fixture * fixture) = {
        write_batch, write_batch, write_batch, write_batch,   write_batch, write_batch,
        undo,        commit,      commit,      commit,        run_flush,   run_flush,
        restart,     toggle_pin,  check_view,  collect_flush, check_pin,   collect_flush,
    };
    struct store_limits limits = {.overlay_bytes = 4 * KIB << roll(trial, 5),
                                  .overlay_age_ms = 200};

    limits.flush_pages = 1 + roll(trial, 60);
    struct fixture *fixture = set_up(trial, limits);
    while (fixture->last + 1 < MAX_MARKS) {
        fixture->host.now_ms++;
        PICK(trial, actions)(fixture);
        assert_no_fault(&fixture->host);
    }
    assert_true(fixture->flushes > 0);
    store_close(fixture->store);
}

/* Returns how many transactions it took. */
static size_t flush_all(struct fixture *fixture)
{
    uint64_t txid = store_txid(fixture->store);
    size_t count = 0;

    for (; store_flushed(fixture->store).position.txid < txid; count++) {
        assert_true(count < MAX_MARKS);
        fixture->host.now_ms += fixture->limits.overlay_age_ms;
        store_step(fixture->store, txid);
        test_host_drain(&fixture->host);
    }
    return count;
}

static void a_flush_over_too_many_pages_is_split(struct trial *trial)
{
    struct store_limits limits = store_default_limits;

    limits.flush_pages = 8;
    struct fixture *fixture = set_up(trial, limits);
    while (fixture->last < 100)
        write_batch(fixture);
    assert_true(flush_all(fixture) > 1);
    fixture->committed = fixture->last;
    store_close(fixture->store);
    assert_ok(open_store(fixture), &trial->err);
    check_view(fixture);
    store_close(fixture->store);
}

/* Threads */

static void submit_to_workers(struct host *host, enum lane lane, struct job *job)
{
    workers_submit(CONTAINER_OF(host, struct fixture, host.host)->workers, lane, job);
}

static void ignore_wake(void *context)
{
    (void)context;
}

struct audit {
    struct sweep sweep;
    size_t passed_count;
};

static void count_if_passed(struct sweep *sweep, const struct cairn_error *failure)
{
    CONTAINER_OF(sweep, struct audit, sweep)->passed_count += failure == NULL;
}

static void audit_start(struct audit *audit, struct fixture *fixture, uint64_t txid)
{
    static const struct sweep_work work = {.done = count_if_passed};

    assert_true(sweep_start(&audit->sweep, &fixture->host.host, fixture->store, txid, &work));
}

static void sweeps_add_up_while_another_thread_writes_undoes_and_flushes(struct trial *trial)
{
    struct fixture *fixture = set_up(trial, (struct store_limits){64 * KIB, 1000, 20});
    struct store *store = fixture->store;
    struct audit audit = {0};

    /* A table between the others, large enough for a sweep to take several slices. */
    store_next_txid(store);
    for (uint32_t key = 0; key < 400; key++)
        store_put(store, 2, bytes_of(&key, sizeof key),
                  bytes_of(fixture->noise, sizeof fixture->noise));
    end_batch(store);
    fixture->tip.txid = store_txid(store);
    fixture->host.host.submit = submit_to_workers;
    fixture->workers = workers_start(0, NULL, ignore_wake);
    while (audit.passed_count < 10 || store_flushed(store).position.txid < 1000) {
        fixture->marks[0] = fixture->tip;
        fixture->committed = fixture->last = 0;
        store_step(store, fixture->tip.txid);
        if (audit.sweep.store == NULL)
            audit_start(&audit, fixture, fixture->tip.txid);
        write_batch(fixture);
        if (one_in(trial, 10))
            undo(fixture);
        store_rest(store);
        if (store_is_full(store))
            sched_yield();
        workers_collect(fixture->workers);
        assert_no_fault(&fixture->host);
    }
    workers_stop(fixture->workers);
    sweep_stop(&audit.sweep);
    store_close(store);
}

/* The size of flushes */

/* Writes a batch of about so many KiB, and returns true if a flush then starts. */
static bool starts_flush(struct fixture *fixture, uint32_t kib)
{
    struct store *store = fixture->store;
    uint64_t txid = store_next_txid(store);

    for (uint32_t i = 0; i < kib; i++)
        store_put(store, 0, bytes_of(&i, sizeof i), bytes_of(fixture->noise, KIB));
    end_batch(store);
    store_step(store, txid);
    return store_is_flushing(store);
}

static void finish_flush_in(struct fixture *fixture, uint64_t elapsed_ms)
{
    fixture->host.queues[LANE_FLUSH]->elapsed_us = elapsed_ms * 1000;
    test_host_drain(&fixture->host);
    store_step(fixture->store, store_txid(fixture->store));
}

static void flushes_are_small_but_leave_the_disk_alone_most_of_the_time(struct trial *trial)
{
    struct fixture *fixture = set_up(trial, store_default_limits);

    assert_false(starts_flush(fixture, 500));
    assert_true(starts_flush(fixture, 600));
    finish_flush_in(fixture, 100);
    fixture->host.now_ms += 299;
    assert_false(starts_flush(fixture, 2000));
    fixture->host.now_ms++;
    assert_true(starts_flush(fixture, 1));
    finish_flush_in(fixture, 100);
    store_close(fixture->store);
}

static void overlays_grow_behind_a_slow_flush_up_to_their_limit(struct trial *trial)
{
    struct fixture *fixture = set_up(trial, store_default_limits);
    size_t batches = 0;

    for (; !store_is_full(fixture->store); batches++)
        assert_true(starts_flush(fixture, 1024));
    assert_in_range(batches, 48, 64);
    test_host_drop_jobs(&fixture->host);
    store_close(fixture->store);
}

/* Damage */

static struct fixture *set_up_closed_file(struct trial *trial)
{
    static const char *const keys[] = {"before", "middle", "next"};
    struct fixture *fixture = set_up(trial, store_default_limits);

    store_next_txid(fixture->store);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        store_put(fixture->store, 0, bytes_of_string(keys[i]), bytes_of_string("value"));
    end_batch(fixture->store);
    flush_all(fixture);
    store_close(fixture->store);
    return fixture;
}

static void take_damage_report(struct fixture *fixture)
{
    struct cairn_error *fault = &fixture->host.host.fault;

    assert_damaged(fault->code, fault, fixture->path);
    fault->code = CAIRN_OK;
}

static void a_flipped_bit_in_a_row_is_damage_and_never_a_miss(struct trial *trial)
{
    struct fixture *fixture = set_up_closed_file(trial);
    struct bytes file = read_contents(trial, fixture->path);
    struct row row = {bytes_of_string("middle"), bytes_of_string("value"), .txid = 1};
    const uint8_t *start = memmem(file.data, file.size, row.key.data, row.key.size);

    assert_non_null(start);
    for (size_t i = 0; i < row.key.size + row_stored_size(&row); i++) {
        struct audit audit = {0};
        struct row found;

        flip_byte(fixture->path, (size_t)(start - file.data) + i);
        assert_ok(open_store(fixture), &trial->err);
        assert_false(view_get(store_tip(fixture->store), 0, row.key, &found));
        take_damage_report(fixture);
        audit_start(&audit, fixture, 1);
        test_host_drain(&fixture->host);
        assert_int_equal(audit.passed_count, 0);
        take_damage_report(fixture);
        store_close(fixture->store);
        write_contents(fixture->path, file);
    }
}

static void a_file_that_is_cut_short_is_refused(struct trial *trial)
{
    struct fixture *fixture = set_up_closed_file(trial);
    struct bytes file = read_contents(trial, fixture->path);

    for (size_t size = 0; size < file.size; size += 512) {
        write_contents(fixture->path, bytes_of(file.data, size));
        assert_damaged(open_store(fixture), &trial->err, fixture->path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(every_view_and_pin_agrees_with_a_versioned_map, 20),
        EXAMPLE(a_flush_over_too_many_pages_is_split),
        PROPERTY(sweeps_add_up_while_another_thread_writes_undoes_and_flushes, 2),
        EXAMPLE(flushes_are_small_but_leave_the_disk_alone_most_of_the_time),
        EXAMPLE(overlays_grow_behind_a_slow_flush_up_to_their_limit),
        EXAMPLE(a_flipped_bit_in_a_row_is_damage_and_never_a_miss),
        EXAMPLE(a_file_that_is_cut_short_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
