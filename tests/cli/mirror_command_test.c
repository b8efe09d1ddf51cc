/* `cairn mirror`, among the clusters a, b and c, of one node each. */
#include <signal.h>
#include <stdlib.h>

#include "base/check.h"
#include "proto/frozen.h"
#include "tests/cli/shell.h"
#include "tests/support/test.h"

/* `on CLUSTER COMMAND...` and `once FROM TO PATH...` save spelling out the configurations. */
#define FEED                                                                                       \
    "source \"$SOURCE/tests/cli/feed.sh\"; a=a/cluster.ini b=b/cluster.ini c=c/cluster.ini\n"      \
    "on() { cairn --config $1/cluster.ini \"${@:2}\"; }\n"                                         \
    "once() { cairn mirror --from $1/cluster.ini --to $2/cluster.ini --once \"${@:3}\" > result; " \
    "}\n"
#define NO_NUMBERS " | sed -E 's/[0-9]+/N/'"

static struct shell clusters[3];

static void start(size_t index)
{
    char *arguments =
        must_format("--dir %c --nodes 1 --port $((PORT + %zu))", "abc"[index], 10 * index);

    start_dev(&clusters[index], arguments);
    free(arguments);
}

static int start_all(void **state)
{
    shell_setup(state);
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        clusters[i].dir = ((struct shell *)*state)->dir;
        start(i);
    }
    return 0;
}

static void the_clusters_then_stop_cleanly(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        assert_int_equal(stop_dev(&clusters[i], SIGINT), 0);
}

static void a_copy_has_all_but_snapshots_and_leases(void **state)
{
    expect_output(
        *state,
        FEED
        "top=$'/one\\n\\e[2J\"'; on a fs mkdir -p \"$top\"/{d,gone}; on a fs ln -s d \"$top/l\"\n"
        "on a fs setfacl -m d:u:ada:rx \"$top/d\"; on a fs setfattr -n user.a -v 0xff \"$top\"\n"
        "on a fs snapshot create \"$top/d\" s; on a fs open \"$top/d/open\" > lease\n"
        "cairn mirror --from $a --to $b \"$top\" --as /copies/one --once" NO_NUMBERS "\n"
        "alike a \"$top\" b /copies/one\n"
        "on b fs snapshot list /copies/one/d; on b fs stat /copies/one/d/open | grep Open\n"
        "on a fs close $(cat lease) -s 9 --content x; on a fs quota set \"$top\" --names 9\n"
        "on a fs rm -r \"$top/gone\"; on a fs mv \"$top/d/open\" \"$top/\"$'\\t'\n"
        "once a b \"$top\" --as /copies/one --json; alike a \"$top\" b /copies/one\n"
        "jq -c 'del(.txid)' result\n"
        "cairn mirror list --to $b --json | jq -c '[.path, .source_path, .is_exact]'\n"
        "cairn mirror list --to $b | sed -E 's/txid.*[0-9a-f]{12}:/.../'",
        "\"/copies/one\" is the source as of txid N; events applied: 7\n"
        "    Open: no\n"
        "{\"path\":\"/copies/one\",\"is_exact\":true,\"events\":4}\n"
        "[\"/copies/one\",\"/one\\n\\u001b[2J\\\"\",true]\n"
        "/copies/one\texact at .../one\\x0a\\x1b[2J\"\n");
    expect_failure(*state, FEED "on b fs touch /copies/one/new", 1, "`cairn mirror promote`");
}

