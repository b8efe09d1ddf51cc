/* /livez and /readyz. Anybody may ask, so they name no node, user or file. */
#include <inttypes.h>

#include "base/clock.h"
#include "proto/message.h"
#include "server/http/figures.h"

#define MAX_LOOP_PAUSE_MS 60000
#define MAX_READY_LAG_TXIDS 100000

/* A node that has yet to serve is at work or waiting, and a restart would only set it back. */
int probe_live(struct visit *visit, struct cairn_error *err)
{
    uint64_t stepped_ms = visit->desk->stepped_ms;
    uint64_t pause_ms = clock_now_ms() - stepped_ms;

    if (stepped_ms != 0 && pause_ms > MAX_LOOP_PAUSE_MS)
        return error_set(err, CAIRN_UNAVAILABLE, "the node has been stuck for %" PRIu64 " s",
                         pause_ms / 1000);
    fputs("alive\n", visit->body);
    return 0;
}

/* What it has yet to get, as the active last said, and what it has yet to apply. */
static bool is_caught_up(const Pb__NodeStatus *status)
{
    uint64_t unapplied = status->last_log_txid - MIN(status->last_log_txid, status->applied_txid);

    for (size_t i = 0; i < status->n_members; i++) {
        const Pb__Member *member = status->members[i];
        if (bytes_equal(from_pb(member->id), from_pb(status->id)))
            return member->has_joined && member->lag_txids + unapplied <= MAX_READY_LAG_TXIDS;
    }
    return false;
}

const char *probe_objection(const Pb__NodeStatus *status)
{
    if (status->role == PB__ROLE__UNFORMATTED)
        return "the node is empty, and belongs to no cluster yet";
    if (status->role == PB__ROLE__REMOVED)
        return "the node has been removed from the cluster";
    if (status->in_maintenance)
        return "the node is in maintenance";
    if (status->role == PB__ROLE__ACTIVE)
        return NULL;
    if (status->role == PB__ROLE__CANDIDATE || status->active_id.len == 0)
        return "the node is in touch with no active";
    if (status->role == PB__ROLE__REBUILDING || !is_caught_up(status))
        return "the node is catching up with the active";
    if (status->in_dispute)
        return "the node's namespace differs from another node's";
    return NULL;
}

static int probe(struct visit *visit, bool must_be_active, struct cairn_error *err)
{
    const Pb__NodeStatus *status;

    TRY(figures_take_status(visit, &status, err));
    const char *objection = probe_objection(status);
    if (objection != NULL)
        return error_set(err, CAIRN_UNAVAILABLE, "%s", objection);
    if (must_be_active && status->role != PB__ROLE__ACTIVE)
        return error_set(err, CAIRN_NOT_ACTIVE, "the node is not the active");
    fputs("ready\n", visit->body);
    return 0;
}

int probe_ready(struct visit *visit, struct cairn_error *err)
{
    return probe(visit, false, err);
}

int probe_active(struct visit *visit, struct cairn_error *err)
{
    return probe(visit, true, err);
}
