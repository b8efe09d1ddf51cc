#include "server/service/admin.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"

#define SURVEY_MS 3000
#define CATCH_UP_MS 10000
#define HANDOVER_MS 10000

int not_active(const struct node *node, struct cairn_error *err)
{
    const char *id = node->host->name;
    int active = node_known_active(node);

    if (!node_is_formatted(node))
        return error_set(err, CAIRN_NOT_FORMATTED, "%s is empty, and belongs to no cluster yet",
                         id);
    if (replica_is_dismissed(&node->replica))
        return error_set(err, CAIRN_NOT_ACTIVE, "%s has been removed from the cluster", id);
    if (active == NO_NODE &&
        replica_membership(&node->replica)->members[node->self].duty == DUTY_VOTER &&
        !replica_counts(&node->replica, node->self))
        return error_set(err, CAIRN_NOT_ACTIVE,
                         "%s has no vote until an active has rebuilt it, and electing one takes a "
                         "majority of nodes that still have their data directories",
                         id);
    if (active == NO_NODE || active == node->self)
        return error_set(err, CAIRN_NOT_ACTIVE, "%s is not active, and knows of no node that is",
                         id);
    return error_set(err, CAIRN_NOT_ACTIVE, "%s is not active; %s is", id,
                     roster_id(node->roster, active));
}

int admin_find_member(const struct admin_call *admin, ProtobufCBinaryData id, int *member)
{
    *member = roster_find(admin->node->roster, from_pb(id));
    if (!membership_has(replica_membership(&admin->node->replica), *member))
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT, "the cluster has no node %s",
                         QUOTED(from_pb(id)));
    return 0;
}

static int first_voter(const struct config *config)
{
    int node = 0;

    while (config->nodes[node].duty != DUTY_VOTER)
        node++;
    return node;
}

/* Only the first voter formats, so that two commands at once cannot make two clusters. */
int admin_format(struct admin_call *admin)
{
    struct node *node = admin->node;
    struct cairn_error *err = admin->call.err;

    if (admin->has_begun)
        return node_read_readiness(node) == READY_SOON ? CALL_WAIT : admin_status(admin);
    if (node->self != first_voter(node->config) && node->replica.outline.last.txid == 0) {
        admin->redirect = first_voter(node->config);
        return error_set(err, CAIRN_NOT_ACTIVE, "only the first node, %s, can format the cluster",
                         roster_id(node->roster, admin->redirect));
    }
    int rc = survey_poll(&node->survey, &node->replica, admin->started_ms, err);
    if (rc == CAIRN_UNAVAILABLE && admin_waited_ms(admin) < SURVEY_MS)
        return CALL_WAIT;
    TRY(rc);
    node_format(node);
    admin->has_begun = true;
    return CALL_WAIT;
}

/* Returns 0 once the node has applied `txid`, and could scan its store. */
static int await_txid(const struct admin_call *admin, uint64_t txid)
{
    const struct node *node = admin->node;

    if (!node_is_formatted(node))
        return not_active(node, admin->call.err);
    if (node_readable_txid(node) >= txid && node_can_scan(node))
        return 0;
    if (admin_waited_ms(admin) < CATCH_UP_MS)
        return CALL_WAIT;
    return error_set(admin->call.err, CAIRN_WRONG_STATE,
                     "%s is at txid %" PRIu64 ", and has not caught up with txid %" PRIu64,
                     node->host->name, node_readable_txid(node), txid);
}

int admin_checkpoint(struct admin_call *admin)
{
    struct node *node = admin->node;
    const struct checkpointer *checkpointer = &node->checkpointer;
    struct images *images = &node->storage.images;

    if (images->inspected_txid != 0)
        return CALL_WAIT;
    if (!admin->has_begun) {
        TRY(await_txid(admin, admin->call.request->checkpoint->min_txid));
        admin->has_begun = true;
        admin->txid = node_readable_txid(node);
        admin->count = checkpointer->failure_count;
        images_inspect(images, admin->txid); /* One that is already there must still be sound. */
        return CALL_WAIT;
    }
    if (images->newest.mark.position.txid >= admin->txid)
        return admin_status(admin);
    if (checkpointer->failure_count > admin->count) {
        *admin->call.err = checkpointer->last_failure;
        return (int)admin->call.err->code;
    }
    if (!comparison_trusts(&node->comparison, admin->txid))
        return error_set(admin->call.err, CAIRN_WRONG_STATE,
                         "%s writes no image while its namespace differs from another node's",
                         node->host->name);
    if (checkpointer->phase == CHECKPOINT_IDLE)
        node->wants_checkpoint = true;
    return CALL_WAIT;
}

