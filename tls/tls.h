/* What a process needs for mutual TLS: its own certificate and key, the CAs that it trusts, and the
 * serial numbers that it denies. They follow their files. Safe from any thread.
 *
 * A node's certificate has the URI cairn://CLUSTER/node/ID among its alternative names. One with no
 * such URI is a user's, and its common name is the user. Key usage cannot tell the two apart, as
 * many CAs give every certificate both kinds. */
#ifndef TLS_TLS_H
#define TLS_TLS_H

#include "config/config.h"

#define TLS_MAX_CHAIN 8 /* Certificates that the other end may present. */
#define TLS_FINGERPRINT_SIZE 32
#define TLS_SETTLE_MS 100 /* A file that changed less long ago may be half written. */

struct tls;

struct tls_files {
    const char *ca;          /* One CA or more. */
    const char *certificate; /* With its intermediates. NULL, like `key`, to present none. */
    const char *key;
    const char *denied; /* May be NULL, or not exist. */
};

/* For a client. `cluster` is NULL if its name is unknown. `who` is for log lines about changed
 * files and refusals; with NULL there are none. */
int tls_open(const struct tls_files *files, const char *cluster, const char *who, struct tls **tls,
             struct cairn_error *err);

/* For a server or a controller. Fails unless others would accept the node's certificate. Sets
 * `*tls` to NULL if the configuration has no [tls]. */
int tls_open_node(const struct config *config, int node, struct tls **tls, struct cairn_error *err);

/* For a second follower of the same files, before it is shared. Allows NULL. */
void tls_log_only_refusals(struct tls *tls);

/* Each open and each tls_retain needs a tls_close. Both allow NULL. */
struct tls *tls_retain(struct tls *tls);
void tls_close(struct tls *tls);

/* Returns a number, never 0, that rises whenever a changed file is taken up. Cheap: it looks at the
 * files only a few times a second. Files that make no sense are passed over. */
uint64_t tls_generation(struct tls *tls);

/* The same, but looks at the files now. */
uint64_t tls_refresh(struct tls *tls);

/* Like tls_generation, but for its own certificate alone. 0 if there is none. */
uint64_t tls_pair_generation(struct tls *tls);

/* Copies of what is in use, as PEM. */
struct tls_pem {
    char *ca;
    char *certificate; /* NULL, like `key`, if there is none. */
    char *key;
    uint64_t generation;
};

struct tls_pem tls_pem_copy(struct tls *tls);
void tls_pem_free(struct tls_pem *pem);

/* On clock_wall_ms; 0 with no valid certificate. `ca_ms` is the earliest among the CAs that the
 * certificate rests on. */
struct tls_expiry {
    uint64_t certificate_ms;
    uint64_t ca_ms;
};

struct tls_expiry tls_expiry(struct tls *tls);

static inline uint64_t tls_expiry_first_ms(struct tls_expiry expiry)
{
    return MIN(expiry.certificate_ms, expiry.ca_ms);
}

/* Checking the other end */

enum tls_role {
    TLS_USER,         /* Calls the client port or the HTTP port. */
    TLS_CALLING_NODE, /* Calls the peer port. */
    TLS_CALLED_NODE,
    TLS_CALLED_OTHER, /* A server that is not Cairn's. */
};

struct tls_expectation {
    enum tls_role role;
    const char *host; /* That was called: a name or an IP address. Otherwise NULL. */
    const char *node; /* NULL for any. */
    bool is_resumed;  /* Such a session has kept the certificate, but not its intermediates. */
};

/* In upper case, with no leading zero. */
struct tls_serial {
    char hex[2 * 32 + 1];
};

struct tls_identity {
    char name[PRINCIPAL_SIZE]; /* The user, or the node's id. */

    /* What that rests on. */
    uint64_t generation; /* 0 if it was refused. */
    struct tls_expiry expiry;
    struct tls_serial serials[TLS_MAX_CHAIN]; /* Its own, and up to the trusted CA's. */
    size_t serial_count;
    uint8_t anchor[TLS_FINGERPRINT_SIZE]; /* Of that CA. */
};

/* `chain` is what the other end presented, its own certificate first; it may be empty. Fails with
 * CAIRN_DENIED and the reason. Takes up to a millisecond, so do it once a connection. */
int tls_check_pem(struct tls *tls, struct bytes chain, const struct tls_expectation *expected,
                  struct tls_identity *identity, struct cairn_error *err);
int tls_check_der(struct tls *tls, const struct bytes *chain, size_t count,
                  const struct tls_expectation *expected, struct tls_identity *identity,
                  struct cairn_error *err);

/* Cheap. If not, check the chain again. */
bool tls_still_holds(struct tls *tls, const struct tls_identity *identity);

/* Has an identity that passed since expired, been denied or lost its CA? Takes microseconds. */
int tls_check_again(struct tls *tls, struct tls_identity *identity, struct cairn_error *err);

/* Logs "refused WHOM: REASON". Each reason is logged at most once in 10 s, and at most 32 are. */
void tls_log_refusal(struct tls *tls, const char *whom, const char *reason);

#endif
