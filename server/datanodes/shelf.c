#include "server/datanodes/shelf.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

/* The same on every shelf, so that what one frees fits another. */
#define BOARD_SIZE (64 * KIB)

static char *slot_at(const struct shelf *shelf, size_t index, size_t size)
{
    size_t per_board = BOARD_SIZE / size;

    return shelf->boards[index / per_board] + index % per_board * size;
}

void *shelf_take(struct shelf *shelf, size_t size)
{
    if (shelf->count == shelf->board_count * (BOARD_SIZE / size)) {
        shelf->boards = must_grow(shelf->boards, shelf->board_count, &shelf->board_capacity,
                                  sizeof *shelf->boards);
        shelf->boards[shelf->board_count++] = must_malloc(BOARD_SIZE);
    }
    return slot_at(shelf, shelf->count++, size);
}

bool shelf_give(struct shelf *shelf, void *slot, size_t size)
{
    const char *last = slot_at(shelf, --shelf->count, size);
    bool has_moved = last != slot;

    if (has_moved)
        memcpy(slot, last, size);
    if (shelf->count == (shelf->board_count - 1) * (BOARD_SIZE / size))
        free(shelf->boards[--shelf->board_count]);
    return has_moved;
}

void shelf_free(struct shelf *shelf)
{
    while (shelf->board_count > 0)
        free(shelf->boards[--shelf->board_count]);
    free(shelf->boards);
    *shelf = (struct shelf){0};
}
