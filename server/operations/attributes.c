/* Setting an inode's attributes, and a directory's settings. */
#include "base/text.h"
#include "proto/message.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

int plan_set_attributes(struct call *call)
{
    static const Pb__Attributes none = PB__ATTRIBUTES__INIT;
    const Pb__SetAttributesRequest *request = call->request->set_attributes;
    const Pb__Attributes *attributes = request->attributes != NULL ? request->attributes : &none;
    struct walk walk;

    TRY(call_find(call, request->path, &walk));
    struct inode inode = plan_last_inode(call, &walk);
    struct access access = access_get(call->view, inode.access_id);

    bool sets_access = attributes->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET ||
                       attributes->owner.len > 0 || attributes->group.len > 0;
    bool sets_times = attributes->optional_mtime_case != PB__ATTRIBUTES__OPTIONAL_MTIME__NOT_SET ||
                      attributes->optional_atime_case != PB__ATTRIBUTES__OPTIONAL_ATIME__NOT_SET;
    if (sets_access || request->as_owner)
        TRY(call_require_owner(call, &walk));
    if (sets_times || request->as_writer)
        TRY(call_require(call, &walk, MAY_WRITE));
    TRY(plan_attributes(call, attributes, &inode, &access));
    if (attributes->group.len > 0)
        TRY(plan_require_member(call, from_pb(attributes->group)));
    if (sets_access || sets_times)
        plan_update_last(call, &walk, &inode, &access, NULL);
    return call_written(call, inode.id);
}

static int find_settings(struct call *call, ProtobufCBinaryData path, const char *deed,
                         struct walk *walk, Edit__Settings *settings)
{
    TRY(call_require_superuser(call, deed));
    TRY(call_find_directory(call, path, walk));
    *settings = plan_last_settings(call, walk);
    return 0;
}

static int change_settings(struct call *call, const struct walk *walk, Edit__Settings *settings)
{
    plan_change_settings(call, walk, settings);
    return call_written(call, walk_last(walk)->inode.id);
}

struct limit {
    const char *name;
    uint64_t least;
    bool is_given, is_cleared;
    uint64_t value;
};

static int set_limit(struct limit limit, uint64_t *max, struct cairn_error *err)
{
    if (limit.is_given && limit.is_cleared)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the quota on %s is both given and cleared",
                         limit.name);
    if (limit.is_given && (limit.value < limit.least || limit.value > INT64_MAX))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a quota on %s must be from %d to 2^63 - 1",
                         limit.name, (int)limit.least);
    if (limit.is_given || limit.is_cleared)
        *max = limit.is_given ? limit.value + 1 : 0;
    return 0;
}

int plan_set_quota(struct call *call)
{
    const Pb__SetQuotaRequest *request = call->request->set_quota;
    Pb__Quota quota = PB__QUOTA__INIT;
    Edit__Settings settings;
    struct walk walk;

    if (request->quota != NULL)
        quota = *request->quota;
    struct limit names = {"names", 1,
                          quota.optional_names_case != PB__QUOTA__OPTIONAL_NAMES__NOT_SET,
                          request->clear_names, quota.names};
    struct limit bytes = {"bytes", 0,
                          quota.optional_bytes_case != PB__QUOTA__OPTIONAL_BYTES__NOT_SET,
                          request->clear_bytes, quota.bytes};
    TRY(find_settings(call, request->path, "set a quota", &walk, &settings));
    TRY(set_limit(names, &settings.max_names, call->err));
    TRY(set_limit(bytes, &settings.max_bytes, call->err));
    return change_settings(call, &walk, &settings);
}

static int check_hdfs_rules(struct call *call, const struct walk *walk, bool allow)
{
    struct directory directory = call_directory(call, walk->sight, walk_last(walk)->inode.id);
    size_t ancestors = walk->count - 1;

    if (!allow && directory.snapshots > 0)
        return error_set(call->err, CAIRN_HAS_SNAPSHOTS, "%s has snapshots; delete them first",
                         QUOTED(path_shown(walk->path)));
    if (allow && (directory.below.snapshottable > 0 ||
                  plan_find_snapshottable(call, walk, ancestors) < ancestors))
        return error_set_because(call->err, CAIRN_WRONG_STATE, CAIRN_SNAPSHOT_RULE,
                                 "snapshots are allowed above or below %s, and may not nest",
                                 QUOTED(path_shown(walk->path)));
    return 0;
}

int plan_allow_snapshots(struct call *call)
{
    const Pb__AllowSnapshotsRequest *request = call->request->allow_snapshots;
    Edit__Settings settings;
    struct walk walk;

    TRY(find_settings(call, request->path, "allow snapshots", &walk, &settings));
    if (request->as_hdfs)
        TRY(check_hdfs_rules(call, &walk, request->allow));
    settings.allows_snapshots = request->allow;
    return change_settings(call, &walk, &settings);
}
