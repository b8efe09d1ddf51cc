#ifndef SERVER_IO_MEMORY_H
#define SERVER_IO_MEMORY_H

#include <stdint.h>

/* The process's resident memory, less the pages that belong to files. 0 if Linux does not say. */
uint64_t own_memory_bytes(void);

#endif
