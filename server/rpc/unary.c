#include "server/rpc/unary.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/text.h"
#include "proto/message.h"
#include "proto/protocol.h"

/* Unary calls have no flow control, so past this they are refused. */
#define MAX_QUEUED_BYTES (32 * MIB)

struct unary_method {
    struct unary *unary;
    const struct method *method;
};

struct unary_call {
    struct caller caller;
    struct unary *unary;
    struct rpc_exchange *exchange;
    struct unary_call *prev, *next;
};

struct unary {
    struct service *service;
    struct unary_call *open;
    struct arena arena; /* These two are for one reply. */
    struct buffer packed;
    struct unary_method methods[];
};

static void reply_with_error(struct rpc_exchange *exchange, enum cairn_code code,
                             struct bytes message, struct bytes active_address)
{
    struct rpc_header trailers[] = {
        {TRAILER_CODE, bytes_of_string(code_name(code))},
        {TRAILER_ACTIVE, active_address},
    };
    struct rpc_status status = {
        .code = code_grpc_status(code),
        .message = message,
        .trailers = trailers,
        .trailer_count = active_address.size > 0 ? 2 : 1,
    };

    rpc_exchange_reply(exchange, &status, bytes_of(NULL, 0));
}

static void forget(struct unary_call *call)
{
    service_forget(call->unary->service, &call->caller);
    DL_DELETE(call->unary->open, call);
    free(call);
}

static void fail(struct unary_call *call, enum cairn_code code, const char *message)
{
    reply_with_error(call->exchange, code, bytes_of_string(message), bytes_of(NULL, 0));
    forget(call);
}

static void deliver(struct caller *caller, struct bytes replies)
{
    struct unary_call *call = CONTAINER_OF(caller, struct unary_call, caller);
    struct unary *unary = call->unary;
    struct reader reader = reader_of(replies);

    arena_reset(&unary->arena);
    Pb__Reply *reply =
        message_unpack(&pb__reply__descriptor, take_message_field(&reader), &unary->arena);
    CHECK(reply != NULL);
    if (reply->result_case == PB__REPLY__RESULT_ERROR) {
        reply_with_error(call->exchange, (enum cairn_code)reply->error->code,
                         from_pb(reply->error->message), from_pb(reply->error->active_address));
    } else {
        struct rpc_status ok = rpc_status_of(GRPC_STATUS_OK, "");
        unary->packed.size = 0;
        message_pack(&unary->packed, *reply_body(reply));
        rpc_exchange_reply(call->exchange, &ok, buffer_bytes(&unary->packed));
    }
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
    const char *digits = (const char *)value.data;

    errno = 0;
    *number = strtoull(digits, NULL, 10);
    if (errno != 0 || strspn(digits, "0123456789") != value.size)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the header %s is %s, which is no number",
                         name, QUOTED(value));
    return 0;
}

static int fill_submission(struct submission *submission, const struct method *method,
                           const struct rpc_exchange *exchange, struct bytes message,
                           struct cairn_error *err)
{
    struct arena *arena = &submission->arena;
    Pb__Batch *batch = ARENA_NEW(arena, Pb__Batch);
    Pb__Request *request = ARENA_NEW(arena, Pb__Request);

    pb__request__init(request);
    request->operation_case = method->operation;
    *request_body(request) = message_unpack(method_request_type(method), message, arena);
    if (*request_body(request) == NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the message is not a well-formed %s",
                         method_request_type(method)->short_name);

    pb__batch__init(batch);
    batch->requests = ARENA_NEW(arena, Pb__Request *);
    batch->requests[batch->n_requests++] = request;
    batch->user = to_pb(copy_header(exchange, HEADER_USER_BINARY, arena));
    if (batch->user.len == 0)
        batch->user = to_pb(copy_header(exchange, HEADER_USER, arena));
    batch->session = to_pb(copy_header(exchange, HEADER_SESSION, arena));
    submission->batch = batch;
    submission->deadline_ms = rpc_exchange_deadline_ms(exchange);
    TRY(read_number(exchange, HEADER_SEQUENCE, arena, &request->sequence, err));
    return read_number(exchange, HEADER_ACKNOWLEDGED, arena, &batch->acknowledged, err);
}

static int submit(struct unary_call *call, const struct method *method, struct bytes message,
                  struct cairn_error *err)
{
    struct service *service = call->unary->service;

    if (service_queued_bytes(service) >= MAX_QUEUED_BYTES)
        return error_set(err, CAIRN_UNAVAILABLE,
                         "too many requests are waiting; try again shortly");
    struct submission *submission = submission_create();
    int rc = fill_submission(submission, method, call->exchange, message, err);
    if (rc == 0)
        return service_submit(service, &call->caller, submission, err);
    submission_destroy(submission);
    return rc;
}

static void on_call(void *context, struct rpc_exchange *exchange, struct bytes message)
{
    const struct unary_method *route = context;
    struct unary_call *call = must_calloc(1, sizeof *call);
    struct cairn_error err;

    call->caller.deliver = deliver;
    call->unary = route->unary;
    call->exchange = exchange;
    DL_APPEND(call->unary->open, call);
    if (submit(call, route->method, message, &err) != 0)
        fail(call, err.code, err.message);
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
        fail(call, call->caller.queued > 0 ? CAIRN_UNAVAILABLE : CAIRN_OUTCOME_UNKNOWN,
             "the node is stopping");
    arena_free(&unary->arena);
    buffer_free(&unary->packed);
    free(unary);
}

void unary_routes(struct unary *unary, struct rpc_route *routes)
{
    for (size_t i = 0; i < method_count; i++)
        routes[i] = (struct rpc_route){
            .method = methods[i].path, .context = &unary->methods[i], .on_call = on_call};
}
