/* Mutual TLS on the client and peer ports of real servers. */
#include <stdlib.h>

#include "server/rpc/link.h"
#include "tests/cluster/cluster.h"
#include "tests/cluster/traffic.h"
#include "tls/layout.h"

static void run(struct cluster *cluster, const char *line)
{
    char *quiet = must_format("set -e; exec >/dev/null; %s", line);

    expect_output(&cluster->shell, quiet, "");
    free(quiet);
}

static size_t count_in_log(const struct process *process, const char *words)
{
    char *log = process_read_log(process);
    size_t count = 0;

    for (const char *at = log; (at = strstr(at, words)) != NULL; at++)
        count++;
    free(log);
    return count;
}

static void await_in_all_logs(struct cluster *cluster, const char *words)
{
    FOR_EACH_NODE (node, cluster) {
        AWAIT(count_in_log(&node->server, words) > 0);
        AWAIT(count_in_log(&node->controller, words) > 0);
    }
}

/* Writes bad/KIND/tls: a user's certificate and n2's, of each kind that must be refused. */
static void make_bad_certificates(struct cluster *cluster)
{
    run(cluster,
        "issue() { out=$1; shift; cairn admin cert issue ada --out $out \"$@\"; "
        "cairn admin cert issue --node n2 --out $out \"$@\"; }\n"
        "issue bad/expired --valid 1s; issue bad/denied\n"
        "for f in bad/denied/tls/client.pem bad/denied/tls/node-n2.pem; do cairn admin cert deny "
        "$f 2>&1; done\n"
        "mkdir other; cp cluster.ini other; export CAIRN_CONFIG=other/cluster.ini\n"
        "cairn admin cert new-ca; issue bad/foreign\n"
        "while openssl x509 -in bad/expired/tls/node-n2.pem -checkend 0; do sleep .05; done");
}

static void the_client_port_refuses_and_says_why(struct cluster *cluster)
{
    static const char *const cases[][3] = {
        /* The options, what the client is told, and what the server logs if that differs. */
        {"--cert bad/expired/tls/client.pem", ") expired at 20"},
        {"--cert bad/denied/tls/client.pem", ") is denied"},
        {"--cert bad/foreign/tls/client.pem", ") is not from a trusted CA"},
        {"--cert tls/node-n1.pem", "is a node's, not a user's"},
        {"--config bare/cluster.ini", "no certificate was presented"},
        {"--config plain.ini", "speaks only TLS", "it does not speak TLS"},
    };
    struct node *n1 = &cluster->nodes[0];

    cluster->has_tls = true;
    cluster_configure(cluster, 3);
    make_bad_certificates(cluster);
    run(cluster, "mkdir -p bare/tls; cp cluster.ini bare; cp tls/ca.pem bare/tls; "
                 "sed '/^.tls.$/,+1d' cluster.ini >plain.ini");
    /* With n3 down, as a client must not wait for it. Waiting would end with the status 3. */
    node_start(n1);
    node_start(&cluster->nodes[1]);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = must_format("cairn fs ls / %s", cases[i][0]);

        expect_failure(&cluster->shell, line, 1, cases[i][1]);
        assert_int_not_equal(count_in_log(&n1->server, cases[i][cases[i][2] != NULL ? 2 : 1]), 0);
        free(line);
    }
    expect_failure(&cluster->shell, "cairn fs ls / --config other/cluster.ini", 1,
                   "this client refuses the server");
}

static void a_plaintext_port_tells_a_tls_client_so(struct cluster *cluster)
{
    struct node *node = cluster_start(cluster, 1);

    run(cluster, "cairn init --dir other 127.0.0.1");
    expect_failure(&cluster->shell, "cairn fs ls / --cert other/tls/client.pem", 1,
                   "does not speak TLS");
    assert_int_not_equal(count_in_log(&node->server, "configuration has no [tls]"), 0);
}

