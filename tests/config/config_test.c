#include "config/config.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/scratch.h"
#include "tests/support/test.h"

#define NODE_1 \
    "[node n1]\nclient_address = 127.0.0.1:7400\npeer_address = 127.0.0.1:7401\ndata_dir = /d/1\n"
#define NODE_2(client, peer, dir) \
    "[node n2]\nclient_address = " client "\npeer_address = " peer "\ndata_dir = " dir "\n"

static int load_bytes(const char *dir, const char *text, size_t size, struct config *config,
                      struct cairn_error *err)
{
    char *path = must_format("%s/c.ini", dir);
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    int rc = config_load(config, path, err);
    free(path);
    return rc;
}

static void load(const char *dir, const char *text, struct config *config)
{
    struct cairn_error err;

    assert_ok(load_bytes(dir, text, strlen(text), config, &err), &err);
}

static void assert_refused(const char *dir, const char *text, size_t size, const char *message)
{
    struct config config;
    struct cairn_error err = {0};

    if (load_bytes(dir, text, size, &config, &err) != CAIRN_INVALID_ARGUMENT)
        fail_msg("not refused with \"%s\"", message);
    assert_contains(err.message, message);
}

static void absent_keys_take_their_defaults(void **state)
{
    struct config config;

    load(*state, NODE_1, &config);
    assert_string_equal(config.name, "cairn");
    assert_int_equal(config.trusted_networks.count, 0);
    assert_int_equal(config.heartbeat_ms, 100);
    assert_int_equal(config.lease_ms, 600);
    assert_int_equal(config.checkpoint_log_bytes, 256 * MIB);
    assert_int_equal(config.checkpoint_period_ms, 3600 * 1000);
    assert_int_equal(config.segment_bytes, 16 * MIB);
    assert_string_equal(config.superuser, "");
    assert_string_equal(config.superuser_group, "supergroup");
    assert_string_equal(config.anonymous_user, "anonymous");
    assert_int_equal(config.undelete_window_ms, 3600 * 1000);
    assert_int_equal(config.writer_soft_limit_ms, 60 * 1000);
    assert_int_equal(config.writer_hard_limit_ms, 20 * 60 * 1000);
    assert_int_equal(config_find_node(&config, "n1"), 0);
    assert_int_equal(config_find_node(&config, "n2"), -1);
}

static void etcd_takes_addresses_or_urls(void **state)
{
    static const char *const mistakes[][2] = {
        {"endpoints = a", ":2: endpoints: "},
        {"endpoints = https://a:1", ":2: https://a:1 needs a ca"},
        {"ca = /ca\nendpoints = http://a:1", ":3: http://a:1 is plaintext"},
        {"ca = /ca", ":2: [etcd] has no endpoints"},
        {"endpoints = a:1\nca = /ca\nkey = /key", ":4: [etcd] needs both"},
        {"endpoints = a:1\ncertificate = /c\nkey = /key", "needs a ca too"},
        {"endpoints = a:1 a:2 a:3 a:4 a:5 a:6 a:7 a:8 a:9 a:10", "more than 9"},
    };
    struct config config;

    load(*state, "[etcd]\nendpoints = A:2379, https://[::1]:2379/\nca = /ca\n" NODE_1, &config);
    assert_int_equal(config.etcd.endpoint_count, 2);
    assert_string_equal(config.etcd.endpoints[0].address, "a:2379");
    assert_string_equal(config.etcd.endpoints[1].address, "[::1]:2379");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        char *text = must_format("[etcd]\n%s\n" NODE_1, mistakes[i][0]);

        assert_refused(*state, text, strlen(text), mistakes[i][1]);
        free(text);
    }
}

static void the_namespace_takes_any_names_and_a_window_of_0(void **state)
{
    struct config config;

    load(*state,
         "[namespace]\nsuperuser = hdfs@EXAMPLE.COM\nsuperuser_group = Domain Admins\n"
         "undelete_window = 0\nwriter_soft_limit = 100ms\nwriter_hard_limit = 100ms\n" NODE_1,
         &config);
    assert_string_equal(config.superuser, "hdfs@EXAMPLE.COM");
    assert_string_equal(config.superuser_group, "Domain Admins");
    assert_int_equal(config.undelete_window_ms, 0);
    assert_int_equal(config.writer_hard_limit_ms, 100);
}

