/* The table of operations. To add one: give it a request in cairn.proto, a row in `methods`
 * (proto/protocol.c), and a row here. */
#ifndef SERVER_SERVICE_OPERATIONS_H
#define SERVER_SERVICE_OPERATIONS_H

#include "server/service/admin.h"

enum operation_kind {
    OPERATION_READ = 1, /* A scan is a read that returns CALL_PAGE. */
    OPERATION_FEED,     /* A scan that follows the log, and may never end. */
    OPERATION_WRITE,
    OPERATION_SESSION, /* A write that runs outside any session. */
    OPERATION_ADMIN,   /* Runs on any node, may take its time, and needs the superuser. */
};

struct operation {
    enum operation_kind kind;
    union {
        int (*handle)(struct call *call);
        int (*administer)(struct admin_call *call);
    };
    bool works_in_parts;   /* An error can follow a change, which stays. */
    bool spares_namespace; /* A write that runs in a frozen namespace too. */
    bool opens_session;
    /* A read that a reader's thread can try: it mostly needs no more than a view and one slice, and
     * otherwise returns a CALL_ value, having given its packer nothing. */
    bool needs_only_view;
    bool is_public; /* An admin operation that anybody may call, and that is not audited. */
};

/* NULL for an operation that this build does not know. */
const struct operation *operation_numbered(size_t number);

static inline const struct operation *operation_of(const Pb__Request *request)
{
    return operation_numbered(request->operation_case);
}

static inline bool operation_is_write(const struct operation *operation)
{
    return operation->kind == OPERATION_WRITE || operation->kind == OPERATION_SESSION;
}

#endif
