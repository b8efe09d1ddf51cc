/* Where a client's certificate, key and CAs are: see `struct cairn_options`. */
#ifndef CLIENT_CREDENTIALS_H
#define CLIENT_CREDENTIALS_H

#include "cairn.h"
#include "tls/tls.h"

/* `config` may be NULL. Sets `*tls` to NULL for plaintext. */
int credentials_open(const struct cairn_options *options, const struct config *config,
                     struct tls **tls, struct cairn_error *err);

#endif
