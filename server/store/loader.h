/* Making a store's file from rows that come in order. For one thread at a time. */
#ifndef SERVER_STORE_LOADER_H
#define SERVER_STORE_LOADER_H

#include "server/store/tree.h"

/* All zeros is a closed loader. */
struct loader {
    struct tree tree;
    MDB_txn *txn;
    size_t bytes_in_txn;
};

/* Replaces any file at `path`. Call loader_close whatever happens. */
int loader_open(struct loader *loader, const char *path, struct cairn_error *err);

/* Rows must come in key order within each table. */
int loader_add(struct loader *loader, unsigned table, const struct row *row,
               struct cairn_error *err);

/* Makes the file a durable store at `mark`. */
int loader_finish(struct loader *loader, struct mark mark, struct cairn_error *err);

void loader_close(struct loader *loader);

/* Makes the store that the start of the log goes on from. */
int loader_create_empty(const char *path, struct cairn_error *err);

#endif
