/* The namespace's calls against mock nodes: each test on the stream, and again with unary calls. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/client/fixture.h"

#define assert_field(field, text) assert_true(bytes_equal(from_pb(field), bytes_of_string(text)))

static uint64_t create(struct fixture *f)
{
    struct cairn_written written;

    assert_ok(
        cairn_create(f->client, &(struct cairn_create_request){.path = "/f"}, &written, &f->err),
        &f->err);
    return written.txid;
}

static int stat_root(struct cairn *client, struct cairn_error *err)
{
    struct cairn_inode *inode;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = "/"}, &inode, err);

    CHECK((inode != NULL) == (rc == CAIRN_OK));
    cairn_free(inode);
    return rc;
}

static const Pb__Request *last_request(struct fixture *f)
{
    return mock_last_request(f->mock, &f->arena);
}

/* Requests and results */

static void a_create_carries_every_field(void **state)
{
    struct fixture *f = *state;
    struct cairn_create_request request = {
        .path = "/a",
        .parents = true,
        .attributes = {.has_mode = true, .mode = 0, .has_atime = true, .atime_ms = 5, .group = "g"},
        .overwrite = true,
        .length = 9,
        .content = "s3://b",
    };

    fixture_reopen(f, (struct cairn_options){.user = "zoë"});
    assert_ok(cairn_create(f->client, &request, NULL, &f->err), &f->err);
    const Pb__CreateRequest *sent = last_request(f)->create;
    assert_field(sent->path, "/a");
    assert_field(sent->content, "s3://b");
    assert_true(sent->parents && sent->overwrite && sent->length == 9);
    assert_true(sent->attributes->optional_mode_case && sent->attributes->mode == 0);
    assert_true(!sent->attributes->optional_mtime_case && sent->attributes->atime_ms == 5);
    assert_field(sent->attributes->group, "g");
    assert_string_equal(mock_peek(f->mock).last_user, "zoë");
    assert_int_equal(mock_peek(f->mock).unary_calls > 0, f->unary);
}

static void the_other_writes_carry_theirs(void **state)
{
    struct fixture *f = *state;
    struct cairn_error *err = &f->err;
    struct cairn_mkdir_request mkdir = {.path = "/d", .parents = true, .attributes.owner = "o"};
    struct cairn_symlink_request link = {.path = "/l", .overwrite = true, .target = "t"};
    struct cairn_rename_request move = {.source = "/s", .destination = "/t", .overwrite = true};
    struct cairn_delete_request remove = {.path = "/r", .recursive = true};
    struct cairn_set_attributes_request set = {.path = "/m",
                                               .attributes = {.has_mtime = true, .mtime_ms = 4}};

    assert_ok(cairn_mkdir(f->client, &mkdir, NULL, err), err);
    assert_true(last_request(f)->mkdir->parents);
    assert_field(last_request(f)->mkdir->attributes->owner, "o");
    assert_ok(cairn_symlink(f->client, &link, NULL, err), err);
    assert_true(last_request(f)->symlink->overwrite);
    assert_field(last_request(f)->symlink->target, "t");
    assert_ok(cairn_rename(f->client, &move, NULL, err), err);
    assert_true(last_request(f)->rename->overwrite);
    assert_field(last_request(f)->rename->source, "/s");
    assert_field(last_request(f)->rename->destination, "/t");
    assert_ok(cairn_delete(f->client, &remove, NULL, err), err);
    assert_true(last_request(f)->delete_->recursive);
    assert_ok(cairn_set_attributes(f->client, &set, NULL, err), err);
    assert_int_equal(last_request(f)->set_attributes->attributes->mtime_ms, 4);
    assert_int_equal(last_request(f)->sequence, 5);
}

static void results_outlive_the_client(void **state)
{
    struct fixture *f = *state;
    struct cairn_error *err = &f->err;
    struct cairn_list_request list = {.path = "/d", .start_after = "a", .limit = 3};
    struct cairn_inode *inode;
    struct cairn_listing *listing;
    struct cairn_totals totals;

    assert_ok(cairn_usage(f->client, &(struct cairn_usage_request){"/u"}, &totals, err), err);
    assert_ok(cairn_stat(f->client, &(struct cairn_stat_request){.path = "/s"}, &inode, err), err);
    assert_ok(cairn_list(f->client, &list, &listing, err), err);
    assert_field(last_request(f)->list->start_after, "a");
    assert_int_equal(last_request(f)->list->limit, 3);
    fixture_reopen(f, (struct cairn_options){0});

    assert_true(totals.files == 1 && totals.directories == 2 && totals.bytes == 3);
    assert_true(inode->id == 7 && inode->type == CAIRN_FILE && inode->mode == 0640);
    assert_true(inode->mtime_ms == 11 && inode->atime_ms == 12 && inode->length == 13);
    assert_string_equal(inode->owner, "ann");
    assert_string_equal(inode->group, "staff");
    assert_string_equal(inode->content, "/s");
    assert_string_equal(inode->target, "");
    assert_true(listing->count == 1 && listing->more);
    assert_string_equal(listing->entries[0].name, "entry");
    assert_int_equal(mock_peek(f->mock).sessions_opened, 0);
    cairn_free(inode);
    cairn_free(listing);
}

