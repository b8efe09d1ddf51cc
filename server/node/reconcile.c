#include "server/node/reconcile.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/checkpoint/restore.h"
#include "server/io/evidence.h"
#include "server/node/verdict.h"

/* A result apart from the error codes: the log may be sound, and `err` says why the store is not.
 */
#define NEEDS_OTHER_STORE (-1)

/* The log */

static bool has_joined(const struct storage *storage)
{
    return !uuid_is_null(storage->identity.promise.cluster_id);
}

/* By rule (2), did a stop come between the two steps of installing an image? That need not be the
 * newest: the node may have written one of edits that its log then lost in a power cut. */
static bool is_half_installed(const struct storage *storage, struct position base)
{
    const struct image_header *image = images_find(&storage->images, base.txid);

    return base.txid > editlog_committed_txid(storage->log) &&
           base.txid > editlog_start_txid(storage->log) && image != NULL &&
           position_equal(base, image->mark.position);
}

/* Rule (3). `least_txid` is how far the store shows that the log has been. */
static int check_log_end(struct storage *storage, uint64_t least_txid, struct cairn_error *err)
{
    uint64_t last_txid = editlog_last(storage->log).txid;

    least_txid = MAX(least_txid, storage->watermark.txid);
    if (last_txid >= least_txid)
        return 0;
    /* Removing the store must not bring the vote back. One node alone has no vote to lose. */
    if (!identity_is_alone(&storage->identity))
        TRY(watermark_raise(&storage->watermark, least_txid, err));
    return error_set(err, CAIRN_DAMAGED,
                     "%s has lost its end: it stops at txid %" PRIu64
                     ", and this node has held txid %" PRIu64,
                     storage->log_path, last_txid, least_txid);
}

/* Erases nothing. */
static int open_log(struct storage *storage, struct position base, bool *needs_reset,
                    struct cairn_error *err)
{
    uint64_t segment_bytes = storage->config->segment_bytes;
    bool has_base;

    if (storage->log != NULL)
        editlog_close(storage->log);
    storage->log = NULL;
    if (!has_joined(storage) && base.txid > 0)
        return error_set(err, CAIRN_DAMAGED, "%s names no cluster, though %s holds data",
                         storage->identity.path, storage->directory);
    if (!has_joined(storage))
        TRY(editlog_create(storage->log_path, segment_bytes, err));
    TRY(editlog_open(storage->host, storage->log_path, segment_bytes, base, &storage->log,
                     &has_base, err));
    *needs_reset = !has_base && is_half_installed(storage, base);
    TRY(check_log_end(storage, *needs_reset ? 0 : base.txid, err));
    if (has_base || *needs_reset)
        return 0;
    (void)error_set(err, CAIRN_DAMAGED,
                    "%s (txids %" PRIu64 " to %" PRIu64 ") does not go on from txid %" PRIu64,
                    storage->log_path, editlog_start_txid(storage->log) + 1,
                    editlog_last(storage->log).txid, base.txid);
    return NEEDS_OTHER_STORE;
}

/* A new store */

static int restore_image(const struct storage *storage, uint64_t txid, struct cairn_error *err)
{
    char *path = images_path(&storage->images, txid);
    int rc = restore_whole(path, storage->new_store_path, err);

    free(path);
    return rc;
}

/* From the image at `base`, or from nothing if that is the start of the log. */
static int build_store(struct storage *storage, struct position base, bool *needs_reset,
                       struct cairn_error *err)
{
    TRY(open_log(storage, base, needs_reset, err));
    int rc = base.txid == 0 ? loader_create_empty(storage->new_store_path, err)
                            : restore_image(storage, base.txid, err);
    if (rc != 0)
        path_discard(storage->new_store_path);
    return rc;
}

/* If none will do, `err` says what is wrong with the newest. */
static int build_from_best_source(struct storage *storage, bool *needs_reset,
                                  struct cairn_error *err)
{
    struct images *images = &storage->images;
    const struct position bases[] = {
        images->newest.mark.position, images->older.mark.position, {0}};
    struct cairn_error failures[COUNT_OF(bases)];

