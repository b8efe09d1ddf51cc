/* Sessions, which make writes exactly-once. */
#include <inttypes.h>

#include "server/namespace/tables.h"
#include "tests/server/solo.h"

struct user {
    struct solo *solo;
    ProtobufCBinaryData session;
    uint64_t acknowledged;
};

static struct user open_session(struct solo *solo)
{
    return (struct user){solo, solo_do(solo, REQUEST(solo->trial, OPEN_SESSION))->session->id, 0};
}

static struct user start(struct trial *trial)
{
    return open_session(solo_open(trial, &store_default_limits));
}

static Pb__Reply **send_batch(const struct user *user, Pb__Batch *batch)
{
    batch->session = user->session;
    batch->acknowledged = user->acknowledged;
    return solo_send(user->solo, batch);
}

static Pb__Request *numbered_create(struct trial *trial, uint64_t sequence, const char *path)
{
    Pb__Request *request = create_request(trial, path, 0);

    request->sequence = sequence;
    return request;
}

static Pb__Reply *create(const struct user *user, uint64_t sequence, const char *path)
{
    struct trial *trial = user->solo->trial;

    return *send_batch(user, batch_of(trial, numbered_create(trial, sequence, path)));
}

static uint64_t file_count(const struct user *user)
{
    return solo_do(user->solo, usage_request(user->solo->trial, "/"))->totals->files;
}

static void assert_same_result(const Pb__Reply *again, const Pb__Reply *first)
{
    Pb__Reply expected = *first;

    expected.id = again->id;
    assert_true(messages_equal(&again->base, &expected.base));
}

static void a_repeated_write_gets_its_first_reply_even_a_refusal(struct trial *trial)
{
    struct user user = start(trial);
    const Pb__Reply *success = create(&user, 1, "/a");
    const Pb__Reply *refusal = create(&user, 2, "/a");

    assert_int_equal(reply_code(success), CAIRN_OK);
    assert_int_equal(reply_code(refusal), CAIRN_EXISTS);
    solo_do(user.solo, delete_request(trial, "/a", 0));
    solo_do(user.solo, REQUEST(trial, CHECKPOINT));
    solo_rebuild_store(user.solo);
    assert_same_result(create(&user, 2, "/a"), refusal);
    assert_same_result(create(&user, 1, "/a"), success);
    assert_int_equal(file_count(&user), 0);
    solo_close(user.solo);
}

static void an_acknowledged_sequence_is_forgotten_and_never_runs_again(struct trial *trial)
{
    struct user user = start(trial);

    create(&user, 1, "/a");
    create(&user, 2, "/b");
    user.acknowledged = 2;
    create(&user, 3, "/c");
    assert_int_equal(solo_count_rows(user.solo, TABLE_REPLIES), 1);
    user.acknowledged = 0;
    assert_refused(trial, create(&user, 2, "/d"), CAIRN_INVALID_ARGUMENT,
                   "sequence 2 has been acknowledged");
    assert_int_equal(file_count(&user), 3);
    solo_close(user.solo);
}

static void sequences_may_skip_but_a_skipped_one_never_runs(struct trial *trial)
{
    struct user user = start(trial);

    assert_int_equal(reply_code(create(&user, 1, "/a")), CAIRN_OK);
    assert_int_equal(reply_code(create(&user, 5, "/b")), CAIRN_OK);
    assert_refused(trial, create(&user, 3, "/c"), CAIRN_INVALID_ARGUMENT,
                   "sequence 3 came after 5, and has not run");
    assert_int_equal(file_count(&user), 2);
    solo_close(user.solo);
}

static void a_sequence_beyond_the_window_waits_for_an_acknowledgement(struct trial *trial)
{
    struct user user = start(trial);

    assert_int_equal(reply_code(create(&user, SESSION_MAX_UNACKNOWLEDGED, "/a")), CAIRN_OK);
    assert_refused(trial, create(&user, SESSION_MAX_UNACKNOWLEDGED + 1, "/b"), CAIRN_LIMIT_EXCEEDED,
                   "over 65536 above the last one acknowledged");
    user.acknowledged = 1;
    assert_int_equal(reply_code(create(&user, SESSION_MAX_UNACKNOWLEDGED + 1, "/b")), CAIRN_OK);
    solo_close(user.solo);
}

static void a_sequence_needs_a_session(struct trial *trial)
{
    struct user user = start(trial);

    user.session.len = 0;
    assert_refused(trial, create(&user, 1, "/a"), CAIRN_INVALID_ARGUMENT,
                   "has a sequence but no session");
    user.session = string_to_pb("01234567-89ab-cdef-0123-456789abcdef");
    assert_refused(trial, create(&user, 1, "/a"), CAIRN_UNKNOWN_SESSION, "expired or was closed");
    assert_int_equal(file_count(&user), 0);
    solo_close(user.solo);
}