static void a_refusal_is_made_safe_to_print(void **state)
{
    struct fixture *f = *state;

    MOCK_SET(f->mock, refusal, "no \"a\\x0a\"\n\033[2J");
    assert_int_equal(stat_root(f->client, &f->err), CAIRN_NOT_FOUND);
    assert_string_equal(f->err.message, "no \"a\\x0a\"\\x0a\\x1b[2J");
    assert_int_equal(fixture_statistics(f).failures, 1);
}

static void a_listing_with_an_impossible_name_is_refused(void **state)
{
    struct fixture *f = *state;
    const char *const names[] = {"", ".", "..", "a/b"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct cairn_listing *listing;
        MOCK_SET(f->mock, entry_name, names[i]);
        assert_int_equal(
            cairn_list(f->client, &(struct cairn_list_request){.path = "/"}, &listing, &f->err),
            CAIRN_IO);
        assert_null(listing);
    }
}

static void the_largest_request_is_sent_and_a_larger_is_not(void **state)
{
    struct fixture *f = *state;
    size_t largest = 4095 * KIB - 5; /* Less the path's key and length. */
    char *path = must_calloc(1, largest + 2);

    memset(path, '/', largest);
    struct cairn_delete_request request = {.path = path};
    assert_ok(cairn_delete(f->client, &request, NULL, &f->err), &f->err);
    path[largest] = '/';
    assert_int_equal(cairn_delete(f->client, &request, NULL, &f->err), CAIRN_LIMIT_EXCEEDED);
    assert_int_equal(mock_peek(f->mock).txid, 1);
    free(path);
}

/* Failures */

static void a_write_whose_reply_is_lost_runs_once(void **state)
{
    struct fixture *f = *state;

    MOCK_SET(f->mock, break_after, 1);
    assert_int_equal(create(f), 1);
    assert_int_equal(create(f), 2);
    assert_int_equal(fixture_statistics(f).resends, 1);
}

static void the_client_follows_the_active_from_one_endpoint(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.endpoints = mock_address(f->mock, 1)});
    assert_int_equal(create(f), 1);
    mock_fail_over(f->mock, 2);
    assert_int_equal(create(f), 2);
    MOCK_SET(f->mock, nodes[1].down, true);
    MOCK_SET(f->mock, nodes[2].down, true);
    mock_fail_over(f->mock, 0);
    assert_int_equal(create(f), 3);
    assert_int_equal(fixture_statistics(f).failovers, 2);
    assert_int_equal(fixture_statistics(f).sessions, 1);
}

static void frozen_nodes_are_left_even_with_the_smallest_pool(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.pool.max_open = 2});
    MOCK_SET(f->mock, nodes[0].frozen, true);
    mock_fail_over(f->mock, 1);
    assert_int_equal(create(f), 1);
    MOCK_SET(f->mock, nodes[1].frozen, true);
    mock_fail_over(f->mock, 2);
    assert_int_equal(create(f), 2);
    assert_in_range(fixture_statistics(f).pool.open, 1, 2);
    assert_true(fixture_statistics(f).pool.waits > 0);
}

static void an_expired_session_is_replaced_unseen(void **state)
{
    struct fixture *f = *state;

    assert_int_equal(create(f), 1);
    MOCK_SET(f->mock, session, 0);
    assert_int_equal(create(f), 2);
    assert_int_equal(fixture_statistics(f).sessions, 2);
}

static void with_no_active_a_write_is_known_not_to_have_run(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.timeout_ms = 200});
    MOCK_SET(f->mock, active, -1);
    assert_int_equal(
        cairn_mkdir(f->client, &(struct cairn_mkdir_request){.path = "/d"}, NULL, &f->err),
        CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, mock_address(f->mock, 0));
}

