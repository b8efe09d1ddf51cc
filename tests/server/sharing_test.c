/* Several users on one node: their turns, their limits, and the meter. Nothing here is timed: work
 * is counted in turns of the loop. */
#include "tests/server/solo.h"

#define CROWD 40

/* Both users' groups are known, so neither waits for a lookup. */
static struct solo *open_shared(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, chmod_request(trial, "/", 0777));
    solo_do_as(solo, "heavy", stat_request(trial, "/"));
    solo_do_as(solo, "light", stat_request(trial, "/"));
    return solo;
}

static Pb__Batch *batch_as(struct trial *trial, const char *user, size_t count)
{
    Pb__Batch *batch = new_batch(trial, count);

    batch->user = string_to_pb(user);
    return batch;
}

static Pb__Batch *stats(struct trial *trial, const char *user, size_t count)
{
    Pb__Batch *batch = batch_as(trial, user, count);

    while (batch->n_requests < count)
        batch_add(batch, stat_request(trial, "/"));
    return batch;
}

static Pb__Batch *creates(struct trial *trial, const char *user, const char *prefix, size_t count)
{
    Pb__Batch *batch = batch_as(trial, user, count);

    while (batch->n_requests < count)
        batch_add(batch, create_request(
                             trial, trial_format(trial, "%s%zu", prefix, batch->n_requests), 0));
    return batch;
}

static Pb__Batch *one(struct trial *trial, const char *user, Pb__Request *request)
{
    Pb__Batch *batch = batch_as(trial, user, 1);

    batch_add(batch, request);
    return batch;
}

/* As a transport does, it unpacks the batch into the submission, whose size is what counts. */
static void send_on(struct connection *connection, const Pb__Batch *batch)
{
    struct cairn_error *err = &connection->node->host.trial->err;
    struct submission *submission = submission_create();
    struct buffer packed = {0};

    message_pack(&packed, &batch->base);
    submission->batch =
        message_unpack(&pb__batch__descriptor, buffer_bytes(&packed), &submission->arena);
    buffer_free(&packed);
    assert_ok(service_submit(connection->node->service, &connection->caller, submission, err), err);
}

static struct connection *connect_as(struct solo *solo, const char *certificate)
{
    struct connection *connection = ARENA_NEW(&solo->trial->arena, struct connection);

    connection_open(connection, &solo->node);
    caller_introduce(&connection->caller, certificate, "");
    return connection;
}

static struct connection *start(struct solo *solo, const Pb__Batch *batch)
{
    struct connection *connection = connect_as(solo, "");

    send_on(connection, batch);
    return connection;
}

static Pb__Reply *first_reply(struct solo *solo, struct connection *connection)
{
    Pb__Reply *reply;

    for (int turns = 0; (reply = connection_take(connection)) == NULL; turns++) {
        assert_true(turns < 5000);
        solo_idle(solo, 1);
    }
    return reply;
}

static Pb__Reply *ask_anew(struct solo *solo, const char *user, Pb__Request *request)
{
    return first_reply(solo, start(solo, one(solo->trial, user, request)));
}

static enum cairn_code stat_anew(struct solo *solo, const char *user)
{
    return reply_code(ask_anew(solo, user, stat_request(solo->trial, "/")));
}

#define assert_overloaded(trial, reply, words)                      \
    do {                                                            \
        const Pb__Reply *overload = (reply);                        \
        assert_refused(trial, overload, CAIRN_UNAVAILABLE, words);  \
        assert_in_range(overload->error->retry_after_ms, 50, 1000); \
    } while (0)

static const struct meter *meter_of_solo(const struct solo *solo)
{
    return service_meter(solo->node.service);
}

/* Turns */

static void more_connections_get_no_more_turns(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    const Pb__Batch *theirs = stats(trial, "heavy", 1000);

    for (size_t i = 0; i < CROWD; i++)
        start(solo, theirs);
    struct connection *light = start(solo, stats(trial, "light", 4000));
    while (light->caller.unanswered > 0)
        solo_idle(solo, 1);
    assert_in_range(CROWD * theirs->n_requests - meter_of_solo(solo)->queued_requests, 3000, 5000);
    solo_close(solo);
}

