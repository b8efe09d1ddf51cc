/* The UUIDs of sessions and clusters, as requests and replies spell them. */
#ifndef SERVER_OPERATIONS_IDS_H
#define SERVER_OPERATIONS_IDS_H

#include <uuid/uuid.h>

#include "base/error.h"
#include "proto/message.h"

bool id_parse(struct bytes text, uuid_t id);

/* Fails with CAIRN_INVALID_ARGUMENT. Empty text is all zeros. */
int id_parse_cluster(ProtobufCBinaryData text, uuid_t id, struct cairn_error *err);

ProtobufCBinaryData id_text(const uuid_t id, struct arena *arena);

#endif
