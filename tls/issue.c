#include "tls/issue.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"

/* For hosts whose clocks are behind. */
#define BACKDATE_MS HOUR_MS

/* Positive in 16 bytes. */
#define SERIAL_BITS 127

static void set_random_serial(X509 *certificate)
{
    BIGNUM *number = BN_new();

    CHECK(BN_rand(number, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
    CHECK(BN_to_ASN1_INTEGER(number, X509_get_serialNumber(certificate)) != NULL);
    BN_free(number);
}

static void set_validity(X509 *certificate, uint64_t end_ms)
{
    uint64_t start_ms = MIN(clock_wall_ms(), end_ms) - BACKDATE_MS;

    CHECK(ASN1_TIME_set(X509_getm_notBefore(certificate), (time_t)(start_ms / 1000)) != NULL);
    CHECK(ASN1_TIME_set(X509_getm_notAfter(certificate), (time_t)(end_ms / 1000)) != NULL);
}

uint64_t issue_lifetime_ms(const X509 *certificate)
{
    uint64_t end_ms = certificate_end_ms(certificate);
    uint64_t span_ms = end_ms - MIN(end_ms, certificate_start_ms(certificate));

    return span_ms > BACKDATE_MS ? span_ms - BACKDATE_MS : span_ms;
}

int issue_check_name(const char *name, struct cairn_error *err)
{
    struct bytes text = bytes_of_string(name);
    bool is_fit = text.size > 0 && text.size <= ISSUE_MAX_NAME && text_is_valid(text);

    for (size_t i = 0; i < text.size; i++)
        is_fit &= !iscntrl(text.data[i]);
    return is_fit
               ? 0
               : error_set(
                     err, CAIRN_INVALID_ARGUMENT,
                     "%s cannot be a certificate's name, which is 1 to %d bytes of printable UTF-8",
                     QUOTED(text), ISSUE_MAX_NAME);
}

static void add_to_subject(X509 *certificate, int field, const char *text)
{
    CHECK(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                     (const unsigned char *)text, -1, -1, 0) == 1);
}

/* Two CAs of one cluster get different names, as some clients find an issuer by its name alone. */
static void set_subject(X509 *certificate, const struct order *order)
{
    char *name = order->kind == HOLDER_CA ? must_format("%s CA %.8s", order->cluster,
                                                        certificate_serial(certificate).hex)
                                          : must_strdup(order->name);

    add_to_subject(certificate, NID_organizationName, order->cluster);
    add_to_subject(certificate, NID_commonName, name);
    free(name);
}

static void add_extension(X509V3_CTX *context, X509 *certificate, int kind, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, context, kind, value);

    CHECK(extension != NULL && X509_add_ext(certificate, extension, -1) == 1);
    X509_EXTENSION_free(extension);
}

static bool add_name(GENERAL_NAMES *names, int type, const char *text)
{
    GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, type, text, 0);

    ERR_clear_error();
    return name != NULL && sk_GENERAL_NAME_push(names, name) > 0;
}

static void add_node_names(X509 *certificate, const struct order *order)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    char *uri = must_format(NODE_URI_FORMAT, order->cluster, order->name);

    CHECK(add_name(names, GEN_URI, uri));
    for (size_t i = 0; i < order->host_count; i++) {
        char *host = must_strdup(order->hosts[i]);
        char *last = host + strlen(host) - 1;

        if (*last == '.')
            *last = '\0';
        CHECK(add_name(names, GEN_IPADD, host) || add_name(names, GEN_DNS, host));
        free(host);
    }
    CHECK(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, X509V3_ADD_DEFAULT) == 1);
    free(uri);
    GENERAL_NAMES_free(names);
}

static void add_extensions(X509 *certificate, X509 *issuer, const struct order *order)
{
    bool is_ca = order->kind == HOLDER_CA;
    X509V3_CTX context = {0};

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    add_extension(&context, certificate, NID_basic_constraints,
                  is_ca ? "critical,CA:TRUE" : "critical,CA:FALSE");
    add_extension(&context, certificate, NID_key_usage,
                  is_ca ? "critical,keyCertSign,cRLSign" : "critical,digitalSignature");
    add_extension(&context, certificate, NID_subject_key_identifier, "hash");
    if (issuer != certificate)
        add_extension(&context, certificate, NID_authority_key_identifier, "keyid");
    if (!is_ca)
        add_extension(&context, certificate, NID_ext_key_usage,
                      order->kind == HOLDER_NODE ? "serverAuth,clientAuth" : "clientAuth");
    if (order->kind == HOLDER_NODE)
        add_node_names(certificate, order);
}

int issue_certificate(const struct order *order, const struct key_pair *ca, struct key_pair *issued,
                      struct cairn_error *err)
{
    if (order->kind != HOLDER_CA)
        TRY(issue_check_name(order->name, err));

    X509 *certificate = X509_new();
    *issued = (struct key_pair){sk_X509_new_null(), EVP_EC_gen("P-256")};
    CHECK(issued->key != NULL && sk_X509_push(issued->chain, certificate) == 1);
    CHECK(X509_set_version(certificate, X509_VERSION_3) == 1);
    CHECK(X509_set_pubkey(certificate, issued->key) == 1);
    set_random_serial(certificate);
    set_validity(certificate, order->end_ms);
    set_subject(certificate, order);

    const struct key_pair *signer = ca != NULL ? ca : issued;
    X509 *issuer = key_pair_certificate(signer);
    CHECK(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1);
    add_extensions(certificate, issuer, order);
    CHECK(X509_sign(certificate, signer->key, NULL) > 0);
    return 0;
}

void issue_pkcs12(const struct key_pair *pair, const char *label, const char *password,
                  struct buffer *out)
{
    PKCS12 *file =
        PKCS12_create(password, label, pair->key, key_pair_certificate(pair), NULL, 0, 0, 0, 0, 0);
    unsigned char *der = NULL;
    int size = i2d_PKCS12(file, &der);

    CHECK(size > 0);
    buffer_append(out, bytes_of(der, (size_t)size));
    OPENSSL_free(der);
    PKCS12_free(file);
}
