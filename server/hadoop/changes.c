/* ClientProtocol: making, moving and deleting names, and setting attributes and quotas. */
#include "base/text.h"
#include "files.pb-c.h"
#include "server/hadoop/rows.h"

#define QUOTA_CLEARED (-1)
#define QUOTA_KEPT INT64_MAX

static int check_not_reserved(struct hadoop_call *call, ProtobufCBinaryData path)
{
    return hadoop_names_reserved(path) ? hadoop_throw_reserved(call, INVALID_PATH_EXCEPTION, path)
                                       : 0;
}

static int make_directory(struct hadoop_call *call)
{
    const Hadoop__MkdirsRequest *request = call->request;

    TRY(hadoop_check_new_path(call, request->path));
    Pb__MkdirRequest *mkdir = hadoop_prepare(call, PB__REQUEST__OPERATION_MKDIR);
    mkdir->path = request->path;
    mkdir->parents = request->parents;
    mkdir->attributes = hadoop_new_attributes(call, request->masked, request->unmasked);
    return HADOOP_ASK;
}

static int make_symlink(struct hadoop_call *call)
{
    const Hadoop__CreateSymlinkRequest *request = call->request;

    TRY(hadoop_check_new_path(call, request->path));
    if (hadoop_is_within_reserved(request->target))
        return hadoop_throw_reserved(call, INVALID_PATH_EXCEPTION, request->target);
    Pb__SymlinkRequest *symlink = hadoop_prepare(call, PB__REQUEST__OPERATION_SYMLINK);
    symlink->path = request->path;
    symlink->target = request->target;
    symlink->parents = request->parents;
    return HADOOP_ASK;
}

static int refuse_symlink(struct hadoop_call *call, const Pb__Error *error)
{
    if (error->code == PB__CODE__EXISTS)
        return hadoop_throw_error_as(call, IO_EXCEPTION, error);
    if (error->reason == PB__REASON__FILE_AS_PARENT)
        return hadoop_throw_error_as(call, ACCESS_CONTROL_EXCEPTION, error);
    if (error_is_plain(error, PB__CODE__INVALID_ARGUMENT))
        return hadoop_throw_error_as(call, INVALID_PATH_EXCEPTION, error);
    return hadoop_throw_error(call, error);
}

/* Renames */

static int ask_rename(struct hadoop_call *call, bool into_directory)
{
    const Hadoop__RenameRequest *request = call->request;

    TRY(hadoop_check_new_path(call, request->destination));
    Pb__RenameRequest *rename = hadoop_prepare(call, PB__REQUEST__OPERATION_RENAME);
    rename->source = request->source;
    rename->destination = request->destination;
    rename->into_directory = into_directory;
    rename->overwrite = !into_directory && request->overwrite;
    rename->as_delete = !into_directory && request->to_trash;
    rename->as_hdfs = true;
    return HADOOP_ASK;
}

static int rename_into(struct hadoop_call *call)
{
    return ask_rename(call, true);
}

static int rename_exactly(struct hadoop_call *call)
{
    return ask_rename(call, false);
}

/* The two paths do not go together: they differ in type, or one is the root or holds the other. */
static bool is_mismatch(const Pb__Error *error)
{
    return error_is_plain(error, PB__CODE__INVALID_ARGUMENT) ||
           error_is_plain(error, PB__CODE__NOT_DIRECTORY) ||
           error->code == PB__CODE__IS_DIRECTORY || error->code == PB__CODE__NOT_EMPTY;
}

static int refuse_rename_exactly(struct hadoop_call *call, const Pb__Error *error)
{
    if (error->reason == PB__REASON__RESERVED_NAME)
        TRY(check_not_reserved(call, ((const Hadoop__RenameRequest *)call->request)->destination));
    return is_mismatch(error) ? hadoop_throw_error_as(call, IO_EXCEPTION, error)
                              : hadoop_throw_error(call, error);
}

/* The response is false to begin with. */
static int refuse_rename_into(struct hadoop_call *call, const Pb__Error *error)
{
    if (is_mismatch(error) || error->code == PB__CODE__NOT_FOUND || error->code == PB__CODE__EXISTS)
        return HADOOP_ANSWERED;
    return refuse_rename_exactly(call, error);
}

static int delete_path(struct hadoop_call *call)
{
    const Hadoop__DeleteRequest *request = call->request;

    TRY(check_not_reserved(call, request->path));
    Pb__DeleteRequest *delete = hadoop_prepare(call, PB__REQUEST__OPERATION_DELETE);
    delete->path = request->path;
    delete->recursive = request->recursive;
    return HADOOP_ASK;
}

/* It is false for what is missing, and for the root. */
static int refuse_delete(struct hadoop_call *call, const Pb__Error *error)
{
    if (error->code == PB__CODE__NOT_FOUND || error->code == PB__CODE__INVALID_ARGUMENT)
        return HADOOP_ANSWERED;
    return hadoop_throw_error(call, error);
}

