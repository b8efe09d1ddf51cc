/* Changing the members of a cluster in fair weather, and who is left active. */
#include "server/node/vitals.h"
#include "tests/server/calm.h"

enum {
    N1,
    N2,
    N3,
    N4,
    N5
};

#define LEASE_MS 600

static struct machine *await_active(struct simulation *simulation)
{
    calm_await(simulation, simulation_active(simulation) != NULL);
    return simulation_active(simulation);
}

static void await_active_at(struct simulation *simulation, int index)
{
    calm_await(simulation, simulation_active(simulation) == &simulation->machines[index]);
}

static Pb__Request *add_request(struct simulation *simulation, int index, Pb__Duty duty,
                                const char *replaces)
{
    const struct node_config *node = &simulation->config->nodes[index];
    Pb__Request *request = REQUEST(simulation->trial, ADD_MEMBER);

    request->add_member->id = string_to_pb(node->id);
    request->add_member->address = string_to_pb(node->client_address);
    request->add_member->peer_address = string_to_pb(node->peer_address);
    request->add_member->duty = duty;
    request->add_member->replaces = string_to_pb(replaces);
    return request;
}

static void add(struct simulation *simulation, int index, Pb__Duty duty, const char *replaces)
{
    calm_do(await_active(simulation), add_request(simulation, index, duty, replaces));
}

static Pb__Request *maintenance_request(struct trial *trial, const char *id, bool on)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_MAINTENANCE, id);

    request->set_maintenance->on = on;
    return request;
}

static Pb__Request *read_only_request(struct trial *trial, bool on)
{
    Pb__Request *request = REQUEST(trial, SET_READ_ONLY);

    request->set_read_only->on = on;
    return request;
}

static void assert_refuses(struct simulation *simulation, Pb__Request *request,
                           enum cairn_code code, const char *words)
{
    const Pb__Reply *reply = calm_call(await_active(simulation), request);

    assert_string_equal(code_name(reply_code(reply)), code_name(code));
    assert_contains(text_of(simulation->trial, reply->error->message), words);
}

/* By the active's committed list: a letter for each machine. V votes, v is yet to, o is an
 * observer, s is a spare, and - is no member. */
static bool members_are(struct simulation *simulation, const char *expected)
{
    const struct machine *active = simulation_active(simulation);
    char actual[MAX_MACHINES + 1] = "";

    if (active == NULL || !replica_may_amend(&active->server.node->replica))
        return false;
    const struct membership *membership = replica_membership(&active->server.node->replica);
    FOR_EACH_MACHINE (simulation, machine) {
        int seat = machine_seat(&active->server.roster, machine);
        const char *letter = "-";

        if (membership_has(membership, seat))
            letter =
                membership_votes(membership, seat) ? "V" : &"vos"[membership->members[seat].duty];
        actual[machine->index] = *letter;
    }
    return strcmp(actual, expected) == 0;
}

static Pb__Role role_of(struct machine *machine)
{
    return calm_do(machine, REQUEST(machine->simulation->trial, STATUS))->status->role;
}

static enum cairn_code read_on_standby(struct machine *machine, const char *path)
{
    struct trial *trial = machine->simulation->trial;
    Pb__Batch *batch = batch_of(trial, stat_request(trial, path));
    struct connection connection;

    batch->standby = true;
    connection_open(&connection, &machine->server);
    assert_ok(connection_send(&connection, batch), &trial->err);
    calm_await(machine->simulation, connection.arrivals != NULL);
    enum cairn_code code = reply_code(connection_take(&connection));
    connection_close(&connection);
    return code;
}

static const Pb__Failover *last_failover(struct simulation *simulation)
{
    const Pb__Failovers *all =
        calm_do(await_active(simulation), REQUEST(simulation->trial, HISTORY))->failovers;

    assert_true(all->n_failovers > 0);
    return all->failovers[all->n_failovers - 1];
}

static void assert_last_failover(struct simulation *simulation, const char *from,
                                 Pb__Failover__Cause cause)
{
    const Pb__Failover *failover = last_failover(simulation);

    assert_string_equal(text_of(simulation->trial, failover->from), from);
    assert_string_equal(text_of(simulation->trial, failover->to),
                        machine_name(await_active(simulation)));
    assert_string_equal(cause_text(failover->cause).name, cause_text(cause).name);
}

/* Adding and removing */

