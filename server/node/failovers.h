/* The history of failovers: a row for each of the last 256 epochs that had an active. */
#ifndef SERVER_NODE_FAILOVERS_H
#define SERVER_NODE_FAILOVERS_H

#include "base/arena.h"
#include "cairn.pb-c.h"
#include "server/editlog/batch.h"
#include "server/store/store.h"

/* Applies a batch of BATCH_EPOCH. */
void failovers_record(struct store *store, const struct batch *batch);

/* Fills in `list`, from `arena`. */
void failovers_list(struct view view, struct arena *arena, Pb__Failovers *list);

#endif
