#include "server/audit/record.h"

#include <stdio.h>
#include <unistr.h>

#include "base/clock.h"
#include "base/text.h"
#include "proto/message.h"
#include "proto/protocol.h"

/* No path that is accepted is longer, so only what is refused anyway gets cut. */
#define MAX_TEXT_BYTES (64 * KIB)
#define MAX_LIST_ITEMS 64

#define REPLACEMENT_CHARACTER 0xfffd

/* Quotes in strings are escaped, and no request has such a field, so a line has it just once. */
#define RESULT_KEY ",\"result\":\""

static inline void put(struct buffer *out, const char *text)
{
    buffer_append_string(out, text);
}

static size_t plain_prefix(struct bytes text)
{
    size_t size = 0;

    while (size < text.size && text.data[size] >= ' ' && text.data[size] <= '~' &&
           text.data[size] != '"' && text.data[size] != '\\')
        size++;
    return size;
}

/* Returns how many bytes it took. All that is not inert lies below U+10000. */
static size_t put_character(struct buffer *out, struct bytes text)
{
    ucs4_t character = 0;
    int size = u8_mbtoucr(&character, text.data, text.size);
    char escape[sizeof "\\u12345678"];

    if (size > 0 && text_is_inert(character)) {
        if (character == '"' || character == '\\')
            put(out, "\\");
        buffer_append(out, bytes_of(text.data, (size_t)size));
    } else {
        (void)snprintf(escape, sizeof escape, "\\u%04x",
                       size > 0 ? character : REPLACEMENT_CHARACTER);
        put(out, escape);
    }
    return (size_t)MAX(size, 1);
}

static void put_text(struct buffer *out, struct bytes text)
{
    bool is_cut = text.size > MAX_TEXT_BYTES;

    text.size = MIN(text.size, MAX_TEXT_BYTES);
    put(out, "\"");
    while (text.size > 0) {
        size_t size = plain_prefix(text);
        if (size > 0)
            buffer_append(out, bytes_of(text.data, size));
        else
            size = put_character(out, text);
        text = bytes_after(text, size);
    }
    if (is_cut)
        put(out, "...");
    put(out, "\"");
}

/* Requests, field by field, so that a new operation needs nothing here */

/* Users' data, which may be large or secret, and the steps, which get records of their own. */
static bool is_left_out(const char *field)
{
    static const char *const names[] = {"content", "value", "changes", "steps"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (field[0] == names[i][0] && strcmp(field, names[i]) == 0)
            return true;
    return false;
}

static const void *member_at(const ProtobufCMessage *message, unsigned offset)
{
    return (const uint8_t *)message + offset;
}

/* 0 for a type that no request has. */
static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_UINT64:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
    case PROTOBUF_C_TYPE_UINT32:
        return sizeof(uint32_t);
    default:
        return 0;
    }
}

static bool is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const void *quantifier = member_at(message, field->quantifier_offset);
    const void *value = member_at(message, field->offset);

    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)quantifier > 0;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const uint32_t *)quantifier == field->id;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return ((const ProtobufCBinaryData *)value)->len > 0;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return *(const void *const *)value != NULL;
    if (field->type == PROTOBUF_C_TYPE_UINT64)
        return *(const uint64_t *)value != 0;
    return *(const uint32_t *)value != 0;
}

static void put_small_number(struct buffer *out, const ProtobufCFieldDescriptor *field,
                             uint32_t number)
{
    const ProtobufCEnumValue *choice =
        field->type == PROTOBUF_C_TYPE_ENUM
            ? protobuf_c_enum_descriptor_get_value(field->descriptor, (int)number)
            : NULL;
    char octal[16];

    if (choice != NULL) {
        put_text(out, bytes_of_string(choice->name));
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        put(out, number != 0 ? "true" : "false");
    } else if (strcmp(field->name, "mode") == 0 || strcmp(field->name, "umask") == 0) {
        (void)snprintf(octal, sizeof octal, "\"%04o\"", number);
        put(out, octal);
    } else {
        buffer_append_decimal(out, number);
    }
}

static void put_message(struct buffer *out, const ProtobufCMessage *message);

/* NOLINTBEGIN(misc-no-recursion): no message holds its own type, so the schema bounds the depth. */
static void put_value(struct buffer *out, const ProtobufCFieldDescriptor *field, const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        put_text(out, from_pb(*(const ProtobufCBinaryData *)value));
    else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        put_message(out, *(const ProtobufCMessage *const *)value);
    else if (field->type == PROTOBUF_C_TYPE_UINT64)
        buffer_append_decimal(out, *(const uint64_t *)value);
    else
        put_small_number(out, field, *(const uint32_t *)value);
}

