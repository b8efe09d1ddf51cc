/* `cairn init` and `cairn admin cert`: the files that they write. No host here is ever called. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

#define INIT "cairn init a.example 10.0.0.2 west=fd00::3 >steps; "
#define HERE "export CAIRN_CONFIG=cluster/cluster.ini; "

static void each_host_gets_its_own_key_and_no_other(void **state)
{
    expect_output(*state,
                  "umask 0; " INIT "cd cluster; find . -name '*.key' -printf '%m %P\\n' | sort",
                  "600 ca/ca.key\n600 hosts/n1/tls/node-n1.key\n600 hosts/n2/tls/node-n2.key\n"
                  "600 hosts/west/tls/node-west.key\n600 tls/client.key\n");
    expect_output(
        *state,
        "cd cluster/hosts/west; cmp cluster.ini ../../cluster.ini; cat node.env; "
        "tail -n 4 cluster.ini; grep -c 'hosts/west.*root@fd00::3 ' ../../../steps; "
        "openssl verify -x509_strict -purpose sslserver -verify_ip fd00::3 "
        "-CAfile tls/ca.pem tls/node-west.pem",
        "CAIRN_NODE=west\nclient_address = [fd00::3]:7400\npeer_address = [fd00::3]:7401\n"
        "http_address = [fd00::3]:7402\ndata_dir = /var/lib/cairn\n1\ntls/node-west.pem: OK\n");
    expect_failure(*state,
                   "cd cluster/tls; openssl verify -purpose sslserver -CAfile ca.pem client.pem", 2,
                   "unsuitable certificate purpose");
}

static void a_node_is_added_with_one_command(void **state)
{
    expect_output(*state,
                  INIT HERE "cairn init --add --role spare --data-dir /srv a.example --json; "
                            "tail -n 6 cluster/hosts/n1/cluster.ini; "
                            "cairn admin cert show cluster/hosts/n3/tls/node-n3.pem | cut -c 57-",
                  "{\"config\":\"cluster/cluster.ini\",\"superuser\":\"admin\",\"nodes\":"
                  "[{\"id\":\"n3\",\"host\":\"a.example\",\"dir\":\"cluster/hosts/n3\"}]}\n"
                  "[node n3]\nclient_address = a.example:7410\npeer_address = a.example:7411\n"
                  "http_address = a.example:7412\ndata_dir = /srv/n3\nrole = spare\n"
                  "STATE    KIND  NAME\ncurrent  node  n3 of cairn, at \"a.example\"\n");
}

static void a_browser_gets_the_same_certificate(void **state)
{
    expect_output(*state,
                  INIT HERE
                  "password=$(cairn admin cert issue 'Zoë B' --pkcs12 --valid 2h | "
                  "sed -n 's/.*password \\(.*\\), and.*/\\1/p'); cd cluster/users/Zo*; "
                  "openssl pkcs12 -in client.p12 -passin \"pass:$password\" -nokeys | "
                  "openssl x509 | cmp - tls/client.pem; stat -c %a client.p12; "
                  "for s in 3600 7201; do openssl x509 -in tls/client.pem -checkend $s || :; done",
                  "600\nCertificate will not expire\nCertificate will expire\n");
}

static void a_browsers_file_is_replaced_with_its_certificate(void **state)
{
    expect_output(*state,
                  INIT HERE
                  "cairn admin cert issue ada --pkcs12 >/dev/null; ada=cluster/users/ada\n"
                  "for command in renew 'issue ada --replace'; do\n"
                  "  password=$(cairn admin cert $command | "
                  "    sed -n 's/.*password \\(.*\\), and.*/\\1/p')\n"
                  "  openssl pkcs12 -in $ada/client.p12 -passin \"pass:$password\" -nokeys | "
                  "    openssl x509 | cmp - $ada/tls/client.pem\n"
                  "done; find cluster -name '*.p12'",
                  "cluster/users/ada/client.p12\n");
}

static void renewal_keeps_names_and_revives_nobody(void **state)
{
    expect_output(*state,
                  INIT HERE "{ cairn admin cert issue eve; "
                            "cairn admin cert issue --node n1 --host alias --replace; "
                            "cairn admin cert deny cluster/users/eve/tls/client.pem; } >/dev/null; "
                            "cmp cluster/tls/denied cluster/hosts/n2/tls/denied; "
                            "cairn admin cert renew | sed -n '2,5p' | cut -c 66-; "
                            "cairn admin cert show | grep eve | cut -c 57-",
                  "user  admin\nnode  n1 of cairn, at \"a.example\" \"alias\"\n"
                  "node  n2 of cairn, at \"10.0.0.2\"\nnode  west of cairn, at \"fd00::3\"\n"
                  "denied   user  eve\n");
}

