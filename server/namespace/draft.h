/* The batch of edits that the active is building. Each change is applied as it is added, by the
 * same code that a standby will use, so the next plan sees it. */
#ifndef SERVER_NAMESPACE_DRAFT_H
#define SERVER_NAMESPACE_DRAFT_H

#include "base/buffer.h"
#include "server/namespace/access.h"
#include "server/namespace/namespace.h"

struct draft {
    struct namespace *namespace;
    struct arena arena;
    Edit__Batch shared; /* What the changes refer to. They themselves are kept packed. */
    size_t user_capacity, access_capacity, directory_capacity;
    struct listed *users, *accesses, *access_ids, *directories; /* Their indexes, by key. */
    size_t shared_bytes;
    struct buffer changes;
    struct buffer payload;

    /* Of the present edit. */
    bool has_changed;

    /* Of its next change. A mirror sets them for each. */
    uint64_t time_ms;
    struct bytes user;
    struct bytes origin;
    bool keeps_mtime;
};

void draft_init(struct draft *draft, struct namespace *namespace);
void draft_free(struct draft *draft);

/* Starts an edit, which takes a txid only if a change follows. `user` must outlast the edit. */
void draft_begin_edit(struct draft *draft, struct bytes user, uint64_t time_ms);

/* For the edit's next changes, which then come from this cluster. */
void draft_set_author(struct draft *draft, struct bytes user, uint64_t time_ms);

/* Adds and applies a change, of which it needs only the kind and what goes with that. */
void draft_add(struct draft *draft, Edit__Change *change);

/* An entry as a change names it. `ancestors` are the steps from the root down to its directory.
 * The inode's access id is ignored if `access` is not NULL. A directory's mtime must be filled in.
 * The entry borrows the name and the data. */
Edit__Entry draft_entry(struct draft *draft, const struct step *ancestors, size_t ancestor_count,
                        const struct step *step, const struct access *access);

/* The txid that the present edit has, or will have. */
uint64_t draft_txid(const struct draft *draft);

/* A point before the present edit's first change. One of the other two follows it. */
struct draft_savepoint {
    struct namespace_savepoint namespace;
    size_t changes_size, shared_bytes, user_count, access_count, directory_count;
};

struct draft_savepoint draft_save(struct draft *draft);
void draft_keep(struct draft *draft);
void draft_roll_back(struct draft *draft, const struct draft_savepoint *savepoint);

/* About how large its payload is, and never much less. */
size_t draft_bytes(const struct draft *draft);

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
