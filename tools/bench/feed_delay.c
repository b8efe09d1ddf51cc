/* `cairn bench feed-delay`: how soon a watcher hears of a write. No client can see the commit, but
 * it lies between the write's start and its reply, so the delay is given from both. */
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/feed.h"
#include "tools/bench/lookout.h"
#include "tools/bench/summary.h"

#define PAUSE_US 1000

enum span {
    START_TO_REPLY,
    START_TO_EVENT,
    REPLY_TO_EVENT, /* 0 if the event came first. */
    SPAN_COUNT,
};

static const char *const span_names[SPAN_COUNT] = {"start to reply", "start to event",
                                                   "reply to event"};

struct trial {
    const struct stage *stage;
    struct tree tree;
    struct lookout *lookout;
    struct summary summaries[SPAN_COUNT];
};

static void add_span(struct trial *trial, enum span span, uint64_t from_ns, uint64_t to_ns)
{
    histogram_add(&trial->summaries[span].measurement.latencies, to_ns - MIN(from_ns, to_ns));
}

static int time_write(struct trial *trial, uint64_t file, struct cairn_error *err)
{
    char path[TREE_PATH_SIZE];
    struct cairn_create_request request = {.path = path, .parents = true};
    struct cairn_written written;
    uint64_t event_ns;

    (void)tree_path_of(&trial->tree, file, path);
    uint64_t start_ns = clock_now_ns();
    TRY(cairn_create(trial->stage->caller, &request, &written, err));
    uint64_t reply_ns = clock_now_ns();
    TRY(lookout_await(trial->lookout, written.txid, &event_ns, err));
    add_span(trial, START_TO_REPLY, start_ns, reply_ns);
    add_span(trial, START_TO_EVENT, start_ns, event_ns);
    add_span(trial, REPLY_TO_EVENT, reply_ns, event_ns);
    return CAIRN_OK;
}

static int time_writes(struct trial *trial, struct cairn_error *err)
{
    const struct arguments *arguments = trial->stage->arguments;
    uint64_t start_ns = clock_now_ns();

    for (uint64_t file = 0; stage_has_round(trial->stage, file, start_ns); file++) {
        TRY(time_write(trial, file, err));
        (void)usleep(PAUSE_US);
    }
    uint64_t elapsed_ns = clock_now_ns() - start_ns;
    for (size_t span = 0; span < SPAN_COUNT; span++) {
        struct summary *summary = &trial->summaries[span];

        summary->directory = trial->tree.base;
        summary->phase = span_names[span];
        summary->measurement.elapsed_ns = elapsed_ns;
        summary_print(summary, arguments);
    }
    return CAIRN_OK;
}

int feed_delay_run(const struct stage *stage, struct cairn_error *err)
{
    struct trial trial = {.stage = stage};
    struct cairn *reader;

    TRY(stage_claim(stage, &trial.tree, NULL, err));
    TRY(cairn_open(&stage->arguments->client.cairn, &reader, err));
    trial.lookout = lookout_start(reader, trial.tree.base);
    int rc = lookout_finish(trial.lookout, time_writes(&trial, err), err);
    cairn_close(reader);
    return rc;
}
