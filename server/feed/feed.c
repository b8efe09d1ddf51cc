#include "server/feed/feed.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/text.h"
#include "proto/protocol.h"
#include "server/operations/ids.h"
#include "server/operations/subscriptions.h"

#define ROUND_MS 100
#define READ_BYTES MIB

static void destroy(struct feed *feed, struct follower *follower)
{
    DL_DELETE(feed->followers, follower);
    log_cursor_free(&follower->cursor);
    free(follower);
}

void feed_free(struct feed *feed)
{
    struct follower *follower;
    struct follower *next;

    DL_FOREACH_SAFE (feed->followers, follower, next)
        destroy(feed, follower);
    arena_free(&feed->arena);
}

struct follower *feed_join(struct feed *feed, void *owner)
{
    struct follower *follower = must_calloc(1, sizeof *follower);

    follower->feed = feed;
    follower->owner = owner;
    follower->idle_ms = FEED_IDLE_MS;
    follower->cursor =
        (struct log_cursor){.host = feed->host, .log = feed->log, .queue = &feed->fetches};
    DL_APPEND(feed->followers, follower);
    feed->count++;
    return follower;
}

void feed_leave(struct follower *follower)
{
    path_index_remove(&follower->feed->parked, &follower->parking);
    debt_free(&follower->debt);
    follower->feed->count--;
    follower->owner = NULL;
    log_cursor_cancel(&follower->cursor);
    if (!follower->cursor.is_fetching)
        destroy(follower->feed, follower);
}

/* A watch need not read what has been found not to concern it. */
static void wake(struct follower *follower)
{
    struct feed *feed = follower->feed;

    path_index_remove(&feed->parked, &follower->parking);
    follower->skipped_txid = feed->txid;
    feed->wake(feed, follower->owner);
}

static void wake_concerned(struct feed *feed, const struct batch *batch)
{
    struct path_entry *entry;
    struct path_entry *next;

    arena_reset(&feed->arena);
    if (batch->kind == BATCH_EDITS)
        LL_FOREACH_SAFE2(path_index_match(&feed->parked, batch->payload, &feed->arena), entry, next,
                         next_matched)
    wake(CONTAINER_OF(entry, struct follower, parking));
    feed->txid = batch->position.txid;
}

static void go_round(struct feed *feed, uint64_t due_ms)
{
    struct follower *follower;
    struct follower *next;

    DL_FOREACH_SAFE (feed->followers, follower, next) {
        if (follower->owner == NULL && !follower->cursor.is_fetching)
            destroy(feed, follower);
        else if (path_entry_is_listed(&follower->parking) &&
                 (follower->next_page_ms <= due_ms || follower->lacks_pin))
            wake(follower);
    }
}

void feed_step(struct feed *feed, uint64_t txid)
{
    while (feed->txid < txid && !path_index_is_empty(&feed->parked)) {
        struct reader batches = reader_of(editlog_read_recent(feed->log, feed->txid, READ_BYTES));
        if (batches.rest.size == 0)
            go_round(feed, UINT64_MAX);
        for (struct batch batch; feed->txid < txid && batch_take(&batches, &batch);)
            wake_concerned(feed, &batch);
    }
    feed->txid = txid;
    if (feed->followers == NULL)
        return;
    uint64_t now_ms = feed->host->now_ms(feed->host);
    if (now_ms >= feed->next_round_ms) {
        feed->next_round_ms = now_ms + ROUND_MS;
        go_round(feed, now_ms);
    }
}

int feed_check_room(struct call *call)
{
    if (call->follower->feed->count > MAX_FOLLOWERS && !call->user->is_superuser)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "%s has too many watches; the limit is %d. Use another node",
                         call->host->name, MAX_FOLLOWERS);
    return 0;
}

int feed_check_cluster(struct call *call, ProtobufCBinaryData cluster_id)
{
    uuid_t id;

    TRY(id_parse_cluster(cluster_id, id, call->err));
    if (cluster_id.len > 0 && uuid_compare(id, call->cluster_id) != 0)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "the position is of the cluster %s, and this is another; it may have "
                         "been restored from a backup. Start again from a listing",
                         QUOTED(from_pb(cluster_id)));
    return 0;
}

/* A standby may have told the reader of a batch that the active has had no room to apply. */
int feed_check_position(struct call *call, const Pb__FeedPosition *from)
{
    if (from->txid > call->committed_txid && from->txid <= editlog_last(call->log).txid)
        return CALL_WAIT;
    return position_check(from, call->committed_txid, call->err);
}

int feed_read(struct call *call, struct bytes *batches)
{
    struct follower *follower = call->follower;

    int rc = log_cursor_read(&follower->cursor, follower->txid, batches, call->err);
    if (rc == CAIRN_DAMAGED)
        rc = call->err->code = CAIRN_EXPIRED; /* Another node may have it. */
    return rc;
}

int feed_send_page(struct call *call)
{
    call->follower->next_page_ms =
        call->host->now_ms(call->host) + call->follower->idle_ms - ROUND_MS;
    return CALL_PAGE;
}

int feed_pause(struct call *call, int rc, struct bytes path)
{
    struct follower *follower = call->follower;

    if (call->host->now_ms(call->host) >= follower->next_page_ms)
        return feed_send_page(call);
    if (rc == CALL_PARKED) {
        CHECK(follower->txid == follower->feed->txid);
        path_index_add(&follower->feed->parked, &follower->parking, path);
    }
    return rc;
}
