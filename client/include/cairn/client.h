/* Opening, tuning and closing a client. Part of cairn.h. */
#ifndef CAIRN_CLIENT_H
#define CAIRN_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cairn_error.h"

struct cairn;

/* Calls to one node share a connection. Limits are applied while calls are being made. A scan has a
 * connection of its own, outside the pool. */
struct cairn_pool_options {
    unsigned max_open;        /* At least 2, or 3 with read_nearest. Default 16. */
    unsigned max_idle;        /* Unused connections that are kept. Default 8. */
    uint64_t max_lifetime_ms; /* An older one is replaced, with no call lost. Default 1 hour. */
    uint64_t keepalive_ms;    /* Silence before a ping; at least 1,000. Default 10,000. */
};

struct cairn_options {
    /* Where the cluster is: its configuration file, or "HOST:PORT,HOST:PORT,..." for some of its
     * nodes. With neither: $CAIRN_CONFIG, else $CAIRN_ENDPOINTS, else the ports of `cairn dev`. */
    const char *config;
    const char *endpoints;
    const char *user;    /* Default: the certificate's, or else the process's account. */
    uint64_t timeout_ms; /* For each call, with all its attempts. Default 30,000. */
    struct cairn_pool_options pool;
    /* Send each call as a unary gRPC call, not on the stream. The guarantees are the same, but to
     * keep their order writes go one at a time. */
    bool unary;
    /* Send reads and scans to the node with the shortest round trip, which may be a standby. They
     * are as fresh as the active's. While that node fails or lags, the next nearest serves. */
    bool read_nearest;
    /* HOST:PORT of a node to treat as the nearest. Implies read_nearest. */
    const char *read_from;
    /* For TLS: PEM files, which are read again when they change. Each defaults to $CAIRN_CERT,
     * $CAIRN_KEY or $CAIRN_CA. Failing that, `cert` is client.pem and `ca` is ca.pem in the [tls]
     * directory of the configuration, or `ca` is beside `cert`; and `key` is `cert` with the ending
     * .key. */
    const char *cert;
    const char *key;
    const char *ca;
};

/* Connects to nothing yet. `options` may be NULL. Fails with CAIRN_INVALID_ARGUMENT, or with
 * CAIRN_IO if the configuration or a certificate cannot be read. */
int cairn_open(const struct cairn_options *options, struct cairn **client, struct cairn_error *err);

/* Waits until no asynchronous call is left, counting those that callbacks start meanwhile. Not for
 * callbacks. */
void cairn_drain(struct cairn *client);

/* Drains the client and releases it. No other thread may be using it. NULL is allowed. */
void cairn_close(struct cairn *client);

/* Releases a result with all that it points to. It may outlive its client. NULL is allowed. */
void cairn_free(void *result);

/* "NOT_FOUND" and so on. Static. */
const char *cairn_code_name(enum cairn_code code);

/* An asynchronous call waits, unless a callback makes it, while this much is outstanding. */
#define CAIRN_MAX_OUTSTANDING_CALLS 16384
#define CAIRN_MAX_OUTSTANDING_BYTES ((size_t)32 << 20)

struct cairn_pool_statistics {
    uint64_t open; /* Connections now, idle ones included. */
    uint64_t idle;
    uint64_t opened;
    uint64_t closed_idle;     /* For max_idle, or to make room under max_open. */
    uint64_t closed_lifetime; /* For max_lifetime_ms. */
    uint64_t waits;           /* Times that max_open held a call back. */
};

struct cairn_statistics {
    uint64_t calls;       /* Started. */
    uint64_t outstanding; /* Started and not ended. */
    uint64_t failures;    /* Ended with any code but CAIRN_OK. */
    uint64_t batches;     /* Messages that carried the namespace's calls. */
    uint64_t resends;     /* Attempts after a call's first. */
    uint64_t failovers;   /* Times that the answers began to come from another node. */
    uint64_t sessions;    /* Opened. */
    struct cairn_pool_statistics pool;
    uint64_t standby_reads; /* Answered by a node that was a standby when last asked. */
};

void cairn_get_statistics(struct cairn *client, struct cairn_statistics *statistics);

#endif
