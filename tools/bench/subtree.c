#include "tools/bench/subtree.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/summary.h"

/* Calls are this far apart, so that the bystander also sees what they leave to do. */
#define PAUSE_MS 100

/* The cluster has reclaimed a tree once it makes no edit of its own for QUIET_MS. */
#define RECLAIM_ROUND_MS 1000
#define QUIET_MS 250
#define MAX_RECLAIM_ROUNDS 600

struct trial {
    const struct stage *stage;
    const char *user;     /* "superuser" or "owner" */
    struct cairn *client; /* That user's. */
    struct tree subtree;
    struct tree elsewhere; /* Where the bystander works. */
    struct participant bystander;
    struct phase phase;
};

/* The operations. Each takes the subtree's path in `step->path`. */

static void plan_du(unsigned repeat, struct step *step)
{
    (void)repeat;
    STEP_SET(step, usage, step->path);
}

static void plan_rename(unsigned repeat, struct step *step)
{
    bool back = repeat % 2 == 1;

    (void)stpcpy(stpcpy(step->other, step->path), "-renamed");
    STEP_SET(step, rename, .source = back ? step->other : step->path,
             .destination = back ? step->path : step->other);
}

static void plan_snapshot(unsigned repeat, struct step *step)
{
    (void)snprintf(step->other, sizeof step->other, "s%u", repeat);
    STEP_SET(step, create_snapshot, step->path, step->other);
}

static void plan_delete(unsigned repeat, struct step *step)
{
    (void)repeat;
    STEP_SET(step, delete, .path = step->path, .recursive = true, .purge = true);
}

static const struct operation {
    const char *name;
    void (*plan)(unsigned repeat, struct step *step);
    unsigned repeats;
} operations[] = {
    {"du", plan_du, 6},
    {"rename", plan_rename, 6},
    {"snapshot", plan_snapshot, 6},
    {"delete", plan_delete, 1},
};

/* The bystander */

/* Makes a file and looks it up, in turn. */
static void plan_bystander(struct share *share, uint64_t call, struct step *step)
{
    if (call % 2 == 0) {
        plan_new_file(share, share->created++, step);
        return;
    }
    (void)share_file(share, share->created - 1, step->path);
    STEP_SET(step, stat, .path = step->path);
}

static struct load *start_bystander(struct trial *trial)
{
    static const struct workload workload = {.plan = plan_bystander};
    struct load_options options = {
        .workload = &workload, .depth = 1, .duration_ms = UNLIMITED, .stop_at_error = true};

    return load_start(&options, &trial->bystander, 1);
}

/* Lets it go on for `wait_ms`, and adds what it measured to the phase. */
static int stop_bystander(struct trial *trial, struct load *load, uint64_t wait_ms,
                          struct cairn_error *err)
{
    struct measurement measurement;

    (void)load_wait(load, wait_ms);
    load_stop(load);
    load_finish(load, &measurement);
    histogram_merge(&trial->phase.bystander, &measurement.latencies);
    if (measurement.errors == 0)
        return CAIRN_OK;
    *err = measurement.first_error;
    return error_wrap(err, "the other client failed");
}

/* Phases */

static int repeat_operation(struct trial *trial, const struct operation *operation,
                            struct cairn_error *err)
{
    for (unsigned i = 0; i < operation->repeats; i++) {
        struct step step;
        struct answer answer;

        (void)stpcpy(step.path, trial->subtree.base);
        operation->plan(i, &step);
        (void)usleep(PAUSE_MS * 1000);
        uint64_t started_ns = clock_now_ns();
        if (step_run(trial->client, &step, &answer, err) != CAIRN_OK)
            return error_wrap(err, "%s as the %s", operation->name, trial->user);
        histogram_add(&trial->phase.latencies, clock_now_ns() - started_ns);
    }
    return CAIRN_OK;
}

static int time_operation(struct trial *trial, const struct operation *operation,
                          struct cairn_error *err)
{
    struct load *load = start_bystander(trial);
    int rc = repeat_operation(trial, operation, err);

    TRY(stop_bystander(trial, load, PAUSE_MS, err));
    return rc;
}

/* The root's txid would not do: what is reclaimed is no longer below it. */
static int read_txid(struct cairn *client, uint64_t *txid, struct cairn_error *err)
{
    struct cairn_report *report;
    int rc = cairn_cluster_status(client, &report, err);

    *txid = 0;
    for (size_t i = 0; rc == CAIRN_OK && i < report->count; i++)
        if (report->nodes[i].status != NULL)
            *txid = MAX(*txid, report->nodes[i].status->applied_txid);
    cairn_free(report);
    return rc;
}

/* Its time is too long by up to a round. */
static int time_reclaim(struct trial *trial, struct cairn_error *err)
{
    uint64_t started_ns = clock_now_ns();

    for (unsigned round = 0; round < MAX_RECLAIM_ROUNDS; round++) {
        uint64_t before;
        uint64_t after;

        TRY(stop_bystander(trial, start_bystander(trial), RECLAIM_ROUND_MS, err));
        uint64_t elapsed_ns = clock_now_ns() - started_ns;
        TRY(read_txid(trial->stage->caller, &before, err));
        (void)usleep(QUIET_MS * 1000);
        TRY(read_txid(trial->stage->caller, &after, err));
        if (after == before) {
            histogram_add(&trial->phase.latencies, elapsed_ns);
            return CAIRN_OK;
        }
    }
    return error_set(err, CAIRN_WRONG_STATE,
                     "cannot tell when the space is reclaimed: the cluster is never idle");
}

static void end_phase(struct trial *trial, const char *operation)
{
    summary_print_phase(&trial->phase, trial->user, operation, trial->stage->arguments);
    memset(&trial->phase, 0, sizeof trial->phase);
}

static int run_trial(struct trial *trial, const char *user, struct cairn *client,
                     struct cairn_error *err)
{
    const struct stage *stage = trial->stage;
    const char *path = trial->subtree.base;

    trial->user = user;
    trial->client = client;
    TRY(stage_populate(stage, stage->ordinary, &trial->subtree, &create_workload, err));
    TRY(cairn_allow_snapshots(stage->caller, &(struct cairn_allow_snapshots_request){path, true},
                              NULL, err));
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        TRY(time_operation(trial, &operations[i], err));
        end_phase(trial, operations[i].name);
        if (operations[i].plan == plan_snapshot)
            TRY(stage_delete_snapshots(stage, path, err));
    }
    TRY(time_reclaim(trial, err));
    end_phase(trial, "reclaim");
    return CAIRN_OK;
}

static int run_trials(struct trial *trial, struct cairn_error *err)
{
    const struct stage *stage = trial->stage;

    TRY(cairn_open(&stage->arguments->client.cairn, &trial->bystander.client, err));
    TRY(stage_claim(stage, &trial->elsewhere, ORDINARY_USER, err));
    trial->subtree = trial->elsewhere;
    (void)stpcpy(strchr(trial->subtree.base, '\0'), "/subtree");
    TRY(run_trial(trial, "superuser", stage->caller, err));
    return run_trial(trial, "owner", stage->ordinary, err);
}

int subtree_run(const struct stage *stage, struct cairn_error *err)
{
    struct trial *trial = must_calloc(1, sizeof *trial);

    trial->stage = stage;
    trial->bystander = (struct participant){.share = {.written = &trial->elsewhere, .lanes = 1},
                                            .calls = UNLIMITED};
    int rc = run_trials(trial, err);
    cairn_close(trial->bystander.client);
    free(trial);
    return rc;
}
