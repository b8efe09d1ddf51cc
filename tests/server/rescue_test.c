/* Nodes that only a peer can mend: those that have diverged, and those whose log is damaged. */
#include <unistd.h>

#include "tests/server/calm.h"
#include "tests/server/damage.h"
#include "tests/server/solo.h"
#include "tests/simulation/ruin.h"

#define LONG_ENOUGH_MS 3000

static const struct node *node_of(const struct machine *machine)
{
    return machine->server.node;
}

static bool is_mended(const struct machine *machine)
{
    return machine->simulation->coverage->rescues > 0 && machine_is_up(machine) &&
           !machine->is_rebuilding;
}

/* Its next batch leaves a row that no other node has. */
static void diverge(struct machine *victim)
{
    struct simulation *simulation = victim->simulation;

    ruin_digest_of(victim);
    calm_fill(simulation_active(simulation), "/diverging", 1);
}

static void assert_all_agree(struct simulation *simulation)
{
    calm_await(simulation, simulation_active(simulation) != NULL);
    calm_idle(simulation, LONG_ENOUGH_MS);
    uint64_t txid = node_readable_txid(node_of(simulation->machines));

    FOR_EACH_MACHINE (simulation, machine) {
        const Pb__NodeStatus *status = calm_do(machine, REQUEST(simulation->trial, STATUS))->status;
        assert_int_equal(status->compared_txid, txid);
        assert_false(node_of(machine)->comparison.is_in_dispute);
    }
}

static void a_node_that_diverges_is_rebuilt_even_if_it_is_the_active(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *victim = &simulation->machines[trial->seed % 3];

    calm_idle(simulation, 500);
    diverge(victim);
    calm_await(simulation, is_mended(victim));
    assert_all_agree(simulation);
    assert_int_equal(simulation->coverage->rescues, 1);
    struct bytes report = read_contents(trial, calm_path(victim, "damaged/report"));
    assert_contains((const char *)arena_copy(&trial->arena, report).data, "has diverged");
    assert_true(path_exists(calm_path(victim, "damaged/log/bounds")));
    simulation_close(simulation);
}

static void write_image_everywhere(struct simulation *simulation, const char *directory)
{
    calm_fill(simulation_active(simulation), directory, 100);
    calm_idle(simulation, 1000);
    FOR_EACH_MACHINE (simulation, machine)
        if (machine_is_up(machine))
            calm_do(machine, REQUEST(simulation->trial, CHECKPOINT));
}

static void two_that_differ_wait_for_a_third_that_works_its_digest_out(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *third = &simulation->machines[2];
    struct machine *victim = &simulation->machines[trial->seed % 2];

    calm_idle(simulation, 500);
    calm_stop(third);
    write_image_everywhere(simulation, "/a");
    write_image_everywhere(simulation, "/b");
    /* Until they restart, the two have the purged edits in memory. */
    for (int i = 0; i < 2; i++)
        machine_crash(&simulation->machines[i], true, 0);
    calm_idle(simulation, LONG_ENOUGH_MS);
    uint64_t agreed_txid = node_of(victim)->comparison.matched_txid;
    diverge(victim);
    calm_idle(simulation, LONG_ENOUGH_MS);
    /* They remember it, though an image is overdue by the time that they start again. */
    simulation->config->checkpoint_period_ms = 1;
    for (int i = 0; i < 2; i++)
        machine_crash(&simulation->machines[i], true, 0);
    calm_idle(simulation, LONG_ENOUGH_MS);

    assert_int_equal(simulation->coverage->rescues, 0);
    for (int i = 0; i < 2; i++) {
        struct machine *machine = &simulation->machines[i];
        assert_int_equal(node_of(machine)->comparison.matched_txid, agreed_txid);
        assert_refused(trial, calm_call(machine, REQUEST(trial, CHECKPOINT)), CAIRN_WRONG_STATE,
                       "differs");
        if (machine != simulation_active(simulation))
            assert_int_equal(node_standby_readiness(machine->server.node, 0, 0), NOT_ACTIVE);
    }
    third->down_until_ms = 0;
    calm_await(simulation, is_mended(victim));
    assert_all_agree(simulation);
    assert_int_equal(simulation->coverage->rescues, 1);
    assert_true(path_exists(calm_path(victim, "damaged/report")));
    simulation_close(simulation);
}

static void a_damaged_node_keeps_its_files_until_an_active_can_spare_it(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *victim = &simulation->machines[1];
    struct machine *absent = &simulation->machines[2];

    calm_fill(simulation->machines, "/kept", 3);
    calm_idle(simulation, 500);
    calm_stop(absent);
    calm_idle(simulation, 1000);
    /* The active's lease outlasts this restart, and rests on the victim alone. */
    machine_crash(victim, true, 0);
    assert_int_equal(unlink(calm_path(victim, "log/bounds")), 0);
    calm_await(simulation, victim->refusal.code != CAIRN_OK);
    assert_contains(victim->refusal.message, "n2/log/bounds is missing");
    assert_contains(victim->refusal.message, "start the other nodes");
    assert_false(path_exists(calm_path(victim, "damaged")));

    absent->down_until_ms = 0;
    calm_await(simulation, is_mended(victim));
    assert_all_agree(simulation);
    calm_do(simulation_active(simulation), stat_request(trial, "/kept/2"));
    simulation_close(simulation);
}

static void nodes_that_are_all_damaged_do_not_come_up_empty(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    calm_idle(simulation, 500);
    FOR_EACH_MACHINE (simulation, machine) {
        machine_crash(machine, true, 0);
        assert_int_equal(unlink(calm_path(machine, "identity")), 0);
    }
    FOR_EACH_MACHINE (simulation, machine) {
        calm_await(simulation, machine->refusal.code != CAIRN_OK);
        assert_contains(machine->refusal.message, "identity is missing");
        assert_true(path_exists(calm_path(machine, STORE_FILE)));
    }
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_node_that_diverges_is_rebuilt_even_if_it_is_the_active, 6),
        PROPERTY(two_that_differ_wait_for_a_third_that_works_its_digest_out, 4),
        PROPERTY(a_damaged_node_keeps_its_files_until_an_active_can_spare_it, 3),
        EXAMPLE(nodes_that_are_all_damaged_do_not_come_up_empty),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
