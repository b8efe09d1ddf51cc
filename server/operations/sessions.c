#include "server/operations/sessions.h"

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/sessions.h"
#include "server/operations/handlers.h"
#include "server/operations/ids.h"

int session_parse_id(struct bytes text, uuid_t id, struct cairn_error *err)
{
    if (!id_parse(text, id))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s is not a session's id; OpenSession gives one", QUOTED(text));
    return 0;
}

void plan_session_change(struct draft *draft, Edit__Kind kind, const uuid_t id,
                         const Edit__Session *details)
{
    Edit__Session session = EDIT__SESSION__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    if (details != NULL)
        session = *details;
    session.id = to_pb(bytes_of(id, sizeof(uuid_t)));
    change.kind = kind;
    change.session = &session;
    draft_add(draft, &change);
}

void plan_receipt_change(struct draft *draft, Edit__Kind kind, struct bytes key, struct bytes reply)
{
    Edit__Receipt receipt = EDIT__RECEIPT__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    receipt.key = to_pb(key);
    receipt.reply = to_pb(reply);
    change.kind = kind;
    change.receipt = &receipt;
    draft_add(draft, &change);
}

/* The server picks the id, so a late copy of this request cannot revive a session that has ended.
 */
int plan_open_session(struct call *call)
{
    Pb__Session *result = call_result(call);
    uuid_t id;

    call->host->new_uuid(call->host, id);
    plan_session_change(call->draft, EDIT__KIND__OPEN_SESSION, id, NULL);
    result->id = id_text(id, call->arena);
    return 0;
}

int plan_close_session(struct call *call)
{
    struct session session;
    uuid_t id;

    TRY(session_parse_id(from_pb(call->request->close_session->id), id, call->err));
    if (!session_get(call->view, id, &session))
        return call_written(call, 0);
    if (!bytes_equal(session_owner(&session), call->user->name))
        return error_set(call->err, CAIRN_DENIED, "permission denied: " FOREIGN_SESSION);
    plan_session_change(call->draft, EDIT__KIND__CLOSE_SESSION, id, NULL);
    return call_written(call, 0);
}
