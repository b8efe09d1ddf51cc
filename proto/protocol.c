#include "proto/protocol.h"

#include <grpc/status.h>

#define METHOD(service, name, operation, result)                                             \
    {                                                                                        \
        "/" service "/" name, PB__REQUEST__OPERATION_##operation, PB__REPLY__RESULT_##result \
    }

/* In the order of their numbers in Request, with no gap. */
const struct method methods[] = {
    METHOD(NAMESPACE_SERVICE, "Mkdir", MKDIR, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Create", CREATE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Symlink", SYMLINK, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Rename", RENAME, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Delete", DELETE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "SetAttributes", SET_ATTRIBUTES, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Stat", STAT, INODE),
    METHOD(NAMESPACE_SERVICE, "List", LIST, LISTING),
    METHOD(NAMESPACE_SERVICE, "Usage", USAGE, TOTALS),
    METHOD(NAMESPACE_SERVICE, "OpenSession", OPEN_SESSION, SESSION),
    METHOD(NAMESPACE_SERVICE, "CloseSession", CLOSE_SESSION, WRITTEN),
    METHOD(ADMIN_SERVICE, "Status", STATUS, STATUS),
    METHOD(ADMIN_SERVICE, "Format", FORMAT, STATUS),
    METHOD(ADMIN_SERVICE, "Checkpoint", CHECKPOINT, STATUS),
    METHOD(ADMIN_SERVICE, "Digest", DIGEST, DIGEST),
    METHOD(ADMIN_SERVICE, "Failover", FAILOVER, STATUS),
    METHOD(NAMESPACE_SERVICE, "SetAcl", SET_ACL, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "GetAcl", GET_ACL, ACL),
    METHOD(NAMESPACE_SERVICE, "SetXattr", SET_XATTR, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "RemoveXattr", REMOVE_XATTR, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "GetXattrs", GET_XATTRS, XATTRS),
    METHOD(NAMESPACE_SERVICE, "SetQuota", SET_QUOTA, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Append", APPEND, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "RenewLease", RENEW_LEASE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Close", CLOSE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "RecoverLease", RECOVER_LEASE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Truncate", TRUNCATE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "AllowSnapshots", ALLOW_SNAPSHOTS, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "CreateSnapshot", CREATE_SNAPSHOT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "DeleteSnapshot", DELETE_SNAPSHOT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "RenameSnapshot", RENAME_SNAPSHOT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "RestoreSnapshot", RESTORE_SNAPSHOT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "ListSnapshots", LIST_SNAPSHOTS, SNAPSHOTS),
    METHOD(NAMESPACE_SERVICE, "Undelete", UNDELETE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "ListDeleted", LIST_DELETED, DELETED_TREES),
    METHOD(NAMESPACE_SERVICE, "Transact", TRANSACT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Find", FIND, FOUND),
    METHOD(NAMESPACE_SERVICE, "DiffSnapshots", DIFF_SNAPSHOTS, DIFFERENCES),
    METHOD(FEED_SERVICE, "Watch", WATCH, CHANGES),
    METHOD(FEED_SERVICE, "ReadLog", READ_LOG, LOG_PAGE),
    METHOD(FEED_SERVICE, "CreateSubscription", CREATE_SUBSCRIPTION, WRITTEN),
    METHOD(FEED_SERVICE, "AdvanceSubscription", ADVANCE_SUBSCRIPTION, WRITTEN),
    METHOD(FEED_SERVICE, "DropSubscription", DROP_SUBSCRIPTION, WRITTEN),
    METHOD(FEED_SERVICE, "ListSubscriptions", LIST_SUBSCRIPTIONS, SUBSCRIPTIONS),
    METHOD(FEED_SERVICE, "UpdateMirror", UPDATE_MIRROR, MIRROR_UPDATE),
    METHOD(FEED_SERVICE, "ListMirrors", LIST_MIRRORS, MIRRORS),
    METHOD(FEED_SERVICE, "FetchImage", FETCH_IMAGE, IMAGE_PART),
    METHOD(ADMIN_SERVICE, "AddMember", ADD_MEMBER, STATUS),
    METHOD(ADMIN_SERVICE, "RemoveMember", REMOVE_MEMBER, STATUS),
    METHOD(ADMIN_SERVICE, "SetMaintenance", SET_MAINTENANCE, STATUS),
    METHOD(ADMIN_SERVICE, "SetReadOnly", SET_READ_ONLY, STATUS),
    METHOD(ADMIN_SERVICE, "History", HISTORY, FAILOVERS),
    METHOD(ADMIN_SERVICE, "Health", HEALTH, HEALTH),
    METHOD(STORAGE_SERVICE, "ListDatanodes", LIST_DATANODES, DATANODES),
    METHOD(STORAGE_SERVICE, "Decommission", DECOMMISSION, WRITTEN),
    METHOD(STORAGE_SERVICE, "AgreeToDelete", AGREE_TO_DELETE, WRITTEN),
    METHOD(STORAGE_SERVICE, "SetBalancerBandwidth", SET_BALANCER_BANDWIDTH, WRITTEN),
    METHOD(STORAGE_SERVICE, "ReportBadReplicas", REPORT_BAD_REPLICAS, WRITTEN),
    METHOD(STORAGE_SERVICE, "CheckBlocks", CHECK_BLOCKS, CHECKED_BLOCKS),
    METHOD(STORAGE_SERVICE, "ListMissingBlocks", LIST_MISSING_BLOCKS, MISSING_BLOCKS),
    METHOD(STORAGE_SERVICE, "ListOpenFiles", LIST_OPEN_FILES, OPEN_FILES),
    METHOD(NAMESPACE_SERVICE, "AddBlock", ADD_BLOCK, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "AbandonBlock", ABANDON_BLOCK, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "SyncFile", SYNC_FILE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "CompleteFile", COMPLETE_FILE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "NewStamp", NEW_STAMP, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "ExtendPipeline", EXTEND_PIPELINE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "UpdatePipeline", UPDATE_PIPELINE, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "EndRecovery", END_RECOVERY, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "Concat", CONCAT, WRITTEN),
    METHOD(NAMESPACE_SERVICE, "SetReplication", SET_REPLICATION, WRITTEN),
};
const size_t method_count = COUNT_OF(methods);

const struct method *method_of(Pb__Request__OperationCase operation)
{
    size_t index = (size_t)operation - PB__REQUEST__OPERATION_MKDIR;

    return index < method_count ? &methods[index] : NULL;
}

bool method_is_scan(const struct method *method)
{
    return method->result == PB__REPLY__RESULT_FOUND ||
           method->result == PB__REPLY__RESULT_DIFFERENCES ||
           method->result == PB__REPLY__RESULT_CHECKED_BLOCKS ||
           method->result == PB__REPLY__RESULT_CHANGES ||
           method->result == PB__REPLY__RESULT_LOG_PAGE;
}

const ProtobufCMessageDescriptor *method_request_type(const struct method *method)
{
    return protobuf_c_message_descriptor_get_field(&pb__request__descriptor, method->operation)
        ->descriptor;
}

const ProtobufCMessageDescriptor *method_result_type(const struct method *method)
{
    return protobuf_c_message_descriptor_get_field(&pb__reply__descriptor, method->result)
        ->descriptor;
}

/* The members of a oneof share their place, so any of them serves. */
ProtobufCMessage **request_body(Pb__Request *request)
{
    return (ProtobufCMessage **)&request->mkdir;
}

ProtobufCMessage **reply_body(Pb__Reply *reply)
{
    return (ProtobufCMessage **)&reply->error;
}

const char *code_name(enum cairn_code code)
{
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(&pb__code__descriptor, (int)code);

    return value != NULL ? value->name : "UNKNOWN";
}

struct cause_text cause_text(Pb__Failover__Cause cause)
{
    static const struct cause_text texts[] = {
        [PB__FAILOVER__CAUSE__START] = {"start", "the node had just started"},
        [PB__FAILOVER__CAUSE__SILENCE] = {"silence", "it fell silent"},
        [PB__FAILOVER__CAUSE__EXIT] = {"exit", "its process ended"},
        [PB__FAILOVER__CAUSE__FAULT] = {"fault", "its disk or its data failed"},
        [PB__FAILOVER__CAUSE__NO_MAJORITY] = {"no_majority",
                                              "a majority has not answered for too long"},
        [PB__FAILOVER__CAUSE__STALLED_DISK] = {"stalled_disk", "its disk hangs"},
        [PB__FAILOVER__CAUSE__FULL_DISK] = {"full_disk", "its disk is full"},
        [PB__FAILOVER__CAUSE__REQUEST] = {"request", "it was asked to hand over"},
        [PB__FAILOVER__CAUSE__SHUTDOWN] = {"shutdown", "it is being stopped"},
        [PB__FAILOVER__CAUSE__MAINTENANCE] = {"maintenance", "it is in maintenance"},
        [PB__FAILOVER__CAUSE__REMOVAL] = {"removal", "it is being removed"},
        [PB__FAILOVER__CAUSE__PRIORITY] = {"priority", "another node has a higher priority"},
        [PB__FAILOVER__CAUSE__DEPOSED] = {"deposed", "another node has opened a higher epoch"},
    };

    return (size_t)cause < COUNT_OF(texts) ? texts[cause]
                                           : (struct cause_text){"unknown", "the cause is unknown"};
}

bool status_is_of_reader(const Pb__NodeStatus *status)
{
    return (status->role == PB__ROLE__STANDBY || status->role == PB__ROLE__OBSERVER) &&
           !status->in_maintenance;
}

int code_grpc_status(enum cairn_code code)
{
    switch (code) {
    case CAIRN_OK:
        return GRPC_STATUS_OK;
    case CAIRN_NOT_FOUND:
    case CAIRN_NO_XATTR:
        return GRPC_STATUS_NOT_FOUND;
    case CAIRN_EXISTS:
        return GRPC_STATUS_ALREADY_EXISTS;
    case CAIRN_NOT_DIRECTORY:
    case CAIRN_IS_DIRECTORY:
    case CAIRN_NOT_EMPTY:
    case CAIRN_WRONG_STATE:
    case CAIRN_LEASE_HELD:
    case CAIRN_LEASE_EXPIRED:
    case CAIRN_READ_ONLY:
    case CAIRN_HAS_SNAPSHOTS:
        return GRPC_STATUS_FAILED_PRECONDITION;
    case CAIRN_CONDITION_FAILED:
        return GRPC_STATUS_ABORTED;
    case CAIRN_EXPIRED:
        return GRPC_STATUS_OUT_OF_RANGE;
    case CAIRN_QUOTA_EXCEEDED:
    case CAIRN_NO_SPACE:
        return GRPC_STATUS_RESOURCE_EXHAUSTED;
    case CAIRN_INVALID_PATH:
    case CAIRN_INVALID_ARGUMENT:
    case CAIRN_NAME_TOO_LONG:
    case CAIRN_LIMIT_EXCEEDED:
        return GRPC_STATUS_INVALID_ARGUMENT;
    case CAIRN_DENIED:
        return GRPC_STATUS_PERMISSION_DENIED;
    case CAIRN_UNSUPPORTED:
        return GRPC_STATUS_UNIMPLEMENTED;
    case CAIRN_NOT_ACTIVE:
    case CAIRN_NOT_FORMATTED:
    case CAIRN_UNAVAILABLE:
        return GRPC_STATUS_UNAVAILABLE;
    case CAIRN_IO:
        return GRPC_STATUS_INTERNAL;
    case CAIRN_DAMAGED:
        return GRPC_STATUS_DATA_LOSS;
    case CAIRN_OUTCOME_UNKNOWN:
    case CAIRN_UNKNOWN_SESSION:
        break; /* Not UNAVAILABLE, which generic clients retry. */
    }
    return GRPC_STATUS_UNKNOWN;
}