static void a_new_node_counts_for_nothing_until_it_has_caught_up(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    calm_fill(machines, "/before", 5);
    add(simulation, N4, PB__DUTY__DUTY_OBSERVER, "");
    calm_await(simulation, role_of(&machines[N4]) == PB__ROLE__OBSERVER);
    machines[N4].stalled_until_ms[LANE_LOG] = UINT64_MAX;
    add(simulation, N4, PB__DUTY__DUTY_VOTER, "");
    calm_stop(&machines[N3]);
    calm_idle(simulation, 3 * LEASE_MS);
    assert_true(members_are(simulation, "VVVv-"));
    calm_fill(machines, "/on-two-of-three", 1);

    machines[N4].stalled_until_ms[LANE_LOG] = 0;
    calm_await(simulation, members_are(simulation, "VVVV-"));
    assert_int_equal(read_on_standby(&machines[N4], "/before/4"), CAIRN_OK);
    simulation_close(simulation);
}

static void no_second_change_is_made_before_the_first_has_committed(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;
    const struct replica *replica = &machines->server.node->replica;
    Pb__Batch *both = new_batch(trial, 2);
    struct connection connection;

    calm_idle(simulation, LEASE_MS);
    machines[N2].stalled_until_ms[LANE_LOG] = machines[N3].stalled_until_ms[LANE_LOG] = UINT64_MAX;
    batch_add(both, add_request(simulation, N4, PB__DUTY__DUTY_VOTER, ""));
    batch_add(both, add_request(simulation, N5, PB__DUTY__DUTY_VOTER, ""));
    connection_open(&connection, &machines->server);
    assert_ok(connection_send(&connection, both), &trial->err);
    calm_idle(simulation, 2 * LEASE_MS);
    assert_int_equal(seat_count(replica_membership(replica)->nodes), 4);
    assert_int_equal(seat_count(replica_membership(replica)->voters), 3);

    machines[N2].stalled_until_ms[LANE_LOG] = 0;
    calm_await(simulation, members_are(simulation, "VVVVV"));
    simulation_close(simulation);
}

static void every_founder_can_be_replaced_and_the_namespace_stays(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    calm_fill(machines, "/kept", 3);
    add(simulation, N5, PB__DUTY__DUTY_VOTER, "n1");
    calm_await(simulation, members_are(simulation, "-VV-V"));
    assert_last_failover(simulation, "n1", CAUSE(REMOVAL));
    calm_await(simulation, role_of(machines) == PB__ROLE__REMOVED);

    calm_stop(&machines[N2]);
    add(simulation, N4, PB__DUTY__DUTY_VOTER, "n2");
    calm_await(simulation, members_are(simulation, "--VVV"));
    calm_stop(&machines[N3]);
    calm_do(await_active(simulation), PATH_REQUEST(trial, REMOVE_MEMBER, "n3"));
    calm_do(await_active(simulation), stat_request(trial, "/kept/2"));

    add(simulation, N1, PB__DUTY__DUTY_VOTER, "");
    calm_await(simulation, members_are(simulation, "V--VV"));
    assert_int_equal(read_on_standby(machines, "/kept/2"), CAIRN_OK);
    simulation_close(simulation);
}

static void a_replacement_that_never_came_is_replaced_in_turn(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);

    calm_stop(&simulation->machines[N4]);
    add(simulation, N4, PB__DUTY__DUTY_VOTER, "n2");
    add(simulation, N5, PB__DUTY__DUTY_VOTER, "n4");
    calm_await(simulation, members_are(simulation, "V-V-V"));
    simulation_close(simulation);
}

/* With its removal in its log it would have no vote, and too long a log to vote for the other. */
static void a_removal_that_is_lost_leaves_a_cluster_that_can_elect(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;
    struct connection connection;

    calm_do(machines, PATH_REQUEST(trial, REMOVE_MEMBER, "n3"));
    machines[N1].stalled_until_ms[LANE_LOG] = UINT64_MAX;
    connection_open(&connection, &machines->server);
    assert_ok(
        connection_send(&connection, batch_of(trial, PATH_REQUEST(trial, REMOVE_MEMBER, "n2"))),
        &trial->err);
    calm_idle(simulation, LEASE_MS / 2);
    assert_true(replica_is_alone(&machines->server.node->replica));
    machine_crash(machines, true, 0);
    machines[N1].stalled_until_ms[LANE_LOG] = 0;
    calm_await(simulation, members_are(simulation, "VV---"));
    simulation_close(simulation);
}

