#include "server/node/storage.h"

#include <stdlib.h>

#include "server/io/evidence.h"
#include "server/node/reconcile.h"
#include "server/node/verdict.h"

/* For a directory with no identity. Nothing is ever set aside in one that may not be Cairn's. */
static int check_is_empty(const char *directory, struct cairn_error *err)
{
    if (path_exists_in(directory, WATERMARK_FILE) || path_exists_in(directory, STORE_FILE) ||
        path_exists_in(directory, LOG_DIRECTORY "/bounds"))
        return error_set(err, CAIRN_DAMAGED,
                         "%s/" IDENTITY_FILE " is missing, though the directory holds data",
                         directory);
    if (path_exists_in(directory, LOG_DIRECTORY) || path_exists_in(directory, IMAGES_DIRECTORY))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s has a \"" LOG_DIRECTORY "\" or an \"" IMAGES_DIRECTORY
                         "\", and no identity; give data_dir an empty directory",
                         directory);
    return 0;
}

static int open_identity(struct identity *identity, struct host *host, const struct config *config,
                         int self, struct cairn_error *err)
{
    const char *directory = config->nodes[self].data_dir;
    bool is_new = !path_exists_in(directory, IDENTITY_FILE);

    if (is_new)
        TRY(check_is_empty(directory, err));
    char *path = must_format("%s/" IDENTITY_FILE, directory);
    int rc = identity_open(identity, host, config, self, path, is_new, err);
    free(path);
    return rc;
}

static int open_parts(struct storage *storage, int self, const char *watermark_path,
                      const char *images_path, struct cairn_error *err)
{
    /* A process that was killed may have changed names here, and not synced them. */
    TRY(path_sync_name(watermark_path, err));
    TRY(verdict_check(storage->directory, VERDICT_NODE_DAMAGED, err));
    TRY(open_identity(&storage->identity, storage->host, storage->config, self, err));
    TRY(watermark_open(&storage->watermark, storage->host, watermark_path, err));
    TRY(images_open(&storage->images, storage->host, images_path,
                    storage->identity.promise.cluster_id, err));
    return reconcile_store_and_log(storage, err);
}

int storage_open(struct storage *storage, struct host *host, const struct config *config, int self,
                 const struct store_limits *limits, struct cairn_error *err)
{
    const char *directory = config->nodes[self].data_dir;
    char *watermark_path = must_format("%s/" WATERMARK_FILE, directory);
    char *images_path = must_format("%s/" IMAGES_DIRECTORY, directory);

    *storage = (struct storage){
        .host = host,
        .limits = limits,
        .config = config,
        .directory = directory,
        .log_path = must_format("%s/" LOG_DIRECTORY, directory),
        .store_path = must_format("%s/" STORE_FILE, directory),
        .new_store_path = must_format("%s/" STORE_FILE ".new", directory),
    };
    int rc = open_parts(storage, self, watermark_path, images_path, err);
    free(watermark_path);
    free(images_path);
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
    free(storage->log_path);
    free(storage->store_path);
    free(storage->new_store_path);
}

bool storage_peek(struct host *host, const struct config *config, int self, uuid_t cluster_id)
{
    struct identity identity = {.config = config};
    struct cairn_error ignored;

    if (path_exists_in(config->nodes[self].data_dir, IDENTITY_FILE))
        (void)open_identity(&identity, host, config, self, &ignored);
    uuid_copy(cluster_id, identity.promise.cluster_id);
    bool is_alone = identity_is_alone(&identity);
    identity_close(&identity);
    return is_alone;
}

int storage_set_aside(const char *directory, const struct cairn_error *damage,
                      struct cairn_error *err)
{
    static const char *const parts[] = {IDENTITY_FILE, WATERMARK_FILE, LOG_DIRECTORY,
                                        IMAGES_DIRECTORY, STORE_FILE};

    if (!path_exists_in(directory, VERDICT_NODE_DAMAGED))
        TRY(verdict_record(directory, VERDICT_NODE_DAMAGED, damage->message, err));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        TRY(evidence_move(directory, parts[i], parts[i], err));
    verdict_discard(directory, VERDICT_STORE_DAMAGED);
    verdict_discard(directory, VERDICT_STORE_REBUILT);
    verdict_discard(directory, VERDICT_DISPUTED);
    return verdict_close(directory, VERDICT_NODE_DAMAGED, err);
}

struct bytes storage_read_for_peer(struct storage *storage, uint64_t txid, size_t max_bytes)
{
    uint64_t stored_txid = store_flushed(storage->store).position.txid;

    return txid < stored_txid ? editlog_read_old(storage->log, txid, stored_txid, max_bytes)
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
