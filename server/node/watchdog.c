#include "server/node/watchdog.h"

#include "base/logger.h"

static void follow(struct watch *watch, const char *who, const char *work, bool is_busy,
                   uint64_t txid, uint64_t now_ms)
{
    if (!is_busy || txid != watch->txid) {
        if (watch->is_stalled)
            LOG_INFO(who, "%s has finished at last", work);
        *watch = (struct watch){.txid = txid};
    } else if (watch->since_ms == 0) {
        watch->since_ms = now_ms;
    } else if (!watch->is_stalled && now_ms >= watch->since_ms + STALL_MS) {
        watch->is_stalled = true;
        LOG_ERROR(who,
                  "%s has not finished in %d s: check the disk. Until it does, this node gives way "
                  "to any standby that keeps up, and stands in no election",
                  work, STALL_MS / 1000);
    }
}

bool watchdog_step(struct watchdog *watchdog, const struct storage *storage, uint64_t now_ms)
{
    const char *who = storage->host->name;
    uint64_t synced_txid = editlog_synced_txid(storage->log);

    follow(&watchdog->log, who, "a sync of the log", synced_txid < editlog_last(storage->log).txid,
           synced_txid, now_ms);
    follow(&watchdog->flush, who, "a flush of the store", store_is_flushing(storage->store),
           store_flushed(storage->store).position.txid, now_ms);
    return watchdog->log.is_stalled || watchdog->flush.is_stalled;
}
