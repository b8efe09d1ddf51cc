/* `cairn admin backup` and `restore`, with real servers. */
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/cluster/local_tree.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64K\n"
#define FUNCTIONS                                                                            \
    "list() { cairn fs find / --json | sort; }\n"                                            \
    "restore() { cairn admin restore backup --config cluster.ini --node n1 \"$@\"; }\n"      \
    "fact() { sed -E 's/.*\"'$1'\":([0-9]*).*/\\1/'; }\n"                                    \
    "covered() { cairn admin restore backup --check --json | fact last_txid; }\n"            \
    "changes() { for file in backup/log/*; do cairn admin dump $file; done; }\n"             \
    "churn() { for part in {1..4}; do\n"                                                     \
    "  printf '{\"op\":\"mkdir\",\"path\":\"/%s\"}\\n' $1-of-some-length-$part-{1..500} |\n" \
    "    cairn fs batch - >/dev/null\n"                                                      \
    "done; cairn admin checkpoint >/dev/null; }\n"                                           \
    "await() { until eval \"$1\"; do test $SECONDS -lt 30; sleep 0.02; done; }\n"

static void run(struct cluster *cluster, const char *line, const char *output)
{
    char *script = must_format("eval \"$FUNCTIONS\"; %s", line);

    expect_output(&cluster->shell, script, output);
    free(script);
}

static void refuse(struct cluster *cluster, const char *line, const char *message)
{
    char *script = must_format("eval \"$FUNCTIONS\"; %s", line);

    expect_failure(&cluster->shell, script, 1, message);
    free(script);
}

/* Leaves only n1 running, which is enough for reads. */
static void restore(struct cluster *cluster, const char *options)
{
    char *line = must_format("rm -rf n?; restore --json %s >restored", options);

    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    run(cluster, line, "");
    node_start(cluster->nodes);
    free(line);
}

static void start_following(struct cluster *cluster)
{
    char *directory = must_format("%s/backup", cluster->shell.dir);

    process_start(&cluster->command,
                  (const char *[]){"cairn", "admin", "backup", directory, "--follow", NULL});
    free(directory);
}

static uint64_t read_number(const struct cluster *cluster, const char *name)
{
    char *path = must_format("%s/%s", cluster->shell.dir, name);
    FILE *file = fopen(path, "re");
    char line[32];

    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    assert_int_equal(fclose(file), 0);
    free(path);
    return strtoull(line, NULL, 10);
}

static size_t count_subscriptions(struct cluster *cluster)
{
    struct cairn_subscriptions *found = NULL;

    must_call(cluster->client, list_subscriptions, &found, NULL);
    size_t count = found->count;
    cairn_free(found);
    return count;
}

static void a_restore_to_just_before_a_purge_gives_the_tree_back(struct cluster *cluster)
{
    local_tree_choose(cluster, 3000);
    (void)cluster_start(cluster, 1);
    run(cluster,
        "cairn admin backup backup >/dev/null\n"
        "cairn fs load \"$TREE\" \"$TREE\" >/dev/null; list >before\n"
        "victim=$(cairn fs find \"$TREE\" -type d | sed -n 2p)\n"
        "cairn fs rm -r --purge \"$victim\"; list >after; test $(wc -l <after) -lt $(wc -l "
        "<before)\n"
        "cairn admin backup backup >/dev/null\n"
        "cairn admin backup backup --new-image >/dev/null\n"
        "changes >changes; grep '\"change\":\"delete\"' changes >purge\n"
        "cairn admin dump $(ls backup/images/* | tail -1) | cut -d, -f1 | sort |\n"
        "  diff - <(cut -d, -f1 after | sort)",
        "");

    restore(cluster, "--to-txid $(($(fact txid <purge) - 1))");
    run(cluster, "list | diff before -", "");
    restore(cluster, "--to-time @$(echo $(($(fact time_ms <purge) - 1)) | sed 's/...$/.&/')");
    run(cluster, "list | diff before -", "");
    restore(cluster, "--to-time @$(fact time_ms <purge | sed 's/...$/.&/')");
    run(cluster, "list | diff after -", "");

    /* A batch ends with its replies, so a create that another follows at once is inside one. */
    run(cluster,
        "grep '\"change\":\"create\"' changes | fact txid >creates\n"
        "awk 'NR > 100 && $1 == last + 1 && !found++ { print last } { last = $1 }' creates >inside",
        "");
    restore(cluster, "--to-txid $(cat inside)");
    run(cluster,
        "count=$((1 + $(awk \"\\$1 <= $(cat inside)\" creates | wc -l)))\n"
        "echo $(($(list | wc -l) - count)) $(($(cairn fs du / | awk '{ print $2 + $4 }') - count))",
        "0 0\n");
    cluster_verify(cluster);

    restore(cluster, "");
    run(cluster,
        "list | diff after -; cairn fs mkdir /new\n"
        "test $(fact base_txid <restored) -gt $(fact txid <purge)",
        "");
    refuse(cluster, "restore", "a new cluster needs it empty");
    refuse(cluster, "cairn admin backup backup", "a backup of another cluster");
    refuse(cluster, "restore --to-txid 1", "it covers txids");
    refuse(cluster, "restore --to-time 2200-01-01", "does not cover that point");
}

