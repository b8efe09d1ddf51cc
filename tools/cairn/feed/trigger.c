#include "tools/cairn/feed/trigger.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/check.h"
#include "tools/cairn/interrupt.h"
#include "tools/common/report.h"

#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 60000

static int fill(int fd, struct bytes input, struct cairn_error *err)
{
    for (size_t done = 0; done < input.size;) {
        ssize_t size = pwrite(fd, input.data + done, input.size - done, (off_t)done);
        if (size < 0)
            return error_from_errno(err, "cannot hold a batch for the command");
        done += (size_t)size;
    }
    return 0;
}

static int spawn(const char *command, int input_fd, pid_t *pid, struct cairn_error *err)
{
    char *argv[] = {"sh", "-c", "--", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t restored;

    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE); /* gRPC and the watch both ignore it. */
    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO) == 0 &&
          posix_spawnattr_init(&attributes) == 0 &&
          posix_spawnattr_setsigdefault(&attributes, &restored) == 0 &&
          posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF) == 0);
    int failure = posix_spawn(pid, "/bin/sh", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure == 0 ? 0 : error_from_errno(err, "cannot start the command");
}

static int await_success(pid_t pid, struct cairn_error *err)
{
    int status = 0;

    if (waitpid(pid, &status, 0) != pid)
        return error_from_errno(err, "cannot wait for the command");
    if (WIFSIGNALED(status))
        return error_set(err, CAIRN_IO, "the command was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return error_set(err, CAIRN_IO, "the command exited with status %d", WEXITSTATUS(status));
    return 0;
}

/* Its input is a file in memory. A pipe would block us if the command did not read. */
static int run(const char *command, struct bytes input, struct cairn_error *err)
{
    int fd = memfd_create("batch", MFD_CLOEXEC);
    pid_t pid = 0;

    if (fd < 0)
        return error_from_errno(err, "cannot hold a batch for the command");
    int rc = fill(fd, input, err);
    if (rc == 0)
        rc = spawn(command, fd, &pid, err);
    close(fd);
    return rc == 0 ? await_success(pid, err) : rc;
}

void trigger_fire(const char *command, struct bytes input)
{
    long pause_ms = FIRST_PAUSE_MS;
    struct cairn_error err;

    CHECK(signal(SIGCHLD, SIG_DFL) != SIG_ERR); /* Were it ignored, we would get no status. */
    while (run(command, input, &err) != 0) {
        interrupt_release();
        report(EXIT_REFUSED, "%s; it gets the same batch again in %g s", err.message,
               (double)pause_ms / 1000);
        nanosleep(&(struct timespec){pause_ms / 1000, pause_ms % 1000 * 1000000}, NULL);
        pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
        interrupt_hold();
    }
}
