#include "server/node/news.h"

#include <inttypes.h>

#include "base/logger.h"

#define STRANGER_WARNING_MS 10000

static const char *name_of(const struct replica *replica, int node)
{
    return roster_id(replica->setup.roster, node);
}

static const char *own_name(const struct replica *replica)
{
    return name_of(replica, replica->setup.self);
}

/* What has become of a node, or NULL if nothing has. */
static const char *change_of(const struct membership *old, const struct membership *next, int node)
{
    const struct member *was = &old->members[node];
    const struct member *is = &next->members[node];

    if (!membership_has(next, node))
        return "has been removed";
    if (!membership_has(old, node))
        return membership_has_joined(next, node) ? NULL : "has yet to join";
    if (!membership_has_joined(next, node))
        return membership_has_joined(old, node) ? "has yet to join" : NULL;
    if (membership_votes(old, node) && !membership_votes(next, node))
        return "has a new data directory, and has lost its vote";
    if (!membership_votes(old, node) && membership_votes(next, node))
        return "has caught up, and votes";
    if (!membership_has_joined(old, node))
        return "has caught up";
    if (was->duty == DUTY_SPARE && is->replaces != 0)
        return "is no longer a spare, and will take the place of a voter";
    if (was->in_maintenance != is->in_maintenance)
        return is->in_maintenance ? "is in maintenance" : "is back from maintenance";
    return NULL;
}

static void tell_of_members(const struct replica *replica, const struct membership *old)
{
    const struct membership *next = replica_membership(replica);

    FOR_EACH_SEAT (old->nodes | next->nodes, node) {
        const char *change = change_of(old, next, node);

        if (change != NULL)
            LOG_INFO(own_name(replica), "%s %s", name_of(replica, node), change);
    }
    if (old->is_read_only != next->is_read_only)
        LOG_INFO(own_name(replica), "the namespace is %s",
                 next->is_read_only ? "read-only" : "writable again");
    if (old->format != 0 && old->format < next->format)
        LOG_INFO(own_name(replica), "every member knows format %" PRIu32 ", which is now written",
                 next->format);
}

void news_step(struct news *news, const struct replica *replica)
{
    if (replica->role == ROLE_STANDBY && replica->active != NO_NODE &&
        replica->promise.epoch != news->epoch) {
        news->epoch = replica->promise.epoch;
        LOG_INFO(own_name(replica), "standby of %s in epoch %" PRIu64,
                 name_of(replica, replica->active), replica->promise.epoch);
    }
    if (replica_is_dismissed(replica) && !news->is_dismissed)
        LOG_WARNING(own_name(replica), "this node is no member of the cluster any more: stop it, "
                                       "or bring it back with `cairn admin member add`");
    news->is_dismissed = replica_is_dismissed(replica);
    if (replica_membership(replica)->txid != news->membership.txid) {
        tell_of_members(replica, &news->membership);
        news->membership = *replica_membership(replica);
    }
}

void news_of_stranger(struct news *news, const struct replica *replica, int from)
{
    uint64_t now_ms = replica->progress.now_ms;

    if (now_ms < news->next_stranger_warning_ms || replica->outline.last.txid == 0)
        return;
    news->next_stranger_warning_ms = now_ms + STRANGER_WARNING_MS;
    LOG_WARNING(own_name(replica),
                "ignoring %s: its data directory and this one were formatted as different clusters",
                name_of(replica, from));
}
