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
    bool has_diverged = simulation->ledger.has_spread_divergence;
    bool needs_image = false;

    if (node == NULL || node->replica.role != ROLE_ACTIVE || !node->comparison.is_in_dispute ||
        node->comparison.matched_txid == UINT64_MAX)
        return false;
    FOR_EACH_MACHINE (simulation, machine) {
        has_diverged |= machine->may_diverge;
        needs_image |= machine != active && node->replica.peers[machine->index].needs_image;
    }
    return has_diverged && needs_image && !is_undisputed(node, &node->storage.images.newest) &&
           !is_undisputed(node, &node->storage.images.older);
}

void stalemate_break(struct simulation *simulation, uint64_t *since_ms)
{
    FOR_EACH_MACHINE (simulation, machine) {
        if (!is_stuck(machine))
            continue;
        if (*since_ms == 0)
            *since_ms = simulation->now_ms;
        if (simulation->now_ms < *since_ms + LASTING_MS)
            return;
        LOG_INFO("operator", "ends a stalemate by trusting %s", machine_name(machine));
        machine->server.node->comparison.matched_txid = UINT64_MAX;
        simulation->coverage->stalemates++;
    }
    *since_ms = 0;
}
