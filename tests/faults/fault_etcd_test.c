/* The lock in etcd, while etcd itself fails; and the fence command. */
#include <stdlib.h>

#include "tests/faults/blows.h"
#include "tests/faults/etcd.h"

static struct etcd_cluster etcd;

static int teardown(void **state)
{
    (void)ordeal_teardown(state);
    etcd_dispose(&etcd);
    return 0;
}

static struct node *start_with_etcd(struct ordeal *ordeal, size_t member_count)
{
    etcd_start(&etcd, "127.0.0.1", member_count);
    etcd_serve(&etcd, &ordeal->cluster);
    (void)ordeal_start(ordeal, 3);
    return etcd_await_lock(&etcd, &ordeal->cluster);
}

static bool has_logged(const struct node *node, const char *words)
{
    char *log = process_read_log(&node->controller);
    bool is_there = strstr(log, words) != NULL;

    free(log);
    return is_there;
}

/* Returns the new active, with the old one still as the blow left it. */
static struct node *strike_active(struct ordeal *ordeal, blow_fn *blow)
{
    struct node *active = cluster_settle(&ordeal->cluster);
    uint64_t epoch = node_status(active).epoch;

    blow(active);
    return ordeal_await_failover(ordeal, epoch);
}

static void the_lock_follows_the_active(struct ordeal *ordeal)
{
    blow_fn *const blows[] = {kill_server, hand_over, freeze_node, node_kill, stop_server};

    (void)start_with_etcd(ordeal, 1);
    for (size_t i = 0; i < COUNT_OF(blows); i++) {
        (void)strike_active(ordeal, blows[i]);
        (void)etcd_await_lock(&etcd, &ordeal->cluster);
        revive_all(&ordeal->cluster);
    }
}

static void a_server_stands_only_once_its_controller_has_the_lock(struct ordeal *ordeal)
{
    struct cluster *cluster = &ordeal->cluster;
    char settings[4 * PATH_MAX];

    /* So that a busy machine is not taken for a failure of etcd. */
    cluster->settings = LONG_LEASE;
    etcd_start(&etcd, "127.0.0.1", 1);
    etcd_serve(&etcd, cluster);
    (void)snprintf(settings, sizeof settings, "%stimeout = 10s\n", cluster->settings);
    cluster->settings = settings;
    (void)ordeal_start(ordeal, 3);
    (void)etcd_await_lock(&etcd, cluster);

    (void)strike_active(ordeal, kill_server);
    must_run("awk 'FNR == 1 || /no longer holds/ { may = 0 }\n"
             "     /: holds the lock|quorum decides/ { may = 1 }\n"
             "     /stands for election/ { if (may) stood++; else jumped++ }\n"
             "     END { exit !stood || jumped }' '%s'/n?-controller.log",
             cluster->shell.dir);
    revive_all(cluster);
    cluster->settings = "";
}

/* As if a controller had frozen in its turn. No lease will ever clear the key. */
static void a_turn_that_never_ends_is_taken_over(struct ordeal *ordeal)
{
    struct node *old = start_with_etcd(ordeal, 1);

    process_kill(&old->controller);
    assert_true(etcd_run(&etcd, &ordeal->cluster, "etcdctl put \"$KEY\" 'n9 standing 99' >out"));
    (void)strike_active(ordeal, freeze_server);
    (void)etcd_await_lock(&etcd, &ordeal->cluster);
    revive_all(&ordeal->cluster);
}

static void assert_failover_needs_no_etcd(struct ordeal *ordeal)
{
    FOR_EACH_NODE (node, &ordeal->cluster)
        AWAIT(has_logged(node, "so the quorum decides"));
    (void)strike_active(ordeal, kill_server);
    revive_all(&ordeal->cluster);
}

static void the_quorum_decides_while_etcd_is_dead_or_frozen(struct ordeal *ordeal)
{
    void (*const harms[])(struct process *) = {process_freeze, process_kill};

    (void)start_with_etcd(ordeal, 1);
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        harms[i](&etcd.members[0].process);
        assert_failover_needs_no_etcd(ordeal);
        etcd_revive(&etcd);
        (void)etcd_await_lock(&etcd, &ordeal->cluster);
    }
}

static void other_endpoints_serve_until_etcd_has_no_leader(struct ordeal *ordeal)
{
    (void)start_with_etcd(ordeal, 3);
    process_kill(&etcd.members[0].process);
    (void)strike_active(ordeal, kill_server);
    revive_all(&ordeal->cluster);
    (void)etcd_await_lock(&etcd, &ordeal->cluster);

    process_kill(&etcd.members[1].process);
    assert_failover_needs_no_etcd(ordeal);
}

