/* The handlers of the namespace's operations. cairn.proto says what each one does. */
#ifndef SERVER_OPERATIONS_HANDLERS_H
#define SERVER_OPERATIONS_HANDLERS_H

#include "server/operations/call.h"

/* read.c */
int read_stat(struct call *call);
int read_list(struct call *call);
int read_usage(struct call *call);

/* create.c */
int plan_mkdir(struct call *call);
int plan_create(struct call *call);
int plan_symlink(struct call *call);

/* rename.c */
int plan_rename(struct call *call);

/* delete.c */
int plan_delete(struct call *call);
int plan_undelete(struct call *call);
int read_deleted(struct call *call);

/* attributes.c */
int plan_set_attributes(struct call *call);
int plan_set_quota(struct call *call);
int plan_allow_snapshots(struct call *call);

/* acls.c */
int plan_set_acl(struct call *call);
int read_acl(struct call *call);

/* xattrs.c */
int plan_set_xattr(struct call *call);
int plan_remove_xattr(struct call *call);
int read_xattrs(struct call *call);

/* writers.c */
int plan_append(struct call *call);
int plan_renew_lease(struct call *call);
int plan_close(struct call *call);
int plan_recover_lease(struct call *call);
int plan_truncate(struct call *call);

/* pipelines.c */
int plan_add_block(struct call *call);
int plan_abandon_block(struct call *call);
int plan_sync_file(struct call *call);
int plan_complete_file(struct call *call);
int plan_new_stamp(struct call *call);
int plan_extend_pipeline(struct call *call);
int plan_update_pipeline(struct call *call);

/* recovery.c */
int plan_end_recovery(struct call *call);

/* reshape.c */
int plan_concat(struct call *call);
int plan_set_replication(struct call *call);

/* snapshots.c */
int plan_create_snapshot(struct call *call);
int plan_delete_snapshot(struct call *call);
int plan_rename_snapshot(struct call *call);
int read_snapshots(struct call *call);

/* restore.c */
int plan_restore_snapshot(struct call *call);

/* diff.c and find.c */
int scan_diff(struct call *call);
int scan_find(struct call *call);

/* subscriptions.c */
int plan_create_subscription(struct call *call);
int plan_advance_subscription(struct call *call);
int plan_drop_subscription(struct call *call);
int read_subscriptions(struct call *call);

/* fleet.c */
int read_datanodes(struct call *call);
int plan_decommission(struct call *call);
int plan_agree_to_delete(struct call *call);
int plan_set_balancer_bandwidth(struct call *call);
int plan_report_bad_replicas(struct call *call);

/* fsck.c */
int scan_check_blocks(struct call *call);
int read_missing_blocks(struct call *call);
int read_open_files(struct call *call);

/* sessions.c */
int plan_open_session(struct call *call);
int plan_close_session(struct call *call);

#endif
