/* The peer port of n1: whom it lets in, and what it says to the others. */
#include <stdio.h>
#include <stdlib.h>

#include "server/rpc/peers.h"
#include "tests/proto/caller.h"
#include "tests/proto/port.h"

struct fixture {
    struct port port;
    struct caller caller;
    struct config config;
    struct link_owner owner;
    struct peers peers;
    struct rpc_server *server;
    Peer__Hello hello; /* A good one, from n2. */
    Peer__Seat seats[8];
    size_t seat_count;
};

/* Answers anything with a reply to a heartbeat, whose epoch is the sender's index. */
static void answer_peer(struct link_owner *owner, int from, Peer__LinkKind kind,
                        const Peer__Message *message)
{
    Peer__HeartbeatReply body = PEER__HEARTBEAT_REPLY__INIT;
    Peer__Message reply = PEER__MESSAGE__INIT;

    (void)kind;
    (void)message;
    reply.epoch = (uint64_t)from;
    reply.body_case = PEER__MESSAGE__BODY_HEARTBEAT_REPLY;
    reply.heartbeat_reply = &body;
    peers_send(&CONTAINER_OF(owner, struct fixture, owner)->peers, from, &reply);
}

static Peer__Seat *seat_of(struct fixture *f, struct bytes id, const char *address)
{
    Peer__Seat *seat = &f->seats[f->seat_count++];

    peer__seat__init(seat);
    seat->id = to_pb(id);
    seat->client_address = seat->peer_address = string_to_pb(address);
    return seat;
}

static int setup(void **state)
{
    struct fixture *f = must_calloc(1, sizeof *f);
    struct rpc_route route = peers_route(&f->peers);
    struct rpc_server_options options = {f->port.address, &route, 1, .max_message_bytes = MIB};
    struct cairn_error err;

    f->port = port_reserve();
    caller_open(&f->caller, f->port.address);
    f->config = (struct config){.name = "test", .node_count = 3};
    for (int i = 0; i < 3; i++)
        snprintf(f->config.nodes[i].id, sizeof f->config.nodes[i].id, "n%d", i + 1);
    f->owner = (struct link_owner){
        .loop = f->caller.loop, .config = &f->config, .on_message = answer_peer};
    roster_init(&f->owner.roster, &f->config, 0);
    f->peers.owner = &f->owner; /* Not opened, so it calls nobody. */
    peer__hello__init(&f->hello);
    f->hello.version = PEER_PROTOCOL_VERSION;
    f->hello.cluster_name = string_to_pb("test");
    f->hello.from = seat_of(f, bytes_of_string("n2"), "127.0.0.1:2");
    f->hello.to = string_to_pb("n1");
    *state = f;
    return rpc_server_start(f->caller.loop, &options, &f->server, &err);
}

static int teardown(void **state)
{
    struct fixture *f = *state;

    peers_close(&f->peers);
    rpc_server_stop(f->server);
    link_owner_free(&f->owner);
    caller_close(&f->caller);
    port_release(&f->port);
    free(f);
    return 0;
}

static struct answer *open_link(struct fixture *f, struct bytes first_message)
{
    struct answer *link = caller_open_stream(&f->caller, LINK_METHOD);

    rpc_stream_send(link->stream, first_message);
    return link;
}

static struct bytes pack_hello(struct fixture *f, Peer__Hello hello)
{
    Peer__Message message = PEER__MESSAGE__INIT;

    message.body_case = PEER__MESSAGE__BODY_HELLO;
    message.hello = &hello;
    return caller_pack(&f->caller, &message.base);
}

static void assert_turned_away(struct fixture *f, struct bytes first_message, const char *words)
{
    struct answer *link = open_link(f, first_message);

    assert_status(link, GRPC_STATUS_FAILED_PRECONDITION);
    assert_contains((const char *)link->status.message.data, words);
    rpc_stream_close(link->stream);
}

#define assert_hello_refused(f, field, value, words)        \
    do {                                                    \
        Peer__Hello hello = (f)->hello;                     \
        hello.field = (value);                              \
        assert_turned_away(f, pack_hello(f, hello), words); \
    } while (0)

static void a_stranger_is_told_whom_it_has_called(void **state)
{
    struct fixture *f = *state;

    assert_hello_refused(f, cluster_name, string_to_pb("other"), "node n1 of the cluster test");
    assert_hello_refused(f, to, string_to_pb("n3"), "node n1 of the cluster test");
    assert_hello_refused(f, from, seat_of(f, bytes_of_string("n1"), "a:1"), "this is n1 too");
    assert_hello_refused(f, from, seat_of(f, bytes_of("n2\0x", 4), "a:1"), "cannot be the id");
    assert_hello_refused(f, from, seat_of(f, bytes_of_string("n2"), "a\nb:1"), "a\\");
    assert_hello_refused(f, from, NULL, "cannot be the id");
}

static void a_link_of_an_unknown_version_or_kind_is_refused(void **state)
{
    struct fixture *f = *state;

    assert_hello_refused(f, version, PEER_PROTOCOL_VERSION + 1, "speaks version");
    assert_hello_refused(f, kind, LINK_KINDS, "speaks version");
    assert_turned_away(f, bytes_of(NULL, 0), "must start with a Hello");
    assert_turned_away(f, bytes_of_string("\x0a\x7f"), "is malformed");
}

static void assert_answered_as_n2(struct answer *link)
{
    (void)answer_converse(link, bytes_of(NULL, 0));
    const Peer__Message *reply = answer_unpack(link, &peer__message__descriptor);
    assert_int_equal(reply->epoch, 1);
}

/* As when a peer has restarted, and its old connection was never closed. */
static void a_new_link_takes_the_place_of_the_old_one(void **state)
{
    struct fixture *f = *state;
    struct answer *old = open_link(f, pack_hello(f, f->hello));

    assert_answered_as_n2(old);
    struct answer *new = open_link(f, pack_hello(f, f->hello));
    assert_answered_as_n2(new);
    assert_status(old, GRPC_STATUS_CANCELLED);
    rpc_stream_close(old->stream);
    rpc_stream_close(new->stream);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stranger_is_told_whom_it_has_called),
        TEST(a_link_of_an_unknown_version_or_kind_is_refused),
        TEST(a_new_link_takes_the_place_of_the_old_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
