#include "client/wire.h"

#include <unistr.h>

#include "base/text.h"

/* A node may ask for longer, but is not waited for longer. */
#define MAX_RETRY_AFTER_MS 10000U

/* The field numbers that are written by hand, so that a request's body is packed only once. */
enum {
    BATCH_REQUESTS = 1,
    REQUEST_ID = 1,
    REQUEST_SEQUENCE = 2
};

static uint8_t *put_key(uint8_t *to, uint32_t field, ProtobufCWireType type)
{
    return put_varint(to, field << 3 | type);
}

static void pack_request(struct buffer *out, const struct request *request)
{
    uint8_t head[6 * VARINT_MAX_SIZE];
    uint8_t *end = put_varint(put_key(head, REQUEST_ID, PROTOBUF_C_WIRE_TYPE_VARINT), request->id);

    if (request->sequence != 0)
        end = put_varint(put_key(end, REQUEST_SEQUENCE, PROTOBUF_C_WIRE_TYPE_VARINT),
                         request->sequence);
    end = put_key(end, request->operation, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    end = put_varint(end, request->body.size);

    size_t head_size = (size_t)(end - head);
    size_t size = head_size + request->body.size;
    uint8_t *to = buffer_reserve(out, 2 * VARINT_MAX_SIZE + size);
    to = put_varint(put_key(to, BATCH_REQUESTS, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED), size);
    buffer_end_at(out, bytes_copy(bytes_copy(to, bytes_of(head, head_size)), request->body));
}

void wire_pack_batch(struct buffer *out, const struct batch *batch, struct bytes user)
{
    Pb__Batch rest = PB__BATCH__INIT;

    for (size_t i = 0; i < batch->count; i++)
        pack_request(out, &batch->requests[i]);
    rest.user = to_pb(user);
    rest.session = to_pb(batch->session);
    rest.acknowledged = batch->acknowledged;
    rest.standby = batch->standby;
    message_pack(out, &rest.base);
}

struct outcome outcome_of_error(const Pb__Error *error)
{
    return (struct outcome){.code = (enum cairn_code)error->code,
                            .message = from_pb(error->message),
                            .step = error->step,
                            .reason = (enum cairn_reason)error->reason,
                            .retry_after_ms = error->code == PB__CODE__UNAVAILABLE
                                                  ? MIN(error->retry_after_ms, MAX_RETRY_AFTER_MS)
                                                  : 0};
}

bool wire_read_reply(Pb__Reply *reply, Pb__Request__OperationCase operation,
                     struct outcome *outcome)
{
    if (reply->result_case != PB__REPLY__RESULT_ERROR) {
        *outcome = (struct outcome){.result = *reply_body(reply)};
        return reply->result_case == method_of(operation)->result;
    }
    *outcome = outcome_of_error(reply->error);
    return outcome->code != CAIRN_OK;
}

int wire_copy_failure(struct cairn_error *err, const struct outcome *failure)
{
    err->code = failure->code;
    err->step = failure->step;
    err->reason = failure->reason;
    wire_copy_message(err->message, sizeof err->message, failure->message);
    return (int)err->code;
}

void wire_copy_message(char *to, size_t size, struct bytes message)
{
    struct buffer escaped = {0};

    /* Backslashes stay single: they are the node's own escapes. */
    message.size = MIN(message.size, size);
    while (message.size > 0) {
        const uint8_t *backslash = memchr(message.data, '\\', message.size);
        size_t plain = backslash != NULL ? (size_t)(backslash - message.data) : message.size;

        text_escape(&escaped, bytes_of(message.data, plain));
        buffer_append(&escaped, bytes_of(backslash, backslash != NULL));
        message = bytes_after(message, plain + (backslash != NULL));
    }

    struct bytes kept = bytes_of(escaped.data, MIN(escaped.size, size - 1));
    const uint8_t *cut_character = kept.size > 0 ? u8_check(kept.data, kept.size) : NULL;
    if (cut_character != NULL)
        kept.size = (size_t)(cut_character - kept.data);
    *bytes_copy(to, kept) = '\0';
    buffer_free(&escaped);
}
