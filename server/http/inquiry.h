/* Asking the service as any client would, in the name of the visit's user. A standby may answer. */
#ifndef SERVER_HTTP_INQUIRY_H
#define SERVER_HTTP_INQUIRY_H

#include "server/http/visit.h"

/* Sends the requests as one batch, and numbers them. The replies are in the visit's arena; one that
 * did not come in time is NULL. */
int inquire_all(struct visit *visit, Pb__Request *requests, size_t count, Pb__Reply **replies,
                struct cairn_error *err);

/* Sends one request, and fails unless it succeeds. */
int inquire(struct visit *visit, Pb__Request__OperationCase operation, ProtobufCMessage *body,
            Pb__Reply **reply, struct cairn_error *err);

/* The request borrows `body`. */
Pb__Request request_of(Pb__Request__OperationCase operation, ProtobufCMessage *body);

#endif
