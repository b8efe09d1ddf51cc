#include "client/owned.h"

#include <stdalign.h>
#include <stdlib.h>

struct owned {
    struct arena arena;
    alignas(max_align_t) char result[];
};

void *owned_create(size_t size)
{
    struct owned *owned = must_calloc(1, sizeof *owned + size);

    return owned->result;
}

struct arena *owned_arena(void *result)
{
    return &CONTAINER_OF(result, struct owned, result)->arena;
}

void cairn_free(void *result)
{
    if (result == NULL)
        return;
    struct owned *owned = CONTAINER_OF(result, struct owned, result);
    arena_free(&owned->arena);
    free(owned);
}

struct receiver owned_receiver(const struct result_type *type, struct cairn_error *err)
{
    void *result = owned_create(type->size);

    return (struct receiver){
        .type = type, .result = result, .arena = owned_arena(result), .err = err};
}

void *owned_result(const struct receiver *receiver)
{
    if (receiver->err->code == CAIRN_OK)
        return receiver->result;
    cairn_free(receiver->result);
    return NULL;
}
