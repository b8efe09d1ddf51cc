#include "server/datanodes/id_queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

void id_queue_free(struct id_queue *queue)
{
    free(queue->ids);
    *queue = (struct id_queue){0};
}

void id_queue_push(struct id_queue *queue, uint64_t id)
{
    if (queue->first > id_queue_size(queue)) {
        queue->end -= queue->first;
        memmove(queue->ids, queue->ids + queue->first, queue->end * sizeof id);
        queue->first = 0;
    }
    queue->ids = must_grow(queue->ids, queue->end, &queue->capacity, sizeof id);
    queue->ids[queue->end++] = id;
}

bool id_queue_pop(struct id_queue *queue, uint64_t *id)
{
    if (id_queue_size(queue) == 0)
        return false;
    *id = queue->ids[queue->first++];
    if (id_queue_size(queue) == 0)
        id_queue_free(queue);
    return true;
}
