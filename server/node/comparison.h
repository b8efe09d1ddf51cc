/* Comparing the nodes' digests at equal txids, all the time.
 *
 * With each heartbeat the active names a committed txid, and the standbys answer with their digests
 * once they have applied it. The active passes on the one that a majority has. A node with another,
 * the active included, has diverged, and raises the host's fault.
 *
 * If two differ and no majority is heard, nobody knows which is right. Both are then in dispute. A
 * standby serves no reads. Neither writes an image, and the active sends only one from before the
 * dispute: a third node must come by its digest itself, or a mere copy would decide. */
#ifndef SERVER_NODE_COMPARISON_H
#define SERVER_NODE_COMPARISON_H

#include "server/replication/replica.h"
#include "server/store/store.h"

/* All zeros, so txid 0, is none. */
struct digest {
    uint64_t txid;
    uint64_t value;
};

struct comparison {
    struct host *host;
    struct replica *replica;

    uint64_t matched_txid; /* The last at which this node's digest was a majority's. */
    bool is_in_dispute;

    /* As the active */
    struct digest answers[ROSTER_SEATS]; /* Its own is of the txid that it asks for. */
    struct digest agreed;
    uint64_t next_question_ms, give_up_ms;

    /* As a standby, until it has applied them */
    struct digest asked;   /* The active's. */
    struct digest awaited; /* A majority's. */
};

/* There is nothing to release. */
void comparison_init(struct comparison *comparison, struct host *host, struct replica *replica);

/* May an image of `txid` be written, or sent? */
static inline bool comparison_trusts(const struct comparison *comparison, uint64_t txid)
{
    return !comparison->is_in_dispute || txid <= comparison->matched_txid;
}

/* Takes the messages about digests, once the replica has accepted them, and ignores the others. */
void comparison_receive(struct comparison *comparison, int from, const Peer__Message *message);

/* `txid` is committed, and applied to `store`. */
void comparison_step(struct comparison *comparison, const struct store *store, uint64_t txid);

#endif
