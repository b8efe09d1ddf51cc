#include "tools/bench/patterns.h"

#include <string.h>

#include "base/check.h"
#include "base/random.h"

/* A prime, so that multiples of it reach every file, unless the count is a multiple too. */
#define POPULAR_SPACING 1000003

static void plan_read_heavy(struct share *share, uint64_t call, struct step *step)
{
    if (call % 20 == 19) {
        plan_new_file(share, call / 20, step);
        return;
    }
    if (share->popularity.count == 0)
        share->popularity = zipf_of(share->file_count);

    /* Popular files that were neighbours would share the server's pages. */
    uint64_t rank = zipf_draw(&share->popularity, &share->random);
    uint64_t spacing = share->file_count % POPULAR_SPACING != 0 ? POPULAR_SPACING : 1;
    tree_path_of(share->read, rank * spacing % share->file_count, step->path);
    STEP_SET(step, stat, .path = step->path);
}
const struct workload read_heavy_workload = {.plan = plan_read_heavy};

/* Names have 64 random bits, so that later runs can add to the same tree. */
static void plan_scattered(struct share *share, uint64_t call, struct step *step)
{
    char *end = tree_directory_of(share->read, share_draw(share), step->path);

    (void)call;
    tree_put_name(share->read, random_next(&share->random), end);
    STEP_SET(step, create, .path = step->path);
}
const struct workload scattered_workload = {.plan = plan_scattered};

static void plan_deep(struct share *share, uint64_t call, struct step *step)
{
    if (call % 2 == 0)
        plan_new_file(share, call / 2, step);
    else
        stat_workload.plan(share, call, step);
}
const struct workload deep_workload = {.plan = plan_deep};

/* Jobs, as FileOutputCommitter's first algorithm commits them */

#define TEMPORARY "/_temporary"
#define ATTEMPT TEMPORARY "/0/_temporary/attempt_0001_m_"
#define TASK TEMPORARY "/0/task_0001_m_"

static char *put_task(char *end, const char *prefix, unsigned task)
{
    return tree_put_number(stpcpy(end, prefix), task, 6);
}

static void put_part(char *end, unsigned part)
{
    (void)stpcpy(tree_put_number(stpcpy(end, "/part-"), part, 6), ".parquet");
}

/* `end` and `other_end` are those of the output directory in the step's two paths. */
static void plan_task(unsigned task, unsigned place, char *end, char *other_end, struct step *step)
{
    end = put_task(end, ATTEMPT, task);
    if (place == 0) {
        STEP_SET(step, mkdir, .path = step->path, .parents = true);
    } else if (place <= TASK_FILES) {
        put_part(end, task * TASK_FILES + place - 1);
        STEP_SET(step, create, .path = step->path);
    } else {
        (void)put_task(other_end, TASK, task);
        STEP_SET(step, rename, .source = step->path, .destination = step->other);
    }
}

static void plan_commit(unsigned place, char *end, char *other_end, struct step *step)
{
    if (place < JOB_TASKS * TASK_FILES) {
        put_part(put_task(end, TASK, place / TASK_FILES), place);
        put_part(other_end, place);
        STEP_SET(step, rename, .source = step->path, .destination = step->other);
    } else if (place == JOB_TASKS * TASK_FILES) {
        (void)stpcpy(end, TEMPORARY);
        STEP_SET(step, delete, .path = step->path, .recursive = true);
    } else {
        (void)stpcpy(end, "/_SUCCESS");
        STEP_SET(step, create, .path = step->path);
    }
}

/* A job keeps to one strand, so each of its calls waits for the one before. */
static void plan_job(struct share *share, uint64_t call, struct step *step)
{
    struct strand *strand = share->strand;
    unsigned place = (unsigned)(strand->calls++ % JOB_CALLS);

    (void)call;
    if (place == 0)
        strand->job = share->created++;

    char *end = share_directory(share, strand->job, step->path);
    char *other_end = stpcpy(step->other, step->path);
    if (place < JOB_TASKS * TASK_CALLS)
        plan_task(place / TASK_CALLS, place % TASK_CALLS, end, other_end, step);
    else
        plan_commit(place - JOB_TASKS * TASK_CALLS, end, other_end, step);
}
const struct workload job_commit_workload = {.plan = plan_job};
