/* Reading a batch of edits a change at a time, without applying it. */
#ifndef SERVER_NAMESPACE_EDIT_READER_H
#define SERVER_NAMESPACE_EDIT_READER_H

#include "base/error.h"
#include "edit.pb-c.h"
#include "proto/message.h"

#define BATCH_CHANGES_FIELD 5

struct edit_reader {
    const Edit__Batch *shared; /* With no changes. */
    struct reader changes;     /* Those that are left, as fields of the batch. */
    struct arena *arena;
};

/* It borrows the payload, and puts what it unpacks in `arena`. These two fail with
 * CAIRN_UNSUPPORTED on what this build does not understand. */
int edit_reader_open(struct edit_reader *reader, struct bytes payload, struct arena *arena,
                     struct cairn_error *err);

/* Sets `change` to NULL at the end. */
int edit_reader_next(struct edit_reader *reader, const Edit__Change **change,
                     struct cairn_error *err);

/* The whole path of an entry, in `arena`. It is empty for the root. */
struct bytes edit_entry_path(const Edit__Batch *shared, const Edit__Entry *entry,
                             struct arena *arena);

static inline uint64_t edit_time_ms(const Edit__Batch *shared, const Edit__Change *change)
{
    return shared->time_ms + (uint64_t)change->time_offset_ms;
}

#endif
