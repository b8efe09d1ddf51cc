#include "server/node/space.h"

#include <inttypes.h>

#include "base/logger.h"
#include "server/io/evidence.h"

#define LOOK_INTERVAL_MS 100

bool space_step(struct space *space, const struct storage *storage, uint64_t now_ms)
{
    if (now_ms < space->next_look_ms)
        return space->is_full;
    space->next_look_ms = now_ms + LOOK_INTERVAL_MS;

    /* It takes a little more to stop being full, or each block would tip it back and forth. */
    uint64_t reserve = storage->config->segment_bytes / 4 * (space->is_full ? 5 : 4);
    space->disk = path_disk_space(storage->directory);
    uint64_t free_bytes = space->disk.free_bytes;
    bool is_full = free_bytes < reserve || editlog_lacks_space(storage->log) ||
                   store_lacks_space(storage->store);

    if (is_full && !space->is_full)
        LOG_ERROR(storage->host->name,
                  "the disk of %s is full, with %" PRIu64
                  " KiB free: make room%s. Reads go on, and "
                  "so do writes while a majority of the nodes have room",
                  storage->directory, (uint64_t)(free_bytes / KIB),
                  evidence_exists(storage->directory) ? ", as by deleting damaged/ there" : "");
    else if (space->is_full && !is_full)
        LOG_INFO(storage->host->name, "the disk of %s has room again", storage->directory);
    space->is_full = is_full;
    return is_full;
}
