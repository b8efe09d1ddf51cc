/* A client's unary call: one batch, and so one write and one completion. */
#include <stdlib.h>

#include "proto/rpc_private.h"

struct rpc_call {
    struct rpc_completion done;
    struct rpc_loop *loop;
    struct rpc_channel *channel; /* May be gone once the call is cancelled. */
    grpc_call *grpc;
    rpc_reply_fn *on_reply; /* NULL once cancelled. */
    void *context;

    struct rpc_metadata headers;
    grpc_byte_buffer *request;
    grpc_byte_buffer *reply;
    struct rpc_received_status status;
};

static void deliver_reply(struct rpc_call *call)
{
    struct arena *scratch = &call->loop->scratch;
    struct rpc_status status = rpc_received_status_view(&call->status, scratch);
    struct bytes reply = {0};

    if (status.code == GRPC_STATUS_OK && call->reply == NULL)
        status = rpc_status_of(GRPC_STATUS_INTERNAL, "the server sent no reply");
    if (status.code == GRPC_STATUS_OK)
        reply = rpc_payload_bytes(call->reply, scratch);
    call->on_reply(call->context, &status, reply);
}

static void on_done(struct rpc_completion *completion, bool ok)
{
    struct rpc_call *call = CONTAINER_OF(completion, struct rpc_call, done);

    (void)ok; /* The status tells. */
    if (call->on_reply != NULL && rpc_diagnose(call->channel, &call->status, &call->done))
        return;
    if (call->on_reply != NULL)
        deliver_reply(call);
    rpc_metadata_free(&call->headers);
    grpc_byte_buffer_destroy(call->request);
    grpc_byte_buffer_destroy(call->reply);
    rpc_received_status_free(&call->status);
    grpc_call_unref(call->grpc);
    free(call);
}

struct rpc_call *rpc_call_start(struct rpc_channel *channel, const struct rpc_request *request,
                                void *context, rpc_reply_fn *on_reply)
{
    struct rpc_call *call = must_malloc(sizeof *call);

    *call = (struct rpc_call){
        .done = {on_done},
        .loop = channel->loop,
        .channel = channel,
        .grpc = rpc_channel_create_call(channel, request->method, request->timeout_ms),
        .on_reply = on_reply,
        .context = context,
        .headers = rpc_metadata_copy(request->headers, request->header_count),
        .request = rpc_payload_create(request->message),
    };
    if (call->headers.count < request->header_count)
        (void)grpc_call_cancel_with_status(call->grpc, GRPC_STATUS_INVALID_ARGUMENT,
                                           "a header's value is not printable ASCII", NULL);
    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA,
         .data.send_initial_metadata = {.count = call->headers.count,
                                        .metadata = call->headers.entries}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {call->request}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        rpc_received_headers_op(&call->status),
        {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&call->reply}},
        rpc_received_status_op(&call->status),
    };
    rpc_start_batch(call->grpc, ops, COUNT_OF(ops), &call->done);
    return call;
}

void rpc_call_cancel(struct rpc_call *call)
{
    call->on_reply = NULL;
    (void)grpc_call_cancel(call->grpc, NULL);
}
