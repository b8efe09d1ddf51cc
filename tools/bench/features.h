/* Workloads for what lies beyond plain files: ACLs, attributes, quotas, leases, snapshots,
 * transactions and searches. */
#ifndef TOOLS_BENCH_FEATURES_H
#define TOOLS_BENCH_FEATURES_H

#include "tools/bench/workload.h"

#define TRANSACTION_FILES 100

extern const struct workload set_acl_workload, get_acl_workload, set_xattr_workload,
    get_xattr_workload, quota_workload, open_workload, append_workload, truncate_workload,
    renew_workload, recover_workload, transact_workload, snapshot_workload,
    snapshot_delete_workload, snapshot_rename_workload, snapshot_diff_workload,
    snapshot_restore_workload, snapshot_stat_workload, undelete_workload, du_workload,
    find_workload;

/* These create the files that some of the above need. */
extern const struct workload files_with_acls_workload, files_with_xattrs_workload,
    long_files_workload, open_files_workload;

/* The first takes the snapshot of each directory that the others use. The second then changes one
 * file in SNAPSHOT_CHANGE_SPACING, a call each. */
extern const struct workload base_snapshot_workload, change_workload;

/* Odd, so that the changes fall in every directory. */
#define SNAPSHOT_CHANGE_SPACING 101

#endif
