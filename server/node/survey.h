/* Asking every other node whether it is empty, as a format must first. */
#ifndef SERVER_NODE_SURVEY_H
#define SERVER_NODE_SURVEY_H

#include "server/replication/replica.h"

struct survey {
    uint64_t next_round_ms;
    uint64_t answered_ms[ROSTER_SEATS];
    bool is_empty[ROSTER_SEATS];
    uuid_t directory_ids[ROSTER_SEATS];
};

/* Takes a survey's message, from whichever cluster. Returns false for any other. */
bool survey_receive(struct survey *survey, struct replica *replica, bool is_serving, int from,
                    const Peer__Message *message);

/* Succeeds once every node of the configuration has said since `started_ms` that it is empty. Fails
 * with CAIRN_WRONG_STATE if any node that it has heard of is not, and with CAIRN_UNAVAILABLE while
 * one has not answered: call again. */
int survey_poll(struct survey *survey, struct replica *replica, uint64_t started_ms,
                struct cairn_error *err);

/* Those nodes, once that has succeeded. */
struct membership survey_membership(const struct survey *survey, const struct config *config);

#endif
