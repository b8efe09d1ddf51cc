/* Runs a range of seeds in some processes, and sums up. tools/simulate builds and calls it.
 *
 * Usage: simulate FIRST_SEED SEED_COUNT JOBS */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/simulation/run.h"
#include "tests/support/scratch.h"

#define MAX_JOBS 256
#define HANG_SECONDS 300

/* A failure ends its process, so what must outlast that is in shared memory. */
static struct shared {
    _Atomic uint64_t next_seed;
    uint64_t end_seed;
    struct worker {
        pid_t pid;
        uint64_t seed;
        uint64_t hash; /* The sum of its runs'. */
        struct coverage coverage;
    } workers[MAX_JOBS];
} * shared;

static struct worker *self;

static void run_seed(struct trial *trial)
{
    self->hash += run_random(trial, &self->coverage);
}

static void start_worker(struct worker *worker)
{
    fflush(stdout);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid > 0) {
        worker->pid = pid;
        return;
    }
    self = worker;
    for (uint64_t seed; (seed = shared->next_seed++) < shared->end_seed;) {
        self->seed = seed;
        alarm(HANG_SECONDS);
        trial_run_seed(&(struct trial){.body = run_seed}, seed);
    }
    exit(EXIT_SUCCESS);
}

/* Returns how many seeds failed. */
static uint64_t supervise(void)
{
    uint64_t failure_count = 0;
    int status;

    for (pid_t pid; (pid = wait(&status)) > 0;) {
        struct worker *worker = shared->workers;

        if (status == 0)
            continue;
        while (worker->pid != pid)
            worker++;
        printf("seed %" PRIu64 " failed: tools/simulate --trace %" PRIu64 "\n", worker->seed,
               worker->seed);
        failure_count++;
        if (shared->next_seed < shared->end_seed)
            start_worker(worker);
    }
    return failure_count;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    uint64_t seed_count = strtoull(argv[2], NULL, 10);
    uint64_t job_count = strtoull(argv[3], NULL, 10);
    uint64_t started_ms = clock_now_ms();
    struct coverage coverage = {0};
    uint64_t hash = 0;

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    shared->next_seed = strtoull(argv[1], NULL, 10);
    shared->end_seed = shared->next_seed + seed_count;
    job_count = MIN(job_count, MAX_JOBS);

    /* For what failed runs leave behind. */
    trial_prepare_process();
    char *directory = scratch_create();
    CHECK(setenv("TMPDIR", directory, 1) == 0);
    for (uint64_t i = 0; i < job_count; i++)
        start_worker(&shared->workers[i]);
    uint64_t failure_count = supervise();
    scratch_destroy(directory);

    for (uint64_t i = 0; i < job_count; i++) {
        coverage_add(&coverage, &shared->workers[i].coverage);
        hash += shared->workers[i].hash;
    }
    coverage_print(&coverage);
    printf("hash of all events: %016" PRIx64 "\n", hash);
    printf("%" PRIu64 " of %" PRIu64 " seeds failed, in %" PRIu64 " s\n", failure_count, seed_count,
           (clock_now_ms() - started_ms) / 1000);
    return failure_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
