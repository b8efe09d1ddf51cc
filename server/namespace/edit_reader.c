#include "server/namespace/edit_reader.h"

#include "server/namespace/validate.h"

static int not_understood(struct cairn_error *err)
{
    return error_set(err, CAIRN_UNSUPPORTED,
                     "this build does not understand a batch; a later release may have written it");
}

int edit_reader_open(struct edit_reader *reader, struct bytes payload, struct arena *arena,
                     struct cairn_error *err)
{
    struct reader ahead = reader_of(payload);
    struct packed_field field;

    *reader = (struct edit_reader){.changes = ahead, .arena = arena};
    while (take_packed_field(&ahead, &field) && field.number != BATCH_CHANGES_FIELD)
        reader->changes = ahead;
    payload.size -= reader->changes.rest.size;
    reader->shared = message_unpack(&edit__batch__descriptor, payload, arena);
    return reader->shared != NULL && shared_part_is_valid(reader->shared) ? 0 : not_understood(err);
}

int edit_reader_next(struct edit_reader *reader, const Edit__Change **change,
                     struct cairn_error *err)
{
    struct packed_field field;

    *change = NULL;
    if (reader->changes.rest.size == 0)
        return 0;
    if (take_packed_field(&reader->changes, &field) && field.number == BATCH_CHANGES_FIELD)
        *change = message_unpack(&edit__change__descriptor, field.bytes, reader->arena);
    return *change != NULL && change_is_valid(reader->shared, *change) ? 0 : not_understood(err);
}

/* The directory above the root has the number 0, and the root no name. */
static const Edit__Directory *named_directory(const Edit__Batch *shared, uint32_t number)
{
    return number != 0 && shared->directories[number - 1]->parent != 0
               ? shared->directories[number - 1]
               : NULL;
}

static uint8_t *put_name_before(uint8_t *end, ProtobufCBinaryData name)
{
    uint8_t *start = end - 1 - name.len;

    *start = '/';
    bytes_copy(start + 1, from_pb(name));
    return start;
}

struct bytes edit_entry_path(const Edit__Batch *shared, const Edit__Entry *entry,
                             struct arena *arena)
{
    const Edit__Directory *parent = named_directory(shared, entry->directory);
    size_t size = 1 + entry->name.len;

    if (entry->directory == 0)
        return bytes_of(NULL, 0);
    for (const Edit__Directory *up = parent; up != NULL; up = named_directory(shared, up->parent))
        size += 1 + up->name.len;
    uint8_t *start = put_name_before((uint8_t *)arena_alloc(arena, size) + size, entry->name);
    for (const Edit__Directory *up = parent; up != NULL; up = named_directory(shared, up->parent))
        start = put_name_before(start, up->name);
    return bytes_of(start, size);
}

static uint64_t directory_id_of(const Edit__Batch *shared, const Edit__Entry *entry)
{
    return entry->directory == 0 ? NO_DIRECTORY : shared->directories[entry->directory - 1]->id;
}

bool edit_is_rename(const Edit__Batch *shared, const Edit__Change *change)
{
    const Edit__Entry *before = change->before;
    const Edit__Entry *after = change->after;

    return before != NULL && after != NULL &&
           (directory_id_of(shared, before) != directory_id_of(shared, after) ||
            !bytes_equal(from_pb(before->name), from_pb(after->name)));
}
