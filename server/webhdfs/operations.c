#include "server/webhdfs/operations.h"

#include "server/webhdfs/access.h"
#include "server/webhdfs/answers.h"
#include "server/webhdfs/homes.h"
#include "server/webhdfs/listing.h"
#include "server/webhdfs/redirect.h"
#include "server/webhdfs/requests.h"

/* Any option chooses the stricter method, which throws where the other says false. */
static json_t *rename_either_way(struct exchange *exchange, const void *unused)
{
    bool has_options = query_text(&exchange->query, "renameoptions").size > 0;
    const void *response =
        exchange_call(exchange, has_options ? "rename2" : "rename", ask_rename(exchange));

    (void)unused;
    return response == NULL || has_options ? NULL : show_boolean(exchange, response);
}

/* Java's client then asks for the whole report. */
static json_t *refuse_diff_pages(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return exchange_throw(exchange, UNSUPPORTED_OPERATION_EXCEPTION,
                          "Cairn has no op=GETSNAPSHOTDIFFLISTING; use op=GETSNAPSHOTDIFF");
}

/* The rest answer as a NameNode does that has no security, and no erasure coding. */

static json_t *show_no_token(struct exchange *exchange, const void *unused)
{
    (void)exchange;
    (void)unused;
    return json_pack("{sn}", "Token");
}

static json_t *refuse_token(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return exchange_throw(exchange, IO_EXCEPTION,
                          "Cairn offers neither Kerberos nor delegation tokens");
}

static json_t *show_no_policy(struct exchange *exchange, const void *response)
{
    (void)exchange;
    (void)response;
    return json_null();
}

static json_t *show_no_policies(struct exchange *exchange, const void *response)
{
    (void)exchange;
    (void)response;
    return json_pack("{s{sn}}", "ErasureCodingPolicies", "ErasureCodingPolicyInfo");
}

static json_t *show_no_codecs(struct exchange *exchange, const void *response)
{
    (void)exchange;
    (void)response;
    return json_pack("{s{}}", "ErasureCodingCodecs");
}