/* Calls n1's peer port as n2, with the certificate `name` if any, and expects to be turned away. */
static void assert_link_refused(struct cluster *cluster, const char *name, grpc_status_code code,
                                const char *reason)
{
    struct node *n1 = &cluster->nodes[0];
    char *ca = must_format("%s/tls/ca.pem", cluster->shell.dir);
    char *certificate = name != NULL ? must_format("%s/%s", cluster->shell.dir, name) : NULL;
    char *key = name != NULL ? layout_key_of(certificate) : NULL;
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Hello hello = PEER__HELLO__INIT;
    Peer__Seat seat = PEER__SEAT__INIT;
    struct cairn_error err;
    struct caller caller;
    struct tls *tls;

    seat.id = string_to_pb("n2");
    seat.client_address = seat.peer_address = string_to_pb(cluster->nodes[1].peer_port.address);
    hello.version = PEER_PROTOCOL_VERSION;
    hello.cluster_name = string_to_pb("test");
    hello.from = &seat;
    hello.to = string_to_pb("n1");
    message.body_case = PEER__MESSAGE__BODY_HELLO;
    message.hello = &hello;

    assert_ok(tls_open(&(struct tls_files){ca, certificate, key, NULL}, NULL, NULL, &tls, &err),
              &err);
    caller_open_secure(&caller, n1->peer_port.address, tls);
    struct answer *link = caller_open_stream(&caller, LINK_METHOD);
    rpc_stream_send(link->stream, caller_pack(&caller, &message.base));
    POLL_WITHIN(caller.loop, link->ended, PATIENCE_MS / 3);
    assert_status(link, code);
    assert_contains((const char *)link->status.message.data, reason);
    assert_int_equal(count_in_log(&n1->server, reason), 1);
    rpc_stream_close(link->stream);
    caller_close(&caller);
    tls_close(tls);
    free(key);
    free(certificate);
    free(ca);
}

static void the_peer_port_refuses_and_says_why(struct cluster *cluster)
{
    const grpc_status_code refused = GRPC_STATUS_UNAUTHENTICATED;

    cluster->has_tls = true;
    cluster_configure(cluster, 3);
    make_bad_certificates(cluster);
    node_start(&cluster->nodes[0]);
    assert_link_refused(cluster, NULL, refused, "no certificate was presented");
    assert_link_refused(cluster, "bad/expired/tls/node-n2.pem", refused, ") expired at 20");
    assert_link_refused(cluster, "bad/foreign/tls/node-n2.pem", refused, "not from a trusted CA");
    assert_link_refused(cluster, "bad/denied/tls/node-n2.pem", refused, ") is denied");
    assert_link_refused(cluster, "tls/client.pem", refused, "is not a node's");
    assert_link_refused(cluster, "tls/node-n3.pem", GRPC_STATUS_FAILED_PRECONDITION,
                        "calls itself \"n2\", but has the certificate of node n3");
}

static void start_watch(struct cluster *cluster, const char *user)
{
    char *config = must_format("%s/users/%s/cluster.ini", cluster->shell.dir, user);

    process_start(&cluster->command,
                  (const char *[]){"cairn", "watch", "/", "--config", config, NULL});
    free(config);
}

static void assert_watch_ends(struct cluster *cluster, const char *reason)
{
    AWAIT(process_has_exited(&cluster->command));
    assert_int_equal(process_wait(&cluster->command), 1);
    assert_int_equal(count_in_log(&cluster->command, reason), 1);
}

static bool is_denied(struct cairn *client)
{
    struct cairn_inode *root = NULL;
    struct cairn_error err;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = "/"}, &root, &err);

    cairn_free(root);
    return rc == CAIRN_DENIED;
}