static void put_list(struct buffer *out, const ProtobufCMessage *message,
                     const ProtobufCFieldDescriptor *field)
{
    size_t count = *(const size_t *)member_at(message, field->quantifier_offset);
    const uint8_t *items = *(const uint8_t *const *)member_at(message, field->offset);

    for (size_t i = 0; i < MIN(count, MAX_LIST_ITEMS); i++) {
        put(out, i == 0 ? "[" : ",");
        put_value(out, field, items + i * size_of(field));
    }
    put(out, count > MAX_LIST_ITEMS ? ",\"...\"]" : "]");
}

static void put_message(struct buffer *out, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    bool is_first = true;

    put(out, "{");
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        if (!is_set(message, field) || size_of(field) == 0 || is_left_out(field->name))
            continue;
        if (!is_first)
            put(out, ",");
        is_first = false;
        put(out, "\"");
        put(out, field->name);
        put(out, "\":");
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            put_list(out, message, field);
        else
            put_value(out, field, member_at(message, field->offset));
    }
    put(out, "}");
}
/* NOLINTEND(misc-no-recursion) */

/* The members of a oneof share their place, so any of them serves. NULL if it holds none. */
static const ProtobufCMessage *body_of(const ProtobufCMessage *holder)
{
    const Pb__Request *request = (const Pb__Request *)holder;
    const Pb__Step *step = (const Pb__Step *)holder;

    if (holder->descriptor == &pb__step__descriptor)
        return step->operation_case != 0 ? (const ProtobufCMessage *)step->mkdir : NULL;
    return request->operation_case != 0 ? (const ProtobufCMessage *)request->mkdir : NULL;
}

static void put_operation(struct buffer *out, const ProtobufCMessage *body)
{
    if (body == NULL) {
        put(out, ",\"operation\":\"Unknown\"");
        return;
    }
    struct bytes name = bytes_of_string(body->descriptor->short_name);
    if (body->descriptor != &pb__condition__descriptor)
        name.size -= strlen("Request");
    put(out, ",\"operation\":\"");
    buffer_append(out, name);
    put(out, "\",\"request\":");
    put_message(out, body);
}

/* Records */

void record_clock_set(struct record_clock *clock, uint64_t wall_ms)
{
    if (wall_ms == clock->wall_ms)
        return;
    clock->wall_ms = wall_ms;
    int size = snprintf(clock->opening, sizeof clock->opening, "{\"time\":\"%s\",\"node\":\"%s\"",
                        utc_format_ms(wall_ms).text, clock->node);
    CHECK(size < (int)sizeof clock->opening);
    clock->opening_size = (size_t)size;
}

static inline void put_text_field(struct buffer *out, const char *key, struct bytes text)
{
    if (text.size == 0)
        return;
    put(out, key);
    put_text(out, text);
}

static inline void put_number_field(struct buffer *out, const char *key, uint64_t number)
{
    if (number == 0)
        return;
    put(out, key);
    buffer_append_decimal(out, number);
}

void record_signature(struct buffer *out, struct bytes user, struct bytes proxy,
                      const char *address)
{
    put_text_field(out, ",\"user\":", user);
    put_text_field(out, ",\"proxy\":", proxy);
    put_text_field(out, ",\"address\":", bytes_of_string(address));
}

void record_write(struct buffer *out, const struct record *record)
{
    buffer_append(out, bytes_of(record->clock->opening, record->clock->opening_size));
    buffer_append(out, record->signature);
    if (record->request != NULL)
        put_operation(out, body_of(record->request));
    else
        put(out, ",\"operation\":\"Batch\"");
    put_number_field(out, ",\"count\":", record->count);
    put_number_field(out, ",\"step\":", record->step);
    put(out, RESULT_KEY);
    put(out, record->result);
    put(out, "\"");
    if (record->first_result != NULL)
        put_text_field(out, ",\"first_result\":", bytes_of_string(record->first_result));
    put_text_field(out, ",\"message\":", record->message);
    if (record->written != NULL) {
        put_number_field(out, ",\"txid\":", record->written->txid);
        put_number_field(out, ",\"inode\":", record->step == 0 ? record->written->inode_id : 0);
    }
    put(out, "}\n");
}

void record_write_event(struct buffer *out, const struct record_clock *clock, const char *event,
                        uint64_t count)
{
    buffer_append(out, bytes_of(clock->opening, clock->opening_size));
    put_text_field(out, ",\"event\":", bytes_of_string(event));
    put_number_field(out, ",\"count\":", count);
    put(out, "}\n");
}

void record_copy_in_doubt(struct buffer *out, struct bytes lines)
{
    while (lines.size > 0) {
        const uint8_t *result = memmem(lines.data, lines.size, RESULT_KEY, strlen(RESULT_KEY));
        const uint8_t *end = memchr(lines.data, '\n', lines.size);

        CHECK(result != NULL && result < end);
        buffer_append(out, bytes_of(lines.data, (size_t)(result - lines.data)));
        put(out, RESULT_KEY);
        put(out, code_name(CAIRN_OUTCOME_UNKNOWN));
        put(out, "\"}\n");
        lines = bytes_after(lines, (size_t)(end + 1 - lines.data));
    }
}