static void single_requests_get_the_share_of_a_batch(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    struct connection *heavy = start(solo, stats(trial, "heavy", 4000));
    struct connection *last = NULL;

    for (size_t i = 0; i < 1000; i++)
        last = start(solo, stats(trial, "light", 1));
    (void)first_reply(solo, last);
    assert_in_range(4000 - heavy->caller.unanswered, 500, 2000);
    solo_close(solo);
}

static void a_light_users_read_runs_in_the_next_turn_of_the_loop(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    for (size_t i = 0; i < CROWD; i++)
        start(solo, stats(trial, "heavy", 1000));
    for (int round = 0; round < 10; round++) {
        struct connection *light = start(solo, stats(trial, "light", 1));
        solo_idle(solo, 1);
        assert_non_null(connection_take(light));
    }
    assert_true(meter_of_solo(solo)->queued_requests > 0);
    solo_close(solo);
}

static size_t planned_while_nothing_commits(struct solo *solo, const char *prefix)
{
    solo->holds_syncs = true;
    for (size_t i = 0; i < 8; i++)
        start(solo,
              creates(solo->trial, "heavy", trial_format(solo->trial, "%s%zu-", prefix, i), 1000));
    solo_idle(solo, 50);
    return meter_of_solo(solo)->held_replies;
}

static void little_is_ahead_of_a_light_users_write(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    size_t ahead = planned_while_nothing_commits(solo, "/shared");
    assert_in_range(ahead, 100, 500);
    start(solo, creates(trial, "light", "/light", 1));
    solo_idle(solo, 1);
    assert_int_equal(meter_of_solo(solo)->held_replies, ahead + 1);
    solo->holds_syncs = false;
    solo_idle(solo, 200);
    assert_int_equal(meter_of_solo(solo)->queued_requests + meter_of_solo(solo)->held_replies, 0);

    /* A user who has the node alone is not held back. */
    assert_int_equal(stat_anew(solo, "heavy"), CAIRN_OK);
    solo->node.host.now_ms += 60000;
    solo_idle(solo, 10);
    assert_int_equal(planned_while_nothing_commits(solo, "/alone"), 8000);
    solo_close(solo);
}

/* Limits */

static void a_slower_disk_gets_more_writes_at_a_time(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    solo_idle(solo, 2000);
    solo->holds_syncs = true;
    start(solo, creates(trial, "light", "/light", 1));
    solo_idle(solo, 20);
    solo->holds_syncs = false;
    solo_idle(solo, 5);
    assert_in_range(planned_while_nothing_commits(solo, "/slow"), 1500, 4000);
    solo_close(solo);
}

static void connections_are_limited_for_each_user_and_in_all(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    solo->config->max_user_connections = 2;
    solo->config->max_connections = 4; /* One is the solo's own. */
    struct connection *first = start(solo, stats(trial, "heavy", 1));
    assert_int_equal(stat_anew(solo, "heavy"), CAIRN_OK);
    assert_overloaded(trial, ask_anew(solo, "heavy", stat_request(trial, "/")),
                      "connections_per_user");
    assert_int_equal(stat_anew(solo, "light"), CAIRN_OK);
    assert_overloaded(trial, ask_anew(solo, "light", REQUEST(trial, STATUS)),
                      "there are too many connections");
    assert_int_equal(meter_of_solo(solo)->overloads[OVERLOAD_CONNECTIONS], 2);

    struct connection *probe = connect_as(solo, "heavy");
    probe->caller.is_one_call = true;
    send_on(probe, batch_of(trial, REQUEST(trial, STATUS)));
    assert_int_equal(reply_code(first_reply(solo, probe)), CAIRN_OK);

    connection_close(first);
    assert_int_equal(stat_anew(solo, "heavy"), CAIRN_OK);
    for (int i = 0; i < 3; i++)
        assert_int_equal(stat_anew(solo, ROOT_OWNER), CAIRN_OK);
    solo_close(solo);
}

