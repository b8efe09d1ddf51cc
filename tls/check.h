/* Whether to believe a chain of certificates. Private to tls/. */
#ifndef TLS_CHECK_H
#define TLS_CHECK_H

#include "tls/denials.h"
#include "tls/pem.h"

struct trust {
    certificates *cas;
    const struct denials *denials;
    const char *cluster;         /* NULL for any. */
    certificates *intermediates; /* Of chains that passed lately. A check adds to them. */
};

/* Fails with CAIRN_DENIED. `chain` is NULL if it could not be parsed. */
int check_chain(const struct trust *trust, certificates *chain,
                const struct tls_expectation *expected, struct tls_identity *identity,
                struct cairn_error *err);

/* What may have changed since. It verifies no signature, so it can be done to all connections. */
int check_again(const struct trust *trust, const struct tls_identity *identity,
                struct cairn_error *err);

#endif
