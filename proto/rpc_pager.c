#include "proto/rpc_pager.h"

#include <stdlib.h>

#include "base/clock.h"
#include "proto/rpc_private.h"

/* Longer than any scan. A busy reader would miss the answer to a ping, and needs none: the wait for
 * each message is bounded. */
#define KEEPALIVE_MS 3600000

struct rpc_pager {
    struct rpc_loop *loop;
    struct rpc_channel *channel;
    grpc_call *call;
    struct arena scratch;

    struct rpc_metadata headers;
    grpc_byte_buffer *request;
    bool sending;
    struct rpc_completion sent;

    bool receiving;
    bool input_over; /* The status is what is being received. */
    grpc_byte_buffer *message;
    struct rpc_received_status status;
    struct rpc_completion received;
};

/* The status tells how these two went. */

static void on_sent(struct rpc_completion *completion, bool ok)
{
    (void)ok;
    CONTAINER_OF(completion, struct rpc_pager, sent)->sending = false;
}

static void on_received(struct rpc_completion *completion, bool ok)
{
    (void)ok;
    CONTAINER_OF(completion, struct rpc_pager, received)->receiving = false;
}

struct rpc_pager *rpc_pager_open(const char *address, struct tls *tls,
                                 const struct rpc_request *request)
{
    struct rpc_pager *pager = must_malloc(sizeof *pager);

    *pager = (struct rpc_pager){
        .loop = rpc_loop_create(),
        .sending = true,
        .sent = {on_sent},
        .received = {on_received},
    };
    pager->channel =
        rpc_channel_open(pager->loop, address, KEEPALIVE_MS, &(struct rpc_security){.tls = tls});
    pager->call = rpc_channel_create_call(pager->channel, request->method, request->timeout_ms);
    pager->headers = rpc_metadata_copy(request->headers, request->header_count);
    pager->request = rpc_payload_create(request->message);
    CHECK(pager->headers.count == request->header_count);

    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA,
         .data.send_initial_metadata = {.count = pager->headers.count,
                                        .metadata = pager->headers.entries}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {pager->request}},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        rpc_received_headers_op(&pager->status),
    };
    rpc_start_batch(pager->call, ops, COUNT_OF(ops), &pager->sent);
    return pager;
}

static void forget_message(struct rpc_pager *pager)
{
    grpc_byte_buffer_destroy(pager->message);
    pager->message = NULL;
}

void rpc_pager_close(struct rpc_pager *pager)
{
    (void)grpc_call_cancel(pager->call, NULL);
    while (pager->sending || pager->receiving)
        (void)rpc_loop_poll(pager->loop, UINT64_MAX);
    forget_message(pager);
    grpc_byte_buffer_destroy(pager->request);
    rpc_metadata_free(&pager->headers);
    rpc_received_status_free(&pager->status);
    grpc_call_unref(pager->call);
    rpc_channel_close(pager->channel);
    rpc_loop_destroy(pager->loop);
    arena_free(&pager->scratch);
    free(pager);
}

/* Starts `op`, unless an earlier call did and ran out of time. Returns true once it is done. */
static bool receive(struct rpc_pager *pager, grpc_op op, uint64_t deadline_ms)
{
    if (!pager->receiving) {
        forget_message(pager);
        pager->receiving = true;
        rpc_start_batch(pager->call, &op, 1, &pager->received);
    }
    while (pager->receiving) {
        uint64_t now_ms = clock_now_ms();
        if (!rpc_loop_poll(pager->loop, deadline_ms - MIN(now_ms, deadline_ms)))
            return false;
    }
    return true;
}

enum rpc_pager_event rpc_pager_next(struct rpc_pager *pager, uint64_t timeout_ms,
                                    struct bytes *message, struct rpc_status *status)
{
    const grpc_op take_message = {.op = GRPC_OP_RECV_MESSAGE,
                                  .data.recv_message = {&pager->message}};
    uint64_t deadline_ms = clock_now_ms() + timeout_ms;
    struct cairn_error refusal;

    arena_reset(&pager->scratch);
    if (pager->channel->guard != NULL && rpc_guard_check(pager->channel->guard, &refusal) != 0)
        (void)grpc_call_cancel_with_status(pager->call, GRPC_STATUS_UNAVAILABLE, refusal.message,
                                           NULL);
    if (!pager->input_over) {
        if (!receive(pager, take_message, deadline_ms))
            return RPC_PAGER_SILENT;
        if (pager->message != NULL) {
            *message = rpc_payload_bytes(pager->message, &pager->scratch);
            return RPC_PAGER_MESSAGE;
        }
        pager->input_over = true;
    }
    if (!receive(pager, rpc_received_status_op(&pager->status), deadline_ms))
        return RPC_PAGER_SILENT;
    pager->receiving = rpc_diagnose(pager->channel, &pager->status, &pager->received);
    while (pager->receiving)
        (void)rpc_loop_poll(pager->loop, UINT64_MAX);
    *status = rpc_received_status_view(&pager->status, &pager->scratch);
    return RPC_PAGER_ENDED;
}
