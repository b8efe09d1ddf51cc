#include "server/import/id_map.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/check.h"

#define HUGE_PAGE_BYTES (2 * MIB)

struct id_slot {
    uint32_t high_bits; /* Those that its bucket does not give. */
    uint32_t value;
};

void *must_calloc_large(size_t count, size_t size)
{
    uint8_t *items = must_calloc(count, size);
    size_t skipped = -(uintptr_t)items % HUGE_PAGE_BYTES;

    if (count * size > skipped + HUGE_PAGE_BYTES)
        (void)madvise(items + skipped, count * size - skipped, MADV_HUGEPAGE);
    return items;
}

static size_t bucket_count(const struct id_map *map)
{
    return (size_t)1 << map->bits;
}

static size_t bucket_of(const struct id_map *map, uint64_t id)
{
    return id & (bucket_count(map) - 1);
}

void id_map_init(struct id_map *map, uint64_t count, uint64_t last_id)
{
    *map = (struct id_map){0};
    while (bucket_count(map) < count / 2 || last_id >> map->bits > UINT32_MAX)
        map->bits++;
    map->starts = must_calloc_large(bucket_count(map) + 1, sizeof *map->starts);
}

void id_map_free(struct id_map *map)
{
    free(map->starts);
    free(map->slots);
    *map = (struct id_map){0};
}

void id_map_count(struct id_map *map, uint64_t id)
{
    CHECK(map->count < ID_MAP_MAX_COUNT && id >> map->bits <= UINT32_MAX);
    map->starts[bucket_of(map, id)]++;
    map->count++;
}

/* Each bucket starts out empty, at its end, and is filled backwards. */
void id_map_end_counting(struct id_map *map)
{
    for (size_t i = 1; i <= bucket_count(map); i++)
        map->starts[i] += map->starts[i - 1];
    map->slots = must_calloc_large(map->count + 1, sizeof *map->slots);
}

void id_map_put(struct id_map *map, uint64_t id, uint32_t value)
{
    uint32_t *start = &map->starts[bucket_of(map, id)];

    CHECK(*start > 0);
    map->slots[--*start] = (struct id_slot){(uint32_t)(id >> map->bits), value};
}

uint32_t *id_map_find(const struct id_map *map, uint64_t id)
{
    const uint32_t *start = &map->starts[bucket_of(map, id)];

    for (uint32_t i = start[0]; i < start[1]; i++)
        if (map->slots[i].high_bits == id >> map->bits)
            return &map->slots[i].value;
    return NULL;
}
