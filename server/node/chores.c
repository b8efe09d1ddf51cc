#include "server/node/chores.h"

#include <inttypes.h>

#include "base/logger.h"
#include "server/namespace/registry.h"
#include "server/namespace/tables.h"
#include "server/node/verdict.h"

#define REVIEW_INTERVAL_MS 100
#define OVERDUE_FACTOR 4

int chores_read_membership(struct node *node, struct membership *membership,
                           struct cairn_error *err)
{
    struct row row;

    if (!view_get(store_tip(node->storage.store), TABLE_CLUSTER, bytes_of_string(CLUSTER_MEMBERS),
                  &row))
        row = (struct row){0};
    TRY(host_check(node->host, err));
    return membership_decode(membership, row.value, row.txid, node->roster, err);
}

/* Each node waits a little longer than the one before it, so that they take turns. */
static uint64_t staggered(const struct node *node, uint64_t limit)
{
    return limit + limit / 2 / node->config->node_count * (uint64_t)node->self;
}

/* An image costs as much as the namespace is large, so a large one waits for as much log. */
static bool checkpoint_is_due(struct node *node)
{
    const struct config *config = node->config;
    const struct image_header *newest = &node->storage.images.newest;
    uint64_t now_ms = node->replica.progress.now_ms;

    if (now_ms < node->next_review_ms || now_ms < node->checkpointer.paused_until_ms)
        return false;
    node->next_review_ms = now_ms + REVIEW_INTERVAL_MS;

    if (!storage_image_meets_log(&node->storage))
        return node_readable_txid(node) >= editlog_start_txid(node->storage.log);
    if (node->storage.images.has_lost_one)
        return true;

    uint64_t log_bytes = editlog_bytes_after(node->storage.log, newest->mark.position.txid);
    if (node->space.is_full && log_bytes >= config->segment_bytes)
        return true;
    uint64_t since_ms = newest->time_ms != 0 ? newest->time_ms : node->started_wall_ms;
    return log_bytes >= staggered(node, MAX(config->checkpoint_log_bytes, newest->row_bytes)) ||
           node->host->wall_ms(node->host) >=
               since_ms + staggered(node, config->checkpoint_period_ms);
}

/* One that is due takes its time, so it is overdue only at several times either limit. */
bool chores_checkpoint_is_overdue(const struct node *node)
{
    const struct config *config = node->config;
    const struct checkpointer *checkpointer = &node->checkpointer;
    const struct image_header *newest = &node->storage.images.newest;
    uint64_t log_bytes = editlog_bytes_after(node->storage.log, newest->mark.position.txid);

    if (node_readable_txid(node) <= newest->mark.position.txid)
        return false;
    return checkpointer->pause_ms > 0 ||
           log_bytes >= OVERDUE_FACTOR * MAX(config->checkpoint_log_bytes, newest->row_bytes) ||
           node->replica.progress.now_ms >=
               node->imaged_ms + OVERDUE_FACTOR * config->checkpoint_period_ms;
}

static void checkpoint_if_due(struct node *node)
{
    struct storage *storage = &node->storage;
    uint64_t image_txid = storage->images.newest.mark.position.txid;
    uint64_t txid = node_readable_txid(node);
    bool is_wanted = node->wants_checkpoint;

    node->wants_checkpoint = false;
    if (txid <= image_txid || image_txid != node->imaged_txid)
        node->imaged_ms = node->replica.progress.now_ms;
    node->imaged_txid = image_txid;
    if (node->checkpointer.phase != CHECKPOINT_IDLE || txid <= image_txid || !node_can_scan(node) ||
        !comparison_trusts(&node->comparison, txid) || !storage_can_take_image(storage) ||
        !(is_wanted || checkpoint_is_due(node)))
        return;
    checkpointer_start(&node->checkpointer, &storage->images, storage->store, txid,
                       node->replica.promise.cluster_id);
}

/* The lower of `txid` and all that subscriptions hold. They hold no segment that has been given up,
 * and nothing on a full disk. */