static void a_chain_passes_changes_on_with_their_origin(void **state)
{
    expect_output(*state,
                  FEED
                  "fill /chain/old 500 --config $a; once a b /chain\n"
                  "cairn mirror --from $a --to $b /chain 2> said & first=$!\n"
                  "cairn mirror --from $b --to $c /chain --nearest --json > told & second=$!\n"
                  "await alike a /chain c /chain; from=$(now --config $c)\n"
                  "on a fs chmod 777 /chain; on a fs mkdir --user ada /chain/new\n"
                  "for i in {1..20}; do on a fs mv /chain/old/$(printf %06d $i) /chain/new; done\n"
                  "await alike a /chain c /chain; stop INT $first; stop TERM $second\n"
                  "id=$(on a watch / --once --json | jq .cluster_id)\n"
                  "on c watch /chain --from $from --once --json --kind create |\n"
                  "  jq -c \"select(.after) | [.path, .user, .origin == $id]\"\n"
                  "cut -c -40 said | grep -v copying; tail -1 told | jq .is_exact",
                  "status 0\nstatus 0\n"
                  "[\"/chain/new\",\"ada\",true]\n"
                  "cairn: \"/chain\" is the source as of txid\n"
                  "true\n");
    expect_failure(*state, FEED "once c a /chain --as /back", 1, "is never sent back there");
}

/* Each copy lies in the tree that goes the other way, and would nest for ever. */
static void two_clusters_mirror_each_other_with_no_echo(void **state)
{
    expect_output(
        *state,
        FEED
        "on a fs mkdir /pair; on b fs mkdir /pair\n"
        "cairn mirror --from $a --to $b /pair --as /pair/of-a 2> /dev/null &\n"
        "cairn mirror --from $b --to $a /pair --as /pair/of-b 2> /dev/null &\n"
        "on a fs touch /pair/by-a; on b fs touch /pair/by-b\n"
        "await on b fs ls /pair/of-a/by-a; await on a fs ls /pair/of-b/by-b\n"
        "stop INT %1; stop INT %2\n"
        "for i in 1 2; do once a b /pair --as /pair/of-a; once b a /pair --as /pair/of-b; done\n"
        "on a fs find /pair | xargs; on b fs find /pair | xargs",
        "/pair/of-a/by-a\n/pair/of-b/by-b\nstatus 0\nstatus 0\n"
        "/pair /pair/by-a /pair/of-b /pair/of-b/by-b\n"
        "/pair /pair/by-b /pair/of-a /pair/of-a/by-a\n");
}

static void the_manuals_failover_and_failback_work(void **state)
{
    expect_output(*state,
                  FEED "ln -s $a east.ini; ln -s $b west.ini\n"
                       "steps() {\n"
                       "  sed -n \"/^## $1/,/^## /p\" \"$SOURCE/docs/mirror.md\" | sed -n "
                       "'/^```sh/,/^```/{/```/!p}'\n"
                       "}\n"
                       "fill /data 3 --config $a; once a b /data; on a fs touch /data/lost\n"
                       "source <(steps Failover)" NO_NUMBERS "\n"
                       "on b fs touch /data/new; on b fs rm /data/000002\n"
                       "once b a /data 2>&1 | grep -o -e --replace || true\n"
                       "source <(steps Failback) > /dev/null\n"
                       "on a fs touch /data/home; once a b /data; alike a /data b /data; on b fs "
                       "ls /data | xargs\n"
                       "on b admin subscription list | grep -c /data || true",
                  "\"/data\" can be written now; it is the source as of txid N\n"
                  "--replace\n"
                  "000001 000003 home new\n"
                  "0\n");
}

static void a_running_mirror_ends_when_promoted_or_displaced(void **state)
{
    expect_output(
        *state,
        FEED "on a fs mkdir /ends\n"
             "run() { cairn mirror --from $a --to $b /ends 2> $1 & await grep -q 'as of' $1; }\n"
             "run first; first=$!; run second; on a fs touch /ends/1\n"
             "wait $first || echo $?; tail -2 first; await alike a /ends b /ends\n"
             "cairn mirror promote --to $b /ends --json | jq .is_exact; on a fs touch /ends/2\n"
             "wait $! || echo $?; tail -1 second; on b fs ls /ends",
        "1\ncairn: another process has taken over the mirror \"/ends\"\n"
        "  next: run only one `cairn mirror` for each copy\n"
        "true\n"
        "1\ncairn: \"/ends\" is not a mirror; it may have been promoted\n"
        "1\n");
}

