/* What operators have decided about DataNodes: which ones are leaving, and whether replicas that
 * the cluster cannot account for may be deleted. */
#ifndef SERVER_NAMESPACE_DATANODE_ROWS_H
#define SERVER_NAMESPACE_DATANODE_ROWS_H

#include <uuid/uuid.h>

#include "base/arena.h"
#include "edit.pb-c.h"
#include "server/store/store.h"

#define MAX_DEPARTURES 1024
#define DEPARTURE_TEXT_MAX_SIZE ((size_t)255)

/* What these two give is in `arena`, and may be changed. */

/* NULL if the DataNode is in service. */
Edit__Departure *departure_get(struct view view, struct bytes id, struct arena *arena);

/* By id. Returns how many. */
size_t departures_get(struct view view, struct arena *arena, Edit__Departure *all[MAX_DEPARTURES]);

/* The last edit that changed any of these rows, and the agreement's; 0 if none has. */
uint64_t datanode_rows_txid(struct view view);
uint64_t agreement_txid(struct view view);

/* An agreement names a cluster, so a restored copy does not inherit it. */
bool deletion_is_agreed(struct view view, const uuid_t cluster_id);

/* Applies a change of one of their three kinds. */
void datanode_rows_apply(struct store *store, const Edit__Change *change);

#endif
