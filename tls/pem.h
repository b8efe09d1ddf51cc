/* Certificates and keys, to and from PEM. What is loaded belongs to the caller. */
#ifndef TLS_PEM_H
#define TLS_PEM_H

#include <openssl/x509.h>

#include "base/buffer.h"
#include "base/error.h"

#define PEM_MAX_FILE_BYTES MIB

typedef STACK_OF(X509) certificates;

/* Appends the file and a NUL that `size` leaves out. Fails with CAIRN_NOT_FOUND if there is none.
 * A private file must be closed to others, and unless root owns it, to its group. */
int pem_read_file(const char *path, bool is_private, struct buffer *text, struct cairn_error *err);

/* NULL if one is malformed or cut short. There may be none. */
certificates *pem_parse_certificates(struct bytes text);
void certificates_free(certificates *all);

/* There is at least one. */
int pem_load_certificates(const char *path, certificates **all, struct cairn_error *err);

/* A certificate, with its intermediates and its key. All zeros is none. */
struct key_pair {
    certificates *chain;
    EVP_PKEY *key;
};

int pem_load_pair(const char *certificate, const char *key, struct key_pair *pair,
                  struct cairn_error *err);
void key_pair_free(struct key_pair *pair);

static inline X509 *key_pair_certificate(const struct key_pair *pair)
{
    return sk_X509_value(pair->chain, 0);
}

/* Release the first with free(), and the second with pem_free_key. */
char *pem_of_certificates(const certificates *all);
char *pem_of_key(const EVP_PKEY *key);
void pem_free_key(char *text);

#endif
