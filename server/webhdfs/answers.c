#include "server/webhdfs/answers.h"

#include <stdarg.h>
#include <stdlib.h>

#include "admin.pb-c.h"
#include "features.pb-c.h"
#include "files.pb-c.h"
#include "fleet.pb-c.h"
#include "snapshots.pb-c.h"

json_t *format_json(const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    CHECK(vasprintf(&text, format, args) >= 0);
    va_end(args);
    json_t *json = text_json(bytes_of_string(text));
    free(text);
    return json;
}

json_t *pb_json(ProtobufCBinaryData text)
{
    return text_json(from_pb(text));
}

/* Over RPC a higher bit says that there is an ACL. */
json_t *mode_json(const Hadoop__Permission *permission)
{
    return json_sprintf("%o", permission->mode & MAX_MODE);
}

static const char *enum_name(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);

    return value != NULL ? value->name : "UNKNOWN";
}

json_t *storage_types_json(const Hadoop__StorageType *types, size_t count)
{
    json_t *names = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            names, json_string(enum_name(&hadoop__storage_type__descriptor, (int)types[i])));
    return names;
}

static json_t *true_or_absent(bool is_true)
{
    return is_true ? json_true() : NULL;
}

/* Files */

json_t *status_json(const Hadoop__FileStatus *status)
{
    /* clang-format off */
    return json_pack("{sI so* sI si sI so sI sI so so so si so* si so* ss}",
        "accessTime", (json_int_t)status->atime_ms,
        "aclBit", true_or_absent(status->flags & HADOOP__FILE_STATUS__FLAG__HAS_ACL),
        "blockSize", (json_int_t)status->block_size,
        "childrenNum", status->children,
        "fileId", (json_int_t)status->id,
        "group", pb_json(status->group),
        "length", (json_int_t)status->length,
        "modificationTime", (json_int_t)status->mtime_ms,
        "owner", pb_json(status->owner),
        "pathSuffix", pb_json(status->name),
        "permission", mode_json(status->permission),
        "replication", (int)status->replication,
        "snapshotEnabled", true_or_absent(status->flags & HADOOP__FILE_STATUS__FLAG__ALLOWS_SNAPSHOTS),
        "storagePolicy", 0,
        "symlink", status->has_target ? pb_json(status->target) : NULL,
        "type", enum_name(&hadoop__file_status__type__descriptor, (int)status->type));
    /* clang-format on */
}

const Hadoop__FileStatus *existing_status(struct exchange *exchange, const void *response)
{
    const Hadoop__StatusResponse *found = response;

    if (found != NULL && found->status != NULL)
        return found->status;
    return exchange_throw_missing(exchange);
}

json_t *show_status(struct exchange *exchange, const void *response)
{
    const Hadoop__FileStatus *status = existing_status(exchange, response);

    return status != NULL ? json_pack("{so}", "FileStatus", status_json(status)) : NULL;
}

json_t *show_boolean(struct exchange *exchange, const void *response)
{
    (void)exchange;
    return json_pack("{sb}", "boolean", ((const Hadoop__Verdict *)response)->result);
}

json_t *show_path(struct exchange *exchange, const void *response)
{
    (void)exchange;
    return json_pack("{so}", "Path", pb_json(((const Hadoop__PathResponse *)response)->path));
}

json_t *show_content_summary(struct exchange *exchange, const void *response)
{
    const Hadoop__ContentSummaryResponse__Summary *summary =
        ((const Hadoop__ContentSummaryResponse *)response)->summary;

    (void)exchange;
    /* clang-format off */
    return json_pack("{s{sI so sI sI sI si si si si sI sI s{}}}", "ContentSummary",
        "directoryCount", (json_int_t)summary->directories,
        "ecPolicy", pb_json(summary->erasure_coding_policy),
        "fileCount", (json_int_t)summary->files,
        "length", (json_int_t)summary->length,
        "quota", (json_int_t)summary->max_names,
        "snapshotDirectoryCount", 0, /* What only snapshots hold is counted nowhere. */
        "snapshotFileCount", 0,
        "snapshotLength", 0,
        "snapshotSpaceConsumed", 0,
        "spaceConsumed", (json_int_t)summary->space,
        "spaceQuota", (json_int_t)summary->max_bytes,
        "typeQuota");
    /* clang-format on */
}

json_t *show_quota_usage(struct exchange *exchange, const void *response)
{
    const Hadoop__QuotaUsageResponse__Usage *usage =
        ((const Hadoop__QuotaUsageResponse *)response)->usage;

    (void)exchange;
    /* clang-format off */
    return json_pack("{s{sI sI sI sI s{}}}", "QuotaUsage",
        "fileAndDirectoryCount", (json_int_t)usage->names,
        "quota", (json_int_t)usage->max_names,
        "spaceConsumed", (json_int_t)usage->space,
        "spaceQuota", (json_int_t)usage->max_bytes,
        "typeQuota");
    /* clang-format on */
}

/* The cluster */

json_t *show_server_defaults(struct exchange *exchange, const void *response)
{
    const Hadoop__ServerDefaults *defaults =
        ((const Hadoop__ServerDefaultsResponse *)response)->defaults;

    (void)exchange;
    /* clang-format off */
    return json_pack("{s{sI si si si sb si so si sI si}}", "FsServerDefaults",
        "blockSize", (json_int_t)defaults->block_size,
        "bytesPerChecksum", (int)defaults->bytes_per_checksum,
        "checksumType", (int)defaults->checksum,
        "defaultStoragePolicyId", (int)defaults->storage_policy,
        "encryptDataTransfer", false,
        "fileBufferSize", (int)defaults->buffer_size,
        "keyProviderUri", pb_json(defaults->key_provider),
        "replication", (int)defaults->replication,
        "trashInterval", (json_int_t)defaults->trash_minutes,
        "writePacketSize", (int)defaults->packet_size);
    /* clang-format on */
}

