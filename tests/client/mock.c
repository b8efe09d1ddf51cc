#include "tests/client/mock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "proto/rpc.h"
#include "tests/proto/port.h"
#include "tests/support/test.h"

#define MAX_METHODS 128
#define MAX_SEQUENCE 100000

static const char *const ids[MOCK_NODES] = {"n1", "n2", "n3"};

struct node {
    struct mock *mock;
    int index;
    struct port port;
    struct rpc_server *server;
    struct binding {
        struct node *node;
        const struct method *method;
    } bindings[MAX_METHODS];
};

/* A stream, a scan, or a unary call that a frozen node holds. */
struct held {
    bool has_refused_write; /* As on a server, no later one on the stream then runs. */
    struct held *prev, *next;
    struct node *node;
    struct rpc_stream *stream;
    struct rpc_exchange *exchange;
    size_t pages_sent; /* Of a scan. */
};

struct mock {
    struct rpc_loop *loop;
    pthread_t thread;
    struct node nodes[MOCK_NODES];
    char *endpoints;
    struct held *held;

    pthread_mutex_t lock; /* For all below. */
    bool stopping;
    struct mock_state state;
    struct arena scratch; /* For one message. */
    struct buffer last_request;
    uint64_t last_sequence;
    uint64_t txid_of_sequence[MAX_SEQUENCE];
};

/* Answering requests */

