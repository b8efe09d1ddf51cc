#include "tools/bench/hadoop.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/stage.h"
#include "tools/bench/summary.h"
#include "tools/common/report.h"

#define DEFAULT_TIMEOUT_MS 60000

struct run {
    struct stage stage;
    struct participant *participants;
    struct tree tree;
};

static const char *user_of(const struct cairn_options *options)
{
    const struct passwd *account = getpwuid(geteuid());

    if (options->user != NULL)
        return options->user;
    return account != NULL ? account->pw_name : "";
}

static int prepare_tree(struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->stage.arguments;
    const struct benchmark *benchmark = arguments->benchmark;
    struct hadoop_steps *steps = run->participants[0].hadoop;
    struct step marker = {.kind = STEP_stat};

    if (benchmark->writes) {
        stage_place(&run->stage, &run->tree, benchmark->name, clock_wall_ms());
        return benchmark->files != NULL
                   ? stage_populate(&run->stage, NULL, &run->tree, benchmark->files, err)
                   : 0;
    }
    stage_place_shared(&run->stage, &run->tree);
    (void)snprintf(marker.path, sizeof marker.path, "%s/" TREE_MARKER, run->tree.base);
    int rc = hadoop_steps_run(steps, &marker, err);
    if (rc != CAIRN_NOT_FOUND)
        return rc;
    TRY(stage_populate(&run->stage, NULL, &run->tree, &populate_workload, err));
    STEP_SET(&marker, create, .overwrite = true);
    return hadoop_steps_run(steps, &marker, err);
}

static int measure(struct run *run, struct cairn_error *err)
{
    const struct arguments *arguments = run->stage.arguments;
    const struct cairn_options *client = &arguments->client.cairn;
    struct load_options options = {.workload = arguments->benchmark->workload,
                                   .depth = arguments->depth,
                                   .duration_ms = arguments->duration_ms,
                                   .stop_at_error = true};
    struct summary summary = {.directory = run->tree.base};

    for (unsigned i = 0; i < arguments->clients; i++) {
        struct participant *participant = &run->participants[i];
        participant->share = stage_share(&run->stage, &run->tree, &run->tree, i);
        participant->calls = share_of(&participant->share, arguments->calls);
        TRY(hadoop_steps_open(arguments->hadoop, user_of(client),
                              client->timeout_ms != 0 ? client->timeout_ms : DEFAULT_TIMEOUT_MS,
                              &participant->hadoop, err));
    }
    run->stage.hadoop = run->participants[0].hadoop;
    TRY(prepare_tree(run, err));
    load_finish(load_start(&options, run->participants, arguments->clients), &summary.measurement);
    summary_print(&summary, arguments);
    *err = summary.measurement.first_error;
    return (int)err->code;
}

int bench_over_hadoop(const struct arguments *arguments)
{
    struct run run = {.stage.arguments = arguments,
                      .participants = must_calloc(arguments->clients, sizeof *run.participants)};
    struct cairn_error err;
    int status = measure(&run, &err) == 0 ? 0 : report_error(&err);

    for (unsigned i = 0; i < arguments->clients; i++)
        hadoop_steps_close(run.participants[i].hadoop);
    free(run.participants);
    return status;
}
