#include "client/watcher.h"

#include "client/requests.h"

static void drop_repeats(struct watcher *watcher, Pb__Changes *page)
{
    if (watcher->follow.is_first_page)
        watcher->repeats = watcher->partial_events;
    size_t count = MIN(watcher->repeats, page->n_events);
    if (count == 0)
        return;
    watcher->repeats -= count;
    page->events += count;
    page->n_events -= count;
}

static void move_position(struct watcher *watcher, const Pb__Changes *page)
{
    Pb__WatchRequest *request = watcher->request;

    if (request->from == NULL || request->from->txid != page->position->txid)
        watcher->partial_events = 0;
    for (size_t i = page->n_events; i > 0 && page->events[i - 1]->txid > page->position->txid; i--)
        watcher->partial_events++;
    watcher->position.txid = page->position->txid;
    watcher->position.owed_txid = page->position->owed_txid;
    request->from = &watcher->position;
    request->initial = false;
    request->cluster_id = string_to_pb(watcher->cluster_id);
}

static enum progress deliver(struct follow *follow, ProtobufCMessage *message)
{
    struct watcher *watcher = CONTAINER_OF(follow, struct watcher, follow);
    Pb__Changes *page = (Pb__Changes *)message;

    if (page->position == NULL || page->cluster_id.len != CLUSTER_ID_SIZE - 1)
        return follow_reject_page(follow);
    bytes_copy(watcher->cluster_id, from_pb(page->cluster_id));
    if (strspn(watcher->cluster_id, "0123456789abcdef-") != page->cluster_id.len)
        return follow_reject_page(follow);
    drop_repeats(watcher, page);
    move_position(watcher, page);
    enum progress progress = watcher->deliver(watcher, page);
    follow->idle_ms = page->idle_ms;
    return progress == FOLLOW_GOES_ON && !page->more ? FOLLOW_DONE : progress;
}

int watcher_run(struct watcher *watcher, struct cairn *client,
                const struct cairn_watch_request *request, bool audit, struct cairn_error *err)
{
    struct arena arena = {0};

    watcher->request =
        (Pb__WatchRequest *)request_encode(PB__REQUEST__OPERATION_WATCH, request, &arena);
    watcher->request->audit = audit;
    pb__feed_position__init(&watcher->position);
    watcher->follow = (struct follow){.client = client,
                                      .operation = PB__REQUEST__OPERATION_WATCH,
                                      .request = &watcher->request->base,
                                      .deliver = deliver,
                                      .err = err};
    int rc = follow_run(&watcher->follow);
    arena_free(&arena);
    return rc;
}

static enum progress stop_at_once(struct watcher *watcher, Pb__Changes *page)
{
    (void)watcher;
    (void)page;
    return FOLLOW_DONE;
}

int watcher_probe(struct watcher *watcher, struct cairn *client,
                  const struct cairn_watch_request *request, struct cairn_error *err)
{
    struct cairn_watch_request from_now = *request;

    from_now.from = NULL;
    from_now.initial = false;
    *watcher = (struct watcher){.deliver = stop_at_once};
    return watcher_run(watcher, client, &from_now, false, err);
}
