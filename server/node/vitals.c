#include "server/node/vitals.h"

#include "server/node/chores.h"

#define WINDOW_MS 60000

struct vitals node_vitals(const struct node *node)
{
    const struct image_header *image = &node->storage.images.newest;
    const struct host *host = node->host;

    return (struct vitals){
        .syncs = host->syncs,
        .recent_syncs = timings_since(&host->syncs, &node->past_syncs[0]),
        .is_stalled = node->replica.progress.is_stalled,
        .disk = node->space.disk,
        .checkpoint_time_ms = image->time_ms,
        .unimaged_bytes = editlog_bytes_after(node->storage.log, image->mark.position.txid),
        .checkpoint_is_overdue = chores_checkpoint_is_overdue(node),
        .certificate_expires_ms = host->certificate_expires_ms,
    };
}

void vitals_step(struct node *node)
{
    if (node->replica.progress.now_ms < node->next_window_ms)
        return;
    node->next_window_ms = node->replica.progress.now_ms + WINDOW_MS;
    node->past_syncs[0] = node->past_syncs[1];
    node->past_syncs[1] = node->host->syncs;
}
