#include "server/datanodes/backlog.h"

#include <stdlib.h>
#include <utlist.h>

/* Fixed, since growing a table would hold up a turn. Pages that are never used cost nothing. */
#define BUCKET_BITS 17

static struct patient **bucket_of(const struct backlog *backlog, uint64_t block_id)
{
    return &backlog->buckets[block_id * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

void backlog_clear(struct backlog *backlog)
{
    free((void *)backlog->buckets);
    arena_free(&backlog->arena);
    *backlog = (struct backlog){.queue_limit = backlog->queue_limit};
}

struct patient *backlog_find(const struct backlog *backlog, uint64_t block_id)
{
    struct patient *patient = backlog->buckets != NULL ? *bucket_of(backlog, block_id) : NULL;

    while (patient != NULL && patient->block_id != block_id)
        patient = patient->next_in_bucket;
    return patient;
}

static void enqueue(struct backlog *backlog, struct patient *patient, enum queue queue)
{
    patient->queue = (uint8_t)queue;
    DL_APPEND(backlog->queues[queue], patient);
    backlog->lengths[queue]++;
}

static void dequeue(struct backlog *backlog, struct patient *patient)
{
    DL_DELETE(backlog->queues[patient->queue], patient);
    backlog->lengths[patient->queue]--;
}

struct patient *backlog_add(struct backlog *backlog, uint64_t block_id, enum queue queue)
{
    struct patient *patient = backlog->spares;

    if (backlog->lengths[queue] >= backlog->queue_limit)
        return NULL;
    if (backlog->buckets == NULL)
        backlog->buckets = (struct patient **)must_calloc(1U << BUCKET_BITS, sizeof(void *));
    if (patient != NULL)
        backlog->spares = patient->next;
    else
        patient = ARENA_NEW(&backlog->arena, struct patient);
    *patient = (struct patient){.block_id = block_id};
    LL_PREPEND2(*bucket_of(backlog, block_id), patient, next_in_bucket);
    enqueue(backlog, patient, queue);
    return patient;
}

bool backlog_move(struct backlog *backlog, struct patient *patient, enum queue queue)
{
    if (queue != patient->queue && backlog->lengths[queue] >= backlog->queue_limit)
        return false;
    dequeue(backlog, patient);
    enqueue(backlog, patient, queue);
    return true;
}

void backlog_set_troubles(struct backlog *backlog, struct patient *patient, unsigned troubles)
{
    troubles_count(&backlog->troubles, patient->troubles, -1);
    troubles_count(&backlog->troubles, troubles, 1);
    patient->troubles = (uint8_t)troubles;
}

void backlog_remove(struct backlog *backlog, struct patient *patient)
{
    struct patient **link = bucket_of(backlog, patient->block_id);

    CHECK(patient->copy == NULL);
    while (*link != patient)
        link = &(*link)->next_in_bucket;
    *link = patient->next_in_bucket;
    backlog_set_troubles(backlog, patient, 0);
    dequeue(backlog, patient);
    LL_PREPEND(backlog->spares, patient);
}
