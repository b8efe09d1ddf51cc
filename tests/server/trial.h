/* Running a test once for each of some seeds, each time in an empty directory.
 *
 * What nodes log is kept back, and its end is shown with the seed if the test fails.
 *   CAIRN_TEST_SEED=N    runs only that seed
 *   CAIRN_TEST_SCALE=N   runs N times as many seeds
 *   CAIRN_TEST_TRACE=1   keeps nothing back, and has a simulation print each event */
#ifndef TESTS_SERVER_TRIAL_H
#define TESTS_SERVER_TRIAL_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/random.h"
#include "tests/support/test.h"

/* For the clients of the node with that number, counting from 1. It is never dialled. */
#define ADDRESS_FORMAT "n%d.invalid:1"

struct trial {
    void (*body)(struct trial *trial);
    uint64_t first_seed, seed_count;

    uint64_t seed;
    uint64_t random_state;
    bool ends_full_run; /* Time to check what all seeds together should have reached. */
    bool is_traced;
    char *directory;
    struct arena arena;     /* Lasts as long as the seed. */
    struct cairn_error err; /* For any call. */
};

/* Rows for an array of `struct CMUnitTest`. */
#define PROPERTY_FROM(test, first, seeds)                                                  \
    {                                                                                      \
        .name = #test, .test_func = trial_run, .teardown_func = trial_teardown,            \
        .initial_state =                                                                   \
            &(struct trial){.body = (test), .first_seed = (first), .seed_count = (seeds)}, \
    }
#define PROPERTY(test, seeds) PROPERTY_FROM(test, 1, seeds)
#define EXAMPLE(test) PROPERTY(test, 1)

void trial_run(void **state);
int trial_teardown(void **state);

/* For a program that is no cmocka test, where a failure ends the process. The first also chooses
 * $TMPDIR, and is done by the second if need be. */
void trial_prepare_process(void);
void trial_run_seed(struct trial *trial, uint64_t seed);

/* The text lives in the trial's arena. */
char *trial_format(struct trial *trial, const char *format, ...) PRINTF_LIKE(2, 3);
char *trial_repeat(struct trial *trial, const char *text, size_t count);
char *trial_path(struct trial *trial, const char *name);

static inline uint64_t roll(struct trial *trial, uint64_t bound)
{
    return random_below(&trial->random_state, bound);
}

static inline bool one_in(struct trial *trial, uint64_t count)
{
    return roll(trial, count) == 0;
}

#define PICK(trial, array) ((array)[roll(trial, COUNT_OF(array))])

#endif
