/* Watch: a reader gets the log's changes until it is owed a listing. The present is then pinned; it
 * gets the changes up to there, the listings as of there, and the changes again. */
#include "server/feed/watch.h"

#include "proto/protocol.h"
#include "server/operations/ids.h"
#include "server/operations/path.h"
#include "server/operations/subscriptions.h"

#define FULL_PAGE_BYTES (256 * KIB)
#define EVENT_BYTES 64

/* Empty pages are all that idle watches cost, so a node sends few however many it has. */
#define MS_PER_EMPTY_PAGE 8

/* A listing keeps its pin for as long as its reader likes. So it leaves some to searches and
 * deletes, and an ordinary user's leaves some to mirrors. */
#define USER_PIN_LIMIT 24
#define SUPERUSER_PIN_LIMIT 40

Pb__Event *watch_add_event(struct watch *watch, Pb__Event__Kind kind, uint64_t txid)
{
    Pb__Event *event = call_append(watch->call, &pb__event__descriptor, &watch->page->events,
                                   &watch->page->n_events);

    event->kind = kind;
    event->txid = txid;
    return event;
}

static size_t weight_of(const Pb__Inode *side)
{
    return side == NULL ? 0
                        : EVENT_BYTES + side->name.len + side->owner.len + side->group.len +
                              side->content.len + side->target.len;
}

void watch_weigh_event(struct watch *watch, const Pb__Event *event)
{
    bool is_plain = event->n_acl + event->n_xattrs + event->n_removed_xattrs == 0 &&
                    event->kind != PB__EVENT__KIND__SNAPSHOT;

    watch->page_bytes += is_plain ? EVENT_BYTES + event->user.len + event->path.len +
                                        weight_of(event->before) + weight_of(event->after)
                                  : protobuf_c_message_get_packed_size(&event->base);
}

bool watch_skips(const struct watch *watch, const Edit__Mirror *mirror)
{
    struct bytes skipped = bytes_of(watch->skipped_origin, sizeof(uuid_t));

    return mirror != NULL && (bytes_equal(from_pb(mirror->source_cluster), skipped) ||
                              bytes_equal(from_pb(mirror->origin), skipped));
}

bool watch_is_full(const struct watch *watch)
{
    return watch->call->budget == 0 || watch->page_bytes >= FULL_PAGE_BYTES;
}

/* The request */

/* No numbers at all pass everything. The generated enums are as large as an int. */
static int read_filter(const int *numbers, size_t count, int last, uint32_t *bits,
                       struct cairn_error *err)
{
    *bits = count == 0 ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < 1 || numbers[i] > last || count > (size_t)last)
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "a filter has up to %d numbers, each from 1 to %d", last, last);
        *bits |= bit_of((unsigned)numbers[i]);
    }
    return 0;
}

static int read_request(struct watch *watch)
{
    const Pb__WatchRequest *request = watch->request;
    struct cairn_error *err = watch->call->err;

    watch->root = from_pb(request->path);
    TRY(path_check(&watch->root, err));
    TRY(read_filter((const int *)request->kinds, request->n_kinds, PB__EVENT__KIND__LISTING,
                    &watch->kinds, err));
    TRY(read_filter((const int *)request->fields, request->n_fields, PB__EVENT__FIELD__QUOTA,
                    &watch->fields, err));
    return id_parse_cluster(request->skip_origin, watch->skipped_origin, err);
}

static int check_root(struct watch *watch)
{
    struct call *call = watch->call;
    struct walk walk;

    /* A watch that goes on from a position may find its path hidden, as it may find it gone. */
    int rc = call_walk(call, watch->request->path, &walk);
    if (rc != 0)
        return rc == CAIRN_DENIED && watch->request->from != NULL ? 0 : rc;
    if (walk.snapshots_step != 0 || !bytes_equal(walk.path, watch->root))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "a watch takes a plain path, and neither a snapshot nor an inode's id");
    return watch->request->from == NULL ? walk_expect_found(&walk, call->err) : 0;
}

