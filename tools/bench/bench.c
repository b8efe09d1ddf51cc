/* A run: prepare the trees, apply the load, check, and report. */
#include "tools/bench/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tools/bench/summary.h"
#include "tools/common/report.h"

#define UNTIMED_DEPTH 4096
#define FAILOVER_PERIOD_MS 1000

struct run {
    const struct arguments *arguments;
    struct cairn *untimed; /* For what is not measured; always on a stream. */
    struct participant *participants;
    struct tree shared, own;
    struct summary summary;
};

static int open_clients(struct run *run)
{
    const struct arguments *arguments = run->arguments;
    struct client_options streaming = arguments->client;

    streaming.cairn.unary = false;
    TRY(options_open_client(&streaming, &run->untimed));
    for (unsigned i = 0; i < arguments->clients; i++)
        TRY(options_open_client(&arguments->client, &run->participants[i].client));
    return 0;
}

static void close_clients(struct run *run)
{
    for (unsigned i = 0; i < run->arguments->clients; i++) {
        cairn_close(run->participants[i].client);
        free(run->participants[i].share.ledger);
    }
    cairn_close(run->untimed);
}

/* Preparing */

static void place_tree(struct tree *tree, const struct arguments *arguments, const char *kind,
                       uint64_t number)
{
    size_t root_size = strlen(arguments->root);

    root_size -= arguments->root[root_size - 1] == '/';
    (void)snprintf(tree->base, sizeof tree->base, "%.*s/%s-%" PRIu64 "%s", (int)root_size,
                   arguments->root, kind, number, arguments->random_names ? "-random" : "");
    tree->random_names = arguments->random_names;
}

static int create_marker(struct cairn *client, const char *path, struct cairn_error *err)
{
    return cairn_create(client, &(struct cairn_create_request){.path = path, .parents = true}, NULL,
                        err);
}

static int look_up(struct cairn *client, const char *path, struct cairn_error *err)
{
    struct cairn_inode *inode;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = path}, &inode, err);

    cairn_free(inode);
    return rc;
}

static int populate(struct run *run, const struct tree *tree, const struct workload *workload,
                    struct cairn_error *err)
{
    struct participant filler = {.client = run->untimed,
                                 .share = {.written = tree, .lanes = 1},
                                 .calls = run->arguments->files};
    struct load_options options = {.workload = workload,
                                   .depth = UNTIMED_DEPTH,
                                   .duration_ms = UNLIMITED,
                                   .stop_at_error = true};
    struct measurement measurement;

    (void)fprintf(stderr, "making %" PRIu64 " files first, untimed\n", filler.calls);
    load_finish(load_start(&options, &filler, 1), &measurement);
    *err = measurement.first_error;
    return (int)err->code;
}

static int prepare_shared_tree(struct run *run, struct cairn_error *err)
{
    char marker[TREE_PATH_SIZE];

    place_tree(&run->shared, run->arguments, "files", run->arguments->files);
    (void)snprintf(marker, sizeof marker, "%s/_SUCCESS", run->shared.base);
    int rc = look_up(run->untimed, marker, err);
    if (rc != CAIRN_NOT_FOUND)
        return rc;
    TRY(populate(run, &run->shared, &populate_workload, err));
    rc = create_marker(run->untimed, marker, err);
    return rc == CAIRN_EXISTS ? CAIRN_OK : rc;
}

/* Fails with CAIRN_EXISTS unless the directory is new. Making a directory succeeds for all who try,
 * so it is the marker that decides between two runs. */
static int claim(struct cairn *client, const struct tree *tree, struct cairn_error *err)
{
    char marker[TREE_PATH_SIZE];
    int rc = look_up(client, tree->base, err);

    if (rc != CAIRN_NOT_FOUND)
        return rc == CAIRN_OK ? CAIRN_EXISTS : rc;
    (void)snprintf(marker, sizeof marker, "%s/_STARTED", tree->base);
    return create_marker(client, marker, err);
}

