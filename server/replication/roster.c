#include "server/replication/roster.h"

#include "base/text.h"
#include "config/address.h"
#include "proto/message.h"

void roster_init(struct roster *roster, const struct config *config, int self)
{
    *roster = (struct roster){.self = self};
    for (size_t i = 0; i < config->node_count; i++) {
        const struct node_config *node = &config->nodes[i];
        struct seat *seat = &roster->seats[i];

        memcpy(seat->id, node->id, sizeof seat->id);
        memcpy(seat->client_address, node->client_address, ADDRESS_SIZE);
        memcpy(seat->peer_address, node->peer_address, ADDRESS_SIZE);
        memcpy(seat->http_address, node->http_address, ADDRESS_SIZE);
        seat->source = SOURCE_CONFIGURATION;
        seat->named = seat->version = ++roster->count;
        roster->members |= ONLY_SEAT(i);
    }
}

int roster_find(const struct roster *roster, struct bytes id)
{
    for (int node = 0; node < ROSTER_SEATS && id.size > 0; node++)
        if (bytes_equal(bytes_of_string(roster->seats[node].id), id))
            return node;
    return NO_NODE;
}

static int check_address(ProtobufCBinaryData field, struct cairn_error *err)
{
    char text[ADDRESS_SIZE];
    struct address address;

    if (field.len >= sizeof text || !text_is_valid(from_pb(field)))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not HOST:PORT",
                         QUOTED(from_pb(field)));
    *bytes_copy(text, from_pb(field)) = '\0';
    return address_parse(text, &address, err);
}

int seat_check(const Peer__Seat *seat, struct cairn_error *err)
{
    struct bytes id = seat != NULL ? from_pb(seat->id) : bytes_of_string("");

    if (seat == NULL || !config_is_name(id))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s cannot be the id of a node", QUOTED(id));
    TRY(check_address(seat->client_address, err));
    TRY(check_address(seat->peer_address, err));
    return seat->http_address.len > 0 ? check_address(seat->http_address, err) : 0;
}

static int give_seat(struct roster *roster, struct bytes id)
{
    int oldest = NO_NODE;

    FOR_EACH_SEAT (~(roster->members | roster->kept | ONLY_SEAT(roster->self)), node)
        if (oldest == NO_NODE || roster->seats[node].named < roster->seats[oldest].named)
            oldest = node;
    CHECK(oldest != NO_NODE);
    roster->seats[oldest] = (struct seat){0};
    bytes_copy(roster->seats[oldest].id, id);
    return oldest;
}

int roster_enlist(struct roster *roster, const Peer__Seat *described, enum source source)
{
    int node = roster_find(roster, from_pb(described->id));

    if (node == NO_NODE)
        node = give_seat(roster, from_pb(described->id));
    struct seat *seat = &roster->seats[node];
    seat->named = ++roster->count;
    if (source < seat->source || node == roster->self)
        return node;
    if (!bytes_equal(bytes_of_string(seat->peer_address), from_pb(described->peer_address)))
        seat->version = roster->count;
    seat->source = source;
    *bytes_copy(seat->client_address, from_pb(described->client_address)) = '\0';
    *bytes_copy(seat->peer_address, from_pb(described->peer_address)) = '\0';
    *bytes_copy(seat->http_address, from_pb(described->http_address)) = '\0';
    return node;
}

Peer__Seat roster_describe(const struct roster *roster, int node)
{
    const struct seat *seat = &roster->seats[node];
    Peer__Seat described = PEER__SEAT__INIT;

    described.id = string_to_pb(seat->id);
    described.client_address = string_to_pb(seat->client_address);
    described.peer_address = string_to_pb(seat->peer_address);
    described.http_address = string_to_pb(seat->http_address);
    return described;
}
