/* Servers. Each route keeps one exchange waiting for its next call, and grpc queues the rest. A
 * unary call arrives with its request and is answered in one batch. */
#include <grpc/grpc_security.h>
#include <stdlib.h>

#include "base/clock.h"
#include "proto/rpc_private.h"
#include "tls/refusals.h"

struct entrance {
    struct rpc_server *server;
    struct rpc_route route;
    void *registration; /* NULL for the entrance that takes every unknown method. */
};

struct rpc_server {
    struct rpc_loop *loop;
    grpc_server *grpc;
    struct rpc_server_options options; /* Its address and routes are not ours to keep. */
    unsigned references;               /* The owner's, and one for each waiting exchange. */
    struct rpc_server_tls tls;
    struct rpc_door *door; /* With TLS, until it stops. */
    struct refusals refusals;
    bool stopping;
    struct rpc_completion stopped;
    struct entrance entrances[];
};

struct rpc_exchange {
    struct rpc_completion completion; /* First of the arrival, then of the answer. */
    struct entrance *entrance;        /* Until the arrival. */
    struct rpc_loop *loop;
    grpc_call *call;
    struct rpc_connection *connection;
    grpc_call_details details;
    grpc_metadata_array headers;
    grpc_byte_buffer *reply;
    grpc_byte_buffer *request;
    struct rpc_sent_status status;
    int cancelled;
};

/* Exchanges */

static void exchange_free(struct rpc_exchange *exchange)
{
    grpc_call_details_destroy(&exchange->details);
    grpc_metadata_array_destroy(&exchange->headers);
    grpc_byte_buffer_destroy(exchange->reply);
    rpc_sent_status_free(&exchange->status);
    if (exchange->call != NULL)
        grpc_call_unref(exchange->call);
    free(exchange);
}

struct rpc_caller rpc_exchange_caller(const struct rpc_exchange *exchange)
{
    return exchange->connection->caller;
}

struct bytes rpc_exchange_header(const struct rpc_exchange *exchange, const char *name)
{
    for (size_t i = 0; i < exchange->headers.count; i++) {
        const grpc_metadata *header = &exchange->headers.metadata[i];

        if (bytes_equal(rpc_slice_bytes(&header->key), bytes_of_string(name)))
            return rpc_slice_bytes(&header->value);
    }
    return bytes_of(NULL, 0);
}

uint64_t rpc_exchange_deadline_ms(const struct rpc_exchange *exchange)
{
    gpr_timespec deadline = exchange->details.deadline;

    if (gpr_time_cmp(deadline, gpr_inf_future(deadline.clock_type)) == 0)
        return UINT64_MAX;
    int32_t left_ms = gpr_time_to_millis(gpr_time_sub(deadline, gpr_now(deadline.clock_type)));
    return clock_now_ms() + (uint64_t)MAX(left_ms, 0);
}

static void on_answered(struct rpc_completion *completion, bool ok)
{
    (void)ok;
    exchange_free(CONTAINER_OF(completion, struct rpc_exchange, completion));
}

void rpc_exchange_reply(struct rpc_exchange *exchange, const struct rpc_status *status,
                        struct bytes reply)
{
    bool with_reply = status->code == GRPC_STATUS_OK;

    exchange->completion.run = on_answered;
    exchange->status = rpc_sent_status_copy(status);
    exchange->reply = with_reply ? rpc_payload_create(reply) : NULL;
    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA},
        rpc_sent_status_op(&exchange->status),
        {.op = GRPC_OP_RECV_CLOSE_ON_SERVER, .data.recv_close_on_server = {&exchange->cancelled}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message = {exchange->reply}},
    };
    rpc_start_batch(exchange->call, ops, COUNT_OF(ops) - (with_reply ? 0 : 1),
                    &exchange->completion);
}

struct rpc_stream *rpc_exchange_into_stream(struct rpc_exchange *exchange)
{
    struct rpc_stream *stream =
        rpc_stream_adopt(exchange->loop, exchange->call, exchange->connection);

    exchange->call = NULL;
    exchange_free(exchange);
    return stream;
}

/* Arrivals */

static void refuse(struct rpc_exchange *exchange, grpc_status_code code, const char *reason)
{
    struct rpc_status status = rpc_status_of(code, reason);

    rpc_exchange_reply(exchange, &status, bytes_of(NULL, 0));
}

static void refuse_unknown(struct rpc_server *server, struct rpc_exchange *exchange)
{
    const struct rpc_server_options *options = &server->options;

    if (options->tls == NULL && options->who != NULL &&
        bytes_equal(rpc_slice_bytes(&exchange->details.method), bytes_of_string(RPC_PROBE_METHOD)))
        refusals_log(&server->refusals, options->who, exchange->connection->address.text,
                     "it speaks TLS, and this node's configuration has no [tls]");
    refuse(exchange, GRPC_STATUS_UNIMPLEMENTED, "this server has no such method");
}

