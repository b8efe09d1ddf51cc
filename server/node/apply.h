/* Bringing the rows forward by one batch of the log. */
#ifndef SERVER_NODE_APPLY_H
#define SERVER_NODE_APPLY_H

#include "server/editlog/batch.h"
#include "server/namespace/namespace.h"

/* The batch must follow the store's last mark, and becomes its next. */
int apply_batch(struct namespace *namespace, const struct batch *batch, struct cairn_error *err);

#endif
