#include "server/rpc/peers.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/text.h"
#include "proto/message.h"

struct incoming {
    struct peers *peers;
    struct rpc_stream *stream;
    int from;         /* NO_NODE until its Hello. */
    uint64_t version; /* Of that seat. */
    Peer__LinkKind kind;
    struct incoming *prev, *next;
};

/* With no `status` the stream is cancelled. */
static void end(struct incoming *link, const struct rpc_status *status)
{
    struct peers *peers = link->peers;

    if (link->from != NO_NODE)
        peers->incoming[link->from][link->kind] = NULL;
    rpc_stream_finish(link->stream, status);
    DL_DELETE(peers->all_incoming, link);
    free(link);
}

static int check_hello(const struct link_owner *owner, const Peer__Hello *hello,
                       struct cairn_error *err)
{
    const struct config *config = owner->config;
    const char *id = roster_id(&owner->roster, owner->roster.self);

    if (hello->version != PEER_PROTOCOL_VERSION || (unsigned)hello->kind >= LINK_KINDS)
        return error_set(err, CAIRN_UNSUPPORTED, "this node speaks version %d of the peer protocol",
                         PEER_PROTOCOL_VERSION);
    if (!bytes_equal(from_pb(hello->cluster_name), bytes_of_string(config->name)) ||
        !bytes_equal(from_pb(hello->to), bytes_of_string(id)))
        return error_set(err, CAIRN_DENIED, "this is node %s of the cluster %s", id, config->name);
    TRY(seat_check(hello->from, err));
    if (bytes_equal(from_pb(hello->from->id), bytes_of_string(id)) &&
        hello->kind != PEER__LINK_KIND__CONTROLLER)
        return error_set(err, CAIRN_DENIED, "this is %s too; give each node an id of its own", id);
    return 0;
}

static int check_certified(const struct incoming *link, const Peer__Hello *hello,
                           struct cairn_error *err)
{
    struct tls *tls = link->peers->owner->tls;
    struct rpc_caller caller = rpc_stream_caller(link->stream);

    if (tls == NULL || bytes_equal(from_pb(hello->from->id), bytes_of_string(caller.name)))
        return 0;
    (void)error_set(err, CAIRN_DENIED, "it calls itself %s, but has the certificate of node %s",
                    QUOTED(from_pb(hello->from->id)), caller.name);
    tls_log_refusal(tls, caller.address, err->message);
    return CAIRN_DENIED;
}

static bool is_void(const struct incoming *link)
{
    return link->version != link->peers->owner->roster.seats[link->from].version;
}

static struct rpc_stream *way_back(const struct peers *peers, int to, Peer__LinkKind kind)
{
    const struct incoming *link = peers->incoming[to][kind];

    return link != NULL && !is_void(link) ? link->stream : NULL;
}

/* Two servers with one id would take its seat from each other for ever. The one in touch keeps it.
 */
static int check_is_no_twin(const struct peers *peers, const Peer__Hello *hello,
                            struct cairn_error *err)
{
    const struct roster *roster = &peers->owner->roster;
    int node = roster_find(roster, from_pb(hello->from->id));

    if (node == NO_NODE || hello->kind == PEER__LINK_KIND__CONTROLLER)
        return 0;
    const struct seat *seat = &roster->seats[node];
    if (bytes_equal(from_pb(hello->from->peer_address), bytes_of_string(seat->peer_address)) ||
        way_back(peers, node, PEER__LINK_KIND__CONTROL) == NULL ||
        dialer_stream(&peers->outgoing[node][PEER__LINK_KIND__CONTROL]) == NULL)
        return 0;
    return error_set(err, CAIRN_DENIED, "another %s is running, at %s; stop one of the two",
                     seat->id, seat->peer_address);
}

static int greet(struct incoming *link, const Peer__Message *message, struct cairn_error *err)
{
    struct peers *peers = link->peers;
    struct roster *roster = &peers->owner->roster;

    if (message->body_case != PEER__MESSAGE__BODY_HELLO)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a link must start with a Hello");
    TRY(check_hello(peers->owner, message->hello, err));
    TRY(check_certified(link, message->hello, err));
    TRY(check_is_no_twin(peers, message->hello, err));
    /* A controller may have read an older configuration than its server. */
    int from = roster_enlist(roster, message->hello->from,
                             message->hello->kind == PEER__LINK_KIND__CONTROLLER ? SOURCE_LIST
                                                                                 : SOURCE_ITSELF);
    struct incoming **newest = &peers->incoming[from][message->hello->kind];
    if (*newest != NULL)
        end(*newest, NULL);
    *newest = link;
    link->from = from;
    link->version = roster->seats[from].version;
    link->kind = message->hello->kind;
    return 0;
}

