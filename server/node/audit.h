/* Checking that a node's rows are what its digest says they are. */
#ifndef SERVER_NODE_AUDIT_H
#define SERVER_NODE_AUDIT_H

#include "server/store/sweep.h"

/* All zeros is an idle one. */
struct audit {
    bool running;
    uint64_t passed_count;
    uint64_t rows; /* Of the last one that passed. */
    struct sweep sweep;
};

/* Reads every row at `txid`, which is as for store_pin. Failing raises the host's fault. */
void audit_start(struct audit *audit, struct host *host, struct store *store, uint64_t txid);

/* Its job must not be running. */
void audit_stop(struct audit *audit);

#endif
