/* A whole directory tree, through the command line. */
#include <stdlib.h>

#include "tests/cluster/local_tree.h"

#define GENERATED_ENTRIES 20000

static void assert_tree_is_served(struct cluster *cluster)
{
    expect_output(&cluster->shell,
                  "cairn fs find \"$TREE\" | LC_ALL=C sort | diff paths - | head\n"
                  "cairn fs du \"$TREE\" | awk 'END { print $1, $2, $4 }' | diff totals -",
                  "");
}

/* Freezes the load once it is under way, so that it cannot finish before the kill. */
static void load_while_killing(struct node *active)
{
    struct cluster *cluster = active->cluster;
    const char *tree = getenv("TREE");
    uint64_t under_way = node_status(active).applied_txid + 100;

    process_start(&cluster->command, (const char *[]){"cairn", "fs", "load", tree, tree, NULL});
    AWAIT(node_status(active).last_log_txid >= under_way);
    process_freeze(&cluster->command);
    process_kill(&active->server);
    process_thaw(&cluster->command);
    assert_int_equal(process_wait(&cluster->command), 0);
}

static void a_loaded_tree_outlasts_kills_checkpoints_and_a_rebuild(struct cluster *cluster)
{
    local_tree_choose(cluster, GENERATED_ENTRIES);
    struct node *first_active = cluster_start(cluster, 3);

    load_while_killing(first_active);
    assert_tree_is_served(cluster);

    node_start(first_active);
    (void)cluster_settle(cluster);
    expect_output(&cluster->shell, "cairn admin checkpoint >/dev/null", "");
    assert_tree_is_served(cluster);

    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    assert_tree_is_served(cluster);

    (void)cluster_settle(cluster);
    node_kill(&cluster->nodes[1]);
    node_wipe(&cluster->nodes[1]);
    node_start(&cluster->nodes[1]);
    cluster_verify(cluster);
    expect_output(&cluster->shell, "cairn admin failover --to n2 >/dev/null", "");
    assert_ptr_equal(cluster_await_active(cluster), &cluster->nodes[1]);
    assert_tree_is_served(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_loaded_tree_outlasts_kills_checkpoints_and_a_rebuild),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
