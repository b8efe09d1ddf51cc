/* Blocks' ids, first in, first out. */
#ifndef SERVER_DATANODES_ID_QUEUE_H
#define SERVER_DATANODES_ID_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one, which holds no memory. */
struct id_queue {
    uint64_t *ids;
    size_t first, end, capacity;
};

void id_queue_push(struct id_queue *queue, uint64_t id);

/* Returns false if it is empty. */
bool id_queue_pop(struct id_queue *queue, uint64_t *id);
void id_queue_free(struct id_queue *queue);

static inline size_t id_queue_size(const struct id_queue *queue)
{
    return queue->end - queue->first;
}

#endif
