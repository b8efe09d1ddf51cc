/* The nodes that a process has heard of, and where they listen. Inside the process a node is its
 * index here, its seat. Seats differ from one process to the next, so only ids are sent or stored.
 *
 * The configuration's nodes have the first seats, in its order. Lists of members add others. For
 * addresses a node's own word comes first, then the configuration, and then those lists. */
#ifndef SERVER_REPLICATION_ROSTER_H
#define SERVER_REPLICATION_ROSTER_H

#include "config/config.h"
#include "peer.pb-c.h"

#define NO_NODE (-1)
#define MAX_MEMBERS CONFIG_MAX_NODES

/* Room for the members, and for as many that have gone or are to come. */
#define ROSTER_SEATS (2 * MAX_MEMBERS)

/* A bit for each seat. */
typedef uint32_t seat_set;

#define ONLY_SEAT(node) ((seat_set)1 << (node))

/* Visits the seats that `set` has at the start, in order. */
#define FOR_EACH_SEAT(set, node)                                                        \
    for (int64_t node##_rest = (set); node##_rest != 0; node##_rest &= node##_rest - 1) \
        for (int(node) = __builtin_ctzll((uint64_t)node##_rest); (node) >= 0; (node) = -1)

enum source {
    SOURCE_LIST,
    SOURCE_CONFIGURATION,
    SOURCE_ITSELF,
};

struct seat {
    char id[NODE_ID_SIZE]; /* Empty if the seat has never been taken. */
    char client_address[ADDRESS_SIZE];
    char peer_address[ADDRESS_SIZE];
    char http_address[ADDRESS_SIZE];
    enum source source;
    uint64_t named;   /* When it last was, on the roster's count. */
    uint64_t version; /* Rises with each new id or peer address. Links to the old one are void. */
};

struct roster {
    int self;
    struct seat seats[ROSTER_SEATS];
    uint64_t count;
    seat_set members;  /* Those to keep links to. The configuration's, until it is told better. */
    seat_set kept;     /* These are not given away either. */
    bool is_dismissed; /* Then it keeps links to nobody: its id may have passed to another node. */
};

void roster_init(struct roster *roster, const struct config *config, int self);

/* The seat with that id, or NO_NODE. */
int roster_find(const struct roster *roster, struct bytes id);

/* Fails with CAIRN_INVALID_ARGUMENT if the id or an address is malformed. `seat` may be NULL. */
int seat_check(const Peer__Seat *seat, struct cairn_error *err);

/* Finds or gives a seat for a node that has passed seat_check. A full roster gives away the one
 * that has gone unnamed for longest. */
int roster_enlist(struct roster *roster, const Peer__Seat *described, enum source source);

/* It borrows from the roster. */
Peer__Seat roster_describe(const struct roster *roster, int node);

static inline const char *roster_id(const struct roster *roster, int node)
{
    return roster->seats[node].id;
}

static inline bool roster_has(const struct roster *roster, int node)
{
    return roster->seats[node].id[0] != '\0';
}

static inline int seat_count(seat_set set)
{
    return __builtin_popcount(set);
}

#endif
