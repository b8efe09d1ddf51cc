/* Text as the command reads and writes it. Where coreutils has an answer, that is expected. */
#include <stdlib.h>
#include <time.h>

#include "base/text.h"
#include "tests/support/test.h"
#include "tools/cairn/completion/typed_line.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/formats/mode.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/step_json.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"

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

static void acl_entries_read_as_in_setfacl(void **state)
{
    static const char *const malformed[] = {"",        "u",       "u:ada",   "u:ada:rwq",
                                            "u:ada:8", "m:ada:r", "x:ada:r", "u:a\\000b:r"};
    struct cairn_set_acl_request request = {.action = CAIRN_ACL_MODIFY};
    struct arena arena = {0};
    struct cairn_error err;
    char text[128] = "";
    FILE *out = fmemopen(text, sizeof text, "w");

    (void)state;
    assert_ok(acl_text_parse("# a, b\nada:6, g::xr\t#effective:r\r\nd:o:-,u:a\\072b:w,", &request,
                             &arena, &err),
              &err);
    for (size_t i = 0; i < request.count; i++) {
        fputs(request.entries[i].is_default ? " d:" : " ", out);
        acl_text_print(out, &request.entries[i]);
    }
    assert_int_equal(fclose(out), 0);
    assert_string_equal(text, " user:ada:rw- group::r-x d:other::--- user:a\\072b:-w-");
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        if (acl_text_parse(malformed[i], &request, &arena, &err) == 0)
            fail_msg("%s was accepted", malformed[i]);
    arena_free(&arena);
}

static void every_byte_survives_every_encoding(void **state)
{
    uint8_t bytes[256];

    (void)state;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    for (enum encoding encoding = ENCODING_FITTING; encoding <= ENCODING_BASE64; encoding++) {
        struct buffer value = {0};
        char text[1024] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        escapes_print_value(out, bytes_of(bytes, sizeof bytes), encoding);
        assert_int_equal(fclose(out), 0);
        assert_true(text_is_plain(bytes_of_string(text)));
        assert_true(escapes_parse_value(&value, text));
        assert_true(bytes_equal(buffer_bytes(&value), bytes_of(bytes, sizeof bytes)));
        buffer_free(&value);
    }
}

static void a_malformed_step_names_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"[]", "expected an object with an \"op\""},
        {"{\"op\":\"mkdir\",", "expected one whole JSON object"},
        {"{\"op\":\"mkdir\",\"op\":\"delete\"}", "duplicate"},
        {"{\"op\":\"rm\"}", "unknown op \"rm\"; there are exists,"},
        {"{\"op\":\"mkdir\"}", "mkdir: \"path\" is missing"},
        {"{\"op\":\"delete\",\"path\":\"/a\",\"recursve\":true}", "unknown key \"recursve\""},
        {"{\"op\":\"delete\",\"path\":\"/a\",\"recursive\":\"no\"}",
         "\"recursive\": expected true or false"},
        {"{\"op\":\"mkdir\",\"path\":null}", "\"path\": expected a string"},
        {"{\"op\":\"mkdir\",\"path\":\"/a\\u0000b\"}", "u0000"},
        {"{\"op\":\"mkdir\",\"path\":\"/a\",\"mode\":755}", "\"mode\": expected octal digits"},
        {"{\"op\":\"create\",\"path\":\"/a\",\"length\":-1}", "expected a whole number"},
        {"{\"op\":\"create\",\"path\":\"/a\",\"length\":1.5}", "expected a whole number"},
        {"{\"op\":\"close\",\"lease\":\"7\",\"length\":0}", "is not a lease"},
        {"{\"op\":\"set_xattr\",\"path\":\"/"
         "a\",\"name\":\"n\",\"value\":\"\",\"value_base64\":\"\"}",
         "not both"},
        {"\xff\xfe{", "not UTF-8"},
    };
    struct arena arena = {0};
    struct cairn_step step;
    struct cairn_error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(step_parse(bytes_of_string(cases[i][0]), 022, &step, &arena, &err),
                         CAIRN_INVALID_ARGUMENT);
        assert_contains(err.message, cases[i][1]);
    }
    arena_free(&arena);
}

static void a_word_is_continued_only_where_it_stays_text(void **state)
{
    static const struct {
        const char *line;
        const char *text;
        const char *keys; /* NULL if it cannot be. */
    } cases[] = {
        {"ls /a", " $(b)", "\\ \\$\\(b\\)"},
        {"ls /a\\", ";b", ";b"},
        {"ls '/a", " $b", " $b"},
        {"ls $x /a\\$", "b", "b"},
        {"ls '/a", "';b", NULL},
        {"ls \"/a", "$b", NULL},
        {"ls \"/a", "!b", NULL},
        {"ls /a$", "HOME", NULL},
        {"ls /a\\", "", NULL},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer keys = {0};
        struct typed_line line;
        typed_line_split(&line, cases[i].line);
        assert_int_equal(typed_line_continue(&line, cases[i].text, &keys), cases[i].keys != NULL);
        if (cases[i].keys != NULL)
            assert_true(bytes_equal(buffer_bytes(&keys), bytes_of_string(cases[i].keys)));
        typed_line_free(&line);
        buffer_free(&keys);
    }
}

static void progress_has_a_bar_once_the_total_is_known_and_erases_itself(void **state)
{
    char text[128] = "";
    struct progress progress = {.terminal = fmemopen(text, sizeof text, "w"), .verb = "done"};

    (void)state;
    progress_update(&progress, 1);
    progress.total = 8;
    progress.due_ms = 0;
    progress_update(&progress, 2);
    progress_hide(&progress);
    progress_hide(&progress);
    assert_int_equal(fclose(progress.terminal), 0);
    assert_string_equal(
        text, "\r\033[K1 entries done\r\033[K[#####               ]  25%  2 entries done\r\033[K");
}

static void a_number_is_digits_alone_and_fits_64_bits(void **state)
{
    static const char *const others[] = {"", "-1", "+1", " 1", "1 ", "0x1", "18446744073709551616"};
    uint64_t number = 0;

    (void)state;
    assert_true(text_to_number("018446744073709551615", &number));
    assert_int_equal(number, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(text_to_number(others[i], &number));
}

static void a_name_takes_the_columns_that_a_terminal_gives_it(void **state)
{
    (void)state;
    assert_int_equal(output_width("日本e\xcc\x81", true), 5);
    assert_int_equal(output_width("a\t\xff", false), 3);
    assert_int_equal(output_width("a\t\xff", true), strlen("a\\x09\\xff"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_change_as_in_chmod),
        cmocka_unit_test(modes_show_as_in_ls),
        cmocka_unit_test(times_read_as_in_touch),
        cmocka_unit_test(sizes_round_up_as_in_du),
        cmocka_unit_test(acl_entries_read_as_in_setfacl),
        cmocka_unit_test(every_byte_survives_every_encoding),
        cmocka_unit_test(a_malformed_step_names_its_cause),
        cmocka_unit_test(a_word_is_continued_only_where_it_stays_text),
        cmocka_unit_test(progress_has_a_bar_once_the_total_is_known_and_erases_itself),
        cmocka_unit_test(a_number_is_digits_alone_and_fits_64_bits),
        cmocka_unit_test(a_name_takes_the_columns_that_a_terminal_gives_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
