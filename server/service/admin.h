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
    uint64_t epoch, txid, digest, count, given_up_count;
    int successor;
};

/* status.c */
int admin_status(struct admin_call *admin);
int admin_history(struct admin_call *admin);
int admin_health(struct admin_call *admin);

/* Fills in a status that has been initialised. It borrows from the node. */
void status_describe(const struct node *node, struct arena *arena, Pb__NodeStatus *status);

/* members.c */
int admin_add_member(struct admin_call *admin);
int admin_remove_member(struct admin_call *admin);
int admin_set_maintenance(struct admin_call *admin);
int admin_set_read_only(struct admin_call *admin);

/* admin.c */
int admin_format(struct admin_call *admin);
int admin_checkpoint(struct admin_call *admin);
int admin_digest(struct admin_call *admin);
int admin_failover(struct admin_call *admin);

static inline uint64_t admin_waited_ms(const struct admin_call *admin)
{
    return admin->call.host->now_ms(admin->call.host) - admin->started_ms;
}

/* Fails with CAIRN_INVALID_ARGUMENT if no member has that id. */
int admin_find_member(const struct admin_call *admin, ProtobufCBinaryData id, int *member);

/* The error for a request that only the active can serve. */
int not_active(const struct node *node, struct cairn_error *err);

#endif
