#include "tests/simulation/stalemate.h"

#define LASTING_MS 1000

static bool is_undisputed(const struct node *node, const struct image_header *image)
{
    uint64_t txid = image->mark.position.txid;

    return txid > 0 && txid >= editlog_start_txid(node->storage.log) &&
           txid <= node->comparison.matched_txid;
}

static bool is_stuck(const struct machine *active)
{
    struct simulation *simulation = active->simulation;
    const struct node *node = active->server.node;
    bool needs_image = false;

    if (node == NULL || node->replica.role != ROLE_ACTIVE || !node->comparison.is_in_dispute ||
        node->comparison.matched_txid == UINT64_MAX)
        return false;
    FOR_EACH_PEER (&node->replica, seat)
        needs_image |= node->replica.peers[seat].needs_image;
    return simulation->ledger.has_diverged && needs_image &&
           !is_undisputed(node, &node->storage.images.newest) &&
           !is_undisputed(node, &node->storage.images.older);
}

/* As in a salvage, the others are to get its rows as they are now, and not an older image's. */
static bool has_image_of(struct node *node, uint64_t txid)
{
    struct storage *storage = &node->storage;

    if (storage->images.newest.mark.position.txid >= txid)
        return true;
    if (node->checkpointer.phase == CHECKPOINT_IDLE && node_can_scan(node) &&
        storage_can_take_image(storage) && node_readable_txid(node) >= txid)
        checkpointer_start(&node->checkpointer, &storage->images, storage->store,
                           node_readable_txid(node), node->replica.promise.cluster_id);
    return false;
}

static bool has_majority(const struct node *node, uint64_t digest)
{
    int margin = 0;

    FOR_EACH_SEAT (replica_membership(&node->replica)->voters, seat)
        margin += node->comparison.answers[seat].value == digest ? 1 : -1;
    return margin > 0;
}

/* Returns a voter that differs from the active, if all have answered and no majority agrees. */
static struct machine *dissenter_in_a_tie(struct machine *active)
{
    const struct node *node = active->server.node;
    const struct digest *answers = node->comparison.answers;
    struct machine *dissenter = NULL;

    FOR_EACH_SEAT (replica_membership(&node->replica)->voters, seat) {
        if (answers[seat].txid == 0 || has_majority(node, answers[seat].value))
            return NULL;
        if (answers[seat].value != answers[node->self].value)
            dissenter = &active->simulation->machines[machine_at(&active->server.roster, seat)];
    }
    return dissenter != NULL && machine_is_up(dissenter) ? dissenter : NULL;
}

static void break_tie(struct simulation *simulation, struct stalemate *stalemate)
{
    struct machine *active = simulation_active(simulation);
    struct cairn_error err;

    if (active == NULL || !active->server.node->comparison.is_in_dispute ||
        !simulation->ledger.has_diverged) {
        stalemate->disputed_since_ms = 0;
        return;
    }
    if (stalemate->disputed_since_ms == 0)
        stalemate->disputed_since_ms = simulation->now_ms;
    struct machine *dissenter = dissenter_in_a_tie(active);
    if (dissenter == NULL || simulation->now_ms < stalemate->disputed_since_ms + LASTING_MS)
        return;
    LOG_INFO("operator", "ends a tie by having %s rebuilt", machine_name(dissenter));
    (void)error_set(&err, CAIRN_DAMAGED, "an operator distrusts it");
    host_raise_fault_for(&dissenter->server.host.host, &err, REMEDY_PEER);
    dissenter->is_rebuilding = true;
    stalemate->disputed_since_ms = 0;
    simulation->coverage->stalemates++;
}

void stalemate_break(struct simulation *simulation, struct stalemate *stalemate)
{
    break_tie(simulation, stalemate);
    FOR_EACH_MACHINE (simulation, machine) {
        struct node *node = machine->server.node;

        if (!is_stuck(machine))
            continue;
        if (stalemate->since_ms == 0) {
            stalemate->since_ms = simulation->now_ms;
            stalemate->txid = node_readable_txid(node);
        }
        if (simulation->now_ms < stalemate->since_ms + LASTING_MS ||
            !has_image_of(node, stalemate->txid))
            return;
        LOG_INFO("operator", "ends a stalemate by trusting %s", machine_name(machine));
        node->comparison.matched_txid = UINT64_MAX;
        simulation->coverage->stalemates++;
    }
    stalemate->since_ms = 0;
}
