#include "server/rpc/reflection_index.h"

#include <stdlib.h>

#include "base/check.h"
#include "outline.pb-c.h"
#include "proto/message.h"

static const uint8_t descriptor_set[] = {
#include "descriptors.inc"
};

static void append(struct reflection_index *index, struct declaration declaration)
{
    index->declarations =
        must_grow(index->declarations, index->count, &index->capacity, sizeof declaration);
    index->declarations[index->count++] = declaration;
}

/* Declares SCOPE.NAME, and returns it. */
static struct declaration declare(struct reflection_index *index, struct declaration scope,
                                  enum declaration_kind kind, ProtobufCBinaryData name)
{
    size_t size = scope.name.size + 1 + name.len;
    uint8_t *full_name = arena_alloc(&index->arena, size);
    uint8_t *dot = bytes_copy(full_name, scope.name);
    struct declaration declaration = {kind, bytes_of(full_name, size), scope.file};

    *dot = '.';
    bytes_copy(dot + 1, from_pb(name));
    append(index, declaration);
    return declaration;
}

static void declare_others(struct reflection_index *index, struct declaration scope,
                           Outline__Named *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        declare(index, scope, DECLARATION_OTHER, others[i]->name);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own schemas nest. */
static void declare_messages(struct reflection_index *index, struct declaration scope,
                             Outline__Message *const *messages, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Outline__Message *message = messages[i];
        struct declaration inside = declare(index, scope, DECLARATION_MESSAGE, message->name);

        declare_others(index, inside, message->fields, message->n_fields);
        declare_others(index, inside, message->oneofs, message->n_oneofs);
        declare_others(index, inside, message->enums, message->n_enums);
        declare_messages(index, inside, message->messages, message->n_messages);
    }
}

static void declare_file(struct reflection_index *index, struct bytes packed)
{
    const Outline__File *file = message_unpack(&outline__file__descriptor, packed, &index->arena);

    CHECK(file != NULL);
    struct declaration package = {.name = from_pb(file->package), .file = packed};
    append(index, (struct declaration){DECLARATION_FILE, from_pb(file->name), packed});
    declare_others(index, package, file->enums, file->n_enums);
    declare_messages(index, package, file->messages, file->n_messages);
    for (size_t i = 0; i < file->n_services; i++) {
        const Outline__Service *service = file->services[i];

        declare_others(index, declare(index, package, DECLARATION_SERVICE, service->name),
                       service->methods, service->n_methods);
    }
}

void reflection_index_init(struct reflection_index *index)
{
    *index = (struct reflection_index){0};
    const Outline__FileSet *set =
        message_unpack(&outline__file_set__descriptor,
                       bytes_of(descriptor_set, sizeof descriptor_set), &index->arena);

    CHECK(set != NULL);
    for (size_t i = 0; i < set->n_files; i++)
        declare_file(index, from_pb(set->files[i]));
}

void reflection_index_free(struct reflection_index *index)
{
    free(index->declarations);
    arena_free(&index->arena);
}

const struct declaration *reflection_index_find(const struct reflection_index *index,
                                                enum declaration_kind kinds, struct bytes name)
{
    for (size_t i = 0; i < index->count; i++) {
        const struct declaration *declaration = &index->declarations[i];

        if ((declaration->kind & kinds) != 0 && bytes_equal(declaration->name, name))
            return declaration;
    }
    return NULL;
}