static void on_message(void *context, struct bytes bytes)
{
    struct incoming *link = context;
    struct link_owner *owner = link->peers->owner;
    const Peer__Message *message = link_unpack(owner, bytes);
    struct cairn_error err;
    int rc = 0;

    if (message == NULL)
        rc = error_set(&err, CAIRN_INVALID_ARGUMENT, "a message is malformed");
    else if (link->from == NO_NODE)
        rc = greet(link, message, &err);
    else if (!is_void(link))
        owner->on_message(owner, link->from, link->kind, message);
    if (rc != 0) {
        struct rpc_status refusal = rpc_status_of(GRPC_STATUS_FAILED_PRECONDITION, err.message);
        end(link, &refusal);
    }
}

static void on_half_close(void *context)
{
    end(context, NULL);
}

static void on_end(void *context, const struct rpc_status *status)
{
    (void)status;
    end(context, NULL);
}

static void on_stream(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {
        .on_message = on_message, .on_half_close = on_half_close, .on_end = on_end};
    struct incoming *link = must_calloc(1, sizeof *link);

    *link = (struct incoming){.peers = context, .stream = stream, .from = NO_NODE};
    DL_APPEND(link->peers->all_incoming, link);
    rpc_stream_accept(stream, &handler, link);
}

struct rpc_route peers_route(struct peers *peers)
{
    return (struct rpc_route){.method = LINK_METHOD, .context = peers, .on_stream = on_stream};
}

void peers_open(struct peers *peers, struct link_owner *owner)
{
    *peers = (struct peers){.owner = owner};
    peers_tick(peers);
}

void peers_close(struct peers *peers)
{
    struct incoming *link;
    struct incoming *next;

    DL_FOREACH_SAFE (peers->all_incoming, link, next)
        end(link, NULL);
    for (int node = 0; node < ROSTER_SEATS; node++)
        for (int kind = 0; kind < NODE_LINK_KINDS; kind++)
            dialer_close(&peers->outgoing[node][kind]);
}

/* A node that calls is called back: it may be an active that this one has yet to learn of. */
void peers_tick(struct peers *peers)
{
    const struct roster *roster = &peers->owner->roster;
    struct incoming *link;
    struct incoming *next;

    DL_FOREACH_SAFE (peers->all_incoming, link, next)
        if (link->from != NO_NODE && is_void(link))
            end(link, NULL);
    FOR_EACH_SEAT (~ONLY_SEAT(roster->self), node) {
        const struct incoming *control = peers->incoming[node][PEER__LINK_KIND__CONTROL];
        bool is_wanted =
            !roster->is_dismissed && ((roster->members & ONLY_SEAT(node)) != 0 || control != NULL);

        for (int kind = 0; kind < NODE_LINK_KINDS; kind++)
            dialer_tick(&peers->outgoing[node][kind], peers->owner, node, (Peer__LinkKind)kind,
                        is_wanted);
    }
}

static struct rpc_stream *stream_for(const struct peers *peers, int to,
                                     Peer__Message__BodyCase body)
{
    switch (body) {
    case PEER__MESSAGE__BODY_APPEND:
        return dialer_stream(&peers->outgoing[to][PEER__LINK_KIND__APPENDS]);
    case PEER__MESSAGE__BODY_APPEND_REPLY:
        return way_back(peers, to, PEER__LINK_KIND__APPENDS);
    case PEER__MESSAGE__BODY_IMAGE_FETCH:
        return dialer_stream(&peers->outgoing[to][PEER__LINK_KIND__IMAGES]);
    case PEER__MESSAGE__BODY_IMAGE_CHUNK:
        return way_back(peers, to, PEER__LINK_KIND__IMAGES);
    case PEER__MESSAGE__BODY_REPORT:
        return way_back(peers, to, PEER__LINK_KIND__CONTROLLER);
    case PEER__MESSAGE__BODY_HEARTBEAT_REPLY:
    case PEER__MESSAGE__BODY_VOTE_REPLY:
    case PEER__MESSAGE__BODY_SURVEY_REPLY:
    case PEER__MESSAGE__BODY_READ_ANSWER:
    case PEER__MESSAGE__BODY_DISMISSAL:
        return way_back(peers, to, PEER__LINK_KIND__CONTROL);
    default:
        return dialer_stream(&peers->outgoing[to][PEER__LINK_KIND__CONTROL]);
    }
}

void peers_send(struct peers *peers, int to, const Peer__Message *message)
{
    link_send(peers->owner, stream_for(peers, to, message->body_case), message);
}

bool peers_have_controller(const struct peers *peers)
{
    return peers->incoming[peers->owner->roster.self][PEER__LINK_KIND__CONTROLLER] != NULL;
}
