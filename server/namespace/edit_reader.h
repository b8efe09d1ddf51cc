/* Reading a batch of edits a change at a time, without applying it. */
#ifndef SERVER_NAMESPACE_EDIT_READER_H
#define SERVER_NAMESPACE_EDIT_READER_H

#include "base/error.h"
#include "edit.pb-c.h"
#include "proto/message.h"
#include "server/namespace/access.h"
#include "server/namespace/inode.h"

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

/* Does the change give an entry another name or directory? */
bool edit_is_rename(const Edit__Batch *shared, const Edit__Change *change);

static inline uint64_t edit_time_ms(const Edit__Batch *shared, const Edit__Change *change)
{
    return shared->time_ms + (uint64_t)change->time_offset_ms;
}

static inline struct access edit_access(const Edit__Batch *shared, uint32_t index)
{
    const Edit__Access *listed = shared->accesses[index];

    return (struct access){from_pb(listed->owner), from_pb(listed->group), listed->mode,
                           from_pb(listed->acl)};
}

/* All but its access id. `time_ms` is its change's. */
static inline struct inode edit_entry_inode(const Edit__Entry *entry, uint64_t time_ms)
{
    return (struct inode){
        .id = entry->id,
        .type = (enum inode_type)entry->type,
        .mtime_ms = time_ms + (uint64_t)entry->mtime_offset_ms,
        .atime_ms = time_ms + (uint64_t)entry->atime_offset_ms,
        .length = entry->length,
        .data = from_pb(entry->data),
        .layout = from_pb(entry->layout),
        .xattrs_txid = entry->xattrs_txid,
    };
}

#endif
