#include "server/store/pages.h"

#include <sys/mman.h>

#include "server/store/tree.h"

#define NO_PAGE UINT64_MAX
#define BRANCH_PAGE 1
#define LEAF_PAGE 2
#define VALUE_OVERFLOWS 1

struct database_record {
    uint32_t unused;
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, rows;
    uint64_t root;
};

struct page {
    uint64_t number;
    uint16_t unused, kind;
    uint16_t offsets_end, nodes_start;
    uint16_t offsets[]; /* Of the nodes, in key order. */
};

/* In a branch the first three fields are the child's page number, and there is no value. */
struct node {
    uint16_t value_size_low, value_size_high;
    uint16_t flags;
    uint16_t key_size;
    uint8_t key[]; /* Then the value, or the number of the page that it overflows to. */
};

_Static_assert(sizeof(size_t) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "LMDB lays out its pages differently on this machine");

static size_t node_count(const struct page *page)
{
    return (page->offsets_end - sizeof *page) / sizeof *page->offsets;
}

static const struct node *node_at(const struct page *page, size_t index)
{
    return (const void *)((const uint8_t *)page + page->offsets[index]);
}

static struct bytes key_at(const struct page *page, size_t index)
{
    const struct node *node = node_at(page, index);

    return bytes_of(node->key, node->key_size);
}

static size_t value_size(const struct node *node)
{
    return node->value_size_low | (size_t)node->value_size_high << 16;
}

static uint64_t child_number(const struct node *node)
{
    return value_size(node) | (uint64_t)node->flags << 32;
}

static size_t node_size(const struct page *page, const struct node *node)
{
    size_t size = sizeof *node + node->key_size;

    if (page->kind == LEAF_PAGE)
        size += node->flags == VALUE_OVERFLOWS ? sizeof page->number : value_size(node);
    return size + size % 2;
}

static bool is_whole(const struct page *page, uint64_t number, size_t page_size)
{
    size_t filled = page->nodes_start;

    if (page->number != number || (page->kind != BRANCH_PAGE && page->kind != LEAF_PAGE) ||
        page->offsets_end <= sizeof *page || page->offsets_end % 2 != 0 ||
        page->offsets_end > page->nodes_start || page->nodes_start > page_size)
        return false;
    for (size_t i = 0; i < node_count(page); i++) {
        size_t offset = page->offsets[i];
        if (offset < page->nodes_start || offset % 2 != 0 ||
            offset + sizeof(struct node) > page_size || node_at(page, i)->flags > VALUE_OVERFLOWS)
            return false;
        filled += node_size(page, node_at(page, i));
    }
    return filled == page_size;
}

/* The first key of a branch is not used. */
static bool is_within(const struct page *page, struct bytes start, struct bytes end)
{
    size_t first = page->kind == BRANCH_PAGE;
    size_t last = node_count(page) - 1;

    return first > last || (bytes_compare(start, key_at(page, first)) <= 0 &&
                            (end.size == 0 || bytes_compare(key_at(page, last), end) < 0));
}

enum side {
    JUST_BELOW,
    AT,
};

static size_t find_child(const struct page *branch, enum side side, struct bytes key)
{
    size_t low = 0;

    for (size_t high = node_count(branch); high - low > 1;) {
        size_t middle = (low + high) / 2;
        int order = bytes_compare(key_at(branch, middle), key);
        if (order < 0 || (order == 0 && side == AT))
            low = middle;
        else
            high = middle;
    }
    return low;
}

static int descend(struct pages *pages, enum side side, struct bytes key)
{
    const struct page_map *map = pages->map;
    uint64_t number = pages->root;

    pages->leaf_key = pages->next_leaf_key = bytes_of(NULL, 0);
    for (size_t depth = 0; depth < MIN(pages->depth, MAX_TREE_DEPTH) && number < pages->count;
         depth++) {
        const uint8_t *start = map->start + number * map->page_size;
        const struct page *page = (const void *)start;
        if ((start != pages->checked[depth] && !is_whole(page, number, map->page_size)) ||
            !is_within(page, pages->leaf_key, pages->next_leaf_key))
            break;
        pages->checked[depth] = start;
        if (page->kind == LEAF_PAGE)
            return depth + 1 == pages->depth ? 0 : MDB_CORRUPTED;
        size_t child = find_child(page, side, key);
        if (child > 0)
            pages->leaf_key = key_at(page, child);
        if (child + 1 < node_count(page))
            pages->next_leaf_key = key_at(page, child + 1);
        number = child_number(node_at(page, child));
    }
    return MDB_CORRUPTED;
}

