/* Subscriptions: readers' positions, for which the log is kept. */
#include "server/operations/subscriptions.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/registry.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

int position_check(const Pb__FeedPosition *position, uint64_t last_txid, struct cairn_error *err)
{
    if (position->txid > last_txid)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "txid %" PRIu64 " is beyond this cluster's last, %" PRIu64, position->txid,
                         last_txid);
    if (position->owed_txid > MAX(position->txid, ALL_IS_OWED))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a position's owed_txid is above its txid");
    return 0;
}

Pb__FeedPosition *position_describe(struct call *call, uint64_t txid, uint64_t owed_txid)
{
    Pb__FeedPosition *position = call_new(call, &pb__feed_position__descriptor);

    position->txid = txid;
    position->owed_txid = owed_txid;
    return position;
}

static void add_change(struct draft *draft, Edit__Kind kind, Edit__Subscription *subscription)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    change.kind = kind;
    change.subscription = subscription;
    draft_add(draft, &change);
}

static int save(struct call *call, Edit__Subscription *subscription)
{
    subscription->heard_ms = call->draft->time_ms;
    add_change(call->draft, EDIT__KIND__SET_SUBSCRIPTION, subscription);
    return call_written(call, 0);
}

static int check_name(struct call *call, struct bytes name)
{
    if (name.size == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "a subscription needs a name");
    return text_check("subscription's name", name, NAME_MAX_SIZE, call->err);
}

static bool may_use(const struct call *call, const Edit__Subscription *subscription)
{
    return call->user->is_superuser || bytes_equal(from_pb(subscription->user), call->user->name);
}

/* Another user's is as good as absent. */
static int find(struct call *call, struct bytes name, Edit__Subscription **subscription)
{
    TRY(check_name(call, name));
    *subscription = subscription_get(call->view, name, call->arena);
    if (*subscription != NULL && may_use(call, *subscription))
        return 0;
    (void)error_set(call->err, CAIRN_NOT_FOUND, "the user %s has no subscription %s",
                    QUOTED(call->user->name), QUOTED(name));
    return CAIRN_NOT_FOUND;
}

int plan_create_subscription(struct call *call)
{
    const Pb__CreateSubscriptionRequest *request = call->request->create_subscription;
    Edit__Subscription subscription = EDIT__SUBSCRIPTION__INIT;
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];
    struct bytes name = from_pb(request->name);

    TRY(call_require_superuser(call, "create a subscription"));
    TRY(check_name(call, name));
    TRY(text_check("user's name", from_pb(request->user), PRINCIPAL_MAX_SIZE, call->err));
    if (subscription_get(call->view, name, call->arena) != NULL)
        return error_set(call->err, CAIRN_EXISTS, "there is a subscription %s", QUOTED(name));
    if (subscriptions_get(call->view, call->arena, all) == MAX_SUBSCRIPTIONS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "there is no room for another subscription; the limit is %d",
                         MAX_SUBSCRIPTIONS);
    subscription.name = request->name;
    subscription.user = request->user.len > 0 ? request->user : to_pb(call->user->name);
    subscription.txid = draft_txid(call->draft);
    if (request->from != NULL) {
        TRY(position_check(request->from, call->committed_txid, call->err));
        subscription.txid = request->from->txid;
        subscription.owed_txid = request->from->owed_txid;
    }
    if (request->initial)
        subscription.owed_txid = ALL_IS_OWED;
    if (subscription.txid < editlog_start_txid(call->log))
        return error_set(call->err, CAIRN_EXPIRED,
                         "the log no longer reaches back to txid %" PRIu64, subscription.txid);
    return save(call, &subscription);
}

