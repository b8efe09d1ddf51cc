/* The HTTP port without TLS, as curl sees it. tools/check-monitoring tests the page itself. */
#include <signal.h>
#include <unistd.h>

#include "tests/cli/http.h"
#include "tests/support/test.h"

static void only_the_active_passes_the_load_balancers_probe(void **state)
{
    expect_output(*state,
                  HTTP "cairn admin failover --to n2 > /dev/null\n"
                       "for node in 1 2 3; do await $node /readyz '^ready'; done\n"
                       "for node in 1 2 3; do say $node /readyz/active; done; say 1 /livez",
                  "503 the node is not the active\n200 ready\n503 the node is not the active\n"
                  "200 alive\n");
}

static void a_node_in_maintenance_is_alive_but_not_ready(void **state)
{
    expect_output(*state,
                  HTTP "cairn admin maintenance on n3 > /dev/null; await 3 /readyz maintenance\n"
                       "say 3 /readyz; say 3 /livez; get 3 /metrics | grep '^cairn_ready'\n"
                       "cairn admin maintenance off n3 > /dev/null; await 3 /readyz '^ready'",
                  "503 the node is in maintenance\n200 alive\ncairn_ready 0\n");
}

static void the_metrics_count_what_happened_and_name_nobody(void **state)
{
    expect_output(
        *state,
        HTTP "cairn admin failover --to n2 > /dev/null; cairn fs mkdir /secret\n"
             "echo '{\"op\": \"create\", \"path\": \"/secret/a\", \"length\": 12345}' |\n"
             "    cairn fs batch - > /dev/null\n"
             "cairn fs ln -s a /secret/b; ! cairn fs ln -s a /secret/c --user secret 2> /dev/null\n"
             "cairn admin subscription create secret --for secret > /dev/null\n"
             "get 2 /metrics > metrics; grep -c secret metrics || true\n"
             "grep -E '^cairn_(role.* 1|namespace_(files|bytes)|subscriptions.*live|member_votes|"
             "failovers.*request|requests_total.*Symlink|.*_count.*Symlink)' metrics",
        "0\n"
        "cairn_role{role=\"active\"} 1\n"
        "cairn_member_votes{member=\"n1\"} 1\n"
        "cairn_member_votes{member=\"n2\"} 1\n"
        "cairn_member_votes{member=\"n3\"} 1\n"
        "cairn_failovers{cause=\"request\"} 1\n"
        "cairn_requests_total{operation=\"Symlink\",code=\"OK\"} 1\n"
        "cairn_requests_total{operation=\"Symlink\",code=\"DENIED\"} 1\n"
        "cairn_request_duration_seconds_count{operation=\"Symlink\"} 2\n"
        "cairn_namespace_files 2\n"
        "cairn_namespace_bytes 12345\n"
        "cairn_subscriptions{state=\"live\"} 1\n");
}

static void other_sites_cannot_use_the_port(void **state)
{
    expect_output(
        *state,
        HTTP "for path in / /metrics /api/overview /livez; do\n"
             "    status 1 $path -H 'Host: rebound.example:7402'; done\n"
             "for host in 127.0.0.1.example localhost.example LocalHost:1 '[::1]' 127.0.0.1; do\n"
             "    status 1 /api/overview -H \"Host: $host\"; done\n"
             "for site in cross-site same-site same-origin; do\n"
             "    status 1 /api/overview -H \"Sec-Fetch-Site: $site\"; done",
        "403 403 403 200 "
        "403 403 200 200 200 "
        "403 403 200 ");
    expect_output(*state,
                  HTTP "get 1 / --head -H 'Origin: http://other.example' > headers\n"
                       "grep -ci '^access-control' headers || true\n"
                       "grep -c -e \"Policy: default-src 'none'\" -e nosniff headers",
                  "0\n2\n");
}

static void bad_requests_are_refused_with_a_reason(void **state)
{
    expect_output(*state,
                  HTTP "say 1 /metrics --data x; say 1 /%3Cb%3E%0A%FF\n"
                       "for path in '' a /absent /a%00b /%FF; do\n"
                       "    status 1 \"/api/directory?path=$path\"\n"
                       "    jq -r .error.code body; done\n"
                       "printf 'X: %070000d\\n' 1 2 > long; status 1 /livez -H @long || true",
                  "405 this path is only for reading; use GET or HEAD\n"
                  "404 there is no \"/<b>\\x0a\\xff\" here; try /, /metrics, /livez or /readyz\n"
                  "400 INVALID_PATH\n400 INVALID_PATH\n404 NOT_FOUND\n400 INVALID_PATH\n"
                  "400 INVALID_PATH\n431 ");
}

static void connections_that_trickle_give_way_to_new_ones(void **state)
{
    expect_output(*state,
                  HTTP "for i in {1..140}; do\n"
                       "    exec {fd}<> /dev/tcp/127.0.0.1/$((PORT + 2))\n"
                       "    printf 'GET /' >&$fd; : ${first:=$fd}\n"
                       "done\n"
                       "status 1 /readyz; status 1 /metrics\n"
                       "timeout 10 cat <&$first 2> /dev/null || (($? != 124))\n"
                       "printf 'livez HTTP/1.0\\r\\n\\r\\n' >&$fd; tail -n 1 <&$fd",
                  "200 200 alive\n");
}

