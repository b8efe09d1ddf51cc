#include "server/replication/membership.h"

#include "base/text.h"
#include "peer.pb-c.h"
#include "proto/message.h"

/* Stands for the directory of a node that has yet to join. No UUID is generated like it. */
static const uuid_t vacant_seat = "(yet to join)";

void membership_encode(const struct membership *membership, const struct config *config,
                       struct buffer *out)
{
    for (size_t i = 0; i < config->node_count; i++) {
        Peer__Member member = PEER__MEMBER__INIT;
        member.id = string_to_pb(config->nodes[i].id);
        member.directory_id = to_pb(bytes_of(membership->members[i].directory_id, sizeof(uuid_t)));
        member.voter = membership->members[i].voter;
        message_pack_field(out, 1, &member.base);
    }
}

static int decode_members(struct membership *membership, const Peer__Membership *message,
                          const struct config *config, struct cairn_error *err)
{
    if (message == NULL)
        return error_set(err, CAIRN_DAMAGED, "the cluster's list of members cannot be read");
    for (size_t i = 0; i < message->n_members; i++) {
        const Peer__Member *member = message->members[i];
        struct bytes id = from_pb(member->id);
        int node = config_match_node(config, id);
        if (node < 0 || member->directory_id.len != sizeof(uuid_t))
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "the cluster was formatted with a node %s, which the configuration "
                             "lacks; put its section back",
                             QUOTED(id));
        uuid_copy(membership->members[node].directory_id, member->directory_id.data);
        membership->members[node].voter = member->voter;
    }
    for (size_t i = 0; message->n_members > 0 && i < config->node_count; i++)
        if (uuid_is_null(membership->members[i].directory_id))
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "the configuration has a node \"%s\", which the cluster was not "
                             "formatted with; take its section out",
                             config->nodes[i].id);
    return 0;
}

int membership_decode(struct membership *membership, struct bytes encoded, uint64_t txid,
                      const struct config *config, struct cairn_error *err)
{
    struct arena arena = {0};
    const Peer__Membership *message =
        message_unpack(&peer__membership__descriptor, encoded, &arena);

    *membership = (struct membership){.txid = txid};
    int rc = decode_members(membership, message, config, err);
    arena_free(&arena);
    return rc;
}

struct membership membership_of_founder(const struct config *config, int founder,
                                        const uuid_t directory_id)
{
    struct membership membership = {0};

    for (int node = 0; node < (int)config->node_count; node++) {
        struct member *member = &membership.members[node];
        member->voter = node == founder;
        uuid_copy(member->directory_id, member->voter ? directory_id : vacant_seat);
    }
    return membership;
}

bool membership_has_joined(const struct membership *membership, int node)
{
    return memcmp(membership->members[node].directory_id, vacant_seat, sizeof(uuid_t)) != 0;
}

bool membership_is_founded(const struct membership *membership, const struct config *config)
{
    size_t joined = 0;

    for (int node = 0; node < (int)config->node_count; node++)
        joined += membership_has_joined(membership, node);
    return joined / 2 == config->node_count / 2;
}

bool membership_has_voter(const struct membership *membership, int node, const uuid_t directory_id)
{
    const struct member *member = &membership->members[node];

    return member->voter && memcmp(member->directory_id, directory_id, sizeof(uuid_t)) == 0;
}

uint64_t membership_majority(const struct membership *membership,
                             const uint64_t values[CONFIG_MAX_NODES])
{
    uint64_t falling[CONFIG_MAX_NODES] = {0};
    size_t count = 0;

    for (size_t node = 0; node < CONFIG_MAX_NODES; node++) {
        if (!membership->members[node].voter)
            continue;
        size_t i = count++;
        for (; i > 0 && falling[i - 1] < values[node]; i--)
            falling[i] = falling[i - 1];
        falling[i] = values[node];
    }
    return falling[count / 2];
}
