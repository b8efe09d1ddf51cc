/* The simulator's fixed seeds. tools/simulate runs any others. */
#include "tests/simulation/run.h"

/* It takes all of them to reach every rare path. The sanitizers are slow, and one thread shows the
 * first nothing. */
#define ALL_SEEDS (FIRST_FOLLOWED_SEED - 1)
#if defined __SANITIZE_THREAD__
#define SEED_COUNT 5
#elif defined __SANITIZE_ADDRESS__
#define SEED_COUNT 100
#else
#define SEED_COUNT ALL_SEEDS
#endif

static const int seed_count = SEED_COUNT;

static void random_faults_break_no_promise(struct trial *trial)
{
    static struct coverage coverage;

    run_random(trial, &coverage);
    if (!trial->ends_full_run || seed_count < ALL_SEEDS)
        return;
    coverage_print(&coverage);
    if (coverage_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_gap(&coverage));
    /* These runs are checked less. They are a few in 10,000, unless a bug makes its own excuse. */
    assert_in_range(coverage.stalemates + coverage.spread_divergences, 0, 1);
}

/* Of three seeds in a row, one changes its members and the others have followers. */
static void run_kind(struct trial *trial, bool changes_members, struct coverage *coverage)
{
    if ((trial->seed % 3 == 0) == changes_members)
        run_random(trial, coverage);
}

static void followers_miss_nothing_through_random_faults(struct trial *trial)
{
    static struct coverage coverage;

    run_kind(trial, false, &coverage);
    if (trial->ends_full_run && seed_count == ALL_SEEDS && coverage_feed_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_feed_gap(&coverage));
}

static void changing_members_through_random_faults_breaks_no_promise(struct trial *trial)
{
    static struct coverage coverage;

    run_kind(trial, true, &coverage);
    if (trial->ends_full_run && seed_count == ALL_SEEDS && coverage_member_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_member_gap(&coverage));
}

static void files_with_blocks_lose_nothing_through_random_faults(struct trial *trial)
{
    static struct coverage coverage;

    if (seed_has_authors(trial->seed))
        run_random(trial, &coverage);
    if (trial->ends_full_run && seed_count == ALL_SEEDS && coverage_block_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_block_gap(&coverage));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(random_faults_break_no_promise, SEED_COUNT),
        PROPERTY_FROM(followers_miss_nothing_through_random_faults, FIRST_FOLLOWED_SEED,
                      SEED_COUNT),
        PROPERTY_FROM(changing_members_through_random_faults_breaks_no_promise, FIRST_FOLLOWED_SEED,
                      2 * SEED_COUNT),
        PROPERTY_FROM(files_with_blocks_lose_nothing_through_random_faults, FIRST_AUTHORED_SEED,
                      SEED_COUNT / 2 + 1),
        PROPERTY_FROM(a_seed_replays_exactly, FIRST_FOLLOWED_SEED, SEED_COUNT / 30 + 1),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