static void a_change_that_would_lose_the_majority_is_refused(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    calm_stop(&machines[N3]);
    calm_idle(simulation, LEASE_MS);
    assert_refuses(simulation, PATH_REQUEST(trial, REMOVE_MEMBER, "n2"), CAIRN_WRONG_STATE,
                   "no majority");
    assert_refuses(simulation, PATH_REQUEST(trial, REMOVE_MEMBER, "n1"), CAIRN_WRONG_STATE,
                   "no majority");
    assert_refuses(simulation, maintenance_request(trial, "n2", true), CAIRN_WRONG_STATE,
                   "no majority");
    calm_do(machines, PATH_REQUEST(trial, REMOVE_MEMBER, "n3"));
    calm_do(machines, PATH_REQUEST(trial, REMOVE_MEMBER, "n2"));
    assert_refuses(simulation, PATH_REQUEST(trial, REMOVE_MEMBER, "n1"), CAIRN_WRONG_STATE,
                   "no majority");

    /* The one that is left needs no controller. */
    machines->controller_paused_until_ms = UINT64_MAX;
    machine_crash(machines, false, 0);
    calm_await(simulation, members_are(simulation, "V----"));
    simulation_close(simulation);
}

static void a_node_in_maintenance_is_not_counted_on(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    calm_do(machines, maintenance_request(trial, "n3", true));
    assert_refuses(simulation, PATH_REQUEST(trial, REMOVE_MEMBER, "n2"), CAIRN_WRONG_STATE,
                   "no majority");

    /* Whoever asks again is about to stop it. */
    calm_stop(&machines[N2]);
    calm_idle(simulation, LEASE_MS);
    assert_refuses(simulation, maintenance_request(trial, "n3", true), CAIRN_WRONG_STATE,
                   "no majority");
    simulation_close(simulation);
}

static void mistaken_additions_are_refused(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    const struct {
        const char *id, *address, *replaces;
        Pb__Duty duty;
        enum cairn_code code;
        const char *words;
    } cases[] = {
        {"n 4", "a:1", "", 0, CAIRN_INVALID_ARGUMENT, "cannot be the id"},
        {"n4", "a", "", 0, CAIRN_INVALID_ARGUMENT, "\"a\""},
        {"n4", "a:1", "", 3, CAIRN_INVALID_ARGUMENT, "no such duty"},
        {"N2", "a:1", "", 0, CAIRN_EXISTS, "has a node n2"},
        {"n4", "N2.invalid:2", "", 0, CAIRN_EXISTS, "an address of n2"},
        {"n4", "n4.invalid:2", "", 0, CAIRN_INVALID_ARGUMENT, "another for its peers"},
        {"n2", "a:1", "", 0, CAIRN_EXISTS, "a member already"},
        {"n4", "a:1", "n9", 0, CAIRN_INVALID_ARGUMENT, "no node \"n9\""},
        {"n4", "a:1", "n2", PB__DUTY__DUTY_SPARE, CAIRN_INVALID_ARGUMENT, "only a voter"},
        {"n2", "a:1", "n2", 0, CAIRN_INVALID_ARGUMENT, "start it empty"},
        {"n2", "a:1", "n3", 0, CAIRN_INVALID_ARGUMENT, "would only remove"},
        {"n2", "a:1", "", PB__DUTY__DUTY_OBSERVER, CAIRN_INVALID_ARGUMENT, "remove it"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Pb__Request *request = add_request(simulation, N4, cases[i].duty, cases[i].replaces);

        request->add_member->id = string_to_pb(cases[i].id);
        request->add_member->address = string_to_pb(cases[i].address);
        assert_refuses(simulation, request, cases[i].code, cases[i].words);
    }
    assert_true(members_are(simulation, "VVV--"));
    simulation_close(simulation);
}

/* Observers and spares */

static void an_observer_serves_reads_and_never_makes_a_majority(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    add(simulation, N4, PB__DUTY__DUTY_OBSERVER, "");
    add(simulation, N5, PB__DUTY__DUTY_OBSERVER, "");
    calm_await(simulation, role_of(&machines[N4]) == PB__ROLE__OBSERVER);
    calm_fill(machines, "/new", 1);
    assert_int_equal(read_on_standby(&machines[N4], "/new/0"), CAIRN_OK);

    calm_stop(&machines[N2]);
    calm_stop(&machines[N3]);
    calm_idle(simulation, 5 * LEASE_MS);
    assert_null(simulation_active(simulation));
    assert_int_equal(read_on_standby(&machines[N4], "/new/0"), CAIRN_NOT_ACTIVE);
    simulation_close(simulation);
}

static void a_spare_replaces_a_node_that_stays_dead_but_not_one_in_maintenance(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;
    uint64_t patience_ms = simulation->config->replace_after_ms = 5000;

    add(simulation, N4, PB__DUTY__DUTY_SPARE, "");
    calm_do(machines, maintenance_request(trial, "n2", true));
    calm_stop(&machines[N2]);
    calm_idle(simulation, 2 * patience_ms);
    assert_true(members_are(simulation, "VVVs-"));
    assert_int_equal(read_on_standby(&machines[N4], "/"), CAIRN_NOT_ACTIVE);
    machines[N2].down_until_ms = 0;
    calm_idle(simulation, LEASE_MS);
    calm_do(machines, maintenance_request(trial, "n2", false));

    calm_stop(&machines[N3]);
    calm_idle(simulation, patience_ms * 3 / 4);
    assert_true(members_are(simulation, "VVVs-"));
    calm_await(simulation, members_are(simulation, "VV-V-"));
    simulation_close(simulation);
}

static void a_spare_replaces_no_node_that_answers_each_heartbeat(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);

    simulation->config->replace_after_ms = simulation->config->heartbeat_ms / 2;
    add(simulation, N4, PB__DUTY__DUTY_SPARE, "");
    calm_idle(simulation, 5 * LEASE_MS);
    assert_true(members_are(simulation, "VVVs-"));
    simulation_close(simulation);
}

