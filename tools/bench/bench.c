/* A run: prepare the trees, apply the load, check, and report. */
#include "tools/bench/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tools/bench/features.h"
#include "tools/bench/guard.h"
#include "tools/bench/summary.h"
#include "tools/common/report.h"

#define FAILOVER_PERIOD_MS 1000

/* More than any cluster makes. */
#define MOST_FILES_PER_MS 1000

struct run {
    const struct arguments *arguments;
    const struct stage *stage;
    struct guard guard;
    struct cairn *owner; /* One of the stage's clients. It makes the files. */
    struct participant *participants;
    struct tree shared, own;
    struct summary summary;
};

static int open_clients(struct run *run)
{
    struct client_options options = run->arguments->client;

    if (run->arguments->guarded)
        options.cairn.user = ORDINARY_USER;
    for (unsigned i = 0; i < run->arguments->clients; i++)
        TRY(run->arguments->hadoop != NULL
                ? stage_open_hadoop(run->arguments, &run->participants[i].hadoop)
                : options_open_client(&options, &run->participants[i].client));
    return 0;
}

static void close_clients(struct run *run)
{
    for (unsigned i = 0; i < run->arguments->clients; i++) {
        cairn_close(run->participants[i].client);
        hadoop_steps_close(run->participants[i].hadoop);
        share_free(&run->participants[i].share);
    }
}

/* Preparing */

static int prepare_shared_tree(struct run *run, struct cairn_error *err)
{
    const struct stage *stage = run->stage;
    struct step marker;

    stage_place_shared(stage, &run->shared);
    (void)stpcpy(stpcpy(marker.path, run->shared.base), "/" TREE_MARKER);
    STEP_SET(&marker, stat, .path = marker.path);
    int rc = stage_call(stage, run->owner, &marker, err);
    if (rc != CAIRN_NOT_FOUND)
        return rc;
    if (run->arguments->guarded)
        TRY(guard_directories(stage, &run->shared, run->arguments->files, err));
    TRY(stage_populate(stage, run->owner, &run->shared, &populate_workload, err));
    STEP_SET(&marker, create, .path = marker.path, .overwrite = true);
    return stage_call(stage, run->owner, &marker, err);
}

static uint64_t most_own_files(const struct arguments *arguments)
{
    const struct benchmark *benchmark = arguments->benchmark;
    uint64_t per_call = benchmark->workload == &transact_workload ? TRANSACTION_FILES : 1;

    if (benchmark->files != NULL)
        return arguments->files;
    if (arguments->calls != UNLIMITED)
        return arguments->calls * per_call;
    return arguments->duration_ms * MOST_FILES_PER_MS;
}

static int prepare_own_tree(struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->arguments;
    const struct benchmark *benchmark = arguments->benchmark;
    const struct stage *stage = run->stage;
    struct tree *tree = &run->own;

    TRY(stage_claim(stage, tree, arguments->guarded ? ORDINARY_USER : NULL, err));
    if (arguments->guarded)
        TRY(guard_directories(stage, tree, most_own_files(arguments), err));
    if (benchmark->files != NULL)
        TRY(stage_populate(stage, run->owner, tree, benchmark->files, err));
    if (!benchmark->has_base_snapshots)
        return CAIRN_OK;
    TRY(stage_run(stage, run->owner, tree, &base_snapshot_workload,
                  tree_directory_count(tree, arguments->files), err));
    return stage_run(stage, run->owner, tree, &change_workload,
                     arguments->files / SNAPSHOT_CHANGE_SPACING, err);
}

static int prepare_trees(struct run *run, struct cairn_error *err)
{
    const struct benchmark *benchmark = run->arguments->benchmark;
    bool guarded = run->arguments->guarded;

    if (guarded && guard_ancestors(&run->guard, run->stage, err) != CAIRN_OK)
        return error_wrap(err, "cannot set up --guarded");
    if (benchmark->reads)
        TRY(prepare_shared_tree(run, err));
    if (benchmark->writes)
        TRY(prepare_own_tree(run, err));
    if (guarded && benchmark->reads)
        TRY(guard_take_snapshots(run->stage, &run->shared, err));
    if (guarded && benchmark->writes)
        TRY(guard_take_snapshots(run->stage, &run->own, err));
    return CAIRN_OK;
}

/* A tree with snapshots cannot be deleted. */
static int delete_snapshots(const struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->arguments;
    const struct benchmark *benchmark = arguments->benchmark;
    uint64_t directories =
        benchmark->leaves_snapshots ? tree_directory_count(&run->own, arguments->files) : 0;
    char path[TREE_PATH_SIZE];

    for (uint64_t i = 0; i < directories; i++) {
        (void)tree_directory(&run->own, i, path);
        TRY(stage_delete_snapshots(run->stage, path, err));
    }
    if (arguments->guarded && benchmark->reads)
        TRY(stage_delete_snapshots(run->stage, run->shared.base, err));
    if (arguments->guarded && benchmark->writes)
        TRY(stage_delete_snapshots(run->stage, run->own.base, err));
    return CAIRN_OK;
}

/* Connects, and opens a session if there will be writes, so that neither is measured. */
static int warm_up(const struct run *run, struct cairn *client, struct cairn_error *err)
{
    if (run->arguments->benchmark->writes)
        TRY(cairn_mkdir(client, &(struct cairn_mkdir_request){.path = run->own.base}, NULL, err));
    return stage_look_up(client, run->summary.directory, err);
}

