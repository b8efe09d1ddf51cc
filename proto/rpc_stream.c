/* Streams, on either side. grpc allows one send and one receive in flight; a third operation waits
 * for the end of the call. */
#include <stdlib.h>
#include <sys/queue.h>
#include <utlist.h>

#include "base/clock.h"
#include "proto/rpc_private.h"

#define REVIEW_PERIOD_MS 200

struct queued_message {
    STAILQ_ENTRY(queued_message) link;
    grpc_byte_buffer *payload;
    size_t weight; /* Its share of `queued_bytes`: never 0. */
};

struct rpc_stream {
    struct rpc_loop *loop;
    grpc_call *call;
    bool on_server;
    struct rpc_channel *channel;       /* On a client, while there is a handler. */
    struct rpc_stream *prev, *next;    /* In the loop's `guarded`, or NULL. */
    struct rpc_connection *connection; /* On a server. */
    unsigned references;               /* The owner's, and one for each operation in flight. */
    const struct rpc_stream_handler *handler; /* NULL when no callback may run. */
    void *context;

    STAILQ_HEAD(, queued_message) queue; /* The first one is being written. */
    size_t queued_bytes;
    bool headers_sent;
    bool finishing; /* `final_status` follows the queue. */
    struct rpc_sent_status final_status;
    struct rpc_completion sent;
    struct rpc_completion edge_sent; /* A client's headers, or a server's status. */

    bool receiving;
    bool paused;
    bool input_over;
    grpc_byte_buffer *incoming;
    struct rpc_completion received;

    bool call_over;
    struct rpc_received_status status; /* On a client. */
    int cancelled;                     /* On a server. */
    struct rpc_completion ended;
};

static void start(struct rpc_stream *stream, const grpc_op *ops, size_t count,
                  struct rpc_completion *completion)
{
    stream->references++;
    rpc_start_batch(stream->call, ops, count, completion);
}

static void drop_first_message(struct rpc_stream *stream)
{
    struct queued_message *message = STAILQ_FIRST(&stream->queue);

    STAILQ_REMOVE_HEAD(&stream->queue, link);
    stream->queued_bytes -= message->weight;
    grpc_byte_buffer_destroy(message->payload);
    free(message);
}

static void release(struct rpc_stream *stream)
{
    if (--stream->references > 0)
        return;
    while (!STAILQ_EMPTY(&stream->queue))
        drop_first_message(stream);
    rpc_sent_status_free(&stream->final_status);
    rpc_received_status_free(&stream->status);
    grpc_call_unref(stream->call);
    free(stream);
}

/* Sending */

/* A server's headers wait for the first thing that it has to say, and share its write. */
static void start_send(struct rpc_stream *stream, grpc_op op, struct rpc_completion *completion)
{
    const grpc_op ops[] = {op, {.op = GRPC_OP_SEND_INITIAL_METADATA}};

    start(stream, ops, stream->headers_sent ? 1 : 2, completion);
    stream->headers_sent = true;
}

static void send_next(struct rpc_stream *stream)
{
    const struct queued_message *next = STAILQ_FIRST(&stream->queue);

    if (stream->call_over || stream->loop->closing)
        return;
    if (next != NULL)
        start_send(stream,
                   (grpc_op){.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {next->payload}},
                   &stream->sent);
    else if (stream->finishing)
        start_send(stream, rpc_sent_status_op(&stream->final_status), &stream->edge_sent);
}

static void on_sent(struct rpc_completion *completion, bool ok)
{
    struct rpc_stream *stream = CONTAINER_OF(completion, struct rpc_stream, sent);

    /* A message that failed blocks the queue until the end of the call, which is on its way. */
    if (ok) {
        drop_first_message(stream);
        send_next(stream);
        if (stream->handler != NULL && stream->handler->on_sent != NULL)
            stream->handler->on_sent(stream->context);
    }
    release(stream);
}

static void on_edge_sent(struct rpc_completion *completion, bool ok)
{
    (void)ok;
    release(CONTAINER_OF(completion, struct rpc_stream, edge_sent));
}

void rpc_stream_send(struct rpc_stream *stream, struct bytes message)
{
    struct queued_message *queued = must_malloc(sizeof *queued);
    bool idle = STAILQ_EMPTY(&stream->queue);

    queued->payload = rpc_payload_create(message);
    queued->weight = MAX(message.size, 1);
    STAILQ_INSERT_TAIL(&stream->queue, queued, link);
    stream->queued_bytes += queued->weight;
    if (idle)
        send_next(stream);
}

size_t rpc_stream_queued_bytes(const struct rpc_stream *stream)
{
    return stream->queued_bytes;
}

/* Ending */

/* Completions come in any order, and the last message must be seen before the end. */
static void report_end_when_due(struct rpc_stream *stream)
{
    const struct rpc_stream_handler *handler = stream->handler;

    if (handler == NULL || !stream->call_over || stream->receiving)
        return;
    struct rpc_status status =
        stream->on_server ? rpc_status_of(GRPC_STATUS_CANCELLED, "the stream was cancelled")
                          : rpc_received_status_view(&stream->status, &stream->loop->scratch);
    stream->handler = NULL;
    handler->on_end(stream->context, &status);
}