/* A quota above the copy stops it part of the way. */
static void half_a_copy_is_promoted_only_by_force(void **state)
{
    expect_failure(*state,
                   FEED "fill /half 5000 --config $a; on b fs mkdir /small\n"
                        "on b fs quota set /small --names 4000; once a b /half --as /small/half",
                   1, "quota");
    expect_failure(*state, FEED "cairn mirror promote --to $b /small/half", 1, "with --force");
    expect_output(*state,
                  FEED "cairn mirror list --to $b | grep -o 'half.copying'\n"
                       "cairn mirror promote --to $b /small/half --force" NO_NUMBERS,
                  "half\tcopying\n"
                  "\"/small/half\" can be written now; it was still copying, and is not the source "
                  "as of txid N\n");
}

static void half_a_transaction_is_never_called_exact(void **state)
{
    expect_failure(
        *state,
        FEED "on a fs mkdir /big; on b fs mkdir /tight; once a b /big --as /tight/big\n"
             "on b fs quota set /tight --names 900; content=$(printf %04000d 0)\n"
             "printf '{\"op\":\"create\",\"path\":\"/big/%s\",\"content\":\"'$content'\"}\\n' "
             "{1..950} |\n"
             "  on a fs batch - > /dev/null\n"
             "cairn mirror --from $a --to $b /big --as /tight/big --json > stopped",
        1, "quota");
    expect_output(
        *state,
        FEED "cairn mirror --from $a --to $b /big --as /tight/big --json 2> /dev/null | jq "
             ".is_exact || :\n"
             "cairn mirror list --to $b --json | jq 'select(.path == \"/tight/big\").is_exact'\n"
             "cairn mirror promote --to $b /tight/big --force --json | jq .is_exact",
        "false\n"
        "false\n"
        "false\n");
}

static void a_dump_names_the_origin_of_what_was_mirrored(void **state)
{
    expect_output(
        *state,
        FEED
        "on a fs mkdir /dumped; once a b /dumped; on b fs mkdir /dumped-here\n"
        "id=$(on a watch / --once --json | jq .cluster_id)\n"
        "cairn admin dump b/n1/data/log/*01.log |\n"
        "  jq -c \"select(.change == \\\"create\\\" and (.path | startswith(\\\"/dumped\\\"))) |\n"
        "         [.path, .origin == $id, .origin == null]\"",
        "[\"/dumped\",true,false]\n"
        "[\"/dumped-here\",false,true]\n");
}

