#include "server/operations/task.h"

#include <stdlib.h>

bool task_pin(struct task *task, struct store *store, uint64_t txid)
{
    if (!task->is_pinned && !task->may_not_pin)
        task->is_pinned = store_has_pins_to_spare(store) && store_pin(store, txid, &task->pin);
    return task->is_pinned;
}

void task_unpin(struct task *task, struct store *store)
{
    if (task->is_pinned && store != NULL)
        store_unpin(store, &task->pin);
    task->is_pinned = false;
}

void task_end(struct task *task, struct store *store)
{
    task_unpin(task, store);
    tour_free(&task->check);
    tour_free(&task->tour);
    free(task->passed);
    free(task->notes);
    *task = (struct task){0};
}
