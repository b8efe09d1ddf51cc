/* The store, when damage to LMDB's page headers or branches hides rows that are sound themselves.
 */
#include <unistd.h>

#include "server/store/loader.h"
#include "server/store/store.h"
#include "tests/server/damage.h"
#include "tests/server/test_host.h"

#define ROWS 600
#define PAGE_KIND_OFFSET 10
#define PAGE_LOWER_OFFSET 12
#define PAGE_HEADER_SIZE 16
#define META_LAST_PAGE_OFFSET 136
#define FLIPPED_BIT 2U
#define NODE_KEY_SIZE_OFFSET 6
#define NODE_KEY_OFFSET 8
#define BRANCH 1
#define LEAF 2

struct fixture {
    struct trial *trial;
    struct test_host host;
    const char *path;
    struct store *store;
    struct bytes keys[ROWS];
};

static void open_store(struct fixture *fixture)
{
    struct cairn_error *err = &fixture->trial->err;

    test_host_init(&fixture->host, fixture->trial, "store");
    assert_ok(
        store_open(&fixture->host.host, fixture->path, &store_default_limits, &fixture->store, err),
        err);
}

/* Long keys make the tree three pages deep, and some values overflow. */
static struct fixture *set_up(struct trial *trial)
{
    struct fixture *fixture = ARENA_NEW(&trial->arena, struct fixture);
    struct mark mark = {.position.txid = 1};
    struct loader loader;

    *fixture = (struct fixture){.trial = trial, .path = trial_path(trial, "store.mdb")};
    assert_ok(loader_open(&loader, fixture->path, &trial->err), &trial->err);
    for (size_t i = 0; i < ROWS; i++) {
        struct row row = {
            .key =
                bytes_of_string(trial_format(trial, "%04zu%s", i, trial_repeat(trial, "k", 300))),
            .value = bytes_of_string(trial_repeat(trial, "v", i % 50 == 0 ? 3000 : i % 7)),
            .txid = 1,
        };
        row.hash = row_hash(key_hash(0, row.key), row.value, row.txid);
        mark.digest += row.hash;
        fixture->keys[i] = row.key;
        assert_ok(loader_add(&loader, 0, &row, &trial->err), &trial->err);
    }
    assert_ok(loader_finish(&loader, mark, &trial->err), &trial->err);
    loader_close(&loader);
    return fixture;
}

static size_t count_rows(struct fixture *fixture)
{
    struct scan scan;
    size_t count = 0;

    scan_open(&scan, store_tip(fixture->store), 0, bytes_of(NULL, 0));
    for (struct row row; scan_next(&scan, &row);)
        count++;
    scan_close(&scan);
    return count;
}

static void take_damage_report(struct fixture *fixture)
{
    struct cairn_error *fault = &fixture->host.host.fault;

    assert_damaged(fault->code, fault, fixture->path);
    fault->code = CAIRN_OK;
    store_rest(fixture->store);
}

static void end_batch_and_flush(struct fixture *fixture)
{
    uint64_t txid = store_txid(fixture->store);

    store_mark(fixture->store, (struct position){.txid = txid});
    store_rest(fixture->store);
    fixture->host.now_ms += store_default_limits.overlay_age_ms;
    store_step(fixture->store, txid);
    test_host_drain(&fixture->host);
}

static void assert_hidden_rows_are_damage(struct fixture *fixture)
{
    size_t first_hidden = ROWS;
    struct scan scan;
    struct row row;

    open_store(fixture);
    for (size_t i = 0; i < ROWS; i++) {
        if (view_get(store_tip(fixture->store), 0, fixture->keys[i], &row))
            continue;
        take_damage_report(fixture);
        scan_open(&scan, store_tip(fixture->store), 0, fixture->keys[i]);
        scan_close(&scan);
        take_damage_report(fixture);
        first_hidden = MIN(first_hidden, i);
    }
    assert_in_range(first_hidden, 1, ROWS - 1);
    assert_true(count_rows(fixture) <= first_hidden);
    take_damage_report(fixture);

    /* The row before is on the damaged page, or below it. */
    store_next_txid(fixture->store);
    store_put(fixture->store, 0, fixture->keys[first_hidden - 1], bytes_of_string("new"));
    assert_no_fault(&fixture->host);
    end_batch_and_flush(fixture);
    take_damage_report(fixture);
    store_close(fixture->store);
}

static size_t shorten_each_page(struct fixture *fixture, uint8_t kind)
{
    struct bytes file = read_contents(fixture->trial, fixture->path);
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t count = 0;

    for (size_t start = 2 * page_size; start < file.size; start += page_size) {
        const uint8_t *page = file.data + start;
        uint16_t lower;

        memcpy(&lower, page + PAGE_LOWER_OFFSET, sizeof lower);
        if (page[PAGE_KIND_OFFSET] != kind || memmem(page, page_size, "kkkk", 4) == NULL ||
            lower < PAGE_HEADER_SIZE + 3 * sizeof lower)
            continue;
        lower -= sizeof lower;
        overwrite(fixture->path, start + PAGE_LOWER_OFFSET, bytes_of(&lower, sizeof lower));
        assert_hidden_rows_are_damage(fixture);
        write_contents(fixture->path, file);
        count++;
    }
    return count;
}

static void a_leaf_that_hides_its_last_row_is_damage(struct trial *trial)
{
    assert_true(shorten_each_page(set_up(trial), LEAF) > 0);
}

