/* Slots of one size with no holes between them: when one is freed, the last moves into its place.
 * So the memory that a shelf keeps follows what is in use. All zeros is an empty one. */
#ifndef SERVER_DATANODES_SHELF_H
#define SERVER_DATANODES_SHELF_H

#include <stdbool.h>
#include <stddef.h>

struct shelf {
    char **boards;
    size_t board_count, board_capacity;
    size_t count;
};

/* `size` is the same in every call, a multiple of 8, and a few kilobytes at most. */
void *shelf_take(struct shelf *shelf, size_t size);

/* Returns true if another has moved to `slot`, whose owner must be told. */
bool shelf_give(struct shelf *shelf, void *slot, size_t size);

void shelf_free(struct shelf *shelf);

#endif
