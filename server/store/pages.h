/* Checking LMDB's pages, which have no checksums. Private to the store.
 *
 * One wrong bit in a page's count of nodes hides its last rows, or its last subtrees, between sound
 * neighbours. But LMDB keeps a page's nodes packed against its end, so a page is whole only if the
 * nodes that it lists fill that space exactly. One wrong bit in a branch leads to a whole page, but
 * the wrong one, so each page's keys must also lie between those that led to it. An old copy of the
 * right page passes both checks, and is left for the digest to find.
 *
 * This reads version 1 of LMDB's file format, the only one that LMDB 0.9 opens. */
#ifndef SERVER_STORE_PAGES_H
#define SERVER_STORE_PAGES_H

#include <lmdb.h>

#include "base/bytes.h"

#define MAX_TREE_DEPTH 32

struct page_map {
    const uint8_t *start;
    size_t page_size;
    MDB_dbi databases; /* The unnamed one, which lists the others. */
};

/* LMDB does not say where its map is, but `only_value` shows it: the value, from a read-only `txn`,
 * of the one small row that the database `name` has. These calls all return LMDB's results. */
int page_map_find(struct page_map *map, MDB_txn *txn, const char *name, struct bytes only_value);

/* Is the row, whose key a read-only transaction gave, the first of its page? */
bool page_starts_with(const struct page_map *map, struct bytes key);

/* The committed pages of one database, as of one transaction, which it must not outlast. */
struct pages {
    const struct page_map *map;
    uint64_t root, depth, count;
    const uint8_t *checked[MAX_TREE_DEPTH]; /* The last one at each depth. */
    struct bytes leaf_key;      /* Where the last leaf's keys start; empty if none precede it. */
    struct bytes next_leaf_key; /* Where the last leaf's keys end; empty if none follow it. */
    const uint8_t *read_ahead;  /* The last branch that pages_read_ahead has seen to. */
};

int pages_open(struct pages *pages, const struct page_map *map, MDB_txn *txn, const char *name);

/* Checks each page on the way to `key`. Fails with MDB_CORRUPTED. */
int pages_check(struct pages *pages, struct bytes key);

/* Checks that no row is hidden between the key `from` and `to`: the first key of a page, as a
 * read-only transaction gave it, or empty for the end of the database. */
int pages_check_step(struct pages *pages, struct bytes from, struct bytes to);

/* After a check has passed: has the kernel start to read all the leaves that share a branch with
 * the last one. They may lie anywhere in the file, so its own read-ahead is no use, and is off. */
void pages_read_ahead(struct pages *pages);

#endif