static void an_untidy_file_reads_like_a_clean_one(void **state)
{
    struct config clean;
    struct config untidy;

    load(*state,
         "[failover]\nlease = 1500ms\n[checkpoint]\nlog_size = 65536B\nperiod = 90s\n"
         "[node n1]\nclient_address = localhost:7400\npeer_address = [::1]:7401\ndata_dir = /d/1\n",
         &clean);
    load(*state,
         "\xef\xbb\xbf[ Failover ] ; timing\r\n\tLEASE=1.5 Seconds # slow\r\n\r\n# caf\xe9\r"
         "  [CHECKPOINT]\n  log_size: '64k'\n  period = 1.5min\n[Node\tn1]\n"
         "client_address = \"LocalHost:07400\" ; here\npeer_address = [::1]:7401\n"
         "data_dir = /d//./1/",
         &untidy);
    assert_int_equal(clean.lease_ms, 1500);
    assert_memory_equal(&clean, &untidy, sizeof clean);
}

static void checkpoints_and_the_scrub_each_have_a_period(void **state)
{
    struct config config;

    load(*state,
         "[scrub]\nperiod = 2s\n[checkpoint]\nperiod = 3s\n"
         "[node n1]\nclient_address = localhost:7400\npeer_address = [::1]:7401\ndata_dir = /d/1\n",
         &config);
    assert_int_equal(config.scrub_period_ms, 2000);
    assert_int_equal(config.checkpoint_period_ms, 3000);
}

static void a_relative_directory_starts_at_the_file(void **state)
{
    struct config config;
    char *dir = realpath(*state, NULL);
    char *expected = must_format("%s/data/n2", dir);

    load(*state, NODE_2("127.0.0.1:1", "127.0.0.1:2", "./data/n2"), &config);
    assert_string_equal(config.nodes[0].data_dir, expected);
    free(expected);
    free(dir);
}

