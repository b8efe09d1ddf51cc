/* The calls on the whole cluster, against mock nodes. */
#include "tests/client/fixture.h"

static void status_finds_every_member_from_one_endpoint(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    fixture_reopen(f, (struct cairn_options){.endpoints = mock_address(f->mock, 2)});
    assert_ok(cairn_cluster_status(f->client, &report, &f->err), &f->err);
    assert_int_equal(report->count, MOCK_NODES);
    assert_string_equal(report->nodes[0].id, "n1");
    assert_string_equal(report->nodes[1].address, mock_address(f->mock, 1));
    assert_int_equal(report->nodes[0].status->role, CAIRN_ACTIVE);
    assert_string_equal(cairn_role_name(report->nodes[2].status->role), "standby");
    assert_string_equal(report->nodes[2].status->active_id, "n1");
    cairn_free(report);
}

static void status_reports_the_nodes_that_do_not_answer(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, nodes[0].frozen, true);
    MOCK_SET(f->mock, nodes[1].down, true);
    assert_ok(cairn_cluster_status(f->client, &report, &f->err), &f->err);
    assert_string_equal(report->nodes[0].id, "n1");
    assert_null(report->nodes[0].status);
    assert_string_equal(report->nodes[0].error.message, "no answer");
    assert_int_equal(report->nodes[1].error.code, CAIRN_UNAVAILABLE);
    assert_int_equal(report->nodes[2].error.code, CAIRN_OK);
    cairn_free(report);

    MOCK_SET(f->mock, nodes[2].down, true);
    assert_int_equal(cairn_cluster_status(f->client, &report, &f->err), CAIRN_UNAVAILABLE);
    assert_null(report);
    assert_contains(f->err.message, mock_address(f->mock, 2));
}

static void the_pool_keeps_to_its_limits(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    fixture_reopen(f, (struct cairn_options){.pool = {.max_open = 2, .max_idle = 1}});
    assert_ok(cairn_cluster_status(f->client, &report, &f->err), &f->err);
    assert_non_null(report->nodes[2].status);
    cairn_free(report);

    struct cairn_pool_statistics pool = fixture_statistics(f).pool;
    assert_int_equal(pool.opened, 3);
    assert_int_equal(pool.waits, 1);
    assert_int_equal(pool.closed_idle, 2);
    assert_true(pool.open == 1 && pool.idle == 1);
}

static void format_needs_every_node_and_works_once(void **state)
{
    struct fixture *f = *state;
    struct cairn_node_status *status;

    MOCK_SET(f->mock, formatted, false);
    MOCK_SET(f->mock, nodes[1].down, true);
    fixture_reopen(f, (struct cairn_options){.timeout_ms = 1000});
    assert_int_equal(cairn_cluster_format(f->client, &status, &f->err), CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, "n2 at");
    assert_false(mock_peek(f->mock).formatted);

    MOCK_SET(f->mock, nodes[1].down, false);
    fixture_reopen(f, (struct cairn_options){.endpoints = mock_address(f->mock, 2)});
    assert_ok(cairn_cluster_format(f->client, &status, &f->err), &f->err);
    assert_string_equal(status->id, "n1");
    cairn_free(status);
    assert_int_equal(cairn_cluster_format(f->client, &status, &f->err), CAIRN_WRONG_STATE);
    assert_null(status);
}

static void a_checkpoint_holds_the_highest_applied_txid(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, txid, 50);
    MOCK_SET(f->mock, nodes[1].lag, 20);
    assert_ok(cairn_cluster_checkpoint(f->client, "n2", &report, &f->err), &f->err);
    assert_int_equal(report->count, 1);
    assert_int_equal(report->nodes[0].status->checkpoint_txid, 50);
    assert_int_equal(mock_peek(f->mock).nodes[0].checkpoint_txid, 0);
    cairn_free(report);

    assert_int_equal(cairn_cluster_checkpoint(f->client, "n9", &report, &f->err),
                     CAIRN_INVALID_ARGUMENT);
    assert_null(report);
}

