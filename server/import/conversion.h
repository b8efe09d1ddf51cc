/* Turning a NameNode's image into the namespace's rows, in no order. */
#ifndef SERVER_IMPORT_CONVERSION_H
#define SERVER_IMPORT_CONVERSION_H

#include "server/import/fsimage.h"
#include "server/import/obstacles.h"
#include "server/namespace/blocks.h"
#include "server/namespace/directories.h"

#define IMPORTED_TXID ((uint64_t)1) /* That the rows have. */

struct conversion {
    /* Set by the caller. */
    struct row_sink *sink;
    struct obstacles *obstacles;
    /* Called every so often, and may stop it. Both counts are of the image's inodes. */
    int (*step)(struct conversion *conversion, uint64_t done, uint64_t total,
                struct cairn_error *err);

    /* What it has found. */
    uint64_t namespace_id, txid, last_inode_id;
    struct block_counters counters;
    struct totals totals;
};

/* Obstacles are no failure, but leave the rows of no use unless they are left out. The caller has
 * to check that no two rows have the same key. */
int conversion_run(struct conversion *conversion, const struct fsimage *image,
                   struct cairn_error *err);

#endif
