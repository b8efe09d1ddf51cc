#include "tools/bench/benchmarks.h"

#include <string.h>

#include "base/check.h"
#include "tools/bench/features.h"
#include "tools/bench/feed.h"
#include "tools/bench/patterns.h"
#include "tools/bench/sharing.h"
#include "tools/bench/subtree.h"

#define PIPELINED 4096

/* In a directory of the run's own, with files that `workload` makes. */
#define ON_FILES(workload) .writes = true, .files = &(workload), .file_count = 100000
#define ON_SNAPSHOTS                                                                 \
    ON_FILES(create_workload), .has_base_snapshots = true, .leaves_snapshots = true, \
                               .needs_superuser = true

static const struct benchmark benchmarks[] = {
    {"create", "make files, 1,000 to a directory, in 16 at once", &create_workload, PIPELINED,
     .writes = true, .suits_hadoop = true},
    {"mkdir", "make directories in the same way", &mkdir_workload, PIPELINED, .writes = true,
     .suits_hadoop = true},
    {"stat", "look up files at random", &stat_workload, PIPELINED, .reads = true,
     .suits_hadoop = true},
    {"list", "list directories of 1,000 files at random", &list_workload, 8, .reads = true,
     .suits_hadoop = true},
    {"rename", "rename files within their directories", &rename_workload, PIPELINED, .writes = true,
     .files = &create_workload, .relies_on_order = true, .suits_hadoop = true},
    {"delete", "delete files, until none is left", &delete_workload, PIPELINED, .writes = true,
     .files = &create_workload, .uses_up_files = true, .suits_hadoop = true},
    {"chmod", "change the modes of files", &chmod_workload, PIPELINED, .writes = true,
     .files = &create_workload, .suits_hadoop = true},

    {"read-heavy", "95% stat, skewed by Zipf's law with exponent 0.99, and 5% create",
     &read_heavy_workload, PIPELINED, .reads = true, .writes = true, .suits_hadoop = true},
    {"job-commit", "write and commit jobs of 16 files, each in 42 calls one after another",
     &job_commit_workload, 1024, .writes = true, .suits_hadoop = true},
    {"one-directory", "make files, all in one directory", &create_workload, PIPELINED,
     .writes = true, .shape = TREE_WIDE, .suits_hadoop = true},
    {"scattered", "make files with random names in directories picked at random",
     &scattered_workload, PIPELINED, .reads = true, .writes = true, .scatters = true,
     .suits_hadoop = true},
    {"deep", "50% create and 50% stat, 20 levels down", &deep_workload, PIPELINED, .reads = true,
     .writes = true, .shape = TREE_DEEP, .suits_hadoop = true},

    {"mixed", "79.9% stat, 0.1% list, 10% create, 5% rename, 5% delete", &mixed_workload, PIPELINED,
     .reads = true, .writes = true},
    {"failover", "make files while the active hands over, and check them", &ledger_workload, 16,
     .writes = true, .fails_over = true},

    {"setacl", "change two entries in the ACLs of files", &set_acl_workload, PIPELINED,
     ON_FILES(create_workload)},
    {"getacl", "read ACLs at random", &get_acl_workload, PIPELINED,
     ON_FILES(files_with_acls_workload)},
    {"setxattr", "set an extended attribute of files", &set_xattr_workload, PIPELINED,
     ON_FILES(create_workload)},
    {"getxattr", "read extended attributes at random", &get_xattr_workload, PIPELINED,
     ON_FILES(files_with_xattrs_workload)},
    {"quota", "change the quotas of directories", &quota_workload, PIPELINED,
     ON_FILES(create_workload), .needs_superuser = true},

    {"open", "make a file with a lease, and close it", &open_workload, PIPELINED, .writes = true},
    {"append", "open a file that is there, and close it", &append_workload, PIPELINED,
     ON_FILES(create_workload), .turns = TURNS_FILES},
    {"recover", "open a file, and recover its lease", &recover_workload, PIPELINED,
     ON_FILES(create_workload), .turns = TURNS_FILES},
    {"renew", "renew the leases of a writer with 1,000 open files", &renew_workload, PIPELINED,
     .writes = true, .files = &open_files_workload, .file_count = 1000},
    {"truncate", "shorten files", &truncate_workload, PIPELINED, ON_FILES(long_files_workload)},
    {"transact", "make 100 files in a transaction", &transact_workload, 32, .writes = true},

    /* A directory can hold 65,536, and there are 16 or more. */
    {"snapshot", "take snapshots of directories, up to a million", &snapshot_workload, PIPELINED,
     ON_FILES(create_workload), .leaves_snapshots = true, .most_calls = 1000000,
     .needs_superuser = true},
    {"snapshot-delete", "take a snapshot, and delete it", &snapshot_delete_workload, PIPELINED,
     ON_FILES(create_workload), .leaves_snapshots = true, .needs_superuser = true},
    {"snapshot-rename", "rename snapshots", &snapshot_rename_workload, PIPELINED, ON_SNAPSHOTS},
    {"snapshot-diff", "find the 10 of 1,000 files that changed since a snapshot",
     &snapshot_diff_workload, 1, ON_SNAPSHOTS, .scans = true},
    {"snapshot-restore", "make a file, and restore its directory from a snapshot",
     &snapshot_restore_workload, 16, ON_SNAPSHOTS, .turns = TURNS_DIRECTORIES},
    {"snapshot-stat", "look up files in snapshots at random", &snapshot_stat_workload, PIPELINED,
     ON_SNAPSHOTS},
    {"undelete", "delete a directory of 1,000 files, and bring it back", &undelete_workload,
     PIPELINED, ON_FILES(create_workload), .turns = TURNS_DIRECTORIES},

    {"du", "ask for the totals of directories at random", &du_workload, PIPELINED, .reads = true},
    {"find", "search all the files for a name that one in 1,000 has", &find_workload, 1,
     .reads = true, .scans = true},
    {"wide-list", "list, page by page, one directory that has all the files", &wide_list_workload,
     1, .reads = true, .shape = TREE_WIDE},
    {"wide-find", "search that directory", &find_workload, 1, .reads = true, .shape = TREE_WIDE,
     .scans = true},
    {"subtree", "time du, rename, snapshot and delete of all the files", NULL, 1,
     .script = subtree_run, .needs_superuser = true},

    {"feed-history", "read the making of the files from the feed, afterwards", NULL, 1,
     .script = feed_history_run, .needs_superuser = true},
    {"feed-delay", "make a file each millisecond, and time its event", NULL, 1,
     .script = feed_delay_run},
    {"feed-watchers", "hold many idle watches, until the standard input ends", NULL, 1,
     .script = feed_watchers_run},
    {"mirror", "copy the files to another cluster, catch up, and validate", NULL, 1,
     .script = mirror_run, .needs_superuser = true, .needs_target = true},

    {"light", "make a file or look one up each millisecond, as beside a busy user", NULL, 1,
     .script = light_run},
    {"connections", "hold many connections, until the standard input ends", NULL, 1,
     .script = connections_run},
};

const struct benchmark *benchmark_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        if (strcmp(benchmarks[i].name, name) == 0)
            return &benchmarks[i];
    return NULL;
}

void benchmarks_describe(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        (void)fprintf(out, "  %-16s  %s\n", benchmarks[i].name, benchmarks[i].summary);
}