/* Prints to how many hours from now the certificate is good, rounded. */
#define HOURS_LEFT(path)                                                       \
    "end=$(openssl x509 -in cluster/" path " -noout -enddate | cut -d= -f2); " \
    "echo $((($(date -d \"$end\" +%s) - $(date +%s) + 1800) / 3600)); "
#define ADA_AND_ADMIN HOURS_LEFT("users/ada/tls/client.pem") HOURS_LEFT("tls/client.pem")

static void renewal_keeps_each_lifetime_unless_told_otherwise(void **state)
{
    expect_output(*state,
                  INIT HERE "{ cairn admin cert issue ada --valid 12h; cairn admin cert renew; "
                            "cairn admin cert renew; } >/dev/null; " ADA_AND_ADMIN,
                  "12\n8760\n");
    expect_output(*state, HERE "cairn admin cert issue ada --replace >/dev/null; " ADA_AND_ADMIN,
                  "12\n8760\n");
    expect_output(*state, HERE "cairn admin cert renew --valid 2d >/dev/null; " ADA_AND_ADMIN,
                  "48\n48\n");
}

static void a_lifetime_that_a_ca_has_cut_short_is_not_kept(void **state)
{
    expect_output(*state,
                  INIT HERE "{ cairn admin cert new-ca --valid 3d; cairn admin cert renew; "
                            "cairn admin cert issue ada --valid 12h; cairn admin cert drop-ca; } "
                            ">/dev/null; " ADA_AND_ADMIN,
                  "12\n72\n");
    expect_output(*state,
                  HERE
                  "{ cairn admin cert new-ca; cairn admin cert renew; } >/dev/null; " ADA_AND_ADMIN,
                  "12\n8760\n");
}

static void a_holder_is_denied_with_all_that_it_was_ever_given(void **state)
{
    expect_output(*state,
                  INIT HERE
                  "{ cairn admin cert issue ada; cairn admin cert issue n1; "
                  "cairn admin cert renew; } >/dev/null; "
                  "cairn admin cert deny cluster/users/ada/tls/client.pem 2>&1 >/dev/null",
                  "cairn: other certificates of \"ada\" are still good (1); --user denies them "
                  "all\n");
    expect_failure(*state, HERE "cairn admin cert deny ada", 2, "give it with --user");
    expect_output(*state,
                  HERE "{ cairn admin cert deny --user ada; cairn admin cert deny --node n1; } "
                       ">/dev/null; cairn admin cert show | grep denied | cut -c 66-74 | sort",
                  "node  n1 \nnode  n1 \nuser  ada\nuser  ada\n");
}

static void a_removed_nodes_id_is_not_given_out_again(void **state)
{
    expect_output(*state,
                  INIT HERE "sed -i '/^.node n2/,/^$/d' cluster/cluster.ini; "
                            "cairn init --add b | grep 'member add'",
                  "  cairn admin member add n3\n");
    expect_failure(*state, HERE "cairn init --add n2=c", 1, "cert deny --node n2");
    expect_output(*state,
                  HERE "cairn admin cert deny --node n2 >/dev/null; "
                       "cairn init --add n2=c | grep 'member add'",
                  "  cairn admin member add n2\n");
}

static void a_new_node_serves_hadoop_if_the_others_do(void **state)
{
    expect_output(*state,
                  INIT HERE "printf 'hadoop_address = [fd00::3]:8020\\n[hadoop]\\n"
                            "client_networks = fd00::/8' >>cluster/cluster.ini; "
                            "cairn init --add --data-dir /srv b fd00::3 b | grep -c hadoop-config; "
                            "grep hadoop_address cluster/cluster.ini | cut -c 18-",
                  "1\n[fd00::3]:8020\nb:8020\n[fd00::3]:8030\nb:8030\n");
}

