/* Three nodes on loopback ports, served by a thread of their own. They have no namespace: every
 * write succeeds and gets the next txid, except that a repeated sequence gets its first reply. */
#ifndef TESTS_CLIENT_MOCK_H
#define TESTS_CLIENT_MOCK_H

#include "proto/message.h"
#include "proto/protocol.h"

#define MOCK_NODES 3

/* What the nodes do, and what they have seen. */
struct mock_state {
    bool formatted;
    int active; /* -1 for none. */
    uint64_t epoch;
    uint64_t txid;

    struct mock_node_state {
        bool frozen;  /* Accepts calls and never answers them. */
        bool down;    /* Ends every call with UNAVAILABLE. */
        uint64_t lag; /* Behind `txid`. */
        uint64_t digest;
        unsigned stale_digests; /* So many Digest calls get UNAVAILABLE. */
        uint64_t checkpoint_txid;
    } nodes[MOCK_NODES];

    /* After this many more writes or failovers, the connection breaks in place of the reply. */
    unsigned break_after;
    const char *entry_name; /* Of the one entry in every listing. */
    const char *refusal;    /* If set, reads get NOT_FOUND with this message. */

    unsigned sessions_opened;
    unsigned session; /* The one that is open, by its number; 0 for none. */
    unsigned failovers;
    size_t unary_calls; /* Without Status, which any client may send to a node that is slow. */
    char last_user[256];
};

struct mock;

/* Formatted, with node 0 active. */
struct mock *mock_start(void);
void mock_stop(struct mock *mock);

const char *mock_address(const struct mock *mock, int node);

/* All three addresses, for cairn_options. */
const char *mock_endpoints(const struct mock *mock);

/* The nodes stand still between these two. */
struct mock_state *mock_lock(struct mock *mock);
void mock_unlock(struct mock *mock);

#define MOCK_SET(mock, field, value)      \
    do {                                  \
        mock_lock(mock)->field = (value); \
        mock_unlock(mock);                \
    } while (0)

struct mock_state mock_peek(struct mock *mock);

/* A copy of the latest read or write. */
Pb__Request *mock_last_request(struct mock *mock, struct arena *arena);

#endif
