/* The operations of cairn.h. Each is a function that turns the request into its message, and a line
 * that makes the blocking and the asynchronous call from that. */
#include "client/client.h"

/* Runs or starts the task, as its receiver asks. */
static void submit(struct cairn *client, struct task task, const ProtobufCMessage *body)
{
    task.body = body;
    if (task.receiver.done != NULL)
        client_start(client, &task);
    else
        client_run(client, &task, 1);
}

static void *keep_on_success(void *owned, const struct cairn_error *err)
{
    if (err->code == CAIRN_OK)
        return owned;
    cairn_free(owned);
    return NULL;
}

static struct task task_of(Pb__Request__OperationCase operation, enum route route,
                           const struct result_type *type)
{
    return (struct task){.operation = operation, .route = route, .receiver.type = type};
}

#define TASK(OPERATION, ROUTE, type) \
    task_of(PB__REQUEST__OPERATION_##OPERATION, ROUTE_##ROUTE, &type##_result)

#define ASYNC_CALL(name, OPERATION, ROUTE, type)                                                  \
    void cairn_##name##_async(struct cairn *client, const struct cairn_##name##_request *request, \
                              void *context, cairn_##type##_fn *done)                             \
    {                                                                                             \
        struct task task = TASK(OPERATION, ROUTE, type);                                          \
        CHECK(done != NULL);                                                                      \
        task.receiver.done = (any_fn *)done;                                                      \
        task.receiver.context = context;                                                          \
        send_##name(client, request, task);                                                       \
    }

/* An operation whose result has no pointers, and goes in the caller's struct. */
#define PLAIN_CALL(name, OPERATION, ROUTE, type)                                         \
    int cairn_##name(struct cairn *client, const struct cairn_##name##_request *request, \
                     struct cairn_##type *result, struct cairn_error *err)               \
    {                                                                                    \
        struct task task = TASK(OPERATION, ROUTE, type);                                 \
        struct cairn_##type unwanted;                                                    \
        task.receiver.result = result != NULL ? result : &unwanted;                      \
        task.receiver.err = err;                                                         \
        send_##name(client, request, task);                                              \
        return (int)err->code;                                                           \
    }                                                                                    \
    ASYNC_CALL(name, OPERATION, ROUTE, type)

/* An operation whose result the caller releases with cairn_free. */
#define OWNED_CALL(name, OPERATION, ROUTE, type)                                         \
    int cairn_##name(struct cairn *client, const struct cairn_##name##_request *request, \
                     struct cairn_##type **result, struct cairn_error *err)              \
    {                                                                                    \
        struct task task = TASK(OPERATION, ROUTE, type);                                 \
        task.receiver.result = owned_create(sizeof **result);                            \
        task.receiver.arena = owned_arena(task.receiver.result);                         \
        task.receiver.err = err;                                                         \
        send_##name(client, request, task);                                              \
        *result = keep_on_success(task.receiver.result, err);                            \
        return (int)err->code;                                                           \
    }                                                                                    \
    ASYNC_CALL(name, OPERATION, ROUTE, type)

static ProtobufCBinaryData text(const char *string)
{
    return string_to_pb(string != NULL ? string : "");
}

/* Writes */

static Pb__Attributes attributes_to_pb(const struct cairn_attributes *from)
{
    Pb__Attributes to = PB__ATTRIBUTES__INIT;

    to.owner = text(from->owner);
    to.group = text(from->group);
    if (from->has_mode) {
        to.optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
        to.mode = from->mode;
    }
    if (from->has_mtime) {
        to.optional_mtime_case = PB__ATTRIBUTES__OPTIONAL_MTIME_MTIME_MS;
        to.mtime_ms = from->mtime_ms;
    }
    if (from->has_atime) {
        to.optional_atime_case = PB__ATTRIBUTES__OPTIONAL_ATIME_ATIME_MS;
        to.atime_ms = from->atime_ms;
    }
    return to;
}

/* Most requests set nothing, and both ends save the work of an empty message. */
static Pb__Attributes *unless_empty(Pb__Attributes *attributes)
{
    bool any = attributes->optional_mode_case || attributes->optional_mtime_case ||
               attributes->optional_atime_case || attributes->owner.len || attributes->group.len;

    return any ? attributes : NULL;
}

static void send_mkdir(struct cairn *client, const struct cairn_mkdir_request *request,
                       struct task task)
{
    Pb__Attributes attributes = attributes_to_pb(&request->attributes);
    Pb__MkdirRequest body = PB__MKDIR_REQUEST__INIT;

    body.path = text(request->path);
    body.parents = request->parents;
    body.attributes = unless_empty(&attributes);
    submit(client, task, &body.base);
}
PLAIN_CALL(mkdir, MKDIR, WRITE, written)

static void send_create(struct cairn *client, const struct cairn_create_request *request,
                        struct task task)
{
    Pb__Attributes attributes = attributes_to_pb(&request->attributes);
    Pb__CreateRequest body = PB__CREATE_REQUEST__INIT;

    body.path = text(request->path);
    body.parents = request->parents;
    body.attributes = unless_empty(&attributes);
    body.overwrite = request->overwrite;
    body.length = request->length;
    body.content = text(request->content);
    submit(client, task, &body.base);
}
PLAIN_CALL(create, CREATE, WRITE, written)

static void send_symlink(struct cairn *client, const struct cairn_symlink_request *request,
                         struct task task)
{
    Pb__Attributes attributes = attributes_to_pb(&request->attributes);
    Pb__SymlinkRequest body = PB__SYMLINK_REQUEST__INIT;

    body.path = text(request->path);
    body.parents = request->parents;
    body.attributes = unless_empty(&attributes);
    body.overwrite = request->overwrite;
    body.target = text(request->target);
    submit(client, task, &body.base);
}
PLAIN_CALL(symlink, SYMLINK, WRITE, written)

static void send_rename(struct cairn *client, const struct cairn_rename_request *request,
                        struct task task)
{
    Pb__RenameRequest body = PB__RENAME_REQUEST__INIT;

    body.source = text(request->source);
    body.destination = text(request->destination);
    body.overwrite = request->overwrite;
    submit(client, task, &body.base);
}
PLAIN_CALL(rename, RENAME, WRITE, written)

static void send_delete(struct cairn *client, const struct cairn_delete_request *request,
                        struct task task)
{
    Pb__DeleteRequest body = PB__DELETE_REQUEST__INIT;

    body.path = text(request->path);
    body.recursive = request->recursive;
    submit(client, task, &body.base);
}
PLAIN_CALL(delete, DELETE, WRITE, written)

static void send_set_attributes(struct cairn *client,
                                const struct cairn_set_attributes_request *request,
                                struct task task)
{
    Pb__Attributes attributes = attributes_to_pb(&request->attributes);
    Pb__SetAttributesRequest body = PB__SET_ATTRIBUTES_REQUEST__INIT;

    body.path = text(request->path);
    body.attributes = &attributes;
    submit(client, task, &body.base);
}
PLAIN_CALL(set_attributes, SET_ATTRIBUTES, WRITE, written)

/* Reads */

static void send_stat(struct cairn *client, const struct cairn_stat_request *request,
                      struct task task)
{
    Pb__StatRequest body = PB__STAT_REQUEST__INIT;

    body.path = text(request->path);
    submit(client, task, &body.base);
}
OWNED_CALL(stat, STAT, READ, inode)

static void send_list(struct cairn *client, const struct cairn_list_request *request,
                      struct task task)
{
    Pb__ListRequest body = PB__LIST_REQUEST__INIT;

    body.path = text(request->path);
    body.start_after = text(request->start_after);
    body.limit = request->limit;
    submit(client, task, &body.base);
}
OWNED_CALL(list, LIST, READ, listing)

static void send_usage(struct cairn *client, const struct cairn_usage_request *request,
                       struct task task)
{
    Pb__UsageRequest body = PB__USAGE_REQUEST__INIT;

    body.path = text(request->path);
    submit(client, task, &body.base);
}
PLAIN_CALL(usage, USAGE, READ, totals)

/* One node */

static void submit_to(struct cairn *client, struct task task, const ProtobufCMessage *body,
                      const char *address, uint64_t timeout_ms)
{
    task.address = address;
    task.timeout_ms = timeout_ms;
    submit(client, task, body);
}

static void send_node_status(struct cairn *client, const struct cairn_node_status_request *request,
                             struct task task)
{
    Pb__StatusRequest body = PB__STATUS_REQUEST__INIT;

    submit_to(client, task, &body.base, request->address,
              MIN(client_timeout_ms(client), STATUS_TIMEOUT_MS));
}
OWNED_CALL(node_status, STATUS, NODE, node_status)

static void send_node_format(struct cairn *client, const struct cairn_node_format_request *request,
                             struct task task)
{
    Pb__FormatRequest body = PB__FORMAT_REQUEST__INIT;

    submit_to(client, task, &body.base, request->address, client_timeout_ms(client));
}
OWNED_CALL(node_format, FORMAT, NODE, node_status)

static void send_node_failover(struct cairn *client,
                               const struct cairn_node_failover_request *request, struct task task)
{
    Pb__FailoverRequest body = PB__FAILOVER_REQUEST__INIT;

    body.to = text(request->to);
    submit_to(client, task, &body.base, request->address, client_timeout_ms(client));
}
OWNED_CALL(node_failover, FAILOVER, NODE, node_status)

static void send_node_checkpoint(struct cairn *client,
                                 const struct cairn_node_checkpoint_request *request,
                                 struct task task)
{
    Pb__CheckpointRequest body = PB__CHECKPOINT_REQUEST__INIT;

    body.min_txid = request->min_txid;
    submit_to(client, task, &body.base, request->address, NO_TIMEOUT);
}
OWNED_CALL(node_checkpoint, CHECKPOINT, NODE, node_status)

static void send_node_digest(struct cairn *client, const struct cairn_node_digest_request *request,
                             struct task task)
{
    Pb__DigestRequest body = PB__DIGEST_REQUEST__INIT;

    body.txid = request->txid;
    submit_to(client, task, &body.base, request->address, NO_TIMEOUT);
}
PLAIN_CALL(node_digest, DIGEST, NODE, digest)
