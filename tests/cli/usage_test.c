/* What the command does before it reaches a cluster. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void every_command_has_help_with_an_example(void **state)
{
    expect_output(*state,
                  "for group in '' fs admin 'admin cert' 'fs quota' 'fs snapshot' 'admin "
                  "subscription' 'admin "
                  "member' mirror completion; "
                  "do\n"
                  "  for name in $(cairn $group --help | sed -En '/^Commands/,/^$/s/^  "
                  "([a-z-]+).*/\\1/p'); do\n"
                  "    cairn help $group $name | grep -c '^Example'\n"
                  "  done\n"
                  "done | uniq",
                  "1\n");
    expect_output(*state, "cairn --version", "cairn " CAIRN_VERSION "\n");
}

static void bad_usage_exits_with_2_and_says_what_was_meant(void **state)
{
    static const char *const cases[][2] = {
        {"cairn", "Usage: cairn"},
        {"cairn fs mkdri /a", "did you mean `cairn fs mkdir`?"},
        {"cairn status", "did you mean `cairn admin status`?"},
        {"cairn fs mv /a", "expected SOURCE... DESTINATION"},
        {"cairn fs mv -T /a /b /c", "-T takes exactly two paths"},
        {"cairn admin status now", "unexpected argument \"now\""},
        {"cairn fs ls -Z", "invalid option"},
        {"cairn fs chmod u+q /a", "\"u+q\" is not a mode"},
        {"cairn fs chown ada: /a", "is not OWNER, OWNER:GROUP or :GROUP"},
        {"cairn fs touch -d 2023-02-29 /a", "is not a time"},
        {"cairn fs ln /a /b", "no hard links"},
        {"cairn fs ls --user ''", "--user is empty"},
        {"cairn fs find / -name a -o -name b", "\"-o\" is not supported"},
        {"cairn fs find / -name a -iname b", "only one test"},
        {"cairn fs find / -size", "-size needs its N"},
        {"cairn fs find / -size 1K", "\"1K\" is not understood"},
        {"cairn fs find / -type p", "\"p\" is not understood"},
        {"cairn fs setfacl /a", "give one of -m"},
        {"cairn fs setfacl -m u:ada /a", "\"u:ada\" is not an ACL entry"},
        {"cairn fs setfattr -n user.a -v 0xf /a", "not well-formed hex"},
        {"cairn fs getfattr -e rot13 /a", "-e takes text, hex or base64"},
        {"cairn fs quota set /a", "give --names, --bytes or both"},
        {"cairn fs quota set /a --bytes 1.5", "--bytes takes a size"},
        {"cairn fs close /a", "is not a lease"},
        {"cairn fs undelete", "name the PATH"},
        {"cairn fs batch /dev/null", "there are no steps"},
        {"printf '\\n{}' | cairn fs batch -", "standard input: line 2: expected an object"},
        {"cairn watch / --kind create,moved", "or listing, not \"moved\""},
        {"cairn watch / --field ,mode", "--field takes mode,"},
        {"cairn watch / --from -1", "--from takes a whole number"},
        {"cairn watch / --from 1 --subscription s", "not both"},
        {"cairn watch / --exec ''", "--exec is empty"},
        {"cairn admin subscription create s --for ''", "--for is empty"},
        {"cairn mirror --to b /a", "--from and --to are required"},
        {"cairn mirror --from '' --to b /a", "--from is empty"},
        {"cairn mirror --from list --to b /a", "list: cannot open it"},
        {"cairn mirror --from a --to b data", "neither a command nor an absolute path"},
        {"cairn mirror promot --to b /a", "did you mean `cairn mirror promote`?"},
        {"cairn --json mirror list", "--to is required"},
        {"cairn --timeout 0 fs ls", "--timeout takes a time"},
        {"cairn --config a fs ls --endpoints b:1", "not both"},
        {"cairn fs ls --config ''", "--config is empty"},
        {"cairn fs ls --config absent.ini", "absent.ini: cannot open it"},
        {"cairn dev --nodes 10", "--nodes takes a whole number from 1 to 9"},
        {"cairn server --node n1", "--config and --node are required"},
        {"echo '[node n1]' > bad.ini; cairn server --config bad.ini --node n1", "bad.ini:1: "},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(*state, cases[i][0], 2, cases[i][1]);
}

static void an_absent_cluster_exits_with_3_after_one_complaint(void **state)
{
    expect_failure(*state, "cairn --timeout 0.1 admin status", 3, "cairn dev");
    expect_output(*state, "(cairn fs --timeout 0.1 stat /a /b || echo $?) 2>&1 | cut -d: -f1",
                  "cairn\n  next\n3\n");
}

static void a_batch_that_is_too_long_is_refused_unsent(void **state)
{
    expect_failure(
        *state,
        "printf '{\"op\":\"exists\",\"path\":\"/%d\"}\\n' {1..10001} > long; cairn fs batch long",
        1, "line 10001: a transaction has at most 10000 steps");
}

static void lost_output_is_a_failure(void **state)
{
    expect_failure(*state, "cairn --help > /dev/full", 1, "cannot write to standard output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_an_example),
        cmocka_unit_test(bad_usage_exits_with_2_and_says_what_was_meant),
        cmocka_unit_test(an_absent_cluster_exits_with_3_after_one_complaint),
        cmocka_unit_test(a_batch_that_is_too_long_is_refused_unsent),
        cmocka_unit_test(lost_output_is_a_failure),
    };

    return cmocka_run_group_tests(tests, shell_setup, shell_teardown);
}