static void an_unformatted_cluster_is_named_as_such(void **state)
{
    struct fixture *f = *state;

    MOCK_SET(f->mock, formatted, false);
    assert_int_equal(stat_root(f->client, &f->err), CAIRN_NOT_FORMATTED);
    MOCK_SET(f->mock, formatted, true);
    assert_ok(stat_root(f->client, &f->err), &f->err);
}

static void old_connections_are_replaced_with_no_call_sent_twice(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.pool.max_lifetime_ms = 1});
    for (uint64_t txid = 1; txid <= 10; txid++) {
        assert_int_equal(create(f), txid);
        (void)usleep(2000);
    }
    assert_true(fixture_statistics(f).pool.closed_lifetime >= 4);
    assert_int_equal(fixture_statistics(f).resends, 0);
}

/* Reading from the nearest node */

static unsigned reads_at(struct fixture *f, int node)
{
    return mock_peek(f->mock).nodes[node].reads;
}

static void reads_go_to_the_named_standby_and_writes_to_the_active(void **state)
{
    struct fixture *f = *state;

    fixture_reopen(f, (struct cairn_options){.read_from = mock_address(f->mock, 2)});
    assert_int_equal(create(f), 1);
    assert_ok(stat_root(f->client, &f->err), &f->err);
    assert_int_equal(reads_at(f, 2), 1);
    assert_int_equal(fixture_statistics(f).standby_reads, 1);
    assert_int_equal(fixture_statistics(f).failovers, 0);
}

static void reads_leave_a_standby_that_fails_and_come_back(void **state)
{
    struct fixture *f = *state;
    const struct mock_node_state faults[] = {{.down = true}, {.frozen = true}, {.lag = 1}};

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        fixture_reopen(f, (struct cairn_options){.read_from = mock_address(f->mock, 2)});
        assert_int_equal(create(f), i + 1);
        assert_ok(stat_root(f->client, &f->err), &f->err);
        MOCK_SET(f->mock, nodes[2], faults[i]);
        assert_ok(stat_root(f->client, &f->err), &f->err);
        assert_int_equal(reads_at(f, 2), 0);
        MOCK_SET(f->mock, nodes[2], (struct mock_node_state){0});
    }
    for (int reads = 0; reads_at(f, 2) == 0; reads++) {
        assert_in_range(reads, 0, 30000);
        assert_ok(stat_root(f->client, &f->err), &f->err);
        (void)usleep(1000);
    }
}

/* Threads */

struct tally {
    struct cairn *client;
    size_t ended, failed;
    uint64_t txid_sum;
    uint64_t most_outstanding;
    size_t follow_ups; /* To start from callbacks. */
    int blocking_code;
};

/* The mock gives each write its sequence as the inode id, so in order the two numbers agree. */
static void on_created(void *context, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    struct tally *tally = context;
    struct cairn_statistics statistics;

    tally->ended++;
    tally->failed += err != NULL || written->txid != written->inode_id;
    tally->txid_sum += err == NULL ? written->txid : 0;
    cairn_get_statistics(tally->client, &statistics);
    tally->most_outstanding = MAX(tally->most_outstanding, statistics.outstanding);
    if (tally->follow_ups > 0) {
        tally->follow_ups--;
        cairn_create_async(tally->client, &(struct cairn_create_request){.path = "/f"}, tally,
                           on_created);
    }
}

static void a_pipeline_survives_breaks_and_failovers(void **state)
{
    struct fixture *f = *state;
    const size_t count = f->unary ? 1000 : 3 * CAIRN_MAX_OUTSTANDING_CALLS;
    struct tally tally = {.client = f->client};

    for (size_t i = 0; i < count; i++) {
        if (i % (count / 7) == 0) {
            MOCK_SET(f->mock, break_after, 100);
            mock_fail_over(f->mock, (int)(i % MOCK_NODES));
        }
        cairn_create_async(f->client, &(struct cairn_create_request){.path = "/f"}, &tally,
                           on_created);
    }
    cairn_drain(f->client);
    assert_int_equal(tally.ended, count);
    assert_int_equal(tally.failed, 0);
    assert_int_equal(tally.txid_sum, count * (count + 1) / 2);
    assert_int_equal(mock_peek(f->mock).txid, count);
    assert_true(tally.most_outstanding <= CAIRN_MAX_OUTSTANDING_CALLS);
    assert_true(fixture_statistics(f).resends > 0);
    assert_int_equal(fixture_statistics(f).outstanding, 0);
}

