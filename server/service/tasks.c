/* Calling a handler, and keeping the task of one that needs more than a slice. A caller has at most
 * one, for the request at the head of its queue. */
#include "base/clock.h"
#include "server/operations/subtree.h"
#include "server/service/internal.h"
#include "server/service/transaction.h"

/* So that one user's scans leave room for others'. The feed shares out its pins itself. */
#define MAX_PINS_OF_TENANT (MAX_PINS * 3 / 8)

/* A pin makes flushes keep old rows. */
#define MAX_PINNED_MS (10 * MINUTE_MS)

static bool has_lost_store(const struct service *service, const struct caller *caller)
{
    return caller->has_task && caller->task_install_count != service->node->storage.install_count;
}

bool tasks_is_overdue(const struct service *service, const struct caller *caller)
{
    return caller->has_task && caller->task.is_pinned &&
           service->node->replica.progress.now_ms >= caller->task_started_ms + MAX_PINNED_MS;
}

static void count_pin(struct caller *caller)
{
    bool holds_pin = caller->task.is_pinned && caller->follower == NULL;

    if (holds_pin && !caller->holds_pin)
        caller->queue->tenant->pins++;
    else if (!holds_pin && caller->holds_pin)
        caller->queue->tenant->pins--;
    caller->holds_pin = holds_pin;
}

void tasks_end(struct service *service, struct caller *caller)
{
    task_end(&caller->task, has_lost_store(service, caller) ? NULL : service->node->storage.store);
    caller->has_task = false;
    count_pin(caller);
    if (caller->follower != NULL)
        feed_leave(caller->follower);
    caller->follower = NULL;
}

int tasks_refuse(struct service *service, struct caller *caller, int rc, struct cairn_error *err)
{
    if (caller->task.has_written) {
        rc = err->code = CAIRN_OUTCOME_UNKNOWN;
        (void)error_wrap(err, "the request is partly done");
    }
    tasks_end(service, caller);
    return rc;
}

static int call_handler(struct service *service, const struct caller *caller,
                        const struct operation *operation, struct call *call)
{
    struct node *node = service->node;
    uint64_t undo_count = node->namespace.undo_count + (node->storage.install_count << 32);

    if (has_lost_store(service, caller))
        return error_set(call->err, CAIRN_UNAVAILABLE, "%s has been rebuilt meanwhile",
                         call->host->name);
    if (tasks_is_overdue(service, caller) && caller->follower != NULL)
        return error_set(call->err, CAIRN_UNAVAILABLE, "no page has been read for 10 minutes");
    if (tasks_is_overdue(service, caller))
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the request has run too long; the limit is 10 minutes");
    if (call->user->undo_count != undo_count) {
        user_forget_verdicts(call->user);
        call->user->undo_count = undo_count;
    }
    TRY(transaction_name_step(call, subtree_resume(call)));
    if (call->draft != NULL)
        call->view = store_tip(node->storage.store);
    else if (caller->task.is_pinned)
        call->view = store_pinned_view(node->storage.store, &caller->task.pin);
    else
        call->view = store_view(node->storage.store, call->committed_txid);
    return operation->handle(call);
}

int tasks_run(struct service *service, struct caller *caller, const struct operation *operation,
              struct call *call)
{
    const struct node *node = service->node;
    const struct store *store = node->storage.store;

    if (operation->kind == OPERATION_FEED && caller->follower == NULL)
        caller->follower = feed_join(&service->feed, caller);
    if (caller->follower != NULL && !tasks_is_overdue(service, caller))
        caller->task_started_ms = node->replica.progress.now_ms;
    caller->task.may_not_pin =
        caller->follower == NULL && caller->queue->tenant->pins >= MAX_PINS_OF_TENANT;
    call->is_from_hadoop = caller->is_from_hadoop;
    call->is_shown = caller->show != NULL;
    call->follower = caller->follower;
    call->packer = caller->packer;
    call->task = &caller->task;
    call->committed_txid = node_readable_txid(node);
    size_t skipped_keys = store_skipped_keys(store);
    int rc = call_handler(service, caller, operation, call);
    call->levels += (store_skipped_keys(store) - skipped_keys) / SKIPPED_KEYS_PER_LEVEL;
    count_pin(caller);
    if (rc >= 0) {
        tasks_end(service, caller);
    } else if (!caller->has_task) {
        caller->has_task = true;
        caller->task_started_ms = node->replica.progress.now_ms;
        caller->task_install_count = node->storage.install_count;
    }
    return rc;
}
