#include "tools/bench/workload.h"

#include <string.h>

#include "base/check.h"
#include "base/random.h"

#define RENAMED_SUFFIX ".done"

uint64_t share_of(const struct share *share, uint64_t total)
{
    return total / share->lanes + (share->lane < total % share->lanes);
}

static char *own_path(const struct share *share, uint64_t index, char *path)
{
    return tree_path_of(share->written, index * share->lanes + share->lane, path);
}

static void renamed_path(const struct share *share, uint64_t index, char *path)
{
    (void)stpcpy(own_path(share, index, path), RENAMED_SUFFIX);
}

static void plan_create(struct share *share, uint64_t call, struct step *step)
{
    step->kind = STEP_CREATE;
    own_path(share, call, step->path);
}
const struct workload create_workload = {.plan = plan_create};

static void plan_mkdir(struct share *share, uint64_t call, struct step *step)
{
    step->kind = STEP_MKDIR;
    own_path(share, call, step->path);
}
const struct workload mkdir_workload = {.plan = plan_mkdir};

/* Gives every file the suffix, takes it from every file, and so on. */
static void plan_rename(struct share *share, uint64_t call, struct step *step)
{
    uint64_t count = share_of(share, share->file_count);
    bool back = call / count % 2 == 1;

    step->kind = STEP_RENAME;
    own_path(share, call % count, back ? step->destination : step->path);
    renamed_path(share, call % count, back ? step->path : step->destination);
}
const struct workload rename_workload = {.plan = plan_rename};

static void plan_delete(struct share *share, uint64_t call, struct step *step)
{
    step->kind = STEP_DELETE;
    own_path(share, call, step->path);
}
const struct workload delete_workload = {.plan = plan_delete};

static void plan_stat(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    step->kind = STEP_STAT;
    tree_path_of(share->read, random_below(&share->random, share->file_count), step->path);
}
const struct workload stat_workload = {.plan = plan_stat};

static void plan_list(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    step->kind = STEP_LIST;
    tree_directory_of(share->read, random_below(&share->random, share->file_count), step->path);
}
const struct workload list_workload = {.plan = plan_list};

/* Of 1,000 calls: 799 stats, 1 listing, 100 creates, 50 renames and 50 deletes. A file is created,
 * renamed and deleted in turn, and a write with nothing to work on becomes the one before it. */
static void plan_mixed(struct share *share, uint64_t call, struct step *step)
{
    uint64_t draw = random_below(&share->random, 1000);

    if (draw < 50 && share->deleted < share->renamed) {
        step->kind = STEP_DELETE;
        renamed_path(share, share->deleted++, step->path);
    } else if (draw < 100 && share->renamed < share->created) {
        step->kind = STEP_RENAME;
        own_path(share, share->renamed, step->path);
        renamed_path(share, share->renamed++, step->destination);
    } else if (draw < 200) {
        plan_create(share, share->created++, step);
    } else if (draw == 200) {
        plan_list(share, call, step);
    } else {
        plan_stat(share, call, step);
    }
}
const struct workload mixed_workload = {.plan = plan_mixed};

static const struct cairn_error *accept_existing(struct share *share, uint64_t call,
                                                 const struct cairn_error *err, uint64_t inode_id)
{
    (void)share, (void)call, (void)inode_id;
    return err != NULL && err->code == CAIRN_EXISTS ? NULL : err;
}
const struct workload populate_workload = {.plan = plan_create, .judge = accept_existing};

static void plan_entry(struct share *share, uint64_t call, struct step *step)
{
    share->ledger =
        must_grow(share->ledger, share->ledger_size, &share->ledger_capacity, sizeof(uint64_t));
    share->ledger[share->ledger_size++] = 0;
    plan_create(share, call, step);
}

static const struct cairn_error *record(struct share *share, uint64_t call,
                                        const struct cairn_error *err, uint64_t inode_id)
{
    share->ledger[call] = inode_id;
    return err;
}
const struct workload ledger_workload = {.plan = plan_entry, .judge = record};

static void plan_audit(struct share *share, uint64_t call, struct step *step)
{
    step->kind = STEP_STAT;
    own_path(share, call, step->path);
}

static const struct cairn_error *compare(struct share *share, uint64_t call,
                                         const struct cairn_error *err, uint64_t inode_id)
{
    static const struct cairn_error replaced = {
        CAIRN_DAMAGED, "a file's inode is not the one that its creation was answered with"};

    if (share->ledger[call] == 0 || share->ledger[call] == inode_id)
        return NULL;
    return err != NULL ? err : &replaced;
}
const struct workload audit_workload = {.plan = plan_audit, .judge = compare};
