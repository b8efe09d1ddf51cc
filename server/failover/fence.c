#include "server/failover/fence.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logger.h"
#include "config/address.h"
#include "proto/message.h"
#include "proto/protocol.h"

#define PREFIX "CAIRN_FENCE_"

void fences_init(struct fences *fences, const struct config *config, const char *id)
{
    *fences = (struct fences){.config = config, .id = id};
    CHECK(signal(SIGCHLD, SIG_DFL) != SIG_ERR); /* Were it ignored, we would get no status. */
}

/* Starting */

/* This process's environment with `more`, which it borrows. The caller frees the list. */
static char **environment_with(char *const *more, size_t more_count)
{
    size_t count = 0;

    while (environ[count] != NULL)
        count++;
    char **list = (char **)must_calloc(count + more_count + 1, sizeof *list);
    char **end = (char **)mempcpy((void *)list, (const void *)more, more_count * sizeof *list);
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], PREFIX, strlen(PREFIX)) != 0)
            *end++ = environ[i];
    return list;
}

/* In a process group of its own, with no input, default signals and none of our sockets. Returns an
 * errno. */
static int spawn(const char *command, char *const *environment, pid_t *pid)
{
    char *argv[] = {"sh", "-c", "--", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;

    sigfillset(&all);
    sigemptyset(&none);
    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
          posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) == 0 &&
          posix_spawnattr_init(&attributes) == 0 &&
          posix_spawnattr_setsigdefault(&attributes, &all) == 0 &&
          posix_spawnattr_setsigmask(&attributes, &none) == 0 &&
          posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                                    POSIX_SPAWN_SETPGROUP) == 0);
    int failure = posix_spawn(pid, "/bin/sh", &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static char *variable(const char *name, ProtobufCBinaryData value)
{
    return must_format(PREFIX "%s=%.*s", name, (int)value.len, (const char *)value.data);
}

static struct address parse(ProtobufCBinaryData checked)
{
    char text[ADDRESS_SIZE] = "";
    struct address address;
    struct cairn_error ignored;

    bytes_copy(text, from_pb(checked));
    CHECK(address_parse(text, &address, &ignored) == 0);
    return address;
}

static int start(const struct fences *fences, const Peer__Message *message, pid_t *pid)
{
    const Peer__Seat *old = message->report->predecessor;
    char *facts[] = {
        variable("NODE", old->id),
        variable("ADDRESS", old->peer_address),
        variable("CLIENT_ADDRESS", old->client_address),
        must_format(PREFIX "HOST=%s", parse(old->peer_address).host),
        must_format(PREFIX "CAUSE=%s", cause_text(message->report->cause).name),
        must_format(PREFIX "CLUSTER=%s", fences->config->name),
        must_format(PREFIX "ACTIVE=%s", fences->id),
        must_format(PREFIX "EPOCH=%" PRIu64, message->epoch),
    };
    char **environment = environment_with(facts, COUNT_OF(facts));
    int failure = spawn(fences->config->fence_command, environment, pid);

    free((void *)environment);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        free(facts[i]);
    return failure;
}

void fences_start(struct fences *fences, const Peer__Message *report)
{
    struct fence fence = {.started_ms = clock_now_ms()};

    if (fences->config->fence_command[0] == '\0')
        return;
    bytes_copy(fence.target, from_pb(report->report->predecessor->id));
    for (struct fence *run = fences->runs; run < fences->runs + MAX_FENCES; run++) {
        if (run->pid != 0)
            continue;
        int failure = start(fences, report, &fence.pid);
        if (failure != 0) {
            LOG_WARNING(fences->id, "cannot start the fence command for %s: %s", fence.target,
                        strerror(failure));
            return;
        }
        LOG_INFO(fences->id, "the fence command for %s runs as process %d", fence.target,
                 fence.pid);
        *run = fence;
        return;
    }
    LOG_WARNING(fences->id, "%s is not fenced: %d fence commands are still running", fence.target,
                MAX_FENCES);
}

/* Ending */

static void kill_group(struct fence *run, const char *why)
{
    run->why_killed = why;
    (void)kill(-run->pid, SIGKILL);
}

static void log_outcome(const struct fences *fences, const struct fence *run, const siginfo_t *end)
{
    if (end->si_code == CLD_EXITED && end->si_status == 0)
        LOG_INFO(fences->id, "the fence command for %s succeeded, after %" PRIu64 " ms",
                 run->target, clock_now_ms() - run->started_ms);
    else if (run->why_killed != NULL)
        LOG_WARNING(fences->id, "the fence command for %s was killed: %s", run->target,
                    run->why_killed);
    else
        LOG_WARNING(fences->id, "the fence command for %s failed with %s %d", run->target,
                    end->si_code == CLD_EXITED ? "status" : "signal", end->si_status);
}

/* What it has left behind is killed first: until it is reaped, no other group can have its id. */
static void reap(const struct fences *fences, struct fence *run, int flags)
{
    siginfo_t end = {0};

    if (waitid(P_PID, run->pid, &end, WEXITED | WNOWAIT | flags) != 0 || end.si_pid == 0)
        return;
    (void)kill(-run->pid, SIGKILL);
    (void)waitpid(run->pid, NULL, 0);
    log_outcome(fences, run, &end);
    run->pid = 0;
}

void fences_tend(struct fences *fences)
{
    for (struct fence *run = fences->runs; run < fences->runs + MAX_FENCES; run++) {
        if (run->pid == 0)
            continue;
        if (clock_now_ms() >= run->started_ms + fences->config->fence_timeout_ms)
            kill_group(run, "it has outlasted fence_timeout");
        reap(fences, run, WNOHANG);
    }
}

void fences_end(struct fences *fences)
{
    for (struct fence *run = fences->runs; run < fences->runs + MAX_FENCES; run++) {
        if (run->pid == 0)
            continue;
        kill_group(run, "the controller is stopping");
        reap(fences, run, 0);
    }
}
