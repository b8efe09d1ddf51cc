/* An operator's changes to the members. Each records a wish, and replication/steward.h does the
 * rest. */
#include "base/text.h"
#include "config/address.h"
#include "proto/message.h"
#include "server/service/admin.h"

/* Changes `next`, which starts as the present membership. May return CALL_WAIT. */
typedef int amendment_fn(struct admin_call *admin, struct membership *next);

static int await_commit(struct admin_call *admin)
{
    enum fate fate = node_fate(admin->node, admin->epoch, admin->txid);

    if (fate == FATE_UNKNOWN)
        return error_set(admin->call.err, CAIRN_OUTCOME_UNKNOWN,
                         "%s stopped being active before the change was known to have committed",
                         admin->node->host->name);
    return fate == FATE_PENDING ? CALL_WAIT : admin_status(admin);
}

static bool differ(const struct membership *a, const struct membership *b)
{
    FOR_EACH_SEAT (a->nodes, node)
        if (a->members[node].duty != b->members[node].duty ||
            a->members[node].in_maintenance != b->members[node].in_maintenance ||
            a->members[node].replaces != b->members[node].replaces)
            return true;
    return a->nodes != b->nodes || a->is_read_only != b->is_read_only;
}

static int amend(struct admin_call *admin, amendment_fn *amendment)
{
    struct node *node = admin->node;

    if (admin->has_begun)
        return await_commit(admin);
    if (node_read_readiness(node) == NOT_ACTIVE)
        return not_active(node, admin->call.err);
    if (!node_may_amend(node))
        return CALL_WAIT;

    struct membership next = *replica_membership(&node->replica);
    int rc = amendment(admin, &next);
    /* Just after an election or a restart, a standby may not have answered yet. */
    if (rc == CAIRN_WRONG_STATE && admin_waited_ms(admin) < node->config->lease_ms)
        return CALL_WAIT;
    if (rc != 0)
        return rc;
    if (!differ(&next, replica_membership(&node->replica)))
        return admin_status(admin);
    node_amend(node, &next);
    admin->has_begun = true;
    admin->epoch = node->replica.promise.epoch;
    admin->txid = node->replica.outline.last.txid;
    return CALL_WAIT;
}

/* Adding */

static bool is_same_socket(const char *address, ProtobufCBinaryData other, struct arena *arena)
{
    struct address first;
    struct address second;
    struct cairn_error ignored;

    return address_parse(address, &first, &ignored) == 0 &&
           address_parse((const char *)arena_copy(arena, from_pb(other)).data, &second, &ignored) ==
               0 &&
           address_same_socket(&first, &second);
}

static int check_is_at(struct admin_call *admin, int node, ProtobufCBinaryData peer_address)
{
    const struct seat *seat = &admin->node->roster->seats[node];

    if (is_same_socket(seat->peer_address, peer_address, admin->call.arena))
        return 0;
    return error_set(admin->call.err, CAIRN_EXISTS,
                     "%s is a member already, with the peer address %s. To move it, start it at "
                     "its new addresses, or remove it first",
                     seat->id, seat->peer_address);
}

static int check_is_new(struct admin_call *admin, const struct membership *membership,
                        const Peer__Seat *seat)
{
    const ProtobufCBinaryData addresses[] = {seat->client_address, seat->peer_address};
    struct arena *arena = admin->call.arena;

    if (seat_count(membership->nodes) == MAX_MEMBERS)
        return error_set(admin->call.err, CAIRN_LIMIT_EXCEEDED, "a cluster has at most %d members",
                         MAX_MEMBERS);
    if (is_same_socket((const char *)arena_copy(arena, from_pb(seat->client_address)).data,
                       seat->peer_address, arena))
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT,
                         "a node needs one address for clients, and another for its peers");
    FOR_EACH_SEAT (membership->nodes, node) {
        const struct seat *taken = &admin->node->roster->seats[node];

        if (strlen(taken->id) == seat->id.len &&
            strncasecmp(taken->id, (const char *)seat->id.data, seat->id.len) == 0)
            return error_set(admin->call.err, CAIRN_EXISTS, "the cluster has a node %s", taken->id);
        for (size_t i = 0; i < COUNT_OF(addresses); i++)
            if (is_same_socket(taken->client_address, addresses[i], arena) ||
                is_same_socket(taken->peer_address, addresses[i], arena))
                return error_set(admin->call.err, CAIRN_EXISTS,
                                 "%s is an address of %s. A new host at a member's address needs "
                                 "no change: start it empty, with that member's id",
                                 QUOTED(from_pb(addresses[i])), taken->id);
    }
    return 0;
}

