#include "server/datanodes/replica_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

#define LEAF_STEP 4 /* Replicas, from one shelf to the next. */
#define LEAF_SPLIT ((size_t)MAP_SHELVES * LEAF_STEP)
#define LEAF_JOIN (LEAF_SPLIT * 3 / 4)
#define BRANCH_LEAVES 256
#define CACHE_LINE_SIZE 64

/* It has the ids from its own `first_id` up to the next leaf's. The very first starts at 0. */
struct map_leaf {
    uint64_t first_id;
    struct held *items;
    size_t count;
};

/* Where a leaf's items are. A leaf that is too large for any shelf has one from malloc. */
struct leaf_slot {
    uint64_t first_id;
    struct held items[];
};

struct map_branch {
    uint64_t first_id;
    struct map_leaf *leaves;
    size_t count;
};

_Static_assert(sizeof(struct held) == 24, "a replica must leave room for its share of the tree");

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

static inline struct map_leaf *find_leaf(const struct replica_map *map, struct run *run)
{
    run->branch = covering(map->branches, map->branch_count, sizeof *map->branches, run->block_id);
    const struct map_branch *branch = &map->branches[run->branch];
    run->leaf = covering(branch->leaves, branch->count, sizeof *branch->leaves, run->block_id);
    return &branch->leaves[run->leaf];
}

static size_t shelf_for(size_t count)
{
    return count == 0 ? 0 : (count - 1) / LEAF_STEP;
}

static size_t slot_size(size_t shelf)
{
    return sizeof(struct leaf_slot) + (shelf + 1) * LEAF_STEP * sizeof(struct held);
}

static struct held *take_slot(struct replica_map *map, uint64_t first_id, size_t count)
{
    size_t shelf = shelf_for(count);
    struct leaf_slot *slot = shelf < MAP_SHELVES
                                 ? shelf_take(&map->shelves[shelf], slot_size(shelf))
                                 : must_malloc(slot_size(shelf));

    slot->first_id = first_id;
    return slot->items;
}

/* It may move the items of any other leaf. */
static void give_slot(struct replica_map *map, const struct map_leaf *leaf)
{
    struct leaf_slot *slot = CONTAINER_OF(leaf->items, struct leaf_slot, items);
    size_t shelf = shelf_for(leaf->count);

    if (shelf >= MAP_SHELVES)
        free(slot);
    else if (shelf_give(&map->shelves[shelf], slot, slot_size(shelf)))
        find_leaf(map, &(struct run){.block_id = slot->first_id})->items = slot->items;
}

/* Keeps the items that fit. */
static void resize(struct replica_map *map, struct map_leaf *leaf, size_t count)
{
    if (shelf_for(count) != shelf_for(leaf->count)) {
        struct held *items = take_slot(map, leaf->first_id, count);

        memcpy(items, leaf->items, MIN(count, leaf->count) * sizeof *items);
        give_slot(map, leaf);
        leaf->items = items;
    }
    leaf->count = count;
}

void replica_map_free(struct replica_map *map)
{
    for (size_t i = 0; i < map->branch_count; i++) {
        for (size_t j = 0; j < map->branches[i].count; j++)
            if (shelf_for(map->branches[i].leaves[j].count) >= MAP_SHELVES)
                give_slot(map, &map->branches[i].leaves[j]);
        free(map->branches[i].leaves);
    }
    for (size_t i = 0; i < MAP_SHELVES; i++)
        shelf_free(&map->shelves[i]);
    free(map->branches);
    *map = (struct replica_map){0};
}

size_t replica_map_bytes(const struct replica_map *map)
{
    size_t bytes = map->branch_capacity * sizeof *map->branches;

    for (size_t i = 0; i < map->branch_count; i++)
        for (size_t j = 0; j < map->branches[i].count; j++)
            bytes +=
                sizeof(struct map_leaf) + slot_size(shelf_for(map->branches[i].leaves[j].count));
    return bytes;
}

void replica_map_prefetch(const struct replica_map *map, uint64_t block_id)
{
    const struct map_leaf *leaf = find_leaf(map, &(struct run){.block_id = block_id});
    for (size_t at = 0; at < leaf->count * sizeof *leaf->items; at += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)leaf->items + at);
}

struct run replica_map_find(const struct replica_map *map, uint64_t block_id)
{
    struct run run = {.block_id = block_id};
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

void replica_map_init(struct replica_map *map)
{
    *map = (struct replica_map){0};
    insert_leaf(insert_branch(map, 0), 0)->items = take_slot(map, 0, 0);
}

static void split_branch(struct replica_map *map, size_t at)
{
    struct map_branch *right = insert_branch(map, at + 1);
    struct map_branch *left = right - 1;

    right->count = left->count / 2;
    left->count -= right->count;
    size_t size = right->count * sizeof *right->leaves;
    right->leaves = memcpy(must_malloc(size), left->leaves + left->count, size);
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
    /* The ids between go to the smaller, or a full leaf could shed one block at a time. */
    right->first_id =
        right->count < cut ? left->items[cut - 1].block_id + 1 : left->items[cut].block_id;
    right->items = take_slot(map, right->first_id, right->count);
    memcpy(right->items, left->items + cut, right->count * sizeof *right->items);
    resize(map, left, cut);
    if (branch->count > BRANCH_LEAVES)
        split_branch(map, run->branch);
}

struct held *replica_map_add(struct replica_map *map, struct run *run)
{
    if (leaf_of(map, run)->count >= LEAF_SPLIT) {
        split_leaf(map, run);
        *run = replica_map_find(map, run->block_id);
    }
    struct map_leaf *leaf = leaf_of(map, run);
    resize(map, leaf, leaf->count + 1);
    struct held *held =
        open_gap(leaf->items, leaf->count - 1, run->offset + run->count, sizeof *held);
    held->block_id = run->block_id;
    map->count++;
    map->block_count += run->count == 0;
    run->items = leaf->items + run->offset;
    return &run->items[run->count++];
}

/* Moves the leaf after `at` into it, if both are small or one is empty. */
static bool join_leaves(struct replica_map *map, struct map_branch *branch, size_t at)
{
    struct map_leaf *left = &branch->leaves[at];
    struct map_leaf *right = left + 1;
    size_t left_count = left->count;

    if (left->count > 0 && right->count > 0 && left->count + right->count > LEAF_JOIN)
        return false;
    resize(map, left, left->count + right->count);
    memcpy(left->items + left_count, right->items, right->count * sizeof *right->items);
    give_slot(map, right);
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

    if (!(run->leaf > 0 && join_leaves(map, branch, run->leaf - 1)) &&
        !(run->leaf + 1 < branch->count && join_leaves(map, branch, run->leaf)))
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
    resize(map, leaf, leaf->count - 1);
    map->count--;
    run->items = leaf->items + run->offset;
    map->block_count -= --run->count == 0;
    if (tidy(map, run))
        *run = replica_map_find(map, run->block_id);
}
