#include "server/node/storage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/checkpoint/restore.h"

struct paths {
    const char *directory;
    char *identity, *log, *images;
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
        TRY(rebuild_store(storage, err));
        TRY(path_rename(storage->new_store_path, storage->store_path, err));
    }
    return store_open(storage->host, storage->store_path, storage->limits, &storage->store, err);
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
    if (has_base)
        return 0;
    /* By rule (2), a stop came between the two steps of installing an image. */
    if (base.txid > editlog_committed_txid(storage->log) &&
        base.txid > editlog_start_txid(storage->log) &&
        position_equal(base, storage->images.newest.mark.position)) {
        editlog_reset(storage->log, base);
        return 0;
    }
    return error_set(err, CAIRN_DAMAGED,
                     "%s is at txid %" PRIu64 ", which is not in %s (txids %" PRIu64 " to %" PRIu64
                     "): one of them is damaged, or from another time or cluster",
                     storage->store_path, base.txid, directory,
                     editlog_start_txid(storage->log) + 1, editlog_last(storage->log).txid);
}

static int open_parts(struct storage *storage, const struct config *config, int self,
                      const struct paths *paths, struct cairn_error *err)
{
    bool is_new = !path_exists(paths->identity);

    if (is_new &&
        (path_exists(paths->log) || path_exists(paths->images) || path_exists(storage->store_path)))
        return error_set(err, CAIRN_DAMAGED, "%s is missing, though %s holds data", paths->identity,
                         paths->directory);
    TRY(identity_open(&storage->identity, storage->host, config, self, paths->identity, is_new,
                      err));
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
        .log = must_format("%s/log", directory),
        .images = must_format("%s/images", directory),
    };

    *storage = (struct storage){
        .host = host,
        .limits = limits,
        .store_path = must_format("%s/store.mdb", directory),
        .new_store_path = must_format("%s/store.mdb.new", directory),
    };
    int rc = open_parts(storage, config, self, &paths, err);
    free(paths.identity);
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
    identity_close(&storage->identity);
    free(storage->store_path);
    free(storage->new_store_path);
}

int storage_install(struct storage *storage, struct cairn_error *err)
{
    store_close(storage->store);
    storage->store = NULL;
    TRY(path_rename(storage->new_store_path, storage->store_path, err));
    TRY(store_open(storage->host, storage->store_path, storage->limits, &storage->store, err));
    editlog_reset(storage->log, store_flushed(storage->store).position);
    return 0;
}
