/* The edit log: the durable order of changes, as a chain of batches. It knows nothing of what they
 * hold.
 *
 * Changes take effect in memory at once, and on disk in the same order: whatever gathers while one
 * sync runs goes into the next. All calls are for the loop. A failed write or sync raises the
 * host's fault, and nothing is written after it. A segment that there is no room for is waited for.
 */
#ifndef SERVER_EDITLOG_EDITLOG_H
#define SERVER_EDITLOG_EDITLOG_H

#include "server/editlog/batch.h"
#include "server/io/host.h"

struct editlog;

/* Makes an empty log in `directory`, in place of any that is there. */
int editlog_create(const char *directory, uint64_t segment_bytes, struct cairn_error *err);

/* The same, for one that goes on from `position`. */
int editlog_create_after(const char *directory, uint64_t segment_bytes, struct position position,
                         struct cairn_error *err);

/* Reads the log up to any torn tail, and fails with CAIRN_DAMAGED on damage between `base` and
 * that. Only the segments from `base` on are read in full; `has_base` says whether the log passes
 * through that position. It erases nothing, so that the caller can still refuse a log that ends too
 * soon. */
int editlog_open(struct host *host, const char *directory, uint64_t segment_bytes,
                 struct position base, struct editlog **opened, bool *has_base,
                 struct cairn_error *err);

/* Erases the torn tail. Call it once, before any change. */
int editlog_settle(struct editlog *log, struct cairn_error *err);

/* Its jobs must not be running. */
void editlog_close(struct editlog *log);

/* The log holds the edits after editlog_start_txid, up to editlog_last. */
uint64_t editlog_start_txid(const struct editlog *log);
struct position editlog_last(const struct editlog *log);
uint64_t editlog_synced_txid(const struct editlog *log);

/* False while a reset or a purge has yet to reach the disk. */
bool editlog_start_is_saved(const struct editlog *log);

/* Frames carry the commit point, so that a restart can apply that far without waiting. */
uint64_t editlog_committed_txid(const struct editlog *log);
void editlog_note_commit(struct editlog *log, uint64_t txid);

/* About how much has been written since `txid`. */
uint64_t editlog_bytes_after(const struct editlog *log, uint64_t txid);

/* Gives the batches after `txid` until they pass `max_bytes`: at least one, or none if no batch in
 * the log starts there. They last until the next call of any kind. */
struct bytes editlog_read(struct editlog *log, uint64_t txid, size_t max_bytes);

/* As editlog_read, from the batch that holds the edit after `txid`, if that is still in memory. */
struct bytes editlog_read_recent(const struct editlog *log, uint64_t txid, size_t max_bytes);

/* Damage to batches that the store holds durably, as it does up to `stored_txid`, is no fault. The
 * log then starts after them. */

/* As editlog_read, for `txid` below `stored_txid`. */
struct bytes editlog_read_old(struct editlog *log, uint64_t txid, uint64_t stored_txid,
                              size_t max_bytes);

/* Gives up the segment that holds the batch after `txid`, as far as the store allows. */
void editlog_give_up(struct editlog *log, uint64_t txid, uint64_t stored_txid,
                     const struct cairn_error *cause);

/* A segment's part of the log. */
struct log_extent {
    const char *directory; /* The log's. */
    uint64_t serial;
    uint64_t end_txid; /* UINT64_MAX in the last. */
};

/* Finds the batch after `txid`. Returns false if the log starts later. */
bool editlog_locate(const struct editlog *log, uint64_t txid, struct log_extent *extent);

/* The batch must follow editlog_last. */
void editlog_append(struct editlog *log, const struct batch *batch);

/* Drops the batches after `position`, which must be in the log. */
void editlog_truncate(struct editlog *log, struct position position);

/* Drops everything. The log goes on from `position`, which the store already holds durably. */
void editlog_reset(struct editlog *log, struct position position);

/* Drops the segments that hold nothing after `txid`. */
void editlog_purge(struct editlog *log, uint64_t txid);

/* Has the file that names its segments written again, in case it has been damaged. */
void editlog_refresh_bounds(struct editlog *log);

/* Starts whatever jobs are due. */
void editlog_step(struct editlog *log);

/* Has it found no room for its next segment? It keeps trying. */
bool editlog_lacks_space(const struct editlog *log);

#endif
