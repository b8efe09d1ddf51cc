#include "server/node/rescue.h"

#include "base/logger.h"
#include "proto/message.h"

void rescue_begin(struct rescue *rescue, struct host *host, const struct node_options *options,
                  const struct cairn_error *damage)
{
    const struct config *config = options->config;
    /* Any lease that an active holds by then is not this node's grant. */
    uint64_t first_round_ms = host->now_ms(host) + config->lease_ms;

    *rescue = (struct rescue){
        .host = host,
        .config = config,
        .roster = options->roster,
        .self = options->self,
        .damage = *damage,
        .next_round_ms = first_round_ms,
        .give_up_ms = first_round_ms + config->lease_ms + RESCUE_PATIENCE_MS,
        .healthy_active = NO_NODE,
    };
    rescue->is_alone = storage_peek(host, config, options->self, rescue->cluster_id);
    if (!rescue->is_alone)
        LOG_ERROR(host->name, "%s; looking for an active to rebuild this node", damage->message);
}

void rescue_receive(struct rescue *rescue, int from, const Peer__Message *message)
{
    if (message->body_case == PEER__MESSAGE__BODY_SURVEY_REPLY && message->survey_reply->serving &&
        (uuid_is_null(rescue->cluster_id) ||
         bytes_equal(from_pb(message->cluster_id), bytes_of(rescue->cluster_id, sizeof(uuid_t)))))
        rescue->healthy_active = from;
}

static void ask_peers(struct rescue *rescue)
{
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Empty survey = PEER__EMPTY__INIT;

    message.body_case = PEER__MESSAGE__BODY_SURVEY;
    message.survey = &survey;
    for (int node = 0; node < ROSTER_SEATS; node++)
        if (node != rescue->self && roster_has(rescue->roster, node))
            rescue->host->send(rescue->host, node, &message);
}

int rescue_step(struct rescue *rescue, bool *is_done, struct cairn_error *err)
{
    const struct config *config = rescue->config;
    const char *directory = config->nodes[rescue->self].data_dir;
    uint64_t now_ms = rescue->host->now_ms(rescue->host);

    *is_done = rescue->healthy_active != NO_NODE;
    if (*is_done) {
        LOG_WARNING(rescue->host->name,
                    "%s has a healthy copy: moving this node's files to %s/damaged",
                    roster_id(rescue->roster, rescue->healthy_active), directory);
        return storage_set_aside(directory, &rescue->damage, err);
    }
    if (rescue->is_alone)
        return error_set(err, CAIRN_DAMAGED,
                         "%s. One node alone has no other copy. Its files are as they were: put "
                         "back all of %s from a backup, or have `cairn admin salvage` make a new "
                         "one of what is sound",
                         rescue->damage.message, directory);
    if (now_ms >= rescue->give_up_ms)
        return error_set(err, CAIRN_DAMAGED,
                         "%s. No active has answered that could rebuild this node. Its files are "
                         "as they were: start the other nodes, and once `cairn admin status` shows "
                         "an active, start this one again. If most nodes are damaged, see `cairn "
                         "admin salvage`",
                         rescue->damage.message);
    if (now_ms >= rescue->next_round_ms) {
        rescue->next_round_ms = now_ms + config->heartbeat_ms;
        ask_peers(rescue);
    }
    return 0;
}