static int prepare_own_tree(struct run *run, struct cairn_error *err)
{
    const struct benchmark *benchmark = run->arguments->benchmark;
    uint64_t number = clock_wall_ms();
    int rc;

    do
        place_tree(&run->own, run->arguments, benchmark->name, number++);
    while ((rc = claim(run->untimed, &run->own, err)) == CAIRN_EXISTS);
    if (rc == CAIRN_OK && benchmark->needs_files)
        rc = populate(run, &run->own, &create_workload, err);
    return rc;
}

/* Connects, and opens a session if there will be writes, so that neither is measured. */
static int warm_up(const struct run *run, struct cairn *client, struct cairn_error *err)
{
    if (!run->arguments->benchmark->writes)
        return look_up(client, run->shared.base, err);
    return cairn_mkdir(client, &(struct cairn_mkdir_request){.path = run->own.base}, NULL, err);
}

static int prepare(struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->arguments;

    if (arguments->benchmark->reads)
        TRY(prepare_shared_tree(run, err));
    if (arguments->benchmark->writes)
        TRY(prepare_own_tree(run, err));
    run->summary.directory = arguments->benchmark->writes ? run->own.base : run->shared.base;

    for (unsigned i = 0; i < arguments->clients; i++) {
        struct participant *participant = &run->participants[i];
        participant->share = (struct share){
            .written = &run->own,
            .read = &run->shared,
            .file_count = arguments->files,
            .lane = i,
            .lanes = arguments->clients,
            .random = clock_now_ns(),
        };
        participant->calls = share_of(&participant->share, arguments->calls);
        TRY(warm_up(run, participant->client, err));
    }
    return CAIRN_OK;
}

/* Measuring */

static int fail_over_until_done(struct run *run, struct load *load, struct cairn_error *err)
{
    uint64_t duration_ms = run->arguments->duration_ms;
    uint64_t period_ms = MIN(FAILOVER_PERIOD_MS, duration_ms / 2);
    uint64_t start_ms = clock_now_ms();

    /* A failover at the very end would be one that no call sees. */
    while (!load_wait(load, period_ms) && clock_now_ms() - start_ms + period_ms / 2 < duration_ms) {
        struct cairn_node_status *status;
        if (cairn_cluster_failover(run->untimed, NULL, &status, err) != CAIRN_OK)
            return error_wrap(err, "cannot fail over");
        cairn_free(status);
    }
    return CAIRN_OK;
}

static int audit(struct run *run, struct cairn_error *err)
{
    struct load_options options = {
        .workload = &audit_workload, .depth = UNTIMED_DEPTH, .duration_ms = UNLIMITED};
    struct cairn_statistics statistics;
    struct measurement measurement;

    cairn_get_statistics(run->participants[0].client, &statistics);
    run->summary.failovers = statistics.failovers;

    /* With no cluster to ask, each of millions of lookups would wait out its timeout. */
    if (look_up(run->untimed, "/", err) != CAIRN_OK) {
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
    struct load_options options = {.workload = benchmark->workload,
                                   .depth = arguments->depth,
                                   .duration_ms = arguments->duration_ms,
                                   /* Or a cluster that is gone would keep it going for ever. */
                                   .stop_at_error = arguments->duration_ms == UNLIMITED};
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

    summary_print(&run->summary, arguments);
    if (measurement->errors > 0) {
        (void)error_wrap(&measurement->first_error, "%" PRIu64 " calls failed; the first",
                         measurement->errors);
        status = worsen(status, &measurement->first_error);
    }
    return status;
}

int bench_main(int argc, char **argv)
{
    struct arguments arguments;
    struct cairn_error err;

    arguments_parse(&arguments, argc, argv);
    struct run run = {.arguments = &arguments,
                      .participants = must_calloc(arguments.clients, sizeof *run.participants)};
    int status = open_clients(&run);
    if (status == 0)
        status = prepare(&run, &err) == CAIRN_OK ? measure(&run) : report_error(&err);
    close_clients(&run);
    free(run.participants);
    return status;
}
