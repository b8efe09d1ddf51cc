/* How options, the environment and defaults combine. Nothing here connects. */
#include <stdio.h>
#include <stdlib.h>

#include "client/settings.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

static int setup(void **state)
{
    assert_int_equal(unsetenv("CAIRN_CONFIG"), 0);
    assert_int_equal(unsetenv("CAIRN_ENDPOINTS"), 0);
    return scratch_setup(state);
}

static struct settings resolve(struct cairn_options options)
{
    struct settings settings;
    struct cairn_error err;

    assert_ok(settings_resolve(&settings, &options, &err), &err);
    return settings;
}

static void assert_refused(struct cairn_options options, const char *cause)
{
    struct cairn *client;
    struct cairn_error err;

    assert_int_equal(cairn_open(&options, &client, &err), CAIRN_INVALID_ARGUMENT);
    assert_null(client);
    assert_contains(err.message, cause);
}

static void the_defaults_are_those_of_the_header(void **state)
{
    struct settings settings = resolve((struct cairn_options){0});

    (void)state;
    assert_int_equal(settings.endpoints.count, 3);
    assert_string_equal(settings.endpoints.items[2].text, "127.0.0.1:7420");
    assert_int_equal(settings.timeout_ms, 30000);
    assert_true(settings.pool.max_open == 16 && settings.pool.max_idle == 8);
    assert_string_not_equal(settings.user, "");
}

static void options_come_before_the_environment_and_a_file_before_endpoints(void **state)
{
    char *path = must_format("%s/cluster.ini", (const char *)*state);
    FILE *file = fopen(path, "w");

    fputs("[cluster]\nname = test\n[node n1]\nclient_address = 127.0.0.1:1\n"
          "peer_address = 127.0.0.1:9\ndata_dir = n1\n",
          file);
    assert_int_equal(fclose(file), 0);

    assert_int_equal(setenv("CAIRN_ENDPOINTS", "127.0.0.1:2", 1), 0);
    assert_string_equal(resolve((struct cairn_options){0}).endpoints.items[0].text, "127.0.0.1:2");
    assert_int_equal(setenv("CAIRN_CONFIG", path, 1), 0);
    assert_string_equal(resolve((struct cairn_options){0}).endpoints.items[0].text, "127.0.0.1:1");

    struct settings given = resolve((struct cairn_options){.endpoints = "a:3, [::1]:4,a:3"});
    assert_int_equal(given.endpoints.count, 2);
    assert_string_equal(given.endpoints.items[1].text, "[::1]:4");
    free(path);
}

static void bad_options_are_refused_with_the_cause(void **state)
{
    (void)state;
    assert_refused((struct cairn_options){.endpoints = "host"}, "\"host\"");
    assert_refused((struct cairn_options){.endpoints = "a:1,"}, "endpoint");
    assert_refused((struct cairn_options){.endpoints = "a:70000"}, "port");
    assert_refused((struct cairn_options){.endpoints = "a:1", .config = "f"}, "not both");
    assert_refused((struct cairn_options){.user = "\xff"}, "UTF-8");
    assert_refused((struct cairn_options){.pool.max_open = 1}, "max_open");
    assert_refused((struct cairn_options){.pool.max_open = 2, .read_nearest = true}, "at least 3");
    assert_refused((struct cairn_options){.read_from = "host"}, "to read from");
    assert_refused((struct cairn_options){.pool.keepalive_ms = 999}, "keepalive_ms");
    assert_int_equal(setenv("CAIRN_ENDPOINTS", "host", 1), 0);
    assert_refused((struct cairn_options){0}, "CAIRN_ENDPOINTS");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, scratch_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_defaults_are_those_of_the_header),
        TEST(options_come_before_the_environment_and_a_file_before_endpoints),
        TEST(bad_options_are_refused_with_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
