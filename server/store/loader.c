#include "server/store/loader.h"

#include "server/io/file.h"

#define MAX_BYTES_IN_TXN (16 * MIB)

/* The file has no lock, so a transaction may move between threads. */
static int begin(struct loader *loader)
{
    loader->bytes_in_txn = 0;
    return mdb_txn_begin(loader->tree.env, NULL, 0, &loader->txn);
}

/* Even a commit that fails ends the transaction. */
static MDB_txn *take_txn(struct loader *loader)
{
    MDB_txn *txn = loader->txn;

    loader->txn = NULL;
    return txn;
}

int loader_open(struct loader *loader, const char *path, struct cairn_error *err)
{
    *loader = (struct loader){0};
    TRY(path_remove(path, err));
    TRY(tree_create(&loader->tree, path, err));
    return tree_result(&loader->tree, begin(loader), err);
}

static int append(struct loader *loader, unsigned table, const struct row *row)
{
    MDB_val key = to_mdb(row->key);
    MDB_val stored = {.mv_size = row_stored_size(row)};

    TRY(mdb_put(loader->txn, loader->tree.tables[table], &key, &stored, MDB_APPEND | MDB_RESERVE));
    row_store(stored.mv_data, row);
    loader->bytes_in_txn += key.mv_size + stored.mv_size;
    if (loader->bytes_in_txn < MAX_BYTES_IN_TXN)
        return 0;
    TRY(mdb_txn_commit(take_txn(loader)));
    return begin(loader);
}

int loader_add(struct loader *loader, unsigned table, const struct row *row,
               struct cairn_error *err)
{
    return tree_result(&loader->tree, append(loader, table, row), err);
}

int loader_finish(struct loader *loader, struct mark mark, struct cairn_error *err)
{
    return tree_commit(&loader->tree, take_txn(loader), mark, err);
}

void loader_close(struct loader *loader)
{
    if (loader->txn != NULL)
        mdb_txn_abort(take_txn(loader));
    tree_close(&loader->tree);
}

int loader_create_empty(const char *path, struct cairn_error *err)
{
    struct loader loader;

    int rc = loader_open(&loader, path, err);
    if (rc == 0)
        rc = loader_finish(&loader, (struct mark){0}, err);
    loader_close(&loader);
    return rc;
}
