/* Reading from the nearest node, as traces; see rig.h. Node 0 is the active. */
#include "tests/client/rig.h"

#define SURVEY "probe 0 probe 1 probe 2"

static void report(struct rig *rig, int node, uint64_t round_trip_us, uint64_t applied_txid)
{
    Pb__NodeStatus *status =
        status_of(rig, node, node == 0 ? PB__ROLE__ACTIVE : PB__ROLE__STANDBY, 5, "n0");

    status->applied_txid = applied_txid;
    router_on_probe(rig->router, (size_t)node, &(struct outcome){.result = &status->base},
                    round_trip_us);
}

static void report_all(struct rig *rig, uint64_t us0, uint64_t us1, uint64_t us2)
{
    report(rig, 0, us0, 10);
    report(rig, 1, us1, 10);
    report(rig, 2, us2, 10);
}

static void greet_as_standby(struct rig *rig, int node)
{
    greet(rig, node, PB__ROLE__STANDBY, 5, "n0");
}

/* Makes a read after `wait_ms`, which must cause `trace`, and answers it. */
static void read_after(struct rig *rig, uint64_t wait_ms, const char *trace)
{
    rig->now_ms += wait_ms;
    struct call *call = submit(rig, ROUTE_READ);
    expect(rig, trace);
    answer(rig, call);
    assert_contains(step(rig), "=OK");
}

/* Leaves a link to node 2, the nearest, with the early surveys over. Node 1 is the next nearest. */
static struct rig *settled(struct rig *rig, int preferred)
{
    rebuild(rig, NODES, (struct router_options){.reads_nearest = true, .preferred = preferred});
    struct call *call = submit(rig, ROUTE_READ);
    (void)step(rig);
    report(rig, 2, 300, 10);
    report(rig, 1, 2000, 10);
    report(rig, 0, 9000, 10);
    (void)step(rig);
    greet_as_standby(rig, 2);
    expect(rig, "stat");
    answer(rig, call);
    expect(rig, "done 0=OK");
    for (int i = 0; i < 3; i++) {
        read_after(rig, 20, "stat " SURVEY);
        report_all(rig, 9000, 2000, 300);
    }
    return rig;
}

static uint64_t standby_reads(const struct rig *rig)
{
    struct cairn_statistics statistics = {0};

    router_add_statistics(rig->router, &statistics);
    assert_int_equal(statistics.failovers, 0);
    return statistics.standby_reads;
}

static void reads_start_at_once_and_move_to_the_nearest(void **state)
{
    struct rig *rig = *state;

    rebuild(rig, NODES, (struct router_options){.reads_nearest = true, .preferred = NO_NODE});
    struct call *first = submit(rig, ROUTE_READ);
    expect(rig, "open 0 status " SURVEY);
    greet_as_active(rig, 0, 5);
    expect(rig, "stat");
    assert_true(rig->work.batch.standby);
    answer(rig, first);
    report_all(rig, 9000, 2000, 300);
    struct call *second = submit(rig, ROUTE_READ);
    expect(rig, "close open 2 status done 0=OK");
    assert_int_equal(standby_reads(rig), 0);

    greet_as_standby(rig, 2);
    expect(rig, "stat");
    answer(rig, second);
    expect(rig, "done 1=OK");
    assert_int_equal(standby_reads(rig), 1);
    assert_string_equal(second->server, addresses[2]);
}

static void an_idle_client_measures_nothing(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);

    expect_after(rig, 60000, "");
    assert_true(rig->work.step_at_ms == UINT64_MAX);
}

static void noise_does_not_move_it_but_a_lasting_change_does(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);

    for (int i = 1; i < ROUND_TRIP_SAMPLES; i++) {
        read_after(rig, 1000, "stat " SURVEY);
        report_all(rig, 9000, 250, 5000);
    }
    read_after(rig, 1000, "stat " SURVEY);
    report_all(rig, 9000, 250, 5000);
    submit(rig, ROUTE_READ);
    expect(rig, "close open 1 status");
}

