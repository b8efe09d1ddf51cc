/* The protocol as a client without libcairn sees it. */
#include <stdlib.h>

#include "proto/protocol.h"
#include "tests/cluster/cluster.h"

#define PATH_OF(operation) (method_of(PB__REQUEST__OPERATION_##operation)->path)
#define LITERAL(text) bytes_of(text, sizeof(text) - 1)

#define assert_code(answer, name) \
    assert_bytes(rpc_status_trailer(&answer_await(answer)->status, TRAILER_CODE), name)

/* The callers here give no name, or one with no rights of its own. */
static struct node *start_open_to_all(struct cluster *cluster, size_t node_count)
{
    struct node *active = cluster_start(cluster, node_count);

    expect_output(&cluster->shell, "cairn fs chmod 777 /", "");
    return active;
}

static void connect_to(struct caller *caller, const struct node *node)
{
    caller_open(caller, node->client_port.address);
}

/* Unary calls */

struct session {
    char id[sizeof "01234567-89ab-cdef-0123-456789abcdef"];
};

static struct session open_session(struct caller *caller)
{
    struct answer *answer = caller_call(caller, PATH_OF(OPEN_SESSION), bytes_of(NULL, 0));
    struct session session = {0};

    assert_status(answer, GRPC_STATUS_OK);
    const Pb__Session *opened = answer_unpack(answer, &pb__session__descriptor);
    assert_int_equal(opened->id.len, sizeof session.id - 1);
    bytes_copy(session.id, from_pb(opened->id));
    return session;
}

static struct bytes create_request(struct caller *caller, struct bytes path)
{
    Pb__CreateRequest create = PB__CREATE_REQUEST__INIT;

    create.path = to_pb(path);
    return caller_pack(caller, &create.base);
}

static struct answer *create_in_session(struct caller *caller, const struct session *session,
                                        const char *sequence, const char *path)
{
    const struct rpc_header headers[] = {{HEADER_SESSION, bytes_of_string(session->id)},
                                         {HEADER_SEQUENCE, bytes_of_string(sequence)}};
    const struct rpc_request request = {PATH_OF(CREATE),
                                        create_request(caller, bytes_of_string(path)), headers,
                                        COUNT_OF(headers), PATIENCE_MS};

    return answer_await(caller_start(caller, &request));
}

static Pb__Written written_by(struct answer *answer)
{
    assert_status(answer, GRPC_STATUS_OK);
    return *(Pb__Written *)answer_unpack(answer, &pb__written__descriptor);
}

/* Run afresh, the first would now make a new file and the second would succeed. */
static void assert_first_replies(struct cluster *cluster, const struct session *session,
                                 Pb__Written first)
{
    struct caller caller;

    connect_to(&caller, cluster_settle(cluster));
    Pb__Written again = written_by(create_in_session(&caller, session, "1", "/file"));
    assert_int_equal(again.txid, first.txid);
    assert_int_equal(again.inode_id, first.inode_id);
    assert_code(create_in_session(&caller, session, "2", "/later/file"), "NOT_FOUND");
    caller_close(&caller);
    expect_output(&cluster->shell, "cairn fs find /", "/\n/later\n");
}

static void a_write_sent_again_gets_its_first_reply_whatever_came_between(struct cluster *cluster)
{
    struct node *active = start_open_to_all(cluster, 3);
    struct caller caller;

    connect_to(&caller, active);
    struct session session = open_session(&caller);
    Pb__Written first = written_by(create_in_session(&caller, &session, "1", "/file"));
    assert_code(create_in_session(&caller, &session, "2", "/later/file"), "NOT_FOUND");
    caller_close(&caller);
    expect_output(&cluster->shell, "cairn fs rm /file; cairn fs mkdir /later", "");
    assert_first_replies(cluster, &session, first);

    process_kill(&active->server);
    assert_first_replies(cluster, &session, first);

    node_start(active);
    (void)cluster_settle(cluster);
    expect_output(&cluster->shell, "cairn admin checkpoint >/dev/null", "");
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    assert_first_replies(cluster, &session, first);

    node_kill(&cluster->nodes[1]);
    node_wipe(&cluster->nodes[1]);
    node_start(&cluster->nodes[1]);
    (void)cluster_settle(cluster);
    expect_output(&cluster->shell, "cairn admin failover --to n2 >/dev/null", "");
    assert_first_replies(cluster, &session, first);
}

