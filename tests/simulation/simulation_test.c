/* The simulator's fixed seeds, and orders of events that random faults seldom bring about. */
#include "tests/simulation/run.h"

/* One thread shows that sanitizer nothing, and it is slow. */
#if defined __SANITIZE_THREAD__
#define SEED_COUNT 5
#else
#define SEED_COUNT 300
#endif

static void random_faults_break_no_promise(struct trial *trial)
{
    static struct coverage coverage;

    run_random(trial, &coverage);
    if (!trial->ends_full_run || SEED_COUNT < 300)
        return;
    coverage_print(&coverage);
    if (coverage_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_gap(&coverage));
}

static void a_seed_replays_exactly(struct trial *trial)
{
    struct coverage coverage = {0};
    struct trial again = *trial;

    again.arena = (struct arena){0};
    again.directory = trial_path(trial, "again");
    assert_ok(path_make_directory(again.directory, &trial->err), &trial->err);
    assert_int_equal(run_random(trial, &coverage), run_random(&again, &coverage));
    arena_free(&again.arena);
}

static void a_voter_that_restarts_still_honours_the_only_lease_of_the_active(struct trial *trial)
{
    struct coverage coverage = {0};
    struct run *run = run_begin(trial, 3, &coverage);
    struct machine *machines = run->simulation->machines;

    run->is_quiet = true;
    run_for(run, 500);
    machines[2].deaf_until_ms[0] = UINT64_MAX;
    run_for(run, 1500);
    machines[1].deaf_until_ms[0] = machines[0].deaf_until_ms[1] = UINT64_MAX;
    machines[0].deaf_until_ms[2] = UINT64_MAX;
    machine_crash(&machines[1], true, 0);
    run_for(run, 3000);
    assert_true(simulation_active(run->simulation) > &machines[0]);
    run_finish(run);
}

static void a_node_starts_again_if_it_crashes_before_its_log_matches_an_image(struct trial *trial)
{
    struct coverage coverage = {0};
    struct run *run = run_begin(trial, 3, &coverage);
    struct machine *machines = run->simulation->machines;
    struct machine *laggard = &machines[2];

    run->simulation->config->checkpoint_period_ms = 200;
    run_for(run, 200);
    machine_crash(laggard, true, UINT64_MAX);
    run_for(run, 3000);
    /* Until they restart, the others have the purged edits in memory. */
    machine_crash(&machines[0], true, 0);
    machine_crash(&machines[1], true, 0);
    run_for(run, 1500);
    laggard->down_until_ms = 0;
    while (!machine_is_up(laggard) || laggard->server.node->transfer.phase == TRANSFER_IDLE) {
        assert_true(run->simulation->now_ms < 20000);
        run_for(run, 1);
    }
    laggard->stalled_until_ms[LANE_LOG] = UINT64_MAX;
    run_for(run, 1500);
    assert_true(coverage.installs > 0);
    machine_crash(laggard, true, 0);
    run_finish(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(random_faults_break_no_promise, SEED_COUNT),
        PROPERTY(a_seed_replays_exactly, SEED_COUNT / 30 + 1),
        PROPERTY(a_voter_that_restarts_still_honours_the_only_lease_of_the_active, 3),
        PROPERTY(a_node_starts_again_if_it_crashes_before_its_log_matches_an_image, 3),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
