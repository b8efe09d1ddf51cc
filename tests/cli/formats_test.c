/* Modes, times and sizes as the command reads and writes them. The answers are coreutils'. */
#include <stdlib.h>
#include <time.h>

#include "tests/support/test.h"
#include "tools/cairn/mode.h"
#include "tools/cairn/timestamp.h"
#include "tools/common/output.h"

static void modes_change_as_in_chmod(void **state)
{
    static const struct {
        const char *change;
        uint32_t before;
        uint32_t after;
    } cases[] = {
        {"0750", 0644, 0750},  {"7", 0644, 07},         {"u+x", 0644, 0744},   {"go=", 0755, 0700},
        {"+w", 0444, 0644},    {"-w", 0666, 0466},      {"=rw", 04777, 0644},  {"a+X", 0644, 0644},
        {"a+X", 0744, 0755},   {"g=u,o-r", 0644, 0660}, {"u-w+x", 0644, 0544}, {"o=g", 0751, 0755},
        {"ug+s", 0755, 06755}, {"+t,u+t", 0777, 01777}, {"o+s", 0755, 0755},
    };
    static const char *const malformed[] = {"", "8", "17777", "u", "rwx", "u+x,", "u+q", "u=gw"};
    uint32_t mode = 0644;

    (void)state;
    assert_true(mode_apply("a+X", true, 022, &mode));
    assert_int_equal(mode, 0755);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mode = cases[i].before;
        if (!mode_apply(cases[i].change, false, 022, &mode) || mode != cases[i].after)
            fail_msg("%s made %o of %o", cases[i].change, mode, cases[i].before);
    }
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(mode_apply(malformed[i], false, 022, &mode));
}

static void modes_show_as_in_ls(void **state)
{
    (void)state;
    assert_string_equal(mode_format(CAIRN_FILE, 06741).text, "-rwsr-S--x");
    assert_string_equal(mode_format(CAIRN_DIRECTORY, 01777).text, "drwxrwxrwt");
    assert_string_equal(mode_format(CAIRN_SYMLINK, 01000).text, "l--------T");
}

static void times_read_as_in_touch(void **state)
{
    static const char *const same[] = {
        "2024-05-01 12:30:15.25",        "2024-05-01T12:30:15.250999", "2024-05-01T10:30:15.25Z",
        "2024-05-01 05:00:15.25 -05:30", "2024-05-01 10:30:15.25 UTC", "@1714559415.25",
    };
    static const char *const unreal[] = {"",           "yesterday",        "01/02/2024",
                                         "2023-02-29", "2024-03-31 02:30", "1969-12-31",
                                         "@-1",        "2024-05-01 12",    "@99999999999999999"};
    uint64_t time_ms = 0;

    (void)state;
    assert_int_equal(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1), 0);
    tzset();
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (!timestamp_parse_date(same[i], &time_ms) || time_ms != 1714559415250)
            fail_msg("%s was misread", same[i]);
    assert_string_equal(timestamp_format(time_ms, true).text, "2024-05-01 12:30:15.250 +0200");
    assert_string_equal(timestamp_format(time_ms, false).text, "2024-05-01 12:30");
    assert_contains(timestamp_format(UINT64_MAX, false).text, "584556019-04-03");
    for (size_t i = 0; i < COUNT_OF(unreal); i++)
        if (timestamp_parse_date(unreal[i], &time_ms))
            fail_msg("%s was accepted", unreal[i]);

    assert_true(timestamp_parse_digits("202405011230.15", &time_ms));
    assert_int_equal(time_ms, 1714559415000);
    assert_true(timestamp_parse_digits("2405011230", &time_ms));
    assert_int_equal(time_ms, 1714559400000);
    assert_false(timestamp_parse_digits("20240501123", &time_ms));
    assert_false(timestamp_parse_digits("202413011230", &time_ms));
}

static void sizes_round_up_as_in_du(void **state)
{
    (void)state;
    assert_string_equal(output_size(1023, true).text, "1023");
    assert_string_equal(output_size(1025, true).text, "1.1K");
    assert_string_equal(output_size(10 * KIB - 1, true).text, "10K");
    assert_string_equal(output_size(MIB - 1, true).text, "1.0M");
    assert_string_equal(output_size(UINT64_MAX, true).text, "16E");
    assert_string_equal(output_size(UINT64_MAX, false).text, "18446744073709551615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_change_as_in_chmod),
        cmocka_unit_test(modes_show_as_in_ls),
        cmocka_unit_test(times_read_as_in_touch),
        cmocka_unit_test(sizes_round_up_as_in_du),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
