/* How many sessions there are at the tip, and whose. It is kept in memory, and only from when it is
 * first asked for, which is on the active. */
#ifndef SERVER_NAMESPACE_CENSUS_H
#define SERVER_NAMESPACE_CENSUS_H

#include "server/store/store.h"

/* All zeros is one that has not been taken. */
struct census {
    bool is_taken;
    size_t total;
    struct census_entry *owners;
};

/* Reads the table of sessions, unless it has been taken already. */
void census_take(struct census *census, struct store *store);
void census_forget(struct census *census);

size_t census_of(const struct census *census, struct bytes owner);

/* These two do nothing until it has been taken. */
void census_add(struct census *census, struct bytes owner);
void census_remove(struct census *census, struct bytes owner);

#endif