static void dispatch(const struct entrance *entrance, struct rpc_exchange *exchange)
{
    struct rpc_server *server = entrance->server;
    const struct rpc_route *route = &entrance->route;

    exchange->loop = server->loop;
    exchange->connection = rpc_connection_of(exchange->call, &server->options);
    if (server->door != NULL && !exchange->connection->has_called)
        rpc_door_free_place(server->door);
    exchange->connection->has_called = true;
    if (!exchange->connection->is_admitted)
        refuse(exchange, GRPC_STATUS_PERMISSION_DENIED,
               "the caller's address is not in a network that this server trusts");
    else if (rpc_connection_refusal(exchange->connection, exchange->call) != NULL)
        refuse(exchange, GRPC_STATUS_UNAUTHENTICATED, exchange->connection->refusal);
    else if (entrance->registration == NULL)
        refuse_unknown(server, exchange);
    else if (route->on_stream != NULL)
        route->on_stream(route->context, rpc_exchange_into_stream(exchange));
    else if (exchange->request == NULL)
        refuse(exchange, GRPC_STATUS_INVALID_ARGUMENT, "the call has no request");
    else
        route->on_call(route->context, exchange,
                       rpc_payload_bytes(exchange->request, &server->loop->scratch));
}

static void server_release(struct rpc_server *server)
{
    if (--server->references > 0)
        return;
    grpc_server_destroy(server->grpc);
    tls_close(server->tls.tls);
    free(server);
}

static void await_call(struct entrance *entrance);

static void on_arrival(struct rpc_completion *completion, bool ok)
{
    struct rpc_exchange *exchange = CONTAINER_OF(completion, struct rpc_exchange, completion);
    struct entrance *entrance = exchange->entrance;
    struct rpc_server *server = entrance->server;
    grpc_byte_buffer *request = exchange->request;

    if (ok && !server->stopping)
        dispatch(entrance, exchange);
    else
        exchange_free(exchange);
    grpc_byte_buffer_destroy(request);
    if (!server->stopping)
        await_call(entrance);
    server_release(server);
}

static void await_call(struct entrance *entrance)
{
    struct rpc_server *server = entrance->server;
    grpc_completion_queue *queue = server->loop->queue;
    struct rpc_exchange *exchange = must_malloc(sizeof *exchange);
    grpc_call_error result;

    *exchange = (struct rpc_exchange){.completion = {on_arrival}, .entrance = entrance};
    server->references++;
    if (entrance->registration == NULL)
        result = grpc_server_request_call(server->grpc, &exchange->call, &exchange->details,
                                          &exchange->headers, queue, queue, &exchange->completion);
    else
        result = grpc_server_request_registered_call(
            server->grpc, entrance->registration, &exchange->call, &exchange->details.deadline,
            &exchange->headers, entrance->route.on_call != NULL ? &exchange->request : NULL, queue,
            queue, &exchange->completion);
    CHECK(result == GRPC_CALL_OK);
}

/* Starting and stopping */

static void on_stopped(struct rpc_completion *completion, bool ok)
{
    (void)ok;
    server_release(CONTAINER_OF(completion, struct rpc_server, stopped));
}

void rpc_server_stop(struct rpc_server *server)
{
    server->stopping = true;
    if (server->door != NULL)
        rpc_door_close(server->door, server->loop);
    grpc_server_shutdown_and_notify(server->grpc, server->loop->queue, &server->stopped);
    grpc_server_cancel_all_calls(server->grpc);
}

static struct entrance register_route(struct rpc_server *server, const struct rpc_route *route)
{
    CHECK((route->on_call == NULL) != (route->on_stream == NULL));
    void *registration = grpc_server_register_method(
        server->grpc, route->method, NULL,
        route->on_call != NULL ? GRPC_SRM_PAYLOAD_READ_INITIAL_BYTE_BUFFER : GRPC_SRM_PAYLOAD_NONE,
        0);

    CHECK(registration != NULL);
    return (struct entrance){server, *route, registration};
}

static int listen_at(struct rpc_server *server, const char *address, struct cairn_error *err)
{
    grpc_server_credentials *credentials = rpc_server_credentials(&server->tls);
    int port = grpc_server_add_http2_port(
        server->grpc, server->door != NULL ? RPC_DOOR_ADDRESS : address, credentials);

    grpc_server_credentials_release(credentials);
    if (port != 0 || server->door != NULL)
        return CAIRN_OK;
    TRY(rpc_check_bindable(address, err)); /* Someone may have come between. */
    return error_set(err, CAIRN_IO, "cannot listen on %s; GRPC_VERBOSITY=ERROR shows why", address);
}

int rpc_server_start(struct rpc_loop *loop, const struct rpc_server_options *options,
                     struct rpc_server **server, struct cairn_error *err)
{
    size_t entrance_count = options->route_count + 1;
    struct rpc_door *door = NULL;

    TRY(options->tls != NULL ? rpc_door_create(options->address, &door, err)
                             : rpc_check_bindable(options->address, err));
    struct rpc_server *started =
        must_malloc(sizeof *started + entrance_count * sizeof(struct entrance));
    *started = (struct rpc_server){
        .loop = loop,
        .grpc = rpc_create_grpc_server(options->max_message_bytes, door),
        .options = *options,
        .references = 1,
        .tls = {.tls = tls_retain(options->tls)},
        .door = door,
        .stopped = {on_stopped},
    };
    grpc_server_register_completion_queue(started->grpc, loop->queue, NULL);
    if (listen_at(started, options->address, err) != CAIRN_OK) {
        server_release(started);
        return (int)err->code;
    }
    for (size_t i = 0; i < options->route_count; i++)
        started->entrances[i] = register_route(started, &options->routes[i]);
    started->entrances[options->route_count] = (struct entrance){.server = started};

    grpc_server_start(started->grpc);
    if (door != NULL) {
        rpc_log_handshakes();
        rpc_door_open(door, loop);
    }
    for (size_t i = 0; i < entrance_count; i++)
        await_call(&started->entrances[i]);
    *server = started;
    return CAIRN_OK;
}
