#include "client/requests.h"

#include "cairn.h"
#include "proto/message.h"

/* Files */

/* NULL if nothing is set, as in most requests: both ends save the work of an empty message. */
static Pb__Attributes *encode_attributes(const struct cairn_attributes *from, struct arena *arena)
{
    if (!from->has_mode && !from->has_mtime && !from->has_atime && !from->has_umask &&
        from->owner == NULL && from->group == NULL)
        return NULL;

    Pb__Attributes *to = message_new(&pb__attributes__descriptor, arena);
    to->owner = encode_text(from->owner);
    to->group = encode_text(from->group);
    if (from->has_mode) {
        to->optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
        to->mode = from->mode;
    }
    if (from->has_mtime) {
        to->optional_mtime_case = PB__ATTRIBUTES__OPTIONAL_MTIME_MTIME_MS;
        to->mtime_ms = from->mtime_ms;
    }
    if (from->has_atime) {
        to->optional_atime_case = PB__ATTRIBUTES__OPTIONAL_ATIME_ATIME_MS;
        to->atime_ms = from->atime_ms;
    }
    if (from->has_umask) {
        to->optional_umask_case = PB__ATTRIBUTES__OPTIONAL_UMASK_UMASK;
        to->umask = from->umask;
    }
    return to;
}

static void encode_mkdir(const struct cairn_mkdir_request *from, Pb__MkdirRequest *to,
                         struct arena *arena)
{
    to->path = encode_text(from->path);
    to->parents = from->parents;
    to->attributes = encode_attributes(&from->attributes, arena);
    to->exclusive = from->exclusive;
}

static void encode_create(const struct cairn_create_request *from, Pb__CreateRequest *to,
                          struct arena *arena)
{
    to->path = encode_text(from->path);
    to->parents = from->parents;
    to->attributes = encode_attributes(&from->attributes, arena);
    to->overwrite = from->overwrite;
    to->length = from->length;
    to->content = encode_text(from->content);
    to->holder = encode_text(from->holder);
}

static void encode_symlink(const struct cairn_symlink_request *from, Pb__SymlinkRequest *to,
                           struct arena *arena)
{
    to->path = encode_text(from->path);
    to->parents = from->parents;
    to->attributes = encode_attributes(&from->attributes, arena);
    to->overwrite = from->overwrite;
    to->target = encode_text(from->target);
}

static void encode_rename(const struct cairn_rename_request *from, Pb__RenameRequest *to)
{
    to->source = encode_text(from->source);
    to->destination = encode_text(from->destination);
    to->overwrite = from->overwrite;
}

static void encode_delete(const struct cairn_delete_request *from, Pb__DeleteRequest *to)
{
    to->path = encode_text(from->path);
    to->recursive = from->recursive;
    to->purge = from->purge;
    to->only_directory = from->only_directory;
    to->only_file = from->only_file;
}

static void encode_set_attributes(const struct cairn_set_attributes_request *from,
                                  Pb__SetAttributesRequest *to, struct arena *arena)
{
    to->path = encode_text(from->path);
    to->attributes = encode_attributes(&from->attributes, arena);
}

static void encode_stat(const struct cairn_stat_request *from, Pb__StatRequest *to,
                        struct arena *arena)
{
    to->path = encode_text(from->path);
    if (from->locate == NULL)
        return;
    to->locate = message_new(&pb__locate__descriptor, arena);
    to->locate->offset = from->locate->offset;
    to->locate->length = from->locate->length;
    to->locate->client_ip = encode_text(from->locate->client_ip);
}

static void encode_list(const struct cairn_list_request *from, Pb__ListRequest *to)
{
    to->path = encode_text(from->path);
    to->start_after = encode_text(from->start_after);
    to->limit = from->limit;
}

static void encode_undelete(const struct cairn_undelete_request *from, Pb__UndeleteRequest *to)
{
    to->path = encode_text(from->path);
    to->destination = encode_text(from->destination);
    to->inode_id = from->inode_id;
}

static void encode_list_deleted(const struct cairn_list_deleted_request *from,
                                Pb__ListDeletedRequest *to)
{
    to->start_after = to_pb(bytes_of(from->start_after.data, from->start_after.size));
}

/* Totals, ACLs and extended attributes */

static void encode_usage(const struct cairn_usage_request *from, Pb__UsageRequest *to)
{
    to->path = encode_text(from->path);
}

