/* A rolling upgrade across two builds. */
#include <signal.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"

/* `run ID BUILD` stops whatever runs as that node, and starts that build in its place. */
#define SCRIPT                                                                                    \
    "source \"$SOURCE/tests/cli/feed.sh\"; declare -A pids\n"                                     \
    "halt() { [[ -z ${pids[$1]:-} ]] || { kill ${pids[$1]}; wait ${pids[$1]}; }; pids[$1]=; }\n"  \
    "run() { halt $1; $2 server --config dev/cluster.ini --node $1 2>> $1.log & pids[$1]=$!; }\n" \
    "upgrade() { cairn admin maintenance on $1; run $1 $2; cairn admin maintenance off $1; }\n"   \
    "formats() { cairn admin member list --json | jq -r '[.format, .members[].known_format] | "   \
    "join(\" \")'; }\n"                                                                           \
    "formats_are() { [[ $(formats) == \"$1\" ]]; }\n"                                             \
    "for id in n1 n2 n3; do\n"                                                                    \
    "  run $id cairn; cairn controller --config dev/cluster.ini --node $id 2> /dev/null &\n"      \
    "done\n"

static void a_new_format_is_written_only_when_every_member_knows_it(void **state)
{
    start_dev(*state, "--port $PORT");
    assert_int_equal(stop_dev(*state, SIGINT), 0);
    expect_output(
        *state,
        SCRIPT "cairn fs touch /0; await formats_are '1 1 1 1'\n"
               "upgrade n1 cairn-next > /dev/null; cairn fs touch /1\n"
               "upgrade n2 cairn-next > /dev/null; cairn admin failover --to n1 > /dev/null\n"
               "cairn fs touch /2; await formats_are '1 2 2 1'\n"
               /* Nor while the old one is down. */
               "halt n3; await formats_are '1 2 2 '; cairn fs touch /3; formats\n"
               /* The last upgrade can be taken back until its maintenance ends. */
               "cairn admin maintenance on n3 > /dev/null; run n3 cairn-next\n"
               "await formats_are '1 2 2 2'; cairn fs touch /4; run n3 cairn\n"
               "await formats_are '1 2 2 1'; run n3 cairn-next; await formats_are '1 2 2 2'\n"
               "cairn admin maintenance off n3 > /dev/null; await formats_are '2 2 2 2'\n"
               "cairn fs touch /5; cairn admin verify | tail -1; halt n3\n"
               "cairn admin dump dev/n3/data/log/*1.log | grep -c -m 1 '\"unknown\"'\n"
               "cairn server --config dev/cluster.ini --node n3 2> refusal || echo $?\n"
               "grep -o 'the cluster writes.*' refusal\n"
               "run n3 cairn-next; await cairn admin verify > /dev/null; cairn fs ls / | xargs\n"
               "ls dev/n3/data | grep -c damaged || true; for id in n1 n2 n3; do halt $id; done",
        "1 2 2 \nevery node holds the same namespace\n1\n1\n"
        "the cluster writes format 2, and this build reads only up to 1; install the newer release "
        "here too\n"
        "0 1 2 3 4 5\n0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_new_format_is_written_only_when_every_member_knows_it,
                                        shell_setup, shell_teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
