/* A watch's way through the log, a slice at a time. */
#include "server/feed/events.h"
#include "server/namespace/edit_reader.h"

/* Past this a page ends even within a transaction, so that any gRPC client can receive it. */
#define MAX_PAGE_BYTES (2 * MIB)
#define BATCH_COST 8

struct reading {
    struct scope scope;
    struct edit_reader reader;
    struct occurrence occurrence; /* The last. */
    const Edit__Change *next;     /* NULL at the end. */
    size_t rest_size;             /* From `next` on. */
};

static int look_ahead(struct reading *reading)
{
    reading->rest_size = reading->reader.changes.rest.size;
    return edit_reader_next(&reading->reader, &reading->next, reading->scope.watch->call->err);
}

static Edit__Kind lease_kind_of(const Edit__Change *change, const Edit__Change *next)
{
    bool is_of_its_lease =
        next != NULL && next->continues && change->after != NULL &&
        (next->kind == EDIT__KIND__OPEN_LEASE || next->kind == EDIT__KIND__END_LEASE) &&
        next->lease->inode_id == change->after->id;

    return is_of_its_lease ? next->kind : EDIT__KIND__ENTRY;
}

static int take_change(struct reading *reading)
{
    struct watch *watch = reading->scope.watch;
    const Pb__FeedPosition *from = watch->request->from;
    struct occurrence *occurrence = &reading->occurrence;

    occurrence->change = reading->next;
    occurrence->txid += !occurrence->change->continues;
    TRY(look_ahead(reading));
    spend(&watch->call->budget, EVENT_COST);
    if (occurrence->txid <= watch->follower->txid)
        return 0;
    occurrence->lease_kind = lease_kind_of(occurrence->change, reading->next);
    occurrence->is_old = from != NULL && occurrence->txid <= from->txid;
    events_add(&reading->scope, occurrence);
    if (reading->next == NULL || !reading->next->continues)
        watch->follower->txid = occurrence->txid;
    return 0;
}

static bool must_stop(const struct reading *reading)
{
    const struct watch *watch = reading->scope.watch;

    return reading->next->continues ? watch->page_bytes >= MAX_PAGE_BYTES : watch_is_full(watch);
}

static int read_batch(struct watch *watch, const struct batch *batch)
{
    struct place_in_batch *bookmark = &watch->follower->bookmark;
    struct reading reading = {.occurrence.txid = batch->previous.txid};
    struct bytes *changes = &reading.reader.changes.rest;
    struct call *call = watch->call;

    TRY(edit_reader_open(&reading.reader, batch->payload, call->arena, call->err));
    scope_open(&reading.scope, watch, reading.reader.shared);
    spend(&call->budget, BATCH_COST + reading.reader.shared->n_directories / 2);
    if (bookmark->batch_txid == batch->position.txid) {
        *changes = bytes_after(*changes, changes->size - bookmark->rest_size);
        reading.occurrence.txid = bookmark->txid;
    }
    TRY(look_ahead(&reading));
    while (reading.next != NULL) {
        TRY(take_change(&reading));
        if (reading.next != NULL && must_stop(&reading)) {
            *bookmark = (struct place_in_batch){batch->position.txid, reading.occurrence.txid,
                                                reading.rest_size};
            return 0;
        }
    }
    watch->follower->txid = batch->position.txid;
    return 0;
}

int changes_add(struct watch *watch, uint64_t end_txid)
{
    struct follower *follower = watch->follower;
    struct bytes fetched;

    TRY(feed_read(watch->call, &fetched));
    if (fetched.size == 0)
        return CALL_WAIT;
    struct reader batches = reader_of(fetched);
    for (struct batch batch;
         follower->txid < end_txid && !watch_is_full(watch) && batch_take(&batches, &batch);) {
        if (batch.kind == BATCH_EDITS)
            TRY(read_batch(watch, &batch));
        else
            follower->txid = batch.position.txid;
    }
    return 0;
}
