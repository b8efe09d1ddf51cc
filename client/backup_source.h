/* A cluster as a backup reads it: an image, and the log. These calls block, and are for the
 * superuser. */
#ifndef CLIENT_BACKUP_SOURCE_H
#define CLIENT_BACKUP_SOURCE_H

#include <uuid/uuid.h>

#include "base/bytes.h"
#include "cairn.h"

int source_find_cluster_id(struct cairn *client, uuid_t cluster_id, struct cairn_error *err);

/* Gets a file's bytes in order. An offset of 0 starts it, or starts another in its place. */
typedef int source_image_fn(void *context, uint64_t offset, struct bytes bytes,
                            struct cairn_error *err);

/* Has a node write an image of all that is committed now, and fetches that. */
int source_fetch_image(struct cairn *client, void *context, source_image_fn *take,
                       struct cairn_error *err);

/* Embedded in its owner. */
struct source_log {
    /* Gets committed batches, or none while the cluster is idle. It moves `txid` past them. */
    int (*take)(struct source_log *log, struct bytes batches, struct cairn_error *err);
    uint64_t txid;
    bool follows;   /* It goes on past the present, */
    bool is_enough; /* until `take` sets this. */
};

/* Reads the log after `txid`, across failovers. Fails with CAIRN_EXPIRED if no node has it. */
int source_read_log(struct cairn *client, const uuid_t cluster_id, struct source_log *log,
                    struct cairn_error *err);

#endif
