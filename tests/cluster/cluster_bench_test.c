/* Every benchmark runs without an error, and leaves what `rm -r` can remove. */
#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/cluster/cluster.h"

static void every_benchmark_runs(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell,
                  "cairn bench --help | sed -n '/^OP is/,/^$/s/^  \\([a-z-]*\\) .*/\\1/p' >names\n"
                  "for name in $(grep -vx "
                  "'failover\\|subtree\\|feed-.*\\|mirror\\|light\\|connections' names); do\n"
                  "  cairn bench $name --files 400 --ops 40 --clients 2 --json 2>err ||\n"
                  "    cat err\n"
                  "done | grep -c '\"ops\": *40,' >passed\n"
                  "echo $(($(wc -l <names) - $(cat passed)))\n"
                  "cairn fs rm -r /cairn-bench",
                  "8\n");
}

/* Its calls rely on their order, or have a second step, or block for pages. */
static void a_fixed_rate_suits_every_kind_of_workload(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell,
                  "for name in mixed open wide-list find; do\n"
                  "  cairn bench $name --files 400 --ops 300 --rate 20000 --clients 2 --json\n"
                  "done 2>/dev/null | grep '\"kept_schedule\"' | grep -c '\"ops\": *300,'",
                  "4\n");
}

static void a_guarded_run_takes_its_guards_away(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell,
                  "cairn bench mixed --guarded --files 400 --ops 400 >/dev/null 2>&1\n"
                  "cairn fs rm -r /cairn-bench",
                  "");

    struct cairn_totals totals;
    must_call(cluster->client, usage, &totals, "/");
    assert_false(totals.quota.has_names);
}

static void subtree_reports_five_phases_for_two_users(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell, "cairn bench subtree --files 400 2>/dev/null | wc -l", "10\n");
}

static void the_feeds_benchmarks_count_what_they_do(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell,
                  "run() { cairn bench \"$@\" --json 2>/dev/null; }\n"
                  "run feed-delay --ops 40 >delay & delay=$!\n"
                  "run feed-history --files 400 | grep -c '\"entries_per_second\": *[1-9]'\n"
                  "run feed-watchers --watchers 3 </dev/null; echo $?\n"
                  "wait $delay\n"
                  "grep -c '\"ops\": *40,' delay\n"
                  "cairn fs rm -r /cairn-bench",
                  "1\nwatching\n0\n3\n");
}

static void the_benchmarks_of_sharing_report_two_phases_each(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(
        &cluster->shell,
        "cairn bench light --ops 20 --json | grep -c '\"ops\": *20,'\n"
        "cairn bench connections --connections 20 --json </dev/null | grep -c '\"ops\": *20,'",
        "2\n2\n");
}

static void the_mirror_benchmark_leaves_a_whole_copy(struct cluster *cluster)
{
    struct cluster target;

    (void)cluster_start(cluster, 1);
    cluster_init(&target); /* $CAIRN_CONFIG now names this one. */
    (void)cluster_start(&target, 1);
    char *line = must_format("cairn bench mirror --files 400 --config %s --to cluster.ini --json"
                             " 2>/dev/null | wc -l\n"
                             "cairn fs find /cairn-bench -name '*.parquet' | wc -l\n"
                             "cairn fs rm -r /cairn-bench",
                             cluster->config);
    expect_output(&target.shell, line, "3\n800\n");
    free(line);
    cluster_stop(&target);
    cluster_dispose(&target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(every_benchmark_runs),
        CLUSTER_TEST(a_fixed_rate_suits_every_kind_of_workload),
        CLUSTER_TEST(a_guarded_run_takes_its_guards_away),
        CLUSTER_TEST(subtree_reports_five_phases_for_two_users),
        CLUSTER_TEST(the_feeds_benchmarks_count_what_they_do),
        CLUSTER_TEST(the_benchmarks_of_sharing_report_two_phases_each),
        CLUSTER_TEST(the_mirror_benchmark_leaves_a_whole_copy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
