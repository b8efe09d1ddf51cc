#include "server/datanodes/surplus.h"

static bool is_useless(const struct location *replica)
{
    return replica->condition == REPLICA_CORRUPT || replica->condition == REPLICA_AHEAD;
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

size_t surplus_list(const struct block *block, const struct assessment *assessment,
                    const struct datanode *hinted, struct volume *volumes[MAX_LOCATIONS])
{
    size_t count = 0;

    if (assessment->sure < block->replication)
        return 0;
    for (size_t i = 0; i < assessment->replicas.count; i++)
        if (is_useless(&assessment->replicas.items[i]))
            volumes[count++] = assessment->replicas.items[i].volume;
    /* A replica that is not sure may have been deleted for a former active, or be about to be. */
    if (assessment->good > block->replication && assessment->sure == assessment->good) {
        volumes[count] = find_excess(block, assessment, hinted);
        count += volumes[count] != NULL;
    }
    return count;
}

/* A replica that failed a checksum may hold the only sound bytes of another part, and anybody can
 * report one. So it stays unless two others are sure. One of an older version has no such worth. */
size_t surplus_list_for_room(const struct block *block, const struct assessment *assessment,
                             struct volume *volumes[MAX_LOCATIONS])
{
    size_t count = 0;

    for (size_t i = 0; i < assessment->replicas.count; i++) {
        const struct location *replica = &assessment->replicas.items[i];

        if (is_useless(replica) && replica->volume->datanode->service == IN_SERVICE &&
            assessment->sure >= (replica->stamp < block->stamp ? 1U : 2U))
            volumes[count++] = replica->volume;
    }
    return count;
}
