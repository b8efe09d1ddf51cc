/* The retry logic, as traces; see rig.h. */
#include <stdio.h>

#include "tests/client/rig.h"

/* Finding the active */

static void an_idle_router_does_nothing(void **state)
{
    struct rig *rig = *state;

    expect(rig, "");
    assert_true(rig->work.step_at_ms == UINT64_MAX);
    router_on_close(rig->router, rig->now_ms);
    assert_true(router_is_closed(rig->router));
}

static void reads_need_no_session(void **state)
{
    struct rig *rig = *state;
    struct call *first = submit(rig, ROUTE_READ);
    struct call *second = submit(rig, ROUTE_READ);

    expect(rig, "open 0 status");
    greet_as_active(rig, 0, 1);
    expect(rig, "stat stat");
    answer(rig, second);
    refuse(rig, first, CAIRN_NOT_FOUND);
    expect(rig, "done 1=OK done 0=NOT_FOUND");
}

static void one_endpoint_leads_to_the_others(void **state)
{
    struct rig *rig = *state;

    rebuild(rig, 1, (struct router_options){0});
    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    greet(rig, 0, PB__ROLE__STANDBY, 1, "n2");
    expect(rig, "close open 2 status");
    break_link(rig);
    expect(rig, "close open 1 status");
}