static void closing_a_session_stops_the_rest_of_its_batch_and_frees_its_rows(struct trial *trial)
{
    struct user user = start(trial);
    Pb__Request *close = REQUEST(trial, CLOSE_SESSION);
    Pb__Batch *batch = new_batch(trial, 3);

    close->close_session->id = user.session;
    batch_add(batch, numbered_create(trial, 1, "/a"));
    batch_add(batch, close);
    batch_add(batch, numbered_create(trial, 2, "/b"));
    assert_int_equal(reply_code(send_batch(&user, batch)[2]), CAIRN_UNKNOWN_SESSION);
    assert_int_equal(file_count(&user), 1);
    assert_int_equal(solo_count_rows(user.solo, TABLE_SESSIONS), 0);
    assert_int_equal(solo_count_rows(user.solo, TABLE_REPLIES), 0);
    solo_close(user.solo);
}

static void pass_time(struct solo *solo, uint64_t duration_ms)
{
    solo->node.host.wall_ms += duration_ms;
    solo->node.host.now_ms += duration_ms;
    solo_idle(solo, 100);
}

static void a_session_expires_ten_minutes_after_its_last_write(struct trial *trial)
{
    struct user idle = start(trial);
    struct user busy = open_session(idle.solo);

    create(&idle, 1, "/a");
    /* More than one slice of expiry looks at. */
    for (int i = 0; i < 250; i++)
        open_session(idle.solo);
    pass_time(idle.solo, SESSION_IDLE_MS - 1);
    assert_int_equal(solo_count_rows(idle.solo, TABLE_SESSIONS), 252);
    create(&busy, 1, "/b");
    pass_time(idle.solo, 20000);
    assert_int_equal(solo_count_rows(idle.solo, TABLE_SESSIONS), 1);
    assert_int_equal(solo_count_rows(idle.solo, TABLE_REPLIES), 1);
    assert_int_equal(reply_code(create(&idle, 1, "/a")), CAIRN_UNKNOWN_SESSION);
    assert_int_equal(reply_code(create(&busy, 1, "/b")), CAIRN_OK);
    solo_close(idle.solo);
}

#define MAX_SEQUENCE 1000

struct history {
    const Pb__Reply *first_replies[MAX_SEQUENCE + 1]; /* NULL for one that has not run. */
    uint64_t last_sequence;
    uint64_t created;
};

static void check_reply(struct history *history, const struct user *user, uint64_t sequence,
                        const Pb__Reply *reply)
{
    if (sequence > history->last_sequence) {
        assert_true(reply_code(reply) == CAIRN_OK || reply_code(reply) == CAIRN_EXISTS);
        history->first_replies[sequence] = reply;
        history->last_sequence = sequence;
        history->created += reply_code(reply) == CAIRN_OK;
    } else if (sequence <= user->acknowledged || history->first_replies[sequence] == NULL) {
        assert_int_equal(reply_code(reply), CAIRN_INVALID_ARGUMENT);
    } else {
        assert_same_result(reply, history->first_replies[sequence]);
    }
}

static void any_mix_of_new_skipped_and_repeated_writes_runs_each_once(struct trial *trial)
{
    struct user user = start(trial);
    struct history history = {0};

    for (uint64_t highest = 1; highest < MAX_SEQUENCE - 100;) {
        size_t count = 1 + roll(trial, 30);
        Pb__Batch *batch = new_batch(trial, count);

        while (batch->n_requests < count) {
            const char *path = trial_format(trial, "/%" PRIu64, roll(trial, MAX_SEQUENCE));
            uint64_t sequence = highest - roll(trial, MIN(highest, 60));

            if (!one_in(trial, 4))
                sequence = highest += one_in(trial, 8) ? 3 : 1;
            batch_add(batch, numbered_create(trial, sequence, path));
        }
        Pb__Reply **replies = send_batch(&user, batch);
        for (size_t i = 0; i < count; i++)
            check_reply(&history, &user, batch->requests[i]->sequence, replies[i]);
        if (one_in(trial, 2))
            user.acknowledged += roll(trial, history.last_sequence - user.acknowledged + 1);
        if (one_in(trial, 10))
            solo_restart(user.solo);
    }
    assert_int_equal(file_count(&user), history.created);
    solo_close(user.solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_repeated_write_gets_its_first_reply_even_a_refusal),
        EXAMPLE(an_acknowledged_sequence_is_forgotten_and_never_runs_again),
        EXAMPLE(sequences_may_skip_but_a_skipped_one_never_runs),
        EXAMPLE(a_sequence_beyond_the_window_waits_for_an_acknowledgement),
        EXAMPLE(a_sequence_needs_a_session),
        EXAMPLE(closing_a_session_stops_the_rest_of_its_batch_and_frees_its_rows),
        EXAMPLE(a_session_expires_ten_minutes_after_its_last_write),
        PROPERTY(any_mix_of_new_skipped_and_repeated_writes_runs_each_once, 20),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
