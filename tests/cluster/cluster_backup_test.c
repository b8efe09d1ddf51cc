/* `cairn admin backup` and `restore`, with real servers. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/cluster/local_tree.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64K\n"
#define FUNCTIONS                                                                                  \
    "list() { cairn fs find / --json | sort; }\n"                                                  \
    "restore() { cairn admin restore backup --config cluster.ini --node n1 \"$@\"; }\n"            \
    "fact() { sed -E 's/.*\"'$1'\":([0-9]*).*/\\1/'; }\n"                                          \
    "covered() { cairn admin restore backup --check --json | fact last_txid; }\n"                  \
    "changes() { for file in backup/log/*; do cairn admin dump $file; done; }\n"                   \
    "churn() { for part in {1..4}; do\n"                                                           \
    "  printf '{\"op\":\"mkdir\",\"path\":\"/%s\"}\\n' $1-of-some-length-$part-{1..500} |\n"       \
    "    cairn fs batch - >/dev/null\n"                                                            \
    "done; cairn admin checkpoint >/dev/null; }\n"                                                 \
    "cut_short() { truncate -s -1 $1; }\n"                                                         \
    "flip() {\n"                                                                                   \
    "  at=$((RANDOM % $(stat -c %s $1))); byte=$(od -An -tu1 -j$at -N1 $1)\n"                      \
    "  printf \"\\\\$(printf %o $((byte ^ 1)))\" |\n"                                              \
    "    dd of=$1 bs=1 seek=$at conv=notrunc status=none\n"                                        \
    "}\n"                                                                                          \
    "harm() { rm -r backup; cp -r whole backup; for file in ${@:2}; do $1 backup/$file; done; }\n" \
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

static void start_backup(struct cluster *cluster, const char *option)
{
    char *directory = must_format("%s/backup", cluster->shell.dir);

    process_start(&cluster->command,
                  (const char *[]){"cairn", "admin", "backup", directory, option, NULL});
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

/* Leaves a backup, and a copy in `whole`, of an image with /a, a segment that makes /a/more, an
 * image with /b, and a segment that makes /b/more. `names` has what to call them. */
static void back_up_in_four_parts(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    run(cluster,
        "for name in a b; do\n"
        "  cairn fs mkdir /$name; cairn admin backup backup --new-image >/dev/null\n"
        "  echo \"${name}_image=$(cd backup; ls images/* | tail -1)\"\n"
        "  echo \"${name}_txid=$(cairn fs mkdir /$name/more --json | fact txid)\"\n"
        "  cairn admin backup backup >/dev/null\n"
        "  echo \"${name}_log=$(cd backup; ls log/* | tail -1)\"\n"
        "done >names; cp -r backup whole",
        "");
}

static void a_backup_with_any_bad_file_is_refused_by_name(struct cluster *cluster)
{
    back_up_in_four_parts(cluster);
    refuse(cluster, "cairn admin backup other --user nobody", "superuser");
    refuse(cluster, "cairn admin backup n1", "and no backup's manifest");
    refuse(cluster, "touch backup/log/notes; cairn admin backup backup", "holds \"notes\"");
    run(cluster,
        "RANDOM=1\n"
        "for bad in $(cd whole; find * -type f); do\n"
        "  for how in rm cut_short flip; do\n"
        "    harm $how $bad\n"
        "    cairn admin restore backup --check &>said && echo \"$how $bad passed the check\"\n"
        "    grep -q \"backup/$bad is\" said || echo \"$how $bad was not named\"\n"
        "  done\n"
        "  cairn admin backup backup &>said && echo \"a run called $bad good\"\n"
        "  grep -q \"backup/$bad is\" said || echo \"a run did not name $bad\"; dirname $bad\n"
        "done | sort -u",
        ".\n"
        "images\n"
        "log\n");

    node_kill(cluster->nodes);
    run(cluster,
        "source names; rm -r n1; harm flip manifest $b_image\n"
        "restore 2>&1 | grep -o 'manifest is damaged\\|cairn admin salvage' || test ! -e n1\n"
        "cairn admin salvage backup --config cluster.ini --node n1 &>said",
        "manifest is damaged\n"
        "cairn admin salvage\n");
    node_start(cluster->nodes);
    assert_stat(cluster->client, "/b/more", CAIRN_OK);
}

static void damage_stops_only_the_restores_that_need_the_file(struct cluster *cluster)
{
    back_up_in_four_parts(cluster);
    node_kill(cluster->nodes);
    run(cluster,
        "source names; end=$(covered)\n"
        "time=@$(changes | grep /a/more | fact time_ms | sed 's/...$/.&/')\n"
        "try() {\n"
        "  rm -rf n1; restore --json \"${@:2}\" >restored 2>said && echo $(($(fact txid <restored) "
        "- $1)) ||\n"
        "    { test ! -e n1; grep -q \"without backup/$file\" said; echo refused; }\n"
        "  grep -q \"backup/$file is\" said\n"
        "}\n"
        "harm flip $a_log; try $end; try 0 --to-txid $a_txid; try 0 --to-time $time\n"
        "harm rm $a_image; try $b_txid --to-txid $b_txid; try 0 --to-txid $a_txid\n"
        "harm flip $b_log; try $a_txid --to-txid $a_txid; try 0; grep -c \"cost it txids .* to "
        "$end\" said\n"
        "harm flip $a_log $b_image; rm -rf n1; restore 2>&1 | grep -c \"without backup/$a_log\" || "
        ":\n"
        "harm flip $b_image; try $end",
        "0\n"
        "refused\n"
        "refused\n"
        "0\n"
        "refused\n"
        "0\n"
        "refused\n"
        "1\n"
        "1\n"
        "0\n");
    node_start(cluster->nodes);
    assert_stat(cluster->client, "/b/more", CAIRN_OK);
}

static void a_run_that_finds_damage_makes_the_present_restorable(struct cluster *cluster)
{
    back_up_in_four_parts(cluster);
    run(cluster,
        "source names; harm flip $b_log; cairn fs mkdir /c; list >listing\n"
        "cairn admin backup backup 2>said | sed -E 's/ txids.*//' || echo $?\n"
        "cairn admin backup backup --json 2>said | jq -c \"[.damaged_files == [\\\"$b_log\\\"],\n"
        "  (.lost_ranges[] | .first_txid <= $b_txid and $b_txid <= .last_txid)]\" || echo $?\n"
        "ls backup/images | wc -l; cp -r backup mended; cp whole/$b_log mended/log\n"
        "cairn admin backup mended | sed -E 's/ txids.*//'",
        "the backup is damaged\n"
        "it covers\n"
        "and after a gap\n"
        "the damage has cost it\n"
        "1\n"
        "[true,true]\n"
        "1\n"
        "3\n"
        "the backup is up to date\n"
        "it covers\n");
    start_backup(cluster, "--follow");
    run(cluster, "await \"grep -q 'the damage has cost it' test-command.log\"", "");
    process_stop(&cluster->command);
    restore(cluster, "2>said");
    run(cluster, "list | diff listing -", "");
}

static void damage_beside_a_run_that_follows_is_found(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    start_backup(cluster, "--follow");
    run(cluster,
        "await 'covered &>/dev/null'; image=$(ls backup/images/*); flip $image\n"
        "cairn fs mkdir /a; list >listing\n"
        "await \"cairn fs chmod 755 /a; grep -q 'the damage has cost it' test-command.log\"\n"
        "grep -c \"$image is damaged\" test-command.log",
        "1\n");
    process_stop(&cluster->command);
    restore(cluster, "2>said");
    run(cluster, "list | diff listing -", "");
}

/* Returns once a backup has the first part of an image, and waits to open the file for that. It
 * goes on when the descriptor is closed. */
static int hold_backup_in_image(struct cluster *cluster)
{
    char *path = must_format("%s/backup/images/fetched.draft", cluster->shell.dir);
    int draft = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

    free(path);
    assert_return_code(draft, errno);
    assert_return_code(fcntl(draft, F_SETSIG, SIGURG), errno); /* Which is ignored. */
    assert_return_code(fcntl(draft, F_SETLEASE, F_RDLCK), errno);
    start_backup(cluster, "--new-image");
    AWAIT(fcntl(draft, F_GETLEASE) == F_UNLCK);
    return draft;
}

static void an_image_that_a_failover_cuts_off_is_fetched_again(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    run(cluster,
        "cairn admin backup backup >/dev/null; number=0\n"
        "head -c 1500000 /dev/urandom | base64 -w 4000 | while read -r noise; do\n"
        "  echo '{\"op\":\"create\",\"path\":\"/'$((++number))'\",\"content\":\"'$noise'\"}'\n"
        "done | cairn fs batch - >/dev/null; list >listing",
        "");

    /* The next active first has no image of that txid, and then has one of its own. */
    for (int round = 0; round < 2; round++) {
        struct node *active = cluster_settle(cluster);
        int draft = hold_backup_in_image(cluster);

        assert_true(node_status(active).image_bytes > MIB);
        if (round == 1)
            run(cluster, "cairn admin checkpoint >/dev/null", "");
        process_kill(&active->server);
        assert_int_equal(close(draft), 0);
        assert_int_equal(process_wait(&cluster->command), 0);
        node_start(active);
    }
    run(cluster, "cairn admin restore backup --check | wc -l; ls backup/images | wc -l", "2\n3\n");
    restore(cluster, "");
    run(cluster, "list | diff listing -", "");
}

static void following_outlasts_failovers_checkpoints_and_its_own_kills(struct cluster *cluster)
{
    struct node *nodes = cluster->nodes;

    cluster->settings = SMALL_SEGMENTS;
    struct node *active = cluster_start(cluster, 3);
    start_backup(cluster, "--follow");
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
    start_backup(cluster, "--follow");
    run(cluster, "churn d", "");
    process_kill(&cluster->command);
    start_backup(cluster, "--follow");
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
        CLUSTER_TEST(damage_stops_only_the_restores_that_need_the_file),
        CLUSTER_TEST(a_run_that_finds_damage_makes_the_present_restorable),
        CLUSTER_TEST(damage_beside_a_run_that_follows_is_found),
        CLUSTER_TEST(an_image_that_a_failover_cuts_off_is_fetched_again),
        CLUSTER_TEST(following_outlasts_failovers_checkpoints_and_its_own_kills),
        CLUSTER_TEST(an_expired_log_leaves_a_gap_that_is_told),
    };

    CHECK(setenv("FUNCTIONS", FUNCTIONS, true) == 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