static void a_write_with_a_bad_session_or_sequence_does_not_run(struct cluster *cluster)
{
    const struct session unknown = {"01234567-89ab-cdef-0123-456789abcdef"};
    const char *bad_sequences[] = {"0", "one", "-1", "1x", "18446744073709551617"};
    struct caller caller;

    connect_to(&caller, start_open_to_all(cluster, 1));
    struct session session = open_session(&caller);
    assert_code(create_in_session(&caller, &unknown, "1", "/file"), "UNKNOWN_SESSION");
    assert_code(create_in_session(&caller, &(struct session){"no uuid"}, "1", "/file"),
                "INVALID_ARGUMENT");
    for (size_t i = 0; i < COUNT_OF(bad_sequences); i++)
        assert_code(create_in_session(&caller, &session, bad_sequences[i], "/file"),
                    "INVALID_ARGUMENT");
    caller_close(&caller);
    assert_stat(cluster->client, "/file", CAIRN_NOT_FOUND);
}

static void a_standby_names_the_active(struct cluster *cluster)
{
    struct node *active = start_open_to_all(cluster, 3);
    struct caller caller;

    connect_to(&caller, node_next(active));
    struct answer *answer =
        caller_call(&caller, PATH_OF(CREATE), create_request(&caller, LITERAL("/a")));
    assert_status(answer, GRPC_STATUS_UNAVAILABLE);
    assert_code(answer, "NOT_ACTIVE");
    assert_bytes(rpc_status_trailer(&answer->status, TRAILER_ACTIVE), active->client_port.address);
    caller_close(&caller);
}

static void names_with_nul_or_invalid_utf8_are_refused_and_not_cut_short(struct cluster *cluster)
{
    const struct bytes paths[] = {
        LITERAL("/a\0b"),          LITERAL("/a\0"),       LITERAL("/a\xff"),
        LITERAL("/a\xc3"),         LITERAL("/a\xc0\xaf"), /* An overlong slash. */
        LITERAL("/a\xed\xa0\x80"),                        /* A surrogate. */
    };
    struct caller caller;

    connect_to(&caller, start_open_to_all(cluster, 1));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_code(caller_call(&caller, PATH_OF(CREATE), create_request(&caller, paths[i])),
                    "INVALID_PATH");
    caller_close(&caller);
    expect_output(&cluster->shell, "cairn fs find /", "/\n");
}

static void every_method_refuses_a_malformed_request(struct cluster *cluster)
{
    struct caller caller;

    connect_to(&caller, start_open_to_all(cluster, 1));
    for (size_t i = 0; i < method_count; i++)
        assert_status(caller_call(&caller, methods[i].path, LITERAL("\x0a\x7f")),
                      GRPC_STATUS_INVALID_ARGUMENT);
    assert_status(caller_call(&caller, "/" NAMESPACE_SERVICE "/Unknown", LITERAL("")),
                  GRPC_STATUS_UNIMPLEMENTED);
    caller_close(&caller);
}

/* The stream */

/* A batch is its requests one after another. */
static void add_mkdirs(struct buffer *batch, size_t count, const char *path)
{
    Pb__MkdirRequest mkdir = PB__MKDIR_REQUEST__INIT;
    Pb__Request request = PB__REQUEST__INIT;

    mkdir.path = string_to_pb(path);
    request.operation_case = PB__REQUEST__OPERATION_MKDIR;
    request.mkdir = &mkdir;
    for (request.id = 0; request.id < count; request.id++)
        message_pack_field(batch, 1, &request.base);
}

/* Frees `batch`. */
static void assert_batch_ends_stream(struct caller *caller, struct buffer *batch)
{
    struct answer *answer = caller_open_stream(caller, STREAM_METHOD);

    rpc_stream_send(answer->stream, buffer_bytes(batch));
    buffer_free(batch);
    grpc_status_code code = answer_await(answer)->status.code;
    assert_true(code == GRPC_STATUS_INVALID_ARGUMENT || code == GRPC_STATUS_RESOURCE_EXHAUSTED);
    assert_true(answer->status.message.size > 0);
    assert_int_equal(answer->message_count, 0);
    rpc_stream_close(answer->stream);
}

