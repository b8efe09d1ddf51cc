/* Founding a new cluster on a backup, as it was at a chosen point. */
#ifndef SERVER_BACKUP_POINT_IN_TIME_H
#define SERVER_BACKUP_POINT_IN_TIME_H

#include "server/backup/coverage.h"
#include "server/backup/founding.h"
#include "server/backup/inspection.h"

#define NO_LIMIT UINT64_MAX

struct restored {
    uint64_t image_txid;
    struct moment reached; /* The time is its last edit's, or the image's if there is none. */
    struct founded founded;
};

/* Reads the manifest. */
int point_in_time_open(struct manifest *manifest, struct cairn_error *err);

/* Inspects the backup, and reads every row and every batch of the parts that pass. One that cannot
 * be read is damaged too. */
void point_in_time_check(const struct inspection *inspection);

/* Stops before the first edit beyond `limit`, which has a txid or a time or neither. Fails with
 * CAIRN_NOT_FOUND if the backup does not cover that point, and with CAIRN_DAMAGED if there is no
 * way to it but through a damaged file. Other damage is only noted. */
int point_in_time_restore(const struct inspection *inspection, struct moment limit,
                          const struct config *config, int self, struct restored *restored,
                          struct cairn_error *err);

/* Opens `bench` on a new store at `store_path`, as at the end of the backup, and founds nothing. */
int point_in_time_rebuild(const struct inspection *inspection, struct workbench *bench,
                          const char *store_path, struct restored *restored,
                          struct cairn_error *err);

#endif
