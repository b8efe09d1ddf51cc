#include "tests/cluster/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/cluster/await.h"

#define LOG_TAIL_BYTES (32 * KIB)

void process_start(struct process *process, const char *const argv[])
{
    int log = open(process->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_t parent = getpid();

    assert_true(log >= 0);
    assert_int_equal(process->pid, 0);
    pid_t pid = fork();
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
            (process->network == 0 || setns(process->network, CLONE_NEWNET) == 0) &&
            dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
            execvp(argv[0], (char *const *)argv);
        _exit(127);
    }
    close(log);
    assert_true(pid > 0);
    process->pid = pid;
}

bool process_has_exited(const struct process *process)
{
    siginfo_t info = {0};

    assert_int_equal(waitid(P_PID, process->pid, &info, WEXITED | WNOHANG | WNOWAIT), 0);
    return info.si_pid != 0;
}

int process_wait(struct process *process)
{
    int status = 0;

    AWAIT(process_has_exited(process));
    assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
    process->pid = 0;
    process->frozen = false;

    char *log = process_read_log(process);
    bool reported = strstr(log, "Sanitizer") != NULL || strstr(log, "runtime error:") != NULL;
    free(log);
    if (reported)
        fail_msg("a sanitizer has reported in %s", process->log);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void send_signal(const struct process *process, int signal)
{
    assert_true(process->pid > 0);
    if (process_has_exited(process))
        fail_msg("the process that writes %s has died", process->log);
    assert_int_equal(kill(process->pid, signal), 0);
}

void process_kill(struct process *process)
{
    send_signal(process, SIGKILL);
    assert_int_equal(process_wait(process), 128 + SIGKILL);
}

void process_stop(struct process *process)
{
    send_signal(process, SIGTERM);
    int status = process_wait(process);
    if (status != 0)
        fail_msg("the process that writes %s answered SIGTERM with status %d", process->log,
                 status);
}

void process_freeze(struct process *process)
{
    siginfo_t info = {0};

    send_signal(process, SIGSTOP);
    assert_int_equal(waitid(P_PID, process->pid, &info, WSTOPPED | WEXITED | WNOWAIT), 0);
    assert_int_equal(info.si_code, CLD_STOPPED);
    process->frozen = true;
}

void process_thaw(struct process *process)
{
    send_signal(process, SIGCONT);
    process->frozen = false;
}

void process_discard(struct process *process)
{
    if (process->pid > 0 && kill(process->pid, SIGKILL) == 0)
        (void)waitpid(process->pid, NULL, 0);
    process->pid = 0;
}

void process_note(const struct process *process, const char *format, ...)
{
    FILE *log = fopen(process->log, "ae");
    va_list arguments;

    assert_non_null(log);
    (void)fputs("test: ", log);
    va_start(arguments, format);
    (void)vfprintf(log, format, arguments);
    va_end(arguments);
    (void)fputc('\n', log);
    assert_int_equal(fclose(log), 0);
}

char *process_read_log(const struct process *process)
{
    char *text = must_calloc(LOG_TAIL_BYTES + 1, 1);
    int fd = open(process->log, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        off_t start = lseek(fd, 0, SEEK_END) - (off_t)LOG_TAIL_BYTES;

        CHECK(pread(fd, text, LOG_TAIL_BYTES, MAX(start, 0)) >= 0);
        close(fd);
    }
    return text;
}
