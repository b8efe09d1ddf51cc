#include "server/node/failovers.h"

#include <stdlib.h>

#include "proto/message.h"
#include "server/namespace/tables.h"

#define EPOCHS_KEPT 256

void failovers_record(struct store *store, const struct batch *batch)
{
    uint8_t key = batch->position.epoch % EPOCHS_KEPT;

    store_put(store, TABLE_FAILOVERS, bytes_of(&key, 1), batch->payload);
}

static int compare_epochs(const void *a, const void *b)
{
    uint64_t first = (*(Pb__Failover *const *)a)->epoch;
    uint64_t second = (*(Pb__Failover *const *)b)->epoch;

    return (first > second) - (first < second);
}

void failovers_list(struct view view, struct arena *arena, Pb__Failovers *list)
{
    Pb__Failover **all = (Pb__Failover **)arena_alloc(arena, EPOCHS_KEPT * sizeof(Pb__Failover *));
    size_t count = 0;
    struct scan scan;

    scan_open(&scan, view, TABLE_FAILOVERS, bytes_of(NULL, 0));
    for (struct row row; count < EPOCHS_KEPT && scan_next(&scan, &row);) {
        all[count] = message_unpack(&pb__failover__descriptor, arena_copy(arena, row.value), arena);
        count += all[count] != NULL;
    }
    scan_close(&scan);
    qsort((void *)all, count, sizeof(Pb__Failover *), compare_epochs);

    /* An epoch in which nobody was elected has left an older row in its place. */
    size_t first = 0;
    while (first < count && all[count - 1]->epoch - all[first]->epoch >= EPOCHS_KEPT)
        first++;
    list->failovers = all + first;
    list->n_failovers = count - first;
}
