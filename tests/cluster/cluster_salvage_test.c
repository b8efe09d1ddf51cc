/* `cairn admin salvage`, on what real servers have left behind. */
#include <stdlib.h>

#include "tests/faults/harm.h"

#define SMALL_SEGMENTS "[checkpoint]\nsegment_size = 64K\n"
#define LISTING "cairn fs ls -lR / --json"
#define FINGERPRINT "find old -type f -printf '%p %T@ ' -exec cksum {} \\; | sort"
#define FUNCTIONS                                                                            \
    "salvage() { cairn admin salvage \"$@\" --config cluster.ini --node n1; }\n"             \
    "fact() { sed -E 's/.*\"'$1'\": ?\"?([^,\"}]*).*/\\1/' said; }\n"                        \
    "zero() { dd if=/dev/zero of=\"$1\" bs=1 seek=$2 count=$3 conv=notrunc status=none; }\n" \
    "offset_of() { grep -abo -m1 \"$1\" \"$2\" | sed -n '1s/:.*//p'; }\n"                    \
    "first=$(ls old/log/*.log 2>/dev/null | sed -n 1p || :)\n"                               \
    "last=$(ls old/log/*.log 2>/dev/null | tail -1 || :)\n"

static void fill(struct cluster *cluster, size_t node_count)
{
    cluster->settings = SMALL_SEGMENTS;
    (void)cluster_start(cluster, node_count);
    expect_output(
        &cluster->shell,
        "for round in a b; do\n"
        "  cairn fs mkdir /$round\n"
        "  for part in {1..4}; do\n"
        "    printf '{\"op\":\"mkdir\",\"path\":\"/%s\"}\\n' $round/a-directory-$part-{1..500} |\n"
        "      cairn fs batch - >/dev/null\n"
        "  done\n"
        "  cairn admin checkpoint >/dev/null\n"
        "done",
        "");
}

static void finish_and_die(struct cluster *cluster)
{
    expect_output(&cluster->shell, "cairn fs mkdir /last; " LISTING " >listing", "");
    (void)cluster_settle(cluster);
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
}

/* Leaves in `whole` two images, a store that has `/stored`, and a log that goes on to `/last`. */
static void leave_whole_node(struct cluster *cluster)
{
    struct victim store;

    fill(cluster, 1);
    expect_output(&cluster->shell, "cairn fs mkdir /stored", "");
    victim_seize(&store, cluster->nodes, "store.mdb", "stored");
    expect_output(&cluster->shell, "cp n1/store.mdb .", "");
    victim_free(&store);
    process_thaw(&cluster->nodes->server);
    finish_and_die(cluster);
    expect_output(&cluster->shell, "mv n1 whole; mv store.mdb whole", "");
}

static void reconfigure(struct cluster *cluster, size_t node_count)
{
    FOR_EACH_NODE (node, cluster) {
        port_release(&node->client_port);
        port_release(&node->peer_port);
    }
    cairn_close(cluster->client);
    cluster_configure(cluster, node_count);
}

static void one_survivor_founds_a_cluster_that_old_nodes_cannot_join(struct cluster *cluster)
{
    struct node *nodes = cluster->nodes;
    struct cairn_error err;

    fill(cluster, 3);
    finish_and_die(cluster);
    expect_failure(&cluster->shell, FUNCTIONS "mv n1 old; salvage old", 1,
                   "the data_dir of n2, holds");
    expect_output(&cluster->shell,
                  FUNCTIONS "rm -r n2; mv n3 stale\n" FINGERPRINT " >before\n"
                            "salvage old --json >said\n" FINGERPRINT " | diff before -\n"
                            "echo $(($(fact new_txid) - $(fact txid))); mv stale n3",
                  "4294967296\n");

    /* With the founder and a stranger it reads, but one copy of three is not enough for a write. */
    node_start(&nodes[0]);
    node_start(&nodes[2]);
    expect_output(&cluster->shell,
                  LISTING " --endpoints \"$(sed -n '0,/^client_address = /s///p' "
                          "cluster.ini)\" | diff listing -",
                  "");
    struct cairn *hasty = cluster_open_client(cluster, 500);
    assert_int_not_equal(
        cairn_mkdir(hasty, &(struct cairn_mkdir_request){.path = "/hasty"}, NULL, &err), 0);
    cairn_close(hasty);
    expect_output(&cluster->shell, "grep -c -m1 'formatted as different clusters' n3-server.log",
                  "1\n");
    assert_true(node_status(&nodes[2]).last_log_txid < UINT32_MAX);

    node_kill(&nodes[2]);
    node_start(&nodes[1]);
    must_mkdir(cluster->client, "/new");
    node_wipe(&nodes[2]);
    node_start(&nodes[2]);
    cluster_verify(cluster);
    assert_true(node_status(&nodes[2]).first_log_txid > UINT32_MAX);

    node_kill(&nodes[0]);
    must_mkdir(cluster->client, "/new/without-the-founder");
    assert_stat(cluster->client, "/last", CAIRN_OK);
}

