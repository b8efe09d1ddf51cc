#include "server/webhdfs/requests.h"

#include "base/text.h"
#include "blocks.pb-c.h"
#include "features.pb-c.h"
#include "files.pb-c.h"
#include "snapshots.pb-c.h"

#define DEFAULT_MODE 0755
#define UNCHANGED_QUOTA INT64_MAX

static ProtobufCBinaryData path_of(const struct exchange *exchange)
{
    return to_pb(exchange->query.path);
}

static ProtobufCBinaryData required(struct exchange *exchange, const char *name)
{
    return to_pb(query_required(&exchange->query, name));
}

/* For a string that is optional in the schema. Returns whether it is there. */
static bool optional(struct exchange *exchange, const char *name, ProtobufCBinaryData *field)
{
    *field = to_pb(query_text(&exchange->query, name));
    return field->len > 0;
}

static ProtobufCBinaryData destination_of(struct exchange *exchange)
{
    struct bytes path = query_required(&exchange->query, "destination");

    if (!bytes_start_with(path, bytes_of_string("/")))
        query_refuse(&exchange->query, "destination", path, "an absolute path");
    return to_pb(path);
}

/* NULL if it is not given, and the fallback is negative. */
static Hadoop__Permission *mode_of(struct exchange *exchange, const char *name, int fallback)
{
    Hadoop__Permission *permission = NEW_MESSAGE(exchange, permission);
    int mode = query_mode(&exchange->query, name, fallback);

    permission->mode = (uint32_t)mode;
    return mode >= 0 ? permission : NULL;
}

/* Reading */

const void *ask_nothing(struct exchange *exchange)
{
    return NEW_MESSAGE(exchange, empty);
}

const void *ask_for_path(struct exchange *exchange, struct bytes path)
{
    Hadoop__PathRequest *request = NEW_MESSAGE(exchange, path_request);

    request->path = to_pb(path);
    return request;
}

const void *ask_path(struct exchange *exchange)
{
    return ask_for_path(exchange, exchange->query.path);
}

const void *ask_for_page(struct exchange *exchange, struct bytes path, struct bytes start_after)
{
    Hadoop__GetListingRequest *request = NEW_MESSAGE(exchange, get_listing_request);

    request->path = to_pb(path);
    request->start_after = to_pb(start_after);
    return request;
}

const void *ask_listing(struct exchange *exchange)
{
    return ask_for_page(exchange, exchange->query.path, query_text(&exchange->query, "startafter"));
}

const void *ask_for_blocks(struct exchange *exchange, int64_t offset, int64_t length)
{
    Hadoop__LocationsRequest *request = NEW_MESSAGE(exchange, locations_request);

    request->path = path_of(exchange);
    request->offset = offset;
    request->length = length;
    return request;
}

const void *ask_blocks(struct exchange *exchange)
{
    int64_t offset = query_number(&exchange->query, "offset", 0, INT64_MAX, 0);

    return ask_for_blocks(exchange, offset,
                          query_number(&exchange->query, "length", 0, INT64_MAX, INT64_MAX));
}

/* Names */

const void *ask_mkdirs(struct exchange *exchange)
{
    Hadoop__MkdirsRequest *request = NEW_MESSAGE(exchange, mkdirs_request);

    request->path = path_of(exchange);
    request->masked = mode_of(exchange, "permission", DEFAULT_MODE);
    request->unmasked = mode_of(exchange, "unmaskedpermission", -1);
    request->parents = true;
    return request;
}

const void *ask_symlink(struct exchange *exchange)
{
    Hadoop__CreateSymlinkRequest *request = NEW_MESSAGE(exchange, create_symlink_request);

    request->path = path_of(exchange);
    request->target = destination_of(exchange);
    request->parents = query_boolean(&exchange->query, "createparent", true);
    return request;
}

const void *ask_rename(struct exchange *exchange)
{
    enum {
        OVERWRITE = 1,
        TO_TRASH = 2
    };
    static const char *const words[] = {"OVERWRITE", "TO_TRASH", "NONE", NULL};
    Hadoop__RenameRequest *request = NEW_MESSAGE(exchange, rename_request);
    unsigned options = query_choices(&exchange->query, "renameoptions", words);

    request->source = path_of(exchange);
    request->destination = destination_of(exchange);
    request->has_overwrite = request->overwrite = (options & OVERWRITE) != 0;
    request->has_to_trash = request->to_trash = (options & TO_TRASH) != 0;
    return request;
}

const void *ask_delete(struct exchange *exchange)
{
    Hadoop__DeleteRequest *request = NEW_MESSAGE(exchange, delete_request);

    request->path = path_of(exchange);
    request->recursive = query_boolean(&exchange->query, "recursive", false);
    return request;
}

/* Blocks */

const void *ask_concat(struct exchange *exchange)
{
    Hadoop__ConcatRequest *request = NEW_MESSAGE(exchange, concat_request);
    struct bytes rest = query_required(&exchange->query, "sources");

    request->path = path_of(exchange);
    request->sources =
        arena_alloc(&exchange->arena, count_items(rest, ',') * sizeof *request->sources);
    while (rest.size > 0)
        request->sources[request->n_sources++] = to_pb(text_take_item(&rest, ','));
    return request;
}

