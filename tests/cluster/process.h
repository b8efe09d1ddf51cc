/* Child processes. None outlives the thread that started it. */
#ifndef TESTS_CLUSTER_PROCESS_H
#define TESTS_CLUSTER_PROCESS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/check.h"

struct process {
    pid_t pid; /* 0 unless it has been started and not waited for. */
    bool frozen;
    int network;        /* A descriptor of the network namespace to run in; 0 for the test's. */
    char log[PATH_MAX]; /* Set this first. Every run appends its stdout and stderr. */
};

/* Looks for `argv[0]` on the PATH. */
void process_start(struct process *process, const char *const argv[]);

bool process_has_exited(const struct process *process);

/* Returns its exit status, or as a shell does 128 plus the signal that ended it. Fails if a
 * sanitizer has written to its log. */
int process_wait(struct process *process);

/* With SIGKILL. It must not have died by itself. */
void process_kill(struct process *process);

/* With SIGTERM. It must exit with 0. */
void process_stop(struct process *process);

/* With SIGSTOP, which has taken effect on return, and SIGCONT. */
void process_freeze(struct process *process);
void process_thaw(struct process *process);

/* Ends it if it runs, and never fails: for a teardown. */
void process_discard(struct process *process);

/* Adds a line of the test's own to its log. */
void process_note(const struct process *process, const char *format, ...) PRINTF_LIKE(2, 3);

/* The end of its log, or "" if there is none. Release it with free(). */
char *process_read_log(const struct process *process);

#endif
