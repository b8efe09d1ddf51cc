/* The edits that the active makes of its own accord: the root of a new namespace, freeing what is
 * no longer needed, and ending what has expired. Its state only says where to look next. */
#ifndef SERVER_OPERATIONS_UPKEEP_H
#define SERVER_OPERATIONS_UPKEEP_H

#include "base/clock.h"
#include "config/config.h"
#include "server/editlog/editlog.h"
#include "server/namespace/draft.h"
#include "server/namespace/receipts.h"

#define SESSION_IDLE_MS (10 * MINUTE_MS)
#define CHORE_COUNT 8

struct upkeep {
    struct draft *draft;
    struct host *host;
    const struct config *config;
    const struct editlog *log;
    struct datanodes *datanodes;
    uint64_t active_since_ms; /* On the wall clock. */

    uint64_t due_ms[CHORE_COUNT];
    uint64_t reclaim_from_id, release_from_txid, sweep_from_id, lease_from_id;
    uuid_t last_session;
    struct receipt_cursor receipts;
};

/* Call on becoming active. Makes the root, owned by `superuser`, and the pool, unless they are
 * there. */
void upkeep_begin(struct upkeep *upkeep, struct draft *draft, struct host *host,
                  const struct config *config, const struct editlog *log,
                  struct datanodes *datanodes, const char *superuser);

/* Call while writes are refused. Nobody can renew a lease, so all are renewed, as by a failover. */
void upkeep_excuse_writers(struct upkeep *upkeep);

/* Adds one slice of whatever is due. In a frozen namespace that is nothing that users see. */
void upkeep_step(struct upkeep *upkeep, bool is_frozen);

#endif
