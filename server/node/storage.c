#include "server/node/storage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/checkpoint/restore.h"

struct paths {
    const char *directory;
    char *identity, *watermark, *log, *images;
};

static int create_empty_store(const char *path, struct cairn_error *err)
{
    struct loader loader;

    int rc = loader_open(&loader, path, err);
    if (rc == 0)
        rc = loader_finish(&loader, (struct mark){0}, err);
    loader_close(&loader);
    return rc;
}

static int restore_image(const struct storage *storage, uint64_t txid, struct cairn_error *err)
{
    char *path = images_path(&storage->images, txid);
    struct restore restore;

    LOG_INFO(storage->host->name, "%s is missing: rebuilding it from %s", storage->store_path,
             path);
    int rc = restore_open(&restore, path, storage->new_store_path, err);
    for (bool is_done = false; rc == 0 && !is_done;)
        rc = restore_step(&restore, &is_done, err);
    restore_close(&restore);
    free(path);
    return rc;
}

/* With no image the store starts empty, and the whole log is applied to it. */
static int rebuild_store(const struct storage *storage, struct cairn_error *err)
{
    uint64_t txid = storage->images.newest.mark.position.txid;

    if (txid == 0)
        return create_empty_store(storage->new_store_path, err);
    if (restore_image(storage, txid, err) != 0)
        return error_wrap(err,
                          "cannot rebuild the store; to use an older image, move this one away");
    return 0;
}

static int open_store(struct storage *storage, struct cairn_error *err)
{
    TRY(path_remove(storage->new_store_path, err));
    if (!path_exists(storage->store_path)) {
        if (rebuild_store(storage, err) != 0) {
            path_discard(storage->new_store_path);
            return (int)err->code;
        }
        TRY(path_rename(storage->new_store_path, storage->store_path, err));
    }
    return store_open(storage->host, storage->store_path, storage->limits, &storage->store, err);
}

/* By rule (2), did a stop come between the two steps of installing an image? */
static bool is_half_installed(const struct storage *storage, struct position base)
{
    return base.txid > editlog_committed_txid(storage->log) &&
           base.txid > editlog_start_txid(storage->log) &&
           position_equal(base, storage->images.newest.mark.position);
}

/* Rule (3). `least_txid` is how far the store shows that the log has been. */
static int check_log_end(struct storage *storage, const struct config *config,
                         const char *directory, uint64_t least_txid, struct cairn_error *err)
{
    uint64_t last_txid = editlog_last(storage->log).txid;

    least_txid = MAX(least_txid, storage->watermark.txid);
    if (last_txid >= least_txid)
        return 0;
    /* Removing the store must not bring the vote back. One node alone has no vote to lose. */
    if (config->node_count > 1)
        TRY(watermark_raise(&storage->watermark, least_txid, err));
    return error_set(err, CAIRN_DAMAGED,
                     "%s has lost its end: it stops at txid %" PRIu64
                     ", and this node has held txid %" PRIu64,
                     directory, last_txid, least_txid);
}

static int refuse_store(const struct storage *storage, const char *directory,
                        struct cairn_error *err)
{
    return error_set(err, CAIRN_DAMAGED,
                     "%s is at txid %" PRIu64 ", and %s (txids %" PRIu64 " to %" PRIu64
                     ") does not go on from there; %s",
                     storage->store_path, store_flushed(storage->store).position.txid, directory,
                     editlog_start_txid(storage->log) + 1, editlog_last(storage->log).txid,
                     storage_image_meets_log(storage)
                         ? "move the store away, and the next start rebuilds it"
                         : "no image is new enough to rebuild the store from");
}

static int open_log(struct storage *storage, const struct config *config, const char *directory,
                    struct cairn_error *err)
{
    struct position base = store_flushed(storage->store).position;
    bool has_base;

    if (uuid_is_null(storage->identity.promise.cluster_id))
        TRY(editlog_create(directory, config->segment_bytes, err));
    TRY(editlog_open(storage->host, directory, config->segment_bytes, base, &storage->log,
                     &has_base, err));
    bool needs_reset = !has_base && is_half_installed(storage, base);
    TRY(check_log_end(storage, config, directory, needs_reset ? 0 : base.txid, err));
    if (!has_base && !needs_reset)
        return refuse_store(storage, directory, err);
    TRY(editlog_settle(storage->log, err));
    if (needs_reset)
        editlog_reset(storage->log, base);
    return 0;
}

static int open_parts(struct storage *storage, const struct config *config, int self,
                      const struct paths *paths, struct cairn_error *err)
{
    bool is_new = !path_exists(paths->identity);

    if (is_new && (path_exists(paths->watermark) || path_exists(paths->log) ||
                   path_exists(paths->images) || path_exists(storage->store_path)))
        return error_set(err, CAIRN_DAMAGED, "%s is missing, though %s holds data", paths->identity,
                         paths->directory);
    TRY(identity_open(&storage->identity, storage->host, config, self, paths->identity, is_new,
                      err));
    TRY(watermark_open(&storage->watermark, storage->host, paths->watermark, err));
    TRY(images_open(&storage->images, storage->host, paths->images,
                    storage->identity.promise.cluster_id, err));
    TRY(open_store(storage, err));
    if (uuid_is_null(storage->identity.promise.cluster_id) &&
        store_flushed(storage->store).position.txid > 0)
        return error_set(err, CAIRN_DAMAGED, "%s names no cluster, though %s holds data",
                         paths->identity, paths->directory);
    return open_log(storage, config, paths->log, err);
}

int storage_open(struct storage *storage, struct host *host, const struct config *config, int self,
                 const struct store_limits *limits, struct cairn_error *err)
{
    const char *directory = config->nodes[self].data_dir;
    struct paths paths = {
        .directory = directory,
        .identity = must_format("%s/identity", directory),
        .watermark = must_format("%s/watermark", directory),
        .log = must_format("%s/log", directory),
        .images = must_format("%s/images", directory),
    };

    *storage = (struct storage){
        .host = host,
        .limits = limits,
        .store_path = must_format("%s/" STORE_FILE, directory),
        .new_store_path = must_format("%s/" STORE_FILE ".new", directory),
    };
    int rc = open_parts(storage, config, self, &paths, err);
    free(paths.identity);
    free(paths.watermark);
    free(paths.log);
    free(paths.images);
    return rc;
}

void storage_close(struct storage *storage)
{
    if (storage->log != NULL)
        editlog_close(storage->log);
    if (storage->store != NULL)
        store_close(storage->store);
    images_close(&storage->images);
    watermark_close(&storage->watermark);
    identity_close(&storage->identity);
    free(storage->store_path);
    free(storage->new_store_path);
}

struct bytes storage_read_for_peer(struct storage *storage, uint64_t txid, size_t max_bytes)
{
    return txid < store_flushed(storage->store).position.txid
               ? editlog_read_old(storage->log, txid, max_bytes)
               : editlog_read(storage->log, txid, max_bytes);
}

int storage_install(struct storage *storage, struct cairn_error *err)
{
    store_close(storage->store);
    storage->store = NULL;
    storage->install_count++;
    TRY(path_rename(storage->new_store_path, storage->store_path, err));
    TRY(store_open(storage->host, storage->store_path, storage->limits, &storage->store, err));
    editlog_reset(storage->log, store_flushed(storage->store).position);
    return 0;
}
