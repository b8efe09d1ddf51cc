#include "client/unary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "proto/message.h"

struct unary_call {
    struct unary_call *prev, *next;
    struct unary_set *set;
    void *context;
    uint64_t queued_at_ms;
    uint64_t timeout_ms;

    /* The bytes of these three are in `copies`. */
    const char *address;
    struct bytes session;
    struct request request;
    uint64_t acknowledged;
    bool standby;

    struct connection *connection; /* These three once it is running. */
    uint64_t started_at_ns;
    struct rpc_call *rpc;

    uint8_t copies[];
};

/* grpc puts the cause last, after a trail of its own layers. */
static struct bytes last_clause(struct bytes text)
{
    const uint8_t *colon;

    while (text.size > 0 && (colon = memmem(text.data, text.size, ": ", 2)) != NULL)
        text = bytes_after(text, (size_t)(colon - text.data) + 2);
    return text;
}

struct outcome outcome_of_rpc_failure(const struct rpc_status *status)
{
    switch (status->code) {
    case GRPC_STATUS_DEADLINE_EXCEEDED:
        return outcome_of_failure(CAIRN_UNAVAILABLE, "no answer");
    case GRPC_STATUS_UNAUTHENTICATED:
    case GRPC_STATUS_PERMISSION_DENIED:
        return (struct outcome){.code = CAIRN_DENIED, .message = status->message};
    case GRPC_STATUS_UNIMPLEMENTED:
        return outcome_of_failure(CAIRN_UNSUPPORTED,
                                  "does not know this call; is it a client port?");
    default:
        break;
    }
    struct bytes cause =
        status->code == GRPC_STATUS_UNAVAILABLE ? last_clause(status->message) : status->message;
    if (cause.size == 0)
        return outcome_of_failure(CAIRN_UNAVAILABLE, "ended the call");
    return (struct outcome){.code = CAIRN_UNAVAILABLE, .message = cause};
}

static const char *trailer_text(const struct rpc_status *status, const char *name,
                                struct arena *arena)
{
    return (const char *)arena_copy(arena, rpc_status_trailer(status, name)).data;
}

/* NULL unless the trailers name a code. */
static Pb__Error *unpack_error(const struct rpc_status *status, struct arena *arena)
{
    const ProtobufCEnumValue *code = protobuf_c_enum_descriptor_get_value_by_name(
        &pb__code__descriptor, trailer_text(status, TRAILER_CODE, arena));
    const ProtobufCEnumValue *reason = protobuf_c_enum_descriptor_get_value_by_name(
        &pb__reason__descriptor, trailer_text(status, TRAILER_REASON, arena));

    if (code == NULL)
        return NULL;
    Pb__Error *error = ARENA_NEW(arena, Pb__Error);
    pb__error__init(error);
    error->code = code->value;
    error->reason = reason != NULL ? reason->value : PB__REASON__NO_REASON;
    error->message = to_pb(arena_copy(arena, status->message));
    error->active_address = to_pb(arena_copy(arena, rpc_status_trailer(status, TRAILER_ACTIVE)));
    error->step = (uint32_t)strtoul(trailer_text(status, TRAILER_STEP, arena), NULL, 10);
    error->retry_after_ms =
        (uint32_t)strtoul(trailer_text(status, TRAILER_PUSHBACK, arena), NULL, 10);
    return error;
}

struct outcome outcome_of_failed_call(const struct rpc_status *status, struct arena *arena)
{
    const Pb__Error *error = unpack_error(status, arena);

    if (error != NULL && error->code != PB__CODE__OK)
        return outcome_of_error(error);

    struct outcome outcome = outcome_of_rpc_failure(status);
    outcome.message = arena_copy(arena, outcome.message);
    return outcome;
}

static struct unary_answer read_answer(const struct request *request,
                                       const struct rpc_status *status, struct bytes message,
                                       struct arena *arena)
{
    const struct method *method = method_of(request->operation);
    struct unary_answer answer = {.id = request->id};
    Pb__Reply *reply = ARENA_NEW(arena, Pb__Reply);

    pb__reply__init(reply);
    reply->id = request->id;
    if (status->code == GRPC_STATUS_OK) {
        reply->result_case = method->result;
        *reply_body(reply) = message_unpack(method_result_type(method), message, arena);
    } else {
        reply->result_case = PB__REPLY__RESULT_ERROR;
        reply->error = unpack_error(status, arena);
    }

    if (*reply_body(reply) != NULL && wire_read_reply(reply, request->operation, &answer.outcome))
        answer.reply = reply;
    else if (status->code == GRPC_STATUS_OK)
        answer.outcome = outcome_of_failure(CAIRN_UNAVAILABLE, MALFORMED_REPLY);
    else
        answer.outcome = outcome_of_failed_call(status, arena);
    return answer;
}

