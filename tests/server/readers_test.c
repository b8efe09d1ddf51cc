/* Reads that the loop lends to other threads. */
#include <sched.h>

#include "server/io/workers.h"
#include "tests/server/damage.h"
#include "tests/server/solo.h"

#define NEEDLE "a value that is found once"

static const struct store_limits small_limits = {16 * KIB, 20, 1000};

static struct solo *open_with_readers(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &small_limits);

    solo->node.reader_count = 2;
    solo_restart(solo);
    solo_do(solo, chmod_request(trial, "/", 0777));
    solo_do_as(solo, "ada", stat_request(trial, "/"));
    return solo;
}

static uint64_t lent_reads(const struct solo *solo)
{
    return service_meter(solo->node.service)->lent_reads;
}

static struct connection *send_anew(struct solo *solo, const Pb__Batch *batch)
{
    struct connection *connection = ARENA_NEW(&solo->trial->arena, struct connection);

    connection_open(connection, &solo->node);
    assert_ok(connection_send(connection, batch), &solo->trial->err);
    return connection;
}

/* Sends the batch while another caller waits, and leaves it with a reader that has not begun. */
static struct connection *lend(struct solo *solo, const Pb__Batch *batch)
{
    struct connection *connection = send_anew(solo, batch);
    Pb__Batch *other = batch_of(solo->trial, stat_request(solo->trial, "/"));

    other->user = batch->user;
    struct connection *rival = send_anew(solo, other);
    test_node_turn(&solo->node);
    assert_non_null(connection->caller.errand);
    assert_int_equal(reply_code(connection_take(rival)), CAIRN_OK);
    return connection;
}

static Pb__Batch *as_ada(struct trial *trial, Pb__Request *request)
{
    Pb__Batch *batch = batch_of(trial, request);

    batch->user = string_to_pb("ada");
    return batch;
}

static Pb__Reply *ask_reader(struct solo *solo, Pb__Request *request)
{
    Pb__Batch *batch = as_ada(solo->trial, request);

    return *solo_await(solo, lend(solo, batch), batch);
}

static const char *any_path(struct trial *trial)
{
    const char *path = "";

    for (uint64_t depth = 1 + roll(trial, 3); depth > 0; depth--)
        path = trial_format(trial, "%s/%c", path, (char)('a' + roll(trial, 3)));
    return path;
}

static Pb__Request *any_write(struct trial *trial)
{
    static const uint32_t modes[] = {0777, 0755, 0711, 0700};
    Pb__Request *const writes[] = {
        mkdir_request(trial, any_path(trial), PARENTS),
        create_request(trial, any_path(trial), PARENTS),
        rename_request(trial, any_path(trial), any_path(trial), 0),
        delete_request(trial, any_path(trial), RECURSIVE),
        chmod_request(trial, any_path(trial), PICK(trial, modes)),
        set_xattr_request(trial, any_path(trial), "user.name", any_path(trial)),
    };

    return PICK(trial, writes);
}

static Pb__Batch *some_reads(struct trial *trial, size_t count)
{
    static const Pb__Request__OperationCase reads[] = {
        PB__REQUEST__OPERATION_STAT, PB__REQUEST__OPERATION_LIST, PB__REQUEST__OPERATION_USAGE,
        PB__REQUEST__OPERATION_GET_ACL, PB__REQUEST__OPERATION_GET_XATTRS};
    Pb__Batch *batch = new_batch(trial, count);

    batch->user = string_to_pb("ada");
    while (batch->n_requests < count)
        batch_add(batch, path_request(trial, PICK(trial, reads), any_path(trial)));
    return batch;
}

static void assert_same_replies(Pb__Reply **a, Pb__Reply **b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_true(messages_equal(&a[i]->base, &b[i]->base));
}

static void a_reader_answers_as_the_loop_does(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);

    for (size_t round = 1; round <= 100; round++) {
        Pb__Batch *batch = some_reads(trial, 20);
        (void)solo_call(solo, any_write(trial));
        Pb__Reply **replies = solo_await(solo, lend(solo, batch), batch);
        assert_same_replies(replies, solo_send(solo, batch), 20);
        assert_int_equal(lent_reads(solo), 20 * round);
    }
    assert_int_equal(service_meter(solo->node.service)->queued_requests, 0);
    solo_close(solo);
}

