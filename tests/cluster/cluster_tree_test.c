/* A whole directory tree, through the command line. $CAIRN_TEST_TREE names a real one to use, such
 * as /usr, in place of a generated one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/random.h"
#include "tests/cluster/cluster.h"

#define GENERATED_ENTRIES 20000

/* Fills the directory `fd`, which it closes, with `count` entries at all depths. */
static void generate_tree(int fd, uint64_t count, uint64_t *seed) /* NOLINT(misc-no-recursion) */
{
    const char *stems[] = {"part", "with space", "größe", "12:30", ".hidden", "日本語"};

    assert_true(fd >= 0);
    while (count-- > 0) {
        uint64_t kind = random_below(seed, 20);
        char name[64];

        (void)snprintf(name, sizeof name, "%s-%u", stems[random_below(seed, COUNT_OF(stems))],
                       (unsigned)count);
        if (kind == 0) {
            uint64_t inside = random_below(seed, count / 2 + 1);

            assert_int_equal(mkdirat(fd, name, 0755), 0);
            generate_tree(openat(fd, name, O_DIRECTORY | O_CLOEXEC), inside, seed);
            count -= inside;
        } else if (kind == 1) {
            assert_int_equal(symlinkat("../nowhere", fd, name), 0);
        } else {
            int file = openat(fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

            assert_int_equal(ftruncate(file, (off_t)random_below(seed, MIB)), 0);
            close(file);
        }
    }
    close(fd);
}

/* Sets $TREE, and notes what find(1) sees there. */
static void choose_tree(struct cluster *cluster)
{
    const char *given = getenv("CAIRN_TEST_TREE");
    char *tree = given != NULL ? realpath(given, NULL) : must_format("%s/tree", cluster->shell.dir);
    uint64_t seed = 1;

    assert_non_null(tree);
    if (given == NULL) {
        assert_int_equal(mkdir(tree, 0755), 0);
        generate_tree(open(tree, O_DIRECTORY | O_CLOEXEC), GENERATED_ENTRIES, &seed);
    }
    assert_int_equal(setenv("TREE", tree, true), 0);
    free(tree);
    expect_output(
        &cluster->shell,
        "find \"$TREE\" | LC_ALL=C sort >paths\n"
        "find \"$TREE\" -printf '%y %s\\n' | awk '\n"
        "    $1 == \"f\" { bytes += $2 }\n"
        "    $1 == \"d\" { directories++ }\n"
        "    END { printf \"%.0f %d %d\\n\", bytes, NR - directories, directories }' >totals",
        "");
}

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
    choose_tree(cluster);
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