static void *new_message(struct mock *mock, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&mock->scratch, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

static void refuse(struct mock *mock, Pb__Reply *reply, Pb__Code code, const char *message)
{
    reply->result_case = PB__REPLY__RESULT_ERROR;
    reply->error = new_message(mock, &pb__error__descriptor);
    reply->error->code = code;
    reply->error->message = string_to_pb(message);
    if (code == PB__CODE__NOT_ACTIVE && mock->state.active >= 0)
        reply->error->active_address = string_to_pb(mock_address(mock, mock->state.active));
}

static void describe(const struct node *node, Pb__NodeStatus *status)
{
    struct mock *mock = node->mock;
    const struct mock_state *state = &mock->state;

    status->id = string_to_pb(ids[node->index]);
    status->role = PB__ROLE__UNFORMATTED;
    status->n_members = MOCK_NODES;
    status->members = arena_alloc(&mock->scratch, MOCK_NODES * sizeof(Pb__Member *));
    for (int i = 0; i < MOCK_NODES; i++) {
        status->members[i] = new_message(mock, &pb__member__descriptor);
        status->members[i]->id = string_to_pb(ids[i]);
        status->members[i]->address = string_to_pb(mock_address(mock, i));
    }
    if (!state->formatted)
        return;
    status->role = state->active == node->index ? PB__ROLE__ACTIVE : PB__ROLE__STANDBY;
    status->epoch = state->epoch;
    status->active_id = string_to_pb(state->active >= 0 ? ids[state->active] : "");
    status->cluster_id = string_to_pb("mock");
    status->applied_txid = status->last_log_txid = state->txid - state->nodes[node->index].lag;
    status->checkpoint_txid = state->nodes[node->index].checkpoint_txid;
}

/* These return false if the connection is to break. */

static bool count_down(struct mock_state *state)
{
    return state->break_after == 0 || --state->break_after > 0;
}

static bool fail_over(struct mock_state *state, struct bytes to)
{
    for (int i = 0; i < MOCK_NODES; i++) {
        if (bytes_equal(to, bytes_of_string(ids[i])) && i != state->active) {
            state->active = i;
            state->epoch++;
            state->failovers++;
        }
    }
    return count_down(state);
}

static bool run_write(struct mock *mock, const Pb__Batch *batch, uint64_t sequence,
                      Pb__Reply *reply)
{
    struct mock_state *state = &mock->state;

    if (batch->session.len != 1 || batch->session.data[0] != '0' + state->session) {
        refuse(mock, reply, PB__CODE__UNKNOWN_SESSION, "no such session");
        return true;
    }
    CHECK(sequence > batch->acknowledged && sequence < MAX_SEQUENCE);
    if (sequence > mock->last_sequence) {
        mock->last_sequence = sequence;
        mock->txid_of_sequence[sequence] = ++state->txid;
    }
    reply->written->txid = mock->txid_of_sequence[sequence];
    reply->written->inode_id = sequence;
    return count_down(state);
}

static void fill_inode(Pb__Inode *inode, ProtobufCBinaryData path)
{
    inode->id = 7;
    inode->type = PB__INODE_TYPE__FILE;
    inode->mode = 0640;
    inode->owner = string_to_pb("ann");
    inode->group = string_to_pb("staff");
    inode->mtime_ms = 11;
    inode->atime_ms = 12;
    inode->length = 13;
    inode->content = path;
}

static void run_read(struct mock *mock, const Pb__Request *request, Pb__Reply *reply)
{
    if (mock->state.refusal != NULL) {
        refuse(mock, reply, PB__CODE__NOT_FOUND, mock->state.refusal);
    } else if (request->operation_case == PB__REQUEST__OPERATION_STAT) {
        fill_inode(reply->inode, request->stat->path);
    } else if (request->operation_case == PB__REQUEST__OPERATION_LIST) {
        Pb__Inode *entry = new_message(mock, &pb__inode__descriptor);
        fill_inode(entry, request->list->path);
        entry->name = string_to_pb(mock->state.entry_name);
        reply->listing->entries = ARENA_NEW(&mock->scratch, Pb__Inode *);
        reply->listing->entries[reply->listing->n_entries++] = entry;
        reply->listing->more = true;
    } else if (request->operation_case == PB__REQUEST__OPERATION_USAGE) {
        reply->totals->files = 1;
        reply->totals->directories = 2;
        reply->totals->bytes = 3;
    }
}

static void remember(struct mock *mock, const Pb__Batch *batch, const Pb__Request *request)
{
    mock->last_request.size = 0;
    message_pack(&mock->last_request, &request->base);
    *bytes_copy(mock->state.last_user, from_pb(batch->user)) = '\0';
}

static bool run_as_server(struct node *node, const Pb__Batch *batch, const Pb__Request *request,
                          Pb__Reply *reply)
{
    struct mock *mock = node->mock;
    struct mock_state *state = &mock->state;

    switch (request->operation_case) {
    case PB__REQUEST__OPERATION_FAILOVER: {
        bool intact = fail_over(state, from_pb(request->failover->to));
        describe(node, reply->status);
        return intact;
    }
    case PB__REQUEST__OPERATION_OPEN_SESSION:
        state->session = ++state->sessions_opened;
        mock->last_sequence = 0;
        reply->session->id = to_pb(bytes_of(&"0123456789"[state->session], 1));
        return true;
    case PB__REQUEST__OPERATION_CLOSE_SESSION:
        state->session = 0;
        return true;
    default:
        remember(mock, batch, request);
        if (state->error != NULL) {
            reply->result_case = PB__REPLY__RESULT_ERROR;
            reply->error = (Pb__Error *)state->error;
        } else if (state->result != NULL &&
                   state->result->descriptor == (*reply_body(reply))->descriptor) {
            *reply_body(reply) = (ProtobufCMessage *)state->result;
        } else if (reply->result_case == PB__REPLY__RESULT_WRITTEN) {
            return run_write(mock, batch, request->sequence, reply);
        } else {
            state->nodes[node->index].reads++;
            run_read(mock, request, reply);
        }
        return true;
    }
}

static bool may_serve(const struct node *node, const Pb__Batch *batch, const struct method *method)
{
    const struct mock_state *state = &node->mock->state;
    bool is_read = method->result != PB__REPLY__RESULT_WRITTEN &&
                   method->result != PB__REPLY__RESULT_SESSION &&
                   method->result != PB__REPLY__RESULT_STATUS;

    return state->active == node->index ||
           (is_read && batch->standby && state->active >= 0 && state->nodes[node->index].lag == 0);
}

static bool run(struct node *node, const Pb__Batch *batch, const Pb__Request *request,
                Pb__Reply *reply)
{
    struct mock *mock = node->mock;
    struct mock_state *state = &mock->state;
    struct mock_node_state *own = &state->nodes[node->index];
    const struct method *method = method_of(request->operation_case);

    pb__reply__init(reply);
    reply->id = request->id;
    reply->result_case = method->result;
    *reply_body(reply) = new_message(mock, method_result_type(method));

    if (request->operation_case == PB__REQUEST__OPERATION_STATUS) {
        describe(node, reply->status);
    } else if (request->operation_case == PB__REQUEST__OPERATION_FORMAT) {
        bool was_formatted = state->formatted;
        state->formatted = true;
        describe(node, reply->status);
        if (was_formatted)
            refuse(mock, reply, PB__CODE__WRONG_STATE, "already formatted");
    } else if (request->operation_case == PB__REQUEST__OPERATION_CHECKPOINT) {
        own->checkpoint_txid = request->checkpoint->min_txid;
        describe(node, reply->status);
    } else if (request->operation_case == PB__REQUEST__OPERATION_DIGEST) {
        reply->digest->txid = request->digest->txid;
        reply->digest->digest = own->digest;
        if (own->stale_digests > 0) {
            own->stale_digests--;
            refuse(mock, reply, PB__CODE__UNAVAILABLE, "that txid is too old");
        }
    } else if (!may_serve(node, batch, method)) {
        refuse(mock, reply, PB__CODE__NOT_ACTIVE, "a standby");
    } else {
        return run_as_server(node, batch, request, reply);
    }
    return true;
}

/* gRPC */

static struct held *hold(struct node *node)
{
    struct held *held = must_calloc(1, sizeof *held);

    held->node = node;
    DL_APPEND(node->mock->held, held);
    return held;
}

static void end(struct held *held, struct rpc_status status)
{
    if (held->stream != NULL)
        rpc_stream_finish(held->stream, &status);
    else
        rpc_exchange_reply(held->exchange, &status, bytes_of(NULL, 0));
    DL_DELETE(held->node->mock->held, held);
    free(held);
}

static void break_off(struct held *held)
{
    end(held, rpc_status_of(GRPC_STATUS_UNAVAILABLE, "broken off"));
}

static void answer_batch(struct held *held, struct bytes message)
{
    struct mock *mock = held->node->mock;
    const Pb__Batch *batch = message_unpack(&pb__batch__descriptor, message, &mock->scratch);
    struct buffer replies = {0};
    bool intact = true;

    CHECK(batch != NULL && batch->n_requests <= BATCH_MAX_REQUESTS);
    for (size_t i = 0; intact && i < batch->n_requests; i++) {
        const Pb__Request *request = batch->requests[i];
        Pb__Reply reply = PB__REPLY__INIT;
        reply.id = request->id;
        held->has_refused_write |=
            request->sequence != 0 && mock->state.active != held->node->index;
        if (request->sequence != 0 && held->has_refused_write)
            refuse(mock, &reply, PB__CODE__NOT_ACTIVE, "a standby");
        else
            intact = run(held->node, batch, request, &reply);
        message_pack_field(&replies, 1, &reply.base);
    }
    if (intact)
        rpc_stream_send(held->stream, buffer_bytes(&replies));
    else
        break_off(held);
    buffer_free(&replies);
}

static void on_batch(void *context, struct bytes message)
{
    struct held *held = context;
    struct mock *mock = held->node->mock;
    const struct mock_node_state *own = &mock_lock(mock)->nodes[held->node->index];

    if (own->down)
        break_off(held);
    else if (!own->frozen)
        answer_batch(held, message);
    mock_unlock(mock);
}

static void on_stream_end(void *context, const struct rpc_status *status)
{
    (void)status;
    break_off(context);
}

static void on_stream(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {.on_message = on_batch,
                                                      .on_end = on_stream_end};
    struct held *held = hold(context);

    held->stream = stream;
    rpc_stream_accept(stream, &handler, held);
}

static uint64_t number_in(struct mock *mock, const struct rpc_exchange *exchange, const char *name)
{
    struct bytes digits = arena_copy(&mock->scratch, rpc_exchange_header(exchange, name));

    return strtoull((const char *)digits.data, NULL, 10);
}

static struct rpc_status status_of_error(struct mock *mock, const Pb__Error *error)
{
    enum cairn_code code = (enum cairn_code)error->code;
    struct rpc_header *trailers = arena_alloc(&mock->scratch, 3 * sizeof *trailers);
    char step[16];

    (void)snprintf(step, sizeof step, "%u", error->step);
    trailers[0] = (struct rpc_header){TRAILER_CODE, bytes_of_string(code_name(code))};
    trailers[1] = (struct rpc_header){TRAILER_ACTIVE, from_pb(error->active_address)};
    trailers[2] =
        (struct rpc_header){TRAILER_STEP, arena_copy(&mock->scratch, bytes_of_string(step))};
    return (struct rpc_status){code_grpc_status(code), from_pb(error->message), trailers,
                               error->step != 0 ? 3 : 2};
}

static void send_unary_reply(struct mock *mock, struct rpc_exchange *exchange, Pb__Reply *reply)
{
    struct rpc_status status = {.code = GRPC_STATUS_OK};
    struct buffer packed = {0};

    if (reply->result_case == PB__REPLY__RESULT_ERROR)
        status = status_of_error(mock, reply->error);
    else
        message_pack(&packed, *reply_body(reply));
    rpc_exchange_reply(exchange, &status, buffer_bytes(&packed));
    buffer_free(&packed);
}

static Pb__Request unpack_request(struct mock *mock, const struct method *method,
                                  struct bytes message)
{
    Pb__Request request = PB__REQUEST__INIT;

    request.operation_case = method->operation;
    *request_body(&request) = message_unpack(method_request_type(method), message, &mock->scratch);
    return request;
}

static Pb__Batch unpack_headers(struct mock *mock, const struct rpc_exchange *exchange)
{
    Pb__Batch batch = PB__BATCH__INIT;

    batch.user = to_pb(rpc_exchange_header(exchange, HEADER_USER_BINARY));
    batch.session = to_pb(rpc_exchange_header(exchange, HEADER_SESSION));
    batch.acknowledged = number_in(mock, exchange, HEADER_ACKNOWLEDGED);
    batch.standby = number_in(mock, exchange, HEADER_STANDBY) == 1;
    return batch;
}

static bool answer_call(const struct binding *binding, struct rpc_exchange *exchange,
                        struct bytes message)
{
    struct mock *mock = binding->node->mock;
    Pb__Batch batch = unpack_headers(mock, exchange);
    Pb__Request request = unpack_request(mock, binding->method, message);
    Pb__Reply reply;

    request.sequence = number_in(mock, exchange, HEADER_SEQUENCE);
    mock->state.unary_calls += request.operation_case != PB__REQUEST__OPERATION_STATUS;
    if (!run(binding->node, &batch, &request, &reply))
        return false;
    send_unary_reply(mock, exchange, &reply);
    return true;
}

static void on_call(void *context, struct rpc_exchange *exchange, struct bytes message)
{
    const struct binding *binding = context;
    struct node *node = binding->node;
    const struct mock_node_state *own = &mock_lock(node->mock)->nodes[node->index];

    if (own->frozen || own->down || !answer_call(binding, exchange, message)) {
        struct held *held = hold(node);
        held->exchange = exchange;
        if (!own->frozen)
            break_off(held);
    }
    mock_unlock(node->mock);
}

/* Scans */

static void send_page_or_end(struct held *held)
{
    struct mock *mock = held->node->mock;
    struct mock_node_state *own = &mock->state.nodes[held->node->index];
    struct buffer packed = {0};

    if (held->pages_sent < own->page_count + own->repeats) {
        message_pack(&packed, own->pages[MIN(held->pages_sent, own->page_count - 1)]);
        rpc_stream_send(held->stream, buffer_bytes(&packed));
        buffer_free(&packed);
        held->pages_sent++;
        mock->state.pages_sent++;
    } else if (own->stalls) {
        own->frozen = true;
        (void)fail_over(&mock->state, bytes_of_string(ids[(held->node->index + 1) % MOCK_NODES]));
    } else {
        end(held, own->ending != NULL ? status_of_error(mock, own->ending)
                                      : rpc_status_of(GRPC_STATUS_OK, ""));
    }
}

static void on_page_sent(void *context)
{
    struct held *held = context;
    struct mock *mock = held->node->mock;

    mock_lock(mock);
    send_page_or_end(held);
    mock_unlock(mock);
}

static void ignore_message(void *context, struct bytes message)
{
    (void)context, (void)message;
}

static void on_scan_cancelled(void *context, const struct rpc_status *status)
{
    struct mock *mock = ((struct held *)context)->node->mock;

    mock_lock(mock)->scans_cancelled++;
    on_stream_end(context, status);
    mock_unlock(mock);
}

static void on_scan(void *context, struct rpc_exchange *exchange, struct bytes message)
{
    static const struct rpc_stream_handler handler = {
        .on_message = ignore_message, .on_sent = on_page_sent, .on_end = on_scan_cancelled};
    const struct binding *binding = context;
    struct mock *mock = binding->node->mock;
    struct held *held = hold(binding->node);

    mock_lock(mock)->scans++;
    Pb__Batch batch = unpack_headers(mock, exchange);
    Pb__Request request = unpack_request(mock, binding->method, message);
    remember(mock, &batch, &request);
    mock->state.last_standby = batch.standby;
    held->stream = rpc_exchange_into_stream(exchange);
    rpc_stream_accept(held->stream, &handler, held);
    send_page_or_end(held);
    mock_unlock(mock);
}

/* Serving */

static void start_node(struct node *node)
{
    struct rpc_route routes[MAX_METHODS + 1] = {
        {.method = STREAM_METHOD, .context = node, .on_stream = on_stream}};
    struct cairn_error err;

    CHECK(method_count <= MAX_METHODS);
    for (size_t i = 0; i < method_count; i++) {
        node->bindings[i] = (struct binding){node, &methods[i]};
        routes[i + 1] =
            (struct rpc_route){.method = methods[i].path, .context = &node->bindings[i]};
        routes[i + 1].on_call = method_is_scan(&methods[i]) ? on_scan : on_call;
    }
    node->port = port_reserve();
    struct rpc_server_options options = {.address = node->port.address,
                                         .routes = routes,
                                         .route_count = method_count + 1,
                                         .max_message_bytes = BATCH_MAX_BYTES};
    assert_ok(rpc_server_start(node->mock->loop, &options, &node->server, &err), &err);
}

static void *serve(void *argument)
{
    struct mock *mock = argument;

    for (bool stopping = false; !stopping;) {
        (void)rpc_loop_poll(mock->loop, 1000);
        mock_lock(mock);
        arena_reset(&mock->scratch);
        stopping = mock->stopping;
        mock_unlock(mock);
    }
    return NULL;
}

/* The test's side */

struct mock *mock_start(void)
{
    struct mock *mock = must_calloc(1, sizeof *mock);

    mock->loop = rpc_loop_create();
    mock->state = (struct mock_state){.formatted = true, .epoch = 1, .entry_name = "entry"};
    pthread_mutex_init(&mock->lock, NULL);
    for (int i = 0; i < MOCK_NODES; i++) {
        mock->nodes[i] = (struct node){.mock = mock, .index = i};
        start_node(&mock->nodes[i]);
    }
    mock->endpoints = must_format("%s,%s,%s", mock_address(mock, 0), mock_address(mock, 1),
                                  mock_address(mock, 2));
    CHECK(pthread_create(&mock->thread, NULL, serve, mock) == 0);
    return mock;
}

void mock_stop(struct mock *mock)
{
    struct held *held;
    struct held *next;

    mock_lock(mock);
    mock->stopping = true;
    mock_unlock(mock);
    rpc_loop_wake(mock->loop);
    CHECK(pthread_join(mock->thread, NULL) == 0);

    DL_FOREACH_SAFE (mock->held, held, next)
        break_off(held);
    for (int i = 0; i < MOCK_NODES; i++) {
        rpc_server_stop(mock->nodes[i].server);
        port_release(&mock->nodes[i].port);
    }
    rpc_loop_destroy(mock->loop);
    arena_free(&mock->scratch);
    buffer_free(&mock->last_request);
    free(mock->endpoints);
    free(mock);
}

const char *mock_address(const struct mock *mock, int node)
{
    return mock->nodes[node].port.address;
}

const char *mock_endpoints(const struct mock *mock)
{
    return mock->endpoints;
}

struct mock_state *mock_lock(struct mock *mock)
{
    pthread_mutex_lock(&mock->lock);
    return &mock->state;
}

void mock_unlock(struct mock *mock)
{
    pthread_mutex_unlock(&mock->lock);
}

void mock_fail_over(struct mock *mock, int to)
{
    struct mock_state *state = mock_lock(mock);

    state->active = to;
    state->epoch++;
    mock_unlock(mock);
}

struct mock_state mock_peek(struct mock *mock)
{
    struct mock_state state = *mock_lock(mock);

    mock_unlock(mock);
    return state;
}

Pb__Request *mock_last_request(struct mock *mock, struct arena *arena)
{
    mock_lock(mock);
    Pb__Request *request =
        message_unpack(&pb__request__descriptor, buffer_bytes(&mock->last_request), arena);
    mock_unlock(mock);
    return request;
}