json_t *show_space(struct exchange *exchange, const void *response)
{
    const Hadoop__FsStatsResponse *stats = response;

    (void)exchange;
    return json_pack("{s{sI sI sI}}", "FsStatus", "capacity", (json_int_t)stats->capacity_bytes,
                     "remaining", (json_int_t)stats->remaining_bytes, "used",
                     (json_int_t)stats->used_bytes);
}

static json_t *policy_json(const Hadoop__StoragePolicy *policy)
{
    /* clang-format off */
    return json_pack("{sb s[] si so s[] so}",
        "copyOnCreateFile", false,
        "creationFallbacks",
        "id", (int)policy->id,
        "name", pb_json(policy->name),
        "replicationFallbacks",
        "storageTypes", storage_types_json(policy->types->types, policy->types->n_types));
    /* clang-format on */
}

json_t *show_storage_policy(struct exchange *exchange, const void *response)
{
    const Hadoop__StoragePolicyResponse *list = response;

    (void)exchange;
    CHECK(list->n_policies == 1);
    return json_pack("{so}", "BlockStoragePolicy", policy_json(list->policies[0]));
}

json_t *show_storage_policies(struct exchange *exchange, const void *response)
{
    const Hadoop__StoragePolicyResponse *list = response;
    json_t *policies = json_array();

    (void)exchange;
    for (size_t i = 0; i < list->n_policies; i++)
        json_array_append_new(policies, policy_json(list->policies[i]));
    return json_pack("{s{so}}", "BlockStoragePolicies", "BlockStoragePolicy", policies);
}

/* Snapshots */

json_t *show_snapshottable(struct exchange *exchange, const void *response)
{
    const Hadoop__SnapshottableResponse__Directories *list =
        ((const Hadoop__SnapshottableResponse *)response)->list;
    size_t count = list != NULL ? list->n_directories : 0;
    json_t *directories = count > 0 ? json_array() : json_null();

    (void)exchange;
    for (size_t i = 0; i < count; i++) {
        const Hadoop__SnapshottableResponse__Directory *directory = list->directories[i];
        json_t *status = status_json(directory->status);

        json_object_del(status, "snapshotEnabled");
        /* clang-format off */
        json_array_append_new(directories, json_pack("{so so si si}",
            "dirStatus", status,
            "parentFullPath", pb_json(directory->parent_path),
            "snapshotNumber", (int)directory->snapshots,
            "snapshotQuota", (int)directory->max_snapshots));
        /* clang-format on */
    }
    return json_pack("{so}", "SnapshottableDirectoryList", directories);
}

json_t *show_snapshots(struct exchange *exchange, const void *response)
{
    const Hadoop__SnapshotsResponse__Snapshots *list =
        ((const Hadoop__SnapshotsResponse *)response)->list;
    size_t count = list != NULL ? list->n_snapshots : 0;
    json_t *snapshots = json_array();

    (void)exchange;
    for (size_t i = 0; i < count; i++) {
        const Hadoop__SnapshotsResponse__Snapshot *snapshot = list->snapshots[i];
        /* clang-format off */
        json_array_append_new(snapshots, json_pack("{ss so so si}",
            "deletionStatus", snapshot->is_deleted ? "DELETED" : "ACTIVE",
            "dirStatus", status_json(snapshot->status),
            "fullPath", format_json("%.*s%s.snapshot/%.*s", PB_TEXT(snapshot->parent_path),
                                    snapshot->parent_path.len == 1 ? "" : "/",
                                    PB_TEXT(snapshot->status->name)),
            "snapshotID", (int)snapshot->id));
        /* clang-format on */
    }
    return json_pack("{so}", "SnapshotList", snapshots);
}

static json_t *difference_json(const Hadoop__SnapshotDiffResponse__Entry *entry)
{
    static const char *const labels[] = {"+", "-", "M", "R", NULL};
    static const char *const types[] = {"CREATE", "DELETE", "MODIFY", "RENAME"};
    int index = word_index(from_pb(entry->label), labels);

    CHECK(index >= 0);
    return json_pack("{so so* ss}", "sourcePath", pb_json(entry->path), "targetPath",
                     entry->has_new_path ? pb_json(entry->new_path) : NULL, "type", types[index]);
}

json_t *show_snapshot_diff(struct exchange *exchange, const void *response)
{
    const Hadoop__SnapshotDiffResponse__Report *report =
        ((const Hadoop__SnapshotDiffResponse *)response)->report;

    /* As one tree, a long diff would take ten times its text. */
    exchange_write_text(exchange, "{\"SnapshotDiffReport\":{\"diffList\":[");
    for (size_t i = 0; i < report->n_entries; i++) {
        exchange_write_text(exchange, i > 0 ? "," : "");
        exchange_write(exchange, difference_json(report->entries[i]));
    }
    exchange_write_text(exchange, "],\"fromSnapshot\":");
    exchange_write(exchange, pb_json(report->from));
    exchange_write_text(exchange, ",\"snapshotRoot\":");
    exchange_write(exchange, pb_json(report->path));
    exchange_write_text(exchange, ",\"toSnapshot\":");
    exchange_write(exchange, pb_json(report->to));
    exchange_write_text(exchange, "}}");
    return NULL;
}
