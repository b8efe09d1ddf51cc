/* ClientProtocol: what Cairn does not offer. Questions get the answers of an HDFS on which none of
 * it is set up, and a request to set it up is refused by name. */
#include "features.pb-c.h"
#include "files.pb-c.h"
#include "server/hadoop/rows.h"

static int check_readable(struct hadoop_call *call)
{
    return hadoop_ask_stat(call, hadoop_path(call), MAY_READ);
}

static int check_writable(struct hadoop_call *call)
{
    return hadoop_ask_stat(call, hadoop_path(call), MAY_WRITE);
}

/* Storage policies */

static int refuse_policies(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "storage policies other than " STORAGE_POLICY_NAME);
}

static int answer_policy(struct hadoop_call *call, const Pb__Reply *reply)
{
    static Hadoop__StorageType disk = HADOOP__STORAGE_TYPE__DISK;
    Hadoop__StoragePolicyResponse *response = call->response;
    Hadoop__StoragePolicy *policy = hadoop_append(call, &hadoop__storage_policy__descriptor,
                                                  &response->policies, &response->n_policies);

    if (reply != NULL && reply->inode->type == PB__INODE_TYPE__SYMLINK)
        return hadoop_throw(call, UNSUPPORTED_OPERATION_EXCEPTION,
                            "a symlink has no storage policy");
    policy->id = STORAGE_POLICY_ID;
    policy->name = string_to_pb(STORAGE_POLICY_NAME);
    policy->types = hadoop_new(call, &hadoop__storage_types__descriptor);
    policy->types->types = &disk;
    policy->types->n_types = 1;
    return HADOOP_ANSWERED;
}

/* A symlink at the path's end is not to be followed, so it is looked for without rights. */
static int refuse_policy(struct hadoop_call *call, const Pb__Error *error)
{
    return error->reason == PB__REASON__SYMLINK_ON_PATH && call->replies == 0
               ? hadoop_ask_stat(call, hadoop_path(call), 0)
               : hadoop_throw_error(call, error);
}

static int list_policies(struct hadoop_call *call)
{
    return answer_policy(call, NULL);
}

static int set_policy(struct hadoop_call *call)
{
    const Hadoop__SetStoragePolicyRequest *request = call->request;

    if (request->name.len != strlen(STORAGE_POLICY_NAME) ||
        strncasecmp((const char *)request->name.data, STORAGE_POLICY_NAME, request->name.len) != 0)
        return refuse_policies(call);
    return hadoop_ask_stat(call, request->path, MAY_WRITE);
}

/* Erasure coding */

static int refuse_erasure_coding(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "erasure coding");
}

static int refuse_coding_policy(struct hadoop_call *call, const Pb__Error *error)
{
    ProtobufCBinaryData path = hadoop_path(call);
    bool has_no_inode = hadoop_names_reserved(path) || hadoop_names_snapshots(path);

    return has_no_inode && error->code == PB__CODE__NOT_FOUND ? HADOOP_ANSWERED
                                                              : hadoop_throw_error(call, error);
}

static int answer_nothing_to_unset(struct hadoop_call *call, const Pb__Reply *reply)
{
    (void)reply;
    return hadoop_throw(call, HADOOP_CLASS("hdfs.protocol.NoECPolicySet"),
                        "No erasure coding policy explicitly set");
}

static int verify_topology(struct hadoop_call *call)
{
    const Hadoop__TopologyRequest *request = call->request;
    Hadoop__TopologyResponse *response = call->response;

    if (request->n_policies > 0)
        return refuse_erasure_coding(call);
    response->finding = hadoop_new(call, &hadoop__topology_response__finding__descriptor);
    response->finding->message = string_to_pb("no erasure coding policy is enabled");
    response->finding->is_supported = true;
    return hadoop_answer_empty_to_superuser(call);
}

/* Encryption zones */

static int refuse_encryption(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "encryption zones");
}

/* A path need not exist to be in no zone. */
static int refuse_zone(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__NOT_FOUND ? HADOOP_ANSWERED : hadoop_throw_error(call, error);
}

static int find_enclosing_root(struct hadoop_call *call)
{
    ((Hadoop__PathResponse *)call->response)->path = string_to_pb("/");
    return check_readable(call);
}

static int refuse_caching(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "centralized caching");
}

/* Without security HDFS issues no delegation token, so it knows none. */
static int refuse_token(struct hadoop_call *call)
{
    return hadoop_throw(call, INVALID_TOKEN_EXCEPTION, "%s: Cairn issues no delegation tokens",
                        call->method->name);
}

#define BARE(name, function)                                  \
    {                                                         \
        name, HADOOP_TYPES(empty, empty), .begin = (function) \
    }

static const struct hadoop_method rows[] = {
    {"getStoragePolicies", HADOOP_TYPES(empty, storage_policy_response), .begin = list_policies},
    {"getStoragePolicy", HADOOP_TYPES(path_request, storage_policy_response),
     .begin = check_readable, .answer = answer_policy, .refuse = refuse_policy},
    {"setStoragePolicy", HADOOP_TYPES(set_storage_policy_request, empty), .begin = set_policy},
    {"unsetStoragePolicy", HADOOP_TYPES(path_request, empty), .begin = check_writable},
    BARE("satisfyStoragePolicy", refuse_policies),

    {"getErasureCodingPolicy", HADOOP_TYPES(path_request, empty), .begin = check_readable,
     .refuse = refuse_coding_policy},
    {"unsetErasureCodingPolicy", HADOOP_TYPES(path_request, empty), .begin = check_writable,
     .answer = answer_nothing_to_unset},
    {"getECTopologyResultForPolicies", HADOOP_MESSAGES(topology), .begin = verify_topology},
    BARE("getErasureCodingPolicies", hadoop_answer_empty),
    BARE("getErasureCodingCodecs", hadoop_answer_empty),
    BARE("setErasureCodingPolicy", refuse_erasure_coding),
    BARE("addErasureCodingPolicies", refuse_erasure_coding),
    BARE("removeErasureCodingPolicy", refuse_erasure_coding),
    BARE("enableErasureCodingPolicy", refuse_erasure_coding),
    BARE("disableErasureCodingPolicy", refuse_erasure_coding),

    {"getEZForPath", HADOOP_TYPES(path_request, empty), .begin = check_readable,
     .refuse = refuse_zone},
    {"getEnclosingRoot", HADOOP_TYPES(path_request, path_response), .begin = find_enclosing_root,
     .refuse = refuse_zone},
    {"listEncryptionZones", HADOOP_TYPES(empty, empty_page),
     .begin = hadoop_answer_empty_to_superuser},
    {"listReencryptionStatus", HADOOP_TYPES(empty, empty_page),
     .begin = hadoop_answer_empty_to_superuser},
    BARE("createEncryptionZone", refuse_encryption),
    BARE("reencryptEncryptionZone", refuse_encryption),

    {"listCachePools", HADOOP_TYPES(empty, empty_page), .begin = hadoop_answer_empty},
    {"listCacheDirectives", HADOOP_TYPES(empty, empty_page), .begin = hadoop_answer_empty},
    BARE("addCachePool", refuse_caching),
    BARE("modifyCachePool", refuse_caching),
    BARE("removeCachePool", refuse_caching),
    BARE("addCacheDirective", refuse_caching),
    BARE("modifyCacheDirective", refuse_caching),
    BARE("removeCacheDirective", refuse_caching),

    BARE("getDelegationToken", hadoop_answer_empty),
    BARE("renewDelegationToken", refuse_token),
    BARE("cancelDelegationToken", refuse_token),
};

const struct hadoop_table hadoop_features_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
