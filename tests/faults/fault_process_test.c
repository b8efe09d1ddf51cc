/* Processes that are killed, frozen, or asked to hand over. */
#include "tests/faults/blows.h"

#define ROUNDS 3
#define MANY_LEASES_MS 10000

static void strike_actives(struct ordeal *ordeal, size_t node_count, blow_fn *blow)
{
    (void)ordeal_start(ordeal, node_count);
    for (int round = 0; round < ROUNDS; round++) {
        struct node *active = cluster_settle(&ordeal->cluster);
        uint64_t epoch = node_status(active).epoch;

        blow(active);
        (void)ordeal_await_failover(ordeal, epoch);
        revive_all(&ordeal->cluster);
    }
}

static void killing_the_actives_server_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 3, kill_server);
}

/* Nobody is left to say that it has gone, so the others must go on without being told. */
static void kill_and_write(struct node *node)
{
    struct cairn *client = cluster_open_client(node->cluster, MANY_LEASES_MS);

    node_kill(node);
    must_mkdir(client, "/afterwards");
    cairn_close(client);
}

static void killing_the_actives_server_and_controller_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 3, kill_and_write);
}

static void killing_every_node_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 3, restart_all);
}

static void killing_a_lone_node_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 1, restart_all);
}

static void kill_with_next(struct node *node)
{
    node_kill(node);
    node_kill(node_next(node));
}

static void killing_two_of_five_nodes_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 5, kill_with_next);
}

static void a_frozen_active_serves_nothing_stale_when_it_wakes(struct ordeal *ordeal)
{
    strike_actives(ordeal, 3, freeze_server);
}

static void a_planned_handover_loses_nothing(struct ordeal *ordeal)
{
    strike_actives(ordeal, 3, hand_over);
}

static void killing_every_controller_causes_no_failover(struct ordeal *ordeal)
{
    ordeal->cluster.settings = LONG_LEASE;
    struct node *active = ordeal_start(ordeal, 3);
    uint64_t epoch = node_status(active).epoch;

    FOR_EACH_NODE (node, &ordeal->cluster) {
        process_kill(&node->controller);
        ordeal_await_service(ordeal);
    }
    revive_all(&ordeal->cluster);
    assert_no_failover(active, epoch);

    kill_server(active);
    (void)ordeal_await_failover(ordeal, epoch);
    revive_all(&ordeal->cluster);
}

static void a_standby_that_fell_behind_serves_nothing_stale(struct ordeal *ordeal)
{
    blow_fn *const blows[] = {freeze_server, kill_server, freeze_node, node_kill};

    (void)ordeal_start(ordeal, 3);
    for (size_t i = 0; i < COUNT_OF(blows); i++) {
        blows[i](node_next(cluster_settle(&ordeal->cluster)));
        ordeal_await_service(ordeal);
        revive_all(&ordeal->cluster);
        ordeal_await_service(ordeal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST(killing_the_actives_server_loses_nothing),
        ORDEAL_TEST(killing_the_actives_server_and_controller_loses_nothing),
        ORDEAL_TEST(killing_every_node_loses_nothing),
        ORDEAL_TEST(killing_a_lone_node_loses_nothing),
        ORDEAL_TEST(killing_two_of_five_nodes_loses_nothing),
        ORDEAL_TEST(a_frozen_active_serves_nothing_stale_when_it_wakes),
        ORDEAL_TEST(a_planned_handover_loses_nothing),
        ORDEAL_TEST(killing_every_controller_causes_no_failover),
        ORDEAL_TEST(a_standby_that_fell_behind_serves_nothing_stale),
    };

    ordeal_prepare();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