static void on_ended(struct rpc_completion *completion, bool ok)
{
    struct rpc_stream *stream = CONTAINER_OF(completion, struct rpc_stream, ended);

    (void)ok;
    if (!stream->on_server && stream->handler != NULL &&
        rpc_diagnose(stream->channel, &stream->status, &stream->ended))
        return;
    stream->call_over = true;
    report_end_when_due(stream);
    release(stream);
}

static void stop_guarding(struct rpc_stream *stream)
{
    if (stream->prev != NULL)
        DL_DELETE(stream->loop->guarded, stream);
    stream->prev = NULL;
}

void rpc_review_streams(struct rpc_loop *loop)
{
    struct rpc_stream *stream;
    struct rpc_stream *next;

    if (clock_now_ms() < loop->next_review_ms)
        return;
    loop->next_review_ms = clock_now_ms() + REVIEW_PERIOD_MS;
    DL_FOREACH_SAFE (loop->guarded, stream, next) {
        const char *refusal = rpc_connection_refusal(stream->connection, stream->call);

        if (refusal == NULL)
            continue;
        (void)grpc_call_cancel_with_status(stream->call, GRPC_STATUS_UNAUTHENTICATED, refusal,
                                           NULL);
        stop_guarding(stream);
    }
}

void rpc_stream_close(struct rpc_stream *stream)
{
    stop_guarding(stream);
    if (!stream->call_over)
        (void)grpc_call_cancel(stream->call, NULL);
    stream->call_over = true;
    stream->handler = NULL;
    release(stream);
}

void rpc_stream_finish(struct rpc_stream *stream, const struct rpc_status *status)
{
    CHECK(stream->on_server);
    if (status == NULL) {
        rpc_stream_close(stream);
        return;
    }
    stop_guarding(stream);
    stream->handler = NULL;
    stream->finishing = true;
    stream->final_status = rpc_sent_status_copy(status);
    if (STAILQ_EMPTY(&stream->queue))
        send_next(stream);
    release(stream);
}

/* Receiving */

static void receive_next(struct rpc_stream *stream)
{
    const grpc_op op = {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&stream->incoming}};

    if (stream->handler == NULL || stream->receiving || stream->paused || stream->input_over ||
        stream->call_over)
        return;
    stream->receiving = true;
    start(stream, &op, 1, &stream->received);
}

static void deliver_incoming(struct rpc_stream *stream, bool ok)
{
    const struct rpc_stream_handler *handler = stream->handler;

    if (ok && stream->incoming != NULL) {
        handler->on_message(stream->context,
                            rpc_payload_bytes(stream->incoming, &stream->loop->scratch));
        return;
    }
    stream->input_over = true;
    if (ok && stream->on_server && !stream->call_over && handler->on_half_close != NULL)
        handler->on_half_close(stream->context);
}

static void on_received(struct rpc_completion *completion, bool ok)
{
    struct rpc_stream *stream = CONTAINER_OF(completion, struct rpc_stream, received);

    if (stream->handler != NULL)
        deliver_incoming(stream, ok);
    grpc_byte_buffer_destroy(stream->incoming);
    stream->incoming = NULL;
    stream->receiving = false;
    receive_next(stream);
    report_end_when_due(stream);
    release(stream);
}

void rpc_stream_pause(struct rpc_stream *stream, bool paused)
{
    stream->paused = paused;
    receive_next(stream);
}

/* Starting */

static struct rpc_stream *stream_create(struct rpc_loop *loop, grpc_call *call)
{
    struct rpc_stream *stream = must_malloc(sizeof *stream);

    *stream = (struct rpc_stream){
        .loop = loop,
        .call = call,
        .references = 1,
        .queue = STAILQ_HEAD_INITIALIZER(stream->queue),
        .sent = {on_sent},
        .edge_sent = {on_edge_sent},
        .received = {on_received},
        .ended = {on_ended},
    };
    return stream;
}

void rpc_stream_accept(struct rpc_stream *stream, const struct rpc_stream_handler *handler,
                       void *context)
{
    stream->handler = handler;
    stream->context = context;
    receive_next(stream);
}

struct rpc_caller rpc_stream_caller(const struct rpc_stream *stream)
{
    return stream->connection->caller;
}

struct rpc_stream *rpc_stream_open(struct rpc_channel *channel, const char *method,
                                   const struct rpc_stream_handler *handler, void *context)
{
    struct rpc_stream *stream =
        stream_create(channel->loop, rpc_channel_create_call(channel, method, UINT64_MAX));
    const grpc_op await_end[] = {rpc_received_headers_op(&stream->status),
                                 rpc_received_status_op(&stream->status)};

    stream->channel = channel;
    start(stream, &(grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA}, 1, &stream->edge_sent);
    stream->headers_sent = true;
    start(stream, await_end, COUNT_OF(await_end), &stream->ended);
    rpc_stream_accept(stream, handler, context);
    return stream;
}

struct rpc_stream *rpc_stream_adopt(struct rpc_loop *loop, grpc_call *call,
                                    struct rpc_connection *connection)
{
    struct rpc_stream *stream = stream_create(loop, call);
    const grpc_op await_end = {.op = GRPC_OP_RECV_CLOSE_ON_SERVER,
                               .data.recv_close_on_server = {&stream->cancelled}};

    stream->on_server = true;
    stream->connection = connection;
    if (connection->tls != NULL)
        DL_APPEND(loop->guarded, stream);
    start(stream, &await_end, 1, &stream->ended);
    return stream;
}