static void no_part_of_a_malformed_or_oversized_batch_runs(struct cluster *cluster)
{
    struct buffer batch = {0};
    struct caller caller;

    connect_to(&caller, start_open_to_all(cluster, 1));
    add_mkdirs(&batch, 2, "/cut-short");
    batch.size--;
    assert_batch_ends_stream(&caller, &batch);

    add_mkdirs(&batch, BATCH_MAX_REQUESTS + 1, "/too-many");
    assert_batch_ends_stream(&caller, &batch);

    char *long_path = must_format("/%01000d", 0);
    add_mkdirs(&batch, 1, "/too-large");
    while (batch.size <= BATCH_MAX_BYTES)
        add_mkdirs(&batch, 1, long_path);
    free(long_path);
    assert_batch_ends_stream(&caller, &batch);

    caller_close(&caller);
    expect_output(&cluster->shell, "cairn fs find /", "/\n");
}

static const Pb__Reply *only_reply(struct answer *answer, struct bytes batch)
{
    (void)answer_converse(answer, batch);
    const Pb__Replies *replies = answer_unpack(answer, &pb__replies__descriptor);
    assert_int_equal(replies->n_replies, 1);
    return replies->replies[0];
}

static void an_unknown_operation_is_refused_and_the_stream_goes_on(struct cluster *cluster)
{
    /* One request, with id 7 and an empty message in field 1000. */
    const struct bytes from_the_future = LITERAL("\x0a\x05\x08\x07\xc2\x3e\x00");
    struct buffer batch = {0};
    struct caller caller;

    connect_to(&caller, start_open_to_all(cluster, 1));
    struct answer *answer = caller_open_stream(&caller, STREAM_METHOD);
    const Pb__Reply *reply = only_reply(answer, from_the_future);
    assert_int_equal(reply->id, 7);
    assert_int_equal(reply->result_case, PB__REPLY__RESULT_ERROR);
    assert_int_equal(reply->error->code, PB__CODE__UNSUPPORTED);

    add_mkdirs(&batch, 1, "/a");
    assert_int_equal(only_reply(answer, buffer_bytes(&batch))->result_case,
                     PB__REPLY__RESULT_WRITTEN);
    buffer_free(&batch);
    rpc_stream_close(answer->stream);
    caller_close(&caller);
}

/* Another implementation of gRPC */

static void grpcurl_needs_no_schema(struct cluster *cluster)
{
    process_start(&cluster->command, (const char *[]){"grpcurl", "-version", NULL});
    if (process_wait(&cluster->command) != 0) {
        print_message("grpcurl is not on the PATH\n");
        skip();
    }
    assert_int_equal(setenv("ACTIVE", start_open_to_all(cluster, 3)->client_port.address, true), 0);

    expect_output(&cluster->shell, "grpcurl -plaintext $ACTIVE list",
                  "cairn.v1.Admin\n"
                  "cairn.v1.Feed\n"
                  "cairn.v1.Namespace\n"
                  "cairn.v1.Storage\n"
                  "grpc.health.v1.Health\n"
                  "grpc.reflection.v1.ServerReflection\n"
                  "grpc.reflection.v1alpha.ServerReflection\n");
    expect_output(
        &cluster->shell,
        "call() { grpcurl -plaintext -H 'cairn-user: ada' -d \"$2\" $ACTIVE $1; }\n"
        "call cairn.v1.Namespace/Mkdir '{\"path\": \"/a\"}' | grep -o txid\n"
        "call cairn.v1.Namespace/Stat '{\"path\": \"/a\"}' | grep -oE 'DIRECTORY|ada'\n"
        "call cairn.v1.Namespace/Stream '{\"requests\": {\"mkdir\": {\"path\": \"/b\"}}}' |\n"
        "    grep -o written\n"
        "call grpc.health.v1.Health/Check '{}' | grep -o '[A-Z_]*SERVING'",
        "txid\nDIRECTORY\nada\nwritten\nSERVING\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_write_sent_again_gets_its_first_reply_whatever_came_between),
        CLUSTER_TEST(a_write_with_a_bad_session_or_sequence_does_not_run),
        CLUSTER_TEST(a_standby_names_the_active),
        CLUSTER_TEST(names_with_nul_or_invalid_utf8_are_refused_and_not_cut_short),
        CLUSTER_TEST(every_method_refuses_a_malformed_request),
        CLUSTER_TEST(no_part_of_a_malformed_or_oversized_batch_runs),
        CLUSTER_TEST(an_unknown_operation_is_refused_and_the_stream_goes_on),
        CLUSTER_TEST(grpcurl_needs_no_schema),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
