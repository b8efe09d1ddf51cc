#include "server/datanodes/replica_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

#define LEAF_SPLIT 80 /* Replicas. Neighbours that together have 3/4 of that are joined. */
#define LEAF_STEP 4
#define BRANCH_LEAVES 256
#define CACHE_LINE_SIZE 64

/* It has the ids from its own `first_id` up to the next leaf's. The very first starts at 0. */
struct map_leaf {
    uint64_t first_id;
    struct held *items;
    size_t count;
};

struct map_branch {
    uint64_t first_id;
    struct map_leaf *leaves;
    size_t count;
};

_Static_assert(sizeof(struct held) == 24, "a replica must leave room for its share of the tree");

static size_t room_for(size_t count)
{
    return (count / LEAF_STEP + 1) * LEAF_STEP;
}

/* Returns a zeroed item at `at`. There must be room for it. */
static void *open_gap(void *items, size_t count, size_t at, size_t size)
{
    char *gap = (char *)items + at * size;

    memmove(gap + size, gap, (count - at) * size);
    return memset(gap, 0, size);
}

static void close_gap(void *items, size_t count, size_t at, size_t size)
{
    char *gap = (char *)items + at * size;

    memmove(gap, gap + size, (count - at - 1) * size);
}

/* How many of the items, which start with their ids, are below `id`. */
static inline size_t count_below(const void *items, size_t count, size_t size, uint64_t id)
{
    size_t low = 0;

    while (count > 0) {
        size_t half = count / 2;
        bool is_below = *(const uint64_t *)((const char *)items + (low + half) * size) < id;
        low += is_below ? count - half : 0;
        count = half;
    }
    return low;
}

/* The last of the branches or leaves that starts at or below `id`. */
static inline size_t covering(const void *items, size_t count, size_t size, uint64_t id)
{
    return id == UINT64_MAX ? count - 1 : count_below(items, count, size, id + 1) - 1;
}

static struct map_leaf *leaf_of(const struct replica_map *map, const struct run *run)
{
    return &map->branches[run->branch].leaves[run->leaf];
}

static void fit(struct map_leaf *leaf)
{
    leaf->items = must_realloc(leaf->items, room_for(leaf->count) * sizeof *leaf->items);
}

void replica_map_free(struct replica_map *map)
{
    for (size_t i = 0; i < map->branch_count; i++) {
        for (size_t j = 0; j < map->branches[i].count; j++)
            free(map->branches[i].leaves[j].items);
        free(map->branches[i].leaves);
    }
    free(map->branches);
    *map = (struct replica_map){0};
}

static inline const struct map_leaf *find_leaf(const struct replica_map *map, struct run *run)
{
    run->branch = covering(map->branches, map->branch_count, sizeof *map->branches, run->block_id);
    const struct map_branch *branch = &map->branches[run->branch];
    run->leaf = covering(branch->leaves, branch->count, sizeof *branch->leaves, run->block_id);
    return &branch->leaves[run->leaf];
}

void replica_map_prefetch(const struct replica_map *map, uint64_t block_id)
{
    if (map->branch_count == 0)
        return;
    const struct map_leaf *leaf = find_leaf(map, &(struct run){.block_id = block_id});
    for (size_t at = 0; at < leaf->count * sizeof *leaf->items; at += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)leaf->items + at);
}

struct run replica_map_find(const struct replica_map *map, uint64_t block_id)
{
    struct run run = {.block_id = block_id};

    if (map->branch_count == 0)
        return run;
    const struct map_leaf *leaf = find_leaf(map, &run);
    run.offset = count_below(leaf->items, leaf->count, sizeof *leaf->items, block_id);
    run.items = leaf->items + run.offset;
    while (run.offset + run.count < leaf->count && run.items[run.count].block_id == block_id)
        run.count++;
    return run;
}

bool replica_map_seek(const struct replica_map *map, uint64_t from_id, struct run *run)
{
    *run = replica_map_find(map, from_id);
    if (run->count > 0)
        return true;
    for (; run->branch < map->branch_count; run->branch++, run->leaf = 0)
        for (; run->leaf < map->branches[run->branch].count; run->leaf++, run->offset = 0)
            if (run->offset < leaf_of(map, run)->count) {
                *run = replica_map_find(map, leaf_of(map, run)->items[run->offset].block_id);
                return true;
            }
    return false;
}

static struct map_branch *insert_branch(struct replica_map *map, size_t at)
{
    map->branches =
        must_grow(map->branches, map->branch_count, &map->branch_capacity, sizeof *map->branches);
    return open_gap(map->branches, map->branch_count++, at, sizeof *map->branches);
}

static struct map_leaf *insert_leaf(struct map_branch *branch, size_t at)
{
    branch->leaves = must_realloc(branch->leaves, (branch->count + 1) * sizeof *branch->leaves);
    return open_gap(branch->leaves, branch->count++, at, sizeof *branch->leaves);
}

