/* Real clients against tight limits, with the audit log as the witness. */
#include <stdlib.h>

#include "proto/protocol.h"

#include "tests/cluster/cluster.h"
#include "tests/proto/caller.h"

#define RENAMES 8000

static struct cairn *open_as_alice(const struct cluster *cluster, uint64_t timeout_ms)
{
    struct cairn_options options = {
        .config = cluster->config, .user = "alice", .timeout_ms = timeout_ms};
    struct cairn_error err;
    struct cairn *client;

    assert_ok(cairn_open(&options, &client, &err), &err);
    return client;
}

static void count_failure(void *failures, const struct cairn_error *err,
                          const struct cairn_written *written)
{
    (void)written;
    *(size_t *)failures += err != NULL;
}

/* Each rename succeeds only if it runs once, and right after the one before. */
static void writes_keep_their_order_through_overload(struct cluster *cluster)
{
    struct cairn_statistics statistics;
    size_t failures = 0;

    cluster->settings = "[limits]\nin_flight_per_user = 64KiB\n[audit]\nrecord = changes\n";
    (void)cluster_start(cluster, 3);
    expect_output(&cluster->shell, "cairn fs chmod 777 /; cairn fs mkdir /0", "");
    struct cairn *client = open_as_alice(cluster, PATIENCE_MS);
    for (int i = 0; i < RENAMES; i++) {
        char *from = must_format("/%d", i);
        char *to = must_format("/%d", i + 1);
        cairn_rename_async(client,
                           &(struct cairn_rename_request){.source = from, .destination = to},
                           &failures, count_failure);
        free(from);
        free(to);
    }
    cairn_drain(client);
    cairn_get_statistics(client, &statistics);
    cairn_close(client);
    assert_int_equal(failures, 0);
    assert_true(statistics.resends > 0);

    cluster_stop(cluster);
    expect_output(&cluster->shell,
                  "cat n?/audit/*.jsonl | grep '\"user\":\"alice\"' >records\n"
                  "grep -c '\"Rename\".*\"result\":\"OK\"' records\n"
                  "grep -q '\"address\":\"127.0.0.1:.*in_flight_per_user' records",
                  "8000\n");
}

static struct answer *stat_as_alice(struct caller *caller)
{
    const struct rpc_header user = {HEADER_USER, bytes_of_string("alice")};
    Pb__StatRequest stat = PB__STAT_REQUEST__INIT;

    stat.path = string_to_pb("/");
    return answer_await(caller_start(
        caller, &(struct rpc_request){method_of(PB__REQUEST__OPERATION_STAT)->path,
                                      caller_pack(caller, &stat.base), &user, 1, PATIENCE_MS}));
}

static void one_connection_too_many_waits_for_its_turn(struct cluster *cluster)
{
    struct cairn_statistics statistics;
    struct cairn_inode *root;
    struct cairn_error err;
    struct caller caller;
    size_t failures = 0;

    cluster->settings = "[limits]\nconnections_per_user = 1\n";
    caller_open(&caller, cluster_start(cluster, 1)->client_port.address);
    expect_output(&cluster->shell, "cairn fs chmod 777 /", "");
    struct cairn *first = open_as_alice(cluster, PATIENCE_MS);
    struct cairn *patient = open_as_alice(cluster, PATIENCE_MS);
    struct cairn *hasty = open_as_alice(cluster, 1500);
    must_mkdir(first, "/first");
    cairn_mkdir_async(patient, &(struct cairn_mkdir_request){.path = "/patient"}, &failures,
                      count_failure);

    struct answer *refusal = stat_as_alice(&caller);
    assert_status(refusal, GRPC_STATUS_UNAVAILABLE);
    struct bytes delay = rpc_status_trailer(&refusal->status, "grpc-retry-pushback-ms");
    assert_int_equal(delay.size, 3);
    assert_in_range(strtoul((const char *)delay.data, NULL, 10), 200, 400);
    assert_int_equal(cairn_stat(hasty, &(struct cairn_stat_request){.path = "/"}, &root, &err),
                     CAIRN_UNAVAILABLE);
    assert_contains(err.message, "too many connections");
    expect_output(&cluster->shell, "cairn fs ls /", "first\n");

    cairn_get_statistics(patient, &statistics);
    assert_int_equal(statistics.outstanding, 1);
    cairn_close(hasty);
    cairn_close(first);
    cairn_close(patient);
    assert_int_equal(failures, 0);
    assert_stat(cluster->client, "/patient", CAIRN_OK);
    caller_close(&caller);
}

static void unused_streams_make_way_for_new_ones(struct cluster *cluster)
{
    struct answer *streams[3];
    struct caller caller;

    cluster->settings = "[limits]\nconnections = 2\n";
    caller_open(&caller, cluster_start(cluster, 1)->client_port.address);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = caller_open_stream(&caller, STREAM_METHOD);
    POLL_UNTIL(caller.loop, streams[0]->ended || streams[1]->ended || streams[2]->ended);
    expect_output(&cluster->shell, "cairn fs mkdir /superuser", "");
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        if (streams[i]->ended)
            assert_contains((const char *)streams[i]->status.message.data, "open and unused");
        rpc_stream_close(streams[i]->stream);
    }
    caller_close(&caller);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(writes_keep_their_order_through_overload),
        CLUSTER_TEST(one_connection_too_many_waits_for_its_turn),
        CLUSTER_TEST(unused_streams_make_way_for_new_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
