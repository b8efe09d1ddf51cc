/* Whom a certificate proves, with certificates from a CA that is not Cairn's. */
#include <stdlib.h>

#include "tests/cli/shell.h"
#include "tests/support/test.h"
#include "tls/pem.h"
#include "tls/tls.h"

static const struct tls_expectation user = {.role = TLS_USER};
static const struct tls_expectation peer = {.role = TLS_CALLING_NODE};
static const struct tls_expectation server = {TLS_CALLED_NODE, .host = "n1.example"};

static int setup(void **state)
{
    (void)shell_setup(state);
    expect_output(
        *state,
        ". \"$SOURCE/tests/tls/outside_ca.sh\"; set -e\n"
        "ca root ''; ca storage root -set_serial 0xCA; ca sales root; ca stranger ''\n"
        "head -n \"$(grep -m 1 -n END storage.pem | cut -d : -f 1)\" storage.pem >branch.pem\n"
        "node=subjectAltName=URI:cairn://test/node/n1\n"
        "leaf n1 storage /CN=root -addext $node,DNS:n1.example,IP:10.0.0.1,IP:fd00::1\n"
        "leaf unnamed storage /CN=n1.example -addext $node\n"
        "leaf both storage /CN=n1 -addext $node,URI:cairn://test/node/n2\n"
        "leaf abroad storage /CN=n1 -addext subjectAltName=URI:cairn://other/node/n1\n"
        "leaf zoe storage /O=Company/CN=Zoë -set_serial 0x0A0B\n"
        "leaf web storage /CN=n1 -addext subjectAltName=DNS:n1.example\n"
        "leaf sam sales /CN=sam; leaf eve stranger /CN=eve; leaf forged zoe /CN=root\n"
        "leaf nobody storage /O=Company; leaf twins storage /CN=ada/CN=root\n"
        "leaf weak storage /CN=ada -sha1\n"
        "make_certificate serving storage /CN=ada -addext extendedKeyUsage=serverAuth\n"
        "openssl x509 -in zoe.pem -out alone.pem; head -c 300 zoe.pem >torn.pem; : >none.pem\n"
        "cat zoe.pem zoe.pem zoe.pem zoe.pem >long.pem",
        "");
    return 0;
}

static struct cairn_error err;

static int trust(const struct shell *shell, const char *ca, struct tls **tls)
{
    char *ca_path = must_format("%s/%s.pem", shell->dir, ca);
    char *denied = must_format("%s/denied", shell->dir);
    int rc = tls_open(&(struct tls_files){ca_path, .denied = denied}, "test", NULL, tls, &err);

    free(denied);
    free(ca_path);
    return rc;
}

/* The name that FILE.pem proves, or the reason why it proves none. */
static const char *present(const struct shell *shell, struct tls *tls, const char *file,
                           struct tls_expectation expected)
{
    static struct tls_identity identity;
    char *path = must_format("%s/%s.pem", shell->dir, file);
    struct buffer chain = {0};

    assert_ok(pem_read_file(path, false, &chain, &err), &err);
    int rc = tls_check_pem(tls, buffer_bytes(&chain), &expected, &identity, &err);
    buffer_free(&chain);
    free(path);
    return rc == 0 ? identity.name : err.message;
}

/* The same, to one who trusts CA.pem and has met nobody yet. */
static const char *judge(void **state, const char *ca, const char *file,
                         struct tls_expectation expected)
{
    struct tls *tls;

    if (trust(*state, ca, &tls) != 0)
        return err.message;
    const char *verdict = present(*state, tls, file, expected);
    tls_close(tls);
    return verdict;
}

#define assert_proves(file, expected, name) \
    assert_string_equal(judge(state, "root", file, expected), name)
#define assert_refused(file, expected, reason) \
    assert_contains(judge(state, "root", file, expected), reason)

static void a_user_is_the_one_common_name(void **state)
{
    assert_proves("zoe", user, "Zoë");
    assert_refused("nobody", user, "names no user");
    assert_refused("twins", user, "names no user");
    assert_refused("storage", user, "is a CA's");
}