const void *ask_truncate(struct exchange *exchange)
{
    Hadoop__TruncateRequest *request = NEW_MESSAGE(exchange, truncate_request);
    int64_t length = query_number(&exchange->query, "newlength", 0, INT64_MAX, -1);

    if (length < 0)
        query_refuse(&exchange->query, "newlength", query_required(&exchange->query, "newlength"),
                     "a number");
    request->path = path_of(exchange);
    request->length = length;
    return request;
}

const void *ask_replication(struct exchange *exchange)
{
    Hadoop__SetReplicationRequest *request = NEW_MESSAGE(exchange, set_replication_request);

    request->path = path_of(exchange);
    request->replication =
        (uint32_t)query_number(&exchange->query, "replication", 1, INT16_MAX,
                               (int64_t)exchange->request->config->hadoop.replication);
    return request;
}

/* Attributes */

const void *ask_owner(struct exchange *exchange)
{
    Hadoop__SetOwnerRequest *request = NEW_MESSAGE(exchange, set_owner_request);

    request->path = path_of(exchange);
    request->has_owner = optional(exchange, "owner", &request->owner);
    request->has_group = optional(exchange, "group", &request->group);
    if (!request->has_owner && !request->has_group)
        exchange_throw(exchange, ILLEGAL_ARGUMENT_EXCEPTION, "give an owner, a group or both");
    return request;
}

const void *ask_permission(struct exchange *exchange)
{
    Hadoop__SetPermissionRequest *request = NEW_MESSAGE(exchange, set_permission_request);

    request->path = path_of(exchange);
    request->permission = mode_of(exchange, "permission", DEFAULT_MODE);
    return request;
}

const void *ask_times(struct exchange *exchange)
{
    Hadoop__SetTimesRequest *request = NEW_MESSAGE(exchange, set_times_request);

    request->path = path_of(exchange);
    request->mtime_ms = query_number(&exchange->query, "modificationtime", -1, INT64_MAX, -1);
    request->atime_ms = query_number(&exchange->query, "accesstime", -1, INT64_MAX, -1);
    return request;
}

static Hadoop__SetQuotaRequest *new_quota_request(struct exchange *exchange)
{
    Hadoop__SetQuotaRequest *request = NEW_MESSAGE(exchange, set_quota_request);

    request->path = path_of(exchange);
    request->max_names = UNCHANGED_QUOTA;
    request->max_bytes =
        query_number(&exchange->query, "storagespacequota", -1, INT64_MAX, UNCHANGED_QUOTA);
    return request;
}

const void *ask_quota(struct exchange *exchange)
{
    Hadoop__SetQuotaRequest *request = new_quota_request(exchange);

    request->max_names =
        query_number(&exchange->query, "namespacequota", -1, INT64_MAX, UNCHANGED_QUOTA);
    return request;
}

const void *ask_quota_by_type(struct exchange *exchange)
{
    static const char *const types[] = {"DISK",     "SSD",    "ARCHIVE", "RAM_DISK",
                                        "PROVIDED", "NVDIMM", NULL};
    Hadoop__SetQuotaRequest *request = new_quota_request(exchange);

    (void)required(exchange, "storagetype");
    request->has_storage_type = true;
    request->storage_type =
        HADOOP__STORAGE_TYPE__DISK + query_choice(&exchange->query, "storagetype", types, 0);
    return request;
}

const void *ask_storage_policy(struct exchange *exchange)
{
    Hadoop__SetStoragePolicyRequest *request = NEW_MESSAGE(exchange, set_storage_policy_request);

    request->path = path_of(exchange);
    request->name = required(exchange, "storagepolicy");
    return request;
}

/* Snapshots */

static Hadoop__SnapshotRequest *new_snapshot_request(struct exchange *exchange, const char *name)
{
    Hadoop__SnapshotRequest *request = NEW_MESSAGE(exchange, snapshot_request);

    request->path = path_of(exchange);
    request->has_name = optional(exchange, name, &request->name);
    return request;
}

const void *ask_new_snapshot(struct exchange *exchange)
{
    return new_snapshot_request(exchange, "snapshotname");
}

const void *ask_snapshot(struct exchange *exchange)
{
    (void)required(exchange, "snapshotname");
    return new_snapshot_request(exchange, "snapshotname");
}

const void *ask_snapshot_rename(struct exchange *exchange)
{
    Hadoop__SnapshotRequest *request = new_snapshot_request(exchange, "oldsnapshotname");

    (void)required(exchange, "oldsnapshotname");
    request->has_new_name = true;
    request->new_name = required(exchange, "snapshotname");
    return request;
}

const void *ask_snapshot_diff(struct exchange *exchange)
{
    Hadoop__SnapshotDiffRequest *request = NEW_MESSAGE(exchange, snapshot_diff_request);

    request->path = path_of(exchange);
    request->from = to_pb(query_text(&exchange->query, "oldsnapshotname"));
    request->to = to_pb(query_text(&exchange->query, "snapshotname"));
    return request;
}