static void the_quorum_decides_while_etcd_is_full(struct ordeal *ordeal)
{
    (void)start_with_etcd(ordeal, 1);
    assert_true(etcd_run(&etcd, NULL,
                         "for i in {1..20}; do\n"
                         "  printf %1000000s | etcdctl put ballast &>out || break\n"
                         "done\n"
                         "grep -q 'space exceeded' out"));
    struct node *active = strike_active(ordeal, kill_server);
    AWAIT(has_logged(active, "so the quorum decides"));
    revive_all(&ordeal->cluster);
}

/* An etcd whose leader has stalled does this to leases that it has just confirmed. */
static void a_revoked_lease_deposes_nobody(struct ordeal *ordeal)
{
    ordeal->cluster.settings = LONG_LEASE;
    struct node *active = start_with_etcd(ordeal, 1);
    uint64_t epoch = node_status(active).epoch;
    const char *const losses[] = {
        "etcdctl lease list | tail -n +2 | xargs -n 1 etcdctl lease revoke &>out || "
        "grep -q revoked out",
        "etcdctl del \"$KEY\" >out",
    };

    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        assert_true(etcd_run(&etcd, &ordeal->cluster, losses[i]));
        (void)etcd_await_lock(&etcd, &ordeal->cluster);
        ordeal_await_service(ordeal);
    }
    assert_no_failover(active, epoch);
}

static void assert_etcd_is_not_used(struct ordeal *ordeal, const char *ca, const char *identity)
{
    etcd_start(&etcd, "127.0.0.1", 1);
    etcd_serve_as(&etcd, &ordeal->cluster, ca, identity);
    (void)ordeal_start(ordeal, 3);
    assert_failover_needs_no_etcd(ordeal);
    assert_true(etcd_run(&etcd, NULL, "etcdctl get --prefix '' >out; [[ ! -s out ]]"));
}

static void an_etcd_of_another_ca_is_not_trusted(struct ordeal *ordeal)
{
    assert_etcd_is_not_used(ordeal, "stranger", "client");
}

static void an_etcd_that_refuses_the_certificate_is_gone_without(struct ordeal *ordeal)
{
    assert_etcd_is_not_used(ordeal, "ca", "stranger");
}

/* The command cannot end before the test lets it. $CAIRN_CONFIG is in the cluster's directory. */
static void the_fence_command_runs_after_a_crash_and_holds_nothing_up(struct ordeal *ordeal)
{
    struct cluster *cluster = &ordeal->cluster;

    cluster->settings = LONG_LEASE
        "fence_timeout = 10min\n"
        "fence_command = cd \"${CAIRN_CONFIG%/*}\" && echo $CAIRN_FENCE_NODE $CAIRN_FENCE_CAUSE "
        ">>fenced && until [ -e go ]; do sleep 0.1; done; exit 3\n";
    (void)ordeal_start(ordeal, 3);
    struct node *old = strike_active(ordeal, hand_over);
    struct node *active = strike_active(ordeal, kill_server);

    must_run("touch '%s/go'", cluster->shell.dir);
    AWAIT(has_logged(active, "failed with status 3"));
    revive_all(cluster);
    process_kill(&active->controller);
    revive_all(cluster);
    (void)cluster_settle(cluster);
    ordeal_await_service(ordeal);
    must_run("diff '%s/fenced' - <<<'%s exit'", cluster->shell.dir, old->id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST_WITH(the_lock_follows_the_active, teardown),
        ORDEAL_TEST_WITH(a_server_stands_only_once_its_controller_has_the_lock, teardown),
        ORDEAL_TEST_WITH(a_turn_that_never_ends_is_taken_over, teardown),
        ORDEAL_TEST_WITH(the_quorum_decides_while_etcd_is_dead_or_frozen, teardown),
        ORDEAL_TEST_WITH(other_endpoints_serve_until_etcd_has_no_leader, teardown),
        ORDEAL_TEST_WITH(the_quorum_decides_while_etcd_is_full, teardown),
        ORDEAL_TEST_WITH(a_revoked_lease_deposes_nobody, teardown),
        ORDEAL_TEST_WITH(an_etcd_of_another_ca_is_not_trusted, teardown),
        ORDEAL_TEST_WITH(an_etcd_that_refuses_the_certificate_is_gone_without, teardown),
        ORDEAL_TEST(the_fence_command_runs_after_a_crash_and_holds_nothing_up),
    };

    ordeal_prepare();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