static void a_slow_reader_sees_the_time_of_its_turn(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);
    struct store *store = solo->node.node->storage.store;
    Pb__Batch *batch = as_ada(trial, stat_request(trial, "/file"));

    solo_do(solo, create_request(trial, "/file", 0));
    solo_idle(solo, 200);
    struct connection *connection = lend(solo, batch);
    solo->holds_reads = true;
    solo_do(solo, delete_request(trial, "/file", 0));
    solo_idle(solo, 200);
    assert_int_equal(store_flushed(store).position.txid, solo_txid(solo));
    assert_null(connection_take(connection));
    solo->holds_reads = false;
    assert_int_equal(reply_code(*solo_await(solo, connection, batch)), CAIRN_OK);
    solo_close(solo);
}

static void a_reader_sees_nothing_that_has_not_committed(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);
    Pb__Batch *rename = batch_of(trial, rename_request(trial, "/old", "/new", 0));

    solo_do(solo, create_request(trial, "/old/file", PARENTS));
    solo->holds_syncs = true;
    struct connection *writer = send_anew(solo, rename);
    solo_idle(solo, 5);
    assert_int_equal(reply_code(ask_reader(solo, stat_request(trial, "/old/file"))), CAIRN_OK);
    solo->holds_syncs = false;
    (void)solo_await(solo, writer, rename);
    assert_int_equal(reply_code(ask_reader(solo, stat_request(trial, "/old/file"))),
                     CAIRN_NOT_FOUND);
    solo_close(solo);
}

static void what_takes_slices_goes_back_to_the_loop(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);
    Pb__Batch *tree = new_batch(trial, 2000);
    Pb__Batch *batch = new_batch(trial, 3);

    while (tree->n_requests < 2000)
        batch_add(tree,
                  mkdir_request(trial, trial_format(trial, "/top/%zu", tree->n_requests), PARENTS));
    (void)solo_send(solo, tree);
    batch->user = string_to_pb("ada");
    batch_add(batch, stat_request(trial, "/top"));
    batch_add(batch, usage_request(trial, "/top"));
    batch_add(batch, stat_request(trial, "/top"));
    Pb__Reply **replies = solo_await(solo, lend(solo, batch), batch);
    assert_int_equal(replies[1]->totals->directories, 2001);
    assert_int_equal(replies[2]->inode->children, 2000);
    assert_int_equal(lent_reads(solo), 1);
    solo_close(solo);
}

static void list_large(struct solo *solo, const char *user, size_t count,
                       struct connection **connections, size_t connection_count)
{
    Pb__Batch *batch = new_batch(solo->trial, count);

    batch->user = string_to_pb(user);
    while (batch->n_requests < count)
        batch_add(batch, list_request(solo->trial, "/large", "", 0));
    for (size_t i = 0; i < connection_count; i++)
        connections[i] = send_anew(solo, batch);
}

static size_t unanswered_on(struct connection *const *connections, size_t count)
{
    size_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += connections[i]->caller.unanswered;
    return sum;
}

/* An errand does several of a stream's listings, and only one for a lone call. */
static void lent_reads_count_toward_their_users_share(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);
    Pb__Batch *files = new_batch(trial, 500);
    struct connection *streams[10];
    struct connection *calls[200];

    while (files->n_requests < 500)
        batch_add(files, create_request(trial, trial_format(trial, "/large/%zu", files->n_requests),
                                        PARENTS));
    (void)solo_send(solo, files);
    list_large(solo, "", 100, streams, COUNT_OF(streams));
    list_large(solo, "ada", 1, calls, COUNT_OF(calls));
    while (unanswered_on(calls, COUNT_OF(calls)) > 50) {
        test_node_turn(&solo->node);
        test_host_drain(&solo->node.host);
    }
    assert_true(lent_reads(solo) > 100);
    assert_in_range(1000 - unanswered_on(streams, COUNT_OF(streams)), 125, 175);
    solo_close(solo);
}

