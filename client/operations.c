/* The operations of cairn.h. A line here makes the blocking and the asynchronous call of one. */
#include "client/client.h"
#include "client/owned.h"
#include "client/requests.h"

/* Runs or starts the task, as its receiver asks. */
static void submit(struct cairn *client, struct task *task, const void *request)
{
    /* Most messages fit here, and cost no allocation. */
    uint64_t room[40];
    struct arena arena = {.next = (uint8_t *)room, .room = sizeof room};

    task->body = request_encode(task->operation, request, &arena);
    if (task->receiver.done != NULL)
        client_start(client, task);
    else
        client_run(client, task, 1);
    arena_free(&arena);
}

/* Tasks, as initialisers inside a call. */
#define READ(name)                                                      \
    {                                                                   \
        .operation = PB__REQUEST__OPERATION_##name, .route = ROUTE_READ \
    }
#define WRITE(name)                                                      \
    {                                                                    \
        .operation = PB__REQUEST__OPERATION_##name, .route = ROUTE_WRITE \
    }
#define ON_NODE(name, patience_ms)                                       \
    {                                                                    \
        .operation = PB__REQUEST__OPERATION_##name, .route = ROUTE_NODE, \
        .address = request->address, .timeout_ms = (patience_ms)         \
    }

#define ASYNC_CALL(name, kind, ...)                                                                \
    void cairn_##name##_async(struct cairn *client, const struct cairn_##name##_request *request,  \
                              void *context, cairn_##kind##_fn *done)                              \
    {                                                                                              \
        struct task task = __VA_ARGS__;                                                            \
        CHECK(done != NULL);                                                                       \
        task.receiver =                                                                            \
            (struct receiver){.type = &kind##_result, .done = (any_fn *)done, .context = context}; \
        submit(client, &task, request);                                                            \
    }

/* An operation whose result has no pointers, and goes in the caller's struct. */
#define PLAIN_CALL(name, kind, ...)                                                             \
    int cairn_##name(struct cairn *client, const struct cairn_##name##_request *request,        \
                     struct cairn_##kind *result, struct cairn_error *err)                      \
    {                                                                                           \
        struct task task = __VA_ARGS__;                                                         \
        struct cairn_##kind unwanted;                                                           \
        task.receiver = (struct receiver){                                                      \
            .type = &kind##_result, .result = result != NULL ? result : &unwanted, .err = err}; \
        submit(client, &task, request);                                                         \
        return (int)err->code;                                                                  \
    }                                                                                           \
    ASYNC_CALL(name, kind, __VA_ARGS__)

/* An operation whose result the caller releases with cairn_free. */
#define OWNED_CALL(name, kind, ...)                                                      \
    int cairn_##name(struct cairn *client, const struct cairn_##name##_request *request, \
                     struct cairn_##kind **result, struct cairn_error *err)              \
    {                                                                                    \
        struct task task = __VA_ARGS__;                                                  \
        task.receiver = owned_receiver(&kind##_result, err);                             \
        submit(client, &task, request);                                                  \
        *result = owned_result(&task.receiver);                                          \
        return (int)err->code;                                                           \
    }                                                                                    \
    ASYNC_CALL(name, kind, __VA_ARGS__)

PLAIN_CALL(mkdir, written, WRITE(MKDIR))
PLAIN_CALL(create, written, WRITE(CREATE))
PLAIN_CALL(symlink, written, WRITE(SYMLINK))
PLAIN_CALL(rename, written, WRITE(RENAME))
PLAIN_CALL(delete, written, WRITE(DELETE))
PLAIN_CALL(set_attributes, written, WRITE(SET_ATTRIBUTES))
OWNED_CALL(stat, inode, READ(STAT))
OWNED_CALL(list, listing, READ(LIST))

PLAIN_CALL(usage, totals, READ(USAGE))
PLAIN_CALL(set_quota, written, WRITE(SET_QUOTA))

PLAIN_CALL(set_acl, written, WRITE(SET_ACL))
OWNED_CALL(get_acl, acl, READ(GET_ACL))

PLAIN_CALL(set_xattr, written, WRITE(SET_XATTR))
PLAIN_CALL(remove_xattr, written, WRITE(REMOVE_XATTR))
OWNED_CALL(get_xattrs, xattrs, READ(GET_XATTRS))

PLAIN_CALL(append, written, WRITE(APPEND))
PLAIN_CALL(renew_lease, written, WRITE(RENEW_LEASE))
PLAIN_CALL(close_file, written, WRITE(CLOSE))
PLAIN_CALL(recover_lease, written, WRITE(RECOVER_LEASE))
PLAIN_CALL(truncate, written, WRITE(TRUNCATE))

PLAIN_CALL(allow_snapshots, written, WRITE(ALLOW_SNAPSHOTS))
PLAIN_CALL(create_snapshot, written, WRITE(CREATE_SNAPSHOT))
PLAIN_CALL(delete_snapshot, written, WRITE(DELETE_SNAPSHOT))
PLAIN_CALL(rename_snapshot, written, WRITE(RENAME_SNAPSHOT))
PLAIN_CALL(restore_snapshot, written, WRITE(RESTORE_SNAPSHOT))
OWNED_CALL(list_snapshots, snapshots, READ(LIST_SNAPSHOTS))

PLAIN_CALL(undelete, written, WRITE(UNDELETE))
OWNED_CALL(list_deleted, deleted_trees, READ(LIST_DELETED))

PLAIN_CALL(transact, written, WRITE(TRANSACT))

PLAIN_CALL(create_subscription, written, WRITE(CREATE_SUBSCRIPTION))
PLAIN_CALL(advance_subscription, written, WRITE(ADVANCE_SUBSCRIPTION))
PLAIN_CALL(drop_subscription, written, WRITE(DROP_SUBSCRIPTION))
OWNED_CALL(list_subscriptions, subscriptions, READ(LIST_SUBSCRIPTIONS))

OWNED_CALL(list_datanodes, datanodes, READ(LIST_DATANODES))
PLAIN_CALL(decommission, written, WRITE(DECOMMISSION))
PLAIN_CALL(agree_to_delete, written, WRITE(AGREE_TO_DELETE))

int cairn_list_mirrors(struct cairn *client, struct cairn_mirrors **result, struct cairn_error *err)
{
    struct task task = READ(LIST_MIRRORS);

    task.receiver = owned_receiver(&mirrors_result, err);
    submit(client, &task, NULL);
    *result = owned_result(&task.receiver);
    return (int)err->code;
}

OWNED_CALL(node_status, node_status,
           ON_NODE(STATUS, MIN(client_timeout_ms(client), STATUS_TIMEOUT_MS)))
OWNED_CALL(node_format, node_status, ON_NODE(FORMAT, client_timeout_ms(client)))
OWNED_CALL(node_failover, node_status, ON_NODE(FAILOVER, client_timeout_ms(client)))
OWNED_CALL(node_checkpoint, node_status, ON_NODE(CHECKPOINT, NO_TIMEOUT))
PLAIN_CALL(node_digest, digest, ON_NODE(DIGEST, NO_TIMEOUT))
