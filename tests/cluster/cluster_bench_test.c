/* Every benchmark runs without an error, and leaves what `rm -r` can remove. */
#include "tests/cluster/calls.h"
#include "tests/cluster/cluster.h"

static void every_benchmark_runs(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    expect_output(&cluster->shell,
                  "cairn bench --help | sed -n '/^OP is/,/^$/s/^  \\([a-z-]*\\) .*/\\1/p' >names\n"
                  "for name in $(grep -vx 'failover\\|subtree' names); do\n"
                  "  cairn bench $name --files 400 --ops 40 --clients 2 --json 2>err ||\n"
                  "    cat err\n"
                  "done | grep -c '\"ops\": *40,' >passed\n"
                  "echo $(($(wc -l <names) - $(cat passed)))\n"
                  "cairn fs rm -r /cairn-bench",
                  "2\n");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(every_benchmark_runs),
        CLUSTER_TEST(a_guarded_run_takes_its_guards_away),
        CLUSTER_TEST(subtree_reports_five_phases_for_two_users),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
