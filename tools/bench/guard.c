#include "tools/bench/guard.h"

#include <string.h>

#include "base/error.h"

#define HELD_SNAPSHOTS 100

/* Out of any run's reach. */
static const struct cairn_quota roomy_quota = {true, true, UINT64_C(1) << 48, UINT64_C(1) << 62};

/* Call 0 is for the tree's base. The next are for a table and a day in turn, so a table gets its
 * calls many times over, which does no harm. */
static void place_directory(const struct share *share, uint64_t call, char *path)
{
    if (call == 0) {
        (void)stpcpy(path, share->written->base);
        return;
    }
    (void)share_directory(share, (call - 1) / 2, path);
    if (call % 2 == 1)
        *strrchr(path, '/') = '\0';
}

static void plan_directory(struct share *share, uint64_t call, struct step *step)
{
    place_directory(share, call, step->path);
    STEP_SET(step, mkdir, .path = step->path, .attributes.owner = ORDINARY_USER);
}

static void plan_quota(struct share *share, uint64_t call, struct step *step)
{
    place_directory(share, call, step->path);
    STEP_SET(step, set_quota, .path = step->path, .quota = roomy_quota);
}

int guard_directories(const struct stage *stage, const struct tree *tree, uint64_t files,
                      struct cairn_error *err)
{
    static const struct workload workload = {.plan = plan_directory, .then = plan_quota};

    return stage_run(stage, stage->caller, tree, &workload,
                     1 + 2 * tree_directory_count(tree, files), err);
}

static void plan_snapshot(struct share *share, uint64_t call, struct step *step)
{
    (void)snprintf(step->other, sizeof step->other, "held-%u", (unsigned)call);
    STEP_SET(step, create_snapshot, share->written->base, step->other);
}

int guard_take_snapshots(const struct stage *stage, const struct tree *tree,
                         struct cairn_error *err)
{
    static const struct workload workload = {.plan = plan_snapshot,
                                             .judge = judge_existing_as_made};

    return stage_run(stage, stage->caller, tree, &workload, HELD_SNAPSHOTS, err);
}

static bool ends_a_directory(const char *root, size_t size)
{
    return size == 1 || (root[size - 1] != '/' && (root[size] == '/' || root[size] == '\0'));
}

static const char *prefix_of(const char *root, size_t size, char path[TREE_PATH_SIZE])
{
    *(char *)mempcpy(path, root, size) = '\0';
    return path;
}

int guard_ancestors(struct guard *guard, const struct stage *stage, struct cairn_error *err)
{
    const char *root = stage->arguments->root;
    char path[TREE_PATH_SIZE];
    struct cairn_totals totals;

    TRY(cairn_mkdir(stage->caller, &(struct cairn_mkdir_request){.path = root, .parents = true},
                    NULL, err));
    for (size_t size = 1; size <= strlen(root); size++) {
        if (!ends_a_directory(root, size))
            continue;
        TRY(cairn_usage(stage->caller, &(struct cairn_usage_request){prefix_of(root, size, path)},
                        &totals, err));
        if (totals.quota.has_names || totals.quota.has_bytes)
            continue;
        TRY(cairn_set_quota(stage->caller,
                            &(struct cairn_set_quota_request){.path = path, .quota = roomy_quota},
                            NULL, err));
        guard->has_own_quota[size] = true;
    }
    return CAIRN_OK;
}

int guard_release_ancestors(const struct guard *guard, const struct stage *stage,
                            struct cairn_error *err)
{
    char path[TREE_PATH_SIZE];
    struct cairn_set_quota_request request = {
        .path = path, .clear_names = true, .clear_bytes = true};

    for (size_t size = 1; size < COUNT_OF(guard->has_own_quota); size++) {
        if (!guard->has_own_quota[size])
            continue;
        (void)prefix_of(stage->arguments->root, size, path);
        TRY(cairn_set_quota(stage->caller, &request, NULL, err));
    }
    return CAIRN_OK;
}
