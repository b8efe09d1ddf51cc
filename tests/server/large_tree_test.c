/* Requests that take many slices, and what happens between those. */
#include "server/namespace/tables.h"
#include "tests/server/solo.h"

#define BRANCHES 60
#define LEAVES 100
#define FILES (BRANCHES * LEAVES)
#define NAMES (1 + BRANCHES + 2 * FILES)
#define FIRST_LEAF "/big/0/0"
#define LAST_LEAF "/big/9/99"

/* Sends a request for the file of each leaf. */
static void for_each_file(struct solo *solo, Pb__Request *(*make)(struct trial *trial,
                                                                  const char *path, unsigned flags))
{
    struct trial *trial = solo->trial;
    Pb__Request *request = REQUEST(trial, TRANSACT);

    for (int i = 0; i < FILES; i++)
        add_step(
            trial, request,
            make(trial, trial_format(trial, "/big/%d/%d/file", i / LEAVES, i % LEAVES), PARENTS));
    solo_do_as(solo, "alice", request);
}

/* /big/BRANCH/LEAF/file, all of it Alice's. */
static struct solo *open_tree(struct trial *trial)
{
    struct store_limits limits = store_default_limits;

    limits.overlay_age_ms = 100;
    struct solo *solo = solo_open(trial, &limits);
    solo_do(solo, chmod_request(trial, "/", 0777));
    for_each_file(solo, create_request);
    return solo;
}

/* A request of Alice's that has begun, and stands still until it is finished. */
struct paused {
    struct connection connection;
    Pb__Batch *batch;
};

static struct paused *begin(struct solo *solo, Pb__Request *request)
{
    struct paused *paused = ARENA_NEW(&solo->trial->arena, struct paused);
    struct caller *caller = &paused->connection.caller;

    paused->batch = batch_of(solo->trial, request);
    paused->batch->user = string_to_pb("alice");
    connection_open(&paused->connection, &solo->node);
    assert_ok(connection_send(&paused->connection, paused->batch), &solo->trial->err);
    solo_idle(solo, 3);
    assert_true(caller->has_task && caller->unanswered == 1);
    caller->is_congested = true;
    return paused;
}

static Pb__Reply *finish(struct solo *solo, struct paused *paused)
{
    assert_int_equal(paused->connection.caller.unanswered, 1);
    paused->connection.caller.is_congested = false;
    Pb__Reply *reply = *solo_await(solo, &paused->connection, paused->batch);
    connection_close(&paused->connection);
    return reply;
}

static uint64_t count_files(struct solo *solo)
{
    return solo_do(solo, usage_request(solo->trial, "/"))->totals->files;
}

static Pb__Request *plain_delete(struct trial *trial)
{
    return delete_request(trial, "/big", RECURSIVE);
}

static Pb__Request *delete_in_transaction(struct trial *trial)
{
    Pb__Request *request = REQUEST(trial, TRANSACT);

    add_step(trial, request, mkdir_request(trial, "/before", 0));
    add_step(trial, request, plain_delete(trial));
    add_step(trial, request, mkdir_request(trial, "/big", 0));
    return request;
}

static void a_denial_deep_inside_stops_du_diff_and_delete(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    Pb__Request *diff = SNAPSHOT_REQUEST(trial, DIFF_SNAPSHOTS, "/", "s");
    Pb__Request *requests[] = {usage_request(trial, "/big"), diff, plain_delete(trial),
                               delete_in_transaction(trial)};

    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    solo_do(solo, chmod_request(trial, LAST_LEAF, 0300));
    uint64_t digest = solo_digest(solo);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_refused(trial, solo_call_as(solo, "alice", requests[i]), CAIRN_DENIED,
                       " on \"" LAST_LEAF "\"");
    assert_int_equal(solo_call_as(solo, "alice", requests[3])->error->step, 2);
    assert_int_equal(solo_digest(solo), digest);

    solo_do(solo, chmod_request(trial, LAST_LEAF, 0700));
    assert_int_equal(solo_do_as(solo, "alice", requests[0])->totals->files, FILES);
    assert_int_equal(solo_do_as(solo, "alice", diff)->differences->n_differences, 1);
    solo_do_as(solo, "alice", requests[3]);
    assert_int_equal(count_files(solo), 0);
    solo_close(solo);
}

