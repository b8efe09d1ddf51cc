/* The copies of replicas that the active has asked for and not yet seen, and the limits on how many
 * a DataNode sends and receives at once. */
#ifndef SERVER_DATANODES_COPIES_H
#define SERVER_DATANODES_COPIES_H

#include "server/datanodes/assessment.h"

/* A copy weighs 1 for each 16 MiB or part of that, and at most 8. So a DataNode sends 4 full blocks
 * at once, or 32 small ones. It has as much again for endangered blocks, and may receive the sum.
 */
#define COPY_UNIT_BYTES (16 * MIB)
#define COPY_MAX_WEIGHT 8U
#define SENDING_LIMIT 32U
#define URGENT_LIMIT (2 * SENDING_LIMIT)
#define COPY_MAX_TARGETS 4

/* A DataNode does not say that a copy has failed. It has this long, and a second for each MiB. */
#define COPY_PATIENCE_MS ((uint64_t)60 * 1000)

/* DataNodes are named by their indexes. */
struct copy {
    uint64_t stamp, deadline_ms;
    uint32_t weight, source;
    uint32_t targets[COPY_MAX_TARGETS];
    size_t target_count;
    struct copy *prev, *next;
};

/* All zeros, but for `datanodes`, has none. */
struct copies {
    struct datanodes *datanodes;
    struct copy *all;
    size_t count;
    struct burden *burdens; /* By DataNode. */
    size_t burden_count;
};

void copies_clear(struct copies *copies);

enum copy_refusal {
    COPY_MUST_WAIT,    /* The DataNodes that it takes are busy. */
    COPY_HAS_NO_PLACE, /* None can take another replica that would help. */
};

struct copy_order {
    const struct block *block;
    const struct assessment *assessment;  /* It is under-replicated or misplaced. */
    const struct datanode *failed_source; /* Used only for want of another. May be NULL. */
    uint64_t now_ms;
};

/* Returns NULL, and says why, if it cannot. */
struct copy *copies_start(struct copies *copies, const struct copy_order *order,
                          enum copy_refusal *refusal);

/* Is there nothing more to wait for? It has arrived, or it no longer can. */
bool copies_is_over(const struct copies *copies, const struct copy *copy, const struct block *block,
                    const struct locations *replicas);

void copies_end(struct copies *copies, struct copy *copy);

#endif
