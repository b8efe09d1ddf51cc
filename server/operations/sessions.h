/* Planning the changes to sessions and receipts. */
#ifndef SERVER_OPERATIONS_SESSIONS_H
#define SERVER_OPERATIONS_SESSIONS_H

#include "server/namespace/draft.h"

#define FOREIGN_SESSION "the session belongs to another user"

/* Reads a session's id as clients write it. */
int session_parse_id(struct bytes text, uuid_t id, struct cairn_error *err);

/* Adds a change of `kind` to the present edit. `details` may be NULL. */
void plan_session_change(struct draft *draft, Edit__Kind kind, const uuid_t id,
                         const Edit__Session *details);

void plan_receipt_change(struct draft *draft, Edit__Kind kind, struct bytes key,
                         struct bytes reply);

#endif
