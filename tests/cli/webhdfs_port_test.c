/* WebHDFS on real ports, as curl sees it. */
#include "tests/cli/http.h"
#include "tests/support/test.h"

/* `web N VERB REST [CURL_OPTION...]` prints the status, and any exception. */
#define WEB                                                          \
    HTTP "web() { status $1 \"/webhdfs/v1$3\" -X $2 \"${@:4}\"\n"    \
         "    jq -r '.RemoteException.exception // \"-\"' body; }\n" \
         "cairn admin failover --to n1 > /dev/null\n"

static void the_active_serves_and_a_standby_says_what_it_is(void **state)
{
    expect_output(
        *state,
        WEB "web 1 PUT '/a%20b+c?op=MKDIRS'; web 1 DELETE '/a%20b+c%00d?op=DELETE' > /dev/null\n"
            "cairn fs ls /; web 1 GET '?op=GETFILESTATUS'; web 1 GET '/x?op=OPEN'\n"
            "for op in LISTSTATUS OPEN; do web 2 GET \"/?op=$op\"; done\n"
            "web 2 PUT '/x?op=CREATE'; status 1 /webhdfs/v12",
        "200 -\na b+c\n200 -\n404 FileNotFoundException\n"
        "403 StandbyException\n403 StandbyException\n403 StandbyException\n404 ");
}

static void other_sites_cannot_use_webhdfs(void **state)
{
    expect_output(
        *state,
        WEB "for header in 'Host: rebound.example' 'origin: null' 'User-Agent: Mozilla/5.0'; do\n"
            "    web 1 PUT '/forged?op=MKDIRS' -H \"$header\"; done | uniq\n"
            "web 1 GET '/forged?op=GETFILESTATUS' -H 'Host: localhost' -D headers\n"
            "grep -ci '^access-control' headers || true\n"
            "grep -c -e 'Type: application/json' -e nosniff headers",
        "403 AccessControlException\n404 FileNotFoundException\n0\n2\n");
}

static void a_body_is_ignored_and_a_large_one_is_not_read(void **state)
{
    expect_output(*state,
                  WEB "truncate -s 1M small; truncate -s 1G large\n"
                      "put() { get 1 '/webhdfs/v1/d?op=MKDIRS' -w ' %{size_upload}\\n' \"$@\"; }\n"
                      "put -T small -H Expect:; put -T large\n"
                      "put -T - -H Expect: < large > /dev/null || echo cut",
                  "{\"boolean\":true} 1048576\n{\"boolean\":true} 0\ncut\n");
}

static void a_long_listing_arrives_whole_and_the_connection_goes_on(void **state)
{
    expect_output(*state,
                  WEB
                  "seq 2500 | jq -c '{op: \"create\", parents: true, path: \"/long/\\(.)\"}' |\n"
                  "    cairn fs batch - > /dev/null\n"
                  "get 1 '/webhdfs/v1/long?op=LISTSTATUS&again=[1-2]' -w '%{num_connects}\\n' |\n"
                  "    jq '(.FileStatuses?.FileStatus | map(.pathSuffix) | unique | length) // .'",
                  "2500\n1\n2500\n0\n");
}

static void many_clients_each_get_their_own_answer(void **state)
{
    expect_output(*state,
                  WEB "all() { get 1 \"/webhdfs/v1/many/[1-200]?op=$1\" -Z --parallel-max 32 \\\n"
                      "    --no-progress-meter \"${@:2}\"; }\n"
                      "all MKDIRS -X PUT | jq .boolean | uniq -c | xargs\n"
                      "all GETFILESTATUS | jq .FileStatus.fileId | sort -u | wc -l",
                  "200 true\n200\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_active_serves_and_a_standby_says_what_it_is),
        cmocka_unit_test(other_sites_cannot_use_webhdfs),
        cmocka_unit_test(a_body_is_ignored_and_a_large_one_is_not_read),
        cmocka_unit_test(a_long_listing_arrives_whole_and_the_connection_goes_on),
        cmocka_unit_test(many_clients_each_get_their_own_answer),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
