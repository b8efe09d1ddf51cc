/* A small table whose values are packed messages. What is read lives in `arena`. */
#ifndef SERVER_NAMESPACE_MESSAGE_TABLE_H
#define SERVER_NAMESPACE_MESSAGE_TABLE_H

#include "proto/message.h"
#include "server/namespace/tables.h"
#include "server/store/store.h"

struct message_table {
    enum table table;
    const ProtobufCMessageDescriptor *type;
    size_t max_rows;
    const char *damage; /* What is reported of a row that cannot be unpacked. */
};

/* NULL if there is none. */
void *message_table_get(const struct message_table *table, struct view view, struct bytes key,
                        struct arena *arena);

/* Fills `all`, which has room for `max_rows`, in key order. Returns how many there are. */
size_t message_table_get_all(const struct message_table *table, struct view view,
                             struct arena *arena, void **all);

/* Deletes the row if `message` is NULL. */
void message_table_set(const struct message_table *table, struct store *store, struct bytes key,
                       const void *message);

#endif
