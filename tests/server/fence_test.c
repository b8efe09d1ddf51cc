/* When the fence command runs, what it is told, and how it is bounded. */
#include "server/failover/fence.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cairn.pb-c.h"
#include "proto/message.h"
#include "server/failover/takeover.h"
#include "tests/cluster/await.h"
#include "tests/server/trial.h"

#define CAUSE_OF(name) PB__FAILOVER__CAUSE__##name

/* A report of n2's, which has replaced n1. */
struct news {
    Peer__Message message;
    Peer__Report report;
    Peer__Seat old;
};

static Peer__Message *take_over(struct news *news, uint64_t epoch, Pb__Failover__Cause cause)
{
    *news = (struct news){PEER__MESSAGE__INIT, PEER__REPORT__INIT, PEER__SEAT__INIT};
    news->old.id = string_to_pb("n1");
    news->old.client_address = string_to_pb("[::1]:7400");
    news->old.peer_address = string_to_pb("[::1]:7401");
    news->report.active = true;
    news->report.predecessor = &news->old;
    news->report.cause = cause;
    news->message.epoch = epoch;
    news->message.report = &news->report;
    return &news->message;
}

/* When */

static bool fences(struct takeovers *takeovers, uint64_t now_ms, uint64_t epoch,
                   Pb__Failover__Cause cause)
{
    struct news news;

    return takeover_calls_for_fence(takeovers, now_ms, "n2", take_over(&news, epoch, cause));
}

static void only_an_active_that_did_not_hand_over_is_fenced(struct trial *trial)
{
    static const Pb__Failover__Cause planned[] = {
        CAUSE_OF(REQUEST),  CAUSE_OF(SHUTDOWN),  CAUSE_OF(MAINTENANCE), CAUSE_OF(REMOVAL),
        CAUSE_OF(PRIORITY), CAUSE_OF(FULL_DISK), CAUSE_OF(STALLED_DISK)};
    struct takeovers takeovers = {.reported_ms = 1};
    uint64_t epoch = 0;
    struct news news;

    (void)trial;
    for (size_t i = 0; i < COUNT_OF(planned); i++)
        assert_false(fences(&takeovers, 1, ++epoch, planned[i]));
    assert_true(fences(&takeovers, 1, ++epoch, CAUSE_OF(SILENCE)));
    assert_true(fences(&takeovers, 1, ++epoch, CAUSE_OF(EXIT)));

    assert_false(takeover_calls_for_fence(&takeovers, 1, "n1",
                                          take_over(&news, ++epoch, CAUSE_OF(NO_MAJORITY))));
    take_over(&news, ++epoch, CAUSE_OF(SILENCE))->report->predecessor = NULL;
    assert_false(takeover_calls_for_fence(&takeovers, 1, "n2", &news.message));
}

static void a_takeover_is_fenced_once_and_only_while_it_is_news(struct trial *trial)
{
    struct takeovers takeovers = {0};
    uint64_t now_ms = 1;

    (void)trial;
    assert_false(fences(&takeovers, now_ms, 5, CAUSE_OF(SILENCE)));
    assert_false(fences(&takeovers, now_ms, 5, CAUSE_OF(SILENCE)));
    assert_true(fences(&takeovers, now_ms, 6, CAUSE_OF(SILENCE)));
    assert_false(fences(&takeovers, now_ms, 6, CAUSE_OF(SILENCE)));

    now_ms += TAKEOVER_STALE_MS;
    assert_false(fences(&takeovers, now_ms, 6, CAUSE_OF(SILENCE)));
    assert_false(fences(&takeovers, now_ms, 7, CAUSE_OF(SILENCE)));
    assert_true(fences(&takeovers, now_ms + TAKEOVER_BACKLOG_MS, 8, CAUSE_OF(SILENCE)));
}

/* How */

static void prepare(struct trial *trial, struct fences *runner, struct config *config,
                    const char *command)
{
    config_init(config);
    (void)snprintf(config->fence_command, sizeof config->fence_command, "cd '%s'; %s",
                   trial->directory, command);
    fences_init(runner, config, "n2");
}

static void start(struct fences *runner)
{
    struct news news;

    fences_start(runner, take_over(&news, 7, CAUSE_OF(SILENCE)));
}

static int count_running(struct fences *runner)
{
    int count = 0;

    fences_tend(runner);
    for (int i = 0; i < MAX_FENCES; i++)
        count += runner->runs[i].pid != 0;
    return count;
}

static const char *await_line(struct trial *trial, const char *name)
{
    const char *path = trial_path(trial, name);
    char line[256];
    FILE *file = NULL;

    AWAIT((file = fopen(path, "re")) != NULL);
    AWAIT((rewind(file), fgets(line, sizeof line, file) != NULL));
    assert_int_equal(fclose(file), 0);
    return trial_format(trial, "%s", line);
}

static void assert_no_child_is_left(void)
{
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

static void the_command_finds_the_facts_in_its_environment(struct trial *trial)
{
    struct fences runner;
    struct config config;

    assert_int_equal(setenv("CAIRN_FENCE_NODE", "inherited", true), 0);
    prepare(trial, &runner, &config, "env | grep ^CAIRN_FENCE_ | cut -c13- | sort | xargs >facts");
    start(&runner);
    AWAIT(count_running(&runner) == 0);
    assert_string_equal(await_line(trial, "facts"),
                        "ACTIVE=n2 ADDRESS=[::1]:7401 CAUSE=silence CLIENT_ADDRESS=[::1]:7400 "
                        "CLUSTER=cairn EPOCH=7 HOST=::1 NODE=n1\n");
    assert_no_child_is_left();
}

static void an_overdue_command_is_killed_with_its_children(struct trial *trial)
{
    struct fences runner;
    struct config config;

    prepare(trial, &runner, &config, "trap '' TERM; sleep 100 & echo $! >child; wait");
    start(&runner);
    pid_t child = (pid_t)strtol(await_line(trial, "child"), NULL, 10);
    struct pollfd end = {.fd = pidfd_open(child, 0), .events = POLLIN};
    assert_true(end.fd >= 0);

    config.fence_timeout_ms = 1;
    AWAIT(count_running(&runner) == 0);
    assert_int_equal(poll(&end, 1, PATIENCE_MS), 1);
    close(end.fd);
    assert_no_child_is_left();
}

static void commands_are_limited_in_number_and_end_with_the_controller(struct trial *trial)
{
    struct fences runner;
    struct config config;

    prepare(trial, &runner, &config, "exec sleep 100");
    config.fence_timeout_ms = PATIENCE_MS;
    for (int i = 0; i < MAX_FENCES + 2; i++)
        start(&runner);
    assert_int_equal(count_running(&runner), MAX_FENCES);
    fences_end(&runner);
    assert_no_child_is_left();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(only_an_active_that_did_not_hand_over_is_fenced),
        EXAMPLE(a_takeover_is_fenced_once_and_only_while_it_is_news),
        EXAMPLE(the_command_finds_the_facts_in_its_environment),
        EXAMPLE(an_overdue_command_is_killed_with_its_children),
        EXAMPLE(commands_are_limited_in_number_and_end_with_the_controller),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
