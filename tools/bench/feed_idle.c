/* `cairn bench feed-idle`: what watchers of other paths cost a writer. Each has a directory and a
 * connection of its own. Rounds go none, watchers, watchers, none, so that a drift cancels out. */
#include "base/error.h"
#include "tools/bench/feed.h"
#include "tools/bench/idlers.h"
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
    struct idlers idlers;
    struct summary summaries[PACE_COUNT][2]; /* Without watchers, and with. */
};

static uint64_t slice_of(uint64_t whole)
{
    return whole == UNLIMITED ? UNLIMITED : MAX(whole / ROUNDS / PACE_COUNT, 1);
}

static int write_a_while(struct trial *trial, enum pace pace, struct cairn_error *err)
{
    const struct arguments *arguments = trial->stage->arguments;
    struct measurement *sum = &trial->summaries[pace][trial->idlers.pid != 0].measurement;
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

static int play_rounds(struct trial *trial, enum pace pace, struct cairn_error *err)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool has_watchers = round % 4 == 1 || round % 4 == 2;

        TRY(has_watchers ? idlers_start(&trial->idlers, trial->stage->arguments, err)
                         : idlers_stop(&trial->idlers, err));
        TRY(write_a_while(trial, pace, err));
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
    struct cairn_error ignored;

    /* Pipelined writes leave checkpoints to do, which would slow only some of the other rounds. */
    int rc = play_rounds(&trial, ONE_AT_A_TIME, err);
    if (rc == CAIRN_OK)
        rc = play_rounds(&trial, PIPELINED, err);
    if (rc == CAIRN_OK)
        print_summaries(&trial);
    (void)idlers_stop(&trial.idlers, &ignored);
    return rc;
}
