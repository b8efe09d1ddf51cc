/* ReadLog: the committed batches as they are, for a backup. */
#include "server/feed/feed.h"
#include "server/operations/ids.h"
#include "server/operations/subscriptions.h"

static int begin(struct call *call)
{
    const Pb__ReadLogRequest *request = call->request->read_log;
    Pb__FeedPosition from = PB__FEED_POSITION__INIT;

    from.txid = request->from_txid;
    TRY(call_require_superuser(call, "read the log"));
    TRY(feed_check_cluster(call, request->cluster_id));
    TRY(feed_check_position(call, &from));
    call->follower->has_begun = true;
    call->follower->txid = from.txid;
    call->task->txid = request->follow ? UINT64_MAX : call->committed_txid;
    return 0;
}

static int take_batches(struct call *call, uint64_t end_txid, Pb__LogPage *page)
{
    struct bytes fetched;

    TRY(feed_read(call, &fetched));
    struct reader batches = reader_of(fetched);
    for (struct batch batch; call->follower->txid < end_txid && batch_take(&batches, &batch);)
        call->follower->txid = batch.position.txid;
    page->batches = to_pb(bytes_of(fetched.data, fetched.size - batches.rest.size));
    return 0;
}

int feed_read_log(struct call *call)
{
    struct follower *follower = call->follower;
    Pb__LogPage *page = call_result(call);

    if (!follower->has_begun)
        TRY(begin(call));
    uint64_t end_txid = MIN(call->task->txid, call->committed_txid);
    if (follower->txid < end_txid)
        TRY(take_batches(call, end_txid, page));
    page->cluster_id = id_text(call->cluster_id, call->arena);
    page->committed_txid = call->committed_txid;
    page->more = follower->txid < call->task->txid;
    if (!page->more)
        return 0;
    if (page->batches.len > 0)
        return feed_send_page(call);
    return feed_pause(call, follower->txid < end_txid ? CALL_WAIT : CALL_PARKED, bytes_of(NULL, 0));
}
