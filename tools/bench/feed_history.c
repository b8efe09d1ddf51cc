/* `cairn bench feed-history`: a reader that is far behind. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/feed.h"
#include "tools/bench/summary.h"

struct history {
    struct tree tree;
    struct cairn_position start;
    uint64_t unread_files;
    uint64_t last_batch_ns;
    struct summary summary;
};

/* A node keeps up to 6 MiB of log in memory. Half as many files again, made elsewhere, push the
 * default million out. */
static int write_history(const struct stage *stage, struct history *history,
                         struct cairn_error *err)
{
    struct tree elsewhere;

    TRY(stage_populate(stage, stage->caller, &history->tree, &create_workload, err));
    TRY(stage_claim(stage, &elsewhere, NULL, err));
    return stage_run(stage, stage->caller, &elsewhere, &create_workload,
                     stage->arguments->files / 2, err);
}

static enum cairn_answer count_batch(void *context, const struct cairn_changes *batch)
{
    struct history *history = context;

    for (size_t i = 0; i < batch->count; i++)
        history->unread_files -=
            batch->events[i].after != NULL && batch->events[i].after->type == CAIRN_FILE;
    history->last_batch_ns =
        measurement_add(&history->summary.measurement, history->last_batch_ns, batch->count);
    return history->unread_files > 0 ? CAIRN_GO_ON : CAIRN_STOP;
}

static int read_history(const struct stage *stage, struct history *history, struct cairn_error *err)
{
    struct cairn_watch_request request = {
        .path = history->tree.base, .from = &history->start, .once = true};
    struct cairn *reader;

    TRY(cairn_open(&stage->arguments->client.cairn, &reader, err));
    history->last_batch_ns = clock_now_ns();
    int rc = cairn_watch(reader, &request, history, count_batch, err);
    cairn_close(reader);
    if (rc == CAIRN_OK && history->unread_files > 0)
        return error_set(err, CAIRN_IO, "the feed left out %" PRIu64 " files",
                         history->unread_files);
    return rc;
}

/* A subscription keeps the log meanwhile. */
int feed_history_run(const struct stage *stage, struct cairn_error *err)
{
    struct history history = {.unread_files = stage->arguments->files};
    struct cairn_create_subscription_request hold = {.name = history.tree.base};
    struct cairn_error ignored; /* It expires by itself. */
    struct cairn_written written;

    TRY(stage_claim(stage, &history.tree, NULL, err));
    TRY(cairn_create_subscription(stage->caller, &hold, &written, err));
    history.start.txid = written.txid;
    history.summary.directory = history.tree.base;
    int rc = write_history(stage, &history, err);
    if (rc == CAIRN_OK && (rc = read_history(stage, &history, err)) == CAIRN_OK)
        summary_print(&history.summary, stage->arguments);
    (void)cairn_drop_subscription(
        stage->caller, &(struct cairn_drop_subscription_request){hold.name}, NULL, &ignored);
    return rc;
}