static void closing_waits_for_calls_that_callbacks_start(void **state)
{
    struct fixture *f = *state;
    struct tally tally = {.client = f->client, .follow_ups = 50};

    cairn_create_async(f->client, &(struct cairn_create_request){.path = "/f"}, &tally, on_created);
    fixture_reopen(f, (struct cairn_options){0});
    assert_int_equal(tally.ended, 51);
    assert_int_equal(tally.failed, 0);
}

static void block_and_then_fan_out(void *context, const struct cairn_error *err,
                                   const struct cairn_node_status *status)
{
    struct tally *tally = context;
    struct cairn_error blocked;

    CHECK(status == NULL && err->code == CAIRN_INVALID_ARGUMENT);
    tally->blocking_code = stat_root(tally->client, &blocked);
    for (int i = 0; i < 100; i++)
        cairn_create_async(tally->client, &(struct cairn_create_request){.path = "/f"}, tally,
                           on_created);
}

static void a_callback_cannot_block_but_its_calls_share_a_batch(void **state)
{
    struct fixture *f = *state;
    struct tally tally = {.client = f->client};

    cairn_node_status_async(f->client, &(struct cairn_node_status_request){"no port"}, &tally,
                            block_and_then_fan_out);
    cairn_drain(f->client);
    assert_int_equal(tally.blocking_code, CAIRN_WRONG_STATE);
    assert_int_equal(tally.ended, 100);
    assert_int_equal(fixture_statistics(f).batches, 1 + (f->unary ? 100 : 1));
}

#define THREADS 6
#define CALLS_PER_THREAD 300

struct caller {
    pthread_t thread;
    struct cairn *client;
    int number;
    size_t right_answers;
    struct tally tally;
};

/* Every tenth call is asynchronous, so the job of driving keeps changing hands. */
static void *make_calls(void *argument)
{
    struct caller *caller = argument;

    for (int i = 0; i < CALLS_PER_THREAD; i++) {
        char path[32];
        struct cairn_inode *inode;
        struct cairn_error err;

        (void)snprintf(path, sizeof path, "/%d/%d", caller->number, i);
        if (i % 10 == 0)
            cairn_create_async(caller->client, &(struct cairn_create_request){.path = path},
                               &caller->tally, on_created);
        if (cairn_stat(caller->client, &(struct cairn_stat_request){.path = path}, &inode, &err) ==
            0)
            caller->right_answers += strcmp(inode->content, path) == 0;
        cairn_free(inode);
    }
    return NULL;
}

static void threads_that_share_a_client_get_their_own_answers(void **state)
{
    struct fixture *f = *state;
    struct caller callers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        callers[i] = (struct caller){.client = f->client, .number = i, .tally.client = f->client};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(callers[i].thread, NULL), 0);
    cairn_drain(f->client);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(callers[i].right_answers, CALLS_PER_THREAD);
        assert_int_equal(callers[i].tally.ended, CALLS_PER_THREAD / 10);
        assert_int_equal(callers[i].tally.failed, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(a_create_carries_every_field),
        BOTH_WAYS(the_other_writes_carry_theirs),
        BOTH_WAYS(results_outlive_the_client),
        BOTH_WAYS(a_refusal_is_made_safe_to_print),
        BOTH_WAYS(a_listing_with_an_impossible_name_is_refused),
        BOTH_WAYS(the_largest_request_is_sent_and_a_larger_is_not),
        BOTH_WAYS(a_write_whose_reply_is_lost_runs_once),
        BOTH_WAYS(the_client_follows_the_active_from_one_endpoint),
        BOTH_WAYS(frozen_nodes_are_left_even_with_the_smallest_pool),
        BOTH_WAYS(an_expired_session_is_replaced_unseen),
        BOTH_WAYS(with_no_active_a_write_is_known_not_to_have_run),
        BOTH_WAYS(an_unformatted_cluster_is_named_as_such),
        BOTH_WAYS(old_connections_are_replaced_with_no_call_sent_twice),
        BOTH_WAYS(reads_go_to_the_named_standby_and_writes_to_the_active),
        BOTH_WAYS(reads_leave_a_standby_that_fails_and_come_back),
        BOTH_WAYS(a_pipeline_survives_breaks_and_failovers),
        BOTH_WAYS(closing_waits_for_calls_that_callbacks_start),
        BOTH_WAYS(a_callback_cannot_block_but_its_calls_share_a_batch),
        BOTH_WAYS(threads_that_share_a_client_get_their_own_answers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
