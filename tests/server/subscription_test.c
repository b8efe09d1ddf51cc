/* Subscriptions hold the log back, but only so far. */
#include "server/namespace/registry.h"
#include "tests/server/watching.h"

#define NAMED(trial, operation, name) PATH_REQUEST(trial, operation##_SUBSCRIPTION, name)

static struct solo *open_subscribed(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *create = NAMED(trial, CREATE, "index");

    create->create_subscription->user = string_to_pb("bob");
    solo_do(solo, create);
    return solo;
}

static const Pb__Subscription *subscription(struct solo *solo)
{
    Pb__Request *request = PATH_REQUEST(solo->trial, LIST_SUBSCRIPTIONS, "index");

    return solo_do(solo, request)->subscriptions->subscriptions[0];
}

static Pb__Request *advance_request(struct trial *trial, uint64_t txid)
{
    Pb__Request *request = NAMED(trial, ADVANCE, "index");

    request->advance_subscription->position = position_at(trial, txid);
    return request;
}

static bool log_reaches(struct solo *solo, uint64_t txid)
{
    return watching_all(solo, "", watch_request(solo->trial, "/", txid)) != NULL;
}

static void the_log_is_kept_until_the_reader_has_passed(struct trial *trial)
{
    struct solo *solo = open_subscribed(trial);
    uint64_t start = subscription(solo)->position->txid;

    watching_outrun(solo);
    solo_rebuild_store(solo);
    watching_outrun(solo);
    assert_true(log_reaches(solo, start));
    assert_int_equal(subscription(solo)->lag_txids, solo_txid(solo) - start);
    assert_in_range(subscription(solo)->lag_bytes, 800 * KIB, 1200 * KIB);

    uint64_t reached = solo_txid(solo);
    solo_do_as(solo, "bob", advance_request(trial, reached));
    watching_outrun(solo);
    assert_true(!log_reaches(solo, start) && log_reaches(solo, reached));
    solo_do_as(solo, "bob", NAMED(trial, DROP, "index"));
    watching_outrun(solo);
    assert_false(log_reaches(solo, reached));
    solo_close(solo);
}

static void assert_expired_and_can_start_again(struct solo *solo, uint64_t start)
{
    struct trial *trial = solo->trial;
    Pb__Request *restart = NAMED(trial, ADVANCE, "index");

    assert_true(subscription(solo)->expired);
    watching_outrun(solo);
    assert_false(log_reaches(solo, start));
    assert_call_refused(solo, advance_request(trial, solo_txid(solo)), CAIRN_EXPIRED,
                        "start it again from a listing");
    restart->advance_subscription->restart = true;
    solo_do_as(solo, "bob", restart);
    assert_true(!subscription(solo)->expired &&
                subscription(solo)->position->owed_txid == ALL_IS_OWED);
    solo_close(solo);
}

static void pass_time(struct solo *solo, uint64_t duration_ms)
{
    solo->node.host.wall_ms += duration_ms;
    solo_idle(solo, 3000);
}

static void a_subscription_expires_when_its_reader_is_silent_too_long(struct trial *trial)
{
    struct solo *solo = open_subscribed(trial);
    uint64_t start = subscription(solo)->position->txid;

    pass_time(solo, solo->config->retention_ms - 1);
    solo_do(solo, advance_request(trial, start));
    assert_int_equal(subscription(solo)->heard_ms, solo->node.host.wall_ms);
    pass_time(solo, solo->config->retention_ms - 1);
    assert_false(subscription(solo)->expired);
    pass_time(solo, 1);
    assert_expired_and_can_start_again(solo, start);
}

static void a_subscription_expires_when_it_holds_too_much(struct trial *trial)
{
    struct solo *solo = open_subscribed(trial);
    uint64_t start = subscription(solo)->position->txid;

    solo->config->retention_bytes = 700 * KIB;
    watching_outrun(solo);
    assert_false(subscription(solo)->expired);
    watching_outrun(solo);
    assert_expired_and_can_start_again(solo, start);
}

static void only_its_user_moves_a_subscription_and_only_forward(struct trial *trial)
{
    struct solo *solo = open_subscribed(trial);
    uint64_t txid = solo_txid(solo);

    assert_refused(trial, solo_call_as(solo, "bob", NAMED(trial, CREATE, "more")), CAIRN_DENIED,
                   "create a subscription");
    assert_refused(trial, solo_call_as(solo, "eve", advance_request(trial, txid)), CAIRN_NOT_FOUND,
                   "no subscription");
    assert_refused(trial, solo_call_as(solo, "eve", NAMED(trial, DROP, "index")), CAIRN_NOT_FOUND,
                   "no subscription");
    assert_int_equal(
        solo_do_as(solo, "eve", REQUEST(trial, LIST_SUBSCRIPTIONS))->subscriptions->n_subscriptions,
        0);
    assert_call_refused(solo, advance_request(trial, txid - 1), CAIRN_CONDITION_FAILED,
                        "another reader");
    assert_call_refused(solo, advance_request(trial, txid + 1), CAIRN_INVALID_ARGUMENT, "beyond");
    solo_close(solo);
}

static void a_subscription_that_cannot_be_kept_is_refused(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *late = NAMED(trial, CREATE, "late");

    watching_outrun(solo);
    late->create_subscription->from = position_at(trial, 2);
    assert_call_refused(solo, late, CAIRN_EXPIRED, "txid 2");
    assert_call_refused(solo, NAMED(trial, CREATE, ""), CAIRN_INVALID_ARGUMENT, "needs a name");
    for (int i = 0; i < MAX_SUBSCRIPTIONS; i++)
        solo_do(solo, NAMED(trial, CREATE, trial_format(trial, "%d", i)));
    assert_call_refused(solo, NAMED(trial, CREATE, "0"), CAIRN_EXISTS, "0");
    assert_call_refused(solo, NAMED(trial, CREATE, "more"), CAIRN_LIMIT_EXCEEDED, "256");
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(the_log_is_kept_until_the_reader_has_passed),
        EXAMPLE(a_subscription_expires_when_its_reader_is_silent_too_long),
        EXAMPLE(a_subscription_expires_when_it_holds_too_much),
        EXAMPLE(only_its_user_moves_a_subscription_and_only_forward),
        EXAMPLE(a_subscription_that_cannot_be_kept_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
