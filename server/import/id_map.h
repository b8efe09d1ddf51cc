/* From inode ids to numbers of 32 bits, in 10 to 12 bytes each. It is built in two passes over the
 * ids, one that counts and one that puts, so that no slot is left empty. Ids that are close lie
 * close together. */
#ifndef SERVER_IMPORT_ID_MAP_H
#define SERVER_IMPORT_ID_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ID_MAP_MAX_COUNT ((uint64_t)UINT32_MAX)

/* All zeros is a freed one. */
struct id_map {
    unsigned bits;    /* How many of an id's lowest choose its bucket. */
    uint32_t *starts; /* Of each bucket's slots, and then the end of the last. */
    struct id_slot *slots;
    uint64_t count;
};

/* For about `count` ids, none above `last_id`. */
void id_map_init(struct id_map *map, uint64_t count, uint64_t last_id);
void id_map_free(struct id_map *map);

void id_map_count(struct id_map *map, uint64_t id);
void id_map_end_counting(struct id_map *map);

/* Call for exactly the ids that were counted. */
void id_map_put(struct id_map *map, uint64_t id, uint32_t value);

/* NULL if it is absent. Of an id that was put twice, one is found. */
uint32_t *id_map_find(const struct id_map *map, uint64_t id);

/* must_calloc, in huge pages where there are any, for an array that is read at random. */
void *must_calloc_large(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
