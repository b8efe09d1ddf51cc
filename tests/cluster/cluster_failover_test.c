/* Losing nodes, and handing over. */
#include "proto/protocol.h"
#include "tests/cluster/traffic.h"

#define SOME_FILES 1000

static void one_node_serves_alone_and_survives_kills(struct cluster *cluster)
{
    struct node *node = cluster_start(cluster, 1);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 3; round++) {
        traffic_await(traffic, SOME_FILES);
        node_kill(node);
        node_start(node);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void writes_take_effect_once_while_actives_are_killed(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 8; round++) {
        struct node *active = cluster_settle(cluster);

        process_kill(&active->server);
        traffic_await(traffic, SOME_FILES);
        node_start(active);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void losing_server_and_controller_together_fails_over(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 2; round++) {
        struct node *active = cluster_settle(cluster);

        node_kill(active);
        traffic_await(traffic, SOME_FILES);
        node_start(active);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void writes_take_effect_once_when_every_node_is_killed(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    traffic_await(traffic, SOME_FILES);
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    traffic_await(traffic, SOME_FILES);
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void five_nodes_survive_two_losses_but_not_three(struct cluster *cluster)
{
    (void)cluster_start(cluster, 5);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int loss = 0; loss < 2; loss++) {
        node_kill(cluster_await_active(cluster));
        traffic_await(traffic, SOME_FILES);
    }
    node_kill(cluster_await_active(cluster));
    assert_no_service(cluster);

    FOR_EACH_NODE (node, cluster)
        node_start(node);
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void an_active_without_a_majority_acknowledges_nothing(struct cluster *cluster)
{
    struct node *standby = node_next(cluster_start(cluster, 3));

    must_mkdir(cluster->client, "/before");
    node_kill(standby);
    node_kill(node_next(standby));
    assert_no_service(cluster);

    node_start(standby);
    must_mkdir(cluster->client, "/before/after");
}

static void a_standby_without_a_controller_still_votes(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);

    process_kill(&node_next(active)->controller);
    must_mkdir(cluster->client, "/before");
    process_kill(&cluster_settle(cluster)->server);
    must_mkdir(cluster->client, "/before/after");
}

/* The only node that may be elected is the one with no controller to tell it to stand. */
static void failover_works_when_the_longest_log_has_no_controller(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);
    struct node *ahead = node_next(active);
    struct node *behind = node_next(ahead);

    process_kill(&ahead->controller);
    node_kill(behind);
    must_mkdir(cluster->client, "/before");
    node_kill(active);
    node_start(behind);
    must_mkdir(cluster->client, "/before/after");
}

static void planned_failovers_give_clients_no_error(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 6; round++) {
        struct node *old = cluster_settle(cluster);
        const char *to = round % 2 == 0 ? node_next(old)->id : NULL;
        struct cairn_node_status *status = NULL;
        struct cairn_error err;

        assert_ok(cairn_cluster_failover(cluster->client, to, &status, &err), &err);
        assert_string_not_equal(status->active_id, old->id);
        if (to != NULL)
            assert_string_equal(status->active_id, to);
        cairn_free(status);
        traffic_await(traffic, SOME_FILES);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void a_handover_to_a_dead_node_fails_and_service_goes_on(struct cluster *cluster)
{
    struct node *dead = node_next(cluster_start(cluster, 3));
    struct traffic *traffic = traffic_start(cluster, "/t");
    struct cairn_node_status *status = NULL;
    struct cairn_error err;

    node_kill(dead);
    assert_int_not_equal(cairn_cluster_failover(cluster->client, dead->id, &status, &err),
                         CAIRN_OK);
    assert_contains(err.message, dead->id);
    traffic_await(traffic, SOME_FILES);
    traffic_finish(traffic);
}

static void actives_that_get_sigterm_under_load_exit_cleanly(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 3; round++) {
        struct node *active = cluster_settle(cluster);

        process_stop(&active->server);
        traffic_await(traffic, SOME_FILES);
        node_start(active);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static struct answer *start_call(struct caller *caller, Pb__Request__OperationCase operation,
                                 const ProtobufCMessage *request)
{
    return caller_start(caller, &(struct rpc_request){method_of(operation)->path,
                                                      caller_pack(caller, request),
                                                      .timeout_ms = PATIENCE_MS});
}

/* The calls wait in its socket, so they are among the first things that it sees on waking. */
static void a_replaced_active_that_wakes_reads_and_commits_nothing(struct cluster *cluster)
{
    struct node *old = cluster_start(cluster, 3);
    Pb__StatRequest stat = PB__STAT_REQUEST__INIT;
    Pb__MkdirRequest mkdir = PB__MKDIR_REQUEST__INIT;
    struct caller caller;

    stat.path = string_to_pb("/deleted");
    mkdir.path = string_to_pb("/deleted/stale");
    must_mkdir(cluster->client, "/deleted");
    caller_open(&caller, old->client_port.address);
    assert_status(start_call(&caller, PB__REQUEST__OPERATION_STAT, &stat.base), GRPC_STATUS_OK);

    process_freeze(&old->server);
    (void)cluster_await_active(cluster);
    expect_output(&cluster->shell, "cairn fs rmdir /deleted", "");
    struct answer *read = start_call(&caller, PB__REQUEST__OPERATION_STAT, &stat.base);
    struct answer *write = start_call(&caller, PB__REQUEST__OPERATION_MKDIR, &mkdir.base);
    caller_settle(&caller);
    process_thaw(&old->server);

    assert_status(read, GRPC_STATUS_UNAVAILABLE);
    assert_bytes(rpc_status_trailer(&read->status, TRAILER_CODE), "NOT_ACTIVE");
    assert_int_not_equal(answer_await(write)->status.code, GRPC_STATUS_OK);
    caller_close(&caller);
    assert_ptr_not_equal(cluster_settle(cluster), old);
    expect_output(&cluster->shell, "cairn fs find /", "/\n");
    cluster_verify(cluster);
}

static void writes_take_effect_once_while_hosts_freeze(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    for (int round = 0; round < 3; round++) {
        struct node *active = cluster_settle(cluster);

        process_freeze(&active->controller);
        process_freeze(&active->server);
        traffic_await(traffic, SOME_FILES);
        process_thaw(&active->server);
        process_thaw(&active->controller);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(one_node_serves_alone_and_survives_kills),
        CLUSTER_TEST(writes_take_effect_once_while_actives_are_killed),
        CLUSTER_TEST(losing_server_and_controller_together_fails_over),
        CLUSTER_TEST(writes_take_effect_once_when_every_node_is_killed),
        CLUSTER_TEST(five_nodes_survive_two_losses_but_not_three),
        CLUSTER_TEST(an_active_without_a_majority_acknowledges_nothing),
        CLUSTER_TEST(a_standby_without_a_controller_still_votes),
        CLUSTER_TEST(failover_works_when_the_longest_log_has_no_controller),
        CLUSTER_TEST(planned_failovers_give_clients_no_error),
        CLUSTER_TEST(a_handover_to_a_dead_node_fails_and_service_goes_on),
        CLUSTER_TEST(actives_that_get_sigterm_under_load_exit_cleanly),
        CLUSTER_TEST(a_replaced_active_that_wakes_reads_and_commits_nothing),
        CLUSTER_TEST(writes_take_effect_once_while_hosts_freeze),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
