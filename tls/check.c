#include "tls/check.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/clock.h"
#include "base/text.h"
#include "tls/certificate.h"

/* RSA of 2,048 bits or its like, and no SHA-1. */
#define SECURITY_LEVEL 2

#define MAX_KEPT_INTERMEDIATES 64

#define REFUSE(err, ...) error_set(err, CAIRN_DENIED, __VA_ARGS__)

static int refuse_expired(uint64_t end_ms, bool is_of_ca, struct cairn_error *err)
{
    return REFUSE(err, "%s at %s", is_of_ca ? "has a CA that expired" : "expired",
                  utc_format(end_ms).text);
}

static int explain(X509_STORE_CTX *verifier, enum tls_role role, struct cairn_error *err)
{
    const X509 *culprit = X509_STORE_CTX_get_current_cert(verifier);
    int code = X509_STORE_CTX_get_error(verifier);

    switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
        return refuse_expired(certificate_end_ms(culprit),
                              X509_STORE_CTX_get_error_depth(verifier) > 0, err);
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return REFUSE(err, "is not valid until %s; check the clocks",
                      utc_format(certificate_start_ms(culprit)).text);
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
        return REFUSE(err, "is not from a trusted CA");
    case X509_V_ERR_INVALID_PURPOSE:
        return REFUSE(err, "lacks the key usage %s",
                      role >= TLS_CALLED_NODE ? "serverAuth" : "clientAuth");
    default:
        return REFUSE(err, "is unfit: %s", X509_verify_cert_error_string(code));
    }
}

static void fingerprint(const X509 *certificate, uint8_t digest[TLS_FINGERPRINT_SIZE])
{
    CHECK(X509_digest(certificate, EVP_sha256(), digest, NULL) == 1);
}

static void note_grounds(const certificates *path, struct tls_identity *identity)
{
    identity->serial_count = (size_t)sk_X509_num(path);
    CHECK(identity->serial_count <= COUNT_OF(identity->serials));
    identity->expiry = (struct tls_expiry){certificate_end_ms(sk_X509_value(path, 0)), UINT64_MAX};
    for (int i = 0; i < sk_X509_num(path); i++) {
        const X509 *link = sk_X509_value(path, i);

        identity->serials[i] = certificate_serial(link);
        if (i > 0)
            identity->expiry.ca_ms = MIN(identity->expiry.ca_ms, certificate_end_ms(link));
    }
    fingerprint(sk_X509_value(path, sk_X509_num(path) - 1), identity->anchor);
}

static void keep_intermediates(certificates *kept, const certificates *path)
{
    for (int i = 1; i < sk_X509_num(path) - 1; i++)
        CHECK(X509_add_cert(kept, sk_X509_value(path, i),
                            X509_ADD_FLAG_UP_REF | X509_ADD_FLAG_NO_DUP) == 1);
    while (sk_X509_num(kept) > MAX_KEPT_INTERMEDIATES)
        X509_free(sk_X509_shift(kept));
}

/* A trusted CA need not be a root, so that one branch of a company's tree can be trusted alone. */
static int verify(const struct trust *trust, certificates *chain,
                  const struct tls_expectation *expected, struct tls_identity *identity,
                  struct cairn_error *err)
{
    certificates *untrusted = expected->is_resumed ? trust->intermediates : chain;
    X509_STORE_CTX *verifier = X509_STORE_CTX_new();
    int purpose =
        expected->role >= TLS_CALLED_NODE ? X509_PURPOSE_SSL_SERVER : X509_PURPOSE_SSL_CLIENT;
    int rc = 0;

    CHECK(X509_STORE_CTX_init(verifier, NULL, sk_X509_value(chain, 0), untrusted) == 1);
    CHECK(X509_STORE_CTX_set_purpose(verifier, purpose) == 1);
    X509_STORE_CTX_set0_trusted_stack(verifier, trust->cas);
    X509_STORE_CTX_set_flags(verifier, X509_V_FLAG_PARTIAL_CHAIN);
    X509_STORE_CTX_set_depth(verifier, TLS_MAX_CHAIN - 2); /* It counts intermediates. */
    X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(verifier), SECURITY_LEVEL);
    if (X509_verify_cert(verifier) == 1) {
        note_grounds(X509_STORE_CTX_get0_chain(verifier), identity);
        keep_intermediates(trust->intermediates, X509_STORE_CTX_get0_chain(verifier));
    } else {
        rc = explain(verifier, expected->role, err);
    }
    X509_STORE_CTX_free(verifier);
    return rc;
}

