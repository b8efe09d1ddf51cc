/* It reads only what a node writes: known fields of the common types, in the order of their
 * numbers. A message with anything else goes to protobuf-c, which has the rules for all the rest.
 */
#include "client/unpack.h"

/* The recursion is as deep as the schema, in which no message contains itself. */
/* NOLINTBEGIN(misc-no-recursion) */

static void *unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes,
                    struct arena *arena);

static bool is_sized(const struct packed_field *packed)
{
    return packed->bytes.data != NULL;
}

static bool store(const ProtobufCFieldDescriptor *field, const struct packed_field *packed,
                  void *member, struct arena *arena)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_UINT64:
        *(uint64_t *)member = packed->value;
        return !is_sized(packed);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_ENUM:
        *(uint32_t *)member = (uint32_t)packed->value;
        return !is_sized(packed);
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)member = packed->value != 0;
        return !is_sized(packed);
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)member = to_pb(packed->bytes);
        return is_sized(packed);
    case PROTOBUF_C_TYPE_MESSAGE:
        return is_sized(packed) &&
               (*(void **)member = unpack(field->descriptor, packed->bytes, arena)) != NULL;
    default:
        return false;
    }
}

/* Takes the elements that follow the first, which is in `packed`. */
static bool store_list(const ProtobufCFieldDescriptor *field, struct packed_field packed,
                       struct reader *reader, char *message, struct arena *arena)
{
    struct reader ahead = *reader;
    struct packed_field next;
    size_t count = 1;

    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return false;
    while (take_packed_field(&ahead, &next) && next.number == packed.number)
        count++;

    void **elements = arena_alloc(arena, count * sizeof *elements);
    *(size_t *)(void *)(message + field->quantifier_offset) = count;
    *(void ***)(void *)(message + field->offset) = elements;
    for (size_t i = 0; i < count; i++)
        if ((i > 0 && !take_packed_field(reader, &packed)) ||
            !store(field, &packed, &elements[i], arena))
            return false;
    return true;
}

static bool store_field(const ProtobufCFieldDescriptor *field, const struct packed_field *packed,
                        struct reader *reader, char *message, struct arena *arena)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return store_list(field, *packed, reader, message, arena);
    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0) {
        uint32_t *choice = (void *)(message + field->quantifier_offset);

        if (*choice != 0)
            return false;
        *choice = field->id;
    }
    return store(field, packed, message + field->offset, arena);
}

/* The message borrows from `bytes`. Flattening it keeps the reader in registers. */
__attribute__((flatten)) static void *unpack(const ProtobufCMessageDescriptor *type,
                                             struct bytes bytes, struct arena *arena)
{
    const ProtobufCFieldDescriptor *field = type->fields; /* They are sorted by number. */
    const ProtobufCFieldDescriptor *end = field + type->n_fields;
    void *message = arena_alloc(arena, type->sizeof_message);
    struct reader reader = reader_of(bytes);
    struct packed_field packed;

    type->message_init(message);
    for (; take_packed_field(&reader, &packed); field++) {
        while (field < end && field->id != packed.number)
            field++;
        if (field == end || !store_field(field, &packed, &reader, message, arena))
            return message_unpack(type, bytes, arena);
    }
    return reader.failed ? message_unpack(type, bytes, arena) : message;
}

/* NOLINTEND(misc-no-recursion) */

void *unpack_reply(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena)
{
    return unpack(type, arena_copy(arena, bytes), arena);
}
