#include "server/rpc/unary.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/text.h"
#include "proto/message.h"
#include "proto/protocol.h"

/* Past this a scan waits for its client. */
#define MAX_UNSENT_BYTES MIB

struct unary_method {
    struct unary *unary;
    const struct method *method;
};

struct unary_call {
    struct caller caller;
    struct unary *unary;
    struct rpc_exchange *exchange; /* One of these two is NULL. */
    struct rpc_stream *pages;
    struct unary_call *prev, *next;
};

struct unary {
    struct service *service;
    struct unary_call *open;
    struct arena arena; /* For one error. */
    struct unary_method methods[];
};

static void forget(struct unary_call *call)
{
    service_forget(call->unary->service, &call->caller);
    DL_DELETE(call->unary->open, call);
    free(call);
}

static void finish(struct unary_call *call, const struct rpc_status *status, struct bytes result)
{
    if (call->pages != NULL)
        rpc_stream_finish(call->pages, status);
    else
        rpc_exchange_reply(call->exchange, status, result);
    forget(call);
}

static void finish_with_error(struct unary_call *call, const Pb__Error *error)
{
    enum cairn_code code = (enum cairn_code)error->code;
    struct rpc_header trailers[5] = {{TRAILER_CODE, bytes_of_string(code_name(code))}};
    struct rpc_status status = {code_grpc_status(code), from_pb(error->message), trailers, 1};
    const ProtobufCEnumValue *reason =
        protobuf_c_enum_descriptor_get_value(&pb__reason__descriptor, (int)error->reason);
    char step[16];
    char delay[16];

    (void)snprintf(step, sizeof step, "%u", error->step);
    (void)snprintf(delay, sizeof delay, "%u", error->retry_after_ms);
    if (error->retry_after_ms != 0)
        trailers[status.trailer_count++] =
            (struct rpc_header){TRAILER_PUSHBACK, bytes_of_string(delay)};
    if (error->active_address.len > 0)
        trailers[status.trailer_count++] =
            (struct rpc_header){TRAILER_ACTIVE, from_pb(error->active_address)};
    if (reason != NULL && error->reason != PB__REASON__NO_REASON)
        trailers[status.trailer_count++] =
            (struct rpc_header){TRAILER_REASON, bytes_of_string(reason->name)};
    if (error->step != 0)
        trailers[status.trailer_count++] = (struct rpc_header){TRAILER_STEP, bytes_of_string(step)};
    finish(call, &status, bytes_of(NULL, 0));
}

static void fail(struct unary_call *call, enum cairn_code code, const char *message)
{
    Pb__Error error = PB__ERROR__INIT;

    error.code = (Pb__Code)code;
    error.message = string_to_pb(message);
    finish_with_error(call, &error);
}

static void regulate(void *context)
{
    struct unary_call *call = context;
    size_t unsent_bytes = rpc_stream_queued_bytes(call->pages);

    service_note_unsent(call->unary->service, &call->caller, unsent_bytes);
    service_set_congested(call->unary->service, &call->caller, unsent_bytes >= MAX_UNSENT_BYTES);
}

/* The request's id is 0, which is not packed, so each reply is one field: its result. */
static void deliver(struct caller *caller, struct bytes replies)
{
    struct unary_call *call = CONTAINER_OF(caller, struct unary_call, caller);
    struct rpc_status ok = rpc_status_of(GRPC_STATUS_OK, "");
    struct bytes result = {0};

    for (struct reader reader = reader_of(replies); reader.rest.size > 0;) {
        struct reader reply = reader_of(take_message_field(&reader));
        bool is_error = take_varint(&reply) >> 3 == PB__REPLY__RESULT_ERROR;
        result = take_sized(&reply);
        CHECK(!reply.failed && reply.rest.size == 0);
        if (is_error) {
            arena_reset(&call->unary->arena);
            finish_with_error(call,
                              message_unpack(&pb__error__descriptor, result, &call->unary->arena));
            return;
        }
        if (call->pages != NULL)
            rpc_stream_send(call->pages, result);
    }
    if (caller->unanswered == 0)
        finish(call, &ok, result);
    else
        regulate(call);
}

static void ignore_message(void *context, struct bytes message)
{
    (void)context;
    (void)message;
}

static void on_scan_cancelled(void *context, const struct rpc_status *status)
{
    struct unary_call *call = context;

    (void)status;
    rpc_stream_close(call->pages);
    forget(call);
}

static struct bytes copy_header(const struct rpc_exchange *exchange, const char *name,
                                struct arena *arena)
{
    return arena_copy(arena, rpc_exchange_header(exchange, name));
}