/* Who is active */

static void the_highest_priority_is_active_once_it_has_been_fit_for_a_while(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    simulation->config->nodes[N2].priority = 5;
    simulation->config->nodes[N3].priority = 9;
    await_active_at(simulation, N3);
    assert_last_failover(simulation, "n1", CAUSE(PRIORITY));
    calm_stop(&machines[N3]);
    await_active_at(simulation, N2);

    for (int i = 0; i < 5; i++) {
        machine_crash(&machines[N3], true, simulation->now_ms + LEASE_MS * 2);
        calm_idle(simulation, LEASE_MS * 6);
        assert_ptr_equal(simulation_active(simulation), &machines[N2]);
    }
    await_active_at(simulation, N3);
    simulation_close(simulation);
}

static void a_node_in_maintenance_is_not_left_active_and_serves_no_reads(struct trial *trial)
{
    struct simulation *simulation = calm_open_to_change(trial);
    struct machine *machines = simulation->machines;

    simulation->config->nodes[N1].priority = 1;
    calm_do(machines, maintenance_request(trial, "n1", true));
    calm_idle(simulation, 15 * LEASE_MS);
    assert_last_failover(simulation, "n1", CAUSE(MAINTENANCE));
    assert_int_equal(read_on_standby(machines, "/"), CAIRN_NOT_ACTIVE);
    assert_refuses(simulation, PATH_REQUEST(trial, FAILOVER, "n1"), CAIRN_WRONG_STATE,
                   "maintenance");
    assert_refuses(simulation, maintenance_request(trial, "n2", true), CAIRN_WRONG_STATE,
                   "no majority");
    calm_do(await_active(simulation), maintenance_request(trial, "n1", false));
    await_active_at(simulation, N1);
    simulation_close(simulation);
}

static const Pb__Failover *await_failover(struct simulation *simulation, struct machine *old,
                                          Pb__Failover__Cause cause)
{
    calm_await(simulation,
               simulation_active(simulation) != NULL && simulation_active(simulation) != old);
    assert_last_failover(simulation, machine_name(old), cause);
    calm_idle(simulation, 4 * LEASE_MS);
    return last_failover(simulation);
}

