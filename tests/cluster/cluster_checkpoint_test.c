/* Images: when they are written, and the nodes that are rebuilt from them. */
#include "tests/cluster/traffic.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64KiB\n"

/* Fills several small segments. */
static void write_files(struct cluster *cluster, const char *directory)
{
    struct traffic *traffic = traffic_start(cluster, directory);

    traffic_await(traffic, 5000);
    traffic_finish(traffic);
}

static void checkpoint(const struct node *node)
{
    struct cairn_report *report = NULL;
    struct cairn_error err;

    assert_ok(cairn_cluster_checkpoint(node->cluster->client, node->id, &report, &err), &err);
    cairn_free(report);
}

static void a_growing_log_is_checkpointed_and_truncated_under_load(struct cluster *cluster)
{
    cluster->settings = SMALL_SEGMENTS "log_size = 256KiB\n";
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    FOR_EACH_NODE (node, cluster)
        AWAIT(node_status(node).first_log_txid > 1000);
    traffic_finish(traffic);
    cluster_verify(cluster);
}

static void a_quiet_log_is_checkpointed_after_the_period(struct cluster *cluster)
{
    cluster->settings = "[checkpoint]\nperiod = 1s\n";
    (void)cluster_start(cluster, 3);
    must_mkdir(cluster->client, "/a");
    uint64_t txid = node_status(cluster_settle(cluster)).applied_txid;

    FOR_EACH_NODE (node, cluster)
        AWAIT(node_status(node).checkpoint_txid >= txid);
}

static void two_images_are_kept(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(
        &cluster->shell,
        "for i in 1 2 3 4; do cairn fs mkdir /$i; cairn admin checkpoint >/dev/null; done\n"
        "ls n1/images/*.image | wc -l",
        "2\n");
}

static void a_node_behind_the_truncated_log_is_sent_an_image(struct cluster *cluster)
{
    cluster->settings = SMALL_SEGMENTS;
    struct node *lagging = node_next(cluster_start(cluster, 3));
    struct node *others[] = {node_next(lagging), node_next(node_next(lagging))};
    const char *directories[] = {"/first", "/second"};

    must_mkdir(cluster->client, "/deleted");
    uint64_t reached = node_status(cluster_settle(cluster)).last_log_txid;
    node_kill(lagging);
    expect_output(&cluster->shell, "cairn fs rmdir /deleted", "");
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        write_files(cluster, directories[i]);
        checkpoint(others[0]);
        checkpoint(others[1]);
    }
    AWAIT(node_status(others[0]).first_log_txid > reached + 1);
    AWAIT(node_status(others[1]).first_log_txid > reached + 1);

    struct traffic *traffic = traffic_start(cluster, "/meanwhile");
    node_start(lagging);
    (void)cluster_settle(cluster);
    traffic_finish(traffic);
    cluster_verify(cluster);

    node_kill(lagging);
    node_start(lagging);
    cluster_verify(cluster);
}

/* With the wiped node's vote, the one that is behind would win and lose an acknowledged write. */
static void a_wiped_node_has_no_vote_until_it_is_rebuilt(struct cluster *cluster)
{
    struct node *active = cluster_start(cluster, 3);
    struct node *wiped = node_next(active);
    struct node *behind = node_next(wiped);

    node_kill(behind);
    must_mkdir(cluster->client, "/acknowledged");
    node_kill(wiped);
    node_kill(active);
    node_wipe(wiped);
    node_start(wiped);
    node_start(behind);
    assert_no_service(cluster);

    node_start(active);
    assert_stat(cluster->client, "/acknowledged", CAIRN_OK);
    cluster_verify(cluster);

    node_kill(active);
    must_mkdir(cluster->client, "/acknowledged/with-its-vote");
}

static void every_node_can_be_rebuilt_in_turn_under_load(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    struct traffic *traffic = traffic_start(cluster, "/t");

    FOR_EACH_NODE (node, cluster) {
        traffic_await(traffic, 1000);
        node_kill(node);
        node_wipe(node);
        node_start(node);
        (void)cluster_settle(cluster);
    }
    traffic_finish(traffic);
    cluster_verify(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_growing_log_is_checkpointed_and_truncated_under_load),
        CLUSTER_TEST(a_quiet_log_is_checkpointed_after_the_period),
        CLUSTER_TEST(two_images_are_kept),
        CLUSTER_TEST(a_node_behind_the_truncated_log_is_sent_an_image),
        CLUSTER_TEST(a_wiped_node_has_no_vote_until_it_is_rebuilt),
        CLUSTER_TEST(every_node_can_be_rebuilt_in_turn_under_load),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
