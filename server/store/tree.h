/* The rows on disk: one LMDB file. Private to the store.
 *
 * It has a database for each table, and two more:
 *   "mark"   the key "mark", whose value is a sealed record of the mark that the rows are at
 *   "saved"  replaced rows that a pin still needs, keyed by the pin, the table and the row's key
 *
 * (1) The mark is written in the transaction that brings the rows to it.
 * (2) The file is never shorter than its last page, so a short file is a damaged one.
 * (3) Pins end with the process, and flushes drop what "saved" holds for pins that have ended. */
#ifndef SERVER_STORE_TREE_H
#define SERVER_STORE_TREE_H

#include <lmdb.h>

#include "base/error.h"
#include "server/store/mark.h"
#include "server/store/pages.h"
#include "server/store/row.h"

struct tree {
    char *path;
    MDB_env *env;
    MDB_dbi tables[TABLE_COUNT];
    MDB_dbi marks;
    MDB_dbi saved;
    struct page_map map; /* Not after tree_create. */
};

/* Opens a file that is there, and reads its mark. */
int tree_open(struct tree *tree, const char *path, struct mark *mark, struct cairn_error *err);

/* The same, for a file that nobody is writing. It leaves no trace. */
int tree_open_read_only(struct tree *tree, const char *path, struct mark *mark,
                        struct cairn_error *err);

/* By rule (3), no row is saved under this id or a higher one. */
uint64_t tree_unused_pin_id(const struct tree *tree);

/* Makes a file for one user at a time, which cannot be opened until tree_commit gives it a mark. */
int tree_create(struct tree *tree, const char *path, struct cairn_error *err);

/* All zeros is a closed tree. */
void tree_close(struct tree *tree);

/* Commits `txn` durably, with the mark that it brings the rows to. Ends `txn` either way. */
int tree_commit(struct tree *tree, MDB_txn *txn, struct mark mark, struct cairn_error *err);

/* Fails with CAIRN_DAMAGED. */
int tree_damaged(const char *path, const char *how, struct cairn_error *err);

/* Turns an LMDB result, 0 included, into ours. */
int tree_result(const struct tree *tree, int rc, struct cairn_error *err);

/* pages_open, for a table. */
int tree_open_pages(const struct tree *tree, MDB_txn *txn, unsigned table, struct pages *pages);

/* row_load, failing with MDB_CORRUPTED. */
int tree_load_row(unsigned table, MDB_val key, MDB_val stored, struct row *row);

#define SAVED_PREFIX_SIZE ((size_t)9)

struct saved_key {
    uint8_t data[SAVED_PREFIX_SIZE + KEY_MAX_SIZE];
};

MDB_val tree_saved_key(struct saved_key *space, uint64_t pin_id, unsigned table, struct bytes key);
uint64_t tree_saved_pin_id(MDB_val saved_key);

static inline MDB_val to_mdb(struct bytes bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

static inline struct bytes from_mdb(MDB_val value)
{
    return bytes_of(value.mv_data, value.mv_size);
}

#endif
