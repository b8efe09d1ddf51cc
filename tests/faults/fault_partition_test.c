/* Networks that lose packets without a word. */
#include "tests/faults/blows.h"
#include "tests/faults/network.h"

static struct node *start_on_network(struct ordeal *ordeal, size_t node_count)
{
    network_host(&ordeal->cluster);
    return ordeal_start(ordeal, node_count);
}

/* Its readers go on asking it, before and after it learns that it has been replaced. */
static void assert_active_is_replaced(struct ordeal *ordeal, blow_fn *blow)
{
    struct node *old = start_on_network(ordeal, 3);
    uint64_t epoch = node_status(old).epoch;

    blow(old);
    assert_ptr_not_equal(ordeal_await_failover(ordeal, epoch), old);
    AWAIT(node_status(old).role != CAIRN_ACTIVE);
    ordeal_await_service(ordeal);
    revive_all(&ordeal->cluster);
}

static void an_isolated_active_is_replaced_and_serves_nothing_stale(struct ordeal *ordeal)
{
    assert_active_is_replaced(ordeal, isolate);
}

/* Neither it nor its controller can say that it has gone, and nothing can reach it to stop it. */
static void an_unplugged_active_is_replaced_without_its_help(struct ordeal *ordeal)
{
    assert_active_is_replaced(ordeal, network_unplug);
}

static void an_active_that_cannot_send_is_replaced(struct ordeal *ordeal)
{
    assert_active_is_replaced(ordeal, mute);
}

/* Its heartbeats still arrive for a time, and hold the others to their leases. */
static void an_active_that_cannot_receive_is_replaced(struct ordeal *ordeal)
{
    assert_active_is_replaced(ordeal, deafen);
}

static void an_active_that_can_be_dialled_but_cannot_dial_is_replaced(struct ordeal *ordeal)
{
    assert_active_is_replaced(ordeal, bar_dialling_out);
}

static void the_smaller_side_of_a_split_serves_nothing_stale(struct ordeal *ordeal)
{
    struct node *old = start_on_network(ordeal, 5);
    struct node *loyal = node_next(old);
    uint64_t epoch = node_status(old).epoch;

    for (struct node *other = node_next(loyal); other != old; other = node_next(other)) {
        network_cut(old, other);
        network_cut(loyal, other);
    }
    struct node *active = ordeal_await_failover(ordeal, epoch);
    assert_true(active != old && active != loyal);
    AWAIT(node_status(old).role != CAIRN_ACTIVE);
    revive_all(&ordeal->cluster);
}

static void nothing_is_acknowledged_while_every_node_is_alone(struct ordeal *ordeal)
{
    (void)start_on_network(ordeal, 3);
    FOR_EACH_NODE (node, &ordeal->cluster)
        network_cut(node, node_next(node));
    assert_no_service(&ordeal->cluster);
    revive_all(&ordeal->cluster);
}

static void await_campaigns(const struct node *node, int count)
{
    for (int i = 0; i < count; i++) {
        AWAIT(node_status(node).role == CAIRN_CANDIDATE);
        AWAIT(node_status(node).role != CAIRN_CANDIDATE);
    }
}

static void a_node_that_reaches_a_peer_but_not_the_active_forces_no_election(struct ordeal *ordeal)
{
    ordeal->cluster.settings = LONG_LEASE;
    struct node *active = start_on_network(ordeal, 3);
    struct node *outsider = node_next(active);
    uint64_t epoch = node_status(active).epoch;

    network_cut(active, outsider);
    await_campaigns(outsider, 2);
    ordeal_await_service(ordeal);
    revive_all(&ordeal->cluster);
    assert_no_failover(active, epoch);
}

/* Standbys send each other nothing, so only a ping can find out. TCP alone never would. */
static void a_silent_link_is_given_up_and_dialled_again(struct ordeal *ordeal)
{
    ordeal->cluster.settings = LONG_LEASE;
    struct node *standby = node_next(start_on_network(ordeal, 3));
    struct node *other = node_next(standby);

    AWAIT(network_is_connected(standby, other));
    network_cut(standby, other);
    AWAIT(!network_is_connected(standby, other) && !network_is_connected(other, standby));
    revive_all(&ordeal->cluster);

    uint64_t epoch = node_status(standby).epoch;
    kill_server(node_next(other));
    (void)ordeal_await_failover(ordeal, epoch);
    revive_all(&ordeal->cluster);
}

/* If the pause between attempts grew as gRPC's does by default, these would take minutes. */
static void a_dead_peer_is_dialled_without_backing_off_and_used_on_return(struct ordeal *ordeal)
{
    struct node *active = start_on_network(ordeal, 3);
    struct node *dead = node_next(active);

    network_count_dials(active, dead);
    node_kill(dead);
    AWAIT(network_has_counted(100));
    node_start(dead);
    node_kill(node_next(dead));
    ordeal_await_service(ordeal);
    revive_all(&ordeal->cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST(an_isolated_active_is_replaced_and_serves_nothing_stale),
        ORDEAL_TEST(an_unplugged_active_is_replaced_without_its_help),
        ORDEAL_TEST(an_active_that_cannot_send_is_replaced),
        ORDEAL_TEST(an_active_that_cannot_receive_is_replaced),
        ORDEAL_TEST(an_active_that_can_be_dialled_but_cannot_dial_is_replaced),
        ORDEAL_TEST(the_smaller_side_of_a_split_serves_nothing_stale),
        ORDEAL_TEST(nothing_is_acknowledged_while_every_node_is_alone),
        ORDEAL_TEST(a_node_that_reaches_a_peer_but_not_the_active_forces_no_election),
        ORDEAL_TEST(a_silent_link_is_given_up_and_dialled_again),
        ORDEAL_TEST(a_dead_peer_is_dialled_without_backing_off_and_used_on_return),
    };

    ordeal_prepare();
    if (!network_create("the tests of partitions"))
        return EXIT_SKIPPED;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