/* A header that is absent is 0. */
static int read_number(const struct rpc_exchange *exchange, const char *name, struct arena *arena,
                       uint64_t *number, struct cairn_error *err)
{
    struct bytes value = copy_header(exchange, name, arena);

    *number = 0;
    if (value.size > 0 && !text_to_number((const char *)value.data, number))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the header %s is %s, which is no number",
                         name, QUOTED(value));
    return 0;
}

static int fill_submission(struct submission *submission, const struct method *method,
                           const struct rpc_exchange *exchange, struct bytes message,
                           struct cairn_error *err)
{
    struct arena *arena = &submission->arena;
    Pb__Batch *batch = message_new(&pb__batch__descriptor, arena);
    Pb__Request *request = message_new(&pb__request__descriptor, arena);

    request->operation_case = method->operation;
    *request_body(request) = message_unpack(method_request_type(method), message, arena);
    if (*request_body(request) == NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the message is not a well-formed %s",
                         method_request_type(method)->short_name);

    batch->requests = ARENA_NEW(arena, Pb__Request *);
    batch->requests[batch->n_requests++] = request;
    batch->user = to_pb(copy_header(exchange, HEADER_USER_BINARY, arena));
    if (batch->user.len == 0)
        batch->user = to_pb(copy_header(exchange, HEADER_USER, arena));
    batch->session = to_pb(copy_header(exchange, HEADER_SESSION, arena));
    uint64_t standby;
    TRY(read_number(exchange, HEADER_STANDBY, arena, &standby, err));
    batch->standby = standby != 0;
    submission->batch = batch;
    submission->deadline_ms = rpc_exchange_deadline_ms(exchange);
    TRY(read_number(exchange, HEADER_SEQUENCE, arena, &request->sequence, err));
    if (batch->session.len > 0 && request->sequence == 0 &&
        method->result == PB__REPLY__RESULT_WRITTEN &&
        method->operation != PB__REQUEST__OPERATION_CLOSE_SESSION)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "a write with " HEADER_SESSION " needs " HEADER_SEQUENCE
                         ", from 1, to run only once");
    return read_number(exchange, HEADER_ACKNOWLEDGED, arena, &batch->acknowledged, err);
}

static int submit(struct unary_call *call, const struct method *method, struct bytes message,
                  struct cairn_error *err)
{
    struct service *service = call->unary->service;
    struct submission *submission = submission_create();

    if (fill_submission(submission, method, call->exchange, message, err) != 0)
        return service_reject(service, &call->caller, submission, err);
    return service_submit(service, &call->caller, submission, err);
}

static void on_call(void *context, struct rpc_exchange *exchange, struct bytes message)
{
    static const struct rpc_stream_handler scan_handler = {
        .on_message = ignore_message, .on_sent = regulate, .on_end = on_scan_cancelled};
    const struct unary_method *route = context;
    struct unary_call *call = must_calloc(1, sizeof *call);
    struct rpc_caller origin = rpc_exchange_caller(exchange);
    struct cairn_error err;

    call->caller.deliver = deliver;
    call->caller.is_one_call = true;
    caller_introduce(&call->caller, origin.name, origin.address);
    call->unary = route->unary;
    call->exchange = exchange;
    DL_APPEND(call->unary->open, call);
    if (submit(call, route->method, message, &err) != 0) {
        fail(call, err.code, err.message);
    } else if (method_is_scan(route->method)) {
        call->pages = rpc_exchange_into_stream(exchange);
        call->exchange = NULL;
        rpc_stream_accept(call->pages, &scan_handler, call);
    }
}

struct unary *unary_create(struct service *service)
{
    struct unary *unary = must_calloc(1, sizeof *unary + method_count * sizeof *unary->methods);

    unary->service = service;
    for (size_t i = 0; i < method_count; i++)
        unary->methods[i] = (struct unary_method){unary, &methods[i]};
    return unary;
}

void unary_destroy(struct unary *unary)
{
    struct unary_call *call;
    struct unary_call *next;

    DL_FOREACH_SAFE (unary->open, call, next)
        fail(call,
             call->caller.queued > 0 && !call->caller.task.has_written ? CAIRN_UNAVAILABLE
                                                                       : CAIRN_OUTCOME_UNKNOWN,
             "the node is stopping");
    arena_free(&unary->arena);
    free(unary);
}

void unary_routes(struct unary *unary, struct rpc_route *routes)
{
    for (size_t i = 0; i < method_count; i++)
        routes[i] = (struct rpc_route){
            .method = methods[i].path, .context = &unary->methods[i], .on_call = on_call};
}