static void the_history_gives_each_failovers_cause_and_duration(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *old = simulation->machines;

    calm_idle(simulation, LEASE_MS);
    machine_crash(old, true, simulation->now_ms + LEASE_MS);
    assert_in_range(await_failover(simulation, old, CAUSE(EXIT))->duration_ms, 1, LEASE_MS / 2);

    old = await_active(simulation);
    machine_crash(old, false, simulation->now_ms + 2 * LEASE_MS);
    const Pb__Failover *failover = await_failover(simulation, old, CAUSE(SILENCE));
    assert_in_range(failover->duration_ms, LEASE_MS * 3 / 4, 2 * LEASE_MS);
    assert_in_range(await_active(simulation)->server.host.wall_ms - failover->time_ms, 3 * LEASE_MS,
                    6 * LEASE_MS);

    old = await_active(simulation);
    machine_stop(old, simulation->now_ms + LEASE_MS);
    await_failover(simulation, old, CAUSE(SHUTDOWN));

    old = await_active(simulation);
    old->stalled_until_ms[LANE_LOG] = simulation->now_ms + STALL_MS + LEASE_MS;
    calm_fill(old, "/stalls", 1);
    await_failover(simulation, old, CAUSE(STALLED_DISK));

    old = await_active(simulation);
    calm_do(old, REQUEST(trial, FAILOVER));
    await_failover(simulation, old, CAUSE(REQUEST));
    assert_int_equal(calm_do(old, REQUEST(trial, HISTORY))->failovers->n_failovers, 5);
    simulation_close(simulation);
}

/* Freezing */

static void a_frozen_namespace_stays_as_it_is_across_a_failover(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *first = simulation->machines;
    Pb__Request *open = create_request(trial, "/open", 0);

    simulation->config->writer_hard_limit_ms = simulation->config->undelete_window_ms = 2000;
    open->create->holder = string_to_pb("writer");
    calm_do(first, open);
    calm_fill(first, "/deleted", 1);
    calm_do(first, delete_request(trial, "/deleted", RECURSIVE));
    calm_do(first, read_only_request(trial, true));
    calm_stop(first);

    assert_refuses(simulation, mkdir_request(trial, "/new", 0), CAIRN_READ_ONLY, "frozen");
    assert_refuses(simulation, delete_request(trial, "/open", 0), CAIRN_READ_ONLY, "frozen");
    struct machine *active = await_active(simulation);
    calm_do(active, PATH_REQUEST(trial, CREATE_SUBSCRIPTION, "backup"));
    calm_idle(simulation, 5000);
    assert_true(calm_do(active, stat_request(trial, "/open"))->inode->is_open);

    calm_do(active, read_only_request(trial, false));
    calm_do(active, mkdir_request(trial, "/new", 0));
    assert_true(calm_do(active, stat_request(trial, "/open"))->inode->is_open);
    simulation_close(simulation);
}

static void a_checkpoint_that_cannot_finish_becomes_overdue(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *active = simulation->machines;

    simulation->config->checkpoint_period_ms = 1000;
    calm_idle(simulation, 10000);
    calm_fill(active, "/after-a-quiet-spell", 1);
    assert_false(node_vitals(active->server.node).checkpoint_is_overdue);
    calm_idle(simulation, 3000);
    active->stalled_until_ms[LANE_BACKGROUND] = UINT64_MAX;
    calm_fill(active, "/unimaged", 1);
    calm_await(simulation, node_vitals(active->server.node).checkpoint_is_overdue);
    active->stalled_until_ms[LANE_BACKGROUND] = 0;
    calm_await(simulation, !node_vitals(active->server.node).checkpoint_is_overdue);
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_new_node_counts_for_nothing_until_it_has_caught_up, 3),
        PROPERTY(no_second_change_is_made_before_the_first_has_committed, 3),
        PROPERTY(every_founder_can_be_replaced_and_the_namespace_stays, 3),
        EXAMPLE(a_replacement_that_never_came_is_replaced_in_turn),
        PROPERTY(a_removal_that_is_lost_leaves_a_cluster_that_can_elect, 3),
        EXAMPLE(a_change_that_would_lose_the_majority_is_refused),
        EXAMPLE(a_node_in_maintenance_is_not_counted_on),
        EXAMPLE(mistaken_additions_are_refused),
        EXAMPLE(an_observer_serves_reads_and_never_makes_a_majority),
        EXAMPLE(a_spare_replaces_a_node_that_stays_dead_but_not_one_in_maintenance),
        EXAMPLE(a_spare_replaces_no_node_that_answers_each_heartbeat),
        PROPERTY(the_highest_priority_is_active_once_it_has_been_fit_for_a_while, 3),
        EXAMPLE(a_node_in_maintenance_is_not_left_active_and_serves_no_reads),
        PROPERTY(the_history_gives_each_failovers_cause_and_duration, 3),
        EXAMPLE(a_frozen_namespace_stays_as_it_is_across_a_failover),
        EXAMPLE(a_checkpoint_that_cannot_finish_becomes_overdue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
