/* What a watch sends, to whom, and at what cost. */
#include <stdlib.h>
#include <utlist.h>

#include "server/feed/feed.h"
#include "tests/server/watching.h"

static struct solo *open_sample(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, mkdir_request(trial, "/in", 0));
    solo_do(solo, create_request(trial, "/out/tree/leaf", PARENTS));
    return solo;
}

static void assert_watch_refused(struct solo *solo, const char *user, Pb__Request *request,
                                 enum cairn_code code, const char *words)
{
    assert_null(watching_all(solo, user, request));
    assert_string_equal(code_name(solo->trial->err.code), code_name(code));
    assert_contains(solo->trial->err.message, words);
}

static void each_operation_is_one_event_with_both_sides(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *allow = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/in");
    Pb__Request *open = create_request(trial, "/in/a/f", PARENTS);
    Pb__Request *close = REQUEST(trial, CLOSE);

    allow->allow_snapshots->allow = true;
    solo_do(solo, allow);
    solo_do(solo, chmod_request(trial, "/in", 0777));
    uint64_t start = solo_txid(solo);
    open->create->holder = string_to_pb("writer");
    const Pb__Written *opened = solo_do_as(solo, "bob", open)->written;
    close->close->inode_id = opened->inode_id;
    close->close->lease_txid = opened->txid;
    close->close->length = 7;
    solo_do_as(solo, "bob", close);
    solo_do(solo, chmod_request(trial, "/in/a/f", 0600));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/in", "s"));
    solo_do(solo, rename_request(trial, "/in/a", "/in/b", 0));
    solo_do(solo, delete_request(trial, "/in/b", RECURSIVE));

    const Pb__Changes *all = watching_all(solo, "", watch_request(trial, "/in", start));
    assert_string_equal(story_of(trial, all), "CREATE /in/a\nCREATE /in/a/f\nCLOSE /in/a/f\n"
                                              "UPDATE /in/a/f\nSNAPSHOT /in\nRENAME /in/a /in/b\n"
                                              "DELETE /in/b\n");
    const Pb__Event *created = all->events[1];
    assert_true(created->txid == opened->txid && all->events[0]->txid == opened->txid);
    assert_true(created->time_ms == solo->node.host.wall_ms && created->after->is_open);
    assert_string_equal(text_of(trial, created->user), "bob");
    assert_true(all->events[2]->before->length == 0 && all->events[2]->after->length == 7);
    const Pb__Event *updated = all->events[3];
    assert_true(updated->before->mode == 0644 && updated->after->mode == 0600);
    assert_true(updated->n_fields == 1 && updated->fields[0] == PB__EVENT__FIELD__MODE);
    assert_string_equal(text_of(trial, all->events[4]->snapshot), "s");
    assert_true(all->position->txid == solo_txid(solo) && all->position->owed_txid == 0);
    solo_close(solo);
}

static void a_tree_that_comes_into_view_is_listed(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    uint64_t start = solo_txid(solo);

    solo_do(solo, rename_request(trial, "/out/tree", "/in/tree", 0));
    assert_string_equal(watching_story(solo, "", watch_request(trial, "/in", start)),
                        "RENAME - /in/tree\nLISTING /in/tree\nLISTED /in/tree\n"
                        "LISTED /in/tree/leaf\nLISTING_END /in/tree\n");
    assert_string_equal(watching_story(solo, "", watch_request(trial, "/out", start)),
                        "RENAME /out/tree -\n");
    solo_do(solo, delete_request(trial, "/in/tree", RECURSIVE));
    start = solo_txid(solo);
    solo_do(solo, PATH_REQUEST(trial, UNDELETE, "/in/tree"));
    assert_string_equal(watching_story(solo, "", watch_request(trial, "/in", start)),
                        "UNDELETE /in/tree\nLISTING /in/tree\nLISTED /in/tree\n"
                        "LISTED /in/tree/leaf\nLISTING_END /in/tree\n");
    solo_close(solo);
}

/* Brings bob's copy of /in up to date, all at once, and checks it. */
static void follow(struct solo *solo, struct tree_copy *copy)
{
    Pb__Request *request = PATH_REQUEST(solo->trial, WATCH, "/in");

    request->watch->from = copy->position;
    request->watch->initial = copy->position == NULL;
    request->watch->details = true;
    tree_copy_take(copy, watching_all(solo, "bob", request));
    struct tree_copy truth = watching_truth(solo, "bob", "/in");
    assert_copies_equal(copy, "/in", &truth, "/in", IGNORE_DIRECTORY_TIMES);
}