/* Attributes */

/* The caller needs to own the inode or else to have w on it, even to set nothing. */
static Pb__Attributes *prepare_attributes(struct hadoop_call *call, ProtobufCBinaryData path,
                                          bool as_owner)
{
    Pb__SetAttributesRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_ATTRIBUTES);

    set->path = path;
    set->as_owner = as_owner;
    set->as_writer = !as_owner;
    return set->attributes = hadoop_new(call, &pb__attributes__descriptor);
}

static int set_permission(struct hadoop_call *call)
{
    const Hadoop__SetPermissionRequest *request = call->request;

    TRY(check_not_reserved(call, request->path));
    Pb__Attributes *attributes = prepare_attributes(call, request->path, true);
    attributes->optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
    attributes->mode = hadoop_permission(call, request->permission->mode)->mode;
    return HADOOP_ASK;
}

static int set_owner(struct hadoop_call *call)
{
    const Hadoop__SetOwnerRequest *request = call->request;

    TRY(check_not_reserved(call, request->path));
    Pb__Attributes *attributes = prepare_attributes(call, request->path, true);
    attributes->owner = request->owner;
    attributes->group = request->group;
    return HADOOP_ASK;
}

static int set_times(struct hadoop_call *call)
{
    const Hadoop__SetTimesRequest *request = call->request;
    Pb__Attributes *attributes = prepare_attributes(call, request->path, false);

    if (request->mtime_ms >= 0) {
        attributes->optional_mtime_case = PB__ATTRIBUTES__OPTIONAL_MTIME_MTIME_MS;
        attributes->mtime_ms = (uint64_t)request->mtime_ms;
    }
    if (request->atime_ms >= 0) {
        attributes->optional_atime_case = PB__ATTRIBUTES__OPTIONAL_ATIME_ATIME_MS;
        attributes->atime_ms = (uint64_t)request->atime_ms;
    }
    return HADOOP_ASK;
}

/* Quotas */

static bool is_limit(int64_t value)
{
    return value != QUOTA_CLEARED && value != QUOTA_KEPT;
}

static int set_quota(struct hadoop_call *call)
{
    const Hadoop__SetQuotaRequest *request = call->request;

    if (request->has_storage_type && is_limit(request->max_bytes))
        return hadoop_refuse_feature(call, "quotas by storage type");
    Pb__SetQuotaRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_QUOTA);
    set->path = request->path;
    if (request->has_storage_type)
        return HADOOP_ASK;
    set->quota = hadoop_new(call, &pb__quota__descriptor);
    set->clear_names = request->max_names == QUOTA_CLEARED;
    set->clear_bytes = request->max_bytes == QUOTA_CLEARED;
    if (is_limit(request->max_names)) {
        set->quota->optional_names_case = PB__QUOTA__OPTIONAL_NAMES_NAMES;
        set->quota->names = (uint64_t)request->max_names;
    }
    if (is_limit(request->max_bytes)) {
        set->quota->optional_bytes_case = PB__QUOTA__OPTIONAL_BYTES_BYTES;
        set->quota->bytes = (uint64_t)request->max_bytes;
    }
    return HADOOP_ASK;
}

static int refuse_quota(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__INVALID_ARGUMENT
               ? hadoop_throw_error_as(call, ILLEGAL_ARGUMENT_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

static const struct hadoop_method rows[] = {
    {"mkdirs", HADOOP_TYPES(mkdirs_request, verdict), .begin = make_directory,
     .answer = hadoop_answer_true},
    {"createSymlink", HADOOP_TYPES(create_symlink_request, empty), .begin = make_symlink,
     .refuse = refuse_symlink, .is_at_most_once = true},
    {"rename", HADOOP_TYPES(rename_request, verdict), .begin = rename_into,
     .answer = hadoop_answer_true, .refuse = refuse_rename_into, .is_at_most_once = true},
    {"rename2", HADOOP_TYPES(rename_request, empty), .begin = rename_exactly,
     .refuse = refuse_rename_exactly, .is_at_most_once = true},
    {"delete", HADOOP_TYPES(delete_request, verdict), .begin = delete_path,
     .answer = hadoop_answer_true, .refuse = refuse_delete, .is_at_most_once = true},
    {"setPermission", HADOOP_TYPES(set_permission_request, empty), .begin = set_permission},
    {"setOwner", HADOOP_TYPES(set_owner_request, empty), .begin = set_owner},
    {"setTimes", HADOOP_TYPES(set_times_request, empty), .begin = set_times},
    {"setQuota", HADOOP_TYPES(set_quota_request, empty), .begin = set_quota,
     .refuse = refuse_quota},
};

const struct hadoop_table hadoop_changes_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