static uint64_t spare_subscribers(struct node *node, uint64_t txid)
{
    struct store *store = node->storage.store;
    uint64_t start_txid = editlog_start_txid(node->storage.log);
    Edit__Subscription *all[MAX_SUBSCRIPTIONS];
    struct arena arena = {0};

    size_t count = subscriptions_get(store_view(store, node_readable_txid(node)), &arena, all);
    for (size_t i = 0; i < count && !node->space.is_full; i++)
        if (!all[i]->expired)
            txid = MIN(txid, MAX(subscription_held_txid(all[i]), start_txid));
    arena_free(&arena);
    store_rest(store);
    return txid;
}

/* The store needs the log from its own txid on, and each image from its. */
static void purge_log(struct node *node)
{
    struct storage *storage = &node->storage;
    uint64_t image_txid = storage->images.older.mark.position.txid;
    uint64_t flushed_txid = store_flushed(storage->store).position.txid;

    /* The older image is no use once a segment after it has been given up, and a luxury on a full
     * disk. */
    if ((image_txid < editlog_start_txid(storage->log) || node->space.is_full) &&
        storage_image_meets_log(storage))
        image_txid = storage->images.newest.mark.position.txid;
    uint64_t txid = MIN(image_txid, flushed_txid);
    if (txid == node->purgeable_txid && node->replica.progress.now_ms < node->next_purge_ms)
        return;
    node->purgeable_txid = txid;
    node->next_purge_ms = node->replica.progress.now_ms + REVIEW_INTERVAL_MS;
    txid = spare_subscribers(node, txid);
    if (!host_has_fault(node->host))
        editlog_purge(storage->log, txid);
}

static int install(struct node *node, struct cairn_error *err)
{
    struct membership membership;

    TRY(storage_install(&node->storage, err));
    namespace_close(&node->namespace);
    namespace_open(&node->namespace, node->storage.store);
    TRY(chores_read_membership(node, &membership, err));
    replica_installed(&node->replica, node->transfer.header.mark.position, &membership);
    LOG_INFO(node->host->name, "installed the image of txid %" PRIu64, node->replica.commit_txid);
    return 0;
}

static void install_if_ready(struct node *node)
{
    struct position position = node->transfer.header.mark.position;
    struct cairn_error err;

    scrub_hurry(&node->scrub);
    if (store_is_flushing(node->storage.store) || store_is_lent(node->storage.store) ||
        node->checkpointer.phase != CHECKPOINT_IDLE || node->scrub.phase != SCRUB_IDLE)
        return;
    /* If the log has caught up meanwhile, it may hold acknowledged edits beyond the image. */
    bool is_needed = node->replica.role == ROLE_STANDBY &&
                     !replica_holds(&node->replica, position.txid, position.epoch);
    if ((is_needed ? install(node, &err) : path_remove(node->storage.new_store_path, &err)) != 0)
        host_raise_fault(node->host, &err);
    transfer_reset(&node->transfer);
}

/* The log may have been cut since the store was rebuilt. */
static void note_proof(struct node *node)
{
    struct storage *storage = &node->storage;
    uint64_t last_txid = editlog_last(storage->log).txid;

    if (storage->proof_txid == 0 || node_applied_txid(node) < MIN(storage->proof_txid, last_txid))
        return;
    LOG_INFO(node->host->name, "the rebuilt store has caught up with the log");
    verdict_discard(storage->directory, VERDICT_STORE_REBUILT);
    storage->proof_txid = 0;
}

void chores_step(struct node *node)
{
    struct storage *storage = &node->storage;
    uint64_t synced_txid = editlog_synced_txid(storage->log);
    uint64_t safe_txid = MIN(node->replica.commit_txid, synced_txid);

    if (host_has_fault(node->host))
        return;
    note_proof(node);
    scrub_step(&node->scrub);
    transfer_step(&node->transfer);
    if (node->transfer.phase == TRANSFER_READY) {
        install_if_ready(node);
        return;
    }
    store_step(storage->store, safe_txid);
    if (editlog_start_is_saved(storage->log))
        watermark_step(&storage->watermark, safe_txid);
    checkpoint_if_due(node);
    if (node_can_scan(node))
        scrub_start_if_due(&node->scrub, node_readable_txid(node));
    purge_log(node);
    images_step(&storage->images);
}