static void naming_another_user_spends_none_of_their_limits(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    solo->config->max_user_connections = 1;
    send_on(connect_as(solo, "heavy"), stats(trial, "light", 1));
    struct connection *second = connect_as(solo, "heavy");
    send_on(second, stats(trial, ROOT_OWNER, 1));
    assert_overloaded(trial, first_reply(solo, second), "connections_per_user");
    assert_int_equal(stat_anew(solo, "light"), CAIRN_OK);
    solo_close(solo);
}

static void sessions_are_limited_and_counted_again_after_a_restart(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    Pb__Request *close = REQUEST(trial, CLOSE_SESSION);
    Pb__Batch *batch = creates(trial, "heavy", "/file", 2);

    solo->config->max_user_sessions = 1;
    solo->config->max_sessions = 2;
    close->close_session->id = solo_do_as(solo, "heavy", REQUEST(trial, OPEN_SESSION))->session->id;
    solo_restart(solo);
    batch->n_requests--;
    batch_add(batch, REQUEST(trial, OPEN_SESSION));
    Pb__Reply **replies = solo_await(solo, start(solo, batch), batch);
    assert_int_equal(reply_code(replies[0]), CAIRN_OK);
    assert_overloaded(trial, replies[1], "sessions_per_user");

    solo_do_as(solo, "light", REQUEST(trial, OPEN_SESSION));
    assert_overloaded(trial, ask_anew(solo, "third", REQUEST(trial, OPEN_SESSION)),
                      "there are too many sessions");
    solo_do_as(solo, "heavy", close);
    solo_do_as(solo, "heavy", REQUEST(trial, OPEN_SESSION));
    solo_do(solo, REQUEST(trial, OPEN_SESSION));
    assert_int_equal(meter_of_solo(solo)->sessions, 3);

    solo->node.host.wall_ms += SESSION_IDLE_MS;
    solo_idle(solo, 10100);
    assert_int_equal(meter_of_solo(solo)->sessions, 0);
    solo_close(solo);
}

static void no_write_passes_one_that_was_refused_for_overload(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    solo->config->max_user_bytes = 64 * KIB;
    struct connection *heavy = start(solo, creates(trial, "heavy", "/first", 1000));
    send_on(heavy, creates(trial, "heavy", "/second", 1));
    assert_overloaded(trial, first_reply(solo, heavy), "in_flight_per_user");
    solo_idle(solo, 100);
    for (size_t i = 0; i < 1000; i++)
        assert_int_equal(reply_code(first_reply(solo, heavy)), CAIRN_OK);
    assert_int_equal(meter_of_solo(solo)->bytes_in_flight, 0);

    send_on(heavy, creates(trial, "heavy", "/third", 1));
    assert_overloaded(trial, first_reply(solo, heavy), "in_flight_per_user");
    assert_int_equal(reply_code(ask_anew(solo, "heavy", create_request(trial, "/second0", 0))),
                     CAIRN_OK);
    solo_close(solo);
}

static void a_full_node_still_takes_a_modest_user_and_the_superuser(struct trial *trial)
{
    struct solo *solo = open_shared(trial);

    solo->config->max_bytes = solo->config->max_user_bytes = 64 * KIB;
    start(solo, stats(trial, "heavy", 4000));
    struct connection *greedy = start(solo, stats(trial, "third", 4000));
    struct connection *modest = start(solo, stats(trial, "light", 10));
    struct connection *super = start(solo, stats(trial, ROOT_OWNER, 4000));
    struct connection *super_again = start(solo, stats(trial, ROOT_OWNER, 1));
    struct connection *admin = start(solo, one(trial, ROOT_OWNER, REQUEST(trial, HISTORY)));

    assert_overloaded(trial, first_reply(solo, greedy), "the limit is in_flight in");
    assert_overloaded(trial, first_reply(solo, super_again), "in_flight_per_user");
    assert_int_equal(reply_code(first_reply(solo, modest)), CAIRN_OK);
    assert_int_equal(reply_code(first_reply(solo, super)), CAIRN_OK);
    assert_int_equal(reply_code(first_reply(solo, admin)), CAIRN_OK);
    solo_close(solo);
}