static void encode_set_quota(const struct cairn_set_quota_request *from, Pb__SetQuotaRequest *to,
                             struct arena *arena)
{
    to->path = encode_text(from->path);
    to->clear_names = from->clear_names;
    to->clear_bytes = from->clear_bytes;
    to->quota = message_new(&pb__quota__descriptor, arena);
    if (from->quota.has_names) {
        to->quota->optional_names_case = PB__QUOTA__OPTIONAL_NAMES_NAMES;
        to->quota->names = from->quota.names;
    }
    if (from->quota.has_bytes) {
        to->quota->optional_bytes_case = PB__QUOTA__OPTIONAL_BYTES_BYTES;
        to->quota->bytes = from->quota.bytes;
    }
}

static void encode_set_acl(const struct cairn_set_acl_request *from, Pb__SetAclRequest *to,
                           struct arena *arena)
{
    to->path = encode_text(from->path);
    to->action = (Pb__SetAclRequest__Action)from->action;
    to->n_entries = from->count;
    to->entries = arena_alloc(arena, from->count * sizeof(Pb__AclEntry *));
    for (size_t i = 0; i < from->count; i++) {
        const struct cairn_acl_entry *entry = &from->entries[i];

        to->entries[i] = message_new(&pb__acl_entry__descriptor, arena);
        to->entries[i]->is_default = entry->is_default;
        to->entries[i]->type = (Pb__AclEntry__Type)entry->type;
        to->entries[i]->name = encode_text(entry->name);
        to->entries[i]->permissions = entry->permissions;
    }
}

static void encode_get_acl(const struct cairn_get_acl_request *from, Pb__GetAclRequest *to)
{
    to->path = encode_text(from->path);
}

static void encode_set_xattr(const struct cairn_set_xattr_request *from, Pb__SetXattrRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
    to->only_create = from->only_create;
    to->only_replace = from->only_replace;
    to->value = to_pb(bytes_of(from->value, from->size));
}

static void encode_remove_xattr(const struct cairn_remove_xattr_request *from,
                                Pb__RemoveXattrRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
}

static void encode_get_xattrs(const struct cairn_get_xattrs_request *from, Pb__GetXattrsRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
}

/* Leases */

static void encode_append(const struct cairn_append_request *from, Pb__AppendRequest *to)
{
    to->path = encode_text(from->path);
    to->holder = encode_text(from->holder);
}

static void encode_renew_lease(const struct cairn_renew_lease_request *from,
                               Pb__RenewLeaseRequest *to)
{
    to->holder = encode_text(from->holder);
}

static void encode_close_file(const struct cairn_close_file_request *from, Pb__CloseRequest *to)
{
    to->inode_id = from->inode_id;
    to->lease_txid = from->lease_txid;
    to->length = from->length;
    to->content = encode_text(from->content);
}

static void encode_recover_lease(const struct cairn_recover_lease_request *from,
                                 Pb__RecoverLeaseRequest *to)
{
    to->path = encode_text(from->path);
    to->force = from->force;
}

static void encode_truncate(const struct cairn_truncate_request *from, Pb__TruncateRequest *to)
{
    to->path = encode_text(from->path);
    to->length = from->length;
    to->content = encode_text(from->content);
}

/* Snapshots */

static void encode_allow_snapshots(const struct cairn_allow_snapshots_request *from,
                                   Pb__AllowSnapshotsRequest *to)
{
    to->path = encode_text(from->path);
    to->allow = from->allow;
}

static void encode_create_snapshot(const struct cairn_create_snapshot_request *from,
                                   Pb__CreateSnapshotRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
}

static void encode_delete_snapshot(const struct cairn_delete_snapshot_request *from,
                                   Pb__DeleteSnapshotRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
}

static void encode_rename_snapshot(const struct cairn_rename_snapshot_request *from,
                                   Pb__RenameSnapshotRequest *to)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
    to->new_name = encode_text(from->new_name);
}

static void encode_restore_snapshot(const struct cairn_restore_snapshot_request *from,
                                    Pb__RestoreSnapshotRequest *to)
{
    to->path = encode_text(from->path);
}

static void encode_list_snapshots(const struct cairn_list_snapshots_request *from,
                                  Pb__ListSnapshotsRequest *to)
{
    to->path = encode_text(from->path);
    to->start_after = encode_text(from->start_after);
}

