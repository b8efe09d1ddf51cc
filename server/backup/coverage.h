/* The states that a backup can be restored to. */
#ifndef SERVER_BACKUP_COVERAGE_H
#define SERVER_BACKUP_COVERAGE_H

#include "server/backup/manifest.h"

struct moment {
    uint64_t txid;
    uint64_t time_ms;
};

/* An image, and the log after it as far as that has no gap. */
struct range {
    struct moment first, last;
};

/* Oldest first. */
struct coverage {
    struct range *ranges;
    size_t count, capacity;
};

struct coverage coverage_of(const struct manifest *manifest);
void coverage_free(struct coverage *coverage);

#endif
