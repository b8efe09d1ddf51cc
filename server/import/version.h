/* The file VERSION in a NameNode's or a JournalNode's directory: Java properties. */
#ifndef SERVER_IMPORT_VERSION_H
#define SERVER_IMPORT_VERSION_H

#include "base/error.h"
#include "server/namespace/blocks.h"

struct version_file {
    int64_t layout, namespace_id, created_ms;
    char cluster_id[POOL_NAME_MAX_SIZE + 1];
    char pool_id[POOL_NAME_MAX_SIZE + 1]; /* Empty in a JournalNode's. */
};

/* `directory` is the one that holds the file. Refuses a DataNode's. */
int version_read(struct version_file *version, const char *directory, struct cairn_error *err);

/* Writes a NameNode's. */
int version_write(const struct pool *pool, int layout, const char *directory,
                  struct cairn_error *err);

/* It borrows from `version`. */
struct pool version_pool(const struct version_file *version);

#endif
