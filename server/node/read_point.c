#include "server/node/read_point.h"

#define ASK_AGAIN_MS 20

static void settle(struct read_point *point, uint64_t readable_txid)
{
    if (readable_txid >= point->answer_txid)
        point->served = point->answered;
}

bool read_point_is_reached(struct read_point *point, uint64_t ticket, uint64_t readable_txid)
{
    settle(point, readable_txid);
    point->wanted = MAX(point->wanted, ticket);
    return point->served >= ticket;
}

void read_point_ask_if_due(struct read_point *point, struct replica *replica,
                           uint64_t readable_txid)
{
    Peer__ReadPoint question = PEER__READ_POINT__INIT;
    uint64_t now_ms = replica->progress.now_ms;

    settle(point, readable_txid);
    if (point->wanted <= point->answered || point->served < point->answered ||
        replica->role != ROLE_STANDBY || replica->active == NO_NODE ||
        (point->asked > point->answered && now_ms < point->asked_ms + ASK_AGAIN_MS))
        return;
    point->asked_ms = now_ms;
    question.incarnation = replica->setup.incarnation;
    question.number = ++point->asked;
    replica_send(replica, replica->active, PEER__MESSAGE__BODY_READ_QUESTION, &question);
}

void read_point_answer(struct replica *replica, int to, const Peer__Message *question,
                       uint64_t readable_txid)
{
    Peer__ReadPoint answer = *question->read_question;

    answer.txid = readable_txid;
    replica_send(replica, to, PEER__MESSAGE__BODY_READ_ANSWER, &answer);
}

/* While one answer is being caught up with, a later one would only move the goal. */
void read_point_take_answer(struct read_point *point, const struct replica *replica,
                            const Peer__ReadPoint *answer)
{
    if (answer->incarnation != replica->setup.incarnation || answer->number <= point->answered ||
        answer->number > point->asked || point->served < point->answered)
        return;
    point->answered = answer->number;
    point->answer_txid = answer->txid;
}
