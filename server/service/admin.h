/* The handlers of the Admin service. cairn.proto says what each one does. */
#ifndef SERVER_SERVICE_ADMIN_H
#define SERVER_SERVICE_ADMIN_H

#include "server/node/node.h"
#include "server/operations/call.h"

/* A handler returns CALL_WAIT to be called again on the next turn. */
struct admin_call {
    struct call call;
    struct node *node;
    uint64_t started_ms;
    int redirect; /* With CAIRN_NOT_ACTIVE: the node to ask, if not the active. */

    /* The handler's, from one turn to the next. Zeros at first. */
    bool has_begun;
    uint64_t txid, digest, count, given_up_count;
    int successor;
};

int admin_status(struct admin_call *admin);
int admin_format(struct admin_call *admin);
int admin_checkpoint(struct admin_call *admin);
int admin_digest(struct admin_call *admin);
int admin_failover(struct admin_call *admin);

/* The error for a request that only the active can serve. */
int not_active(const struct node *node, struct cairn_error *err);

#endif
