#include "tools/bench/workload.h"

#include <stdio.h>
#include <string.h>

#include "base/check.h"
#include "base/random.h"

#define RENAMED_SUFFIX ".done"
#define LARGEST_PAGE 10000

static void renamed_file(const struct share *share, uint64_t index, char *path)
{
    (void)stpcpy(share_file(share, index, path), RENAMED_SUFFIX);
}

void plan_new_file(struct share *share, uint64_t call, struct step *step)
{
    share_file(share, call, step->path);
    STEP_SET(step, create, .path = step->path, .parents = true);
}
const struct workload create_workload = {.plan = plan_new_file};

static void plan_mkdir(struct share *share, uint64_t call, struct step *step)
{
    share_file(share, call, step->path);
    STEP_SET(step, mkdir, .path = step->path, .parents = true);
}
const struct workload mkdir_workload = {.plan = plan_mkdir};

static void rename_file(const struct share *share, uint64_t index, bool back, struct step *step)
{
    share_file(share, index, back ? step->other : step->path);
    renamed_file(share, index, back ? step->path : step->other);
    STEP_SET(step, rename, .source = step->path, .destination = step->other);
}

/* Gives every file the suffix, takes it from every file, and so on. */
static void plan_rename(struct share *share, uint64_t call, struct step *step)
{
    rename_file(share, call % share_files(share), share_lap(share, call) % 2 == 1, step);
}
const struct workload rename_workload = {.plan = plan_rename};

static void plan_delete(struct share *share, uint64_t call, struct step *step)
{
    share_file(share, call, step->path);
    STEP_SET(step, delete, .path = step->path);
}
const struct workload delete_workload = {.plan = plan_delete};

static void plan_chmod(struct share *share, uint64_t call, struct step *step)
{
    share_next_file(share, call, step->path);
    STEP_SET(step, set_attributes, step->path,
             {.has_mode = true, .mode = share_lap(share, call) % 2 == 0 ? 0600 : 0640});
}
const struct workload chmod_workload = {.plan = plan_chmod};

static void plan_stat(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    tree_path_of(share->read, share_draw(share), step->path);
    STEP_SET(step, stat, .path = step->path);
}
const struct workload stat_workload = {.plan = plan_stat};

static void plan_list(struct share *share, uint64_t call, struct step *step)
{
    (void)call;
    tree_directory_of(share->read, share_draw(share), step->path);
    STEP_SET(step, list, .path = step->path);
}
const struct workload list_workload = {.plan = plan_list};

static void plan_first_page(struct share *share, uint64_t call, struct step *step)
{
    plan_list(share, call, step);
    step->list.limit = LARGEST_PAGE;
}

static void plan_next_page(struct share *share, uint64_t call, struct step *step)
{
    plan_first_page(share, call, step);
    (void)snprintf(step->other, sizeof step->other, "%s", share->answer->last_name);
    step->list.start_after = step->other;
}
const struct workload wide_list_workload = {
    .plan = plan_first_page, .then = plan_next_page, .pages = true};

/* Of 1,000 calls: 799 stats, 1 listing, 100 creates, 50 renames and 50 deletes. A file is created,
 * renamed and deleted in turn, and a write with nothing to work on becomes the one before it. */
static void plan_mixed(struct share *share, uint64_t call, struct step *step)
{
    uint64_t draw = random_below(&share->random, 1000);

    if (draw < 50 && share->deleted < share->renamed) {
        renamed_file(share, share->deleted++, step->path);
        STEP_SET(step, delete, .path = step->path);
    } else if (draw < 100 && share->renamed < share->created) {
        rename_file(share, share->renamed++, false, step);
    } else if (draw < 200) {
        plan_new_file(share, share->created++, step);
    } else if (draw == 200) {
        plan_list(share, call, step);
    } else {
        plan_stat(share, call, step);
    }
}
const struct workload mixed_workload = {.plan = plan_mixed};

const struct cairn_error *judge_existing_as_made(struct share *share, uint64_t call,
                                                 const struct cairn_error *err, uint64_t inode_id)
{
    (void)share, (void)call, (void)inode_id;
    return err != NULL && err->code == CAIRN_EXISTS ? NULL : err;
}
const struct workload populate_workload = {.plan = plan_new_file, .judge = judge_existing_as_made};

static void plan_entry(struct share *share, uint64_t call, struct step *step)
{
    share->ledger =
        must_grow(share->ledger, share->ledger_size, &share->ledger_capacity, sizeof(uint64_t));
    share->ledger[share->ledger_size++] = 0;
    plan_new_file(share, call, step);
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
    share_file(share, call, step->path);
    STEP_SET(step, stat, .path = step->path);
}

static const struct cairn_error *compare(struct share *share, uint64_t call,
                                         const struct cairn_error *err, uint64_t inode_id)
{
    static const struct cairn_error replaced = {
        .code = CAIRN_DAMAGED,
        .message = "a file's inode is not the one that its creation was answered with"};

    if (share->ledger[call] == 0 || share->ledger[call] == inode_id)
        return NULL;
    return err != NULL ? err : &replaced;
}
const struct workload audit_workload = {.plan = plan_audit, .judge = compare};