static void a_backup_with_any_bad_file_is_refused_by_name(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    run(cluster,
        "for name in a b; do\n"
        "  cairn fs mkdir /$name; cairn admin backup backup --new-image >/dev/null\n"
        "  cairn fs mkdir /$name/more; cairn admin backup backup >/dev/null\n"
        "done",
        "");
    refuse(cluster, "cairn admin backup other --user nobody", "superuser");
    refuse(cluster, "cairn admin backup n1", "and no backup's manifest");
    refuse(cluster, "touch backup/log/notes; cairn admin backup backup", "holds \"notes\"");
    run(cluster, "rm backup/log/notes; cp -r backup whole", "");
    refuse(cluster, "rm $(ls backup/log/* | tail -1); cairn admin backup backup",
           ".log is missing");

    node_kill(cluster->nodes);
    run(cluster,
        "rm -r n1; RANDOM=1\n"
        "cut_short() { truncate -s -1 $1; }\n"
        "flip() {\n"
        "  at=$((RANDOM % $(stat -c %s $1))); byte=$(od -An -tu1 -j$at -N1 $1)\n"
        "  printf \"\\\\$(printf %o $((byte ^ 1)))\" | dd of=$1 bs=1 seek=$at conv=notrunc "
        "status=none\n"
        "}\n"
        "for file in $(cd whole; find * -type f); do\n"
        "  for harm in rm cut_short flip; do\n"
        "    rm -r backup; cp -r whole backup; $harm backup/$file\n"
        "    restore 2>said && echo \"$harm $file was restored\"\n"
        "    grep -q \"backup/$file is\" said; test ! -e n1; dirname $file\n"
        "  done\n"
        "done | sort -u\n"
        "rm -r backup; cp -r whole backup; flip $(ls backup/images/* | tail -1)\n"
        "cairn admin restore backup --check 2>&1 | grep -c 'image is damaged' || :\n"
        "cairn admin salvage backup --config cluster.ini --node n1 &>said",
        ".\nimages\nlog\n1\n");
    node_start(cluster->nodes);
    assert_stat(cluster->client, "/b/more", CAIRN_OK);
}

static void following_outlasts_failovers_checkpoints_and_its_own_kills(struct cluster *cluster)
{
    struct node *nodes = cluster->nodes;

    cluster->settings = SMALL_SEGMENTS;
    struct node *active = cluster_start(cluster, 3);
    start_following(cluster);
    run(cluster, "await 'covered &>/dev/null'", "");
    refuse(cluster, "cairn admin backup backup", "another backup is running");
    assert_int_equal(count_subscriptions(cluster), 1);

    process_kill(&active->server);
    run(cluster, "cairn fs mkdir /after-a-kill", "");
    node_start(active);
    (void)cluster_settle(cluster);
    run(cluster, "churn a; cairn admin failover >/dev/null", "");

    /* Nothing but its subscription now keeps the log that it has yet to read. */
    process_kill(&cluster->command);
    run(cluster,
        "covered >reached; churn stored\n"
        "await '(($(grep -la stored-of n?/store.mdb | wc -l) == 3))'; churn c",
        "");
    FOR_EACH_NODE (node, cluster)
        assert_in_range(node_status(node).first_log_txid, 1, 1 + read_number(cluster, "reached"));
    start_following(cluster);
    run(cluster, "churn d", "");
    process_kill(&cluster->command);
    start_following(cluster);
    run(cluster,
        "txid=$(cairn fs mkdir /last --json | fact txid); list >listing\n"
        "await '(($(covered) >= txid))'",
        "");
    process_stop(&cluster->command);
    run(cluster, "cairn admin restore backup --check | wc -l; ls backup/images | wc -l", "2\n1\n");

    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    run(cluster, "mv n3 stale", "");
    restore(cluster, "");
    run(cluster, "mv stale n3", "");
    node_start(&nodes[1]);
    run(cluster, "list | diff listing -; cairn fs mkdir /new", "");
    assert_int_equal(count_subscriptions(cluster), 0);
    node_start(&nodes[2]);
    run(cluster, "await \"grep -q 'formatted as different clusters' n3-server.log\"", "");
    assert_true(node_status(&nodes[2]).last_log_txid < UINT32_MAX);
}

static void an_expired_log_leaves_a_gap_that_is_told(struct cluster *cluster)
{
    cluster->settings = SMALL_SEGMENTS;
    struct node *node = cluster_start(cluster, 1);
    run(cluster,
        "cairn fs mkdir /early; cairn admin backup backup >/dev/null; covered >early\n"
        "churn a; churn b",
        "");
    assert_int_equal(count_subscriptions(cluster), 0);
    AWAIT(node_status(node).first_log_txid > 1 + read_number(cluster, "early"));
    node_kill(node); /* It has that log in memory still. */
    node_start(node);
    expect_failure(&cluster->shell, "cairn admin backup backup", 0, "leaving a gap");
    run(cluster, "list >listing", "");
    refuse(cluster, "restore --to-txid $(($(cat early) + 1))", "after a gap");
    restore(cluster, "--to-txid $(cat early)");
    run(cluster, "cairn fs ls /", "early\n");
    restore(cluster, "");
    run(cluster, "list | diff listing -", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_restore_to_just_before_a_purge_gives_the_tree_back),
        CLUSTER_TEST(a_backup_with_any_bad_file_is_refused_by_name),
        CLUSTER_TEST(following_outlasts_failovers_checkpoints_and_its_own_kills),
        CLUSTER_TEST(an_expired_log_leaves_a_gap_that_is_told),
    };

    CHECK(setenv("FUNCTIONS", FUNCTIONS, true) == 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
