/* Hadoop RPC on real sockets, and the commands that go with it. */
#include <signal.h>
#include <stdlib.h>

#include "files.pb-c.h"
#include "tests/cli/shell.h"
#include "tests/support/test.h"
#include "tools/bench/hadoop_client.h"

#define TIMEOUT_MS 30000
#define BENCH                                                                                     \
    "cairn bench --hadoop 127.0.0.1:$((PORT + 23)),127.0.0.1:$((PORT + 13)),127.0.0.1:$((PORT + " \
    "3)) --json "

/* To n1, which is the first active. */
static void dial_for(struct hadoop_client *client, const char *protocol)
{
    const char *port = getenv("PORT");
    struct cairn_error err;

    CHECK(port != NULL);
    char *address = must_format("127.0.0.1:%ld", strtol(port, NULL, 10) + 3);
    hadoop_client_init_for(client, protocol, "ann", NULL);
    assert_ok(hadoop_client_connect(client, address, TIMEOUT_MS, &err), &err);
    free(address);
}

static void dial(struct hadoop_client *client)
{
    dial_for(client, CLIENT_PROTOCOL_NAME);
}

static void put_listing(struct hadoop_client *client, int32_t id, const char *path)
{
    Hadoop__GetListingRequest request = HADOOP__GET_LISTING_REQUEST__INIT;

    request.path = string_to_pb(path);
    hadoop_client_put(client, id, "getListing", &request);
}

static bool is_answered(struct hadoop_client *client)
{
    struct hadoop_reply reply;
    struct cairn_error err;

    return hadoop_client_take(client, &reply, &err) == 0 &&
           reply.header->status == HADOOP__STATUS__STATUS_OK;
}

static void every_benchmark_does_what_it_says(void **state)
{
    expect_output(*state,
                  "for op in create mkdir stat list rename delete; do\n" BENCH
                  "$op --ops 64 --files 64 --clients 2 2>/dev/null >out\n"
                  "echo $op $(jq '.ops, .errors' out) $(cairn fs find \"$(jq -r .directory out)\" "
                  "-name 'part-*' | sed 's/.*\\.//' | uniq -c); done",
                  "create 64 0 64 parquet\nmkdir 64 0 64 parquet\nstat 64 0 64 parquet\n"
                  "list 64 0 64 parquet\nrename 64 0 64 done\ndelete 64 0\n");
    expect_failure(*state, BENCH "create --ops 1 --user ann", 1, "AccessControlException");
    expect_failure(*state, "cairn bench light --rate 5", 2, "takes no --rate");
    expect_failure(*state, "cairn bench deep --guarded", 2, "cannot be --guarded");
    expect_failure(*state, BENCH "mixed", 2, "--hadoop goes only with");
}

/* Runs `line` twice, in a new directory $at: with `run` through libcairn, and over Hadoop RPC. */
static void expect_both_ways(struct shell *shell, const char *line, const char *expected)
{
    const char *const commands[] = {"cairn bench --json", BENCH};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char *whole = must_format("at=/both; run() { %s --path $at \"$@\" 2>/dev/null; }\n"
                                  "%s\ncairn fs rm -r $at",
                                  commands[i], line);
        expect_output(shell, whole, expected);
        free(whole);
    }
}

static void jobs_leave_only_their_output(void **state)
{
    expect_both_ways(*state,
                     "run job-commit --ops 168 --clients 2 --depth 1 | jq .errors\n"
                     "cairn fs find $at | sed -n 's|.*/day-00[0-3]/||p' | tr -d 0-9 | LC_ALL=C sort"
                     " | uniq -c | xargs\n"
                     "run job-commit --ops 2000 --depth 8 | jq '.ops, .errors'",
                     "0\n4 _SUCCESS 64 part-.parquet\n2000\n0\n");
}

static void each_pattern_writes_where_it_says(void **state)
{
    expect_both_ways(*state,
                     "made() { cairn fs find \"$(run \"$@\" --files 32 --ops 400 --clients 2 |"
                     " jq -r .directory)\" -name '*.parquet'; }\n"
                     "made one-directory | xargs dirname | uniq -c | awk '{print $1}'\n"
                     "made deep | awk -F/ '{print NF - 1}' | uniq -c | xargs\n"
                     "made read-heavy | wc -l\n"
                     "made scattered | wc -l\n"
                     "made scattered >list; wc -l <list; xargs dirname <list | sort -u | wc -l\n"
                     "made chmod | xargs cairn fs stat --json | grep -c '6[04]0\"'",
                     "400\n200 20\n20\n432\n832\n16\n32\n");
}

/* However slow the machine is: each call that falls due is made or counted. */
static void listings_are_whole_when_other_threads_read_them(void **state)
{
    expect_both_ways(*state,
                     "lent() { for port in 2 12 22; do curl -s --noproxy '*' "
                     "127.0.0.1:$((PORT + port))/metrics; done | "
                     "awk '/^cairn_lent_reads/ { sum += $2 } END { print sum }'; }\n"
                     "before=$(lent); run list --files 4000 --seconds 1 --clients 8 |\n"
                     "jq '.errors, (.entries_per_second / .ops_per_second | round)'\n"
                     "echo $(($(lent) > before))",
                     "0\n250\n1\n");
}

static void a_rate_fixes_the_number_of_calls(void **state)
{
    expect_both_ways(*state,
                     "for depth in 1 16; do\n"
                     "  run create --rate 500 --seconds 0.2 --clients 3 --depth $depth |\n"
                     "    jq '.ops + .unsent'\n"
                     "done",
                     "100\n100\n");
}

