/* The edits that the active makes of its own accord: the root of a new namespace, reclaiming
 * deleted trees, and ending idle sessions. Its state only says where to look next. */
#ifndef SERVER_NAMESPACE_UPKEEP_H
#define SERVER_NAMESPACE_UPKEEP_H

#include "server/namespace/draft.h"

#define SESSION_IDLE_MS ((uint64_t)10 * 60 * 1000)

/* All zeros to begin with. */
struct upkeep {
    uint64_t next_reclaim_ms;
    uint64_t reclaim_from_id;
    uint64_t next_expiry_ms;
    uuid_t last_session;
};

/* Makes the root, owned by `owner`, unless it is there. */
void upkeep_make_root(struct draft *draft, struct host *host, const char *owner);

/* Adds one slice of whatever is due. */
void upkeep_step(struct upkeep *upkeep, struct draft *draft, struct host *host);

#endif
