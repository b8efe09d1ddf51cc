#include "tests/simulation/keeper.h"

#include <inttypes.h>

#include "server/namespace/blocks.h"
#include "tests/server/mock_datanodes.h"
#include "tests/simulation/authors.h"
#include "tests/simulation/errand.h"
#include "tests/simulation/simulation.h"

#define PATIENCE_MS 700
#define MAX_PAUSE_MS 200

/* Something that the keeper turns on and off, and that the cluster must remember. */
struct toggle {
    bool is_on;
    bool is_in_doubt; /* For good: a request that was given up may arrive at any time. */
};

struct keeper {
    struct simulation *simulation;
    struct trial *trial;
    struct mock_datanode *leaver;
    struct toggle departure, agreement;

    struct errand errand;
    const Pb__Request *request;
    uint64_t due_ms;
    Pb__DatanodeStatus__Service service; /* The leaver's, if the last answer gave it. */
};

struct keeper *keeper_open(struct simulation *simulation)
{
    struct keeper *keeper = ARENA_NEW(&simulation->trial->arena, struct keeper);
    struct mocks *mocks = simulation->mocks;

    *keeper = (struct keeper){.simulation = simulation,
                              .trial = simulation->trial,
                              .leaver = &mocks->datanodes[mocks->count - 1]};
    return keeper;
}

/* Asking */

/* The finalized replicas like this one, on the DataNodes that stay. */
static size_t count_staying(const struct keeper *keeper, const struct mock_replica *replica)
{
    size_t count = 0;

    FOR_EACH_MOCK (keeper->simulation->mocks, datanode) {
        const struct mock_replica *other = mock_find(datanode, replica->id);
        count += datanode != keeper->leaver && other != NULL && other->state == STATE_FINALIZED &&
                 other->stamp == replica->stamp && other->length == replica->length;
    }
    return count;
}

static Pb__Request *slander(struct keeper *keeper)
{
    const struct mock_datanode *first = keeper->simulation->mocks->datanodes;
    Pb__Request *request = REQUEST(keeper->trial, REPORT_BAD_REPLICAS);

    for (size_t i = 0; i < first->replica_count; i++) {
        if (count_staying(keeper, &first->replicas[i]) < 3 || !one_in(keeper->trial, 3))
            continue;
        Pb__BadReplica *bad =
            APPEND(keeper->trial, request->report_bad_replicas, replicas, bad_replica);
        bad->block_id = first->replicas[i].id;
        bad->stamp = first->replicas[i].stamp;
        bad->datanode = string_to_pb(first->uuid);
    }
    return request;
}

static Pb__Request *choose_request(struct keeper *keeper)
{
    struct trial *trial = keeper->trial;
    Pb__Request *request;

    switch (roll(trial, 12)) {
    case 0:
    case 1:
        request = PATH_REQUEST(trial, DECOMMISSION, keeper->leaver->uuid);
        request->decommission->cancel = one_in(trial, 4);
        return request;
    case 2:
        request = REQUEST(trial, AGREE_TO_DELETE);
        request->agree_to_delete->withdraw = one_in(trial, 3);
        return request;
    case 3:
        request = REQUEST(trial, SET_BALANCER_BANDWIDTH);
        request->set_balancer_bandwidth->bytes_per_second = MIB;
        return request;
    case 4:
        return slander(keeper);
    case 5:
        return PATH_REQUEST(trial, CHECK_BLOCKS, AUTHORS_DIRECTORY);
    case 6:
        return PATH_REQUEST(trial, LIST_MISSING_BLOCKS, AUTHORS_DIRECTORY);
    case 7:
        return PATH_REQUEST(trial, LIST_OPEN_FILES, AUTHORS_DIRECTORY);
    default:
        return REQUEST(trial, LIST_DATANODES);
    }
}

static void ask(struct keeper *keeper, const struct machine *active, Pb__Request *request)
{
    keeper->request = request;
    keeper->due_ms = keeper->simulation->now_ms + PATIENCE_MS;
    errand_ask(&keeper->errand, keeper->simulation, active->index, request);
}

/* Answers */

static void check_toggle(const struct toggle *toggle, bool is_on, const char *what)
{
    if (!toggle->is_in_doubt && toggle->is_on != is_on)
        violation("%s is %s, against what the operator was told", what, is_on ? "on" : "off");
}

