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
        uint64_t lag; /* Behind `txid`. A standby that lags serves no reads. */
        uint64_t digest;
        unsigned stale_digests; /* So many Digest calls get UNAVAILABLE. */
        uint64_t checkpoint_txid;
        unsigned reads; /* That it served. */

        /* A scan sends these pages, the last `repeats` more times, and then ends with `ending`. */
        const ProtobufCMessage *const *pages;
        size_t page_count;
        size_t repeats;
        const Pb__Error *ending; /* NULL for OK. */
        bool stalls; /* In place of ending, the node freezes and the next one takes over. */
    } nodes[MOCK_NODES];

    /* After this many more writes or failovers, the connection breaks in place of the reply. */
    unsigned break_after;
    const char *entry_name;         /* Of the one entry in every listing. */
    const char *refusal;            /* If set, reads get NOT_FOUND with this message. */
    const Pb__Error *error;         /* If set, every read and write gets it. */
    const ProtobufCMessage *result; /* If set, requests with a result of its type get it. */

    unsigned sessions_opened;
    unsigned session; /* The one that is open, by its number; 0 for none. */
    unsigned failovers;
    size_t unary_calls; /* Without Status, which any client may send to a node that is slow. */
    unsigned scans, scans_cancelled;
    size_t pages_sent;
    bool last_standby; /* The latest scan let a standby answer. */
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

void mock_fail_over(struct mock *mock, int to);

struct mock_state mock_peek(struct mock *mock);

/* A copy of the latest read, write or scan. */
Pb__Request *mock_last_request(struct mock *mock, struct arena *arena);

#endif