static int check_node(const struct trust *trust, const struct holder *holder, const char *id,
                      struct cairn_error *err)
{
    if (holder->kind != HOLDER_NODE || holder->name[0] == '\0')
        return REFUSE(err, "is not a node's: that has one URI " NODE_URI_FORMAT,
                      trust->cluster != NULL ? trust->cluster : "CLUSTER", id != NULL ? id : "ID");
    if (trust->cluster != NULL && strcmp(holder->cluster, trust->cluster) != 0)
        return REFUSE(err, "is for the cluster %s, not %s", holder->cluster, trust->cluster);
    if (id != NULL && strcmp(holder->name, id) != 0)
        return REFUSE(err, "is not for the node %s", id);
    return 0;
}

static int check_holder(const struct trust *trust, const struct holder *holder,
                        const struct tls_expectation *expected, struct cairn_error *err)
{
    if (expected->role == TLS_CALLED_OTHER)
        return 0;
    if (expected->role != TLS_USER)
        return check_node(trust, holder, expected->node, err);
    if (holder->kind != HOLDER_USER)
        return REFUSE(err, "is a %s's, not a user's", holder->kind == HOLDER_CA ? "CA" : "node");
    if (holder->name[0] == '\0')
        return REFUSE(err, "names no user: that takes one common name, of at most %d bytes",
                      PRINCIPAL_SIZE - 1);
    return 0;
}

static bool has_anchor(const struct trust *trust, const uint8_t anchor[TLS_FINGERPRINT_SIZE])
{
    uint8_t digest[TLS_FINGERPRINT_SIZE];

    for (int i = 0; i < sk_X509_num(trust->cas); i++) {
        fingerprint(sk_X509_value(trust->cas, i), digest);
        if (memcmp(digest, anchor, sizeof digest) == 0)
            return true;
    }
    return false;
}

static int check_grounds(const struct trust *trust, const struct tls_identity *identity,
                         struct cairn_error *err)
{
    uint64_t end_ms = tls_expiry_first_ms(identity->expiry);

    for (size_t i = 0; i < identity->serial_count; i++)
        if (denials_include(trust->denials, &identity->serials[i]))
            return REFUSE(err, "%s", i == 0 ? "is denied" : "has a CA that is denied");
    if (clock_wall_ms() >= end_ms)
        return refuse_expired(end_ms, end_ms != identity->expiry.certificate_ms, err);
    return has_anchor(trust, identity->anchor) ? 0 : REFUSE(err, "is not from a trusted CA");
}

static int say_whose(const struct tls_identity *identity, struct cairn_error *err)
{
    const struct cairn_error fault = *err;

    return REFUSE(err, "the certificate of %s (serial %s) %s", QUOTED_STRING(identity->name),
                  identity->serials[0].hex, fault.message);
}

int check_chain(const struct trust *trust, certificates *chain,
                const struct tls_expectation *expected, struct tls_identity *identity,
                struct cairn_error *err)
{
    *identity = (struct tls_identity){0};
    if (chain == NULL)
        return REFUSE(err, "a certificate is malformed");
    if (sk_X509_num(chain) == 0)
        return REFUSE(err, "no certificate was presented");
    if (sk_X509_num(chain) > TLS_MAX_CHAIN)
        return REFUSE(err, "over %d certificates were presented", TLS_MAX_CHAIN);

    X509 *certificate = sk_X509_value(chain, 0);
    const struct holder holder = certificate_holder(certificate);
    memcpy(identity->name, holder.name, sizeof identity->name);
    identity->serials[0] = certificate_serial(certificate);

    int rc = check_holder(trust, &holder, expected, err);
    if (rc == 0)
        rc = verify(trust, chain, expected, identity, err);
    if (rc == 0)
        rc = check_grounds(trust, identity, err);
    if (rc == 0 && expected->host != NULL && !certificate_names_host(certificate, expected->host))
        rc = REFUSE(err, "does not name the host %s", expected->host);
    ERR_clear_error();
    return rc == 0 ? 0 : say_whose(identity, err);
}

int check_again(const struct trust *trust, const struct tls_identity *identity,
                struct cairn_error *err)
{
    return check_grounds(trust, identity, err) == 0 ? 0 : say_whose(identity, err);
}
