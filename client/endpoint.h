/* The addresses of nodes, whether a user or a node gave them. */
#ifndef CLIENT_ENDPOINT_H
#define CLIENT_ENDPOINT_H

#include "base/bytes.h"
#include "config/config.h"

/* Room for every member, and for other names that the user knows them by. */
#define MAX_ENDPOINTS 32

/* A node is an index into a list of endpoints. */
#define NO_NODE (-1)

/* A bit for each node. */
typedef uint32_t node_set;

_Static_assert(MAX_ENDPOINTS <= 8 * sizeof(node_set), "a node_set has a bit for each address");

static inline node_set only_node(size_t node)
{
    return (node_set)1 << node;
}

struct endpoint {
    char text[ADDRESS_SIZE];
};

struct endpoint_list {
    struct endpoint items[MAX_ENDPOINTS];
    size_t count;
    uint64_t version; /* Rises with each change. */
};

/* Fails with CAIRN_INVALID_ARGUMENT unless `text` is a HOST:PORT that can be dialled. */
int endpoint_parse(struct endpoint *endpoint, struct bytes text, struct cairn_error *err);

/* The index of `endpoint`, which is added if it is new; NO_NODE if the list is full. */
int endpoint_list_add(struct endpoint_list *list, const struct endpoint *endpoint);

#endif