static void check_list(struct keeper *keeper, const Pb__Datanodes *list)
{
    for (size_t i = 0; i < list->n_datanodes; i++)
        if (mocks_find(keeper->simulation->mocks, list->datanodes[i]->id) == keeper->leaver)
            keeper->service = list->datanodes[i]->service;
    check_toggle(&keeper->departure, keeper->service != PB__DATANODE_STATUS__SERVICE__IN_SERVICE,
                 "the decommissioning");
    check_toggle(&keeper->agreement, list->summary->deletion_is_agreed, "the agreement");
}

/* `reply` is NULL if none came. */
static void take_answer(struct keeper *keeper, const Pb__Reply *reply)
{
    const Pb__Request *request = keeper->request;
    enum cairn_code code = reply != NULL ? reply_code(reply) : CAIRN_OUTCOME_UNKNOWN;
    struct toggle *toggle = NULL;
    bool turns_on = false;

    keeper->service = PB__DATANODE_STATUS__SERVICE__IN_SERVICE;
    if (request->operation_case == PB__REQUEST__OPERATION_DECOMMISSION) {
        toggle = &keeper->departure;
        turns_on = !request->decommission->cancel;
    } else if (request->operation_case == PB__REQUEST__OPERATION_AGREE_TO_DELETE) {
        toggle = &keeper->agreement;
        turns_on = !request->agree_to_delete->withdraw;
    }
    /* Neither the DataNode nor the directory need be there yet. */
    if (code != CAIRN_OK && code != CAIRN_NOT_FOUND && code < CAIRN_NOT_ACTIVE)
        violation("the DataNodes' operator is told %s", message_text(keeper->trial, &reply->base));
    else if (toggle != NULL && code == CAIRN_OK)
        toggle->is_on = turns_on;
    else if (toggle != NULL)
        toggle->is_in_doubt |= code >= CAIRN_OUTCOME_UNKNOWN;
    else if (code == CAIRN_OK && reply->result_case == PB__REPLY__RESULT_DATANODES)
        check_list(keeper, reply->datanodes);
    if (code == CAIRN_OK && request->operation_case == PB__REQUEST__OPERATION_REPORT_BAD_REPLICAS)
        keeper->simulation->coverage->bad_replicas += request->report_bad_replicas->n_replicas;
}

/* Returns the active, if it is time to ask it something. */
static const struct machine *await_turn(struct keeper *keeper)
{
    struct simulation *simulation = keeper->simulation;
    struct errand *errand = &keeper->errand;

    if (errand->stream != NULL) {
        if (!errand_poll(errand) && simulation->now_ms < keeper->due_ms)
            return NULL;
        errand_cancel(errand);
        take_answer(keeper, errand->unanswered == 0 ? *errand->replies : NULL);
        keeper->due_ms = simulation->now_ms + roll(keeper->trial, MAX_PAUSE_MS);
    }
    return simulation->now_ms >= keeper->due_ms ? simulation_active(simulation) : NULL;
}

void keeper_step(struct keeper *keeper, bool is_quiet)
{
    const struct machine *active = await_turn(keeper);

    if (active != NULL && !is_quiet)
        ask(keeper, active, choose_request(keeper));
}

/* The end */

static void check_emptied(const struct keeper *keeper, const struct machine *active)
{
    struct view tip = store_tip(active->server.node->storage.store);
    struct block block;

    for (size_t i = 0; i < keeper->leaver->replica_count; i++) {
        if (!block_get(tip, keeper->leaver->replicas[i].id, &block) || block.length == 0)
            continue;
        struct mock_replica sound = {.id = block.id, .stamp = block.stamp, .length = block.length};
        if (count_staying(keeper, &sound) == 0)
            violation("block %" PRIu64 " is only on a decommissioned DataNode", block.id);
        keeper->simulation->coverage->evacuated_blocks++;
    }
}

const char *keeper_finish(struct keeper *keeper)
{
    const struct machine *active = await_turn(keeper);

    if (active != NULL && keeper->service == PB__DATANODE_STATUS__SERVICE__DECOMMISSIONED) {
        check_emptied(keeper, active);
        return NULL;
    }
    if (active != NULL) {
        bool has_listed = keeper->request != NULL &&
                          keeper->request->operation_case == PB__REQUEST__OPERATION_LIST_DATANODES;
        ask(keeper, active,
            has_listed ? PATH_REQUEST(keeper->trial, DECOMMISSION, keeper->leaver->uuid)
                       : REQUEST(keeper->trial, LIST_DATANODES));
    }
    return "a DataNode is not yet decommissioned";
}