/* Scans */

static Pb__Range *encode_range(const struct cairn_range *from, struct arena *arena)
{
    if (from->min == 0 && !from->has_max)
        return NULL;

    Pb__Range *to = message_new(&pb__range__descriptor, arena);
    to->min = from->min;
    if (from->has_max) {
        to->optional_max_case = PB__RANGE__OPTIONAL_MAX_MAX;
        to->max = from->max;
    }
    return to;
}

static void encode_find(const struct cairn_find_request *from, Pb__FindRequest *to,
                        struct arena *arena)
{
    to->path = encode_text(from->path);
    to->name = encode_text(from->name);
    to->ignore_case = from->ignore_case;
    to->owner = encode_text(from->owner);
    to->group = encode_text(from->group);
    to->paths_only = from->paths_only;
    to->type = (Pb__InodeType)from->type;
    to->length = encode_range(&from->length, arena);
    to->mtime_ms = encode_range(&from->mtime_ms, arena);
    to->atime_ms = encode_range(&from->atime_ms, arena);
    to->depth = encode_range(&from->depth, arena);
}

static void encode_diff_snapshots(const struct cairn_diff_snapshots_request *from,
                                  Pb__DiffSnapshotsRequest *to)
{
    to->path = encode_text(from->path);
    to->from = encode_text(from->from);
    to->to = encode_text(from->to);
}

/* The feed */

static Pb__FeedPosition *encode_position(const struct cairn_position *from, struct arena *arena)
{
    if (from == NULL)
        return NULL;

    Pb__FeedPosition *to = message_new(&pb__feed_position__descriptor, arena);
    to->txid = from->txid;
    to->owed_txid = from->owed_txid;
    return to;
}

/* The generated enums are as large as an int. */
static void *encode_set(unsigned bits, size_t *count, struct arena *arena)
{
    int *numbers = arena_alloc(arena, (size_t)__builtin_popcount(bits) * sizeof *numbers);

    for (int number = 0; bits != 0; number++, bits >>= 1)
        if ((bits & 1) != 0)
            numbers[(*count)++] = number;
    return numbers;
}

static void encode_watch(const struct cairn_watch_request *from, Pb__WatchRequest *to,
                         struct arena *arena)
{
    to->path = encode_text(from->path);
    to->from = encode_position(from->from, arena);
    to->cluster_id = encode_text(from->cluster_id);
    to->initial = from->initial;
    to->once = from->once;
    to->details = from->details;
    to->name = encode_text(from->name);
    to->kinds = encode_set(from->kinds, &to->n_kinds, arena);
    to->fields = encode_set(from->fields, &to->n_fields, arena);
    to->skip_origin = encode_text(from->skip_origin);
}

static void encode_create_subscription(const struct cairn_create_subscription_request *from,
                                       Pb__CreateSubscriptionRequest *to, struct arena *arena)
{
    to->name = encode_text(from->name);
    to->user = encode_text(from->user);
    to->from = encode_position(from->from, arena);
    to->initial = from->initial;
}

static void encode_advance_subscription(const struct cairn_advance_subscription_request *from,
                                        Pb__AdvanceSubscriptionRequest *to, struct arena *arena)
{
    to->name = encode_text(from->name);
    to->position = encode_position(from->position, arena);
    to->restart = from->restart;
    to->path = encode_text(from->path);
}

static void encode_drop_subscription(const struct cairn_drop_subscription_request *from,
                                     Pb__DropSubscriptionRequest *to)
{
    to->name = encode_text(from->name);
}

static void encode_list_subscriptions(const struct cairn_list_subscriptions_request *from,
                                      Pb__ListSubscriptionsRequest *to)
{
    to->name = encode_text(from->name);
}

/* One node */

static void encode_node_failover(const struct cairn_node_failover_request *from,
                                 Pb__FailoverRequest *to)
{
    to->to = encode_text(from->to);
}

static void encode_node_checkpoint(const struct cairn_node_checkpoint_request *from,
                                   Pb__CheckpointRequest *to)
{
    to->min_txid = from->min_txid;
}

static void encode_node_digest(const struct cairn_node_digest_request *from, Pb__DigestRequest *to)
{
    to->txid = from->txid;
}

/* DataNodes */