int pages_check(struct pages *pages, struct bytes key)
{
    return pages->root == NO_PAGE ? 0 : descend(pages, AT, key);
}

static const struct page *last_leaf(const struct pages *pages)
{
    return (const void *)pages->checked[pages->depth - 1];
}

static bool starts_last_leaf(const struct pages *pages, struct bytes key)
{
    return key.data == key_at(last_leaf(pages), 0).data;
}

int pages_check_step(struct pages *pages, struct bytes from, struct bytes to)
{
    if (pages->root == NO_PAGE)
        return 0;
    TRY(descend(pages, AT, from));
    /* A branch's key that is too low leads past the last rows of the leaf before. */
    if (starts_last_leaf(pages, to))
        return descend(pages, JUST_BELOW, pages->leaf_key);

    const struct page *leaf = last_leaf(pages);
    if (bytes_compare(from, key_at(leaf, node_count(leaf) - 1)) < 0)
        return MDB_CORRUPTED;
    if (pages->next_leaf_key.size == 0)
        return to.size == 0 ? 0 : MDB_CORRUPTED;
    TRY(descend(pages, AT, pages->next_leaf_key));
    return starts_last_leaf(pages, to) ? 0 : MDB_CORRUPTED;
}

void pages_read_ahead(struct pages *pages)
{
    const struct page_map *map = pages->map;

    if (pages->root == NO_PAGE || pages->depth < 2 ||
        pages->read_ahead == pages->checked[pages->depth - 2])
        return;
    pages->read_ahead = pages->checked[pages->depth - 2];
    const struct page *branch = (const void *)pages->read_ahead;
    for (size_t i = 0, run; i < node_count(branch); i += run) {
        uint64_t first = child_number(node_at(branch, i));
        for (run = 1; i + run < node_count(branch); run++)
            if (child_number(node_at(branch, i + run)) != first + run)
                break;
        if (first + run <= pages->count)
            (void)madvise((void *)(map->start + first * map->page_size), run * map->page_size,
                          MADV_WILLNEED);
    }
}

/* A write transaction updates the list of databases only as it commits. */
static int find_database(const struct page_map *map, MDB_txn *txn, const char *name,
                         struct database_record *record)
{
    MDB_val key = to_mdb(bytes_of_string(name));
    MDB_val value;

    if (mdb_get(txn, map->databases, &key, &value) != 0 || value.mv_size != sizeof *record)
        return MDB_CORRUPTED;
    memcpy(record, value.mv_data, sizeof *record);
    return 0;
}

int pages_open(struct pages *pages, const struct page_map *map, MDB_txn *txn, const char *name)
{
    struct database_record record;
    MDB_envinfo info;

    TRY(mdb_env_info(mdb_txn_env(txn), &info));
    TRY(find_database(map, txn, name, &record));
    *pages = (struct pages){
        .map = map, .root = record.root, .depth = record.depth, .count = info.me_last_pgno + 1};
    return 0;
}

int page_map_find(struct page_map *map, MDB_txn *txn, const char *name, struct bytes only_value)
{
    const uint8_t *end = only_value.data + only_value.size;
    struct database_record record;
    MDB_stat statistics;

    TRY(mdb_env_stat(mdb_txn_env(txn), &statistics));
    TRY(mdb_dbi_open(txn, NULL, 0, &map->databases));
    TRY(find_database(map, txn, name, &record));
    /* The root is the database's only page, and its only node ends where it does. */
    map->page_size = statistics.ms_psize;
    map->start = end + (uintptr_t)end % 2 - (record.root + 1) * map->page_size;
    return 0;
}

bool page_starts_with(const struct page_map *map, struct bytes key)
{
    size_t offset = (size_t)(key.data - map->start) & (map->page_size - 1);
    const struct page *page = (const void *)(key.data - offset);

    return page->offsets[0] + sizeof(struct node) == offset;
}
