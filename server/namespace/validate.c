#include "server/namespace/validate.h"

#include "proto/message.h"
#include "server/namespace/access.h"
#include "server/namespace/datanode_rows.h"
#include "server/namespace/holds.h"
#include "server/namespace/leases.h"
#include "server/namespace/registry.h"
#include "server/namespace/sessions.h"
#include "server/namespace/xattrs.h"

/* `message` is any generated one, or NULL. */
static bool is_known(const void *message)
{
    return message != NULL && ((const ProtobufCMessage *)message)->n_unknown_fields == 0;
}

static bool access_is_valid(const Edit__Access *access)
{
    return is_known(&access->base) && access->owner.len <= PRINCIPAL_MAX_SIZE &&
           access->group.len <= PRINCIPAL_MAX_SIZE && access->acl.len <= ACL_MAX_SIZE;
}

static bool layout_is_valid(const Edit__Entry *entry)
{
    struct layout layout;

    return entry->type == INODE_FILE && entry->data.len == 0 &&
           entry->layout.len <= LAYOUT_MAX_SIZE && layout_decode(from_pb(entry->layout), &layout);
}

static bool entry_is_valid(const Edit__Batch *batch, const Edit__Entry *entry)
{
    return entry == NULL ||
           (is_known(&entry->base) && entry->directory <= batch->n_directories &&
            entry->name.len <= NAME_MAX_SIZE && entry->type >= INODE_FILE &&
            entry->type <= INODE_SYMLINK && entry->access < batch->n_accesses &&
            entry->data.len <= DATA_MAX_SIZE && entry->id >= ROOT_ID && entry->id <= MAX_INODE_ID &&
            (entry->layout.len == 0 || layout_is_valid(entry)));
}

static bool entry_change_is_valid(const Edit__Change *change)
{
    for (size_t i = 0; i < change->n_xattrs; i++) {
        const Edit__Xattr *xattr = change->xattrs[i];
        if (!is_known(xattr) || xattr->name.len > NAME_MAX_SIZE ||
            xattr->value.len > XATTR_MAX_SIZE)
            return false;
    }
    if (change->trash != NULL &&
        (!is_known(change->trash) || change->trash->path.len > VALUE_MAX_SIZE / 2))
        return false;
    if (change->before != NULL && change->after != NULL)
        return change->before->id == change->after->id &&
               change->before->type == change->after->type;
    return change->before != NULL || change->after != NULL;
}

static bool is_uuid_or_empty(ProtobufCBinaryData id)
{
    return id.len == 0 || id.len == sizeof(uuid_t);
}

static bool subscription_is_valid(const Edit__Subscription *subscription)
{
    return is_known(subscription) && subscription->name.len > 0 &&
           subscription->name.len <= NAME_MAX_SIZE &&
           subscription->user.len <= PRINCIPAL_MAX_SIZE &&
           subscription->path.len <= SUBSCRIPTION_PATH_MAX_SIZE;
}

static bool mirror_is_valid(const Edit__Mirror *mirror)
{
    return is_known(mirror) && mirror->path.len <= MIRROR_PATH_MAX_SIZE &&
           mirror->source_path.len <= MIRROR_PATH_MAX_SIZE &&
           mirror->source_cluster.len == sizeof(uuid_t) && is_uuid_or_empty(mirror->origin) &&
           mirror->holder.len <= HOLDER_MAX_SIZE;
}

static bool pool_is_valid(const Edit__Pool *pool)
{
    return is_known(pool) && pool->cluster_id.len <= POOL_NAME_MAX_SIZE &&
           pool->id.len <= POOL_NAME_MAX_SIZE;
}

static bool block_is_valid(const Edit__Block *block)
{
    return is_known(block) && block->id != 0 && block->state <= BLOCK_RECOVERING &&
           block->length <= MAX_BLOCK_SIZE && block->replication <= MAX_REPLICATION &&
           (block->state == BLOCK_RECOVERING || (block->recovery_stamp | block->source_id) == 0);
}

static bool page_is_valid(const Edit__Page *page)
{
    struct block_run run;

    return is_known(page) && page->replication <= MAX_REPLICATION &&
           run_decode(from_pb(page->run), &run) && run.count > 0 &&
           MAX(run.previous_page_id, page->lender_id) < page->id;
}