static void denial_and_expiry_reach_what_is_open(struct cluster *cluster)
{
    char *config = must_format("%s/users/ada/cluster.ini", cluster->shell.dir);
    struct cairn *clients[2];
    struct cairn_error err;

    (void)cluster_start_tls(cluster, 1);
    run(cluster, "cairn admin cert issue ada");
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        assert_ok(cairn_open(&(struct cairn_options){config, .unary = i == 1}, &clients[i], &err),
                  &err);
        assert_stat(clients[i], "/", CAIRN_OK);
    }
    start_watch(cluster, "ada");
    AWAIT(count_in_log(&cluster->command, "position") > 0);

    run(cluster, "cairn admin cert deny users/ada/tls/client.pem");
    assert_watch_ends(cluster, "is denied");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        AWAIT(is_denied(clients[i]));
    run(cluster, "cairn admin cert issue ada --replace");
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        assert_stat(clients[i], "/", CAIRN_OK);
        cairn_close(clients[i]);
    }
    free(config);

    run(cluster, "cairn admin cert issue bob --valid 2s");
    start_watch(cluster, "bob");
    assert_watch_ends(cluster, "expired at");
}

/* The certificate is all that is taken away: it goes on running, with every link open. */
static void a_denied_active_is_replaced(struct cluster *cluster)
{
    struct node *active = cluster_start_tls(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/traffic");
    char *deny = must_format("cairn admin cert deny tls/node-%s.pem", active->id);

    traffic_await(traffic, 100);
    run(cluster, deny);
    free(deny);
    active->is_out_of_reach = true;
    (void)cluster_await_active(cluster);
    traffic_await(traffic, 100);
    (void)traffic_finish(traffic);
}

static void certificates_and_the_ca_rotate_under_load(struct cluster *cluster)
{
    (void)cluster_start_tls(cluster, 3);
    run(cluster, "cairn admin cert issue ada; cp -r users/ada old");
    struct traffic *traffic = traffic_start(cluster, "/traffic");
    start_watch(cluster, "ada");
    AWAIT(count_in_log(&cluster->command, "position") > 0);

    run(cluster, "cairn admin cert new-ca");
    await_in_all_logs(cluster, "CAs now trusted: 2");
    run(cluster, "cairn admin cert renew");
    await_in_all_logs(cluster, "now presents the certificate");
    traffic_await(traffic, 100);
    run(cluster, "cairn admin cert drop-ca");
    await_in_all_logs(cluster, "CAs now trusted: 1");
    expect_failure(&cluster->shell, "cairn fs ls / --cert old/tls/client.pem", 1, "trusted CA");

    traffic_await(traffic, 100);
    (void)traffic_finish(traffic);
    must_mkdir(cluster->client, "/the-end");
    AWAIT(process_has_exited(&cluster->command) || count_in_log(&cluster->command, "/the-end") > 0);
    assert_false(process_has_exited(&cluster->command));
    cluster_verify(cluster);
}

static void an_outside_ca_with_intermediates_will_do(struct cluster *cluster)
{
    cluster->has_tls = true;
    cluster_configure(cluster, 3);
    run(cluster, ". \"" SOURCE_DIR "/tests/tls/outside_ca.sh\"; rm -r ca tls/*; cd tls\n"
                 "ca ca ''; ca storage ca; leaf client storage \"/CN=$(id -un)\"\n"
                 "for n in n1 n2 n3; do leaf node-$n storage /CN=$n "
                 "-addext subjectAltName=URI:cairn://test/node/$n,IP:127.0.0.1; done");
    cairn_close(cluster->client);
    cluster->client = cluster_open_client(cluster, PATIENCE_MS);
    (void)cluster_format(cluster);
    must_mkdir(cluster->client, "/a");
    run(cluster, "cairn admin backup backup");
    cluster_verify(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(the_client_port_refuses_and_says_why),
        CLUSTER_TEST(a_plaintext_port_tells_a_tls_client_so),
        CLUSTER_TEST(the_peer_port_refuses_and_says_why),
        CLUSTER_TEST(denial_and_expiry_reach_what_is_open),
        CLUSTER_TEST(a_denied_active_is_replaced),
        CLUSTER_TEST(certificates_and_the_ca_rotate_under_load),
        CLUSTER_TEST(an_outside_ca_with_intermediates_will_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