static void one_node_down_fails_a_checkpoint_but_not_the_others(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, txid, 50);
    MOCK_SET(f->mock, nodes[1].down, true);
    assert_int_equal(cairn_cluster_checkpoint(f->client, NULL, &report, &f->err),
                     CAIRN_UNAVAILABLE);
    assert_contains(f->err.message, "n2 at");
    assert_int_equal(report->nodes[2].status->checkpoint_txid, 50);
    cairn_free(report);
}

static void verify_tries_a_fresh_txid_when_one_is_too_old(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, txid, 50);
    MOCK_SET(f->mock, nodes[0].lag, 20);
    MOCK_SET(f->mock, nodes[2].stale_digests, 2);
    assert_ok(cairn_cluster_verify(f->client, &report, &f->err), &f->err);
    for (size_t i = 0; i < MOCK_NODES; i++)
        assert_int_equal(report->nodes[i].digest.txid, 50);
    cairn_free(report);
}

static void verify_names_the_node_that_differs(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, nodes[2].digest, 99);
    assert_int_equal(cairn_cluster_verify(f->client, &report, &f->err), CAIRN_DAMAGED);
    assert_contains(f->err.message, "n3 at");
    assert_int_equal(report->nodes[0].error.code, CAIRN_OK);
    cairn_free(report);

    MOCK_SET(f->mock, nodes[0].down, true);
    assert_int_equal(cairn_cluster_verify(f->client, &report, &f->err), CAIRN_DAMAGED);
    assert_int_equal(report->nodes[1].error.code, CAIRN_DAMAGED);
    assert_int_equal(report->nodes[2].error.code, CAIRN_DAMAGED);
    cairn_free(report);
}

static void a_node_that_cannot_be_compared_is_no_pass(void **state)
{
    struct fixture *f = *state;
    struct cairn_report *report;

    MOCK_SET(f->mock, nodes[1].stale_digests, 100);
    assert_int_equal(cairn_cluster_verify(f->client, &report, &f->err), CAIRN_UNAVAILABLE);
    cairn_free(report);
    MOCK_SET(f->mock, nodes[1].down, true);
    assert_int_equal(cairn_cluster_verify(f->client, &report, &f->err), CAIRN_UNAVAILABLE);
    cairn_free(report);
}

static void a_failover_whose_reply_is_lost_happens_once(void **state)
{
    struct fixture *f = *state;
    struct cairn_node_status *status;

    MOCK_SET(f->mock, txid, 50);
    MOCK_SET(f->mock, nodes[1].lag, 1);
    MOCK_SET(f->mock, break_after, 1);
    assert_ok(cairn_cluster_failover(f->client, NULL, &status, &f->err), &f->err);
    assert_string_equal(status->active_id, "n3");
    assert_int_equal(mock_peek(f->mock).failovers, 1);
    cairn_free(status);
}

static void a_failover_needs_a_standby(void **state)
{
    struct fixture *f = *state;
    struct cairn_node_status *status;

    MOCK_SET(f->mock, nodes[1].down, true);
    MOCK_SET(f->mock, nodes[2].down, true);
    assert_int_equal(cairn_cluster_failover(f->client, NULL, &status, &f->err), CAIRN_WRONG_STATE);
    assert_null(status);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(status_finds_every_member_from_one_endpoint),
        TEST(status_reports_the_nodes_that_do_not_answer),
        TEST(the_pool_keeps_to_its_limits),
        TEST(format_needs_every_node_and_works_once),
        TEST(a_checkpoint_holds_the_highest_applied_txid),
        TEST(one_node_down_fails_a_checkpoint_but_not_the_others),
        TEST(verify_tries_a_fresh_txid_when_one_is_too_old),
        TEST(verify_names_the_node_that_differs),
        TEST(a_node_that_cannot_be_compared_is_no_pass),
        TEST(a_failover_whose_reply_is_lost_happens_once),
        TEST(a_failover_needs_a_standby),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
