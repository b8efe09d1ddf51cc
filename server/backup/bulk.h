/* Making an image and a store's file together, from more rows than a store could take in time. */
#ifndef SERVER_BACKUP_BULK_H
#define SERVER_BACKUP_BULK_H

#include "server/backup/workbench.h"

/* Rows that come in order, in tables after all that the bench's store has rows in. */
struct bulk_rows {
    int (*visit_all)(struct bulk_rows *rows, void *context, sweep_fn *visit,
                     struct cairn_error *err);
};

/* Both get the store's rows at its last mark, and then `bulk`'s. The image is verified. The new
 * file replaces the store's own, so the bench is then good only for closing. */
int bulk_load(struct workbench *bench, struct bulk_rows *bulk, const char *store_path,
              const char *image_path, const uuid_t cluster_id, struct cairn_error *err);

#endif
