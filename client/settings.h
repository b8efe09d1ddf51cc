/* A client's options, checked, and with the environment and the defaults filled in. */
#ifndef CLIENT_SETTINGS_H
#define CLIENT_SETTINGS_H

#include "cairn.h"
#include "client/endpoint.h"
#include "tls/tls.h"

#define USER_SIZE (255 + 1)

struct settings {
    struct endpoint_list endpoints; /* At least one. */
    char user[USER_SIZE];           /* Empty if the certificate says it. */
    struct tls *tls;                /* NULL for plaintext. */
    uint64_t timeout_ms;
    struct cairn_pool_options pool;
    bool unary;
    bool read_nearest;
    int read_from; /* An index into `endpoints`, or NO_NODE. */
};

/* Fails as cairn_open does. */
int settings_resolve(struct settings *settings, const struct cairn_options *options,
                     struct cairn_error *err);
void settings_free(struct settings *settings);

#endif