static void check_chmod_stops(struct trial *trial, Pb__Request *request)
{
    struct solo *solo = open_tree(trial);
    struct paused *paused = begin(solo, request);

    solo_do(solo, chmod_request(trial, FIRST_LEAF, 0500));
    assert_refused(trial, finish(solo, paused), CAIRN_DENIED, "needs rwx on \"" FIRST_LEAF "\"");
    assert_int_equal(count_files(solo), FILES);
    assert_call_refused(solo, stat_request(trial, "/before"), CAIRN_NOT_FOUND, "does not exist");
    solo_close(solo);
}

static void a_chmod_behind_the_check_stops_a_delete(struct trial *trial)
{
    check_chmod_stops(trial, plain_delete(trial));
}

static void a_chmod_behind_the_check_stops_a_transaction(struct trial *trial)
{
    check_chmod_stops(trial, delete_in_transaction(trial));
}

static void a_chmod_earlier_in_the_transaction_stops_its_delete(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    Pb__Request *request = REQUEST(trial, TRANSACT);

    add_step(trial, request, chmod_request(trial, LAST_LEAF, 0500));
    add_step(trial, request, plain_delete(trial));
    assert_refused(trial, solo_call_as(solo, "alice", request), CAIRN_WRONG_STATE, "step 2");
    assert_int_equal(count_files(solo), FILES);
    solo_close(solo);
}

static void a_harmless_chmod_during_the_check_lets_a_delete_through(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    struct paused *paused = begin(solo, plain_delete(trial));

    solo_do(solo, chmod_request(trial, FIRST_LEAF, 0700));
    assert_int_equal(reply_code(finish(solo, paused)), CAIRN_OK);
    assert_int_equal(count_files(solo), 0);
    solo_do_as(solo, "alice", PATH_REQUEST(trial, UNDELETE, "/big"));
    assert_int_equal(count_files(solo), FILES);
    solo_close(solo);
}

static void a_delete_gives_up_on_a_tree_whose_rights_keep_changing(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    struct paused *paused = begin(solo, plain_delete(trial));
    struct caller *caller = &paused->connection.caller;

    caller->is_congested = false;
    for (uint32_t round = 0; caller->unanswered > 0; round++)
        solo_do(solo, chmod_request(trial, FIRST_LEAF, 0700 + round % 2));
    assert_refused(trial, connection_take(&paused->connection), CAIRN_WRONG_STATE,
                   "keeps changing");
    assert_int_equal(count_files(solo), FILES);
    solo_close(solo);
}

static void du_and_diff_show_nothing_that_was_hidden_during_the_check(struct trial *trial)
{
    struct solo *solo = open_tree(trial);

    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/big", "s"));
    struct paused *du = begin(solo, usage_request(trial, "/big"));
    struct paused *diff = begin(solo, SNAPSHOT_REQUEST(trial, DIFF_SNAPSHOTS, "/big", "s"));
    solo_do(solo, chmod_request(trial, FIRST_LEAF, 0));
    solo_do(solo, create_request(trial, FIRST_LEAF "/secret", 0));
    solo_idle(solo, 500);
    assert_int_equal(finish(solo, du)->totals->files, FILES);
    assert_int_equal(finish(solo, diff)->differences->n_differences, 0);
    solo_close(solo);
}

static void a_snapshot_can_go_while_its_check_waits_for_a_pin(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    struct store *store = solo->node.node->storage.store;
    struct pin pin = {0};

    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/big", "s"));
    for_each_file(solo, delete_request);
    while (store_has_pins_to_spare(store))
        assert_true(store_pin(store, solo_txid(solo), &pin));
    struct paused *du = begin(solo, usage_request(trial, "/big/.snapshot/s"));
    solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/big", "s"));
    solo_idle(solo, 2000);
    assert_int_equal(solo_count_rows(solo, TABLE_HISTORY), 0);
    store_unpin(store, &pin);
    assert_refused(trial, finish(solo, du), CAIRN_NOT_FOUND, "was deleted");
    solo_close(solo);
}

