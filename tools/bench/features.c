#include "tools/bench/features.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/check.h"

#define HOLDER "cairn-bench"
#define XATTR_NAME "user.checksum"
#define BASE_SNAPSHOT "base"
#define LONG_FILE_BYTES (UINT64_C(1) << 32)

/* Of a client's directories, each in turn. */
static char *next_directory(const struct share *share, uint64_t call, char *path)
{
    return share_directory(share, call % share_directories(share), path);
}

/* ACLs, extended attributes and quotas */

static void plan_set_acl(struct share *share, uint64_t call, struct step *step)
{
    static const struct cairn_acl_entry entries[][2] = {
        {{false, CAIRN_ACL_USER, "analyst", 4}, {false, CAIRN_ACL_GROUP, "etl", 6}},
        {{false, CAIRN_ACL_USER, "analyst", 6}, {false, CAIRN_ACL_GROUP, "etl", 4}},
    };

    share_next_file(share, call, step->path);
    STEP_SET(step, set_acl, step->path, CAIRN_ACL_MODIFY, entries[share_lap(share, call) % 2], 2);
}
const struct workload set_acl_workload = {.plan = plan_set_acl};

static void plan_get_acl(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    tree_path_of(share->read, share_draw(share), step->path);
    STEP_SET(step, get_acl, step->path);
}
const struct workload get_acl_workload = {.plan = plan_get_acl};

static void set_checksum(struct step *step, uint64_t checksum)
{
    int size = snprintf(step->other, sizeof step->other, "crc64:%016" PRIx64, checksum);

    STEP_SET(step, set_xattr, .path = step->path, .name = XATTR_NAME, .value = step->other,
             .size = (size_t)size);
}

static void plan_set_xattr(struct share *share, uint64_t call, struct step *step)
{
    share_next_file(share, call, step->path);
    set_checksum(step, call);
}
const struct workload set_xattr_workload = {.plan = plan_set_xattr};

static void plan_get_xattr(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    tree_path_of(share->read, share_draw(share), step->path);
    STEP_SET(step, get_xattrs, step->path, XATTR_NAME);
}
const struct workload get_xattr_workload = {.plan = plan_get_xattr};

const struct workload files_with_acls_workload = {.plan = plan_new_file, .then = plan_set_acl};
const struct workload files_with_xattrs_workload = {.plan = plan_new_file, .then = plan_set_xattr};

static void plan_quota(struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    STEP_SET(step, set_quota, .path = step->path,
             .quota = {.has_names = true, .names = 1000000 + call});
}
const struct workload quota_workload = {.plan = plan_quota};

/* Leases */

static void plan_open(struct share *share, uint64_t call, struct step *step)
{
    plan_new_file(share, call, step);
    step->create.holder = HOLDER;
}
const struct workload open_files_workload = {.plan = plan_open};

static void plan_close(struct share *share, uint64_t call, struct step *step)
{
    const struct answer *opened = share->answer;

    (void)call;
    STEP_SET(step, close_file, opened->inode_id, opened->txid, opened->length + 4096,
             "s3://bucket/object");
}
const struct workload open_workload = {.plan = plan_open, .then = plan_close};

static void plan_append(struct share *share, uint64_t call, struct step *step)
{
    share_next_file(share, call, step->path);
    STEP_SET(step, append, step->path, HOLDER);
}
const struct workload append_workload = {.plan = plan_append, .then = plan_close};

static void plan_recover(struct share *share, uint64_t call, struct step *step)
{
    share_next_file(share, call, step->path);
    STEP_SET(step, recover_lease, .path = step->path);
}
const struct workload recover_workload = {.plan = plan_append, .then = plan_recover};

static void plan_renew(struct share *share, uint64_t call, struct step *step)
{
    (void)share, (void)call;
    STEP_SET(step, renew_lease, HOLDER);
}
const struct workload renew_workload = {.plan = plan_renew};

static void plan_long_file(struct share *share, uint64_t call, struct step *step)
{
    plan_new_file(share, call, step);
    step->create.length = LONG_FILE_BYTES;
}
const struct workload long_files_workload = {.plan = plan_long_file};

static void plan_truncate(struct share *share, uint64_t call, struct step *step)
{
    share_next_file(share, call, step->path);
    STEP_SET(step, truncate, .path = step->path,
             .length = LONG_FILE_BYTES - 1 - share_lap(share, call));
}
const struct workload truncate_workload = {.plan = plan_truncate};

/* Transactions */

