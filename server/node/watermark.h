/* The file `watermark`: a txid that the log has held, synced and committed. The log never shrinks
 * below such a txid, so one that ends before it has lost edits that the node may have acknowledged.
 *
 * A twin record (io/twin.h) of the txid (u64). It follows the log about once a second, off the
 * commit path, and outlives both the log's files and the store's. */
#ifndef SERVER_NODE_WATERMARK_H
#define SERVER_NODE_WATERMARK_H

#include "server/io/host.h"

struct watermark {
    struct host *host;
    char *path;
    uint64_t txid; /* The job's, while `saving`. */
    uint64_t next_save_ms;
    bool saving;
    bool needs_refresh; /* Set it to have the file written again, in case it has been damaged. */
    struct job job;
};

/* Reads the file, or makes it anew. Call watermark_close whatever happens. */
int watermark_open(struct watermark *watermark, struct host *host, const char *path,
                   struct cairn_error *err);
void watermark_close(struct watermark *watermark);

/* Only reads the file. */
int watermark_peek(const char *path, uint64_t *txid, struct cairn_error *err);

/* Durable on return. Only before the first step. */
int watermark_raise(struct watermark *watermark, uint64_t txid, struct cairn_error *err);

/* Starts to save `safe_txid`, which is committed and in the log on disk, if that is due. */
void watermark_step(struct watermark *watermark, uint64_t safe_txid);

#endif
