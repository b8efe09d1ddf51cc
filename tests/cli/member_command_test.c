/* `cairn admin member`, `maintenance`, `read-only`, `history` and `doctor`, and `cairn config`. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

/* more.ini is the cluster's file and a node n4, which `run_n4` starts. */
#define SCRIPT                                                                       \
    "source \"$SOURCE/tests/cli/feed.sh\"\n"                                         \
    "export CAIRN_CONFIG=dev/more.ini; unset CAIRN_ENDPOINTS\n"                      \
    "printf '%s\\n' \"$(cat dev/cluster.ini)\" '[node n4]' 'data_dir = n4' \\\n"     \
    "  client_address=127.0.0.1:$((PORT + 5)) peer_address=127.0.0.1:$((PORT + 6)) " \
    "> dev/more.ini\n"                                                               \
    "run_n4() { cairn server --config dev/more.ini --node n4 2>> n4.log & n4=$!\n"   \
    "           await grep -q 'serving clients' n4.log; }\n"                         \
    "brief() { jq -r '[.members[] | \"\\(.id):\\(.role):\\(.votes)\"] | join(\" \")'; }\n"

static void a_node_is_added_changes_its_role_and_is_removed(void **state)
{
    expect_output(*state,
                  SCRIPT "cairn fs touch /kept; run_n4\n"
                         "cairn admin member add n4 --role Observer --json | brief\n"
                         "cairn fs ls / --nearest --endpoints 127.0.0.1:$((PORT + 5))\n"
                         "cairn admin status --json | jq -r '.members[3].role'\n"
                         "cairn admin member add n4 --json | brief\n"
                         "await grep -q 'n4 has caught up, and votes' n4.log\n"
                         "cairn admin doctor --json | jq -r '.findings[] | select(.severity != "
                         "\"note\") | .check' | grep -e voters -e controller -e hadoop || true\n"
                         "cairn admin member remove n4 | tr -s ' ' | cut -d ' ' -f 1,3 | xargs\n"
                         "await grep -q 'no member of the cluster' n4.log\n"
                         "cairn admin status --endpoints 127.0.0.1:$((PORT + 5)) --json |\n"
                         "  jq -r '.members[].id' | xargs; stop TERM $n4",
                  "n1:voter:true n2:voter:true n3:voter:true n4:observer:false\n"
                  "kept\nobserver\n"
                  "n1:voter:true n2:voter:true n3:voter:true n4:voter:true\n"
                  "voters\ncontroller\nhadoop\n"
                  "ID ROLE n1 voter n2 voter n3 voter\n"
                  "n1 n2 n3\n"
                  "status 0\n");
}

static void a_node_can_be_added_before_it_runs(void **state)
{
    expect_output(*state,
                  SCRIPT "rm -r dev/n4 n4.log; state() { cairn admin member list --json | jq -e "
                         "\".members[3].state == \\\"$1\\\"\" > /dev/null; }\n"
                         "cairn admin member add n4 --role spare 2>&1 > /dev/null | cut -d . -f 5\n"
                         "state awaited; cairn fs touch /meanwhile; run_n4; await state following\n"
                         "cairn admin member remove n4 > /dev/null; stop TERM $n4",
                  " It is added, and joins once it is started\nstatus 0\n");
}

static void an_id_passes_to_another_host_only_once_it_is_free(void **state)
{
    expect_output(*state,
                  SCRIPT
                  "rm -r dev/n4 n4.log; run_n4\n"
                  "cairn admin member add n4 --role observer > /dev/null\n"
                  "sed \"s/= n4/= twin/; s/:$((PORT + 5))/:$((PORT + 7))/; "
                  "s/:$((PORT + 6))/:$((PORT + 8))/\" dev/more.ini > dev/twin.ini\n"
                  "cairn server --config dev/twin.ini --node n4 2> twin.log & twin=$!\n"
                  "await grep -q 'another n4 is running' twin.log\n"
                  "cairn admin member remove n4 > /dev/null\n"
                  "await grep -q 'no member of the cluster' n4.log\n"
                  "cairn admin member add n4 --role observer --config dev/twin.ini --json |\n"
                  "  jq -r \".members[3] | .state, .address == \\\"127.0.0.1:$((PORT + 7))\\\"\"\n"
                  "cairn admin status --json | jq \".members[3].address == \\\"127.0.0.1:$((PORT + "
                  "7))\\\"\"\n"
                  "cairn admin member remove n4 > /dev/null; stop TERM $n4; stop TERM $twin",
                  "following\ntrue\ntrue\nstatus 0\nstatus 0\n");
}

