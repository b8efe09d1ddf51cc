/* What a certificate says. Nothing here asks whether to believe it. */
#ifndef TLS_CERTIFICATE_H
#define TLS_CERTIFICATE_H

#include "tls/pem.h"
#include "tls/tls.h"

#define NODE_URI_SCHEME "cairn://"
#define NODE_URI_FORMAT NODE_URI_SCHEME "%s/node/%s"

enum holder_kind {
    HOLDER_USER,
    HOLDER_NODE,
    HOLDER_CA,
};

struct holder {
    enum holder_kind kind;
    /* A node's id, or else the common name. Empty unless there is just one, and it is valid. */
    char name[PRINCIPAL_SIZE];
    char cluster[NODE_ID_SIZE]; /* Of a node. */
};

struct holder certificate_holder(X509 *certificate);

struct tls_serial certificate_serial(const X509 *certificate);

/* Takes hex digits in either case, with or without colons, leading zeros, a 0x, and the "serial="
 * that openssl prints. */
bool serial_parse(const char *text, struct tls_serial *serial);

/* On clock_wall_ms. */
uint64_t certificate_start_ms(const X509 *certificate);
uint64_t certificate_end_ms(const X509 *certificate);

/* Calls `visit` with each DNS name and IP address. */
void certificate_visit_hosts(X509 *certificate, void *context,
                             void (*visit)(void *context, struct bytes host));

/* The common name does not count. */
bool certificate_names_host(X509 *certificate, const char *host);

#endif
