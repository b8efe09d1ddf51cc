/* Orders of events that random faults seldom bring about. All of the simulator's checks apply. */
#include <stdlib.h>

#include "server/node/verdict.h"
#include "tests/server/damage.h"
#include "tests/simulation/durable_log.h"
#include "tests/simulation/run.h"

#define PATIENCE_MS 20000

#define run_until(run, condition)                                                      \
    for (uint64_t deadline_ms = (run)->simulation->now_ms + PATIENCE_MS; !(condition); \
         run_for(run, 1))                                                              \
        if ((run)->simulation->now_ms > deadline_ms)                                   \
    violation("this never came true: %s", #condition)

/* Three nodes under load, with the first active. */
static struct run *begin(struct trial *trial)
{
    struct coverage *coverage = ARENA_NEW(&trial->arena, struct coverage);

    *coverage = (struct coverage){0};
    struct run *run = run_begin(trial, 3, coverage);
    run_for(run, 300);
    assert_ptr_equal(simulation_active(run->simulation), run->simulation->machines);
    return run;
}

static const struct replica *replica_of(const struct machine *machine)
{
    return &machine->server.node->replica;
}

static void stop(struct machine *machine)
{
    machine_crash(machine, true, UINT64_MAX);
}

static void start(struct run *run, struct machine *machine)
{
    machine->down_until_ms = 0;
    run_until(run, machine_is_up(machine));
}

static void a_format_that_is_cut_short_and_repeated_makes_one_cluster(struct trial *trial)
{
    struct coverage coverage = {0};
    struct run *run = run_begin(trial, 3, &coverage);
    struct machine *machines = run->simulation->machines;

    machines[0].stalled_until_ms[LANE_LOG] = UINT64_MAX;
    run_until(run, machine_is_up(machines) && replica_of(machines)->role == ROLE_ACTIVE);
    run_for(run, 200);
    /* Whatever has left the first node now could arrive after the next format's survey. */
    for (int i = 1; i < 3; i++) {
        assert_int_equal(replica_of(&machines[i])->outline.last.txid, 0);
        assert_int_equal(replica_of(&machines[i])->promise.epoch, 0);
    }
    machine_crash(machines, false, 0);
    run_finish(run);
}

static void a_voter_that_restarts_still_honours_the_only_lease_of_the_active(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *machines = run->simulation->machines;

    run->is_quiet = true;
    run_for(run, 200);
    machines[2].deaf_until_ms[0] = UINT64_MAX;
    run_for(run, 1500);
    machines[1].deaf_until_ms[0] = machines[0].deaf_until_ms[1] = UINT64_MAX;
    machines[0].deaf_until_ms[2] = UINT64_MAX;
    machine_crash(&machines[1], true, 0);
    run_for(run, 3000);
    assert_true(simulation_active(run->simulation) > &machines[0]);
    run_finish(run);
}

static void a_paused_active_that_is_replaced_answers_no_read(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *paused = run->simulation->machines;

    paused->paused_until_ms = UINT64_MAX;
    run_until(run, simulation_active(run->simulation) > paused);
    assert_int_equal(replica_of(paused)->role, ROLE_ACTIVE);
    run_finish(run);
}

static void a_longer_log_does_not_undo_what_a_recovery_has_settled(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *longest = run->simulation->machines;
    struct machine *others = longest + 1;

    others[0].deaf_until_ms[0] = others[1].deaf_until_ms[0] = UINT64_MAX;
    run_until(run, replica_of(longest)->outline.last.txid > replica_of(longest)->commit_txid &&
                       run->simulation->now_ms > 400);
    run->is_quiet = true;
    run_for(run, 50);
    uint64_t longest_txid = replica_of(longest)->outline.last.txid;
    stop(longest);
    for (int i = 0; i < 2; i++)
        others[i].unreachable_until_ms = UINT64_MAX;
    run_until(run, simulation_active(run->simulation) != NULL);

    struct machine *settler = simulation_active(run->simulation);
    struct machine *survivor = settler == &others[0] ? &others[1] : &others[0];
    assert_true(replica_of(settler)->outline.last.txid < longest_txid);
    stop(settler);
    survivor->deaf_until_ms[0] = 0;
    start(run, longest);
    run_until(run, simulation_active(run->simulation) != NULL);
    assert_ptr_equal(simulation_active(run->simulation), survivor);
    run_finish(run);
}

/* Returns a node that has just begun to fetch an image. */
static struct machine *fall_behind(struct run *run)
{
    struct machine *machines = run->simulation->machines;
    struct machine *laggard = &machines[2];

    run->simulation->config->checkpoint_period_ms = 200;
    stop(laggard);
    run_for(run, 3000);
    /* Until they restart, the others have the purged edits in memory. */
    machine_crash(&machines[0], true, 0);
    machine_crash(&machines[1], true, 0);
    run_for(run, 1500);
    run->simulation->config->checkpoint_period_ms = 10 * PATIENCE_MS;
    start(run, laggard);
    run_until(run, laggard->server.node->transfer.phase != TRANSFER_IDLE);
    return laggard;
}

static void a_node_starts_again_if_it_crashes_before_its_log_matches_an_image(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *laggard = fall_behind(run);

    laggard->stalled_until_ms[LANE_LOG] = UINT64_MAX;
    run_until(run, run->simulation->coverage->installs > 0);
    machine_crash(laggard, true, 0);
    run_finish(run);
}

/* It can have written that of committed edits which its log then lost in a power cut. */
static void it_starts_too_if_it_has_a_newer_image_than_that_one(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *laggard = fall_behind(run);
    const struct images *images = &simulation_active(run->simulation)->server.node->storage.images;

    laggard->stalled_until_ms[LANE_LOG] = UINT64_MAX;
    run_until(run, run->simulation->coverage->installs > 0);
    uint64_t installed_txid = store_flushed(laggard->server.node->storage.store).position.txid;
    stop(laggard);
    run->simulation->config->checkpoint_period_ms = 200;
    run_until(run, images->newest.mark.position.txid > installed_txid);

    char *from = images_path(images, images->newest.mark.position.txid);
    char *to = images_path_in("n3/images", images->newest.mark.position.txid);
    write_contents(to, read_contents(trial, from));
    free(from);
    free(to);
    start(run, laggard);
    run_finish(run);
}

static void a_received_image_that_is_written_wrongly_is_fetched_again(struct trial *trial)
{
    struct run *run = begin(trial);
    const struct coverage *coverage = run->simulation->coverage;

    fall_behind(run)->disk->miswrites_next_image = true;
    run_until(run, coverage->installs > 0);
    assert_int_equal(coverage->miswritten_images, 1);
    run_finish(run);
}

/* A node that took itself to be in dispute would send no image, though the others needed one. */
static void a_power_cut_brings_back_no_dispute_that_has_ended(struct trial *trial)
{
    struct run *run = begin(trial);
    struct machine *machine = &run->simulation->machines[2];

    for (int i = 0; i < 20; i++) {
        stop(machine);
        assert_ok(verdict_record("n3", VERDICT_DISPUTED, "1", &trial->err), &trial->err);
        if (i % 2 == 0) {
            verdict_discard("n3", VERDICT_DISPUTED);
        } else {
            path_discard("n3/" VERDICT_DISPUTED); /* As if it was killed before the sync. */
            start(run, machine);
        }
        machine_crash(machine, false, UINT64_MAX);
        assert_false(path_exists("n3/" VERDICT_DISPUTED));
    }
    run_finish(run);
}

/* The only sound node lacks acknowledged writes, so to serve would be to lose them. */
static void with_a_majority_damaged_nothing_is_served_or_erased(struct trial *trial)
{
    struct run *run = begin(trial);
    struct simulation *simulation = run->simulation;
    struct machine *machines = simulation->machines;
    struct spot spots[2];

    stop(&machines[2]);
    for (int i = 0; i < 2; i++)
        machines[i].stalled_until_ms[LANE_FLUSH] = UINT64_MAX;
    run_for(run, 500);
    for (int i = 0; i < 2; i++) {
        uint64_t stored_txid = store_flushed(machines[i].server.node->storage.store).position.txid;
        stop(&machines[i]);
        do /* The store would make up for an earlier one. */
            assert_true(durable_log_pick_spot(machines[i].disk, UINT64_MAX, false, &spots[i]));
        while (spots[i].txid <= stored_txid);
        disk_flip(machines[i].disk, spots[i].file, spots[i].offset);
    }
    run->is_quiet = true;
    faults_heal(simulation);
    while (machines[0].refusal.code == CAIRN_OK || machines[1].refusal.code == CAIRN_OK) {
        assert_null(simulation_active(simulation));
        assert_true(simulation->now_ms < PATIENCE_MS);
        run_for(run, 1);
    }
    assert_contains(machines[0].refusal.message, spots[0].path);

    disk_flip(machines[0].disk, spots[0].file, spots[0].offset);
    machine_crash(&machines[0], true, 0);
    run_finish(run);
}

/* It must first have been fit for longer than most random runs last. */
static void a_node_with_a_higher_priority_takes_over_under_load(struct trial *trial)
{
    struct run *run = begin(trial);
    struct simulation *simulation = run->simulation;

    simulation->config->nodes[2].priority = 1;
    machine_crash(&simulation->machines[2], true, 0);
    run_until(run, simulation_active(simulation) == &simulation->machines[2]);
    assert_int_equal(simulation->coverage->preferred_actives, 1);
    run_finish(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_format_that_is_cut_short_and_repeated_makes_one_cluster, 3),
        PROPERTY(a_voter_that_restarts_still_honours_the_only_lease_of_the_active, 3),
        PROPERTY(a_paused_active_that_is_replaced_answers_no_read, 3),
        PROPERTY(a_longer_log_does_not_undo_what_a_recovery_has_settled, 3),
        PROPERTY(a_node_starts_again_if_it_crashes_before_its_log_matches_an_image, 3),
        PROPERTY(it_starts_too_if_it_has_a_newer_image_than_that_one, 3),
        PROPERTY(a_received_image_that_is_written_wrongly_is_fetched_again, 3),
        EXAMPLE(a_power_cut_brings_back_no_dispute_that_has_ended),
        PROPERTY(a_node_with_a_higher_priority_takes_over_under_load, 3),
        PROPERTY(with_a_majority_damaged_nothing_is_served_or_erased, 3),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