static int set_replaced(struct admin_call *admin, struct membership *next, int node)
{
    ProtobufCBinaryData id = admin->call.request->add_member->replaces;
    struct member *member = &next->members[node];
    int replaced;

    if (id.len == 0)
        return 0;
    int rc = admin_find_member(admin, id, &replaced);
    if (rc != 0) /* Unless it is already done. */
        return membership_has_settled(next, node) ? 0 : rc;
    if (replaced == node)
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT,
                         "a node takes its own place with no command: start it empty");
    if (member->replaces == ONLY_SEAT(replaced))
        return 0;
    if (replica_membership(&admin->node->replica)->members[node].duty == DUTY_VOTER &&
        membership_has_joined(next, node))
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT,
                         "%s is a voter already, so this would only remove %s",
                         roster_id(admin->node->roster, node), QUOTED(from_pb(id)));
    if (next->members[replaced].duty == DUTY_VOTER && member->duty != DUTY_VOTER)
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT,
                         "%s is a voter, so only a voter can replace it; give --role voter",
                         QUOTED(from_pb(id)));
    if (member->replaces != 0 || membership_is_leaving(next, node) ||
        membership_is_leaving(next, replaced))
        return error_set(admin->call.err, CAIRN_WRONG_STATE,
                         "one of the two is in another replacement; see `cairn admin member list`");
    member->replaces = ONLY_SEAT(replaced);
    return 0;
}

static int add(struct admin_call *admin, struct membership *next)
{
    const Pb__AddMemberRequest *request = admin->call.request->add_member;
    Peer__Seat seat = PEER__SEAT__INIT;
    int node = roster_find(admin->node->roster, from_pb(request->id));

    if ((unsigned)request->duty > DUTY_SPARE)
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT, "there is no such duty");
    if (!membership_has(next, node)) {
        seat.id = request->id;
        seat.client_address = request->address;
        seat.peer_address = request->peer_address;
        seat.http_address = request->http_address;
        TRY(seat_check(&seat, admin->call.err));
        TRY(check_is_new(admin, next, &seat));
        node = roster_enlist(admin->node->roster, &seat, SOURCE_ITSELF);
        next->nodes |= ONLY_SEAT(node);
    } else if (next->members[node].duty == DUTY_VOTER && request->duty != PB__DUTY__DUTY_VOTER) {
        return error_set(admin->call.err, CAIRN_INVALID_ARGUMENT,
                         "%s is a voter; remove it, and then add it in its new role",
                         QUOTED(from_pb(request->id)));
    }
    next->members[node].duty = (enum duty)request->duty;
    TRY(set_replaced(admin, next, node));
    return check_is_at(admin, node, request->peer_address);
}

int admin_add_member(struct admin_call *admin)
{
    return amend(admin, add);
}

/* Doing without */

/* A node in maintenance may be stopped at any moment. */
static int check_can_do_without(struct admin_call *admin, const struct membership *next, int node)
{
    const struct replica *replica = &admin->node->replica;
    seat_set absent = 0;

    FOR_EACH_SEAT (next->nodes, member)
        absent |= next->members[member].in_maintenance ? ONLY_SEAT(member) : 0;
    if (!membership_votes(replica_membership(replica), node) ||
        replica_has_quorum_in(replica, next, absent))
        return 0;
    return error_set(admin->call.err, CAIRN_WRONG_STATE,
                     "without %s, the voters that are in touch, caught up and out of maintenance "
                     "would be no majority; see `cairn admin member list`",
                     roster_id(admin->node->roster, node));
}

static int remove_one(struct admin_call *admin, struct membership *next)
{
    ProtobufCBinaryData id = admin->call.request->remove_member->id;
    struct replica *replica = &admin->node->replica;
    int node = roster_find(admin->node->roster, from_pb(id));

    if (!membership_has(next, node))
        return 0;
    membership_remove(next, node);
    TRY(check_can_do_without(admin, next, node));
    if (node != replica->setup.self)
        return 0;
    int successor = replica_best_successor(replica);
    if (successor == NO_NODE || admin->count++ > 0)
        return error_set(admin->call.err, CAIRN_WRONG_STATE,
                         "%s is active, and no standby is ready to take over",
                         admin->node->host->name);
    replica_hand_over(replica, successor, CAUSE(REMOVAL));
    return CALL_WAIT;
}

int admin_remove_member(struct admin_call *admin)
{
    return amend(admin, remove_one);
}

static int set_maintenance(struct admin_call *admin, struct membership *next)
{
    const Pb__SetMaintenanceRequest *request = admin->call.request->set_maintenance;
    int node;

    TRY(admin_find_member(admin, request->id, &node));
    next->members[node].in_maintenance = request->on;
    return request->on ? check_can_do_without(admin, next, node) : 0;
}

int admin_set_maintenance(struct admin_call *admin)
{
    return amend(admin, set_maintenance);
}

static int set_read_only(struct admin_call *admin, struct membership *next)
{
    next->is_read_only = admin->call.request->set_read_only->on;
    return 0;
}

int admin_set_read_only(struct admin_call *admin)
{
    return amend(admin, set_read_only);
}
