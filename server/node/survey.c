#include "server/node/survey.h"

#define ROUND_MS 20

bool survey_receive(struct survey *survey, struct replica *replica, bool is_serving, int from,
                    const Peer__Message *message)
{
    if (message->body_case == PEER__MESSAGE__BODY_SURVEY) {
        Peer__SurveyReply reply = PEER__SURVEY_REPLY__INIT;
        reply.empty = replica->outline.last.txid == 0;
        reply.serving = is_serving;
        replica_send(replica, from, PEER__MESSAGE__BODY_SURVEY_REPLY, &reply);
        return true;
    }
    if (message->body_case != PEER__MESSAGE__BODY_SURVEY_REPLY ||
        message->directory_id.len != sizeof(uuid_t))
        return false;
    survey->answered_ms[from] = replica->progress.now_ms;
    survey->is_empty[from] = message->survey_reply->empty;
    uuid_copy(survey->directory_ids[from], message->directory_id.data);
    return true;
}

int survey_poll(struct survey *survey, struct replica *replica, uint64_t started_ms,
                struct cairn_error *err)
{
    const struct config *config = replica->setup.config;
    int self = replica->setup.self;
    bool asks = replica->progress.now_ms >= survey->next_round_ms;
    Peer__Empty question = PEER__EMPTY__INIT;
    int rc = 0;

    if (asks)
        survey->next_round_ms = replica->progress.now_ms + ROUND_MS;
    survey->answered_ms[self] = UINT64_MAX;
    survey->is_empty[self] = replica->outline.last.txid == 0;
    uuid_copy(survey->directory_ids[self], replica->setup.directory_id);

    for (int node = 0; node < ROSTER_SEATS && roster_has(replica->setup.roster, node); node++) {
        const struct seat *member = &replica->setup.roster->seats[node];
        if (survey->answered_ms[node] <= started_ms) {
            if (asks)
                replica_send(replica, node, PEER__MESSAGE__BODY_SURVEY, &question);
            /* One that the configuration lacks gets a moment to answer. */
            if (node < (int)config->node_count ||
                replica->progress.now_ms < started_ms + config->lease_ms)
                rc = error_set(err, CAIRN_UNAVAILABLE,
                               "%s does not answer at %s, and a format needs every node running",
                               member->id, member->peer_address);
        } else if (!survey->is_empty[node]) {
            return error_set(err, CAIRN_WRONG_STATE,
                             "the cluster is already formatted: %s holds data. An empty node joins "
                             "it by itself, but only if a majority of the nodes still have their "
                             "data directories",
                             member->id);
        }
    }
    return rc;
}

struct membership survey_membership(const struct survey *survey, const struct config *config)
{
    struct membership membership = membership_of_config(config);

    FOR_EACH_SEAT (membership.nodes, node)
        membership_admit(&membership, node, survey->directory_ids[node]);
    return membership;
}
