/* Runs command lines as a user would type them, in a scratch directory, with the built `cairn` on
 * the PATH. $PORT is the base of some free ports, and clients look for their cluster there.
 * $SOURCE is the top of the source tree, and $MANUAL is docs/command-line.md. */
#ifndef TESTS_CLI_SHELL_H
#define TESTS_CLI_SHELL_H

#include <stdio.h>
#include <sys/types.h>

struct shell {
    char *dir;
    pid_t dev; /* 0 unless `cairn dev` runs. */
    FILE *dev_output;
};

/* A cmocka fixture, whose state is a `struct shell`. */
int shell_setup(void **state);
int shell_teardown(void **state);

/* The same as a group's fixture, with `cairn dev` running. End the group with
 * the_cluster_then_stops_cleanly, because cmocka does not count a failure in a group's teardown. */
int shell_setup_with_cluster(void **state);
void the_cluster_then_stops_cleanly(void **state);

/* `line` must succeed and print exactly `output`, on stdout and stderr together. */
void expect_output(const struct shell *shell, const char *line, const char *output);

/* `line` must exit with `status`, and its stderr must contain `message`. */
void expect_failure(const struct shell *shell, const char *line, int status, const char *message);

/* Runs `cairn dev --dir dev ARGUMENTS` until it is ready. */
void start_dev(struct shell *shell, const char *arguments);

/* Signals it, and returns its exit status, or as a shell does 128 plus the signal that ended it. */
int stop_dev(struct shell *shell, int signal);

#endif
