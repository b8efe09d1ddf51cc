/* Changing which blocks a closed file has. */
#ifndef SERVER_OPERATIONS_RESHAPE_H
#define SERVER_OPERATIONS_RESHAPE_H

#include "server/operations/block_file.h"

/* Shortens and saves the file. It is then being written, if DataNodes have to cut a block. */
int reshape_truncate(struct block_file *file, uint64_t length);

/* Is it being cut to just this length? */
bool reshape_is_truncating(const struct block_file *file, uint64_t length);

#endif
