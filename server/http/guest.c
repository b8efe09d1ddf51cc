#include "server/http/guest.h"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/address.h"

struct guest {
    char *address;
    struct in6_addr ip;
    gnutls_session_t session; /* NULL without TLS, like the next. */
    gnutls_certificate_credentials_t credentials;
    bool is_known; /* Its identity has passed, and has not failed since. */
    struct tls_identity identity;
};

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* GnuTLS verifies nothing but that the client has its certificate's key. The CAs only tell a
 * browser which certificates to offer. A key that GnuTLS cannot use fails the handshake. */
static void prepare_handshake(struct guest *guest, struct tls *tls)
{
    (void)tls_refresh(tls);
    struct tls_pem pem = tls_pem_copy(tls);
    gnutls_datum_t certificate = datum_of(pem.certificate);
    gnutls_datum_t key = datum_of(pem.key);
    gnutls_datum_t ca = datum_of(pem.ca);

    CHECK(gnutls_certificate_allocate_credentials(&guest->credentials) == 0);
    gnutls_certificate_set_x509_trust_mem(guest->credentials, &ca, GNUTLS_X509_FMT_PEM);
    int rc = gnutls_certificate_set_x509_key_mem(guest->credentials, &certificate, &key,
                                                 GNUTLS_X509_FMT_PEM);
    if (rc < 0)
        tls_log_refusal(tls, "an HTTP client, for the node's own key", gnutls_strerror(rc));
    CHECK(gnutls_credentials_set(guest->session, GNUTLS_CRD_CERTIFICATE, guest->credentials) == 0);
    gnutls_certificate_server_set_request(guest->session, GNUTLS_CERT_REQUEST);
    tls_pem_free(&pem);
}

struct guest *guest_create(struct MHD_Connection *connection, struct tls *tls)
{
    struct guest *guest = must_calloc(1, sizeof *guest);
    const struct sockaddr *address =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

    guest->address = must_strdup(address_format_socket(address).text);
    CHECK(ip_of_socket(address, &guest->ip));
    if (tls != NULL) {
        guest->session =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
        prepare_handshake(guest, tls);
    }
    return guest;
}

void guest_destroy(struct guest *guest)
{
    if (guest->credentials != NULL)
        gnutls_certificate_free_credentials(guest->credentials);
    free(guest->address);
    free(guest);
}

const char *guest_address(const struct guest *guest)
{
    return guest->address;
}

struct in6_addr guest_ip(const struct guest *guest)
{
    return guest->ip;
}

/* A connection may outlast its certificate, or see it denied. */
static int check_certificate(struct guest *guest, struct tls *tls, struct cairn_error *err)
{
    struct bytes chain[TLS_MAX_CHAIN + 1];
    unsigned count = 0;

    (void)tls_refresh(tls);
    if (guest->is_known && tls_still_holds(tls, &guest->identity))
        return 0;
    const gnutls_datum_t *presented = gnutls_certificate_get_peers(guest->session, &count);
    count = presented != NULL ? MIN(count, COUNT_OF(chain)) : 0;
    for (unsigned i = 0; i < count; i++)
        chain[i] = bytes_of(presented[i].data, presented[i].size);
    guest->is_known = tls_check_der(tls, chain, count, &(struct tls_expectation){.role = TLS_USER},
                                    &guest->identity, err) == 0;
    if (guest->is_known)
        return 0;

    char *whom = must_format("an HTTP client at %s", guest->address);
    tls_log_refusal(tls, whom, err->message);
    free(whom);
    return error_wrap(err, "this needs a user's certificate, as `cairn admin cert issue` makes");
}

static const char *header(const struct visit *visit, const char *name)
{
    return MHD_lookup_connection_value(visit->connection, MHD_HEADER_KIND, name);
}

static bool has_host(const char *address, const char *host)
{
    struct cairn_error err;
    struct address parsed;

    return address_parse(address, &parsed, &err) == 0 && strcmp(parsed.host, host) == 0;
}

/* Any site can point a name of its own at the node, and so make this port its own origin. It cannot
 * do that with an IP address, or with the node's names. The port may differ, as in a tunnel. */
static bool is_own_host(const struct node_config *node, const char *text)
{
    char *with_port = must_format("%s:80", text);
    struct cairn_error err;
    struct address named;

    bool is_sound =
        address_parse(text, &named, &err) == 0 || address_parse(with_port, &named, &err) == 0;
    free(with_port);
    return is_sound && (named.is_numeric || strcmp(named.host, "localhost") == 0 ||
                        has_host(node->http_address, named.host) ||
                        has_host(node->client_address, named.host) ||
                        has_host(node->hadoop_address, named.host));
}

/* With TLS, the browser does this itself, against the node's certificate. */
int guest_check_host(const struct visit *visit, struct cairn_error *err)
{
    const char *host = header(visit, MHD_HTTP_HEADER_HOST);

    if (visit->tls != NULL || host == NULL || is_own_host(visit->self, host))
        return 0;
    return error_set(err, CAIRN_DENIED,
                     "%s is not a name of this node; use its http_address, or its IP address",
                     QUOTED_STRING(host));
}

int guest_admit(struct guest *guest, struct visit *visit, struct cairn_error *err)
{
    TRY(guest_check_host(visit, err));
    if (visit->tls != NULL)
        TRY(check_certificate(guest, visit->tls, err));
    visit->user = visit->tls != NULL ? guest->identity.name : visit->config->anonymous_user;
    visit->address = guest->address;
    return 0;
}

/* That page could not read the answer, but could time it, and would act in the user's name. */
int guest_check_origin(const struct visit *visit, struct cairn_error *err)
{
    const char *site = header(visit, "Sec-Fetch-Site");

    if (site == NULL || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0)
        return 0;
    return error_set(err, CAIRN_DENIED, "only the node's own page may ask for this");
}
