#include "tests/faults/ordeal.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/random.h"
#include "tests/faults/etcd.h"

#define CHECKER OUTPUT_DIR "/history-checker"
#define SOME_WRITES 30
#define SOME_READS 3

bool run_line(const char *format, ...)
{
    char *argv[] = {"bash", "-e", "-o", "pipefail", "-c", NULL, NULL};
    va_list arguments;
    pid_t pid = 0;
    int status = 0;

    va_start(arguments, format);
    CHECK(vasprintf(&argv[5], format, arguments) >= 0);
    va_end(arguments);
    (void)fflush(stdout);
    CHECK(posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ) == 0);
    CHECK(waitpid(pid, &status, 0) == pid);
    free(argv[5]);
    return status == 0;
}

void say_skipped(const char *what, const char *why, ...)
{
    va_list arguments;

    print_message("Skipped %s: ", what);
    va_start(arguments, why);
    vprint_message(why, arguments);
    va_end(arguments);
    print_message("\n");
}

uint64_t number_from_environment(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    char *end = NULL;

    if (text == NULL)
        return fallback;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end != '\0')
        fail_msg("%s is not a number: %s", name, text);
    return number;
}

uint64_t test_scale(void)
{
    uint64_t scale = number_from_environment("CAIRN_TEST_SCALE", 1);

    assert_int_not_equal(scale, 0);
    return scale;
}

/* The fixture */

/* Here and not in CMake, so that building Cairn and its other tests needs no Go. */
void ordeal_prepare(void)
{
    if (run_line("cd '%s'; flock . go build -buildvcs=false -o '%s'", CHECKER_SOURCE_DIR, CHECKER))
        return;
    print_error("cannot build the history checker; tools/run-faults installs what that needs\n");
    exit(EXIT_FAILURE);
}

int ordeal_setup(void **state)
{
    struct ordeal *ordeal = *state;

    ordeal->random = ordeal->seed = number_from_environment("CAIRN_TEST_SEED", clock_now_ns());
    cluster_init(&ordeal->cluster);
    return 0;
}

void ordeal_run(void **state)
{
    struct ordeal *ordeal = *state;
    struct cluster *cluster = &ordeal->cluster;

    ordeal->test(ordeal);
    (void)cluster_settle(cluster);
    ordeal_await_service(ordeal);
    if (cluster->node_count > 1)
        history_await_standby_reads(ordeal->history);
    uint64_t standby_reads = history_finish(ordeal->history);
    if (!run_line("'%s' '%s/%s' '%s/%s.html'", CHECKER, cluster->shell.dir, HISTORY_FILE,
                  OUTPUT_DIR, ordeal->name))
        fail_msg("the checker does not pass the history");
    print_message("standbys served %" PRIu64 " of the reads\n", standby_reads);
    cluster_verify(cluster);
    check_chosen_lock(cluster);
    cluster_stop(cluster);
}

int ordeal_teardown(void **state)
{
    struct ordeal *ordeal = *state;
    bool has_failed = ordeal->history != NULL && !ordeal->cluster.passed;

    history_destroy(ordeal->history);
    cluster_dispose(&ordeal->cluster);
    if (has_failed)
        print_error("To repeat these choices, set CAIRN_TEST_SEED=%" PRIu64 "\n", ordeal->seed);
    return 0;
}

/* Steps of a test */

uint64_t ordeal_draw(struct ordeal *ordeal, uint64_t bound)
{
    return random_below(&ordeal->random, bound);
}

struct node *ordeal_start(struct ordeal *ordeal, size_t node_count)
{
    struct cluster *cluster = &ordeal->cluster;

    (void)start_with_chosen_lock(cluster, node_count);
    ordeal->history = history_start(cluster, random_next(&ordeal->random));
    if (node_count > 1)
        history_await_standby_reads(ordeal->history);
    ordeal_await_service(ordeal);
    return cluster_settle(cluster);
}

void ordeal_await_service(struct ordeal *ordeal)
{
    history_await_writes(ordeal->history, SOME_WRITES);
    history_await_reads(ordeal->history, SOME_READS);
}

/* Both from one status: a node that has just handed over knows the new epoch too. */
static bool is_active_after(const struct node *node, uint64_t epoch)
{
    struct cairn_node_status status = node_status(node);

    return status.role == CAIRN_ACTIVE && status.epoch > epoch;
}

struct node *ordeal_await_failover(struct ordeal *ordeal, uint64_t epoch)
{
    struct node *active = NULL;

    AWAIT((active = cluster_active(&ordeal->cluster)) != NULL && is_active_after(active, epoch));
    ordeal_await_service(ordeal);
    return active;
}

void assert_no_failover(struct node *active, uint64_t epoch)
{
    assert_string_equal(cluster_settle(active->cluster)->id, active->id);
    assert_int_equal(node_status(active).epoch, epoch);
}
