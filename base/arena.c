#include "base/arena.h"

#include <stdlib.h>

#include "base/check.h"

#define FIRST_BLOCK_SIZE ((size_t)960)
#define USUAL_BLOCK_SIZE (64 * KIB)

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint8_t data[];
};

static void free_blocks(struct arena_block *block)
{
    while (block != NULL) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks;

    if (kept == NULL || kept->size > USUAL_BLOCK_SIZE) {
        arena_free(arena);
        return;
    }
    free_blocks(kept->older);
    kept->older = NULL;
    *arena = (struct arena){.blocks = kept, .next = kept->data, .room = kept->size};
}

void arena_add_block(struct arena *arena, size_t room)
{
    size_t size = arena->blocks == NULL ? FIRST_BLOCK_SIZE : 4 * arena->blocks->size;

    size = MIN(size, USUAL_BLOCK_SIZE);
    size = MAX(size, room);
    struct arena_block *block = must_malloc(sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->next = block->data;
    arena->room = size;
}

struct bytes arena_copy(struct arena *arena, struct bytes bytes)
{
    uint8_t *copy = arena_alloc(arena, bytes.size + 1);

    *bytes_copy(copy, bytes) = '\0';
    return bytes_of(copy, bytes.size);
}
