#include "tests/fuzz/mutator.h"

#include <stdlib.h>

#include "tests/fuzz/harness.h"
#include "tests/fuzz/libfuzzer.h"

#define TYPE_BITS 3
#define MAX_FIELD_NUMBER 40
#define GROWTH_BYTES 32

#define VARINT PROTOBUF_C_WIRE_TYPE_VARINT
#define SIZED PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED

struct field {
    uint64_t tag;
    uint64_t number;    /* The value of a varint, */
    struct bytes bytes; /* or of any other type. */
    struct bytes encoded;
    size_t parent;
    uint64_t place; /* A hash of its tag and those around it. */
};

/* Every field at every depth. The first item stands for the message itself. */
struct fields {
    struct field *items;
    size_t count, capacity;
};

static unsigned type_of(const struct field *field)
{
    return field->tag & ((1U << TYPE_BITS) - 1);
}

static bool take_field(struct reader *reader, struct field *field)
{
    struct bytes start = reader->rest;

    field->tag = take_varint(reader);
    if (type_of(field) == VARINT)
        field->number = take_varint(reader);
    else if (type_of(field) == SIZED)
        field->bytes = take_sized(reader);
    else if (type_of(field) == PROTOBUF_C_WIRE_TYPE_64BIT)
        field->bytes = take_bytes(reader, sizeof(uint64_t));
    else
        return false;
    field->encoded = bytes_of(start.data, start.size - reader->rest.size);
    return !reader->failed && field->tag >> TYPE_BITS > 0;
}

static struct bytes encode(struct trial *trial, struct field field)
{
    uint8_t *start = arena_alloc(&trial->arena, 2 * VARINT_MAX_SIZE + field.bytes.size);
    uint8_t *end = put_varint(start, field.tag);

    if (type_of(&field) == VARINT)
        end = put_varint(end, field.number);
    else
        end = type_of(&field) == SIZED ? put_sized(end, field.bytes) : bytes_copy(end, field.bytes);
    return bytes_of(start, (size_t)(end - start));
}

static void add_field(struct fields *fields, struct field field)
{
    fields->items = must_grow(fields->items, fields->count, &fields->capacity, sizeof field);
    fields->items[fields->count++] = field;
}

static void add_children(struct fields *fields, size_t parent)
{
    struct reader reader = reader_of(fields->items[parent].bytes);
    size_t count_before = fields->count;

    while (reader.rest.size > 0) {
        struct field field = {.parent = parent};
        if (!take_field(&reader, &field)) {
            fields->count = count_before;
            return;
        }
        uint64_t state = fields->items[parent].place + field.tag;
        field.place = random_next(&state);
        add_field(fields, field);
    }
}

static struct fields list_fields(struct bytes message)
{
    struct fields fields = {0};

    add_field(&fields, (struct field){.tag = SIZED, .bytes = message});
    for (size_t i = 0; i < fields.count; i++)
        if (type_of(&fields.items[i]) == SIZED)
            add_children(&fields, i);
    return fields;
}

static struct bytes join(struct trial *trial, struct bytes first, struct bytes second)
{
    uint8_t *joined = arena_alloc(&trial->arena, first.size + second.size);

    bytes_copy(bytes_copy(joined, first), second);
    return bytes_of(joined, first.size + second.size);
}

/* The whole message, with `encoded` in the place of `field`. */
static struct bytes replace(struct trial *trial, const struct fields *fields,
                            const struct field *field, struct bytes encoded)
{
    for (;; field = &fields->items[field->parent]) {
        struct field parent = fields->items[field->parent];
        size_t offset = (size_t)(field->encoded.data - parent.bytes.data);

        parent.bytes = join(trial, join(trial, bytes_of(parent.bytes.data, offset), encoded),
                            bytes_after(parent.bytes, offset + field->encoded.size));
        if (field->parent == 0)
            return parent.bytes;
        encoded = encode(trial, parent);
    }
}

static const struct field *pick_any(struct trial *trial, const struct fields *fields)
{
    return &fields->items[1 + roll(trial, fields->count - 1)];
}

/* NULL if no field has a parent at that place. */
static const struct field *pick_inside(struct trial *trial, const struct fields *fields,
                                       uint64_t parent_place)
{
    const struct field *picked = NULL;

    for (size_t i = 1, count = 0; i < fields->count; i++)
        if (fields->items[fields->items[i].parent].place == parent_place && one_in(trial, ++count))
            picked = &fields->items[i];
    return picked;
}

/* Ids and paths only mean something if they are the same as others. */
static struct field borrow_value(struct trial *trial, const struct fields *fields,
                                 struct field field)
{
    bool is_from_same_field = one_in(trial, 2);
    struct field result = field;

    for (size_t i = 1, count = 0; i < fields->count; i++) {
        const struct field *other = &fields->items[i];
        if ((is_from_same_field ? other->tag == field.tag : type_of(other) == type_of(&field)) &&
            one_in(trial, ++count))
            result = *other;
    }
    result.tag = field.tag;
    return result;
}