static void a_branch_that_hides_its_last_child_is_damage(struct trial *trial)
{
    assert_true(shorten_each_page(set_up(trial), BRANCH) > 0);
}

static bool scan_starts_right(struct fixture *fixture, size_t first)
{
    bool is_right = true;
    struct scan scan;
    struct row row;

    scan_open(&scan, store_tip(fixture->store), 0, fixture->keys[first]);
    for (size_t i = first; i < MIN(first + 2, ROWS); i++)
        is_right = is_right && scan_next(&scan, &row) && bytes_equal(row.key, fixture->keys[i]);
    scan_close(&scan);
    return is_right;
}

/* Each wrong answer needs a report of its own. Returns how many there were. */
static size_t count_reported_answers(struct fixture *fixture)
{
    size_t count = 0;
    struct row row;

    open_store(fixture);
    for (size_t i = 0; i < 2 * (size_t)ROWS; i++) {
        bool is_right = i < ROWS ? view_get(store_tip(fixture->store), 0, fixture->keys[i], &row)
                                 : scan_starts_right(fixture, i - ROWS);
        if (!is_right || host_has_fault(&fixture->host.host))
            take_damage_report(fixture);
        count += !is_right;
    }
    store_close(fixture->store);
    return count;
}

static size_t u16_at(struct bytes file, size_t offset)
{
    return file.data[offset] | (size_t)file.data[offset + 1] << 8;
}

static bool is_leaf(struct bytes file, size_t number)
{
    size_t start = number * (size_t)sysconf(_SC_PAGESIZE);

    return start < file.size && file.data[start + PAGE_KIND_OFFSET] == LEAF;
}

/* LMDB itself aborts on a branch where a leaf should be. */
static size_t aim_at_child(struct bytes file, size_t node)
{
    size_t child = u16_at(file, node);

    return is_leaf(file, child) && is_leaf(file, child ^ FLIPPED_BIT) ? node : 0;
}

/* At the last digit of its number. */
static size_t aim_at_key(struct bytes file, size_t node)
{
    return u16_at(file, node + NODE_KEY_SIZE_OFFSET) > 0 ? node + NODE_KEY_OFFSET + 3 : 0;
}

/* Flips a bit for each node of each branch in turn, unless `aim` gives 0 for it. */
static size_t misdirect_each_branch(struct fixture *fixture, size_t aim(struct bytes, size_t node))
{
    struct bytes file = read_contents(fixture->trial, fixture->path);
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t count = 0;

    for (size_t page = 2 * page_size; page < file.size; page += page_size) {
        if (file.data[page + PAGE_KIND_OFFSET] != BRANCH)
            continue;
        for (size_t at = PAGE_HEADER_SIZE; at < u16_at(file, page + PAGE_LOWER_OFFSET); at += 2) {
            size_t offset = aim(file, page + u16_at(file, page + at));
            uint8_t flipped = file.data[offset] ^ FLIPPED_BIT;

            if (offset == 0)
                continue;
            overwrite(fixture->path, offset, bytes_of(&flipped, 1));
            count += count_reported_answers(fixture);
            overwrite(fixture->path, offset, bytes_of(file.data + offset, 1));
        }
    }
    return count;
}

static void a_branch_that_points_at_the_wrong_leaf_is_damage(struct trial *trial)
{
    assert_true(misdirect_each_branch(set_up(trial), aim_at_child) > 0);
}

static void a_branch_with_a_wrong_key_is_damage(struct trial *trial)
{
    assert_true(misdirect_each_branch(set_up(trial), aim_at_key) > 0);
}

static void a_count_of_pages_that_leaps_while_the_store_is_open_is_damage(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    struct row row;

    open_store(fixture);
    for (size_t meta = 0; meta < 2; meta++)
        flip_byte(fixture->path, meta * (size_t)sysconf(_SC_PAGESIZE) + META_LAST_PAGE_OFFSET + 4);
    assert_false(view_get(store_tip(fixture->store), 0, fixture->keys[0], &row));
    take_damage_report(fixture);
    store_close(fixture->store);
}

static void inserting_over_a_row_keeps_the_digest_true(struct trial *trial)
{
    struct fixture *fixture = set_up(trial);
    uint64_t digest = 0;
    struct row row;

    open_store(fixture);
    store_next_txid(fixture->store);
    for (size_t i = 0; i < ROWS; i += 7)
        store_put(fixture->store, 0, fixture->keys[i], bytes_of_string("again"));
    end_batch_and_flush(fixture);
    for (size_t i = 0; i < ROWS; i++) {
        assert_true(view_get(store_tip(fixture->store), 0, fixture->keys[i], &row));
        digest += row.hash;
    }
    assert_int_equal(store_flushed(fixture->store).digest, digest);
    assert_int_equal(count_rows(fixture), ROWS);
    assert_no_fault(&fixture->host);
    store_close(fixture->store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_leaf_that_hides_its_last_row_is_damage),
        EXAMPLE(a_branch_that_hides_its_last_child_is_damage),
        EXAMPLE(a_branch_that_points_at_the_wrong_leaf_is_damage),
        EXAMPLE(a_branch_with_a_wrong_key_is_damage),
        EXAMPLE(a_count_of_pages_that_leaps_while_the_store_is_open_is_damage),
        EXAMPLE(inserting_over_a_row_keeps_the_digest_true),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
