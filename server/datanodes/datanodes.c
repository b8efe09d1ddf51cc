#include <stdlib.h>

#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"

struct datanodes *datanodes_create(struct host *host, const struct config *config)
{
    struct datanodes *datanodes = must_calloc(1, sizeof *datanodes);

    datanodes->host = host;
    datanodes->config = &config->hadoop;
    datanodes->chance = host->wall_ms(host);
    datanodes->checked_ms = host->now_ms(host);
    replica_map_init(&datanodes->map);
    datanodes->healer = healer_new(datanodes);
    registry_set_racks(datanodes, &(struct racks){0});
    return datanodes;
}

void datanodes_destroy(struct datanodes *datanodes)
{
    registry_free(datanodes);
    healer_free(datanodes->healer);
    recovery_free(datanodes);
    id_queue_free(&datanodes->reviews);
    replica_map_free(&datanodes->map);
    tags_free(&datanodes->tags);
    free(datanodes);
}

struct healer *datanodes_healer(const struct datanodes *datanodes)
{
    return datanodes->healer;
}

bool datanodes_are_heard(const struct datanodes *datanodes)
{
    return datanodes->are_heard;
}

/* The blocks that it planned may have been undone, and their ids may go to others. */
static void step_down(struct datanodes *datanodes)
{
    FOR_EACH_DATANODE (datanodes, datanode) {
        commands_drop_missions(datanode);
        registrant_of(datanode)->active_contacts = 0;
        registrant_of(datanode)->next_prompt_ms = 0;
        for (size_t i = 0; i < datanode->volume_count; i++) {
            datanode->volumes[i]->is_fresh = false;
            registry_retire(datanodes, &datanode->volumes[i]->expected_tag);
        }
    }
    id_queue_free(&datanodes->reviews);
    datanodes->withdrawn_index = 0;
}

static void take_over(const struct review *review)
{
    struct datanodes *datanodes = review->datanodes;

    FOR_EACH_DATANODE (datanodes, datanode)
        registrant_of(datanode)->next_prompt_ms = 0;
    datanodes->are_heard |= block_counters_get(review->view).blocks == 0;
    review_all_later(datanodes, LAP_THOROUGH);
    recovery_inherit(review);
}

void datanodes_follow_role(struct datanodes *datanodes, const struct datanodes_turn *turn)
{
    if (turn->leading_epoch == datanodes->leading_epoch)
        return;
    if (datanodes->leading_epoch != 0)
        step_down(datanodes);
    datanodes->leading_epoch = turn->leading_epoch;
    if (turn->leading_epoch != 0) {
        struct review review = review_of(datanodes, turn);
        take_over(&review);
    }
}

static bool heal(const struct review *review, const struct datanodes_turn *turn)
{
    struct datanodes *datanodes = review->datanodes;
    struct healer_turn healing = {.view = review->view,
                                  .leading_epoch = turn->leading_epoch,
                                  .may_command = datanodes->are_heard && !turn->is_frozen,
                                  .now_ms = datanodes_now_ms(datanodes)};

    datanodes->healing = review;
    bool has_more = healer_turn(datanodes->healer, &healing);
    datanodes->healing = NULL;
    return has_more;
}

bool datanodes_turn(struct datanodes *datanodes, const struct datanodes_turn *turn)
{
    struct review review = review_of(datanodes, turn);

    datanodes_follow_role(datanodes, turn);
    registry_step(datanodes, turn->namespace->blocks.counters.blocks);
    bool has_more = review_step(&review, &turn->namespace->blocks);
    has_more |= turn->leading_epoch != 0 ? recovery_step(&review) : deletion_withdraw(datanodes);
    return heal(&review, turn) || has_more;
}
