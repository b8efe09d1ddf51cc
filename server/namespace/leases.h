/* Write leases. A lease's row has the txid that opened it and its holder's key: the user's name
 * behind its size, then the holder's. All of a holder's leases are renewed at once, in its own row.
 */
#ifndef SERVER_NAMESPACE_LEASES_H
#define SERVER_NAMESPACE_LEASES_H

#include "server/store/store.h"

#define HOLDER_MAX_SIZE ((size_t)200)

struct holder {
    struct bytes user, name;
};

struct lease {
    uint64_t txid;
    struct holder holder; /* Borrows from the view. */
};

bool lease_get(struct view view, uint64_t inode_id, struct lease *lease);

/* Finds the first lease on an inode whose id is at least `*inode_id`. */
bool lease_find(struct view view, uint64_t *inode_id, struct lease *lease);

/* Returns false if the holder has no lease. */
bool holder_get_renewal(struct view view, struct holder holder, uint64_t *renewed_ms);

/* Replaces any lease that the file has. */
void leases_open(struct store *store, uint64_t inode_id, struct holder holder, uint64_t time_ms);
void leases_renew(struct store *store, struct holder holder, uint64_t time_ms);

/* Does nothing if the file has none. */
void leases_end(struct store *store, uint64_t inode_id);

#endif
