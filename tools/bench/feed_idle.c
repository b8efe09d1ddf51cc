/* `cairn bench feed-idle`: what watchers of other paths cost a writer. Each has a directory and a
 * connection of its own. Rounds go none, watchers, watchers, none, so that a drift cancels out. */
#include <stdlib.h>

#include "base/error.h"
#include "base/open_files.h"
#include "tools/bench/feed.h"
#include "tools/bench/lookout.h"
#include "tools/bench/summary.h"

#define ROUNDS 8

enum pace {
    PIPELINED,
    ONE_AT_A_TIME,
    PACE_COUNT,
};

static const char *const phases[PACE_COUNT][2] = {
    {"pipelined, no watchers", "pipelined, watchers"},
    {"one at a time, no watchers", "one at a time, watchers"},
};

struct trial {
    const struct stage *stage;
    struct tree watched;
    struct cairn *reader;
    struct lookout **lookouts;
    size_t lookout_count;
    struct summary summaries[PACE_COUNT][2]; /* Without watchers, and with. */
};

static int start_watchers(struct trial *trial, struct cairn_error *err)
{
    char path[TREE_PATH_SIZE];
    struct cairn_mkdir_request request = {.path = path, .parents = true};

    while (trial->lookout_count < trial->stage->arguments->watchers) {
        uint64_t ignored_ns;

        (void)tree_directory(&trial->watched, trial->lookout_count, path);
        TRY(cairn_mkdir(trial->stage->caller, &request, NULL, err));
        struct lookout *lookout = lookout_start(trial->reader, path);
        trial->lookouts[trial->lookout_count++] = lookout;
        TRY(lookout_await(lookout, 0, &ignored_ns, err));
    }
    return CAIRN_OK;
}

/* As lookout_finish. */
static int stop_watchers(struct trial *trial, int rc, struct cairn_error *err)
{
    for (size_t i = 0; i < trial->lookout_count; i++)
        lookout_stop(trial->lookouts[i]);
    while (trial->lookout_count > 0)
        rc = lookout_finish(trial->lookouts[--trial->lookout_count], rc, err);
    return rc;
}

static uint64_t slice_of(uint64_t whole)
{
    return whole == UNLIMITED ? UNLIMITED : MAX(whole / ROUNDS / PACE_COUNT, 1);
}

static int write_a_while(struct trial *trial, enum pace pace, struct cairn_error *err)
{
    const struct arguments *arguments = trial->stage->arguments;
    struct measurement *sum = &trial->summaries[pace][trial->lookout_count > 0].measurement;
    struct tree tree;
    struct participant writer = {.client = trial->stage->caller,
                                 .share = {.written = &tree, .lanes = 1},
                                 .calls = slice_of(arguments->calls)};
    struct load_options options = {.workload = &create_workload,
                                   .depth = pace == PIPELINED ? arguments->depth : 1,
                                   .duration_ms = slice_of(arguments->duration_ms),
                                   .stop_at_error = true};
    struct measurement measurement;

    TRY(stage_claim(trial->stage, &tree, NULL, err));
    load_finish(load_start(&options, &writer, 1), &measurement);
    histogram_merge(&sum->latencies, &measurement.latencies);
    sum->elapsed_ns += measurement.elapsed_ns;
    sum->longest_gap_ns = MAX(sum->longest_gap_ns, measurement.longest_gap_ns);
    *err = measurement.first_error;
    return (int)err->code;
}

static int play_rounds(struct trial *trial, struct cairn_error *err)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool has_watchers = round % 4 == 1 || round % 4 == 2;

        TRY(has_watchers ? start_watchers(trial, err) : stop_watchers(trial, CAIRN_OK, err));
        /* After a pipelined run the nodes have work left, which must fall on both sides alike. */
        TRY(write_a_while(trial, PIPELINED, err));
        TRY(write_a_while(trial, ONE_AT_A_TIME, err));
    }
    return CAIRN_OK;
}

static void print_summaries(struct trial *trial)
{
    struct arguments arguments = *trial->stage->arguments;

    for (size_t pace = 0; pace < PACE_COUNT; pace++) {
        arguments.depth = pace == PIPELINED ? arguments.depth : 1;
        for (size_t watched = 0; watched < 2; watched++) {
            struct summary *summary = &trial->summaries[pace][watched];

            summary->directory = arguments.root;
            summary->phase = phases[pace][watched];
            summary_print(summary, &arguments);
        }
    }
}

int feed_idle_run(const struct stage *stage, struct cairn_error *err)
{
    struct trial trial = {.stage = stage};

    open_files_raise_limit();
    TRY(stage_claim(stage, &trial.watched, NULL, err));
    TRY(cairn_open(&stage->arguments->client.cairn, &trial.reader, err));
    trial.lookouts =
        (struct lookout **)must_calloc(stage->arguments->watchers, sizeof *trial.lookouts);
    int rc = stop_watchers(&trial, play_rounds(&trial, err), err);
    if (rc == CAIRN_OK)
        print_summaries(&trial);
    free((void *)trial.lookouts);
    cairn_close(trial.reader);
    return rc;
}
