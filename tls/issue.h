/* Making certificates. Each has a new P-256 key and a random serial number. */
#ifndef TLS_ISSUE_H
#define TLS_ISSUE_H

#include "tls/certificate.h"

/* X.509's limit on a common name. */
#define ISSUE_MAX_NAME 64

struct order {
    enum holder_kind kind;
    const char *cluster;
    const char *name;         /* Of the user or the node. A CA is given one. */
    const char *const *hosts; /* Of a node: names and IP addresses. */
    size_t host_count;
    uint64_t end_ms; /* On clock_wall_ms. */
};

/* Could this be the name of a user or a node? */
int issue_check_name(const char *name, struct cairn_error *err);

/* With no `ca`, the certificate signs itself. */
int issue_certificate(const struct order *order, const struct key_pair *ca, struct key_pair *issued,
                      struct cairn_error *err);

/* For how long it was issued, in whole seconds and without the time by which it is backdated. */
uint64_t issue_lifetime_ms(const X509 *certificate);

/* Appends a PKCS#12 file, as browsers import. */
void issue_pkcs12(const struct key_pair *pair, const char *label, const char *password,
                  struct buffer *out);

#endif