static void a_preferred_node_is_kept_however_far(void **state)
{
    struct rig *rig = settled(*state, 2);

    for (int i = 0; i < 2 * ROUND_TRIP_SAMPLES; i++) {
        read_after(rig, 1000, "stat " SURVEY);
        report_all(rig, 100, 100, 50000);
    }
}

/* Node 2 refuses a read, which node 1 then serves. The hint is not followed. */
static void refuse_at_nearest(struct rig *rig)
{
    struct call *call = submit(rig, ROUTE_READ);

    if (strstr(step(rig), "open 2") != NULL) {
        greet_as_standby(rig, 2);
        expect(rig, "stat");
    }
    refuse_id(rig, call->attempts.id, CAIRN_NOT_ACTIVE, addresses[0]);
    expect(rig, "close open 1 status");
    greet_as_standby(rig, 1);
    expect(rig, "stat");
    answer(rig, call);
    assert_contains(step(rig), "=OK");
}

static void it_comes_back_later_after_each_failure(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);

    for (int seconds = 1; seconds <= 8; seconds *= 2) {
        refuse_at_nearest(rig);
        for (int i = 0; i < seconds; i++) {
            read_after(rig, 1000, "stat " SURVEY);
            report_all(rig, 9000, 2000, 300);
        }
    }
    submit(rig, ROUTE_READ);
    expect(rig, "close open 2 status");
}

static void it_does_not_come_back_to_a_node_that_still_lags(void **state)
{
    struct rig *rig = settled(*state, 2);

    refuse_at_nearest(rig);
    for (int i = 0; i < 3; i++) {
        read_after(rig, 1000, "stat " SURVEY);
        report(rig, 0, 9000, 10);
        report(rig, 1, 2000, 10);
        report(rig, 2, 300, 9);
    }
}

static void a_frozen_node_is_left(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);

    submit(rig, ROUTE_READ);
    expect(rig, "stat");
    expect_after(rig, 100, SURVEY);
    report(rig, 0, 9000, 10);
    report(rig, 1, 2000, 10);
    expect_after(rig, 50, "probe 0 probe 1");
    report(rig, 0, 9000, 10);
    report(rig, 1, 2000, 10);
    expect_after(rig, 50, "probe 0 probe 1");
    report(rig, 1, 2000, 10);
    expect(rig, "close open 1 status");
}

static void a_long_read_is_waited_for_until_the_node_lags(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);

    submit(rig, ROUTE_READ);
    expect(rig, "stat");
    expect_after(rig, 50, "");
    for (uint64_t txid = 11; txid < 100; txid++) {
        expect_after(rig, 50, SURVEY);
        report(rig, 0, 9000, txid);
        report(rig, 1, 2000, txid);
        report(rig, 2, 300, txid - 1);
    }
    expect_after(rig, 50, SURVEY);
    report(rig, 2, 300, 98);
    expect(rig, "close open 1 status");
}

static void when_every_node_refuses_it_pauses_and_then_says_why(void **state)
{
    struct rig *rig = settled(*state, NO_NODE);
    struct call *call = submit(rig, ROUTE_READ);

    expect(rig, "stat");
    refuse(rig, call, CAIRN_NOT_ACTIVE);
    expect(rig, "close open 1 status");
    greet(rig, 1, PB__ROLE__REBUILDING, 5, "");
    expect(rig, "close open 0 status");
    break_link(rig);
    expect(rig, "close");
    expect_after(rig, 2, "open 2 status");
    expect_after(rig, TIMEOUT_MS, "done 4=UNAVAILABLE");
    assert_contains(message_of(rig, call), "node1:1 (rebuilding)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_start_at_once_and_move_to_the_nearest),
        TEST(an_idle_client_measures_nothing),
        TEST(noise_does_not_move_it_but_a_lasting_change_does),
        TEST(a_preferred_node_is_kept_however_far),
        TEST(it_comes_back_later_after_each_failure),
        TEST(it_does_not_come_back_to_a_node_that_still_lags),
        TEST(a_frozen_node_is_left),
        TEST(a_long_read_is_waited_for_until_the_node_lags),
        TEST(when_every_node_refuses_it_pauses_and_then_says_why),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
