/* Readers of the feed and a mirror stay exact while the tree churns and the clusters fail over.
 * Each round ends with a comparison. CAIRN_TEST_SCALE multiplies the rounds. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/cluster/calls.h"
#include "tests/faults/blows.h"
#include "tests/faults/churn.h"
#include "tests/faults/etcd.h"
#include "tests/faults/indexer.h"
#include "tests/faults/picture.h"

#define ROUNDS 6
#define SOME_CHANGES 100
#define MIRROR_LIVES_PER_ROUND 2

#define SHORT_LOG "[checkpoint]\nsegment_size = 64KiB\n"

static const struct indexer_options readers[] = {
    {"the superuser on the active", .has_subscription = true},
    {"the superuser on a standby", .reads_standby = true},
    {"a user on the active", .user = CHURN_USER},
    {"a user on a standby", CHURN_USER, .has_subscription = true, .reads_standby = true},
};

static blow_fn *const blows[] = {kill_server, freeze_server, hand_over, node_kill, restart_all};

struct trial {
    uint64_t seed, random;
    size_t blow_count;
    struct cluster source, target;
    struct churn *churn;
    struct indexer *indexers[COUNT_OF(readers)];
};

static int setup(void **state)
{
    struct trial *trial = must_calloc(1, sizeof *trial);

    trial->random = trial->seed = number_from_environment("CAIRN_TEST_SEED", clock_now_ns());
    trial->blow_count = random_below(&trial->random, COUNT_OF(blows));
    cluster_init(&trial->source);
    *state = trial;
    return 0;
}

static void dismiss_clients(struct trial *trial)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        indexer_destroy(trial->indexers[i]);
        trial->indexers[i] = NULL;
    }
    churn_destroy(trial->churn);
    trial->churn = NULL;
}

static int teardown(void **state)
{
    struct trial *trial = *state;

    if (!trial->source.passed)
        print_error("To repeat these choices, set CAIRN_TEST_SEED=%" PRIu64 "\n", trial->seed);
    dismiss_clients(trial);
    if (trial->target.config != NULL)
        cluster_dispose(&trial->target);
    cluster_dispose(&trial->source);
    free(trial);
    return 0;
}

/* Steps of a round */

static void start_source(struct trial *trial)
{
    trial->source.settings = SHORT_LOG LONG_LEASE;
    (void)start_with_chosen_lock(&trial->source, 3);
    trial->churn = churn_create(&trial->source, random_next(&trial->random));
    churn_resume(trial->churn);
    churn_await(trial->churn, SOME_CHANGES);
    churn_pause(trial->churn);
}

static void churn_a_while(struct trial *trial)
{
    churn_await(trial->churn, 1 + random_below(&trial->random, 2 * (uint64_t)SOME_CHANGES));
}

/* The blows take turns, so that a short run has them all. */
static void fail_over(struct trial *trial, struct cluster *cluster)
{
    struct node *active = cluster_settle(cluster);
    uint64_t epoch = node_status(active).epoch;

    blows[trial->blow_count++ % COUNT_OF(blows)](active);
    AWAIT((active = cluster_active(cluster)) != NULL && node_status(active).epoch > epoch);
    churn_a_while(trial);
    revive_all(cluster);
    (void)cluster_settle(cluster);
}

/* Returns true once every node has dropped some of its log. */
static bool checkpoint_all(struct cluster *cluster)
{
    bool has_dropped = true;

    FOR_EACH_NODE (node, cluster) {
        node_checkpoint(node);
        has_dropped &= node_status(node).first_log_txid > 1;
    }
    return has_dropped;
}

/* Plays rounds until there have been enough, and all has happened that is meant to. */
static void play(struct trial *trial, void (*play_round)(struct trial *trial))
{
    uint64_t rounds = ROUNDS * test_scale();
    bool has_dropped_log = false;
    uint64_t round = 0;

    for (; round < rounds || !has_dropped_log || !churn_has_done_all(trial->churn); round++) {
        assert_in_range(round, 0, 10 * rounds);
        play_round(trial);
        has_dropped_log |= checkpoint_all(&trial->source);
    }
    print_message("%" PRIu64 " rounds, %" PRIu64 " changes\n", round, churn_changes(trial->churn));
}

/* Readers */