static void replies_that_are_not_read_count_as_in_flight(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    struct connection *deaf = start(solo, stats(trial, "heavy", 1));

    (void)first_reply(solo, deaf);
    struct connection *queued = start(solo, stats(trial, "heavy", 1));
    service_note_unsent(solo->node.service, &deaf->caller, solo->config->max_user_bytes);
    assert_overloaded(trial, first_reply(solo, queued), "in_flight_per_user");
    assert_int_equal(stat_anew(solo, "light"), CAIRN_OK);
    connection_close(deaf);
    assert_int_equal(stat_anew(solo, "heavy"), CAIRN_OK);
    solo_close(solo);
}

static void one_users_scans_leave_room_for_anothers(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    Pb__Request *find = PATH_REQUEST(trial, FIND, "/");
    struct connection *last = NULL;

    solo_send(solo, creates(trial, "heavy", "/file", 4000));
    for (size_t i = 0; i < MAX_PINS; i++) {
        last = start(solo, one(trial, "heavy", find));
        last->stops_reading = true;
    }
    solo_idle(solo, MAX_PINS);
    assert_int_equal(solo_do_as(solo, "light", find)->found->n_inodes, 4001);
    assert_overloaded(trial, first_reply(solo, last), "too many scans");
    solo_close(solo);
}

/* The meter */

static void the_meter_counts_a_write_once_it_has_committed(struct trial *trial)
{
    struct solo *solo = open_shared(trial);
    const struct meter *meter = meter_of_solo(solo);
    const struct operation_meter *create =
        &meter->operations[method_of(PB__REQUEST__OPERATION_CREATE) - methods];
    struct user_rate rates[2];

    solo->holds_syncs = true;
    start(solo, creates(trial, "heavy", "/file", 100));
    start(solo, creates(trial, "heavy", "/file", 3));
    solo_idle(solo, 10);
    assert_int_equal(meter->held_replies, 103);
    assert_int_equal(create->latencies.count, 0);
    solo->holds_syncs = false;
    solo_idle(solo, 1000);
    assert_int_equal(create->results[CAIRN_OK], 100);
    assert_int_equal(create->results[CAIRN_EXISTS], 3);
    assert_int_equal(create->latencies.count, 103);

    assert_int_equal(meter_busiest_users(meter, solo->node.host.now_ms, rates, 2), 2);
    assert_string_equal(rates[0].name, "heavy");
    assert_in_range((uintmax_t)rates[0].writes, 12, 103);
    assert_int_equal(meter_busiest_users(meter, solo->node.host.now_ms + 120000, rates, 2), 0);
    solo_close(solo);
}

static void a_crowd_of_users_does_not_push_the_busiest_off_the_meter(struct trial *trial)
{
    struct user_rate *rates = arena_alloc(&trial->arena, 1000 * sizeof *rates);
    struct meter meter;

    meter_init(&meter);
    meter_charge(&meter, bytes_of_string("heavy"), 100, 0, 5000);
    for (int i = 0; i < 1000; i++)
        meter_charge(&meter, bytes_of_string(trial_format(trial, "user%d", i)), 1, 0, 5000);
    assert_int_equal(meter_busiest_users(&meter, 6000, rates, 1000), METER_MAX_USERS);
    assert_string_equal(rates[0].name, "heavy");
    meter_free(&meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(more_connections_get_no_more_turns),
        EXAMPLE(single_requests_get_the_share_of_a_batch),
        EXAMPLE(a_light_users_read_runs_in_the_next_turn_of_the_loop),
        EXAMPLE(little_is_ahead_of_a_light_users_write),
        EXAMPLE(a_slower_disk_gets_more_writes_at_a_time),
        EXAMPLE(connections_are_limited_for_each_user_and_in_all),
        EXAMPLE(naming_another_user_spends_none_of_their_limits),
        EXAMPLE(sessions_are_limited_and_counted_again_after_a_restart),
        EXAMPLE(no_write_passes_one_that_was_refused_for_overload),
        EXAMPLE(a_full_node_still_takes_a_modest_user_and_the_superuser),
        EXAMPLE(replies_that_are_not_read_count_as_in_flight),
        EXAMPLE(one_users_scans_leave_room_for_anothers),
        EXAMPLE(the_meter_counts_a_write_once_it_has_committed),
        EXAMPLE(a_crowd_of_users_does_not_push_the_busiest_off_the_meter),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
