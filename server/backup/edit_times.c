#include "server/backup/edit_times.h"

#include "edit.pb-c.h"
#include "proto/message.h"

uint64_t edit_times_last(struct bytes payload)
{
    struct arena arena = {0};
    const Edit__Batch *batch = message_unpack(&edit__batch__descriptor, payload, &arena);
    uint64_t time_ms = 0;

    if (batch != NULL && batch->n_changes > 0)
        time_ms = batch->time_ms + (uint64_t)batch->changes[batch->n_changes - 1]->time_offset_ms;
    arena_free(&arena);
    return time_ms;
}
