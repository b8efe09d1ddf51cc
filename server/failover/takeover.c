#include "server/failover/takeover.h"

#include "cairn.pb-c.h"
#include "proto/message.h"
#include "server/replication/roster.h"

static bool is_unplanned(uint32_t cause)
{
    return cause == PB__FAILOVER__CAUSE__SILENCE || cause == PB__FAILOVER__CAUSE__EXIT ||
           cause == PB__FAILOVER__CAUSE__FAULT || cause == PB__FAILOVER__CAUSE__NO_MAJORITY ||
           cause == PB__FAILOVER__CAUSE__DEPOSED;
}

bool takeover_calls_for_fence(struct takeovers *takeovers, uint64_t now_ms, const char *id,
                              const Peer__Message *message)
{
    const Peer__Report *report = message->report;
    /* A controller that has just started cannot tell how long ago its server took over. */
    bool is_first = takeovers->reported_ms == 0;
    struct cairn_error ignored;

    if (!is_first && now_ms >= takeovers->reported_ms + TAKEOVER_STALE_MS)
        takeovers->fresh_from_ms = now_ms + TAKEOVER_BACKLOG_MS;
    takeovers->reported_ms = now_ms;
    if (!report->active || message->epoch == takeovers->active_epoch)
        return false;
    takeovers->active_epoch = message->epoch;
    return !is_first && now_ms >= takeovers->fresh_from_ms && is_unplanned(report->cause) &&
           seat_check(report->predecessor, &ignored) == 0 &&
           !bytes_equal(from_pb(report->predecessor->id), bytes_of_string(id));
}
