/* The HTTP port of one node with TLS, as curl sees it. */
#include <stdlib.h>

#include "base/check.h"
#include "tests/cli/http.h"
#include "tests/support/test.h"

/* `as DIR` sets $me to the options that present the certificate in DIR/tls. */
#define HTTPS                                                                  \
    HTTP "scheme=https\n"                                                      \
         "export CURL_CA_BUNDLE=dev/tls/ca.pem CAIRN_CONFIG=dev/cluster.ini\n" \
         "unset CAIRN_ENDPOINTS\n"                                             \
         "as() { me=\"--cert $1/tls/client.pem --key $1/tls/client.key\"; }\n" \
         "issue() { cairn admin cert issue $1 --out $1 \"${@:2}\" > /dev/null; as $1; }\n"

static int start_with_tls(void **state)
{
    shell_setup(state);
    expect_output(*state,
                  "cairn init --dir dev --client-port $PORT --data-dir $PWD/data 127.0.0.1 > said\n"
                  "cp dev/hosts/n1/tls/node-* dev/tls; touch dev/unformatted\n"
                  "printf '[hadoop]\\nclient_networks = 127.0.0.1\\n' >> dev/cluster.ini",
                  "");
    start_dev(*state, "");
    return 0;
}

/* `setup` leaves the certificate's options in $me. */
static void expect_refusal(struct shell *shell, const char *setup, const char *reason)
{
    char *line = must_format(
        "%s%s; reason=\"%s\"\n"
        "for path in / /metrics /api/overview /api/subscriptions '/api/directory?path=/'; do\n"
        "    status 1 $path $me; grep -c \"$reason\" body; done | uniq\n"
        "grep -q \"refused an HTTP client at 127.0.0.1:.*$reason\" dev/n1/server.log",
        HTTPS, setup, reason);

    expect_output(shell, line, "403 1\n");
    free(line);
}

static void only_the_probes_need_no_certificate(void **state)
{
    expect_output(*state, HTTPS "say 1 /livez; say 1 /readyz; say 1 /readyz/active",
                  "200 alive\n200 ready\n200 ready\n");
    expect_refusal(*state, "me=", "no certificate");
    expect_output(*state, HTTP "status 1 /livez || true", "000 ");
}

static void webhdfs_goes_by_the_network_and_not_by_a_certificate(void **state)
{
    expect_output(*state,
                  HTTPS "as dev; url='/webhdfs/v1?op=GETHOMEDIRECTORY&user.name=ann'\n"
                        "say 1 $url; status 1 $url $me --interface 127.0.0.2\n"
                        "status 1 $url -H 'Sec-Fetch-Site: cross-site'",
                  "200 {\"Path\":\"/user/ann\"}403 403 ");
}

static void an_expired_certificate_is_refused(void **state)
{
    expect_refusal(*state, "issue brief --valid 1s; await 1 / 'expired at' $me", "expired at");
}

static void another_cas_certificate_is_refused(void **state)
{
    expect_output(*state, "cairn init --dir other 127.0.0.1 > said", "");
    expect_refusal(*state, "as other", "not from a trusted CA");
}

static void a_nodes_certificate_is_no_users(void **state)
{
    expect_refusal(*state, "me='--cert dev/tls/node-n1.pem --key dev/tls/node-n1.key'",
                   "a node's, not a user's");
}

/* One curl makes three requests. It cannot go past the second until the pipe is read. */
static void a_denied_certificate_is_refused_even_on_an_open_connection(void **state)
{
    expect_output(*state,
                  HTTPS
                  "issue mallory; mkfifo answer2\n"
                  "get 1 '/icon.svg?[1-3]' $me --output 'answer#1' \\\n"
                  "    --write-out '%{http_code} %{num_connects}\\n' > statuses &\n"
                  "until [[ -s answer1 ]] || ((SECONDS > 60)); do sleep 0.01; done\n"
                  "cairn admin cert deny mallory/tls/client.pem > said; await 1 / denied $me\n"
                  "timeout 60 cat answer2 > body; wait $!; sed 2d statuses",
                  "200 1\n403 0\n");
    expect_refusal(*state, "as mallory", "is denied");
}

static void the_certificate_says_who_is_looking(void **state)
{
    expect_output(*state,
                  HTTPS
                  "cairn fs mkdir -p /private/secret; cairn fs chmod 700 /private\n"
                  "look() { get 1 /api/overview $me | jq -c '[.user, (.users | type)]'\n"
                  "    status 1 '/api/directory?path=/private' $me; status 1 /metrics $me; }\n"
                  "as dev; look; issue alice; look\n"
                  "until grep -rqs DENIED data/audit || ((SECONDS > 60)); do sleep 0.01; done\n"
                  "grep -rh DENIED data/audit | jq -r '.user + \" \" + .request.path'",
                  "[\"admin\",\"array\"]\n200 200 [\"alice\",\"null\"]\n403 200 alice /private\n");
}

static void it_follows_the_nodes_certificate(void **state)
{
    expect_output(
        *state,
        HTTPS "as dev\n"
              "served() { get 1 /livez --output body --write-out '%{certs}' |\n"
              "    sed -n '/BEGIN/,/END/p' | openssl x509; }\n"
              "days() { get 1 /metrics $me | awk -v now=$(date +%s) \\\n"
              "    '/^cairn_certificate.*\"node\"/ {printf \"%.0f\\n\", ($2 - now) / 86400}'; }\n"
              "served | cmp - dev/tls/node-n1.pem; days\n"
              "cairn admin cert issue --node n1 --replace --valid 10d > said\n"
              "cp dev/hosts/n1/tls/node-* dev/tls\n"
              "served | cmp - dev/tls/node-n1.pem; days\n"
              "until [[ $(cairn admin doctor) = *certificate* ]] || ((SECONDS > 60)); do\n"
              "    sleep 0.01; done; grep -c 'now presents' dev/n1/server.log",
        "365\n10\n1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_probes_need_no_certificate),
        cmocka_unit_test(webhdfs_goes_by_the_network_and_not_by_a_certificate),
        cmocka_unit_test(an_expired_certificate_is_refused),
        cmocka_unit_test(another_cas_certificate_is_refused),
        cmocka_unit_test(a_nodes_certificate_is_no_users),
        cmocka_unit_test(a_denied_certificate_is_refused_even_on_an_open_connection),
        cmocka_unit_test(the_certificate_says_who_is_looking),
        cmocka_unit_test(it_follows_the_nodes_certificate),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, start_with_tls, shell_teardown);
}