static void what_is_refused_changes_nothing(void **state)
{
    static const struct {
        const char *line;
        int status;
        const char *message;
    } cases[] = {
        {"cairn init b", 1, "is there already"},
        {"cairn init --dir new b:7400", 2, "with no port"},
        {"cairn init --dir new 'b c'", 2, "is not the name or the IP address"},
        {"cairn init --dir new x=b x=c", 2, "is taken"},
        {"cairn init --dir new b --superuser 'a #b'", 2, "cannot be a setting"},
        {"cairn init --dir new b --peer-port 7400", 2, "nothing is written"},
        {HERE "cairn init --add b --role boss", 2, "nothing is written"},
        {"cairn init --add --dir cluster/hosts/n1 b", 2, "not a copy"},
        {HERE "cairn admin cert issue ../ca", 2, "give --out"},
        {HERE "cairn admin cert issue \"$(printf 'a\\033b')\"", 2, "a\\x1"},
        {HERE "cairn admin cert issue ada --valid 30", 2, "--valid takes"},
        {HERE "cairn admin cert issue ada --node n1", 2, "either a USER or --node"},
        {HERE "cairn admin cert issue --node n1", 1, "give --replace"},
        {HERE "cairn admin cert issue --node n9", 2, "cairn init --add"},
        {HERE "cairn admin cert deny eve", 2, "neither a serial number"},
        {HERE "cairn admin cert deny --user eve", 1, "has issued nothing to"},
        {HERE "cairn admin cert deny --node n1 AB", 2, "give one of"},
        {HERE "cairn admin cert deny cluster/ca/ca.pem", 1, "only CA"},
    };

    expect_output(*state, INIT "cp -r cluster before", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(*state, cases[i].line, cases[i].status, cases[i].message);
    expect_output(*state, "diff -r cluster before && find . -path './new/*'", "");
}

static void a_rotation_of_the_ca_keeps_its_order(void **state)
{
    expect_output(*state, INIT HERE "cairn admin cert new-ca | grep -c ' CA  '", "2\n");
    expect_failure(*state, HERE "cairn admin cert new-ca", 1, "finish that rotation");
    expect_failure(*state, HERE "cairn admin cert drop-ca", 1, "is still from the old CA");
    expect_output(*state,
                  HERE "{ cairn admin cert renew; cairn admin cert drop-ca; } >/dev/null; "
                       "cairn admin cert show | grep ' admin$' | cut -c 57- | sort; "
                       "cairn admin cert deny cluster/tls/client.pem 2>&1 >/dev/null",
                  "current  user  admin\ndropped  user  admin\n");
}

static void a_process_does_not_start_with_unfit_files(void **state)
{
#define AS_N1(daemon) "cairn " daemon " --config cluster/hosts/n1/cluster.ini --node n1"
    expect_output(*state, "cairn init --data-dir data 127.0.0.1 127.0.0.1 >steps", "");
    expect_failure(*state, "chmod o+r cluster/tls/client.key; " HERE "cairn fs ls", 2, "chmod 600");
    expect_failure(*state, "chmod o+r cluster/hosts/n1/tls/*.key; " AS_N1("server"), 2,
                   "chmod 600");
    expect_failure(
        *state,
        "chmod o-r cluster/hosts/n1/tls/*.key; "
        "sed -i s/127.0.0.1/127.0.0.2/ cluster/hosts/n1/cluster.ini; " AS_N1("controller"),
        2, "does not name the host 127.0.0.2");
    expect_failure(*state, "sed -i '/^dir/d' cluster/hosts/n1/cluster.ini; " AS_N1("server"), 2,
                   "[tls] has no dir");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, shell_setup, shell_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_host_gets_its_own_key_and_no_other),
        TEST(a_node_is_added_with_one_command),
        TEST(a_browser_gets_the_same_certificate),
        TEST(a_browsers_file_is_replaced_with_its_certificate),
        TEST(renewal_keeps_names_and_revives_nobody),
        TEST(renewal_keeps_each_lifetime_unless_told_otherwise),
        TEST(a_lifetime_that_a_ca_has_cut_short_is_not_kept),
        TEST(a_holder_is_denied_with_all_that_it_was_ever_given),
        TEST(a_removed_nodes_id_is_not_given_out_again),
        TEST(a_new_node_serves_hadoop_if_the_others_do),
        TEST(what_is_refused_changes_nothing),
        TEST(a_rotation_of_the_ca_keeps_its_order),
        TEST(a_process_does_not_start_with_unfit_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
