/* Which directory each inode of an image is in, and each directory's totals as its inodes come, in
 * any order. This is all that an import keeps in memory for each inode. */
#ifndef SERVER_IMPORT_LINEAGE_H
#define SERVER_IMPORT_LINEAGE_H

#include "server/import/fsimage.h"
#include "server/import/id_map.h"
#include "server/import/obstacles.h"
#include "server/namespace/directories.h"

#define LINEAGE_MAX_FOLDERS ((size_t)INT32_MAX)

/* What a directory's inode says for its row. */
struct settings {
    uint64_t mtime_ms, max_names, max_bytes;
    bool allows_snapshots;
};

/* All zeros is an empty one. */
struct lineage {
    const struct fsimage *image;
    struct pen pen;
    uint64_t txid; /* Of every row. */
    struct obstacles *obstacles;

    struct folder *folders; /* The directories that are not empty. */
    size_t folder_count;
    struct id_map folders_by_id, parents;
    bool has_root;
    struct totals totals; /* Of the whole tree, once it is finished. */
};

/* Set the first four fields before this. */
int lineage_read(struct lineage *lineage, struct cairn_error *err);
void lineage_free(struct lineage *lineage);

/* Returns false if no path leads to the inode. */
bool lineage_find(const struct lineage *lineage, uint64_t id, uint64_t *directory_id);

/* Counts an inode that has a path. A directory's row is written once all below it has come. */
int lineage_add(struct lineage *lineage, const struct inode *inode, size_t name_size,
                const struct settings *settings, struct cairn_error *err);

/* Fails unless every inode that a directory lists has come. */
int lineage_finish(const struct lineage *lineage, struct cairn_error *err);

#endif