/* In a network namespace, where the test can have addresses that are not loopback's. */
static void only_loopback_and_trusted_networks_are_heard(void **state)
{
    if (geteuid() != 0) {
        print_message("skipped: a network namespace needs root\n");
        skip();
    }
    expect_output(
        *state,
        "unshare --net bash -e <<'END'\n" HTTP
        "ip link set lo up; for net in 0 1 2; do ip address add 10.0.$net.1 dev lo; done\n"
        "sed -e '/node n2/,$d' -e '/^name/a trusted_networks = 10.0.0.0/24' dev/cluster.ini \\\n"
        "    -e 's|^client_networks.*|client_networks = 10.0.2.0/24|' > alone.ini\n"
        "cairn server --config alone.ini --node n1 2> log & trap \"kill $!; wait\" EXIT\n"
        "await 1 /readyz empty\n"
        "for path in /livez '/webhdfs/v1?op=GETHOMEDIRECTORY'; do for net in 0 1 2; do\n"
        "    status 1 $path --interface 10.0.$net.1 || true; done; done\n"
        "END",
        "200 000 000 403 000 200 ");
}

static void the_page_shows_an_ordinary_user_only_what_is_theirs(void **state)
{
    struct shell *shell = *state;

    expect_output(
        shell,
        "cairn fs mkdir -p /home/open /home/closed/secret; cairn fs chmod 700 /home/closed\n"
        "cairn admin subscription create guests --for guest > /dev/null\n"
        "sed -i 's/^anonymous_user.*/anonymous_user = guest/' dev/cluster.ini",
        "");
    expect_output(shell,
                  HTTP "get 2 /api/overview | jq '.users | length > 0'\n"
                       "get 2 /api/failovers | jq '.failovers | length > 0'\n"
                       "get 2 /api/subscriptions | jq '.subscriptions | length > 0'",
                  "true\ntrue\ntrue\n");
    assert_int_equal(stop_dev(shell, SIGINT), 0);
    start_dev(shell, "");
    expect_output(shell,
                  HTTP "cairn admin subscription create private > /dev/null\n"
                       "get 3 /api/overview | jq -c '[.user, .users]'; status 3 /api/failovers\n"
                       "get 3 /api/subscriptions | jq -c '[.subscriptions[].name]'\n"
                       "get 3 '/api/directory?path=/home' |\n"
                       "    jq -c '[.totals, (.entries[] | .name, .totals.directories)]'\n"
                       "status 3 '/api/directory?path=/home/closed'; jq -r .error.code body",
                  "[\"guest\",null]\n403 [\"guests\"]\n[null,\"closed\",null,\"open\",1]\n"
                  "403 DENIED\n");
}

/* n1 runs alone: first as it is, and then with a log that only the others could replace. */
static void a_node_that_waits_is_alive_and_says_why_it_is_not_ready(void **state)
{
    assert_int_equal(stop_dev(*state, SIGINT), 0);
    expect_output(*state,
                  HTTP
                  "serve() {\n"
                  "    cairn server --config dev/cluster.ini --node n1 2> log &\n"
                  "    trap \"kill -9 $! 2> /dev/null || true\" EXIT; }\n"
                  "serve; await 1 /readyz 'no active'; say 1 /readyz/active\n"
                  "status 1 '/api/directory?path=/'; jq -r .error.code body\n"
                  "kill -INT $!; wait $!; mv dev/n1/data old\n"
                  "serve; await 1 /readyz empty; get 1 /metrics | grep '^cairn_role.* 1'\n"
                  "get 1 /api/overview | jq -r .status.role\n"
                  "kill -INT $!; wait $!; rm -r dev/n1/data old/log/*.log; mv old dev/n1/data\n"
                  "serve; await 1 /livez alive; say 1 /readyz\n"
                  "get 1 /metrics | grep '^cairn_ready'; kill -INT $!; wait $! || true",
                  "503 the node is in touch with no active\n503 NOT_ACTIVE\n"
                  "cairn_role{role=\"unformatted\"} 1\nUNFORMATTED\n"
                  "503 the node is starting, repairing itself or waiting for disk space; its log "
                  "says which\ncairn_ready 0\n");
}

#define TEST(name) cmocka_unit_test(name)

/* They share a cluster, which the last stops. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_active_passes_the_load_balancers_probe),
        TEST(a_node_in_maintenance_is_alive_but_not_ready),
        TEST(the_metrics_count_what_happened_and_name_nobody),
        TEST(other_sites_cannot_use_the_port),
        TEST(bad_requests_are_refused_with_a_reason),
        TEST(connections_that_trickle_give_way_to_new_ones),
        TEST(only_loopback_and_trusted_networks_are_heard),
        TEST(the_page_shows_an_ordinary_user_only_what_is_theirs),
        TEST(a_node_that_waits_is_alive_and_says_why_it_is_not_ready),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
