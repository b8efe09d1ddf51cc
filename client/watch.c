/* cairn_watch: whole transactions for the user, and their subscription. */
#include "base/clock.h"
#include "client/watcher.h"
#include "client/wire.h"

/* With nothing to acknowledge, a subscription still has to hear that its reader is alive. */
#define SIGN_OF_LIFE_MS 10000

struct watch {
    struct watcher watcher;
    const char *subscription, *path;
    cairn_changes_fn *on_batch;
    void *context;

    struct buffer events; /* Of the batch that is being put together. */
    struct arena arena;
    uint64_t next_sign_ms;
};

/* If the cluster cannot take it just now, the next will make up for it. */
static int acknowledge(struct watch *watch, const struct cairn_changes *batch, bool is_last)
{
    struct follow *follow = &watch->watcher.follow;
    struct cairn_advance_subscription_request request = {
        .name = watch->subscription, .position = &batch->position, .path = watch->path};

    if (watch->subscription == NULL ||
        (batch->count == 0 && !is_last && clock_now_ms() < watch->next_sign_ms))
        return 0;
    watch->next_sign_ms = clock_now_ms() + SIGN_OF_LIFE_MS;
    int rc = cairn_advance_subscription(follow->client, &request, NULL, follow->err);
    return rc < CAIRN_NOT_ACTIVE || is_last ? rc : 0;
}

static enum progress deliver(struct watcher *watcher, Pb__Changes *page)
{
    struct watch *watch = CONTAINER_OF(watcher, struct watch, watcher);
    size_t size = page->n_events * sizeof(struct cairn_event);
    uint8_t *added = buffer_reserve(&watch->events, size);

    if (!convert_events(page, watcher->cluster_id, (void *)added, &watch->arena))
        return follow_reject_page(&watcher->follow);
    buffer_end_at(&watch->events, added + size);
    if (watcher->partial_events > 0)
        return FOLLOW_GOES_ON;

    struct cairn_changes batch = {
        .events = (void *)watch->events.data,
        .count = watch->events.size / sizeof *batch.events,
        .position = convert_position(page->position),
        .cluster_id = watcher->cluster_id,
    };
    enum cairn_answer answer = watch->on_batch(watch->context, &batch);
    watch->events.size = 0;
    arena_reset(&watch->arena);
    if (answer != CAIRN_ABANDON &&
        acknowledge(watch, &batch, answer == CAIRN_STOP || !page->more) != 0)
        return FOLLOW_FAILED;
    return answer == CAIRN_GO_ON ? FOLLOW_GOES_ON : FOLLOW_DONE;
}

static int look_up(struct cairn *client, const char *name, struct cairn_position *position,
                   bool *has_path, struct cairn_error *err)
{
    struct cairn_subscriptions *found;

    TRY(cairn_list_subscriptions(client, &(struct cairn_list_subscriptions_request){name}, &found,
                                 err));
    int rc = found->count == 1 ? 0 : error_set(err, CAIRN_IO, "a node " MALFORMED_REPLY);
    if (rc == 0) {
        *position = found->subscriptions->position;
        *has_path = found->subscriptions->path[0] != '\0';
    }
    cairn_free(found);
    return rc;
}

/* A mistyped request must not give a subscription its path, or start it afresh. A path that it has
 * had may be gone or hidden for a while. */
static int check_request(struct cairn *client, const struct cairn_watch_request *request,
                         bool has_path, struct cairn_error *err)
{
    struct watcher watcher;

    if (has_path && !request->initial)
        return 0;
    int rc = watcher_probe(&watcher, client, request, err);
    bool is_out_of_sight = rc == CAIRN_NOT_FOUND || rc == CAIRN_NOT_DIRECTORY || rc == CAIRN_DENIED;
    return has_path && is_out_of_sight ? 0 : rc;
}

static int find_position(struct cairn *client, const struct cairn_watch_request *request,
                         struct cairn_position *position, struct cairn_error *err)
{
    const char *name = request->subscription;
    struct cairn_advance_subscription_request greeting = {
        .name = name, .restart = request->initial, .path = request->path};
    bool has_path = false;

    if (request->from != NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "a watch starts at a position or at a subscription's, not at both");
    TRY(look_up(client, name, position, &has_path, err));
    TRY(check_request(client, request, has_path, err));
    /* It says whether the subscription has expired. A full disk should not stop a reader. */
    if (cairn_advance_subscription(client, &greeting, NULL, err) != 0 &&
        (err->code != CAIRN_NO_SPACE || request->initial))
        return (int)err->code;
    return look_up(client, name, position, &has_path, err);
}

int cairn_watch(struct cairn *client, const struct cairn_watch_request *request, void *context,
                cairn_changes_fn *on_batch, struct cairn_error *err)
{
    struct cairn_watch_request resolved = *request;
    struct cairn_position position;
    struct watch watch = {
        .watcher = {.deliver = deliver},
        .subscription = request->subscription,
        .path = request->path,
        .on_batch = on_batch,
        .context = context,
    };

    if (request->subscription != NULL) {
        TRY(find_position(client, request, &position, err));
        resolved.from = &position;
    }
    int rc = watcher_run(&watch.watcher, client, &resolved, false, err);
    buffer_free(&watch.events);
    arena_free(&watch.arena);
    return rc;
}
