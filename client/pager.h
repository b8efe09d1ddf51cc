/* One server-streaming call, on a loop and a connection of its own, so that it can wait for its
 * reader without holding up any other call. A message is read only when it is asked for, and until
 * then flow control holds the node back. It belongs to one thread. */
#ifndef CLIENT_PAGER_H
#define CLIENT_PAGER_H

#include "proto/rpc.h"

struct pager;

enum pager_event {
    PAGER_SILENT,
    PAGER_MESSAGE,
    PAGER_ENDED,
};

/* Copies the request, whose headers must be ones that HTTP/2 can carry. */
struct pager *pager_open(const char *address, const struct rpc_request *request);

/* Cancels the call if it has not ended. */
void pager_close(struct pager *pager);

/* Waits up to `timeout_ms` for a message or for the end, and sets `message` or `status`. They last
 * until the pager is next called. */
enum pager_event pager_next(struct pager *pager, uint64_t timeout_ms, struct bytes *message,
                            struct rpc_status *status);

#endif