/* The digest at the txid is the one kept as rows were written. A scrub, of that txid or a later
 * one, shows that the rows still add up to it. */
int admin_digest(struct admin_call *admin)
{
    struct node *node = admin->node;
    uint64_t txid = admin->call.request->digest->txid;

    if (!admin->has_begun) {
        TRY(await_txid(admin, txid));
        if (!store_digest_at(node->storage.store, txid, &admin->digest))
            return error_set(admin->call.err, CAIRN_UNAVAILABLE,
                             "%s does not know its digest at txid %" PRIu64
                             "; name an applied_txid from just now",
                             node->host->name, txid);
        admin->has_begun = true;
        admin->given_up_count = node->host->given_up_count;
        admin->count = scrub_demand(&node->scrub);
    }
    if (node->scrub.finished_count < admin->count)
        return CALL_WAIT;
    Pb__NodeDigest *result = call_result(&admin->call);
    result->txid = txid;
    result->digest = admin->digest;
    result->rows = node->scrub.rows;
    result->damaged_files = node->host->given_up_count - admin->given_up_count;
    return 0;
}

static int find_best_standby(struct admin_call *admin)
{
    admin->successor = replica_best_successor(&admin->node->replica);
    if (admin->successor == NO_NODE)
        return error_set(admin->call.err, CAIRN_WRONG_STATE,
                         "no standby is ready to take over; see `cairn admin status`");
    return 0;
}

static int choose_successor(struct admin_call *admin)
{
    const struct node *node = admin->node;
    struct bytes id = from_pb(admin->call.request->failover->to);
    struct cairn_error *err = admin->call.err;

    if (id.size == 0)
        return find_best_standby(admin);
    TRY(admin_find_member(admin, to_pb(id), &admin->successor));
    if (admin->successor != node->self && !replica_could_succeed(&node->replica, admin->successor))
        return error_set(err, CAIRN_WRONG_STATE,
                         "%s cannot take over: it is unreachable, behind, stalled, in maintenance, "
                         "or has no vote",
                         QUOTED(id));
    return 0;
}

static int await_successor(struct admin_call *admin)
{
    const struct node *node = admin->node;
    const char *id = roster_id(node->roster, admin->successor);
    int active = node_known_active(node);

    if (active == admin->successor)
        return admin_status(admin);
    if (active != NO_NODE && node->replica.successor == NO_NODE)
        return error_set(admin->call.err, CAIRN_WRONG_STATE,
                         "%s did not take over in time, and %s is active", id,
                         roster_id(node->roster, active));
    if (admin_waited_ms(admin) < HANDOVER_MS)
        return CALL_WAIT;
    return error_set(admin->call.err, CAIRN_WRONG_STATE,
                     "%s did not take over in time, and no node is active", id);
}

int admin_failover(struct admin_call *admin)
{
    struct node *node = admin->node;

    if (admin->has_begun)
        return await_successor(admin);
    enum readiness readiness = node_read_readiness(node);
    if (readiness == NOT_ACTIVE)
        return not_active(node, admin->call.err);
    if (readiness == READY_SOON || node->replica.successor != NO_NODE)
        return CALL_WAIT;

    /* Just after an election or a restart, a standby may not have answered yet. */
    int rc = choose_successor(admin);
    if (rc == CAIRN_WRONG_STATE && !replica_is_alone(&node->replica) &&
        admin_waited_ms(admin) < node->config->lease_ms)
        return CALL_WAIT;
    TRY(rc);
    if (admin->successor == node->self)
        return admin_status(admin);
    replica_hand_over(&node->replica, admin->successor, CAUSE(REQUEST));
    admin->has_begun = true;
    return CALL_WAIT;
}
