/* Unpacking replies in one pass. protobuf-c takes two, which is half of a client's work. */
#ifndef CLIENT_UNPACK_H
#define CLIENT_UNPACK_H

#include "proto/message.h"

/* As message_unpack, for a type of cairn.proto. */
void *unpack_reply(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct arena *arena);

#endif
