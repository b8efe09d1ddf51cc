#include "server/backup/edit_times.h"

#include "server/namespace/edit_reader.h"

uint64_t edit_times_last(struct bytes payload)
{
    struct arena arena = {0};
    const Edit__Batch *batch = message_unpack(&edit__batch__descriptor, payload, &arena);
    uint64_t time_ms = batch != NULL && batch->n_changes > 0
                           ? edit_time_ms(batch, batch->changes[batch->n_changes - 1])
                           : 0;

    arena_free(&arena);
    return time_ms;
}

static uint64_t drop_later_edits(Edit__Batch *batch, uint64_t max_count, uint64_t max_time_ms)
{
    uint64_t count = 0;
    size_t kept = 0;

    for (size_t i = 0; i < batch->n_changes && count < max_count; i++) {
        if (i + 1 < batch->n_changes && batch->changes[i + 1]->continues)
            continue;
        if (edit_time_ms(batch, batch->changes[i]) > max_time_ms)
            break;
        kept = i + 1;
        count++;
    }
    batch->n_changes = kept;
    return count;
}

uint64_t edit_times_cut(struct bytes payload, uint64_t max_count, uint64_t max_time_ms,
                        struct buffer *out)
{
    struct arena arena = {0};
    Edit__Batch *batch = message_unpack(&edit__batch__descriptor, payload, &arena);
    size_t whole = batch != NULL ? batch->n_changes : 0;
    uint64_t count = batch != NULL ? drop_later_edits(batch, max_count, max_time_ms) : max_count;

    if (batch != NULL && batch->n_changes < whole)
        message_pack(out, &batch->base);
    else
        buffer_append(out, payload);
    arena_free(&arena);
    return count;
}