static void a_paused_find_stays_at_its_txid_while_the_tree_is_reclaimed(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    const Pb__Reply *undisturbed = solo_do_as(solo, "alice", PATH_REQUEST(trial, FIND, "/big"));
    struct paused *paused = begin(solo, PATH_REQUEST(trial, FIND, "/big"));

    assert_int_equal(undisturbed->found->n_inodes, NAMES);
    solo_do(solo, create_request(trial, LAST_LEAF "/new", 0));
    solo_idle(solo, 500);
    uint64_t purge_txid =
        solo_do(solo, delete_request(trial, "/big", RECURSIVE | PURGE))->written->txid;
    solo_idle(solo, 2000);
    assert_int_equal(solo_count_rows(solo, TABLE_ENTRIES), 1);
    assert_true(store_flushed(solo->node.node->storage.store).position.txid > purge_txid);
    assert_true(messages_equal(&finish(solo, paused)->base, &undisturbed->base));
    solo_close(solo);
}

/* Ids aside, since a restore gives new ones. */
static const Pb__Found *survey(struct solo *solo)
{
    Pb__Found *found = solo_do(solo, PATH_REQUEST(solo->trial, FIND, "/big"))->found;

    for (size_t i = 0; i < found->n_inodes; i++)
        found->inodes[i]->id = 0;
    found->txid = 0;
    return found;
}

static void let_alice_take_snapshot(struct solo *solo)
{
    Pb__Request *allow = PATH_REQUEST(solo->trial, ALLOW_SNAPSHOTS, "/big");

    allow->allow_snapshots->allow = true;
    solo_do(solo, allow);
    solo_do_as(solo, "alice", SNAPSHOT_REQUEST(solo->trial, CREATE_SNAPSHOT, "/big", "s"));
}