static void refusals_say_what_to_do(void **state)
{
    static const char *const cases[][2] = {
        {FEED "once a b /absent", "the source: \"/absent\" does not exist"},
        {FEED "on a fs mkdir /r /r2; once a b /r; once a b /r2 --as /r", "--replace"},
        {FEED "once a b /r2 --as /r/in", "mirrors do not nest"},
        {FEED "once b a /r --replace", "first run `cairn mirror promote`"},
        {FEED "once a a /r --as /self", "check --from and --to"},
        {FEED "once a b /r --user ada", "superuser"},
        {FEED "cairn mirror validate --from $a --to $b /r2", "is not a mirror"},
        {FEED "cairn mirror promote --to $b /r2", "is not a mirror"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(*state, cases[i][0], 1, cases[i][1]);
    expect_output(*state, FEED "once a b /r2 --as /r --replace; alike a /r2 b /r", "");
}

static void it_waits_for_a_cluster_that_is_down(void **state)
{
    expect_output(*state, FEED "on c fs mkdir /wait", "");
    assert_int_equal(stop_dev(&clusters[2], SIGINT), 0);
    expect_failure(*state, FEED "once c b /wait --timeout 0.1", 3,
                   "check that the cluster is running");
    expect_output(*state,
                  FEED "cairn mirror --from $c --to $b /wait --timeout 1 2> said & mirror=$!\n"
                       "await grep -q waiting said; cairn dev --dir c > /dev/null &\n"
                       "await grep -q 'as of' said; stop INT $mirror; stop INT $!\n"
                       "head -1 said | cut -d : -f -2",
                  "status 0\nstatus 0\ncairn: waiting\n");
    start(2);
}

static void it_waits_for_a_target_that_is_frozen(void **state)
{
    expect_output(*state,
                  FEED
                  "on a fs mkdir /thaw; cairn mirror --from $a --to $b /thaw 2> said &\n"
                  "await grep -q 'as of' said; on b admin read-only on > /dev/null\n"
                  "on a fs touch /thaw/late; await grep -q 'waiting: .* is frozen' said\n"
                  "once a b /thaw --as /other 2>&1 || true; on b fs mkdir /other 2>&1 || true\n"
                  "on b admin read-only off > /dev/null\n"
                  "await on b fs stat /thaw/late > /dev/null; stop INT $!",
                  "cairn: " FROZEN_WORDS "\ncairn: " FROZEN_WORDS "\nstatus 0\n");
}

static void restart_after(const struct shell *shell, size_t index, const char *line)
{
    assert_int_equal(stop_dev(&clusters[index], SIGINT), 0);
    expect_output(shell, line, "");
    start(index);
}

/* The source goes back to an older disk and uses its txids again, which no position can show. */
static void validate_names_and_mends_what_differs(void **state)
{
    expect_output(*state, FEED "on c fs mkdir /v; on c fs touch /v/{changed,removed,same}", "");
    restart_after(*state, 2, "cp -a c/n1/data older");
    expect_output(*state,
                  FEED
                  "on c fs chmod 600 /v/changed; on c fs rm /v/removed; on c fs touch $'/v/x\\n'\n"
                  "once c b /v; cairn mirror validate --from $c --to $b /v" NO_NUMBERS,
                  "\"/v\" is the source as of txid N; differences mended: 0\n");
    restart_after(*state, 2, "rm -r c/n1/data; mv older c/n1/data");
    expect_output(
        *state,
        FEED
        "on c fs mkdir /past-{1..100}\n"
        "(cairn mirror validate --from $c --to $b /v || echo $?) | sed -E 's/txid [0-9]+/txid N/'\n"
        "alike c /v b /v\n"
        "cairn mirror validate --from $c --to $b /v --json | jq -c 'del(.txid)'",
        "different\t/v\ndifferent\t/v/changed\nmissing\t/v/removed\nextra\t/v/x\\x0a\n"
        "\"/v\" is the source as of txid N; differences mended: 4\n1\n"
        "{\"path\":\"/v\",\"is_exact\":true,\"differences\":0}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_has_all_but_snapshots_and_leases),
        cmocka_unit_test(a_chain_passes_changes_on_with_their_origin),
        cmocka_unit_test(two_clusters_mirror_each_other_with_no_echo),
        cmocka_unit_test(the_manuals_failover_and_failback_work),
        cmocka_unit_test(a_running_mirror_ends_when_promoted_or_displaced),
        cmocka_unit_test(half_a_copy_is_promoted_only_by_force),
        cmocka_unit_test(half_a_transaction_is_never_called_exact),
        cmocka_unit_test(a_dump_names_the_origin_of_what_was_mirrored),
        cmocka_unit_test(refusals_say_what_to_do),
        cmocka_unit_test(it_waits_for_a_cluster_that_is_down),
        cmocka_unit_test(it_waits_for_a_target_that_is_frozen),
        cmocka_unit_test(validate_names_and_mends_what_differs),
        cmocka_unit_test(the_clusters_then_stop_cleanly),
    };

    return cmocka_run_group_tests(tests, start_all, shell_teardown);
}
