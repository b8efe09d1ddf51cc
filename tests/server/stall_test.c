/* A disk that hangs. */
#include "tests/server/calm.h"

static bool has_other_active(struct machine *machine)
{
    const struct machine *active = simulation_active(machine->simulation);

    return active != NULL && active != machine;
}

static void assert_gives_way_until_it_recovers(struct trial *trial, enum lane lane)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *stalled = simulation->machines;

    calm_idle(simulation, 2000);
    stalled->stalled_until_ms[lane] = UINT64_MAX;
    calm_fill(stalled, "/before", 1);
    calm_idle(simulation, STALL_MS / 2);
    assert_ptr_equal(simulation_active(simulation), stalled);
    calm_await(simulation, has_other_active(stalled));

    struct machine *successor = simulation_active(simulation);
    Pb__Request *hand_back = REQUEST(trial, FAILOVER);
    hand_back->failover->to = string_to_pb("n1");
    calm_do(successor, stat_request(trial, "/before/0"));
    calm_fill(successor, "/after", 1);
    assert_int_equal(reply_code(calm_call(successor, hand_back)), CAIRN_WRONG_STATE);

    stalled->stalled_until_ms[lane] = 0;
    calm_do(successor, hand_back);
    calm_fill(stalled, "/recovered", 1);
    simulation_close(simulation);
}

static void an_active_whose_sync_hangs_gives_way(struct trial *trial)
{
    assert_gives_way_until_it_recovers(trial, LANE_LOG);
}

static void an_active_whose_flush_hangs_gives_way(struct trial *trial)
{
    assert_gives_way_until_it_recovers(trial, LANE_FLUSH);
}

static void a_stalled_standby_stands_in_no_election(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    simulation->machines[1].stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    calm_fill(simulation->machines, "/a", 1);
    calm_idle(simulation, 2 * STALL_MS);
    calm_stop(simulation->machines);
    calm_await(simulation, simulation_active(simulation) != NULL);
    assert_ptr_equal(simulation_active(simulation), &simulation->machines[2]);
    simulation_close(simulation);
}

static void an_active_stays_if_the_standbys_hang_too(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    calm_idle(simulation, 2000);
    simulation->machines[1].stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    simulation->machines[2].stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    calm_fill(simulation->machines, "/a", 1);
    calm_idle(simulation, 2000);
    simulation->machines[0].stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    calm_fill(simulation->machines, "/b", 1);
    calm_idle(simulation, 3 * STALL_MS);
    assert_ptr_equal(simulation_active(simulation), simulation->machines);
    simulation_close(simulation);
}

static enum cairn_code code_of_last_reply(struct connection *connection)
{
    enum cairn_code code = CAIRN_OK;

    for (const Pb__Reply *reply; (reply = connection_take(connection)) != NULL;)
        code = reply_code(reply);
    return code;
}

static void a_standby_that_stops_applying_sends_its_watchers_away(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *standby = &simulation->machines[1];
    Pb__Batch *watch = batch_of(trial, PATH_REQUEST(trial, WATCH, "/"));
    struct connection connection;

    calm_idle(simulation, 2000);
    watch->standby = true;
    connection_open(&connection, &standby->server);
    assert_ok(connection_send(&connection, watch), &trial->err);
    calm_idle(simulation, 15000);
    assert_int_equal(connection.caller.unanswered, 1);

    standby->stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    for (int i = 0; !store_is_full(standby->server.node->storage.store); i++) {
        assert_true(i < 100);
        calm_fill(simulation->machines, trial_format(trial, "/%d", i), 50);
    }
    calm_fill(simulation->machines, "/missed", 1);
    calm_await(simulation, connection.caller.unanswered == 0);
    assert_int_equal(code_of_last_reply(&connection), CAIRN_NOT_ACTIVE);
    connection_close(&connection);
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(an_active_whose_sync_hangs_gives_way, 3),
        PROPERTY(an_active_whose_flush_hangs_gives_way, 3),
        PROPERTY(a_stalled_standby_stands_in_no_election, 3),
        EXAMPLE(an_active_stays_if_the_standbys_hang_too),
        EXAMPLE(a_standby_that_stops_applying_sends_its_watchers_away),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
