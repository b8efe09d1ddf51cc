#include "server/service/operations.h"

#include "server/feed/feed.h"
#include "server/mirror/mirror.h"
#include "server/operations/handlers.h"
#include "server/service/transaction.h"

#define ROW(name) [PB__REQUEST__OPERATION_##name]

static const struct operation operations[] = {
    ROW(MKDIR) = {OPERATION_WRITE, .handle = plan_mkdir},
    ROW(CREATE) = {OPERATION_WRITE, .handle = plan_create},
    ROW(SYMLINK) = {OPERATION_WRITE, .handle = plan_symlink},
    ROW(RENAME) = {OPERATION_WRITE, .handle = plan_rename},
    ROW(DELETE) = {OPERATION_WRITE, .handle = plan_delete},
    ROW(SET_ATTRIBUTES) = {OPERATION_WRITE, .handle = plan_set_attributes},
    ROW(STAT) = {OPERATION_READ, .handle = read_stat},
    ROW(LIST) = {OPERATION_READ, .handle = read_list},
    ROW(USAGE) = {OPERATION_READ, .handle = read_usage},
    ROW(SET_ACL) = {OPERATION_WRITE, .handle = plan_set_acl},
    ROW(GET_ACL) = {OPERATION_READ, .handle = read_acl},
    ROW(SET_XATTR) = {OPERATION_WRITE, .handle = plan_set_xattr},
    ROW(REMOVE_XATTR) = {OPERATION_WRITE, .handle = plan_remove_xattr},
    ROW(GET_XATTRS) = {OPERATION_READ, .handle = read_xattrs},
    ROW(SET_QUOTA) = {OPERATION_WRITE, .handle = plan_set_quota},
    ROW(APPEND) = {OPERATION_WRITE, .handle = plan_append},
    ROW(RENEW_LEASE) = {OPERATION_WRITE, .handle = plan_renew_lease, .spares_namespace = true},
    ROW(CLOSE) = {OPERATION_WRITE, .handle = plan_close},
    ROW(RECOVER_LEASE) = {OPERATION_WRITE, .handle = plan_recover_lease},
    ROW(TRUNCATE) = {OPERATION_WRITE, .handle = plan_truncate},
    ROW(ALLOW_SNAPSHOTS) = {OPERATION_WRITE, .handle = plan_allow_snapshots},
    ROW(CREATE_SNAPSHOT) = {OPERATION_WRITE, .handle = plan_create_snapshot},
    ROW(DELETE_SNAPSHOT) = {OPERATION_WRITE, .handle = plan_delete_snapshot},
    ROW(RENAME_SNAPSHOT) = {OPERATION_WRITE, .handle = plan_rename_snapshot},
    ROW(RESTORE_SNAPSHOT) = {OPERATION_WRITE, .handle = plan_restore_snapshot,
                             .works_in_parts = true},
    ROW(LIST_SNAPSHOTS) = {OPERATION_READ, .handle = read_snapshots},
    ROW(DIFF_SNAPSHOTS) = {OPERATION_READ, .handle = scan_diff},
    ROW(UNDELETE) = {OPERATION_WRITE, .handle = plan_undelete},
    ROW(LIST_DELETED) = {OPERATION_READ, .handle = read_deleted},
    ROW(TRANSACT) = {OPERATION_WRITE, .handle = plan_transaction},
    ROW(FIND) = {OPERATION_READ, .handle = scan_find},
    ROW(WATCH) = {OPERATION_FEED, .handle = feed_watch},
    ROW(READ_LOG) = {OPERATION_FEED, .handle = feed_read_log},
    ROW(CREATE_SUBSCRIPTION) = {OPERATION_WRITE, .handle = plan_create_subscription,
                                .spares_namespace = true},
    ROW(ADVANCE_SUBSCRIPTION) = {OPERATION_WRITE, .handle = plan_advance_subscription,
                                 .spares_namespace = true},
    ROW(DROP_SUBSCRIPTION) = {OPERATION_WRITE, .handle = plan_drop_subscription,
                              .spares_namespace = true},
    ROW(LIST_SUBSCRIPTIONS) = {OPERATION_READ, .handle = read_subscriptions},
    ROW(UPDATE_MIRROR) = {OPERATION_WRITE, .handle = plan_update_mirror},
    ROW(LIST_MIRRORS) = {OPERATION_READ, .handle = read_mirrors},
    ROW(FETCH_IMAGE) = {OPERATION_READ, .handle = feed_fetch_image},
    ROW(LIST_DATANODES) = {OPERATION_READ, .handle = read_datanodes},
    ROW(DECOMMISSION) = {OPERATION_WRITE, .handle = plan_decommission, .spares_namespace = true},
    ROW(AGREE_TO_DELETE) = {OPERATION_WRITE, .handle = plan_agree_to_delete,
                            .spares_namespace = true},
    ROW(SET_BALANCER_BANDWIDTH) = {OPERATION_WRITE, .handle = plan_set_balancer_bandwidth,
                                   .spares_namespace = true},
    ROW(REPORT_BAD_REPLICAS) = {OPERATION_WRITE, .handle = plan_report_bad_replicas,
                                .spares_namespace = true},
    ROW(CHECK_BLOCKS) = {OPERATION_READ, .handle = scan_check_blocks},
    ROW(LIST_MISSING_BLOCKS) = {OPERATION_READ, .handle = read_missing_blocks},
    ROW(LIST_OPEN_FILES) = {OPERATION_READ, .handle = read_open_files},
    ROW(OPEN_SESSION) = {OPERATION_SESSION, .handle = plan_open_session, .spares_namespace = true,
                         .opens_session = true},
    ROW(CLOSE_SESSION) = {OPERATION_SESSION, .handle = plan_close_session,
                          .spares_namespace = true},
    ROW(STATUS) = {OPERATION_ADMIN, .administer = admin_status, .is_public = true},
    ROW(FORMAT) = {OPERATION_ADMIN, .administer = admin_format},
    ROW(CHECKPOINT) = {OPERATION_ADMIN, .administer = admin_checkpoint},
    ROW(DIGEST) = {OPERATION_ADMIN, .administer = admin_digest},
    ROW(FAILOVER) = {OPERATION_ADMIN, .administer = admin_failover},
    ROW(ADD_MEMBER) = {OPERATION_ADMIN, .administer = admin_add_member},
    ROW(REMOVE_MEMBER) = {OPERATION_ADMIN, .administer = admin_remove_member},
    ROW(SET_MAINTENANCE) = {OPERATION_ADMIN, .administer = admin_set_maintenance},
    ROW(SET_READ_ONLY) = {OPERATION_ADMIN, .administer = admin_set_read_only},
    ROW(HISTORY) = {OPERATION_ADMIN, .administer = admin_history},
    ROW(HEALTH) = {OPERATION_ADMIN, .administer = admin_health},
};

const struct operation *operation_numbered(size_t number)
{
    bool is_known = number < COUNT_OF(operations) && operations[number].kind != 0;

    return is_known ? &operations[number] : NULL;
}
