/* Opening a store, and a log that goes on from it. Private to the storage. */
#ifndef SERVER_NODE_RECONCILE_H
#define SERVER_NODE_RECONCILE_H

#include "server/node/storage.h"

/* The identity, the watermark and the images are open. If the store is no use, makes another from
 * the newest image that is sound and that the log goes on from. */
int reconcile_store_and_log(struct storage *storage, struct cairn_error *err);

#endif
