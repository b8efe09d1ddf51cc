/* Closing a file with blocks: by its writer, or after its writer has gone.
 *
 * While DataNodes recover a block, the cluster itself holds the file's lease. They get their
 * command from the block's row, once that is committed. */
#ifndef SERVER_OPERATIONS_RECOVERY_H
#define SERVER_OPERATIONS_RECOVERY_H

#include "server/datanodes/datanode.h"
#include "server/namespace/leases.h"
#include "server/operations/block_file.h"

static inline bool lease_is_for_recovery(const struct lease *lease)
{
    return lease->holder.user.size == 0;
}

/* For a block's `pipeline`. */
uint64_t recovery_mark_pipeline(struct volume *const *volumes, size_t count);

/* Saves the file, with the present time, and ends its lease. */
int recovery_close(struct block_file *file);

/* Saves the file, with `last` in a new attempt at recovery. */
int recovery_begin(struct block_file *file, struct block *last);

/* Takes the file from its writer. Returns true if it is closed at once. */
bool recovery_take_over(struct block_file *file);

/* Gives the file's open block if no DataNode in reach has that. */
bool recovery_is_stranded(const struct block_file *file, struct block *last);

/* Closes such a file at the length that is known. The block is then missing like any other. */
void recovery_give_up(struct block_file *file, struct block *last);

#endif
