#include "server/datanodes/surplus.h"

static struct volume *find_corrupt(const struct assessment *assessment)
{
    for (size_t i = 0; i < assessment->replicas.count; i++)
        if (assessment->replicas.items[i].condition == REPLICA_CORRUPT)
            return assessment->replicas.items[i].volume;
    return NULL;
}

static bool spans_racks_without(const struct locations *replicas, const struct location *dropped)
{
    const struct datanode *last = NULL;

    for (const struct location *at = replicas->items; at < replicas->items + replicas->count;
         at++) {
        if (at == dropped || !replica_stays(at))
            continue;
        if (last != NULL && last->rack_number != at->volume->datanode->rack_number)
            return true;
        last = at->volume->datanode;
    }
    return false;
}

static bool shares_its_rack(const struct locations *replicas, const struct location *replica)
{
    for (const struct location *at = replicas->items; at < replicas->items + replicas->count; at++)
        if (at != replica && replica_stays(at) &&
            at->volume->datanode->rack_number == replica->volume->datanode->rack_number)
            return true;
    return false;
}

/* The balancer's choice; else one that costs no rack; and among those, the one on the fullest disk.
 */
static struct volume *find_excess(const struct block *block, const struct assessment *assessment,
                                  const struct datanode *hinted)
{
    const struct locations *replicas = &assessment->replicas;
    bool must_span = assessment->spans_racks && block->replication > 1;
    struct volume *best = NULL;
    bool best_shares = false;

    for (const struct location *at = replicas->items; at < replicas->items + replicas->count;
         at++) {
        if (!replica_stays(at) || (must_span && !spans_racks_without(replicas, at)))
            continue;
        if (at->volume->datanode == hinted)
            return at->volume;
        bool shares = shares_its_rack(replicas, at);
        if (best == NULL || shares > best_shares ||
            (shares == best_shares &&
             at->volume->capacity.free_bytes < best->capacity.free_bytes)) {
            best = at->volume;
            best_shares = shares;
        }
    }
    return best;
}

struct volume *surplus_find(const struct block *block, const struct assessment *assessment,
                            const struct datanode *hinted)
{
    if (assessment->is_changing || assessment->sure < block->replication)
        return NULL;
    if (assessment->corrupt > 0)
        return find_corrupt(assessment);
    /* A replica that is not sure may have been deleted for a former active, or be about to be. */
    if (assessment->good > block->replication && assessment->sure == assessment->good)
        return find_excess(block, assessment, hinted);
    return NULL;
}

/* A replica that failed a checksum may hold the only sound bytes of another part, and anybody can
 * report one. So it stays unless two others are sure. One of an older version is of no use. */
struct volume *surplus_find_room(const struct block *block, const struct assessment *assessment)
{
    for (size_t i = 0; i < assessment->replicas.count && !assessment->is_changing; i++) {
        const struct location *replica = &assessment->replicas.items[i];

        if (replica->condition == REPLICA_CORRUPT &&
            replica->volume->datanode->service == IN_SERVICE &&
            assessment->sure >= (replica->stamp < block->stamp ? 1U : 2U))
            return replica->volume;
    }
    return NULL;
}