static void what_leaves_an_unlisted_tree_brings_nothing_stale_along(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct tree_copy copy = {.trial = trial};

    solo_do(solo, create_request(trial, "/in/owed/closed/entry", PARENTS));
    solo_do(solo, create_request(trial, "/in/owed/replaced/entry", PARENTS));
    solo_do(solo, set_xattr_request(trial, "/in/owed/closed", "user.k", "v"));
    follow(solo, &copy);
    solo_do(solo, chmod_request(trial, "/in/owed", 0700));
    solo_do(solo, chmod_request(trial, "/in/owed/closed", 0700));
    solo_do(solo, delete_request(trial, "/in/owed/replaced", RECURSIVE));
    solo_do(solo, create_request(trial, "/in/owed/replaced", 0));
    solo_do(solo, chmod_request(trial, "/in/owed", 0755));
    solo_do(solo, rename_request(trial, "/in/owed/closed", "/in/closed", 0));
    solo_do(solo, rename_request(trial, "/in/owed/replaced", "/in/replaced", 0));
    follow(solo, &copy);
    solo_close(solo);
}

static void attributes_that_go_as_their_file_is_closed_are_forgotten(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *allow = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/in");
    struct tree_copy copy = {.trial = trial};

    allow->allow_snapshots->allow = true;
    solo_do(solo, allow);
    solo_do(solo, create_request(trial, "/in/f", 0));
    solo_do(solo, chmod_request(trial, "/in/f", 0600));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/in", "s"));
    solo_do(solo, chmod_request(trial, "/in/f", 0644));
    solo_do(solo, set_xattr_request(trial, "/in/f", "user.k", "v"));
    follow(solo, &copy);
    solo_do(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/in/.snapshot/s"));
    follow(solo, &copy);
    solo_close(solo);
}

static void attributes_that_go_as_their_file_is_opened_are_not_named(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *allow = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/in");
    Pb__Request *request = watch_request(trial, "/in", solo_txid(solo));

    allow->allow_snapshots->allow = true;
    solo_do(solo, allow);
    solo_do(solo, create_request(trial, "/in/f", 0));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/in", "s"));
    solo_do(solo, chmod_request(trial, "/in/f", 0600));
    solo_do(solo, set_xattr_request(trial, "/in/f", "user.secret", "v"));
    solo_do(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/in/.snapshot/s"));
    request->watch->details = true;
    assert_null(strstr(message_text(trial, &watching_all(solo, "bob", request)->base), "secret"));
    solo_close(solo);
}

static void filters_pass_only_what_is_asked_for(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    uint64_t start = solo_txid(solo);
    Pb__Request *by_name = watch_request(trial, "/in", start);
    Pb__Request *by_kind = watch_request(trial, "/in", start);
    Pb__Request *by_field = watch_request(trial, "/in/d/b.txt", start);

    solo_do(solo, create_request(trial, "/in/d/a.tmp", PARENTS));
    solo_do(solo, create_request(trial, "/in/d/b.txt", 0));
    solo_do(solo, create_request(trial, "/inner", 0));
    solo_do(solo, rename_request(trial, "/in/d/a.tmp", "/in/d/a.csv", 0));
    solo_do(solo, chmod_request(trial, "/in/d/b.txt", 0600));
    solo_do(solo, set_xattr_request(trial, "/in/d/b.txt", "user.k", "v"));
    solo_do(solo, delete_request(trial, "/in/d/b.txt", 0));
    solo_do(solo, delete_request(trial, "/in/d", RECURSIVE));

    by_name->watch->name = string_to_pb("*.csv");
    assert_string_equal(watching_story(solo, "", by_name),
                        "RENAME /in/d/a.tmp /in/d/a.csv\nDELETE /in/d\n");
    *PUSH(trial, by_kind->watch, kinds) = PB__EVENT__KIND__DELETE;
    assert_string_equal(watching_story(solo, "", by_kind), "DELETE /in/d/b.txt\nDELETE /in/d\n");
    *PUSH(trial, by_field->watch, kinds) = PB__EVENT__KIND__UPDATE;
    *PUSH(trial, by_field->watch, fields) = PB__EVENT__FIELD__XATTRS;
    const Pb__Changes *all = watching_all(solo, "", by_field);
    assert_true(all->n_events == 1 && all->events[0]->fields[0] == PB__EVENT__FIELD__XATTRS);
    solo_close(solo);
}

static void a_watch_gives_away_nothing_that_a_read_would_not(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *request = watch_request(trial, "/", solo_txid(solo));
    Pb__Request *unreadable = create_request(trial, "/in/closed", 0);

    solo_do(solo, chmod_request(trial, "/out", 0711));
    solo_do(solo, create_request(trial, "/out/secret/secret", PARENTS));
    solo_do(solo, rename_request(trial, "/out/secret/secret", "/in/moved", 0));
    solo_do(solo, set_xattr_request(trial, "/in/moved", "trusted.secret", "secret"));
    unreadable->create->content = string_to_pb("s3://secret");
    unreadable->create->attributes = chmod_request(trial, "", 0600)->set_attributes->attributes;
    solo_do(solo, unreadable);
    solo_do(solo, set_xattr_request(trial, "/in/closed", "user.secret", "secret"));
    solo_do(solo, rename_request(trial, "/in/moved", "/out/secret/again", 0));

    request->watch->details = true;
    for (int pass = 0; pass < 2; pass++, request->watch->initial = true) {
        const char *text = message_text(trial, &watching_all(solo, "bob", request)->base);
        assert_contains(text, "/in/closed");
        assert_null(strstr(text, "secret"));
        assert_contains(message_text(trial, &watching_all(solo, "", request)->base), "s3://secret");
    }
    solo_do(solo, chmod_request(trial, "/out", 0700));
    assert_watch_refused(solo, "bob", PATH_REQUEST(trial, WATCH, "/out/secret"), CAIRN_DENIED,
                         "bob");
    assert_refused(trial, solo_call_as(solo, "bob", REQUEST(trial, READ_LOG)), CAIRN_DENIED,
                   "read the log");
    solo_close(solo);
}

static void a_bad_watch_is_refused_with_its_cause(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Request *foreign = watch_request(trial, "/", 0);
    Pb__Request *filtered = watch_request(trial, "/", 0);

    assert_watch_refused(solo, "", PATH_REQUEST(trial, WATCH, "/none"), CAIRN_NOT_FOUND, "/none");
    assert_watch_refused(solo, "", watch_request(trial, "/.reserved/.inodes/16386", 0),
                         CAIRN_INVALID_ARGUMENT, "plain path");
    assert_watch_refused(solo, "", watch_request(trial, "/", solo_txid(solo) + 1),
                         CAIRN_INVALID_ARGUMENT, "beyond");
    foreign->watch->cluster_id = string_to_pb(SOURCE_CLUSTER);
    assert_watch_refused(solo, "", foreign, CAIRN_WRONG_STATE, "restored from a backup");
    *PUSH(trial, filtered->watch, kinds) = PB__EVENT__KIND__LISTED;
    assert_watch_refused(solo, "", filtered, CAIRN_INVALID_ARGUMENT, "from 1 to 8");
    watching_outrun(solo);
    assert_watch_refused(solo, "", watch_request(trial, "/", 2), CAIRN_EXPIRED, "txid");
    solo_close(solo);
}

static Pb__Request *many_creates(struct trial *trial, const char *prefix, size_t count, size_t size)
{
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    for (size_t i = 0; i < count; i++) {
        Pb__Request *create =
            create_request(trial, trial_format(trial, "%s%zu", prefix, i), PARENTS);
        create->create->content = string_to_pb(trial_repeat(trial, "c", size));
        add_step(trial, transaction, create);
    }
    return transaction;
}

/* Each page of a watch that ends by itself. Returns how many events they had. */
static size_t read_pages(struct solo *solo, Pb__Request *request, size_t *partial_pages)
{
    struct connection connection = {0};
    uint64_t last_txid = request->watch->from->txid;
    size_t count = 0;

    request->watch->once = true;
    watching_start(solo, &connection, "", request);
    for (const Pb__Reply *reply; (reply = watching_next(solo, &connection)) != NULL;) {
        const Pb__Changes *page = reply->changes;

        assert_int_equal(reply_code(reply), CAIRN_OK);
        assert_true(protobuf_c_message_get_packed_size(&reply->base) < 3 * MIB);
        if (page->n_events > 0) {
            assert_true(page->events[0]->txid > last_txid);
            assert_true((page->events[page->n_events - 1]->txid > page->position->txid) ==
                        page->partial);
        }
        last_txid = page->position->txid;
        *partial_pages += page->partial;
        count += page->n_events;
    }
    connection_close(&connection);
    return count;
}

static void only_a_transaction_too_large_for_a_page_is_split(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    uint64_t start = solo_txid(solo);
    const char *deep = trial_format(trial, "/in%s/", trial_repeat(trial, "/0123456789", 100));
    size_t partial_pages = 0;

    for (size_t i = 0; i < 5; i++)
        solo_do(solo, many_creates(trial, trial_format(trial, "/in/%zu-", i), 3000, 100));
    solo_restart(solo);
    assert_int_equal(read_pages(solo, watch_request(trial, "/", start), &partial_pages), 15000);
    assert_int_equal(partial_pages, 0);

    solo_do(solo, mkdir_request(trial, deep, PARENTS));
    start = solo_txid(solo);
    solo_do(solo, many_creates(trial, deep, 2000, 750));
    assert_int_equal(read_pages(solo, watch_request(trial, "/", start), &partial_pages), 2000);
    assert_true(partial_pages > 0);
    solo_close(solo);
}

static void a_sign_of_life_within_a_transaction_does_not_end_it(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    const char *deep = trial_format(trial, "/in%s/", trial_repeat(trial, "/0123456789", 100));
    struct connection connection = {0};

    solo_do(solo, mkdir_request(trial, deep, PARENTS));
    watching_start(solo, &connection, "", PATH_REQUEST(trial, WATCH, "/in"));
    (void)watching_next(solo, &connection);
    connection.stops_reading = true;
    solo_do(solo, many_creates(trial, deep, 2000, 750));
    assert_true(watching_next(solo, &connection)->changes->partial);

    const struct editlog *log = solo->node.node->storage.log;
    uint64_t txid = solo_txid(solo) - 1;
    for (size_t i = 0; editlog_read_recent(log, txid, 1).size > 0; i++)
        solo_do(solo, many_creates(trial, trial_format(trial, "/out/%zu-", i), 800, 4000));
    solo_idle(solo, FEED_IDLE_MS);
    service_set_congested(solo->node.service, &connection.caller, false);
    const Pb__Changes *page = watching_next(solo, &connection)->changes;
    assert_true(page->n_events == 0 && page->partial);
    solo_close(solo);
}

static void a_change_is_sent_only_once_it_is_committed(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    Pb__Batch *batch = batch_of(trial, create_request(trial, "/in/f", 0));
    struct connection connection = {0};

    watching_start(solo, &connection, "", PATH_REQUEST(trial, WATCH, "/in"));
    assert_int_equal(watching_next(solo, &connection)->changes->position->txid, solo_txid(solo));
    solo->holds_syncs = true;
    assert_ok(connection_send(&solo->connection, batch), &trial->err);
    solo_idle(solo, 100);
    assert_null(connection_take(&connection));
    solo->holds_syncs = false;
    solo_idle(solo, 5);
    assert_string_equal(story_of(trial, connection_take(&connection)->changes), "CREATE /in/f\n");
    solo_close(solo);
}

static void a_position_that_the_node_has_yet_to_reach_is_waited_for(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection connection = {0};
    uint64_t txid = solo_txid(solo) + 1;

    solo->holds_syncs = true;
    assert_ok(
        connection_send(&solo->connection, batch_of(trial, create_request(trial, "/in/f", 0))),
        &trial->err);
    solo_idle(solo, 5);
    watching_start(solo, &connection, "", watch_request(trial, "/in", txid));
    solo_idle(solo, 5);
    assert_null(connection_take(&connection));
    solo->holds_syncs = false;
    const Pb__Reply *reply = watching_next(solo, &connection);
    assert_int_equal(reply_code(reply), CAIRN_OK);
    assert_true(reply->changes->n_events == 0 && reply->changes->position->txid >= txid);
    solo_close(solo);
}

static void an_idle_watch_sleeps_through_other_changes_but_for_a_sign_of_life(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection connection = {0};

    watching_start(solo, &connection, "", PATH_REQUEST(trial, WATCH, "/in"));
    (void)watching_next(solo, &connection);
    for (int i = 0; i < 20; i++) {
        solo_do(solo, create_request(trial, trial_format(trial, "/out/%d", i), 0));
        assert_true(connection.caller.is_parked && connection.arrivals == NULL);
    }
    solo_idle(solo, FEED_IDLE_MS);
    const Pb__Changes *page = connection_take(&connection)->changes;
    assert_true(page->n_events == 0 && page->position->txid == solo_txid(solo));
    assert_null(connection_take(&connection));
    solo_close(solo);
}

static void nothing_is_queued_for_a_slow_reader_and_it_misses_nothing(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection connection = {0};
    size_t count = 0;

    watching_start(solo, &connection, "", PATH_REQUEST(trial, WATCH, "/in"));
    (void)watching_next(solo, &connection);
    service_set_congested(solo->node.service, &connection.caller, true);
    for (size_t i = 0; i < 10; i++)
        solo_do(solo, many_creates(trial, trial_format(trial, "/in/%zu-", i), 500, 2000));
    solo_idle(solo, 2 * FEED_IDLE_MS);
    assert_true(connection.arrivals == NULL && connection.caller.outbox.size == 0);
    service_set_congested(solo->node.service, &connection.caller, false);
    for (int pages = 0; count < 5000 && pages < 100; pages++)
        count += watching_next(solo, &connection)->changes->n_events;
    assert_int_equal(count, 5000);
    solo_close(solo);
}

static void start_slow_listings(struct solo *solo, const char *user, struct connection *connections)
{
    Pb__Request *request = PATH_REQUEST(solo->trial, WATCH, "/in");

    request->watch->initial = true;
    for (size_t i = 0; i < MAX_PINS; i++) {
        watching_start(solo, &connections[i], user, request);
        connections[i].stops_reading = true;
        (void)watching_next(solo, &connections[i]);
    }
}

static void slow_listings_leave_pins_for_others(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection users[MAX_PINS] = {0};
    struct connection superusers[MAX_PINS] = {0};
    Pb__Request *listing = PATH_REQUEST(trial, WATCH, "/out/tree");

    solo_do(solo, many_creates(trial, "/in/", 800, 1));
    start_slow_listings(solo, "bob", users);
    listing->watch->initial = true;
    assert_contains(watching_story(solo, "", listing), "LISTED /out/tree/leaf");

    start_slow_listings(solo, "", superusers);
    assert_int_equal(solo_do(solo, PATH_REQUEST(trial, FIND, "/out"))->found->n_inodes, 3);
    assert_contains(watching_story(solo, "bob", watch_request(trial, "/out", 0)), "CREATE /out\n");

    struct connection *waiting = &superusers[MAX_PINS - 1];
    assert_true(waiting->caller.is_parked && !waiting->caller.task.is_pinned);
    for (size_t i = 0; i < MAX_PINS - 1; i++) {
        connection_close(&users[i]);
        connection_close(&superusers[i]);
    }
    service_set_congested(solo->node.service, &waiting->caller, false);
    solo_idle(solo, FEED_IDLE_MS / 10);
    assert_true(connection_take(waiting)->changes->n_events > 0);
    solo_close(solo);
}

static void a_node_takes_only_so_many_watches(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection *others = must_calloc(MAX_FOLLOWERS, sizeof *others);

    for (size_t i = 0; i < MAX_FOLLOWERS; i++) {
        watching_start(solo, &others[i], "bob", PATH_REQUEST(trial, WATCH, "/in"));
        assert_int_equal(reply_code(watching_next(solo, &others[i])), CAIRN_OK);
    }
    assert_watch_refused(solo, "bob", PATH_REQUEST(trial, WATCH, "/"), CAIRN_LIMIT_EXCEEDED,
                         "4096");
    assert_non_null(watching_all(solo, "", PATH_REQUEST(trial, WATCH, "/")));
    connection_close(others);
    assert_non_null(watching_all(solo, "bob", PATH_REQUEST(trial, WATCH, "/")));
    solo_close(solo);
    free(others);
}

static void many_idle_watches_get_fewer_empty_pages_and_are_told_so(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection *all = must_calloc(1000, sizeof *all);
    struct connection *last = all;

    for (; last < all + 999; last++)
        watching_start(solo, last, "", PATH_REQUEST(trial, WATCH, "/in"));
    assert_int_equal(watching_next(solo, all)->changes->idle_ms, FEED_IDLE_MS);
    watching_start(solo, last, "", PATH_REQUEST(trial, WATCH, "/in"));
    assert_int_equal(watching_next(solo, last)->changes->idle_ms, 8000);
    solo_idle(solo, 7000);
    assert_null(connection_take(last));
    solo_idle(solo, 1000);
    assert_non_null(connection_take(last));
    solo_close(solo);
    free(all);
}

static void the_log_is_read_whole_and_in_order(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection connection = {0};
    uint64_t txid = 0;

    for (size_t i = 0; i < 5; i++)
        solo_do(solo, many_creates(trial, trial_format(trial, "/in/%zu-", i), 300, 2000));
    solo_restart(solo);
    watching_start(solo, &connection, "", REQUEST(trial, READ_LOG));
    for (const Pb__Reply *reply; (reply = watching_next(solo, &connection)) != NULL;) {
        assert_int_equal(reply_code(reply), CAIRN_OK);
        struct reader batches = reader_of(from_pb(reply->log_page->batches));
        for (struct batch batch; batch_take(&batches, &batch); txid = batch.position.txid)
            assert_int_equal(batch.previous.txid, txid);
    }
    assert_int_equal(txid, solo_txid(solo));
    solo_close(solo);
}

static void readers_that_have_left_cost_no_reads_of_the_log(struct trial *trial)
{
    struct solo *solo = open_sample(trial);
    struct connection connections[10 * MAX_FETCHES] = {0};
    struct connection *staying = &connections[COUNT_OF(connections) / 2];
    const struct job *job;
    int count;

    solo_restart(solo); /* The log leaves its memory. */
    solo_do(solo, stat_request(trial, "/"));
    for (size_t i = 0; i < COUNT_OF(connections); i++) {
        watching_start(solo, &connections[i], "", watch_request(trial, "/in", 0));
        test_node_turn(&solo->node);
        test_node_turn(&solo->node);
        assert_true(connections[i].caller.follower->cursor.is_fetching);
        if (&connections[i] != staying)
            connection_close(&connections[i]);
    }
    DL_COUNT(solo->node.host.queues[LANE_FEED], job, count);
    assert_int_equal(count, MAX_FETCHES);

    for (count = 0; test_host_run(&solo->node.host, LANE_FEED); count++)
        test_host_collect(&solo->node.host);
    assert_int_equal(count, MAX_FETCHES + 1);
    assert_int_equal(watching_next(solo, staying)->changes->n_events, 0);
    assert_string_equal(story_of(trial, watching_next(solo, staying)->changes), "CREATE /in\n");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(each_operation_is_one_event_with_both_sides),
        EXAMPLE(a_tree_that_comes_into_view_is_listed),
        EXAMPLE(what_leaves_an_unlisted_tree_brings_nothing_stale_along),
        EXAMPLE(attributes_that_go_as_their_file_is_closed_are_forgotten),
        EXAMPLE(attributes_that_go_as_their_file_is_opened_are_not_named),
        EXAMPLE(filters_pass_only_what_is_asked_for),
        EXAMPLE(a_watch_gives_away_nothing_that_a_read_would_not),
        EXAMPLE(a_bad_watch_is_refused_with_its_cause),
        EXAMPLE(only_a_transaction_too_large_for_a_page_is_split),
        EXAMPLE(a_sign_of_life_within_a_transaction_does_not_end_it),
        EXAMPLE(a_change_is_sent_only_once_it_is_committed),
        EXAMPLE(a_position_that_the_node_has_yet_to_reach_is_waited_for),
        EXAMPLE(an_idle_watch_sleeps_through_other_changes_but_for_a_sign_of_life),
        EXAMPLE(nothing_is_queued_for_a_slow_reader_and_it_misses_nothing),
        EXAMPLE(slow_listings_leave_pins_for_others),
        EXAMPLE(a_node_takes_only_so_many_watches),
        EXAMPLE(many_idle_watches_get_fewer_empty_pages_and_are_told_so),
        EXAMPLE(the_log_is_read_whole_and_in_order),
        EXAMPLE(readers_that_have_left_cost_no_reads_of_the_log),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