const struct web_operation web_operations[] = {
    {"GET", "GETFILESTATUS", "getFileInfo", ask_path, show_status},
    {"GET", "GETFILELINKSTATUS", "getFileLinkInfo", ask_path, show_status},
    {"GET", "GETLINKTARGET", "getLinkTarget", ask_path, show_path},
    {"GET", "LISTSTATUS", .show = show_listing},
    {"GET", "LISTSTATUS_BATCH", "getListing", ask_listing, show_page},
    {"GET", "GETCONTENTSUMMARY", "getContentSummary", ask_path, show_content_summary},
    {"PUT", "MKDIRS", "mkdirs", ask_mkdirs, show_boolean},
    {"PUT", "CREATESYMLINK", "createSymlink", ask_symlink, NULL},
    {"PUT", "RENAME", .show = rename_either_way},
    {"DELETE", "DELETE", "delete", ask_delete, show_boolean},

    {"GET", "OPEN", .show = redirect_open},
    {"GET", "GETFILECHECKSUM", .show = redirect_checksum},
    {"PUT", "CREATE", .show = redirect_create},
    {"POST", "APPEND", .show = redirect_append},
    {"POST", "CONCAT", "concat", ask_concat, NULL},
    {"POST", "TRUNCATE", "truncate", ask_truncate, show_boolean},
    {"PUT", "SETREPLICATION", "setReplication", ask_replication, show_boolean},
    {"GET", "GET_BLOCK_LOCATIONS", "getBlockLocations", ask_blocks, show_located_blocks},
    {"GET", "GETFILEBLOCKLOCATIONS", "getBlockLocations", ask_blocks, show_block_locations},

    {"PUT", "SETOWNER", "setOwner", ask_owner, NULL},
    {"PUT", "SETPERMISSION", "setPermission", ask_permission, NULL},
    {"PUT", "SETTIMES", "setTimes", ask_times, NULL},
    {"GET", "CHECKACCESS", "checkAccess", ask_access, NULL},
    {"GET", "GETACLSTATUS", "getAclStatus", ask_path, show_acl},
    {"PUT", "SETACL", "setAcl", ask_acl, NULL},
    {"PUT", "MODIFYACLENTRIES", "modifyAclEntries", ask_acl, NULL},
    {"PUT", "REMOVEACLENTRIES", "removeAclEntries", ask_acl_removal, NULL},
    {"PUT", "REMOVEDEFAULTACL", "removeDefaultAcl", ask_path, NULL},
    {"PUT", "REMOVEACL", "removeAcl", ask_path, NULL},
    {"GET", "GETXATTRS", "getXAttrs", ask_xattrs, show_xattrs},
    {"GET", "LISTXATTRS", "listXAttrs", ask_path, show_xattr_names},
    {"PUT", "SETXATTR", "setXAttr", ask_xattr, NULL},
    {"PUT", "REMOVEXATTR", "removeXAttr", ask_xattr_removal, NULL},
    {"GET", "GETQUOTAUSAGE", "getQuotaUsage", ask_path, show_quota_usage},
    {"PUT", "SETQUOTA", "setQuota", ask_quota, NULL},
    {"PUT", "SETQUOTABYSTORAGETYPE", "setQuota", ask_quota_by_type, NULL},

    {"PUT", "ALLOWSNAPSHOT", "allowSnapshot", ask_path, NULL},
    {"PUT", "DISALLOWSNAPSHOT", "disallowSnapshot", ask_path, NULL},
    {"PUT", "CREATESNAPSHOT", "createSnapshot", ask_new_snapshot, show_path},
    {"PUT", "RENAMESNAPSHOT", "renameSnapshot", ask_snapshot_rename, NULL},
    {"DELETE", "DELETESNAPSHOT", "deleteSnapshot", ask_snapshot, NULL},
    {"GET", "GETSNAPSHOTLIST", "getSnapshotListing", ask_path, show_snapshots},
    {"GET", "GETSNAPSHOTTABLEDIRECTORYLIST", "getSnapshottableDirListing", ask_nothing,
     show_snapshottable},
    {"GET", "GETSNAPSHOTDIFF", "getSnapshotDiffReport", ask_snapshot_diff, show_snapshot_diff},
    {"GET", "GETSNAPSHOTDIFFLISTING", .show = refuse_diff_pages},

    {"GET", "GETHOMEDIRECTORY", .show = show_home},
    {"GET", "GETTRASHROOT", .show = show_trash_root},
    {"GET", "GETTRASHROOTS", .show = show_trash_roots},
    {"GET", "GETSERVERDEFAULTS", "getServerDefaults", ask_nothing, show_server_defaults},
    {"GET", "GETSTATUS", "getFsStats", ask_nothing, show_space},

    {"GET", "GETALLSTORAGEPOLICY", "getStoragePolicies", ask_nothing, show_storage_policies},
    {"GET", "GETSTORAGEPOLICY", "getStoragePolicy", ask_path, show_storage_policy},
    {"PUT", "SETSTORAGEPOLICY", "setStoragePolicy", ask_storage_policy, NULL},
    {"POST", "UNSETSTORAGEPOLICY", "unsetStoragePolicy", ask_path, NULL},
    {"PUT", "SATISFYSTORAGEPOLICY", "satisfyStoragePolicy", ask_path, NULL},
    {"GET", "GETECPOLICY", "getErasureCodingPolicy", ask_path, show_no_policy},
    {"GET", "GETECPOLICIES", "getErasureCodingPolicies", ask_nothing, show_no_policies},
    {"GET", "GETECCODECS", "getErasureCodingCodecs", ask_nothing, show_no_codecs},
    {"PUT", "SETECPOLICY", "setErasureCodingPolicy", ask_path, NULL},
    {"POST", "UNSETECPOLICY", "unsetErasureCodingPolicy", ask_path, NULL},
    {"PUT", "ENABLEECPOLICY", "enableErasureCodingPolicy", ask_nothing, NULL},
    {"PUT", "DISABLEECPOLICY", "disableErasureCodingPolicy", ask_nothing, NULL},
    {"GET", "GETDELEGATIONTOKEN", .show = show_no_token},
    {"PUT", "RENEWDELEGATIONTOKEN", .show = refuse_token},
    {"PUT", "CANCELDELEGATIONTOKEN", .show = refuse_token},
    {0},
};