/* A reader that is owed listings has the log read again from the first, to find out which. */
static int begin(struct watch *watch)
{
    const Pb__FeedPosition *from = watch->request->from;
    struct follower *follower = watch->follower;
    struct call *call = watch->call;
    uint64_t owed_txid = from != NULL ? from->owed_txid : 0;

    TRY(feed_check_cluster(call, watch->request->cluster_id));
    TRY(check_root(watch));
    TRY(listing_check_origin(watch));
    if (from != NULL)
        TRY(feed_check_position(call, from));
    follower->has_begun = true;
    call->task->txid = call->committed_txid;
    follower->txid = from != NULL ? from->txid : call->committed_txid;
    if (watch->request->initial || owed_txid == ALL_IS_OWED ||
        (owed_txid != 0 && owed_txid <= editlog_start_txid(call->log)))
        debt_add_all(&follower->debt, ALL_IS_OWED);
    else if (owed_txid != 0)
        follower->txid = owed_txid - 1;
    return 0;
}

/* A slice */

static void describe_position(struct watch *watch)
{
    const Pb__FeedPosition *from = watch->request->from;
    const struct follower *follower = watch->follower;
    uint64_t owed_txid = follower->is_auditing ? 0 : follower->debt.txid;

    if (from != NULL && follower->txid < from->txid)
        watch->page->position = position_describe(watch->call, from->txid, from->owed_txid);
    else /* A debt from a transaction that is under way is not the reader's yet. */
        watch->page->position =
            position_describe(watch->call, follower->txid,
                              owed_txid <= MAX(follower->txid, ALL_IS_OWED) ? owed_txid : 0);
    watch->page->partial = follower->bookmark.txid > follower->txid;
    watch->page->cluster_id = id_text(watch->call->cluster_id, watch->call->arena);
}

/* Returns true if that was the end of the watch. */
static bool settle(struct watch *watch)
{
    struct follower *follower = watch->follower;

    if (watch->request->audit && !follower->is_auditing) {
        follower->is_auditing = true;
        debt_add_all(&follower->debt, ALL_IS_OWED);
        return false;
    }
    task_unpin(watch->call->task, watch->call->namespace->store);
    return watch->request->audit || watch->request->once;
}

/* The task's txid is where the changes end for now: at the pin, or at the start of a `once`. */
static bool take_pin(struct call *call)
{
    size_t limit = call->user->is_superuser ? SUPERUSER_PIN_LIMIT : USER_PIN_LIMIT;

    if (!call->task->is_pinned && store_pin_count(call->namespace->store) < limit &&
        call_pin(call) == 0)
        call->task->txid = call->committed_txid;
    return call->task->is_pinned;
}

static int fill_page(struct watch *watch)
{
    const Pb__WatchRequest *request = watch->request;
    struct follower *follower = watch->follower;
    struct call *call = watch->call;
    struct task *task = call->task;

    if (!follower->has_begun) {
        TRY(feed_check_room(call));
        TRY(begin(watch));
    }
    follower->txid = MAX(follower->txid, follower->skipped_txid);
    /* With no pin to be had, the changes go on meanwhile. */
    follower->lacks_pin = (follower->debt.txid != 0 || request->audit) && !take_pin(call);
    bool has_end = task->is_pinned || (request->once && !follower->lacks_pin);
    uint64_t end_txid = has_end ? task->txid : call->committed_txid;

    watch->page->more = true;
    watch->page->is_audit = follower->is_auditing;
    if (follower->txid < end_txid) {
        TRY(changes_add(watch, end_txid));
        return CALL_AGAIN;
    }
    if (!has_end)
        return CALL_PARKED;
    if (follower->debt.txid == 0) {
        watch->page->more = !settle(watch);
        return CALL_AGAIN;
    }
    TRY(listing_add(watch));
    /* The reader learns that it is exact even if nothing was left to list. */
    if (follower->debt.txid == 0)
        follower->next_page_ms = 0;
    return CALL_AGAIN;
}

int feed_watch(struct call *call)
{
    struct watch watch = {.call = call,
                          .request = call->request->watch,
                          .follower = call->follower,
                          .page = call_result(call)};

    TRY(read_request(&watch));
    TRY(pattern_open(&watch.pattern, call, watch.request->name, false));
    int rc = fill_page(&watch);
    pattern_close(&watch.pattern);
    if (rc > 0 || !watch.follower->has_begun)
        return rc;
    describe_position(&watch);
    watch.page->idle_ms = (uint32_t)MIN(
        MAX(watch.follower->feed->count * MS_PER_EMPTY_PAGE, FEED_IDLE_MS), FEED_MAX_IDLE_MS);
    watch.follower->idle_ms = watch.page->idle_ms;
    if (!watch.page->more)
        return 0;
    return watch.page->n_events > 0 ? feed_send_page(call) : feed_pause(call, rc, watch.root);
}