/* A reader of another path would move it past changes that its own reader has yet to get. */
static int keep_to_path(struct call *call, Edit__Subscription *subscription, struct bytes path)
{
    if (path.size == 0)
        return 0;
    TRY(text_check("subscription's path", path, SUBSCRIPTION_PATH_MAX_SIZE, call->err));
    TRY(path_check(&path, call->err));
    path = path_shown(path);
    if (subscription->path.len > 0 && !bytes_equal(from_pb(subscription->path), path))
        return error_set(
            call->err, CAIRN_CONDITION_FAILED, "the subscription %s follows %s, and not %s",
            QUOTED(from_pb(subscription->name)), QUOTED(from_pb(subscription->path)), QUOTED(path));
    subscription->path = to_pb(path);
    return 0;
}

int plan_advance_subscription(struct call *call)
{
    const Pb__AdvanceSubscriptionRequest *request = call->request->advance_subscription;
    Edit__Subscription *subscription;

    TRY(find(call, from_pb(request->name), &subscription));
    TRY(keep_to_path(call, subscription, from_pb(request->path)));
    if (request->restart) {
        subscription->txid = draft_txid(call->draft);
        subscription->owed_txid = ALL_IS_OWED;
        subscription->expired = false;
    } else if (subscription->expired) {
        return error_set(call->err, CAIRN_EXPIRED,
                         "the subscription %s has expired, as its reader was silent or behind for "
                         "too long; start it again from a listing",
                         QUOTED(from_pb(request->name)));
    } else if (request->position != NULL) {
        TRY(position_check(request->position, call->committed_txid, call->err));
        if (request->position->txid < subscription->txid)
            return error_set(call->err, CAIRN_CONDITION_FAILED,
                             "the subscription %s is already at txid %" PRIu64
                             "; it may have another reader",
                             QUOTED(from_pb(request->name)), subscription->txid);
        subscription->txid = request->position->txid;
        subscription->owed_txid = request->position->owed_txid;
    }
    return save(call, subscription);
}

int plan_drop_subscription(struct call *call)
{
    Edit__Subscription *subscription;

    TRY(find(call, from_pb(call->request->drop_subscription->name), &subscription));
    add_change(call->draft, EDIT__KIND__DROP_SUBSCRIPTION, subscription);
    return call_written(call, 0);
}

int read_subscriptions(struct call *call)
{
    struct bytes name = from_pb(call->request->list_subscriptions->name);
    Pb__Subscriptions *result = call_result(call);
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];
    size_t count = 1;

    if (name.size > 0)
        TRY(find(call, name, all));
    else
        count = subscriptions_get(call->view, call->arena, all);
    for (size_t i = 0; i < count; i++) {
        if (!may_use(call, all[i]))
            continue;
        Pb__Subscription *out = call_append(call, &pb__subscription__descriptor,
                                            &result->subscriptions, &result->n_subscriptions);
        out->name = all[i]->name;
        out->user = all[i]->user;
        out->path = all[i]->path;
        out->position = position_describe(call, all[i]->txid, all[i]->owed_txid);
        out->heard_ms = all[i]->heard_ms;
        out->expires_ms = all[i]->heard_ms + call->config->retention_ms;
        out->expired = all[i]->expired;
        out->lag_txids = call->committed_txid - all[i]->txid;
        out->lag_bytes = editlog_bytes_after(call->log, subscription_held_txid(all[i]));
    }
    return 0;
}

void subscriptions_expire(struct draft *draft, const struct config *config,
                          const struct editlog *log, uint64_t now_ms)
{
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];
    struct arena arena = {0};

    size_t count = subscriptions_get(store_tip(draft->namespace->store), &arena, all);
    for (size_t i = 0; i < count; i++) {
        if (all[i]->expired ||
            (now_ms < all[i]->heard_ms + config->retention_ms &&
             editlog_bytes_after(log, subscription_held_txid(all[i])) <= config->retention_bytes))
            continue;
        all[i]->expired = true;
        draft_begin_edit(draft, bytes_of(NULL, 0), now_ms);
        add_change(draft, EDIT__KIND__SET_SUBSCRIPTION, all[i]);
    }
    arena_free(&arena);
}
