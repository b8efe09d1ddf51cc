/* What a node can serve at this moment. */
#include "base/text.h"
#include "server/node/node.h"

#define MAX_UNCOMMITTED_EDITS 32768
#define MAX_UNSYNCED_EDITS 262144
#define FEED_CHECK_MS 1000
#define MAX_FEED_LAG_MS 5000

uint64_t node_applied_txid(const struct node *node)
{
    return store_applied(node->storage.store).position.txid;
}

uint64_t node_readable_txid(const struct node *node)
{
    uint64_t txid = node_applied_txid(node);

    return MIN(txid, node->replica.commit_txid);
}

int node_known_active(const struct node *node)
{
    const struct replica *replica = &node->replica;

    if (replica->role == ROLE_ACTIVE || replica->progress.now_ms < replica->grant.until_ms)
        return replica->active;
    return NO_NODE;
}

enum readiness node_read_readiness(const struct node *node)
{
    const struct replica *replica = &node->replica;

    if (host_has_fault(node->host) || replica->role == ROLE_STANDBY ||
        replica->role == ROLE_PROSPECT)
        return NOT_ACTIVE;
    /* The clock is read now, after the request arrived: the process may just have been paused. */
    return node->is_leading && replica_has_lease(replica, node->host->now_ms(node->host)) &&
                   node_readable_txid(node) >= node->root_txid
               ? READY
               : READY_SOON;
}

/* A write needs the lease too, since a refusal or a repeated reply only reads. */
enum readiness node_write_readiness(struct node *node)
{
    const struct replica *replica = &node->replica;
    enum readiness readiness = node_read_readiness(node);

    if (readiness != READY)
        return readiness;
    if (!membership_is_founded(replica_membership(replica)))
        return READY_SOON;
    enum room room = replica_room(replica);
    if (room != ROOM_HERE)
        return room == ROOM_NOWHERE && !draft_is_full(&node->draft) ? READY : READY_SOON;
    uint64_t last_txid = replica->outline.last.txid;
    if (replica->successor != NO_NODE || node_applied_txid(node) < last_txid ||
        draft_is_full(&node->draft) || store_is_full(node->storage.store) ||
        last_txid - replica->commit_txid >= MAX_UNCOMMITTED_EDITS ||
        last_txid - editlog_synced_txid(node->storage.log) >= MAX_UNSYNCED_EDITS)
        return READY_SOON;
    return READY;
}

int node_check_room(const struct node *node, struct cairn_error *err)
{
    const struct replica *replica = &node->replica;
    char full[MAX_MEMBERS * (NODE_ID_SIZE + 1)] = "";

    if (replica_room(replica) != ROOM_NOWHERE)
        return 0;
    FOR_EACH_SEAT (replica_membership(replica)->nodes, i)
        if (i == node->self ? replica->progress.is_full : replica->peers[i].is_full)
            text_join(full, sizeof full, ", ", roster_id(node->roster, i));
    return error_set(err, CAIRN_NO_SPACE, "no space for the write: the disk is full on %s", full);
}

bool node_is_in_maintenance(const struct node *node)
{
    return replica_membership(&node->replica)->members[node->self].in_maintenance;
}

bool node_may_read_as_standby(const struct node *node)
{
    return !node->comparison.is_in_dispute && !node_is_in_maintenance(node) &&
           replica_membership(&node->replica)->members[node->self].duty != DUTY_SPARE;
}

enum readiness node_standby_readiness(struct node *node, uint64_t ticket, uint64_t arrived_ms)
{
    if (host_has_fault(node->host) || !node_may_read_as_standby(node))
        return NOT_ACTIVE;
    if (read_point_is_reached(&node->read_point, ticket, node_readable_txid(node)))
        return READY;
    return node_known_active(node) != NO_NODE &&
                   node->replica.progress.now_ms < arrived_ms + node->config->lease_ms
               ? READY_SOON
               : NOT_ACTIVE;
}

void node_note_followers(struct node *node, bool has_followers)
{
    uint64_t now_ms = node->replica.progress.now_ms;

    node->has_followers = has_followers;
    if (!has_followers || node->replica.role == ROLE_ACTIVE) {
        node->feed_ticket = 0;
        node->feed_asked_ms = now_ms;
    } else if (read_point_is_reached(&node->read_point, node->feed_ticket,
                                     node_readable_txid(node)) &&
               now_ms >= node->feed_asked_ms + FEED_CHECK_MS) {
        node->feed_ticket = read_point_ticket(&node->read_point);
        node->feed_asked_ms = now_ms;
    }
}

bool node_can_feed(const struct node *node)
{
    return !host_has_fault(node->host) && node_known_active(node) != NO_NODE &&
           node->replica.progress.now_ms < node->feed_asked_ms + MAX_FEED_LAG_MS &&
           (node->replica.role == ROLE_ACTIVE || node_may_read_as_standby(node));
}

bool node_may_amend(const struct node *node)
{
    return node_read_readiness(node) == READY && replica_may_amend(&node->replica) &&
           node_applied_txid(node) == node->replica.outline.last.txid;
}

/* One that has handed over stays for the election: it may have to vote, and tells its callers who
 * has won. */
bool node_is_needed(const struct node *node)
{
    const struct replica *replica = &node->replica;

    if (replica->role == ROLE_ACTIVE)
        return replica->successor != NO_NODE || replica_best_successor(replica) != NO_NODE;
    return replica->vacancy.predecessor == node->self && replica->vacancy.cause == CAUSE(SHUTDOWN);
}

const char *node_superuser(const struct node *node)
{
    return node->config->superuser[0] != '\0' ? node->config->superuser : node->account;
}

enum fate node_fate(const struct node *node, uint64_t epoch, uint64_t txid)
{
    const struct replica *replica = &node->replica;

    if (host_has_fault(node->host))
        return FATE_UNKNOWN;
    if (replica->role == ROLE_ACTIVE && replica->promise.epoch == epoch)
        return txid <= replica->commit_txid ? FATE_COMMITTED : FATE_PENDING;
    return epoch == node->last_tenure.epoch && txid <= node->last_tenure.commit_txid
               ? FATE_COMMITTED
               : FATE_UNKNOWN;
}

bool node_can_scan(const struct node *node)
{
    return node->transfer.phase == TRANSFER_IDLE;
}
