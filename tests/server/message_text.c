/* Any message as text, like protobuf's own format. */
#include <inttypes.h>

#include "tests/server/requests.h"

#define SHOWN_BYTES ((size_t)120)

/* NOLINTBEGIN(misc-no-recursion): messages nest. */

/* NULL for a default value. */
static const char *item_text(struct trial *trial, ProtobufCType type, const void *items,
                             size_t index)
{
    if (type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *message = ((ProtobufCMessage *const *)items)[index];
        return message == NULL ? NULL : trial_format(trial, "{%s }", message_text(trial, message));
    }
    if (type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData text = ((const ProtobufCBinaryData *)items)[index];
        return text.len == 0
                   ? NULL
                   : trial_format(trial, "\"%.*s\"", (int)MIN(text.len, SHOWN_BYTES), text.data);
    }
    bool is_wide = type == PROTOBUF_C_TYPE_UINT64 || type == PROTOBUF_C_TYPE_FIXED64;
    uint64_t number = is_wide ? ((const uint64_t *)items)[index] : ((const uint32_t *)items)[index];
    return number == 0 ? NULL : trial_format(trial, "%" PRIu64, number);
}

const char *message_text(struct trial *trial, const ProtobufCMessage *message)
{
    const char *text = "";

    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *quantifier = (const char *)message + field->quantifier_offset;
        const void *items = (const char *)message + field->offset;
        size_t count = 1;

        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)quantifier;
            items = *(void *const *)items;
        } else if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0) {
            count = *(const uint32_t *)quantifier == field->id;
        }
        for (size_t index = 0; index < count; index++) {
            const char *item = item_text(trial, field->type, items, index);

            if (item != NULL)
                text = trial_format(trial, "%s%s%s: %s", text, count > 1 ? "\n" : " ", field->name,
                                    item);
        }
    }
    return text;
}

/* NOLINTEND(misc-no-recursion) */
