#include "tests/proto/caller.h"

void caller_open_secure(struct caller *caller, const char *address, struct tls *tls)
{
    *caller = (struct caller){.loop = rpc_loop_create()};
    caller->channel =
        rpc_channel_open(caller->loop, address, PATIENCE_MS, &(struct rpc_security){.tls = tls});
}

void caller_open(struct caller *caller, const char *address)
{
    caller_open_secure(caller, address, NULL);
}

void caller_close(struct caller *caller)
{
    rpc_channel_close(caller->channel);
    rpc_loop_destroy(caller->loop);
    arena_free(&caller->arena);
}

static struct answer *answer_create(struct caller *caller)
{
    struct answer *answer = ARENA_NEW(&caller->arena, struct answer);

    *answer = (struct answer){.caller = caller};
    return answer;
}

static void keep_message(void *context, struct bytes message)
{
    struct answer *answer = context;

    answer->message = arena_copy(&answer->caller->arena, message);
    answer->message_count++;
}

static void keep_status(void *context, const struct rpc_status *status)
{
    struct answer *answer = context;
    struct arena *arena = &answer->caller->arena;
    struct rpc_header *trailers = arena_alloc(arena, status->trailer_count * sizeof *trailers);

    for (size_t i = 0; i < status->trailer_count; i++) {
        struct bytes name = arena_copy(arena, bytes_of_string(status->trailers[i].name));

        trailers[i].name = (const char *)name.data;
        trailers[i].value = arena_copy(arena, status->trailers[i].value);
    }
    answer->status = (struct rpc_status){status->code, arena_copy(arena, status->message), trailers,
                                         status->trailer_count};
    answer->ended = true;
}

static void keep_reply(void *context, const struct rpc_status *status, struct bytes reply)
{
    keep_message(context, reply);
    keep_status(context, status);
}

struct answer *caller_start(struct caller *caller, const struct rpc_request *request)
{
    struct answer *answer = answer_create(caller);

    (void)rpc_call_start(caller->channel, request, answer, keep_reply);
    return answer;
}

struct answer *caller_open_stream(struct caller *caller, const char *method)
{
    static const struct rpc_stream_handler handler = {.on_message = keep_message,
                                                      .on_end = keep_status};
    struct answer *answer = answer_create(caller);

    answer->stream = rpc_stream_open(caller->channel, method, &handler, answer);
    return answer;
}

struct answer *caller_call(struct caller *caller, const char *method, struct bytes message)
{
    struct rpc_request request = {.method = method, .message = message, .timeout_ms = PATIENCE_MS};

    return answer_await(caller_start(caller, &request));
}

void caller_settle(struct caller *caller)
{
    while (rpc_loop_poll(caller->loop, 100))
        continue;
}

struct bytes caller_pack(struct caller *caller, const ProtobufCMessage *message)
{
    uint8_t *packed = arena_alloc(&caller->arena, protobuf_c_message_get_packed_size(message));

    return bytes_of(packed, protobuf_c_message_pack(message, packed));
}

struct answer *answer_await(struct answer *answer)
{
    POLL_UNTIL(answer->caller->loop, answer->ended);
    return answer;
}

struct bytes answer_converse(struct answer *answer, struct bytes message)
{
    size_t before = answer->message_count;

    rpc_stream_send(answer->stream, message);
    POLL_UNTIL(answer->caller->loop, answer->message_count > before || answer->ended);
    if (answer->message_count == before)
        fail_msg("the stream ended: %s", answer->status.message.data);
    return answer->message;
}

void *answer_unpack(const struct answer *answer, const ProtobufCMessageDescriptor *type)
{
    void *message = message_unpack(type, answer->message, &answer->caller->arena);

    assert_non_null(message);
    return message;
}
