/* Memory that is handed out piece by piece and released all at once. All zeros is an empty arena.
 * Pieces never move. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

struct arena {
    struct arena_block *blocks; /* Newest first. */
    uint8_t *next;
    size_t room; /* Free bytes at `next`. */
    size_t used; /* Bytes handed out. */
};

void arena_free(struct arena *arena);

/* Takes back every piece, and keeps one block for the next ones. */
void arena_reset(struct arena *arena);

void arena_add_block(struct arena *arena, size_t room);

/* Uninitialised, and aligned to 8 bytes. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (arena->next == NULL || arena->room < size)
        arena_add_block(arena, size);
    void *piece = arena->next;
    arena->next += size;
    arena->room -= size;
    arena->used += size;
    return piece;
}

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* The copy is followed by a NUL, which its size does not count. */
struct bytes arena_copy(struct arena *arena, struct bytes bytes);

#endif
