/* A node's data directory, and bringing its parts into agreement after a stop of any kind.
 *
 *   identity    whose it is, and its promises
 *   watermark   how far the log has been
 *   log/        the edit log
 *   store.mdb   the rows, as of a position in the log
 *   images/     checkpoints
 *   damaged/    bad files that have been replaced (io/evidence.h)
 *
 * and at times a verdict (verdict.h).
 *
 * (1) The identity is written first, and names a cluster before the log holds a batch. So what is
 *     missing from a directory that has joined no cluster can be made afresh.
 * (2) The store is flushed only as far as the log is synced, except that an image is put in its
 *     place before the log is reset to match.
 * (3) A log that is known to have been longer is not used: the node's vote could elect an active
 *     that lacks an acknowledged edit. */
#ifndef SERVER_NODE_STORAGE_H
#define SERVER_NODE_STORAGE_H

#include "server/checkpoint/images.h"
#include "server/editlog/editlog.h"
#include "server/node/identity.h"
#include "server/node/watermark.h"

#define IDENTITY_FILE "identity"
#define WATERMARK_FILE "watermark"
#define LOG_DIRECTORY "log"
#define IMAGES_DIRECTORY "images"
#define STORE_FILE "store.mdb"

struct storage {
    struct host *host;
    const struct store_limits *limits;
    const struct config *config;
    const char *directory;
    char *log_path, *store_path;
    char *new_store_path; /* Where a store is built before it takes the other's place. */
    struct identity identity;
    struct watermark watermark;
    struct images images;
    struct store *store;
    uint64_t install_count; /* Times that another store has taken its place. */
    struct editlog *log;
    uint64_t proof_txid; /* Once applied, it proves a rebuilt store. 0 if no proof is due. */
};

/* The caller holds the directory's lock. A store that is missing or damaged is rebuilt from an
 * image. Fails with CAIRN_DAMAGED if the node's own files are not enough, and leaves them as they
 * are. Call storage_close whatever happens. */
int storage_open(struct storage *storage, struct host *host, const struct config *config, int self,
                 const struct store_limits *limits, struct cairn_error *err);
void storage_close(struct storage *storage);

/* For a directory that is not open. The id is all zeros if it is not known. Returns
 * identity_is_alone. */
bool storage_peek(struct host *host, const struct config *config, int self, uuid_t cluster_id);

/* Moves all that a closed directory holds into the evidence, so that it opens empty. If this is cut
 * off, it does not open at all. */
int storage_set_aside(const char *directory, const struct cairn_error *damage,
                      struct cairn_error *err);

/* May an image be written or fetched now? By rule (1) the identity must name the cluster first, and
 * until a reset of the log is on disk, only the newest image shows that rule (2) was kept. */
static inline bool storage_can_take_image(const struct storage *storage)
{
    return identity_is_saved(&storage->identity) && editlog_start_is_saved(storage->log);
}

/* Does the log go on from the newest image? If not, they can rebuild neither a store nor a peer. */
static inline bool storage_image_meets_log(const struct storage *storage)
{
    return storage->images.newest.mark.position.txid >= editlog_start_txid(storage->log);
}

/* As editlog_read, but damage to what the store already holds is no fault. */
struct bytes storage_read_for_peer(struct storage *storage, uint64_t txid, size_t max_bytes);

/* Replaces the store with the one at `new_store_path`, and resets the log to its position. Nothing
 * may be using the old store. After a failure there may be none. */
int storage_install(struct storage *storage, struct cairn_error *err);

#endif
