#include "tests/server/trial.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include "tests/support/scratch.h"

#define SHOWN_LOG_BYTES ((size_t)3000)

/* Only the stream `stderr` is swapped, so a sanitizer's report still reaches the descriptor. */
static struct {
    FILE *real_stderr; /* NULL between seeds. */
    char *text;
    size_t size;
    uint64_t seed;
} capture;

static void start_capture(uint64_t seed)
{
    capture.seed = seed;
    capture.real_stderr = stderr;
    stderr = open_memstream(&capture.text, &capture.size);
    CHECK(stderr != NULL);
}

static void end_capture(bool has_failed)
{
    if (capture.real_stderr == NULL)
        return;
    fclose(stderr);
    stderr = capture.real_stderr;
    capture.real_stderr = NULL;
    if (has_failed)
        fprintf(stderr, "%sTo repeat this failure, set CAIRN_TEST_SEED=%" PRIu64 "\n",
                capture.text + capture.size - MIN(capture.size, SHOWN_LOG_BYTES), capture.seed);
    free(capture.text);
}

static void report_failure(void)
{
    end_capture(true);
}

/* A failed CHECK calls abort from ordinary code, so stdio is safe here. */
static void on_abort(int signal_number)
{
    (void)signal_number;
    report_failure();
}

void trial_prepare_process(void)
{
    static bool is_prepared;

    if (is_prepared)
        return;
    is_prepared = true;
    CHECK(atexit(report_failure) == 0);
    CHECK(sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL) == 0);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(report_failure);
#endif
    /* On a disk, syncs would take nearly all of the time. */
    if (access("/dev/shm", W_OK) == 0)
        setenv("TMPDIR", "/dev/shm", 0);
}

static void clean_up(struct trial *trial)
{
    if (trial->directory != NULL)
        scratch_destroy(trial->directory);
    trial->directory = NULL;
    arena_free(&trial->arena);
    trial->arena = (struct arena){0};
}

void trial_run_seed(struct trial *trial, uint64_t seed)
{
    trial_prepare_process();
    trial->is_traced = getenv("CAIRN_TEST_TRACE") != NULL;
    trial->seed = seed;
    trial->random_state = random_next(&seed);
    trial->directory = scratch_create();
    if (!trial->is_traced)
        start_capture(trial->seed);
    trial->body(trial);
    end_capture(false);
    clean_up(trial);
}

void trial_run(void **state)
{
    struct trial *trial = *state;
    const char *seed = getenv("CAIRN_TEST_SEED");
    const char *scale = getenv("CAIRN_TEST_SCALE");
    uint64_t count = trial->seed_count;

    if (seed != NULL) {
        trial_run_seed(trial, strtoull(seed, NULL, 10));
        return;
    }
    if (scale != NULL && count > 1)
        count *= strtoull(scale, NULL, 10);
    assert_true(count > 0);
    for (uint64_t i = 1; i <= count; i++) {
        trial->ends_full_run = i == count;
        trial_run_seed(trial, trial->first_seed + i - 1);
    }
}

int trial_teardown(void **state)
{
    report_failure();
    clean_up(*state);
    return 0;
}

char *trial_format(struct trial *trial, const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    CHECK(vasprintf(&text, format, args) >= 0);
    va_end(args);
    char *kept = (char *)arena_copy(&trial->arena, bytes_of_string(text)).data;
    free(text);
    return kept;
}

char *trial_repeat(struct trial *trial, const char *text, size_t count)
{
    uint8_t *start = arena_alloc(&trial->arena, strlen(text) * count + 1);
    uint8_t *end = start;

    while (count-- > 0)
        end = bytes_copy(end, bytes_of_string(text));
    *end = '\0';
    return (char *)start;
}

char *trial_path(struct trial *trial, const char *name)
{
    return trial_format(trial, "%s/%s", trial->directory, name);
}
