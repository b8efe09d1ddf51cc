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

/* Without the parts that have been found damaged. It may be empty. */
struct coverage coverage_of(const struct manifest *manifest);

/* As if none were. */
struct coverage coverage_if_whole(const struct manifest *manifest);

/* What is in the second of those and not in the first, by txids alone. */
struct coverage coverage_lost(const struct manifest *manifest);

void coverage_free(struct coverage *coverage);

#endif