static uint64_t near(struct trial *trial, uint64_t number)
{
    return number + roll(trial, 5) - 2;
}

static uint64_t mutate_number(struct trial *trial, uint64_t number)
{
    static const uint64_t edges[] = {0, 1ULL << 31, 1ULL << 32, 1ULL << 56, 1ULL << 62, 1ULL << 63};

    switch (roll(trial, 5)) {
    case 0:
        return roll(trial, 16);
    case 1:
        return near(trial, number);
    case 2:
        return near(trial, PICK(trial, edges));
    case 3:
        return random_next(&trial->random_state) >> roll(trial, 64);
    default:
        (void)LLVMFuzzerMutate((uint8_t *)&number, sizeof number, sizeof number);
        return number;
    }
}

/* Repeats its end, up to a size near a power of two, which is where most limits are. */
static struct bytes stretch(struct trial *trial, struct bytes bytes)
{
    size_t size = near(trial, (size_t)256 << roll(trial, 7));
    size_t period = 1 + roll(trial, bytes.size);
    uint8_t *data = arena_alloc(&trial->arena, size);

    for (size_t i = 0; i < size; i++)
        data[i] = i < bytes.size ? bytes.data[i] : data[i - period];
    return bytes_of(data, size);
}

static struct bytes mutate_bytes(struct trial *trial, struct bytes bytes)
{
    size_t max_size = bytes.size + GROWTH_BYTES;
    uint8_t *data = arena_alloc(&trial->arena, max_size);

    bytes_copy(data, bytes);
    return bytes_of(data, LLVMFuzzerMutate(data, bytes.size, max_size));
}

static struct field mutate_value(struct trial *trial, struct field field)
{
    if (type_of(&field) == VARINT)
        field.number = mutate_number(trial, field.number);
    else if (field.bytes.size > 0 && one_in(trial, 32))
        field.bytes = stretch(trial, field.bytes);
    else
        field.bytes = mutate_bytes(trial, field.bytes);
    return field;
}

static uint64_t any_tag(struct trial *trial, unsigned type)
{
    return (1 + roll(trial, one_in(trial, 4) ? MAX_FIELD_NUMBER : 8)) << TYPE_BITS | type;
}

/* Protobuf leaves out what is 0 or empty, so most fields are not there to be changed. */
static struct field invent_field(struct trial *trial, const struct fields *fields)
{
    struct field field = {.tag = any_tag(trial, one_in(trial, 3) ? SIZED : VARINT), .number = 1};

    if (one_in(trial, 3))
        return field;
    return one_in(trial, 2) ? borrow_value(trial, fields, field) : mutate_value(trial, field);
}

/* What is to stand in the field's place. */
static struct bytes mutate_field(struct trial *trial, const struct fields *fields,
                                 struct field field)
{
    switch (roll(trial, 12)) {
    case 0:
        return bytes_of(NULL, 0);
    case 1:
        field.tag = any_tag(trial, type_of(&field));
        return encode(trial, field);
    case 2:
        return join(trial, field.encoded,
                    pick_inside(trial, fields, fields->items[field.parent].place)->encoded);
    case 3:
    case 4:
        return join(trial, field.encoded, encode(trial, invent_field(trial, fields)));
    case 5:
    case 6:
    case 7:
        return encode(trial, borrow_value(trial, fields, field));
    default:
        return encode(trial, mutate_value(trial, field));
    }
}

static size_t finish(struct trial *trial, struct bytes result, uint8_t *out, size_t max_size)
{
    if (result.size > max_size)
        result.size = 0;
    bytes_copy(out, result);
    arena_free(&trial->arena);
    return result.size;
}

size_t mutate_message(struct bytes message, uint8_t *out, size_t max_size, uint64_t seed)
{
    struct trial trial = {.random_state = seed};
    struct fields fields = list_fields(message);
    struct bytes result;

    if (fields.count > 1) {
        const struct field *field = pick_any(&trial, &fields);
        result = replace(&trial, &fields, field, mutate_field(&trial, &fields, *field));
    } else {
        result = mutate_bytes(&trial, message);
    }
    free(fields.items);
    return finish(&trial, result, out, max_size);
}

size_t cross_messages(struct bytes message, struct bytes donor, uint8_t *out, size_t max_size,
                      uint64_t seed)
{
    struct trial trial = {.random_state = seed};
    struct fields fields = list_fields(message);
    struct fields offered = list_fields(donor);
    struct bytes result = {0};

    if (offered.count > 1) {
        const struct field *gift = pick_any(&trial, &offered);
        const struct field *field = pick_inside(&trial, &fields, offered.items[gift->parent].place);
        if (field != NULL)
            result = replace(&trial, &fields, field, join(&trial, field->encoded, gift->encoded));
    }
    free(fields.items);
    free(offered.items);
    return finish(&trial, result, out, max_size);
}