static void encode_list_datanodes(const struct cairn_list_datanodes_request *from,
                                  Pb__ListDatanodesRequest *to)
{
    to->summary_only = from->summary_only;
    to->start_after = encode_text(from->start_after);
}

static void encode_decommission(const struct cairn_decommission_request *from,
                                Pb__DecommissionRequest *to)
{
    to->datanode = encode_text(from->datanode);
    to->cancel = from->cancel;
}

static void encode_agree_to_delete(const struct cairn_agree_to_delete_request *from,
                                   Pb__AgreeToDeleteRequest *to)
{
    to->withdraw = from->withdraw;
}

static void encode_check_blocks(const struct cairn_check_blocks_request *from,
                                Pb__CheckBlocksRequest *to)
{
    to->path = encode_text(from->path);
}

/* Any one operation */

static void encode_operation(Pb__Request__OperationCase operation, const void *from, void *to,
                             struct arena *arena)
{
    switch (operation) {
    case PB__REQUEST__OPERATION_MKDIR:
        encode_mkdir(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_CREATE:
        encode_create(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_SYMLINK:
        encode_symlink(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_RENAME:
        encode_rename(from, to);
        break;
    case PB__REQUEST__OPERATION_DELETE:
        encode_delete(from, to);
        break;
    case PB__REQUEST__OPERATION_SET_ATTRIBUTES:
        encode_set_attributes(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_STAT:
        encode_stat(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_LIST:
        encode_list(from, to);
        break;
    case PB__REQUEST__OPERATION_UNDELETE:
        encode_undelete(from, to);
        break;
    case PB__REQUEST__OPERATION_LIST_DELETED:
        encode_list_deleted(from, to);
        break;
    case PB__REQUEST__OPERATION_USAGE:
        encode_usage(from, to);
        break;
    case PB__REQUEST__OPERATION_SET_QUOTA:
        encode_set_quota(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_SET_ACL:
        encode_set_acl(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_GET_ACL:
        encode_get_acl(from, to);
        break;
    case PB__REQUEST__OPERATION_SET_XATTR:
        encode_set_xattr(from, to);
        break;
    case PB__REQUEST__OPERATION_REMOVE_XATTR:
        encode_remove_xattr(from, to);
        break;
    case PB__REQUEST__OPERATION_GET_XATTRS:
        encode_get_xattrs(from, to);
        break;
    case PB__REQUEST__OPERATION_APPEND:
        encode_append(from, to);
        break;
    case PB__REQUEST__OPERATION_RENEW_LEASE:
        encode_renew_lease(from, to);
        break;
    case PB__REQUEST__OPERATION_CLOSE:
        encode_close_file(from, to);
        break;
    case PB__REQUEST__OPERATION_RECOVER_LEASE:
        encode_recover_lease(from, to);
        break;
    case PB__REQUEST__OPERATION_TRUNCATE:
        encode_truncate(from, to);
        break;
    case PB__REQUEST__OPERATION_ALLOW_SNAPSHOTS:
        encode_allow_snapshots(from, to);
        break;
    case PB__REQUEST__OPERATION_CREATE_SNAPSHOT:
        encode_create_snapshot(from, to);
        break;
    case PB__REQUEST__OPERATION_DELETE_SNAPSHOT:
        encode_delete_snapshot(from, to);
        break;
    case PB__REQUEST__OPERATION_RENAME_SNAPSHOT:
        encode_rename_snapshot(from, to);
        break;
    case PB__REQUEST__OPERATION_RESTORE_SNAPSHOT:
        encode_restore_snapshot(from, to);
        break;
    case PB__REQUEST__OPERATION_LIST_SNAPSHOTS:
        encode_list_snapshots(from, to);
        break;
    case PB__REQUEST__OPERATION_FIND:
        encode_find(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_DIFF_SNAPSHOTS:
        encode_diff_snapshots(from, to);
        break;
    case PB__REQUEST__OPERATION_WATCH:
        encode_watch(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_CREATE_SUBSCRIPTION:
        encode_create_subscription(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_ADVANCE_SUBSCRIPTION:
        encode_advance_subscription(from, to, arena);
        break;
    case PB__REQUEST__OPERATION_DROP_SUBSCRIPTION:
        encode_drop_subscription(from, to);
        break;
    case PB__REQUEST__OPERATION_LIST_SUBSCRIPTIONS:
        encode_list_subscriptions(from, to);
        break;
    case PB__REQUEST__OPERATION_FAILOVER:
        encode_node_failover(from, to);
        break;
    case PB__REQUEST__OPERATION_CHECKPOINT:
        encode_node_checkpoint(from, to);
        break;
    case PB__REQUEST__OPERATION_DIGEST:
        encode_node_digest(from, to);
        break;
    case PB__REQUEST__OPERATION_LIST_DATANODES:
        encode_list_datanodes(from, to);
        break;
    case PB__REQUEST__OPERATION_DECOMMISSION:
        encode_decommission(from, to);
        break;
    case PB__REQUEST__OPERATION_AGREE_TO_DELETE:
        encode_agree_to_delete(from, to);
        break;
    case PB__REQUEST__OPERATION_CHECK_BLOCKS:
        encode_check_blocks(from, to);
        break;
    default:
        CHECK(((ProtobufCMessage *)to)->descriptor->n_fields == 0);
    }
}

static void *new_body(Pb__Request__OperationCase operation, struct arena *arena)
{
    return message_new(method_request_type(method_of(operation)), arena);
}

/* Transactions */

static const Pb__Request__OperationCase step_operations[] = {
    [CAIRN_STEP_MKDIR] = PB__REQUEST__OPERATION_MKDIR,
    [CAIRN_STEP_CREATE] = PB__REQUEST__OPERATION_CREATE,
    [CAIRN_STEP_SYMLINK] = PB__REQUEST__OPERATION_SYMLINK,
    [CAIRN_STEP_RENAME] = PB__REQUEST__OPERATION_RENAME,
    [CAIRN_STEP_DELETE] = PB__REQUEST__OPERATION_DELETE,
    [CAIRN_STEP_SET_ATTRIBUTES] = PB__REQUEST__OPERATION_SET_ATTRIBUTES,
    [CAIRN_STEP_SET_ACL] = PB__REQUEST__OPERATION_SET_ACL,
    [CAIRN_STEP_SET_XATTR] = PB__REQUEST__OPERATION_SET_XATTR,
    [CAIRN_STEP_REMOVE_XATTR] = PB__REQUEST__OPERATION_REMOVE_XATTR,
    [CAIRN_STEP_SET_QUOTA] = PB__REQUEST__OPERATION_SET_QUOTA,
    [CAIRN_STEP_CLOSE_FILE] = PB__REQUEST__OPERATION_CLOSE,
    [CAIRN_STEP_TRUNCATE] = PB__REQUEST__OPERATION_TRUNCATE,
    [CAIRN_STEP_UNDELETE] = PB__REQUEST__OPERATION_UNDELETE,
};

/* A step of no known kind is left empty, for the node to refuse by its number. */
static Pb__Step *encode_step(const struct cairn_step *from, struct arena *arena)
{
    Pb__Step *to = message_new(&pb__step__descriptor, arena);

    if (from->kind == CAIRN_STEP_CONDITION) {
        to->operation_case = PB__STEP__OPERATION_CONDITION;
        to->condition = message_new(&pb__condition__descriptor, arena);
        to->condition->path = encode_text(from->condition.path);
        to->condition->test = (Pb__Condition__Test)from->condition.test;
        to->condition->txid = from->condition.txid;
    } else if (from->kind > CAIRN_STEP_CONDITION && from->kind < COUNT_OF(step_operations)) {
        Pb__Request__OperationCase operation = step_operations[from->kind];

        /* The members of a union share their place, so any of them serves. */
        to->operation_case = (Pb__Step__OperationCase)operation;
        to->mkdir = new_body(operation, arena);
        encode_operation(operation, &from->mkdir, to->mkdir, arena);
    }
    return to;
}

static void encode_transact(const struct cairn_transact_request *from, Pb__TransactRequest *to,
                            struct arena *arena)
{
    to->n_steps = from->count;
    to->steps = arena_alloc(arena, from->count * sizeof(Pb__Step *));
    for (size_t i = 0; i < from->count; i++)
        to->steps[i] = encode_step(&from->steps[i], arena);
}

ProtobufCMessage *request_encode(Pb__Request__OperationCase operation, const void *request,
                                 struct arena *arena)
{
    void *body = new_body(operation, arena);

    if (operation == PB__REQUEST__OPERATION_TRANSACT)
        encode_transact(request, body, arena);
    else
        encode_operation(operation, request, body, arena);
    return body;
}
