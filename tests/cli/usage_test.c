/* What the command does before it reaches a cluster. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void every_command_has_help_with_an_example(void **state)
{
    expect_output(
        *state,
        "for group in '' fs admin; do\n"
        "  for name in $(cairn $group --help | sed -En '/^Commands/,/^$/s/^  (\\w+).*/\\1/p'); do\n"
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
        cmocka_unit_test(lost_output_is_a_failure),
    };

    return cmocka_run_group_tests(tests, shell_setup, shell_teardown);
}