static void play_with_readers(struct trial *trial)
{
    struct node *active = cluster_settle(&trial->source);

    churn_resume(trial->churn);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        indexer_resume(trial->indexers[i], active);
    churn_a_while(trial);
    fail_over(trial, &trial->source);
    (void)checkpoint_all(&trial->source);
    churn_a_while(trial);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        indexer_pause(trial->indexers[i]);
    churn_pause(trial->churn);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        indexer_verify(trial->indexers[i]);
}

static void readers_rebuild_the_tree_through_failovers_and_restarts(void **state)
{
    struct trial *trial = *state;

    start_source(trial);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        trial->indexers[i] =
            indexer_create(&trial->source, &readers[i], random_next(&trial->random));
    play(trial, play_with_readers);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        indexer_report(trial->indexers[i]);
    dismiss_clients(trial);
    cluster_stop(&trial->source);
}

/* A mirror */

/* After a setback it might list again, and so hide its mistakes. */
static bool expect_no_difference(void *context, const struct cairn_mirror_progress *progress)
{
    (void)context;
    if (progress->setback != NULL)
        fail_msg("the mirror met: %s", progress->setback->message);
    if (progress->difference_count > 0)
        fail_msg("validation mended %s", QUOTED_STRING(progress->differences->path));
    return true;
}

static void run_mirror_here(struct trial *trial, bool validate)
{
    const struct cairn_mirror_request request = {
        .source = trial->source.client, .source_path = CHURNED, .once = true, .validate = validate};
    struct cairn_error err;

    assert_ok(cairn_run_mirror(trial->target.client, &request, NULL, expect_no_difference, &err),
              &err);
}

static void verify_mirror(struct trial *trial)
{
    struct picture source = {0};
    struct picture copy = {0};

    run_mirror_here(trial, false);
    picture_take(&source, trial->source.client, CHURNED);
    picture_take(&copy, trial->target.client, CHURNED);
    picture_forget_ids(&source);
    picture_forget_ids(&copy);
    assert_same_picture(&source, &copy, "the mirror");
    picture_free(&source);
    picture_free(&copy);
    run_mirror_here(trial, true);
}

static uint64_t mirrored_txid(struct trial *trial)
{
    struct cairn_mirrors *all;
    struct cairn_error err;

    assert_ok(cairn_list_mirrors(trial->target.client, &all, &err), &err);
    uint64_t txid = all->count > 0 ? all->mirrors->position.txid : 0;
    cairn_free(all);
    return txid;
}

static void await_mirror_at_work(struct trial *trial)
{
    uint64_t txid = mirrored_txid(trial);

    AWAIT(mirrored_txid(trial) > txid || process_has_exited(&trial->target.command));
    if (process_has_exited(&trial->target.command))
        fail_msg("the mirror ended with the status %d", process_wait(&trial->target.command));
}

static void start_mirror(struct trial *trial)
{
    const char *path = CHURNED;

    process_start(&trial->target.command,
                  (const char *[]){"cairn", "mirror", "--from", trial->source.config, "--to",
                                   trial->target.config, path, NULL});
    await_mirror_at_work(trial);
}

static void play_with_mirror(struct trial *trial)
{
    size_t struck_life = random_below(&trial->random, MIRROR_LIVES_PER_ROUND);

    churn_resume(trial->churn);
    for (size_t life = 0; life < MIRROR_LIVES_PER_ROUND; life++) {
        start_mirror(trial);
        if (life == struck_life) {
            fail_over(trial, trial->blow_count % 2 == 0 ? &trial->source : &trial->target);
            await_mirror_at_work(trial);
        }
        churn_a_while(trial);
        process_kill(&trial->target.command);
    }
    churn_pause(trial->churn);
    verify_mirror(trial);
}

static void a_mirror_stays_exact_through_kills_and_failovers(void **state)
{
    struct trial *trial = *state;

    start_source(trial);
    cluster_init(&trial->target);
    trial->target.settings = LONG_LEASE;
    (void)start_with_chosen_lock(&trial->target, 3);
    churn_reopen(trial->churn);
    start_mirror(trial); /* The first time, the tree must be there. */
    process_kill(&trial->target.command);
    play(trial, play_with_mirror);
    dismiss_clients(trial);
    cluster_verify(&trial->target);
    cluster_stop(&trial->target);
    cluster_stop(&trial->source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(readers_rebuild_the_tree_through_failovers_and_restarts,
                                        setup, teardown),
        cmocka_unit_test_setup_teardown(a_mirror_stays_exact_through_kills_and_failovers, setup,
                                        teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
