#ifndef SERVER_NAMESPACE_APPLY_ENTRY_H
#define SERVER_NAMESPACE_APPLY_ENTRY_H

#include "server/namespace/namespace.h"

/* A change, with all that it takes to understand it. */
struct applying {
    struct namespace *namespace;
    const Edit__Batch *batch;
    const Edit__Change *change;
    uint64_t time_ms;
};

/* Applies a change of kind ENTRY: makes, moves, changes or deletes one inode. */
void apply_entry(const struct applying *applying);

struct inode apply_inode_of(const struct applying *applying, const Edit__Entry *entry);

/* The id of the batch's access number `index`, which is stored now if it is new. */
uint32_t apply_access(struct namespace *namespace, const Edit__Batch *batch, uint32_t index);

#endif
