/* The addresses of nodes, whether a user or a node gave them. */
#ifndef CLIENT_ENDPOINT_H
#define CLIENT_ENDPOINT_H

#include "base/bytes.h"
#include "config/config.h"

/* Room for every member, and for other names that the user knows them by. */
#define MAX_ENDPOINTS 32

struct endpoint {
    char text[ADDRESS_SIZE];
};

struct endpoint_list {
    struct endpoint items[MAX_ENDPOINTS];
    size_t count;
};

/* Fails with CAIRN_INVALID_ARGUMENT unless `text` is a HOST:PORT that can be dialled. */
int endpoint_parse(struct endpoint *endpoint, struct bytes text, struct cairn_error *err);

/* The index of `endpoint`, which is added if it is new; -1 if the list is full. */
int endpoint_list_add(struct endpoint_list *list, const struct endpoint *endpoint);

#endif