static void mistakes_name_their_line_and_cause(void **state)
{
    static const struct {
        const char *text;
        const char *message;
    } mistakes[] = {
        {"", "c.ini: there is no [node ID]"},
        {"name = a\n", "c.ini:1: \"name\" comes before any [SECTION]"},
        {"\n[clutser]\n", "c.ini:2: unknown section \"clutser\""},
        {"[cluster a]\n", "c.ini:1: unknown section"},
        {"[cluster\n", "c.ini:1: the heading has no closing ]"},
        {"[cluster] name = a\n", "c.ini:1: \"name = a\" follows the heading"},
        {"[cluster]\r\n\r\n[Cluster]\r\n", "c.ini:3: section \"Cluster\" already began on line 1"},
        {"[cluster]\nname\n", "c.ini:2: expected KEY = VALUE"},
        {"[cluster]\nname =\n", "c.ini:2: name: the value is missing"},
        {"[cluster]\nname = a\nNAME = a\n", "c.ini:3: name was already set on line 2"},
        {"[cluster]\nname = \"a #b\"\n", "c.ini:2: \"\"a\" needs one pair of quotes"},
        {"[cluster]\nname = caf\xe9\n", "c.ini:2: \"caf\\xe9\" is not UTF-8"},
        {"[tls]\ndir =\u00a0/etc/tls\n", "/etc/tls\" has the invisible character U+00A0"},
        {"[namespace]\nsuperuser = ada\u200b\n", "has the invisible character U+200B"},
        {"[namespace]\nsuperuser = a\033b\n", "c.ini:2: \"a\\x1bb\" has the invisible"},
        {"[cluster]\nlease = 1s\n", "c.ini:2: lease belongs in [failover]"},
        {"[cluster]\ncolour = red\n", "this section has name, trusted_networks"},
        {"[cluster]\ntrusted-networks = ::1\n", "did you mean trusted_networks?"},
        {"[cluster]\ntrusted_networks = 10.0.0.0/33\n", "is not a network"},
        {"[cluster]\ntrusted_networks = 10.0.0.5/8\n", "could mean a host or its network"},
        {"[hadoop]\nblock_size = 1KiB\n" NODE_1,
         ":2: a block_size of 1KiB is below the min_block_size"},
        {"[hadoop]\nstale_after = 1h\n" NODE_1, "is below the stale_after of 1h"},
        {"[failover]\nlease = 600\n", "c.ini:2: lease: \"600\" has no unit"},
        {"[failover]\nlease = 1,5s\n", "\"1,5s\" is not understood"},
        {"[failover]\nlease = -1s\n", "\"-1s\" is not understood"},
        {"[failover]\nlease = 18446744073709552216ms\n", "has too many digits"},
        {"[failover]\nheartbeat = 1s\n" NODE_1, "c.ini:2: a lease of 600ms is under 3 heartbeats"},
        {"[checkpoint]\nlog_size = 63KiB\n", "is not between 64KiB and 1TiB"},
        {"[namespace]\nsuperuser =\n", "c.ini:2: superuser: the value is missing"},
        {"[namespace]\nwriter_soft_limit = 1h\n" NODE_1,
         "c.ini:2: a writer_hard_limit of 20min is below the writer_soft_limit of 1h"},
        {"[node]\n", "c.ini:1: the node has no id"},
        {"[node ../x]\n", "c.ini:1: node id: \"../x\" must be"},
        {"[node n23456789012345678901234567890123]\n", "must be 1 to 32"},
        {"[node a]\n[node b]\n[node c]\n[node d]\n[node e]\n[node f]\n[node g]\n[node h]\n"
         "[node i]\n[node j]\n[node k]\n[node l]\n[node m]\n[node n]\n[node o]\n[node p]\n"
         "[node q]\n",
         "c.ini:17: there are more than 16 nodes"},
        {NODE_1 "[node N1]\n", "c.ini:5: section \"node N1\" already began on line 1"},
        {NODE_1 "[node n2]\n", "c.ini:5: [node n2] has no client_address"},
        {NODE_2("host", "h:2", "/d"), "c.ini:2: client_address: \"host\" has no port"},
        {NODE_2("h:65536", "h:2", "/d"), "must end in a port"},
        {NODE_2("http://h:1", "h:2", "/d"), "is a URL"},
        {NODE_2("::1:7400", "h:2", "/d"), "brackets only for IPv6"},
        {NODE_2("127.1:7400", "h:2", "/d"), "does not start with a host"},
        {NODE_2("0.0.0.0:7400", "h:2", "/d"), "is a wildcard"},
        {NODE_2("h:1", "192.0.2.1:2", "/d"), "c.ini:3: 192.0.2.1 is neither loopback nor in"},
        {NODE_2("h:1", "H:1", "/d"), "c.ini:3: h:1 is already the client_address of node n2"},
        {NODE_2("h:1", "h:2", "~/d"), "c.ini:4: data_dir: \"~/d\" would not be expanded"},
        {NODE_1 NODE_2("localhost:7401", "h:2", "/d"), "the peer_address of node n1, on line 3"},
        {NODE_1 NODE_2("h:1", "127.0.0.2:2", "/d/1/"), "c.ini:8: \"/d/1\" overlaps the data_dir"},
        {NODE_1 NODE_2("h:1", "localhost:2", "/d"), "overlaps the data_dir of node n1"},
    };

    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(*state, mistakes[i].text, strlen(mistakes[i].text), mistakes[i].message);
}

static void nothing_is_cut_short(void **state)
{
    static const char with_nul[] = "[cluster]\nname = a\0b\n";
    char *long_line = must_format("[cluster]\n#%09000d\n", 0);
    char *too_long_path = must_format("[node n1]\ndata_dir = /%05000d\n", 0);
    char *long_path = must_format(NODE_2("h:1", "h:2", "/%04000d"), 0);
    char *long_user = must_format("[namespace]\nsuperuser = %0256d\n", 0);
    struct config config;

    assert_refused(*state, long_user, strlen(long_user), "is longer than 255 bytes");
    assert_refused(*state, with_nul, sizeof with_nul - 1, "c.ini:2: the line holds a NUL");
    assert_refused(*state, long_line, strlen(long_line), "c.ini:2: the line is longer than 8192");
    assert_refused(*state, too_long_path, strlen(too_long_path), "is longer than 4095 bytes");
    load(*state, long_path, &config);
    assert_int_equal(strlen(config.nodes[0].data_dir), 4001);
    free(long_user);
    free(long_path);
    free(too_long_path);
    free(long_line);
}

