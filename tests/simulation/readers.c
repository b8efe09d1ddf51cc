#include "tests/simulation/readers.h"

#include <inttypes.h>

#include "server/editlog/batch.h"
#include "server/operations/path.h"
#include "tests/server/watching.h"
#include "tests/simulation/simulation.h"

/* Watch */

static bool is_root(const char *path)
{
    return strcmp(path, "/") == 0;
}

static Pb__Request *begin_watch(struct tap *tap)
{
    const struct tree_reader *reader = CONTAINER_OF(tap, struct tree_reader, tap);
    struct simulation *simulation = tap->simulation;
    Pb__FeedPosition *position = reader->copy.position;
    Pb__Request *request = PATH_REQUEST(simulation->trial, WATCH, reader->top);

    request->watch->from = position;
    request->watch->initial = position == NULL;
    request->watch->cluster_id = reader->cluster_id;
    request->watch->details = reader->wants_details;
    /* With no position to start from, the path would have to exist. */
    if (position == NULL && !is_root(reader->top))
        request->watch->from = position_at(simulation->trial, simulation->ledger.committed.txid);
    simulation->coverage->resumed_debts += position != NULL && position->owed_txid != 0;
    return request;
}

static void take_changes(struct tap *tap, const Pb__Reply *reply)
{
    struct tree_reader *reader = CONTAINER_OF(tap, struct tree_reader, tap);
    struct coverage *coverage = tap->simulation->coverage;
    struct tree_copy *copy = &reader->copy;

    if (reply_code(reply) == CAIRN_EXPIRED) {
        coverage->expired_watches++;
        *copy = (struct tree_copy){.trial = copy->trial};
        return;
    }
    coverage->watched_events += reply->changes->n_events;
    reader->cluster_id = reply->changes->cluster_id;
    tree_copy_take(copy, reply->changes);
    /* A later listing would cover up a gap. */
    if (is_root(reader->top) && copy->position->owed_txid == 0)
        history_note_count(reader->history, copy->position->txid,
                           tree_copy_count_below(copy, "/files"));
}

void tree_reader_init(struct tree_reader *reader, struct simulation *simulation,
                      struct history *history, const char *top)
{
    *reader = (struct tree_reader){
        .tap = {.simulation = simulation, .begin = begin_watch, .take = take_changes},
        .history = history,
        .top = top,
        .copy.trial = simulation->trial,
    };
}

/* ReadLog */

static Pb__Request *begin_log(struct tap *tap)
{
    Pb__Request *request = REQUEST(tap->simulation->trial, READ_LOG);

    request->read_log->from_txid = CONTAINER_OF(tap, struct log_reader, tap)->last.txid;
    request->read_log->follow = true;
    return request;
}

static bool follows(const struct batch *batch, struct position last)
{
    if (last.epoch == 0)
        return batch->previous.txid <= last.txid && last.txid < batch->position.txid;
    return position_equal(batch->previous, last);
}

static void take_batches(struct tap *tap, const Pb__Reply *reply)
{
    struct log_reader *reader = CONTAINER_OF(tap, struct log_reader, tap);
    struct simulation *simulation = tap->simulation;

    if (reply_code(reply) == CAIRN_EXPIRED) {
        reader->last = (struct position){.txid = simulation->ledger.committed.txid - 1};
        return;
    }
    struct reader batches = reader_of(from_pb(reply->log_page->batches));
    for (struct batch batch; batches.rest.size > 0; reader->last = batch.position) {
        if (!batch_take(&batches, &batch) || !batch_is_sound(&batch) ||
            !follows(&batch, reader->last))
            violation("a reader of the log is not sent what follows txid %" PRIu64,
                      reader->last.txid);
        simulation->coverage->followed_batches++;
    }
}

void log_reader_init(struct log_reader *reader, struct simulation *simulation)
{
    *reader = (struct log_reader){
        .tap = {.simulation = simulation, .begin = begin_log, .take = take_batches}};
}

/* Find */

static Pb__Request *begin_find(struct tap *tap)
{
    struct finder *finder = CONTAINER_OF(tap, struct finder, tap);

    finder->found->n_inodes = 0;
    return PATH_REQUEST(tap->simulation->trial, FIND, "/");
}

static void take_found(struct tap *tap, const Pb__Reply *reply)
{
    Pb__Found *all = CONTAINER_OF(tap, struct finder, tap)->found;

    assert_int_equal(reply_code(reply), CAIRN_OK);
    for (size_t i = 0; i < reply->found->n_inodes; i++)
        *PUSH(tap->simulation->trial, all, inodes) = reply->found->inodes[i];
    all->txid = reply->found->txid;
    all->more = reply->found->more;
}

void finder_init(struct finder *finder, struct simulation *simulation)
{
    *finder = (struct finder){
        .tap = {.simulation = simulation, .begin = begin_find, .take = take_found},
        .found = new_message(simulation->trial, &pb__found__descriptor),
    };
    finder->found->more = true;
}

struct tree_copy finder_tree(const struct finder *finder, const char *top)
{
    struct tree_copy tree = {.trial = finder->tap.simulation->trial};
    Pb__Event listed = PB__EVENT__INIT;

    for (size_t i = 0; i < finder->found->n_inodes; i++) {
        listed.after = finder->found->inodes[i];
        if (is_root(top) || path_is_within(from_pb(listed.after->name), bytes_of_string(top)))
            tree_copy_set(&tree, &listed);
    }
    return tree;
}
