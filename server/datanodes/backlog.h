/* The blocks that the healer has to come back to, each in one queue. Every queue has a limit of its
 * own, so a mass of one kind of work keeps out no other. */
#ifndef SERVER_DATANODES_BACKLOG_H
#define SERVER_DATANODES_BACKLOG_H

#include "server/datanodes/assessment.h"

#define QUEUE_LIMIT ((size_t)100000)

enum queue {
    QUEUE_SETTLING, /* It has changed, and the rest of its pipeline may be about to report. */
    QUEUE_CHANGED,  /* It was in one of the queues below, and has changed. */
    /* Each round goes through these, in this order. */
    QUEUE_COPYING,
    QUEUE_ENDANGERED,
    QUEUE_SHORT,
    QUEUE_UNTIDY, /* It has enough good replicas. */
    /* Only a change can help these. */
    QUEUE_HOMELESS, /* Every DataNode has it already. */
    QUEUE_MISSING,
    QUEUE_COUNT,
};

struct patient {
    uint64_t block_id;
    uint64_t due_ms;                /* To have settled, or to have its deletions repeated. */
    struct copy *copy;              /* The one that is under way, or NULL. */
    uint16_t hinted, failed_source; /* Each is 1 + a DataNode's index, or 0. */
    uint8_t troubles, queue;
    struct patient *prev, *next, *next_in_bucket;
};

/* All zeros, but for the limit, is an empty one. */
struct backlog {
    size_t queue_limit;
    struct patient *queues[QUEUE_COUNT]; /* The oldest first. */
    size_t lengths[QUEUE_COUNT];
    struct troubles troubles;

    struct patient **buckets, *spares;
    struct arena arena;
};

/* Leaves it empty, and holding no memory. */
void backlog_clear(struct backlog *backlog);

struct patient *backlog_find(const struct backlog *backlog, uint64_t block_id);

/* For a block that is not listed. Returns NULL if the queue is full. */
struct patient *backlog_add(struct backlog *backlog, uint64_t block_id, enum queue queue);

/* To the end of a queue, which may be its own. Returns false, and does nothing, if that is full. */
bool backlog_move(struct backlog *backlog, struct patient *patient, enum queue queue);

void backlog_set_troubles(struct backlog *backlog, struct patient *patient, unsigned troubles);
void backlog_remove(struct backlog *backlog, struct patient *patient);

#endif
