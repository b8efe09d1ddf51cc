/* The messages that nodes get, made from the requests that users give. */
#ifndef CLIENT_REQUESTS_H
#define CLIENT_REQUESTS_H

#include "proto/message.h"
#include "proto/protocol.h"

/* To a user, NULL is the empty string. */
static inline ProtobufCBinaryData encode_text(const char *string)
{
    return string_to_pb(string != NULL ? string : "");
}

/* `request` is the struct that cairn.h has for `operation`. The message lives in `arena`, and
 * borrows the request's strings. */
ProtobufCMessage *request_encode(Pb__Request__OperationCase operation, const void *request,
                                 struct arena *arena);

#endif