static void a_caller_may_leave_before_or_after_the_reader_has_run(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);

    connection_close(lend(solo, some_reads(trial, 20)));
    test_host_drain(&solo->node.host);
    struct connection *connection = lend(solo, some_reads(trial, 20));
    assert_true(test_host_run(&solo->node.host, LANE_READ));
    connection_close(connection);
    test_host_drain(&solo->node.host);
    assert_false(store_is_lent(solo->node.node->storage.store));
    assert_int_equal(lent_reads(solo), 0);
    assert_int_equal(service_meter(solo->node.service)->queued_requests, 0);
    assert_int_equal(ask_reader(solo, stat_request(trial, "/"))->inode->mode, 0777);
    solo_close(solo);
}

static void damage_that_a_reader_meets_is_never_served(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);

    solo_do(solo, set_xattr_request(trial, "/", "user.name", NEEDLE));
    solo_idle(solo, 200);
    flip_each(trial, solo->node.node->storage.store_path, NEEDLE);
    struct connection *connection = lend(solo, as_ada(trial, PATH_REQUEST(trial, GET_XATTRS, "/")));
    test_host_drain(&solo->node.host);
    test_node_step(&solo->node);
    assert_contains(solo->node.host.host.fault.message, "store.mdb is damaged");
    assert_int_equal(reply_code(connection_take(connection)), CAIRN_NOT_ACTIVE);
    solo_close(solo);
}

/* On real threads */

static struct workers *workers;
static void (*submit_to_test_host)(struct host *host, enum lane lane, struct job *job);

static void submit(struct host *host, enum lane lane, struct job *job)
{
    if (lane == LANE_READ || lane == LANE_FLUSH)
        workers_submit(workers, lane, job);
    else
        submit_to_test_host(host, lane, job);
}

static void ignore_wake(void *context)
{
    (void)context;
}

/* Whatever is moved about within it, /fixed always holds one directory and its file. */
static void check_counts(struct connection *connection)
{
    for (Pb__Reply *reply; (reply = connection_take(connection)) != NULL;) {
        assert_int_equal(reply_code(reply), CAIRN_OK);
        assert_int_equal(reply->listing->n_entries, 1);
        assert_int_equal(reply->listing->entries[0]->children, 1);
    }
}

static void threads_read_while_the_loop_writes_flushes_and_drops_callers(struct trial *trial)
{
    struct solo *solo = open_with_readers(trial);
    Pb__Batch *lists = new_batch(trial, 20);
    struct connection connections[4] = {0};

    solo_do(solo, create_request(trial, "/fixed/0/file", PARENTS));
    test_host_drain(&solo->node.host);
    while (lists->n_requests < 20)
        batch_add(lists, list_request(trial, "/fixed", "", 0));
    workers = workers_start(2, NULL, ignore_wake);
    submit_to_test_host = solo->node.host.host.submit;
    solo->node.host.host.submit = submit;
    for (size_t round = 0; lent_reads(solo) < 10000; round++) {
        struct connection *connection = &PICK(trial, connections);
        check_counts(connection);
        if (connection->caller.unanswered == 0 || one_in(trial, 10)) {
            connection_close(connection);
            connection_open(connection, &solo->node);
            assert_ok(connection_send(connection, lists), &trial->err);
            assert_ok(connection_send(connection, lists), &trial->err);
        }
        solo_do(solo, rename_request(trial, trial_format(trial, "/fixed/%zu", round),
                                     trial_format(trial, "/fixed/%zu", round + 1), 0));
        do {
            sched_yield();
            workers_collect(workers);
            solo_idle(solo, 1);
        } while (store_is_flushing(solo->node.node->storage.store));
    }
    workers_stop(workers);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_reader_answers_as_the_loop_does, 10),
        EXAMPLE(a_slow_reader_sees_the_time_of_its_turn),
        EXAMPLE(a_reader_sees_nothing_that_has_not_committed),
        EXAMPLE(what_takes_slices_goes_back_to_the_loop),
        EXAMPLE(lent_reads_count_toward_their_users_share),
        EXAMPLE(a_caller_may_leave_before_or_after_the_reader_has_run),
        EXAMPLE(damage_that_a_reader_meets_is_never_served),
        EXAMPLE(threads_read_while_the_loop_writes_flushes_and_drops_callers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
