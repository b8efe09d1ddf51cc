/* Founding a new cluster on a backup, as it was at a chosen point. */
#ifndef SERVER_BACKUP_POINT_IN_TIME_H
#define SERVER_BACKUP_POINT_IN_TIME_H

#include "server/backup/coverage.h"
#include "server/backup/founding.h"

#define NO_LIMIT UINT64_MAX

struct restored {
    uint64_t image_txid;
    struct moment reached; /* The time is its last edit's, or the image's if there is none. */
    struct founded founded;
};

/* Reads the manifest, and checks every byte that it counts. */
int point_in_time_open(struct manifest *manifest, struct cairn_error *err);

/* Goes on to read every row of every image, and every batch. */
int point_in_time_check(const struct manifest *manifest, struct cairn_error *err);

/* Stops before the first edit beyond `limit`, which has a txid or a time or neither. Fails with
 * CAIRN_NOT_FOUND if the backup does not cover that point. */
int point_in_time_restore(const struct manifest *manifest, struct moment limit,
                          const struct config *config, int self, struct restored *restored,
                          struct cairn_error *err);

#endif
