/* `cairn dev` and `cairn admin`, with a new cluster for each test. */
#include <signal.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"

#define ROLES "cairn admin status | awk 'NR > 1 {print $3}' | sort"
/* Waits for the processes in $pids to end, whether or not anybody reaps them. */
#define AWAIT_PIDS                                                                                \
    "for pid in $pids; do while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done; " \
    "done\n"

static void a_second_run_keeps_the_data_and_the_users_edits(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_output(*state, "cairn fs mkdir /kept; echo '# mine' >> dev/cluster.ini; ls dev/n2",
                  "controller.log\ncontroller.pid\ndata\nserver.log\nserver.pid\n");
    assert_int_equal(stop_dev(*state, SIGINT), 0);
    expect_output(*state, "find dev -name '*.pid'", "");
    expect_failure(*state, "cairn dev --dir dev --nodes 5", 2, "describes --nodes 3");
    expect_failure(*state, "cairn dev --dir dev --port $((PORT + 2))", 2, "describes --nodes 3");
    start_dev(*state, "");
    expect_output(*state, "cairn fs ls /; tail -1 dev/cluster.ini", "kept\n# mine\n");
}

static void a_second_run_goes_by_the_members_that_are_left(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_output(*state, "cairn admin member remove n1 > /dev/null", "");
    assert_int_equal(stop_dev(*state, SIGINT), 0);
    expect_output(*state,
                  "source \"$SOURCE/tests/cli/feed.sh\"; cairn dev --dir dev > said &\n"
                  "await grep -q Ctrl-C said; stop INT $!; grep -c 'kill -9' said || true",
                  "status 0\n0\n");
}

static void the_children_die_with_it(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_output(*state, "cairn fs mkdir /kept; cat dev/*/*.pid | tee pids | wc -l", "6\n");
    assert_int_equal(stop_dev(*state, SIGKILL), 128 + SIGKILL);
    expect_failure(*state, "pids=$(cat pids)\n" AWAIT_PIDS "cairn admin status --timeout 0.1", 3,
                   "no node answered");
    start_dev(*state, "");
    expect_output(*state, "cairn fs ls /", "kept\n");
}

static void it_leaves_another_cluster_alone(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_failure(*state, "cairn dev --dir dev", 1, "another `cairn dev` is running");
    expect_failure(*state, "cairn dev --dir other --port $PORT > said", 1,
                   "server.log\" ends with");
    expect_output(*state, "cat said; find other -name cluster.ini;" ROLES,
                  "active\nstandby\nstandby\n");
}

static void it_never_formats_over_lost_data(void **state)
{
    start_dev(*state, "--port $PORT --nodes 1");
    expect_output(*state, ROLES "; ls dev/n1", "active\ndata\nserver.log\nserver.pid\n");
    /* It needs no controller, but may grow to need one before its file is changed. */
    expect_output(*state,
                  "source \"$SOURCE/tests/cli/feed.sh\"\n"
                  "cairn controller --config dev/cluster.ini --node n1 2> said &\n"
                  "await grep -q 'its server is healthy' said; stop TERM $!",
                  "status 0\n");
    assert_int_equal(stop_dev(*state, SIGTERM), 0);
    expect_failure(*state, "mv dev/cluster.ini .; cairn dev --dir dev --port $PORT", 1,
                   "no cluster.ini");
    expect_failure(*state, "mv cluster.ini dev; rm -r dev/n1; cairn dev --dir dev", 1,
                   "has lost its data");

    /* As a first run leaves it when it is cut short. */
    expect_output(*state, "touch dev/unformatted", "");
    start_dev(*state, "");
    expect_output(*state, "ls dev", "cluster.ini\nn1\n");
}

static void it_starts_with_a_node_that_has_to_be_rebuilt(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_output(*state, "cairn fs mkdir /kept", "");
    assert_int_equal(stop_dev(*state, SIGTERM), 0);
    expect_output(*state, "rm dev/n2/data/log/*.log", "");
    start_dev(*state, "");
    expect_output(
        *state, "cairn admin verify | tail -1; cairn admin status | grep 'has repaired' | cut -c-2",
        "every node holds the same namespace\nn2\n");
}

static void admin_manages_the_cluster(void **state)
{
    start_dev(*state, "--port $PORT");
    expect_failure(*state, "cairn fs mkdir /kept; cairn admin format", 1, "cairn: ");
    expect_failure(*state, "cairn admin failover --to n9", 1, "n9");
    expect_output(*state,
                  "cairn admin failover --to n2 | cut -d, -f1\n"
                  "cairn admin status --json | cut -d, -f1,2\n"
                  "cairn admin checkpoint --json | grep -o '\"checkpoint_txid\":[1-9]' | wc -l\n"
                  "cairn admin verify | tail -1; cairn fs ls /",
                  "n2 is active\n{\"ok\":true,\"active\":\"n2\"\n3\n"
                  "every node holds the same namespace\nkept\n");

    expect_output(*state,
                  "pids=$(cat dev/n2/server.pid); kill -9 $pids\n" AWAIT_PIDS
                  "cairn fs mkdir /later;" ROLES,
                  "active\nstandby\nunreachable\n");
    expect_failure(*state, "cairn admin verify", 3, "n2");
    expect_failure(
        *state,
        "pids=$(cat dev/$(cairn admin status | awk '$3 == \"active\" {print $1}')/server.pid)\n"
        "kill -9 $pids\n" AWAIT_PIDS "cairn admin status",
        3, "1 of 3 nodes answered");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, shell_setup, shell_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_second_run_keeps_the_data_and_the_users_edits),
        TEST(a_second_run_goes_by_the_members_that_are_left),
        TEST(the_children_die_with_it),
        TEST(it_leaves_another_cluster_alone),
        TEST(it_never_formats_over_lost_data),
        TEST(it_starts_with_a_node_that_has_to_be_rebuilt),
        TEST(admin_manages_the_cluster),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