/* All of the first run's calls are due at once, so the last waits for as long as the run takes. */
static void latency_counts_from_when_a_call_was_due(void **state)
{
    expect_both_ways(*state,
                     "run create --rate 1000000000 --ops 500 --depth 2 |\n"
                     "  jq '.max_us >= .seconds * 1e6 - 1, .kept_schedule'\n"
                     "run create --rate 1000000000 --seconds 0.01 --depth 2 | jq '.ops + .unsent'",
                     "true\nfalse\n10000000\n");
}

/* Its replies are several times what the kernel holds. */
static void a_slow_reader_holds_up_nobody_and_loses_nothing(void **state)
{
    struct hadoop_client slow;
    struct hadoop_client other;
    struct cairn_error err;
    int32_t count = 600;

    expect_output(*state, "cairn fs mkdir /wide && cairn fs touch $(seq -f /wide/%0250g 100)", "");
    dial(&slow);
    for (int32_t id = 0; id < count; id++)
        put_listing(&slow, id, "/wide");
    assert_ok(hadoop_client_flush(&slow, &err), &err);
    dial(&other);
    for (int32_t id = 0; id < 3; id++) {
        put_listing(&other, id, "/wide");
        assert_true(is_answered(&other));
    }
    while (count-- > 0)
        assert_true(is_answered(&slow));

    for (int32_t id = 0; id < 100; id++)
        put_listing(&other, id, "/wide");
    assert_true(is_answered(&other));
    hadoop_client_close(&other);
    put_listing(&slow, 0, "/");
    assert_true(is_answered(&slow));
    hadoop_client_close(&slow);
}

static void last_words_arrive_though_input_is_unread(void **state)
{
    struct hadoop_client client;
    struct hadoop_reply reply;
    struct cairn_error err;

    (void)state;
    dial(&client);
    memset(buffer_reserve(&client.output, 4 * MIB), 0x7f, 4 * MIB);
    client.output.size += 4 * MIB;
    assert_ok(hadoop_client_take(&client, &reply, &err), &err);
    assert_int_equal(reply.header->fault, HADOOP__FAULT__FAULT_BAD_REQUEST);
    assert_int_equal(hadoop_client_take(&client, &reply, &err), CAIRN_UNAVAILABLE);
    assert_contains(err.message, "was closed");
    hadoop_client_close(&client);
}

static void the_xml_names_every_node(void **state)
{
    expect_output(
        *state,
        "cairn admin hadoop-config --config dev/cluster.ini | grep -A1 -e '>fs.defaultFS' "
        "-e 'namenodes.dev' -e rpc-address.dev.n2 | grep -o '<value>.*<' | "
        "sed \"s/:$((PORT + 13))/:N/\"",
        "<value>hdfs://dev<\n<value>127.0.0.1:N<\n<value>n1,n2,n3<\n");
    expect_failure(*state,
                   "cairn admin hadoop-config --config \"$SOURCE/cluster-config/one-node.ini\"", 2,
                   "no node has a hadoop_address");
    expect_failure(*state,
                   "sed /_networks/d dev/cluster.ini >bare.ini; cairn config check bare.ini", 2,
                   "nobody may call hadoop_address");
}

static bool is_served(struct hadoop_client *client, const char *protocol, const char *method)
{
    dial_for(client, protocol);
    hadoop_client_put(client, 0, method, &(Hadoop__Empty)HADOOP__EMPTY__INIT);
    return is_answered(client);
}

/* The limit is 3. */
static void fill_port(struct shell *shell, const char *key, const char *complaint)
{
    struct hadoop_client clients[4];
    struct hadoop_client datanodes[2];
    char *limit = must_format("sed -i '/^\\[limits]/,$d' dev/cluster.ini\n"
                              "printf '[limits]\\n%s = 3\\n' >>dev/cluster.ini",
                              key);
    char *count = must_format("grep -c '%s' dev/n1/server.log", complaint);

    assert_int_equal(stop_dev(shell, SIGINT), 0);
    expect_output(shell, limit, "");
    start_dev(shell, "");
    assert_true(is_served(&datanodes[0], DATANODE_PROTOCOL_NAME, "versionRequest"));
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_int_equal(is_served(&clients[i], CLIENT_PROTOCOL_NAME, "getHAServiceState"), i < 3);
    assert_true(is_served(&datanodes[1], DATANODE_PROTOCOL_NAME, "versionRequest"));
    expect_output(shell, count, "1\n");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        hadoop_client_close(&clients[i]);
    for (size_t i = 0; i < COUNT_OF(datanodes); i++)
        hadoop_client_close(&datanodes[i]);
    free(limit);
    free(count);
}

static void clients_have_only_so_many_connections_and_keep_no_datanode_out(void **state)
{
    fill_port(*state, "connections", "port has too many clients");
    fill_port(*state, "connections_per_user", "its host has too many connections");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_benchmark_does_what_it_says),
        cmocka_unit_test(jobs_leave_only_their_output),
        cmocka_unit_test(each_pattern_writes_where_it_says),
        cmocka_unit_test(listings_are_whole_when_other_threads_read_them),
        cmocka_unit_test(a_rate_fixes_the_number_of_calls),
        cmocka_unit_test(latency_counts_from_when_a_call_was_due),
        cmocka_unit_test(a_slow_reader_holds_up_nobody_and_loses_nothing),
        cmocka_unit_test(last_words_arrive_though_input_is_unread),
        cmocka_unit_test(the_xml_names_every_node),
        cmocka_unit_test(clients_have_only_so_many_connections_and_keep_no_datanode_out),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