static void a_hint_may_name_a_new_address_but_not_nonsense(void **state)
{
    struct rig *rig = established(*state);
    struct call *call = submit(rig, ROUTE_READ);

    expect(rig, "stat");
    refuse_id(rig, call->attempts.id, CAIRN_NOT_ACTIVE, "unix:/tmp/socket");
    expect(rig, "close open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "stat");
    refuse_id(rig, call->attempts.id, CAIRN_NOT_ACTIVE, "node7:1");
    expect(rig, "close open 7 status");
}

static void a_client_outlasts_more_replacements_than_it_has_room_for(void **state)
{
    struct rig *rig = established(*state);
    struct call *call = submit(rig, ROUTE_READ);

    expect(rig, "stat");
    for (int node = NODES; node < 3 * MAX_ENDPOINTS; node++) {
        Pb__NodeStatus *status = status_of(rig, 0, PB__ROLE__ACTIVE, 10 + (uint64_t)node, "");
        char address[16];

        snprintf(address, sizeof address, "node%d:1", node);
        refuse_id(rig, call->attempts.id, CAIRN_NOT_ACTIVE, address);
        step(rig);
        assert_non_null(rig->work.open_link);
        assert_string_equal(rig->work.open_link, address);
        status->id = status->members[0]->id = status->members[0]->address = string_to_pb(address);
        status->n_members = 1;
        reply(rig, rig->last_id, PB__REPLY__RESULT_STATUS, status);
        expect(rig, "stat");
        answer(rig, call);
        step(rig);
        assert_string_equal(call->server, address);
        call = submit(rig, ROUTE_READ);
        expect(rig, "stat");
    }
}

static void stale_hints_do_not_make_it_spin(void **state)
{
    struct rig *rig = *state;

    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    greet(rig, 0, PB__ROLE__STANDBY, 1, "n1");
    expect(rig, "close open 1 status");
    greet(rig, 1, PB__ROLE__STANDBY, 1, "n0");
    expect(rig, "close open 2 status");
    greet(rig, 2, PB__ROLE__STANDBY, 1, "n1");
    expect(rig, "close");
    assert_int_equal(rig->work.step_at_ms, rig->now_ms + 1);
    expect_after(rig, 1, "open 1 status");
}

static void pauses_are_short_at_first_and_always_bounded(void **state)
{
    struct rig *rig = *state;
    struct call *call = submit(rig, ROUTE_READ);
    uint64_t start_ms = rig->now_ms;
    size_t attempts = 0;

    for (step(rig); rig->work.finished == NULL; step(rig)) {
        if (rig->work.open_link != NULL) {
            attempts++;
            break_link(rig);
            continue;
        }
        assert_in_range(rig->work.step_at_ms - rig->now_ms, 1,
                        rig->now_ms - start_ms < 2000 ? 12 : 375);
        rig->now_ms = rig->work.step_at_ms;
    }
    assert_int_equal(rig->now_ms - start_ms, TIMEOUT_MS);
    assert_in_range(attempts, 600, 1200);
    assert_int_equal(call->outcome.code, CAIRN_UNAVAILABLE);
}

static void an_unformatted_cluster_fails_calls_at_once(void **state)
{
    struct rig *rig = *state;
    struct call *call = submit(rig, ROUTE_WRITE);

    expect(rig, "open 0 status");
    greet(rig, 0, PB__ROLE__UNFORMATTED, 0, "");
    expect(rig, "close open 1 status");
    greet(rig, 1, PB__ROLE__UNFORMATTED, 0, "");
    expect(rig, "close open 2 status");
    greet(rig, 2, PB__ROLE__UNFORMATTED, 0, "");
    expect(rig, "close done 0=NOT_FORMATTED");
    assert_contains(message_of(rig, call), "cairn admin format");

    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
}

static void one_unformatted_endpoint_is_no_verdict(void **state)
{
    struct rig *rig = *state;

    rebuild(rig, 1, (struct router_options){0});
    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    greet(rig, 0, PB__ROLE__UNFORMATTED, 0, "");
    expect(rig, "close open 1 status");
}

/* Silence */

static void a_slow_active_is_kept_until_a_newer_one_is_named(void **state)
{
    struct rig *rig = established(*state);

    submit(rig, ROUTE_WRITE);
    expect(rig, "create#2 [s1 ack 1]");
    expect_after(rig, 99, "");
    expect_after(rig, 1, "probe 1 probe 2");
    answer_probe(rig, 1, 5, "n0");
    expect_after(rig, 50, "probe 1");
    answer_probe(rig, 1, 4, "n2");
    answer_probe(rig, 2, 6, "");
    expect_after(rig, 20000, "probe 1 probe 2");
    answer_probe(rig, 1, 6, "n2");
    expect(rig, "close open 2 status");
    greet_as_active(rig, 2, 6);
    expect(rig, "create#2 [s1 ack 1]");
}

static void a_frozen_first_endpoint_is_passed_over(void **state)
{
    struct rig *rig = *state;

    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    assert_int_equal(rig->work.step_at_ms, rig->now_ms + 100);
    expect_after(rig, 100, "probe 1 probe 2");
    answer_probe(rig, 2, 1, "n1");
    expect(rig, "close open 1 status");
}

static void a_probe_cannot_take_it_from_a_node_that_answers(void **state)
{
    struct rig *rig = established(*state);
    struct call *call = submit(rig, ROUTE_READ);

    expect(rig, "stat");
    expect_after(rig, 100, "probe 1 probe 2");
    answer(rig, call);
    answer_probe(rig, 1, 6, "n2");
    expect(rig, "done 1=OK");
}

/* A read waits at a candidate of epoch 6, and the other nodes have been asked. */
static struct rig *probing_past_a_candidate(struct rig *rig)
{
    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    greet(rig, 0, PB__ROLE__CANDIDATE, 6, "");
    expect(rig, "stat");
    expect_after(rig, 100, "probe 1 probe 2");
    return rig;
}

static void a_candidate_is_left_for_the_winner_of_its_epoch(void **state)
{
    struct rig *rig = probing_past_a_candidate(*state);

    answer_probe(rig, 1, 5, "n2");
    expect(rig, "");
    answer_probe(rig, 2, 6, "n1");
    expect(rig, "close open 1 status");
}

/* Nobody else need ever have heard of its epoch. */
static void a_candidate_is_left_for_an_active_of_any_epoch_that_answers(void **state)
{
    struct rig *rig = probing_past_a_candidate(*state);

    router_on_probe(
        rig->router, 2,
        &(struct outcome){.result = &status_of(rig, 2, PB__ROLE__ACTIVE, 5, "n2")->base}, 0);
    expect(rig, "close open 2 status");
}

/* Exactly once */

static void unanswered_writes_are_sent_again_in_order(void **state)
{
    struct rig *rig = established(*state);
    struct cairn_statistics statistics = {0};
    struct call *first = submit(rig, ROUTE_WRITE);
    struct call *second = submit(rig, ROUTE_WRITE);

    submit(rig, ROUTE_WRITE);
    expect(rig, "create#2 create#3 create#4 [s1 ack 1]");
    answer(rig, second);
    refuse(rig, first, CAIRN_OUTCOME_UNKNOWN);
    submit(rig, ROUTE_WRITE);
    expect(rig, "close open 1 status done 2=OK");
    greet_as_active(rig, 1, 6);
    expect(rig, "create#2 create#4 create#5 [s1 ack 1]");
    answer(rig, first);
    submit(rig, ROUTE_WRITE);
    expect(rig, "create#6 [s1 ack 3] done 1=OK");

    router_add_statistics(rig->router, &statistics);
    assert_int_equal(statistics.resends, 2);
    assert_int_equal(statistics.failovers, 1);
    assert_int_equal(statistics.sessions, 1);
}

static void the_deadline_tells_not_run_from_unknown(void **state)
{
    struct rig *rig = established(*state);
    struct call *unanswered = submit(rig, ROUTE_WRITE);
    struct call *refused = submit(rig, ROUTE_WRITE);

    submit(rig, ROUTE_WRITE);
    submit(rig, ROUTE_READ);
    expect(rig, "create#2 create#3 create#4 stat [s1 ack 1]");
    refuse(rig, refused, CAIRN_NOT_ACTIVE);
    submit(rig, ROUTE_WRITE);
    expect(rig, "close open 1 status");
    break_link(rig);
    expect(rig, "close open 2 status");
    expect_after(rig, TIMEOUT_MS,
                 "done 1=OUTCOME_UNKNOWN done 2=UNAVAILABLE done 3=UNAVAILABLE done 4=UNAVAILABLE "
                 "done 5=UNAVAILABLE");
    assert_contains(message_of(rig, unanswered), "may or may not");
    assert_contains(message_of(rig, refused),
                    "node0:1 (refused), node1:1 (Connection refused), node2:1 (no answer)");
}

static void a_refusal_does_not_settle_an_earlier_attempt(void **state)
{
    struct rig *rig = established(*state);
    struct call *first = submit(rig, ROUTE_WRITE);
    struct call *second = submit(rig, ROUTE_WRITE);

    expect(rig, "create#2 create#3 [s1 ack 1]");
    break_link(rig);
    expect(rig, "close open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "create#2 create#3 [s1 ack 1]");
    refuse(rig, first, CAIRN_UNAVAILABLE);
    expect(rig, "done 1=OUTCOME_UNKNOWN");
    refuse(rig, second, CAIRN_NOT_ACTIVE);
    expect_after(rig, TIMEOUT_MS, "close done 2=OUTCOME_UNKNOWN");
}

static void an_abandoned_write_is_acknowledged_and_its_late_reply_ignored(void **state)
{
    struct rig *rig = established(*state);
    struct call stale = *submit(rig, ROUTE_WRITE);

    expect(rig, "create#2 [s1 ack 1]");
    stale.attempts.id = rig->last_id;
    expect_after(rig, TIMEOUT_MS, "done 1=OUTCOME_UNKNOWN");
    answer(rig, &stale);
    submit(rig, ROUTE_WRITE);
    expect(rig, "create#3 [s1 ack 2]");
}

/* Loses the link with a write in flight. Returns a second write, which only the new active gets. */
static struct call *submit_during_failover(struct rig *rig)
{
    expect(rig, "create#2 [s1 ack 1]");
    break_link(rig);
    struct call *fresh = submit(rig, ROUTE_WRITE);
    expect(rig, "close open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "create#2 create#3 [s1 ack 1]");
    return fresh;
}

static void only_writes_that_cannot_have_run_move_to_a_new_session(void **state)
{
    struct rig *rig = established(*state);
    struct call *in_doubt = submit(rig, ROUTE_WRITE);
    struct call *fresh = submit_during_failover(rig);

    refuse(rig, fresh, CAIRN_UNKNOWN_SESSION);
    submit(rig, ROUTE_WRITE);
    expect(rig, "");
    refuse(rig, in_doubt, CAIRN_UNKNOWN_SESSION);
    expect(rig, "close done 1=OUTCOME_UNKNOWN");
    expect_after(rig, 1, "open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "open_session");
    grant_session(rig, "s2");
    expect(rig, "create#1 create#2 [s2 ack 0]");
}

static void an_idle_session_is_replaced_before_it_can_expire(void **state)
{
    struct rig *rig = established(*state);

    rig->now_ms += 6 * 60 * 1000;
    submit(rig, ROUTE_WRITE);
    expect(rig, "open_session");
    grant_session(rig, "s2");
    expect(rig, "create#1 [s2 ack 0]");
}

static void an_idle_session_is_kept_while_an_abandoned_write_could_run(void **state)
{
    struct rig *rig = established(*state);

    submit(rig, ROUTE_WRITE);
    expect(rig, "create#2 [s1 ack 1]");
    break_link(rig);
    expect_after(rig, 6 * 60 * 1000, "close done 1=OUTCOME_UNKNOWN");
    submit(rig, ROUTE_WRITE);
    expect(rig, "open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "create#3 [s1 ack 2]");
}

static void a_refused_session_fails_writes_but_not_reads(void **state)
{
    struct rig *rig = *state;

    submit(rig, ROUTE_WRITE);
    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    greet_as_active(rig, 0, 1);
    expect(rig, "open_session");
    refuse_id(rig, rig->last_id, CAIRN_LIMIT_EXCEEDED, "");
    expect(rig, "stat done 0=LIMIT_EXCEEDED");
}

static void an_unordered_link_carries_one_write_at_a_time(void **state)
{
    struct rig *rig = *state;

    rebuild(rig, NODES, (struct router_options){.unordered = true});
    struct call *first = submit(established(rig), ROUTE_WRITE);
    submit(rig, ROUTE_READ);
    submit(rig, ROUTE_WRITE);
    expect(rig, "create#2 stat [s1 ack 1]");
    expect(rig, "");
    answer(rig, first);
    expect(rig, "create#3 [s1 ack 2] done 1=OK");
}

static void an_aged_link_is_drained_before_it_is_replaced(void **state)
{
    struct rig *rig = established(*state);
    struct call *first = submit(rig, ROUTE_WRITE);

    expect(rig, "create#2 [s1 ack 1]");
    router_on_link_aged(rig->router);
    submit(rig, ROUTE_WRITE);
    expect(rig, "");
    answer(rig, first);
    expect(rig, "close open 0 status done 1=OK");
}

static void senseless_replies_end_the_link(void **state)
{
    struct rig *rig = established(*state);
    struct call *call = submit(rig, ROUTE_READ);

    expect(rig, "stat");
    refuse_id(rig, call->attempts.id + 1, CAIRN_NOT_FOUND, "");
    expect(rig, "close open 1 status");
    greet_as_active(rig, 1, 6);
    expect(rig, "stat");
    reply(rig, call->attempts.id, PB__REPLY__RESULT_WRITTEN,
          new_message(rig, &pb__written__descriptor));
    expect(rig, "close open 2 status");
    greet_as_active(rig, 2, 7);
    expect(rig, "stat");
    refuse(rig, call, CAIRN_OK);
    expect(rig, "close");
}

/* Bounds */

static void batches_and_the_window_are_bounded(void **state)
{
    struct rig *rig = established(*state);
    size_t sent = 0;

    for (size_t i = 0; i < 10000; i++)
        submit(rig, ROUTE_READ);
    for (step(rig); rig->work.batch.count > 0; step(rig)) {
        assert_int_equal(rig->work.batch.count, BATCH_USUAL_REQUESTS);
        sent += rig->work.batch.count;
    }
    assert_int_equal(sent, 8192);
    assert_false(rig->work.eager);
    answer(rig, &rig->calls[1]);
    expect(rig, "stat done 1=OK");
}

static void batches_are_split_by_bytes(void **state)
{
    struct rig *rig = established(*state);
    const size_t sizes[] = {100 * KIB, 100 * KIB, 100 * KIB, REQUEST_MAX_BYTES, 1};

    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        submit(rig, ROUTE_READ)->body.size = sizes[i];
    expect(rig, "stat stat");
    expect(rig, "stat");
    expect(rig, "stat");
    expect(rig, "stat");
}

static void a_trickle_of_calls_gathers_while_the_node_is_busy(void **state)
{
    struct rig *rig = established(*state);

    for (int i = 0; i < 4; i++) {
        assert_true(rig->work.eager);
        submit(rig, ROUTE_READ);
        expect(rig, "stat");
    }
    assert_false(rig->work.eager);
    submit(rig, ROUTE_READ);
    submit(rig, ROUTE_READ);
    expect(rig, "");
    assert_int_equal(rig->work.step_at_ms, rig->now_ms + 1);
    expect_after(rig, 1, "stat stat");
}

static void a_node_that_is_behind_gets_one_batch_for_each_that_it_answers(void **state)
{
    struct rig *rig = established(*state);
    struct call *first = &rig->calls[rig->call_count];

    for (int i = 0; i < 4; i++) {
        submit(rig, ROUTE_READ);
        expect(rig, "stat");
    }
    answer(rig, first);
    submit(rig, ROUTE_READ);
    expect(rig, "stat done 1=OK");
    submit(rig, ROUTE_READ);
    expect(rig, "");
    expect_after(rig, 1, "stat");
}

static void sequences_stay_within_reach_of_the_oldest_write(void **state)
{
    struct rig *rig = established(*state);
    struct call *stuck = submit(rig, ROUTE_WRITE);

    expect(rig, "create#2 [s1 ack 1]");
    for (size_t i = 1; i < SESSION_MAX_UNACKNOWLEDGED; i++) {
        struct call *call = submit(rig, ROUTE_WRITE);
        router_step(rig->router, rig->now_ms, &rig->work);
        assert_int_equal(rig->work.batch.count, 1);
        answer(rig, call);
    }
    submit(rig, ROUTE_WRITE);
    expect(rig, "done 65536=OK");
    answer(rig, stuck);
    expect(rig, "create#65538 [s1 ack 65537] done 1=OK");
}

/* Closing */

static void overload(struct rig *rig, uint64_t id, uint32_t delay_ms)
{
    Pb__Error *error = new_message(rig, &pb__error__descriptor);

    error->code = PB__CODE__UNAVAILABLE;
    error->message = string_to_pb("n0 is overloaded");
    error->retry_after_ms = delay_ms;
    reply(rig, id, PB__REPLY__RESULT_ERROR, error);
}

static void after_overload_the_rest_go_to_the_same_node_in_order(void **state)
{
    struct rig *rig = established(*state);
    struct call *taken = submit(rig, ROUTE_WRITE);
    struct call *refused = submit(rig, ROUTE_WRITE);
    struct call *read = submit(rig, ROUTE_READ);

    expect(rig, "create#2 create#3 stat [s1 ack 1]");
    overload(rig, refused->attempts.id, 80);
    overload(rig, read->attempts.id, 80);
    submit(rig, ROUTE_WRITE);
    expect(rig, "");
    answer(rig, taken);
    expect_after(rig, 10, "close done 1=OK");
    assert_int_equal(rig->work.step_at_ms, rig->now_ms + 70);
    expect_after(rig, 69, "");
    expect_after(rig, 1, "open 0 status");
    greet_as_active(rig, 0, 5);
    expect(rig, "create#3 stat create#4 [s1 ack 2]");
}

static void overload_is_an_error_only_at_the_deadline(void **state)
{
    struct rig *rig = established(*state);
    struct call *in_doubt = submit(rig, ROUTE_WRITE);
    struct call *never_run = submit_during_failover(rig);

    overload(rig, in_doubt->attempts.id, UINT32_MAX);
    overload(rig, never_run->attempts.id, UINT32_MAX);
    expect(rig, "close");
    assert_int_equal(rig->work.step_at_ms, rig->now_ms + 10000);
    expect_after(rig, TIMEOUT_MS, "done 1=OUTCOME_UNKNOWN done 2=UNAVAILABLE");
    assert_string_equal(message_of(rig, never_run), "n0 is overloaded");
}

/* The node says so `left_ms` before the read's deadline, and is not heard again. */
static struct call *time_out_unreported(struct rig *rig, uint64_t left_ms)
{
    struct call *read = submit(rig, ROUTE_READ);
    Pb__Error *error = new_message(rig, &pb__error__descriptor);

    expect_after(rig, TIMEOUT_MS - left_ms, "stat");
    error->code = PB__CODE__UNAVAILABLE;
    error->reason = PB__REASON__NOT_REPLICATED;
    error->message = string_to_pb("no DataNode has reported");
    reply(rig, read->attempts.id, PB__REPLY__RESULT_ERROR, error);
    expect(rig, "close open 1 status");
    rig->now_ms += left_ms;
    assert_contains(step(rig), "done 1=UNAVAILABLE");
    return read;
}

static void a_read_that_waits_in_vain_for_datanodes_says_so(void **state)
{
    struct rig *rig = established(*state);
    struct call *read = time_out_unreported(rig, 300);

    assert_string_equal(message_of(rig, read), "no DataNode has reported");
    assert_int_equal(read->outcome.reason, CAIRN_NOT_REPLICATED);
}

static void but_not_once_the_nodes_have_fallen_silent(void **state)
{
    struct rig *rig = established(*state);
    struct call *read = time_out_unreported(rig, 10000);

    assert_contains(message_of(rig, read), "no active node answered");
    assert_int_equal(read->outcome.reason, CAIRN_NO_REASON);
}

static void a_node_that_is_too_busy_to_greet_is_passed_over(void **state)
{
    struct rig *rig = *state;

    submit(rig, ROUTE_READ);
    expect(rig, "open 0 status");
    overload(rig, rig->last_id, 200);
    expect(rig, "close");
    expect_after(rig, 200, "open 1 status");
}

static void closing_ends_the_session(void **state)
{
    struct rig *rig = established(*state);

    router_on_close(rig->router, rig->now_ms);
    expect(rig, "close_session");
    assert_false(router_is_closed(rig->router));
    reply(rig, rig->last_id, PB__REPLY__RESULT_WRITTEN, new_message(rig, &pb__written__descriptor));
    assert_true(router_is_closed(rig->router));
}

static void closing_does_not_wait_long_for_a_silent_node(void **state)
{
    struct rig *rig = established(*state);

    router_on_close(rig->router, rig->now_ms);
    expect(rig, "close_session");
    expect_after(rig, 50, "");
    assert_true(router_is_closed(rig->router));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_idle_router_does_nothing),
        TEST(reads_need_no_session),
        TEST(one_endpoint_leads_to_the_others),
        TEST(a_hint_may_name_a_new_address_but_not_nonsense),
        TEST(a_client_outlasts_more_replacements_than_it_has_room_for),
        TEST(stale_hints_do_not_make_it_spin),
        TEST(pauses_are_short_at_first_and_always_bounded),
        TEST(an_unformatted_cluster_fails_calls_at_once),
        TEST(one_unformatted_endpoint_is_no_verdict),
        TEST(a_slow_active_is_kept_until_a_newer_one_is_named),
        TEST(a_frozen_first_endpoint_is_passed_over),
        TEST(a_probe_cannot_take_it_from_a_node_that_answers),
        TEST(a_candidate_is_left_for_the_winner_of_its_epoch),
        TEST(a_candidate_is_left_for_an_active_of_any_epoch_that_answers),
        TEST(unanswered_writes_are_sent_again_in_order),
        TEST(the_deadline_tells_not_run_from_unknown),
        TEST(a_refusal_does_not_settle_an_earlier_attempt),
        TEST(an_abandoned_write_is_acknowledged_and_its_late_reply_ignored),
        TEST(only_writes_that_cannot_have_run_move_to_a_new_session),
        TEST(an_idle_session_is_replaced_before_it_can_expire),
        TEST(an_idle_session_is_kept_while_an_abandoned_write_could_run),
        TEST(a_refused_session_fails_writes_but_not_reads),
        TEST(an_unordered_link_carries_one_write_at_a_time),
        TEST(an_aged_link_is_drained_before_it_is_replaced),
        TEST(senseless_replies_end_the_link),
        TEST(batches_and_the_window_are_bounded),
        TEST(batches_are_split_by_bytes),
        TEST(a_trickle_of_calls_gathers_while_the_node_is_busy),
        TEST(a_node_that_is_behind_gets_one_batch_for_each_that_it_answers),
        TEST(sequences_stay_within_reach_of_the_oldest_write),
        TEST(after_overload_the_rest_go_to_the_same_node_in_order),
        TEST(overload_is_an_error_only_at_the_deadline),
        TEST(a_read_that_waits_in_vain_for_datanodes_says_so),
        TEST(but_not_once_the_nodes_have_fallen_silent),
        TEST(a_node_that_is_too_busy_to_greet_is_passed_over),
        TEST(closing_ends_the_session),
        TEST(closing_does_not_wait_long_for_a_silent_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
