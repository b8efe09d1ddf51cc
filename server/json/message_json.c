#include "server/json/message_json.h"

#include "base/check.h"
#include "base/text.h"
#include "proto/message.h"

json_t *text_json(struct bytes text)
{
    struct buffer escaped = {0};

    if (text_is_valid(text))
        return json_stringn(text.size > 0 ? (const char *)text.data : "", text.size);
    text_escape(&escaped, text);
    json_t *string = json_stringn((const char *)escaped.data, escaped.size);
    buffer_free(&escaped);
    return string;
}

json_t *number_json(uint64_t number)
{
    return number <= INT64_MAX ? json_integer((json_int_t)number) : json_real((double)number);
}

static json_t *enum_json(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);

    return value != NULL ? json_string(value->name) : json_integer(number);
}

/* NULL for a message that is absent. It recurses as deep as the schema nests. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static json_t *value_json(const ProtobufCFieldDescriptor *field, const void *values, size_t i)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(((const protobuf_c_boolean *)values)[i]);
    case PROTOBUF_C_TYPE_UINT32:
        return number_json(((const uint32_t *)values)[i]);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return number_json(((const uint64_t *)values)[i]);
    case PROTOBUF_C_TYPE_ENUM:
        return enum_json(field->descriptor, ((const int *)values)[i]);
    case PROTOBUF_C_TYPE_BYTES:
        return text_json(from_pb(((const ProtobufCBinaryData *)values)[i]));
    default:
        CHECK(field->type == PROTOBUF_C_TYPE_MESSAGE);
        const ProtobufCMessage *message = ((ProtobufCMessage *const *)values)[i];
        return message != NULL ? message_json(message) : NULL;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static json_t *field_json(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *value = (const char *)message + field->offset;
    const void *quantifier = (const char *)message + field->quantifier_offset;

    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(const uint32_t *)quantifier != field->id)
        return NULL;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return value_json(field, value, 0);

    json_t *array = json_array();
    for (size_t i = 0; i < *(const size_t *)quantifier; i++)
        json_array_append_new(array, value_json(field, *(void *const *)value, i));
    return array;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
json_t *message_json(const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    json_t *object = json_object();

    for (unsigned i = 0; i < type->n_fields; i++) {
        json_t *value = field_json(message, &type->fields[i]);
        if (value != NULL)
            json_object_set_new(object, type->fields[i].name, value);
    }
    return object;
}

static int add_chunk(const char *chunk, size_t size, void *out)
{
    buffer_append(out, bytes_of(chunk, size));
    return 0;
}

void buffer_append_json(struct buffer *out, json_t *json)
{
    CHECK(json_dump_callback(json, add_chunk, out,
                             JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY) == 0);
    json_decref(json);
}
