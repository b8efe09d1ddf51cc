/* An ordeal: a cluster of real processes that suffers faults while clients record a history.
 *
 * A test is a function of a `struct ordeal`, listed with ORDEAL_TEST. It must leave every node
 * running and in reach. The cluster must then serve, on standbys too, its nodes must agree, and the
 * history must be linearizable.
 *
 * CAIRN_TEST_SEED repeats a run's choices, though not its timing. */
#ifndef TESTS_FAULTS_ORDEAL_H
#define TESTS_FAULTS_ORDEAL_H

#include "tests/faults/history.h"

/* For a test that counts on no lease lapsing, on a busy machine too. */
#define LONG_LEASE "[failover]\nlease = 2s\n"

/* What a program exits with if none of its tests can run here. */
#define EXIT_SKIPPED 77

struct ordeal {
    const char *name;
    void (*test)(struct ordeal *ordeal);
    struct cluster cluster;
    struct history *history;
    uint64_t seed;
    uint64_t random;
};

#define ORDEAL_TEST(function) ORDEAL_TEST_WITH(function, ordeal_teardown)
#define ORDEAL_TEST_WITH(function, teardown)                            \
    {                                                                   \
#function, ordeal_run, ordeal_setup, teardown, &(struct ordeal) \
        {                                                               \
            .name = #function, .test = (function)                       \
        }                                                               \
    }

/* Builds the checker, which may need the network. Call it first in main. */
void ordeal_prepare(void);

int ordeal_setup(void **state);
void ordeal_run(void **state);
int ordeal_teardown(void **state);

/* Starts a cluster and the history's clients. Returns the active. */
struct node *ordeal_start(struct ordeal *ordeal, size_t node_count);

/* Waits until the history has grown by some writes, and some reads of each reader. */
void ordeal_await_service(struct ordeal *ordeal);

/* Waits until there is an active in an epoch above `epoch` and it serves, and returns it. */
struct node *ordeal_await_failover(struct ordeal *ordeal, uint64_t epoch);

/* Settles. `active` must still be the active, in `epoch`. */
void assert_no_failover(struct node *active, uint64_t epoch);

uint64_t ordeal_draw(struct ordeal *ordeal, uint64_t bound);

/* The number in an environment variable, or `fallback` if it is not set. */
uint64_t number_from_environment(const char *name, uint64_t fallback);

/* CAIRN_TEST_SCALE, or 1. */
uint64_t test_scale(void);

/* Runs a line of bash, and says whether it succeeded. It shares the test's stdout and stderr. */
bool run_line(const char *format, ...) PRINTF_LIKE(1, 2);

#define must_run(...) assert_true(run_line(__VA_ARGS__))

/* Says what is left out and why, in the words that tools/run-faults looks for. */
void say_skipped(const char *what, const char *why, ...) PRINTF_LIKE(2, 3);

#endif
