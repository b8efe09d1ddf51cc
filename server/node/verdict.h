/* What a node has found out about its own files, for its next start to act on. Each verdict is a
 * file in the data directory that counts by being there. It holds the cause, as text. */
#ifndef SERVER_NODE_VERDICT_H
#define SERVER_NODE_VERDICT_H

#include <stdbool.h>

#include "base/error.h"

#define VERDICT_STORE_DAMAGED "store.damaged"
#define VERDICT_NODE_DAMAGED "node.damaged"

/* Until the new store has caught up with the log. If it fails before that, another would too. */
#define VERDICT_STORE_REBUILT "store.rebuilt"

/* While its digest differs from another's. The text starts with the last txid that was agreed on.
 */
#define VERDICT_DISPUTED "disputed"

/* Durable on return. */
int verdict_record(const char *data_dir, const char *verdict, const char *cause,
                   struct cairn_error *err);

/* Fails with CAIRN_DAMAGED, and the cause, if the verdict is there. */
int verdict_check(const char *data_dir, const char *verdict, struct cairn_error *err);

/* Once it has been acted on: the cause joins the evidence. */
int verdict_close(const char *data_dir, const char *verdict, struct cairn_error *err);

/* Durable too: one that a power cut brought back could be long out of date. */
void verdict_discard(const char *data_dir, const char *verdict);

#endif
