/* One server-streaming call, on a loop and a connection of its own, so that it can wait for its
 * reader without holding up any other call. A message is read only when it is asked for, and until
 * then flow control holds the node back. It belongs to one thread. */
#ifndef PROTO_RPC_PAGER_H
#define PROTO_RPC_PAGER_H

#include "proto/rpc.h"

struct rpc_pager;

enum rpc_pager_event {
    RPC_PAGER_SILENT,
    RPC_PAGER_MESSAGE,
    RPC_PAGER_ENDED,
};

/* Copies the request, whose headers must be ones that HTTP/2 can carry. `tls` may be NULL. */
struct rpc_pager *rpc_pager_open(const char *address, struct tls *tls,
                                 const struct rpc_request *request);

/* Cancels the call if it has not ended. */
void rpc_pager_close(struct rpc_pager *pager);

/* Waits up to `timeout_ms` for a message or for the end, and sets `message` or `status`. They last
 * until the pager is next called. */
enum rpc_pager_event rpc_pager_next(struct rpc_pager *pager, uint64_t timeout_ms,
                                    struct bytes *message, struct rpc_status *status);

#endif