struct transaction {
    struct cairn_step steps[TRANSACTION_FILES];
    char paths[TRANSACTION_FILES][TREE_PATH_SIZE];
};

static void plan_transact(struct share *share, uint64_t call, struct step *step)
{
    if (share->scratch == NULL)
        share->scratch = must_malloc(sizeof(struct transaction));

    struct transaction *transaction = share->scratch;
    for (size_t i = 0; i < TRANSACTION_FILES; i++) {
        char *path = transaction->paths[i];

        (void)share_file(share, call * TRANSACTION_FILES + i, path);
        transaction->steps[i] =
            (struct cairn_step){CAIRN_STEP_CREATE, .create = {.path = path, .parents = true}};
    }
    STEP_SET(step, transact, transaction->steps, TRANSACTION_FILES);
}
const struct workload transact_workload = {.plan = plan_transact};

/* Snapshots */

static void name_snapshot(const struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    (void)snprintf(step->other, sizeof step->other, "s%" PRIu64, call);
}

static void plan_snapshot(struct share *share, uint64_t call, struct step *step)
{
    name_snapshot(share, call, step);
    STEP_SET(step, create_snapshot, step->path, step->other);
}
const struct workload snapshot_workload = {.plan = plan_snapshot};

static void plan_snapshot_delete(struct share *share, uint64_t call, struct step *step)
{
    name_snapshot(share, call, step);
    STEP_SET(step, delete_snapshot, step->path, step->other);
}
const struct workload snapshot_delete_workload = {.plan = plan_snapshot,
                                                  .then = plan_snapshot_delete};

static void plan_base_snapshot(struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    STEP_SET(step, create_snapshot, step->path, BASE_SNAPSHOT);
}
const struct workload base_snapshot_workload = {.plan = plan_base_snapshot};

static void plan_change(struct share *share, uint64_t call, struct step *step)
{
    plan_set_xattr(share, call * SNAPSHOT_CHANGE_SPACING, step);
}
const struct workload change_workload = {.plan = plan_change};

static void plan_snapshot_rename(struct share *share, uint64_t call, struct step *step)
{
    static const char *const names[] = {BASE_SNAPSHOT, "renamed"};
    uint64_t lap = call / share_directories(share);

    next_directory(share, call, step->path);
    STEP_SET(step, rename_snapshot, step->path, names[lap % 2], names[(lap + 1) % 2]);
}
const struct workload snapshot_rename_workload = {.plan = plan_snapshot_rename};

static void plan_snapshot_diff(struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    STEP_SET(step, diff_snapshots, .path = step->path, .from = BASE_SNAPSHOT);
}
const struct workload snapshot_diff_workload = {.plan = plan_snapshot_diff};

static void plan_mistake(struct share *share, uint64_t call, struct step *step)
{
    (void)stpcpy(next_directory(share, call, step->path), "/mistake");
    STEP_SET(step, create, .path = step->path);
}

static void plan_restore(struct share *share, uint64_t call, struct step *step)
{
    (void)stpcpy(next_directory(share, call, step->path), "/.snapshot/" BASE_SNAPSHOT);
    STEP_SET(step, restore_snapshot, step->path);
}
const struct workload snapshot_restore_workload = {.plan = plan_mistake, .then = plan_restore};

static void plan_snapshot_stat(struct share *share, uint64_t call, struct step *step)
{
    uint64_t file = share_draw(share);
    char *end = tree_directory_of(share->read, file, step->path);

    (void)call;
    tree_put_name(share->read, file, stpcpy(end, "/.snapshot/" BASE_SNAPSHOT));
    STEP_SET(step, stat, .path = step->path);
}
const struct workload snapshot_stat_workload = {.plan = plan_snapshot_stat};

/* Whole directories */

static void plan_delete_directory(struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    STEP_SET(step, delete, .path = step->path, .recursive = true);
}

static void plan_undelete(struct share *share, uint64_t call, struct step *step)
{
    next_directory(share, call, step->path);
    STEP_SET(step, undelete, .path = step->path);
}
const struct workload undelete_workload = {.plan = plan_delete_directory, .then = plan_undelete};

static void plan_du(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    tree_directory_of(share->read, share_draw(share), step->path);
    STEP_SET(step, usage, step->path);
}
const struct workload du_workload = {.plan = plan_du};

/* The pattern matches about one file in 1,000. */
static void plan_find(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    STEP_SET(step, find, .path = share->read->base, .name = "*777.parquet", .type = CAIRN_FILE);
}
const struct workload find_workload = {.plan = plan_find};
