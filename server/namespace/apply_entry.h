#ifndef SERVER_NAMESPACE_APPLY_ENTRY_H
#define SERVER_NAMESPACE_APPLY_ENTRY_H

#include "server/namespace/namespace.h"

/* Applies a change of kind ENTRY: makes, moves, changes or deletes one inode. */
void apply_entry(struct namespace *namespace, const Edit__Batch *batch, const Edit__Change *change,
                 uint64_t time_ms);

/* The id of the batch's access number `index`, which is stored now if it is new. */
uint32_t apply_access(struct namespace *namespace, const Edit__Batch *batch, uint32_t index);

#endif