static void an_owner_restores_a_large_tree(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    const Pb__Found *before = survey(solo);

    let_alice_take_snapshot(solo);
    solo->node.host.wall_ms += 1000;
    for_each_file(solo, delete_request);
    solo_do(solo, delete_request(trial, "/big/1", RECURSIVE));
    solo_do(solo, rename_request(trial, "/big/2", "/big/3/moved", 0));
    solo_do(solo, chmod_request(trial, LAST_LEAF, 0700));
    const Pb__Reply *diff =
        solo_do_as(solo, "alice", SNAPSHOT_REQUEST(trial, DIFF_SNAPSHOTS, "/big", "s"));
    /* Each remaining leaf and its file; "", "1", "3" and "3/moved". */
    assert_int_equal(diff->differences->n_differences, 2 * (FILES - LEAVES) + 4);

    solo_do_as(solo, "alice", PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/big/.snapshot/s"));
    solo_rebuild_store(solo);
    assert_true(messages_equal(&survey(solo)->base, &before->base));
    assert_int_equal(count_files(solo), FILES);

    /* So one that was cut short loses no ground. */
    uint64_t txid = solo_txid(solo);
    solo_do_as(solo, "alice", PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/big/.snapshot/s"));
    assert_in_range(solo_do(solo, stat_request(trial, "/big"))->inode->txid, 1, txid);
    solo_close(solo);
}

static void a_restore_stops_if_its_snapshot_is_replaced(struct trial *trial)
{
    struct solo *solo = open_tree(trial);

    let_alice_take_snapshot(solo);
    for_each_file(solo, delete_request);
    struct paused *paused = begin(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/big/.snapshot/s"));
    struct caller *caller = &paused->connection.caller;
    for (caller->is_congested = false; !caller->task.has_written; solo_idle(solo, 1))
        assert_int_equal(caller->unanswered, 1);
    caller->is_congested = true;
    solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/big", "s"));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/big", "s"));
    assert_refused(trial, finish(solo, paused), CAIRN_WRONG_STATE, "was replaced");
    solo_close(solo);
}

static void a_scan_ends_after_10_minutes_even_if_nobody_reads_it(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    struct paused *paused = begin(solo, PATH_REQUEST(trial, FIND, "/big"));
    const struct caller *caller = &paused->connection.caller;

    solo->node.host.now_ms = caller->task_started_ms + 10 * 60 * 1000 - 100;
    solo_idle(solo, 99);
    assert_true(caller->task.is_pinned);
    solo_idle(solo, 100);
    assert_false(caller->task.is_pinned);
    assert_refused(trial, *solo_await(solo, &paused->connection, paused->batch),
                   CAIRN_LIMIT_EXCEEDED, "the limit is 10 minutes");
    solo_close(solo);
}

static void a_tree_is_reclaimed_at_most_300_inodes_in_a_turn(struct trial *trial)
{
    struct solo *solo = open_tree(trial);
    size_t left = solo_count_rows(solo, TABLE_LINKS);
    size_t others = left - NAMES;

    solo_do(solo, delete_request(trial, "/big", RECURSIVE | PURGE));
    for (int turns = 0; left > others; turns++) {
        size_t before = left;

        assert_true(turns < 1000);
        solo_idle(solo, 1);
        left = solo_count_rows(solo, TABLE_LINKS);
        assert_in_range(before - left, 0, 300 + (turns == 0));
    }
    solo_close(solo);
}

/* Deleted rows stay in the overlay until a flush, and a listing has to pass over them. */
static void listings_of_a_directory_that_was_just_emptied_take_many_turns(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *fill_and_empty = REQUEST(trial, TRANSACT);
    Pb__Batch *batch = new_batch(trial, 100);

    for (int i = 0; i < TRANSACTION_MAX_STEPS / 2; i++) {
        const char *path = trial_format(trial, "/%d", i);

        add_step(trial, fill_and_empty, create_request(trial, path, 0));
        add_step(trial, fill_and_empty, delete_request(trial, path, 0));
    }
    solo_do(solo, fill_and_empty);
    while (batch->n_requests < 100)
        batch_add(batch, list_request(trial, "/", "", 0));
    assert_ok(connection_send(&solo->connection, batch), &trial->err);
    solo_idle(solo, 1);
    assert_in_range(solo->connection.caller.unanswered, 50, 99);
    assert_int_equal(solo_await(solo, &solo->connection, batch)[99]->listing->n_entries, 0);
    solo_close(solo);
}

static void a_snapshot_is_listed_past_any_number_of_newer_names(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *add = REQUEST(trial, TRANSACT);

    solo_do(solo, create_request(trial, "/old", 0));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    for (int i = 0; i < TRANSACTION_MAX_STEPS; i++)
        add_step(trial, add, create_request(trial, trial_format(trial, "/new%d", i), 0));
    solo_do(solo, add);
    const Pb__Listing *listing = solo_do(solo, list_request(trial, "/.snapshot/s", "", 0))->listing;
    assert_int_equal(listing->n_entries, 1);
    assert_string_equal(text_of(trial, listing->entries[0]->name), "old");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_denial_deep_inside_stops_du_diff_and_delete),
        EXAMPLE(a_chmod_behind_the_check_stops_a_delete),
        EXAMPLE(a_chmod_behind_the_check_stops_a_transaction),
        EXAMPLE(a_chmod_earlier_in_the_transaction_stops_its_delete),
        EXAMPLE(a_harmless_chmod_during_the_check_lets_a_delete_through),
        EXAMPLE(a_delete_gives_up_on_a_tree_whose_rights_keep_changing),
        EXAMPLE(du_and_diff_show_nothing_that_was_hidden_during_the_check),
        EXAMPLE(a_snapshot_can_go_while_its_check_waits_for_a_pin),
        EXAMPLE(a_paused_find_stays_at_its_txid_while_the_tree_is_reclaimed),
        EXAMPLE(an_owner_restores_a_large_tree),
        EXAMPLE(a_restore_stops_if_its_snapshot_is_replaced),
        EXAMPLE(a_scan_ends_after_10_minutes_even_if_nobody_reads_it),
        EXAMPLE(a_tree_is_reclaimed_at_most_300_inodes_in_a_turn),
        EXAMPLE(listings_of_a_directory_that_was_just_emptied_take_many_turns),
        EXAMPLE(a_snapshot_is_listed_past_any_number_of_newer_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
