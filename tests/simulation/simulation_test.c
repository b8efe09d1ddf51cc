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
}

static void followers_miss_nothing_through_random_faults(struct trial *trial)
{
    static struct coverage coverage;

    run_random(trial, &coverage);
    if (trial->ends_full_run && seed_count == ALL_SEEDS && coverage_feed_gap(&coverage) != NULL)
        fail_msg("no seed had any %s", coverage_feed_gap(&coverage));
}

/* In this seed the install of an image fails, which leaves the node with a fault and no store. */
static void a_node_with_no_store_feeds_nobody(struct trial *trial)
{
    struct coverage coverage = {0};

    run_random(trial, &coverage);
    assert_true(coverage.failed_syncs > 0);
}

/* In this one a segment's header is damaged while a subscription needs that segment. */
static void a_subscription_holds_no_damaged_segment(struct trial *trial)
{
    struct coverage coverage = {0};

    run_random(trial, &coverage);
    assert_true(coverage.flips > 0);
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
                      SEED_COUNT / 3),
        PROPERTY_FROM(a_node_with_no_store_feeds_nobody, 3854, 1),
        PROPERTY_FROM(a_subscription_holds_no_damaged_segment, 3148, 1),
        PROPERTY_FROM(a_seed_replays_exactly, FIRST_FOLLOWED_SEED, SEED_COUNT / 30 + 1),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