static int prepare(struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->arguments;
    const struct benchmark *benchmark = arguments->benchmark;

    TRY(prepare_trees(run, err));
    run->summary.directory =
        benchmark->writes && !benchmark->scatters ? run->own.base : run->shared.base;

    for (unsigned i = 0; i < arguments->clients; i++) {
        struct participant *participant = &run->participants[i];
        participant->share =
            stage_share(run->stage, &run->own, benchmark->reads ? &run->shared : &run->own, i);
        participant->calls = share_of(&participant->share, arguments->calls);
        if (participant->client != NULL)
            TRY(warm_up(run, participant->client, err));
    }
    return CAIRN_OK;
}

/* Measuring */

static struct cairn_statistics statistics_of(const struct participant *participant)
{
    struct cairn_statistics statistics = {0};

    if (participant->client != NULL)
        cairn_get_statistics(participant->client, &statistics);
    return statistics;
}

static int fail_over_until_done(struct run *run, struct load *load, struct cairn_error *err)
{
    uint64_t duration_ms = run->arguments->duration_ms;
    uint64_t period_ms = MIN(FAILOVER_PERIOD_MS, duration_ms / 2);
    uint64_t start_ms = clock_now_ms();

    /* A failover at the very end would be one that no call sees. */
    while (!load_wait(load, period_ms) && clock_now_ms() - start_ms + period_ms / 2 < duration_ms) {
        struct cairn_node_status *status;
        if (cairn_cluster_failover(run->stage->caller, NULL, &status, err) != CAIRN_OK)
            return error_wrap(err, "cannot fail over");
        cairn_free(status);
    }
    return CAIRN_OK;
}

static int audit(struct run *run, struct cairn_error *err)
{
    struct load_options options = {
        .workload = &audit_workload, .depth = UNTIMED_DEPTH, .duration_ms = UNLIMITED};
    struct measurement measurement;

    run->summary.failovers = statistics_of(&run->participants[0]).failovers;

    /* With no cluster to ask, each of millions of lookups would wait out its timeout. */
    if (stage_look_up(run->owner, "/", err) != CAIRN_OK) {
        run->summary.unconfirmed = run->summary.measurement.latencies.count;
        return error_wrap(err, "cannot check the acknowledged writes");
    }
    for (unsigned i = 0; i < run->arguments->clients; i++)
        run->participants[i].calls = run->participants[i].share.ledger_size;
    load_finish(load_start(&options, run->participants, run->arguments->clients), &measurement);
    run->summary.unconfirmed = measurement.errors;
    if (measurement.errors == 0)
        return CAIRN_OK;
    *err = measurement.first_error;
    return error_wrap(err, "%" PRIu64 " acknowledged writes were not found; the first",
                      measurement.errors);
}

/* Reports a failure, and returns the higher of its exit status and `status`. */
static int worsen(int status, const struct cairn_error *err)
{
    int reported = report_error(err);

    return MAX(status, reported);
}

/* Returns the exit status. */
static int measure(struct run *run)
{
    const struct arguments *arguments = run->arguments;
    const struct benchmark *benchmark = arguments->benchmark;
    struct measurement *measurement = &run->summary.measurement;
    /* A cluster that is gone would keep an untimed run going, and Hadoop's client cannot redial. */
    bool outlasts_errors = arguments->duration_ms != UNLIMITED && arguments->hadoop == NULL;
    struct load_options options = {.workload = benchmark->workload,
                                   .depth = arguments->depth,
                                   .duration_ms = arguments->duration_ms,
                                   .rate = arguments->rate,
                                   .stop_at_error = !outlasts_errors};
    struct cairn_error err;
    int status = 0;

    struct load *load = load_start(&options, run->participants, arguments->clients);
    if (arguments->watch)
        (void)fprintf(stderr, "writing; now kill or freeze a node\n");
    else if (benchmark->fails_over && fail_over_until_done(run, load, &err) != CAIRN_OK)
        status = worsen(status, &err);
    load_finish(load, measurement);
    if (benchmark->fails_over && audit(run, &err) != CAIRN_OK)
        status = worsen(status, &err);

    for (unsigned i = 0; i < arguments->clients; i++)
        run->summary.standby_reads += statistics_of(&run->participants[i]).standby_reads;
    summary_print(&run->summary, arguments);
    if (measurement->errors > 0) {
        (void)error_wrap(&measurement->first_error, "%" PRIu64 " calls failed; the first",
                         measurement->errors);
        status = worsen(status, &measurement->first_error);
    }
    return status;
}

/* Returns the exit status. */
static int prepare_and_measure(struct run *run)
{
    struct cairn_error err;
    bool prepared = prepare(run, &err) == CAIRN_OK;
    int status = prepared ? measure(run) : report_error(&err);

    if (guard_release_ancestors(&run->guard, run->stage, &err) != CAIRN_OK ||
        (prepared && delete_snapshots(run, &err) != CAIRN_OK)) {
        (void)error_wrap(&err, "cannot clean up");
        status = worsen(status, &err);
    }
    return status;
}

/* Returns the exit status. */
static int run_benchmark(const struct stage *stage)
{
    const struct arguments *arguments = stage->arguments;
    struct cairn_error err;

    if (arguments->benchmark->script != NULL)
        return arguments->benchmark->script(stage, &err) == CAIRN_OK ? 0 : report_error(&err);

    struct run run = {.arguments = arguments,
                      .stage = stage,
                      .owner = arguments->guarded ? stage->ordinary : stage->caller,
                      .participants = must_calloc(arguments->clients, sizeof *run.participants)};
    int status = open_clients(&run);
    if (status == 0)
        status = prepare_and_measure(&run);
    close_clients(&run);
    free(run.participants);
    return status;
}

int bench_main(int argc, char **argv)
{
    struct arguments arguments;
    struct stage stage;

    arguments_parse(&arguments, argc, argv);
    int status = stage_open(&stage, &arguments);
    if (status == 0)
        status = run_benchmark(&stage);
    stage_close(&stage);
    return status;
}
