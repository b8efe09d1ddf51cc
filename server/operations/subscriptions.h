#ifndef SERVER_OPERATIONS_SUBSCRIPTIONS_H
#define SERVER_OPERATIONS_SUBSCRIPTIONS_H

#include "server/operations/call.h"

/* Fails unless a reader of this cluster could be there, if `last_txid` is its last. */
int position_check(const Pb__FeedPosition *position, uint64_t last_txid, struct cairn_error *err);

Pb__FeedPosition *position_describe(struct call *call, uint64_t txid, uint64_t owed_txid);

/* Adds an edit for each subscription that is past the configuration's limits. */
void subscriptions_expire(struct draft *draft, const struct config *config,
                          const struct editlog *log, uint64_t now_ms);

#endif