static void it_takes_the_best_of_what_is_sound(struct cluster *cluster)
{
    static const struct {
        const char *harm, *complaint, *base, *top;
    } cases[] = {
        {"rm old/identity old/watermark old/log/bounds", "identity is missing", "mdb",
         "a b last stored"},
        {"zero $last 20 8", ".log is damaged", "mdb", "a b last stored"},
        {"truncate -s $(($(offset_of last $last) + 2000)) $last; zero $last 0 1", ".log is", "mdb",
         "a b last stored"},
        {"zero old/store.mdb 40 4; zero old/store.mdb 4136 4", "LMDB cannot follow", "image",
         "a b last stored"},
        {"sed -i s/stored/storex/g old/store.mdb; truncate -s -1 $(ls old/images/* | tail -1)",
         ".image is damaged", "image", "a b last stored"},
        {"rm -r old/log old/images old/identity", "identity is missing", "mdb", "a b stored"},
        {"zero $last $(offset_of last $last) 1", ".log is damaged", "mdb", "a b stored"},
        {"rm old/store.mdb; zero $last $(offset_of stored $last) 1", ".log is damaged", "image",
         "a b"},
    };

    leave_whole_node(cluster);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *harm =
            must_format("rm -rf n1 old; cp -r whole old\n" FUNCTIONS "%s\nsalvage old --json >said",
                        cases[i].harm);
        char *expected = must_format("%s\n%s\n", cases[i].base, cases[i].top);

        expect_failure(&cluster->shell, harm, 0, cases[i].complaint);
        node_start(cluster->nodes);
        expect_output(&cluster->shell,
                      FUNCTIONS "fact base | sed 's/.*\\.//'; cairn fs ls / | xargs", expected);
        must_mkdir(cluster->client, "/new");
        cluster_verify(cluster);
        node_kill(cluster->nodes);
        free(expected);
        free(harm);
    }
    expect_output(&cluster->shell, FUNCTIONS "rm -r n1; salvage old 2>&1 | grep -c '^LOST: txids'",
                  "1\n");

    /* Bytes of LMDB's own, some of which make it crash. The log makes up for any. */
    expect_output(&cluster->shell,
                  FUNCTIONS
                  "rm -r n1 old; salvage whole --json >said; txid=$(fact txid)\n"
                  "pages=$(($(stat -c %s whole/store.mdb) / 4096)); RANDOM=1\n"
                  "for round in {1..10}; do\n"
                  "  rm -rf n1 old; cp -r whole old\n"
                  "  for blow in {1..3}; do\n"
                  "    at=$((RANDOM % pages * 4096 + RANDOM % 24)); byte=$((RANDOM % 256))\n"
                  "    printf \"\\\\$(printf %o $byte)\" |\n"
                  "      dd of=old/store.mdb bs=1 seek=$at conv=notrunc status=none\n"
                  "  done\n"
                  "  salvage old --json >said 2>/dev/null; test $(fact txid) = $txid\n"
                  "done",
                  "");

    reconfigure(cluster, 5);
    expect_output(&cluster->shell, FUNCTIONS "rm -r n1; salvage old >said 2>&1", "");
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    cluster_verify(cluster);
    expect_output(&cluster->shell, LISTING " | diff listing -", "");
}

static void a_refusal_leaves_nothing_to_start_on(struct cluster *cluster)
{
    cluster->settings = SMALL_SEGMENTS;
    (void)cluster_start(cluster, 1);
    expect_failure(&cluster->shell, FUNCTIONS "salvage n1", 1, "n1 is locked");
    node_kill(cluster->nodes);
    expect_failure(&cluster->shell, FUNCTIONS "salvage n1", 1, "move it out of the way");
    expect_failure(&cluster->shell, FUNCTIONS "mv n1 old; salvage absent", 1, "cannot list absent");
    expect_failure(&cluster->shell, FUNCTIONS "mkdir empty; salvage empty", 1, "holds no sound");
    expect_output(&cluster->shell, "ls n1", "lock\n");

    expect_failure(&cluster->shell, FUNCTIONS "trap '' XFSZ; ulimit -f 2000; salvage old", 1,
                   "File too large");
    expect_output(&cluster->shell, "ls n1", "lock\n");

    /* Without the trap it is killed at that point. */
    expect_output(&cluster->shell,
                  FUNCTIONS "rm old/store.mdb; (ulimit -c 0 -f 2000; salvage old || :) &>/dev/null",
                  "");
    expect_failure(&cluster->shell, "cairn server --config cluster.ini --node n1", 2,
                   "and no identity");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(one_survivor_founds_a_cluster_that_old_nodes_cannot_join),
        CLUSTER_TEST(it_takes_the_best_of_what_is_sound),
        CLUSTER_TEST(a_refusal_leaves_nothing_to_start_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
