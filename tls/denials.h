/* The file of denied serial numbers: one a line, in hex. A # starts a comment. */
#ifndef TLS_DENIALS_H
#define TLS_DENIALS_H

#include "tls/tls.h"

/* All zeros is an empty list. */
struct denials {
    struct tls_serial *serials; /* Sorted. */
    size_t count;
};

/* Fails with CAIRN_NOT_FOUND if there is no file. A failure leaves the list empty. */
int denials_load(const char *path, struct denials *denials, struct cairn_error *err);
void denials_free(struct denials *denials);

bool denials_include(const struct denials *denials, const struct tls_serial *serial);

#endif
