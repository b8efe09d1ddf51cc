/* Linearizable reads on a standby.
 *
 * A read may be served once the node has applied a commit point that it asked the active for after
 * the read arrived. One question is out at a time, and all the reads that wait share it. */
#ifndef SERVER_NODE_READ_POINT_H
#define SERVER_NODE_READ_POINT_H

#include "server/replication/replica.h"

/* All zeros to begin with. Questions are numbered from 1. */
struct read_point {
    uint64_t wanted, asked, answered, served;
    uint64_t asked_ms;
    uint64_t answer_txid;
};

/* The question that a read which arrives now has to wait for. */
static inline uint64_t read_point_ticket(const struct read_point *point)
{
    return point->asked + 1;
}

/* If not, the question will be asked. */
bool read_point_is_reached(struct read_point *point, uint64_t ticket, uint64_t readable_txid);

void read_point_ask_if_due(struct read_point *point, struct replica *replica,
                           uint64_t readable_txid);

/* On an active that is sure of its lease. */
void read_point_answer(struct replica *replica, int to, const Peer__Message *question,
                       uint64_t readable_txid);

void read_point_take_answer(struct read_point *point, const struct replica *replica,
                            const Peer__ReadPoint *answer);

#endif