static bool departure_is_valid(const Edit__Departure *departure)
{
    return is_known(departure) && departure->id.len > 0 &&
           departure->id.len <= DEPARTURE_TEXT_MAX_SIZE &&
           departure->host.len <= DEPARTURE_TEXT_MAX_SIZE &&
           departure->ip.len <= DEPARTURE_TEXT_MAX_SIZE;
}

bool change_is_valid(const Edit__Batch *batch, const Edit__Change *change)
{
    const Edit__Session *session = change->session;
    const Edit__Receipt *receipt = change->receipt;
    const Edit__Snapshot *snapshot = change->snapshot;

    if (!is_known(change) || change->user >= batch->n_users ||
        batch->users[change->user].len > PRINCIPAL_MAX_SIZE || !is_uuid_or_empty(change->origin) ||
        !entry_is_valid(batch, change->before) || !entry_is_valid(batch, change->after))
        return false;
    switch (change->kind) {
    case EDIT__KIND__ENTRY:
        return entry_change_is_valid(change);
    case EDIT__KIND__SETTINGS:
        return change->after != NULL && is_known(change->settings);
    case EDIT__KIND__CREATE_SNAPSHOT:
    case EDIT__KIND__DELETE_SNAPSHOT:
    case EDIT__KIND__RENAME_SNAPSHOT:
        return change->after != NULL && is_known(snapshot) && snapshot->name.len <= NAME_MAX_SIZE &&
               snapshot->new_name.len <= NAME_MAX_SIZE;
    case EDIT__KIND__RECLAIM:
    case EDIT__KIND__RELEASE_HISTORY:
    case EDIT__KIND__EXPIRE_TRASH:
    case EDIT__KIND__SWEEP_PAGES:
        return is_known(change->reclaim);
    case EDIT__KIND__OPEN_LEASE:
    case EDIT__KIND__RENEW_LEASE:
    case EDIT__KIND__END_LEASE:
        return is_known(change->lease) && change->lease->holder.len <= HOLDER_MAX_SIZE;
    case EDIT__KIND__OPEN_SESSION:
    case EDIT__KIND__CLOSE_SESSION:
    case EDIT__KIND__REPLIES:
        return is_known(session) && session->id.len == sizeof(uuid_t) &&
               session->replies.len <= STORED_REPLIES_MAX_SIZE;
    case EDIT__KIND__RECEIPT:
    case EDIT__KIND__SWEEP_RECEIPTS:
        return is_known(receipt) && receipt->key.len <= KEY_MAX_SIZE &&
               (receipt->key.len > 0 || change->kind == EDIT__KIND__SWEEP_RECEIPTS) &&
               receipt->reply.len <= STORED_REPLIES_MAX_SIZE;
    case EDIT__KIND__SET_SUBSCRIPTION:
    case EDIT__KIND__DROP_SUBSCRIPTION:
        return subscription_is_valid(change->subscription);
    case EDIT__KIND__SET_MIRROR:
    case EDIT__KIND__DROP_MIRROR:
        return mirror_is_valid(change->mirror);
    case EDIT__KIND__SET_DEPARTURE:
    case EDIT__KIND__DROP_DEPARTURE:
        return departure_is_valid(change->departure);
    case EDIT__KIND__SET_AGREEMENT:
        return is_uuid_or_empty(change->agreed_cluster);
    case EDIT__KIND__SET_POOL:
        return pool_is_valid(change->pool);
    case EDIT__KIND__SET_BLOCK:
    case EDIT__KIND__ISSUE_STAMP:
        return block_is_valid(change->block);
    case EDIT__KIND__ADD_PAGE:
        return page_is_valid(change->page);
    default:
        return false;
    }
}

bool shared_part_is_valid(const Edit__Batch *batch)
{
    bool valid = is_known(&batch->base);

    for (size_t i = 0; valid && i < batch->n_accesses; i++)
        valid = access_is_valid(batch->accesses[i]);
    for (size_t i = 0; valid && i < batch->n_directories; i++) {
        const Edit__Directory *directory = batch->directories[i];
        valid = directory->access < batch->n_accesses && directory->parent <= i &&
                directory->name.len <= NAME_MAX_SIZE;
    }
    return valid;
}

bool batch_of_edits_is_valid(const Edit__Batch *batch)
{
    bool valid =
        shared_part_is_valid(batch) && batch->n_changes > 0 && !batch->changes[0]->continues;

    for (size_t i = 0; valid && i < batch->n_changes; i++)
        valid = change_is_valid(batch, batch->changes[i]);
    return valid;
}