static void mistakes_are_refused_with_their_cause(void **state)
{
    expect_failure(*state, "cairn admin member add n9", 2, "--client-address and --peer-address");
    expect_failure(*state, SCRIPT "cairn admin member add n4 --role boss", 2, "observer or spare");
    expect_failure(*state, "cairn admin member remove n9", 1, "no node \"n9\"");
    expect_failure(*state, SCRIPT "cairn admin member replace n9 n4", 1, "no node \"n9\"");
    expect_failure(*state, SCRIPT "cairn admin member replace n9 n2", 1, "no node \"n9\"");
    expect_failure(*state, SCRIPT "cairn admin member replace n1 n2", 1, "would only remove");
    expect_failure(*state, SCRIPT "cairn admin member add n4 --client-address 127.0.0.1:$PORT", 1,
                   "is n1, not \"n4\"");
    expect_failure(*state, "cairn admin maintenance on n9", 1, "no node \"n9\"");
    expect_failure(*state, "cairn admin maintenance of n2", 2, "on or off, not \"of\"");
    expect_failure(*state, "cairn admin read-only yes", 2, "on or off");
}

static void maintenance_moves_the_active_and_the_history_says_so(void **state)
{
    expect_output(
        *state,
        "was=$(cairn admin status --json | jq -r .active)\n"
        "cairn admin maintenance on $was --json | jq \".active == \\\"$was\\\"\"\n"
        "cairn admin status | grep -c 'in maintenance'\n"
        "cairn admin history --json | tail -1 | jq -c \"[.from == \\\"$was\\\", .cause]\"\n"
        "cairn admin history | tail -1 | sed 's/.* ms  //'\n"
        "cairn admin maintenance $was OFF | cut -d ';' -f 1 | cut -c 4-",
        "false\n1\n[true,\"maintenance\"]\nit is in maintenance\nis in service\n");
}

static void read_only_refuses_changes_until_it_is_off(void **state)
{
    expect_output(*state, "cairn admin read-only on; cairn fs stat / > /dev/null",
                  "the namespace is read-only\n");
    expect_failure(*state, "cairn fs mkdir /frozen", 1, "cairn admin read-only off");
    expect_output(*state,
                  "cairn admin read-only off --json | jq .is_read_only; cairn fs mkdir /frozen",
                  "false\n");
}

static void the_doctor_names_a_setting_that_differs_and_a_node_that_is_down(void **state)
{
    expect_output(
        *state,
        SCRIPT
        "rm -r dev/n4 n4.log; printf '[scrub]\\nperiod = 2h\\n' >> dev/more.ini; run_n4\n"
        "cairn admin member add n4 --role observer > /dev/null\n"
        "cairn admin doctor > said || echo $?; grep -o 'n4: it runs with another.*period' said\n"
        "stop TERM $n4; cairn admin doctor > said || echo $?; grep -c '^error: n4: at' said\n"
        "cairn admin member remove n4 > /dev/null",
        "1\nn4: it runs with another [scrub] period\nstatus 0\n1\n1\n");
}

static void config_check_names_the_line_and_what_was_meant(void **state)
{
    expect_output(*state, "cairn config check dev/cluster.ini",
                  "the file is sound: the cluster \"dev\", with 3 of 3 nodes voting\n");
    expect_failure(*state,
                   "printf '[failover]\\n\\nlaese = 1s\\n' > a.ini; cairn config check a.ini", 2,
                   "a.ini:3: unknown key \"laese\"; did you mean lease?");
    expect_failure(*state, "echo '[nod n1]' > a.ini; cairn config check a.ini", 2,
                   "a.ini:1: unknown section \"nod n1\"; did you mean node?");
    expect_failure(*state, "printf '[node a]\\npriority = -1' > a.ini; cairn config check a.ini", 2,
                   "a.ini:2: priority: \"-1\" is not a whole number from 0 to 1000");
    expect_failure(*state, "printf '[node a]\\nrole = x' > a.ini; cairn config check a.ini", 2,
                   "none of voter, observer, spare");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_added_changes_its_role_and_is_removed),
        cmocka_unit_test(a_node_can_be_added_before_it_runs),
        cmocka_unit_test(an_id_passes_to_another_host_only_once_it_is_free),
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
        cmocka_unit_test(maintenance_moves_the_active_and_the_history_says_so),
        cmocka_unit_test(read_only_refuses_changes_until_it_is_off),
        cmocka_unit_test(the_doctor_names_a_setting_that_differs_and_a_node_that_is_down),
        cmocka_unit_test(config_check_names_the_line_and_what_was_meant),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