static void an_unreadable_file_is_an_io_error(void **state)
{
    struct config config;
    struct cairn_error err;

    assert_int_equal(config_load(&config, *state, &err), CAIRN_IO);
    assert_contains(err.message, "Is a directory");
}

static bool trusts(const struct config *config, const char *ip)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};

    if (inet_pton(AF_INET, ip, &v4.sin_addr) == 1)
        return config_trusts(config, (struct sockaddr *)&v4);
    assert_int_equal(inet_pton(AF_INET6, ip, &v6.sin6_addr), 1);
    return config_trusts(config, (struct sockaddr *)&v6);
}

static void trust_ends_at_the_edge_of_a_network(void **state)
{
    static const char *const inside[] = {
        "127.9.9.9", "::1", "10.0.16.0", "10.0.31.255", "::ffff:10.0.16.1", "192.0.2.7", "fd12::1"};
    static const char *const outside[] = {"10.0.15.255", "10.0.32.0", "192.0.2.6", "fc00::1", "::"};
    struct config config;

    load(*state, "[cluster]\ntrusted_networks = 10.0.16.0/20, fd00::/8 192.0.2.7\n" NODE_1,
         &config);
    for (size_t i = 0; i < COUNT_OF(inside); i++)
        assert_true(trusts(&config, inside[i]));
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_false(trusts(&config, outside[i]));
}

static void a_node_listens_only_where_it_trusts(void **state)
{
    struct config config;
    struct cairn_error err;

    load(*state,
         "[cluster]\ntrusted_networks = 192.0.2.0/24\n" NODE_2("localhost:1", "192.0.2.1:2", "/d"),
         &config);
    assert_ok(config_check_listen(&config, 0, &err), &err);
    config.trusted_networks.count = 0;
    assert_int_equal(config_check_listen(&config, 0, &err), CAIRN_INVALID_ARGUMENT);
    assert_contains(err.message, "will not listen at 192.0.2.1:2");
}

static void a_name_for_loopback_is_refused_if_a_peer_is_elsewhere(void **state)
{
    struct config config;
    struct cairn_error err;

    load(*state, NODE_2("localhost:1", "localhost:2", "/d"), &config);
    config.nodes[config.node_count++] =
        (struct node_config){.id = "far", .peer_address = "[::1]:3"};
    assert_ok(config_check_listen(&config, 0, &err), &err);
    (void)stpcpy(config.nodes[1].peer_address, "192.0.2.1:3");
    assert_int_equal(config_check_listen(&config, 0, &err), CAIRN_INVALID_ARGUMENT);
    assert_contains(err.message, "means loopback, where far could not reach it");
}

static void the_examples_load(void **state)
{
    static const char *const examples[] = {EXAMPLES "/one-node.ini", EXAMPLES "/three-nodes.ini",
                                           EXAMPLES "/five-nodes.ini"};
    struct config config;
    struct cairn_error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_ok(config_load(&config, examples[i], &err), &err);
        assert_int_equal(config.node_count, 2 * i + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_keys_take_their_defaults),
        cmocka_unit_test(etcd_takes_addresses_or_urls),
        cmocka_unit_test(the_namespace_takes_any_names_and_a_window_of_0),
        cmocka_unit_test(an_untidy_file_reads_like_a_clean_one),
        cmocka_unit_test(checkpoints_and_the_scrub_each_have_a_period),
        cmocka_unit_test(a_relative_directory_starts_at_the_file),
        cmocka_unit_test(mistakes_name_their_line_and_cause),
        cmocka_unit_test(nothing_is_cut_short),
        cmocka_unit_test(an_unreadable_file_is_an_io_error),
        cmocka_unit_test(trust_ends_at_the_edge_of_a_network),
        cmocka_unit_test(a_node_listens_only_where_it_trusts),
        cmocka_unit_test(a_name_for_loopback_is_refused_if_a_peer_is_elsewhere),
        cmocka_unit_test(the_examples_load),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
