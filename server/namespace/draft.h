/* The batch of edits that the active is building. Each change is applied as it is added, by the
 * same code that a standby will use, so the next plan sees it. */
#ifndef SERVER_NAMESPACE_DRAFT_H
#define SERVER_NAMESPACE_DRAFT_H

#include "base/buffer.h"
#include "server/namespace/access.h"
#include "server/namespace/namespace.h"
#include "server/namespace/walk.h"

struct draft {
    struct namespace *namespace;
    struct arena arena;
    Edit__Batch shared; /* What the changes refer to. They themselves are kept packed. */
    size_t user_capacity, access_capacity, directory_capacity;
    struct listed *users, *accesses, *access_ids, *directories; /* Their indexes, by key. */
    struct buffer changes;
    struct buffer payload;

    /* Of the present edit. */
    uint64_t time_ms;
    struct bytes user;
    bool has_changed;
};

void draft_init(struct draft *draft, struct namespace *namespace);
void draft_free(struct draft *draft);

/* Starts an edit, which takes a txid only if a change follows. `user` must outlast the edit. */
void draft_begin_edit(struct draft *draft, struct bytes user, uint64_t time_ms);

/* Adds and applies a change, of which it needs only the kind and what goes with that. */
void draft_add(struct draft *draft, Edit__Change *change);

/* An entry as a change names it. `ancestors` are the steps from the root down to its directory.
 * The inode's access id is ignored if `access` is not NULL. A directory's mtime must be filled in.
 * The entry borrows the name and the data. */
Edit__Entry draft_entry(struct draft *draft, const struct step *ancestors, size_t ancestor_count,
                        const struct step *step, const struct access *access);

/* draft_add for the kind ENTRY. One of the two may be NULL. */
void draft_add_entry(struct draft *draft, Edit__Entry *before, Edit__Entry *after);

static inline bool draft_is_empty(const struct draft *draft)
{
    return draft->changes.size == 0;
}

/* Time to end the batch, between two edits. */
bool draft_is_full(const struct draft *draft);

/* Ends the batch in the namespace, and returns its payload, which lasts until the next call. */
struct bytes draft_seal(struct draft *draft);

/* Forgets the batch. The caller undoes the namespace. */
void draft_discard(struct draft *draft);

#endif
