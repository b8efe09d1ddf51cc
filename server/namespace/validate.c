#include "server/namespace/validate.h"

#include "server/namespace/access.h"
#include "server/namespace/inode.h"
#include "server/namespace/sessions.h"

static bool is_known(const ProtobufCMessage *message)
{
    return message != NULL && message->n_unknown_fields == 0;
}

static bool access_is_valid(const Edit__Access *access)
{
    return is_known(&access->base) && access->owner.len <= PRINCIPAL_MAX_SIZE &&
           access->group.len <= PRINCIPAL_MAX_SIZE;
}

static bool entry_is_valid(const Edit__Batch *batch, const Edit__Entry *entry)
{
    return entry == NULL || (is_known(&entry->base) && entry->directory <= batch->n_directories &&
                             entry->name.len <= NAME_MAX_SIZE && entry->type >= INODE_FILE &&
                             entry->type <= INODE_SYMLINK && entry->access < batch->n_accesses &&
                             entry->data.len <= DATA_MAX_SIZE);
}

static bool change_is_valid(const Edit__Batch *batch, const Edit__Change *change)
{
    const Edit__Session *session = change->session;

    if (!is_known(&change->base))
        return false;
    switch (change->kind) {
    case EDIT__KIND__ENTRY:
        return (change->before != NULL || change->after != NULL) &&
               entry_is_valid(batch, change->before) && entry_is_valid(batch, change->after);
    case EDIT__KIND__RECLAIM:
        return is_known((const ProtobufCMessage *)change->reclaim);
    case EDIT__KIND__OPEN_SESSION:
    case EDIT__KIND__CLOSE_SESSION:
    case EDIT__KIND__REPLIES:
        return is_known((const ProtobufCMessage *)session) && session->id.len == sizeof(uuid_t) &&
               session->replies.len <= STORED_REPLIES_MAX_SIZE;
    default:
        return false;
    }
}

bool batch_of_edits_is_valid(const Edit__Batch *batch)
{
    bool valid = is_known(&batch->base) && batch->n_changes > 0 && !batch->changes[0]->continues;

    for (size_t i = 0; valid && i < batch->n_accesses; i++)
        valid = access_is_valid(batch->accesses[i]);
    for (size_t i = 0; valid && i < batch->n_changes; i++)
        valid = change_is_valid(batch, batch->changes[i]);
    return valid;
}