static void *copy_of(const void *items, size_t size, size_t room)
{
    return memcpy(must_malloc(room), items, size);
}

static void split_branch(struct replica_map *map, size_t at)
{
    struct map_branch *right = insert_branch(map, at + 1);
    struct map_branch *left = right - 1;

    right->count = left->count / 2;
    left->count -= right->count;
    size_t size = right->count * sizeof *right->leaves;
    right->leaves = copy_of(left->leaves + left->count, size, size);
    right->first_id = right->leaves[0].first_id;
    left->leaves = must_realloc(left->leaves, left->count * sizeof *left->leaves);
}

/* Between two blocks, near the middle. A leaf with only one block stays whole. */
static void split_leaf(struct replica_map *map, const struct run *run)
{
    struct map_branch *branch = &map->branches[run->branch];
    const struct map_leaf *leaf = leaf_of(map, run);
    uint64_t middle_id = leaf->items[leaf->count / 2].block_id;
    size_t cut = count_below(leaf->items, leaf->count, sizeof *leaf->items, middle_id);

    if (cut == 0)
        while (cut < leaf->count && leaf->items[cut].block_id == middle_id)
            cut++;
    if (cut == leaf->count)
        return;
    struct map_leaf *right = insert_leaf(branch, run->leaf + 1);
    struct map_leaf *left = right - 1;
    right->count = left->count - cut;
    right->items = copy_of(left->items + cut, right->count * sizeof *right->items,
                           room_for(right->count) * sizeof *right->items);
    right->first_id = right->items[0].block_id;
    left->count = cut;
    fit(left);
    if (branch->count > BRANCH_LEAVES)
        split_branch(map, run->branch);
}

struct held *replica_map_add(struct replica_map *map, struct run *run)
{
    if (map->branch_count == 0) {
        fit(insert_leaf(insert_branch(map, 0), 0));
    } else if (leaf_of(map, run)->count >= LEAF_SPLIT) {
        split_leaf(map, run);
        *run = replica_map_find(map, run->block_id);
    }
    struct map_leaf *leaf = leaf_of(map, run);
    struct held *held =
        open_gap(leaf->items, leaf->count++, run->offset + run->count, sizeof *held);

    held->block_id = run->block_id;
    if (leaf->count % LEAF_STEP == 0)
        fit(leaf);
    map->count++;
    map->block_count += run->count == 0;
    run->items = leaf->items + run->offset;
    return &run->items[run->count++];
}

/* Moves the leaf after `at` into it, if both are small or one is empty. */
static bool join_leaves(struct map_branch *branch, size_t at)
{
    struct map_leaf *left = &branch->leaves[at];
    struct map_leaf *right = left + 1;
    size_t left_count = left->count;

    if (left->count > 0 && right->count > 0 && left->count + right->count > LEAF_SPLIT * 3 / 4)
        return false;
    left->count += right->count;
    fit(left);
    memcpy(left->items + left_count, right->items, right->count * sizeof *right->items);
    free(right->items);
    close_gap(branch->leaves, branch->count--, at + 1, sizeof *left);
    branch->leaves = must_realloc(branch->leaves, branch->count * sizeof *left);
    return true;
}

/* The same, a level up. */
static bool join_branches(struct replica_map *map, size_t at)
{
    struct map_branch *left = &map->branches[at];
    struct map_branch *right = left + 1;

    if (left->count + right->count > BRANCH_LEAVES / 2)
        return false;
    left->leaves = must_realloc(left->leaves, (left->count + right->count) * sizeof *left->leaves);
    memcpy(left->leaves + left->count, right->leaves, right->count * sizeof *right->leaves);
    left->count += right->count;
    free(right->leaves);
    close_gap(map->branches, map->branch_count--, at + 1, sizeof *left);
    return true;
}

static bool tidy(struct replica_map *map, const struct run *run)
{
    struct map_branch *branch = &map->branches[run->branch];

    if (!(run->leaf > 0 && join_leaves(branch, run->leaf - 1)) &&
        !(run->leaf + 1 < branch->count && join_leaves(branch, run->leaf)))
        return false;
    if (!(run->branch > 0 && join_branches(map, run->branch - 1)) &&
        run->branch + 1 < map->branch_count)
        join_branches(map, run->branch);
    return true;
}

void replica_map_remove(struct replica_map *map, struct run *run, size_t index)
{
    struct map_leaf *leaf = leaf_of(map, run);

    CHECK(index < run->count);
    close_gap(leaf->items, leaf->count, run->offset + index, sizeof *leaf->items);
    if (leaf->count-- % LEAF_STEP == 0)
        fit(leaf);
    map->count--;
    run->items = leaf->items + run->offset;
    map->block_count -= --run->count == 0;
    if (tidy(map, run))
        *run = replica_map_find(map, run->block_id);
}