static void a_user_is_no_node_whatever_its_names_and_usages(void **state)
{
    assert_proves("web", user, "n1");
    assert_refused("web", peer, "is not a node's");
    assert_refused("web", server, "is not a node's");
}

static void a_node_is_its_one_uri_and_no_user(void **state)
{
    assert_proves("n1", peer, "n1");
    assert_refused("n1", user, "is a node's, not a user's");
    assert_refused("n1", ((struct tls_expectation){TLS_CALLED_NODE, .node = "n2"}),
                   "is not for the node n2");
    assert_refused("abroad", peer, "is for the cluster other, not test");
    assert_refused("both", peer, "is not a node's");
    assert_refused("both", user, "is a node's");
}

static struct tls_expectation at(const char *host)
{
    return (struct tls_expectation){TLS_CALLED_NODE, .host = host};
}

static void a_server_must_name_the_host_that_was_called(void **state)
{
    assert_proves("n1", server, "n1");
    assert_proves("n1", at("n1.example."), "n1");
    assert_proves("n1", at("10.0.0.1"), "n1");
    assert_proves("n1", at("fd00:0::1"), "n1");
    assert_refused("n1", at("n2.example"), "does not name the host n2.example");
    assert_refused("n1", at("10.0.0.2"), "does not name the host");
    assert_refused("n1", at(""), "does not name the host");
    assert_refused("unnamed", server, "does not name the host");
}

static void a_chain_must_be_whole_and_sound(void **state)
{
    assert_refused("none", user, "no certificate was presented");
    assert_refused("torn", user, "malformed");
    assert_refused("long", user, "over 8 certificates");
    assert_refused("eve", user, "is not from a trusted CA");
    assert_refused("alone", user, "is not from a trusted CA");
    assert_refused("forged", user, "is unfit");
    assert_refused("weak", user, "too weak");
    assert_refused("serving", user, "lacks the key usage clientAuth");
}

static void one_branch_of_a_company_can_be_trusted_alone(void **state)
{
    assert_proves("sam", user, "sam");
    assert_string_equal(judge(state, "branch", "alone", user), "Zoë");
    assert_contains(judge(state, "branch", "sam", user), "is not from a trusted CA");
}

static void a_resumed_session_has_the_intermediates_of_the_first(void **state)
{
    const struct tls_expectation resumed = {.role = TLS_USER, .is_resumed = true};
    struct tls *tls;

    assert_ok(trust(*state, "root", &tls), &err);
    assert_contains(present(*state, tls, "alone", resumed), "is not from a trusted CA");
    assert_string_equal(present(*state, tls, "zoe", user), "Zoë");
    assert_string_equal(present(*state, tls, "alone", resumed), "Zoë");
    assert_contains(present(*state, tls, "alone", user), "is not from a trusted CA");
    tls_close(tls);
}

static void a_serial_is_denied_however_it_is_written(void **state)
{
    expect_output(*state, "printf '\\357\\273\\277# lost\\r\\n\\r\\n 00:0a:0b # Zoë\\r\\n' >denied",
                  "");
    assert_refused("zoe", user, "(serial A0B) is denied");
    assert_proves("n1", peer, "n1");

    expect_output(*state, "printf 0xca >denied", "");
    assert_refused("n1", peer, "has a CA that is denied");
    assert_proves("sam", user, "sam");

    expect_output(*state, "printf 'CA\\n0A 0B\\n' >denied", "");
    assert_refused("sam", user, "line 2 is not one serial number");
    expect_output(*state, "rm denied", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_user_is_the_one_common_name),
        cmocka_unit_test(a_user_is_no_node_whatever_its_names_and_usages),
        cmocka_unit_test(a_node_is_its_one_uri_and_no_user),
        cmocka_unit_test(a_server_must_name_the_host_that_was_called),
        cmocka_unit_test(a_chain_must_be_whole_and_sound),
        cmocka_unit_test(one_branch_of_a_company_can_be_trusted_alone),
        cmocka_unit_test(a_resumed_session_has_the_intermediates_of_the_first),
        cmocka_unit_test(a_serial_is_denied_however_it_is_written),
    };

    return cmocka_run_group_tests(tests, setup, shell_teardown);
}
