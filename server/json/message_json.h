/* The protocol's messages as JSON, for the page, WebHDFS and the command line. */
#ifndef SERVER_JSON_MESSAGE_JSON_H
#define SERVER_JSON_MESSAGE_JSON_H

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "base/buffer.h"

/* Fields have their names in the schema, and enums their values' names. Every field is there, but
 * for a message that is absent and the other choices of a oneof. */
json_t *message_json(const ProtobufCMessage *message);

/* Text that is not UTF-8 is escaped. */
json_t *text_json(struct bytes text);

/* Beyond 2^63 it is rounded, as the page would round it anyway. */
json_t *number_json(uint64_t number);

/* Appends it in ASCII alone, so that a name can neither act on a terminal nor be decoded wrongly.
 * Releases `json`. */
void buffer_append_json(struct buffer *out, json_t *json);

#endif
