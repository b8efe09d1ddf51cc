/* Founding a new cluster on an old one's rows, by filling the data directory of one of its nodes.
 * That node admits the others as they come, empty (replication/membership.h).
 *
 * (1) Nothing of the old cluster can be taken for the new one's. The ids are new, no session or
 *     subscription is kept, and the log starts far above any txid that the old one gave out.
 *     So do the ids and stamps of blocks.
 * (2) The directory gets `images` first and `identity` last. In between no server starts on it. */
#ifndef SERVER_BACKUP_FOUNDING_H
#define SERVER_BACKUP_FOUNDING_H

#include "server/backup/bulk.h"
#include "server/checkpoint/images.h"
#include "server/node/identity.h"

/* More edits than the old cluster can have made unknown to what is left of it. */
#define FOUNDING_TXID_GAP ((uint64_t)1 << 32)

struct founded {
    uuid_t cluster_id;
    uint64_t txid; /* Its log goes on from here. */
};

/* It must not move. */
struct founding {
    /* The caller makes a store at `store_path`, opens `bench` on it, and brings that forward. */
    char *store_path;
    struct workbench bench;
    struct bulk_rows *bulk; /* It may give most of the rows here, which is quicker. */

    const struct config *config;
    int self;
    const char *directory;
    struct file lock;
    struct images images;
    struct identity identity;
    bool is_unfinished; /* All that the directory holds is this founding's, and of no use. */
};

/* Fails with CAIRN_EXISTS if any node's data directory holds anything on this host. Call
 * founding_close whatever happens. */
int founding_begin(struct founding *founding, const struct config *config, int self,
                   struct cairn_error *err);

/* `highest_txid` is the last that the old cluster is known to have given out. */
int founding_finish(struct founding *founding, uint64_t highest_txid, struct founded *founded,
                    struct cairn_error *err);

/* Empties the directory again, unless it has finished. */
void founding_close(struct founding *founding);

#endif