static void on_reply(void *context, const struct rpc_status *status, struct bytes message)
{
    struct unary_call *call = context;
    struct unary_set *set = call->set;
    struct unary_answer answer = read_answer(&call->request, status, message, set->arena);

    answer.round_trip_us = (clock_now_ns() - call->started_at_ns) / 1000;
    DL_DELETE(set->running, call);
    pool_release(set->pool, call->connection, answer.reply == NULL);
    set->on_answer(call->context, &answer);
    free(call);
}

struct decimal {
    char digits[sizeof "18446744073709551615"];
};

static struct bytes write_decimal(struct decimal *to, uint64_t number)
{
    (void)snprintf(to->digits, sizeof to->digits, "%" PRIu64, number);
    return bytes_of_string(to->digits);
}

size_t unary_caller_headers(struct rpc_header headers[2], const char *user, bool standby)
{
    headers[0] = (struct rpc_header){HEADER_USER_BINARY, bytes_of_string(user)};
    headers[1] = (struct rpc_header){HEADER_STANDBY, bytes_of_string("1")};
    return standby ? 2 : 1;
}

static void run(struct unary_call *call)
{
    struct decimal sequence;
    struct decimal acknowledged;
    struct rpc_header headers[5];
    struct rpc_request request = {
        .method = method_of(call->request.operation)->path,
        .message = call->request.body,
        .headers = headers,
        .header_count = unary_caller_headers(headers, call->set->settings->user, call->standby),
        .timeout_ms = call->timeout_ms,
    };

    if (call->request.sequence != 0) {
        headers[request.header_count++] = (struct rpc_header){HEADER_SESSION, call->session};
        headers[request.header_count++] =
            (struct rpc_header){HEADER_SEQUENCE, write_decimal(&sequence, call->request.sequence)};
        headers[request.header_count++] = (struct rpc_header){
            HEADER_ACKNOWLEDGED, write_decimal(&acknowledged, call->acknowledged)};
    }
    call->started_at_ns = clock_now_ns();
    call->rpc = rpc_call_start(call->connection->channel, &request, call, on_reply);
    DL_APPEND(call->set->running, call);
}

static struct bytes keep_copy(uint8_t **room, struct bytes bytes)
{
    uint8_t *copy = *room;

    *room = bytes_copy(copy, bytes);
    return bytes_of(copy, bytes.size);
}

void unary_send(struct unary_set *set, const char *address, const struct batch *batch,
                uint64_t timeout_ms, uint64_t now_ms, void *context)
{
    struct bytes terminated = bytes_of(address, strlen(address) + 1);

    for (size_t i = 0; i < batch->count; i++) {
        const struct request *request = &batch->requests[i];
        struct unary_call *call =
            must_malloc(sizeof *call + terminated.size + batch->session.size + request->body.size);
        uint8_t *room = call->copies;

        *call = (struct unary_call){
            .set = set,
            .context = context,
            .queued_at_ms = now_ms,
            .timeout_ms = timeout_ms,
            .request = *request,
            .acknowledged = batch->acknowledged,
            .standby = batch->standby,
            .connection = pool_acquire(set->pool, address, true, now_ms),
        };
        call->address = (const char *)keep_copy(&room, terminated).data;
        call->session = keep_copy(&room, batch->session);
        call->request.body = keep_copy(&room, request->body);
        if (call->connection != NULL)
            run(call);
        else
            DL_APPEND(set->queued, call);
    }
}

void unary_start_queued(struct unary_set *set, uint64_t now_ms)
{
    struct unary_call *call;
    struct unary_call *next;

    DL_FOREACH_SAFE (set->queued, call, next) {
        if (now_ms - call->queued_at_ms >= set->settings->timeout_ms) {
            struct unary_answer answer = {
                .id = call->request.id,
                .outcome = outcome_of_failure(CAIRN_UNAVAILABLE,
                                              "not asked: max_open connections stayed in use"),
            };
            DL_DELETE(set->queued, call);
            set->on_answer(call->context, &answer);
            free(call);
            continue;
        }
        call->connection = pool_acquire(set->pool, call->address, false, now_ms);
        if (call->connection != NULL) {
            DL_DELETE(set->queued, call);
            run(call);
        }
    }
}

void unary_cancel_all(struct unary_set *set)
{
    struct unary_call *call;
    struct unary_call *next;

    DL_FOREACH_SAFE (set->running, call, next) {
        rpc_call_cancel(call->rpc);
        pool_release(set->pool, call->connection, false);
        free(call);
    }
    DL_FOREACH_SAFE (set->queued, call, next)
        free(call);
    set->running = set->queued = NULL;
}
