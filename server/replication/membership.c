#include "server/replication/membership.h"

#include <inttypes.h>

#include "proto/message.h"

#define UNREADABLE "the cluster's list of members cannot be read"

void membership_encode(const struct membership *membership, const struct roster *roster,
                       struct buffer *out)
{
    Peer__Membership terms = PEER__MEMBERSHIP__INIT;

    FOR_EACH_SEAT (membership->nodes, node) {
        const struct member *member = &membership->members[node];
        Peer__Seat seat = roster_describe(roster, node);
        Peer__Member encoded = PEER__MEMBER__INIT;

        encoded.seat = &seat;
        encoded.directory_id = to_pb(bytes_of(member->directory_id, sizeof(uuid_t)));
        encoded.voter = membership_votes(membership, node);
        encoded.duty = member->duty;
        encoded.in_maintenance = member->in_maintenance;
        FOR_EACH_SEAT (member->replaces, replaced)
            encoded.replaces = string_to_pb(roster_id(roster, replaced));
        message_pack_field(out, 1, &encoded.base);
    }
    terms.format = membership->format;
    terms.read_only = membership->is_read_only;
    terms.founding = membership->is_founding;
    message_pack(out, &terms.base);
}

static int decode_member(struct membership *membership, const Peer__Member *encoded,
                         struct roster *roster, struct cairn_error *err)
{
    if (seat_check(encoded->seat, err) != 0 || encoded->directory_id.len != sizeof(uuid_t) ||
        encoded->duty > DUTY_SPARE)
        return error_set(err, CAIRN_DAMAGED, UNREADABLE);
    int node = roster_enlist(roster, encoded->seat, SOURCE_LIST);
    struct member *member = &membership->members[node];

    membership->nodes |= ONLY_SEAT(node);
    membership->voters |= encoded->voter ? ONLY_SEAT(node) : 0;
    uuid_copy(member->directory_id, encoded->directory_id.data);
    member->duty = encoded->duty;
    member->in_maintenance = encoded->in_maintenance;
    return 0;
}

static int decode_members(struct membership *membership, const Peer__Membership *message,
                          struct roster *roster, struct cairn_error *err)
{
    if (message == NULL || message->n_members > MAX_MEMBERS)
        return error_set(err, CAIRN_DAMAGED, UNREADABLE);
    if (message->format > known_format)
        return error_set(err, CAIRN_UNSUPPORTED,
                         "the cluster writes format %" PRIu32
                         ", and this build reads only up to %" PRIu32
                         "; install the newer release here too",
                         message->format, known_format);
    membership->format = message->format;
    membership->is_read_only = message->read_only;
    membership->is_founding = message->founding;
    for (size_t i = 0; i < message->n_members; i++)
        TRY(decode_member(membership, message->members[i], roster, err));
    for (size_t i = 0; i < message->n_members; i++) {
        int node = roster_find(roster, from_pb(message->members[i]->seat->id));
        int replaced = roster_find(roster, from_pb(message->members[i]->replaces));

        if (node == NO_NODE)
            return error_set(err, CAIRN_DAMAGED, UNREADABLE);
        if (replaced != node && membership_has(membership, replaced))
            membership->members[node].replaces = ONLY_SEAT(replaced);
    }
    return 0;
}

int membership_decode(struct membership *membership, struct bytes encoded, uint64_t txid,
                      struct roster *roster, struct cairn_error *err)
{
    struct arena arena = {0};
    const Peer__Membership *message =
        message_unpack(&peer__membership__descriptor, encoded, &arena);

    *membership = (struct membership){.txid = txid};
    int rc = decode_members(membership, message, roster, err);
    arena_free(&arena);
    return rc;
}

struct membership membership_of_config(const struct config *config)
{
    struct membership membership = {.format = FIRST_FORMAT};

    for (size_t node = 0; node < config->node_count; node++) {
        membership.nodes |= ONLY_SEAT(node);
        membership.members[node].duty = config->nodes[node].duty;
    }
    return membership;
}

void membership_admit(struct membership *membership, int node, const uuid_t directory_id)
{
    uuid_copy(membership->members[node].directory_id, directory_id);
    if (membership->members[node].duty == DUTY_VOTER)
        membership->voters |= ONLY_SEAT(node);
}

void membership_remove(struct membership *membership, int node)
{
    membership->nodes &= ~ONLY_SEAT(node);
    membership->voters &= ~ONLY_SEAT(node);
    membership->members[node] = (struct member){0};
    FOR_EACH_SEAT (membership->nodes, other)
        membership->members[other].replaces &= ~ONLY_SEAT(node);
}

bool membership_has_voter(const struct membership *membership, int node, const uuid_t directory_id)
{
    return membership_votes(membership, node) &&
           memcmp(membership->members[node].directory_id, directory_id, sizeof(uuid_t)) == 0;
}

bool membership_has_joined(const struct membership *membership, int node)
{
    return !uuid_is_null(membership->members[node].directory_id);
}

bool membership_has_settled(const struct membership *membership, int node)
{
    return membership->members[node].duty == DUTY_VOTER ? membership_votes(membership, node)
                                                        : membership_has_joined(membership, node);
}

bool membership_is_leaving(const struct membership *membership, int node)
{
    FOR_EACH_SEAT (membership->nodes, other)
        if (membership->members[other].replaces == ONLY_SEAT(node))
            return true;
    return false;
}

bool membership_is_founded(const struct membership *membership)
{
    int wanted = 0;
    int joined = 0;

    if (!membership->is_founding)
        return true;
    FOR_EACH_SEAT (membership->nodes, node) {
        bool is_wanted = membership->members[node].duty == DUTY_VOTER;
        wanted += is_wanted;
        joined += is_wanted && membership_has_joined(membership, node);
    }
    return joined / 2 == wanted / 2;
}

uint64_t membership_majority(const struct membership *membership,
                             const uint64_t values[ROSTER_SEATS])
{
    uint64_t falling[MAX_MEMBERS] = {0};
    size_t count = 0;

    FOR_EACH_SEAT (membership->voters, node) {
        size_t i = count++;
        for (; i > 0 && falling[i - 1] < values[node]; i--)
            falling[i] = falling[i - 1];
        falling[i] = values[node];
    }
    return falling[count / 2];
}