    for (size_t source = 0;; source++) {
        struct cairn_error *failure = &failures[source];

        if (build_store(storage, bases[source], needs_reset, failure) == 0) {
            for (size_t newer = source; newer-- > 0;)
                images_set_aside(images, bases[newer].txid, &failures[newer]);
            return 0;
        }
        if (failure->code != CAIRN_DAMAGED || bases[source].txid == 0) {
            *err = failure->code != CAIRN_DAMAGED ? *failure : failures[0];
            return (int)err->code;
        }
    }
}

/* In this order, a stop between any two steps only has the next start build the store again. */
static int replace_store(struct storage *storage, const struct cairn_error *damage,
                         struct cairn_error *err)
{
    const char *directory = storage->directory;

    if (path_exists(storage->store_path) && !path_exists_in(directory, VERDICT_STORE_DAMAGED)) {
        verdict_discard(directory, VERDICT_STORE_REBUILT);
        TRY(verdict_record(directory, VERDICT_STORE_DAMAGED, damage->message, err));
    }
    TRY(evidence_move(directory, STORE_FILE, STORE_FILE, err));
    TRY(verdict_close(directory, VERDICT_STORE_DAMAGED, err));
    if (editlog_last(storage->log).txid > 0)
        TRY(verdict_record(directory, VERDICT_STORE_REBUILT, "it has yet to catch up", err));
    return path_rename(storage->new_store_path, storage->store_path, err);
}

static int rebuild_store(struct storage *storage, const struct cairn_error *damage,
                         bool *needs_reset, struct cairn_error *err)
{
    if (storage->store != NULL)
        store_close(storage->store);
    storage->store = NULL;
    if (has_joined(storage))
        LOG_ERROR(storage->host->name, "%s; rebuilding the store", damage->message);
    if (build_from_best_source(storage, needs_reset, err) != 0)
        return has_joined(storage)
                   ? error_wrap(err, "%s, and the store cannot be rebuilt", damage->message)
                   : (int)err->code;
    TRY(replace_store(storage, damage, err));
    return store_open(storage->host, storage->store_path, storage->limits, &storage->store, err);
}

/* Both */

static int open_as_they_are(struct storage *storage, bool *needs_reset, struct cairn_error *err)
{
    if (verdict_check(storage->directory, VERDICT_STORE_DAMAGED, err) != 0)
        return path_exists_in(storage->directory, VERDICT_STORE_REBUILT)
                   ? error_wrap(err, "a store that was just rebuilt has failed too")
                   : NEEDS_OTHER_STORE;
    if (!path_exists(storage->store_path)) {
        (void)error_set(err, CAIRN_DAMAGED, "%s is missing", storage->store_path);
        return NEEDS_OTHER_STORE;
    }
    int rc = store_open(storage->host, storage->store_path, storage->limits, &storage->store, err);
    if (rc != 0)
        return rc == CAIRN_DAMAGED ? NEEDS_OTHER_STORE : rc;
    rc = open_log(storage, store_flushed(storage->store).position, needs_reset, err);
    if (rc == NEEDS_OTHER_STORE)
        (void)error_wrap(err, "%s is out of place", storage->store_path);
    return rc;
}

int reconcile_store_and_log(struct storage *storage, struct cairn_error *err)
{
    struct cairn_error finding;
    bool needs_reset = false;

    TRY(path_remove(storage->new_store_path, err));
    int rc = open_as_they_are(storage, &needs_reset, &finding);
    if (rc == NEEDS_OTHER_STORE)
        rc = rebuild_store(storage, &finding, &needs_reset, err);
    else if (rc != 0)
        *err = finding;
    TRY(rc);
    TRY(editlog_settle(storage->log, err));
    if (needs_reset)
        editlog_reset(storage->log, store_flushed(storage->store).position);
    if (path_exists_in(storage->directory, VERDICT_STORE_REBUILT))
        storage->proof_txid = editlog_last(storage->log).txid;
    return 0;
}
