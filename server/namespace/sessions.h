/* Client sessions, which make writes exactly-once. They are replicated state like any other, so a
 * write's reply survives a failover and a checkpoint.
 *
 * A session's row has its last sequence, its acknowledged sequence, when it last wrote and its
 * owner. A row of replies covers a run of consecutive sequences, and goes once the client has
 * acknowledged them. */
#ifndef SERVER_NAMESPACE_SESSIONS_H
#define SERVER_NAMESPACE_SESSIONS_H

#include "edit.pb-c.h"
#include "server/namespace/access.h"
#include "server/namespace/census.h"

#define STORED_REPLIES_MAX_SIZE (VALUE_MAX_SIZE / 2)

struct session {
    uint64_t last_sequence;
    uint64_t acknowledged;
    uint64_t last_used_ms;
    size_t owner_size;
    uint8_t owner[PRINCIPAL_MAX_SIZE];
};

static inline struct bytes session_owner(const struct session *session)
{
    return bytes_of(session->owner, session->owner_size);
}

bool session_get(struct view view, const uuid_t id, struct session *session);

/* Finds a write's packed Reply, which borrows from the view. */
bool session_get_reply(struct view view, const uuid_t id, uint64_t sequence, struct bytes *reply);

/* Finds the first session whose id is above `id`. */
bool session_next(struct view view, uuid_t id, struct session *session);

void sessions_apply_open(struct store *store, struct census *census, const Edit__Session *change,
                         struct bytes owner, uint64_t time_ms);
void sessions_apply_close(struct store *store, struct census *census, const Edit__Session *change);
void sessions_apply_replies(struct store *store, const Edit__Session *change, uint64_t time_ms);

#endif
