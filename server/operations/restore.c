/* Putting a subtree back as a snapshot has it.
 *
 * It goes round twice: first to remove and shorten, so that quotas have room, and then to add and
 * mend. An inode of the right name and type stays, whatever its id, so a second run does not undo
 * the first. In a directory that is still the same inode it looks only at the names that have
 * changed. In any other it reads all the live names, and then all the snapshot's. The tour's path
 * is that of the live inode. */
#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/layout.h"
#include "server/namespace/xattrs.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/snapshots.h"
#include "server/operations/subtree.h"
#include "server/operations/writers.h"

#define NAME_COST 16

enum stage {
    CHECKING,
    REMOVING,
    ADDING,
    RESTORED,
};

struct restoring {
    struct call *call;
    struct user *user; /* The caller. The call itself has the overseer. */
    struct tour *tour;
    struct sight past;
};

/* The change that turns the extended attributes of `live`, which may be NULL, into those of `old`.
 */
static Edit__Change xattr_changes(const struct restoring *restoring, const struct inode *old,
                                  const struct inode *live)
{
    struct call *call = restoring->call;
    struct xattrs wanted;
    struct xattrs present_ones = {0};

    xattrs_get(restoring->past, old, call->arena, &wanted);
    if (live != NULL)
        xattrs_get(present(call->view), live, call->arena, &present_ones);
    return plan_xattr_changes(call, &present_ones, &wanted);
}

/* Another user may have put the inode there since the caller's rights were checked. */
static int require_owner(const struct restoring *restoring, const struct walk *walk)
{
    struct call as_caller = *restoring->call;

    as_caller.user = restoring->user;
    return call_require_owner(&as_caller, walk);
}

static int check_xattr_changes(const struct restoring *restoring, const struct walk *walk,
                               const Edit__Change *change)
{
    for (size_t i = 0; i < change->n_xattrs && !restoring->user->is_superuser; i++)
        if (xattr_is_trusted(from_pb(change->xattrs[i]->name)))
            return error_set(restoring->call->err, CAIRN_DENIED,
                             "permission denied: only the superuser may restore %s, whose trusted. "
                             "attributes have changed",
                             QUOTED(path_shown(walk->path)));
    return 0;
}

/* A file that was being written comes back closed, with the bytes that it was known to have. */
static void freeze(struct call *call, struct inode *inode)
{
    struct layout layout;

    layout_of(inode, &layout);
    if (!layout.is_writing)
        return;
    layout_freeze(call->view, &layout);
    inode->layout = layout_keep(&layout, call->arena);
}

/* The snapshot may list the open block, and nothing would be left to close it. */
static int expect_no_open_block(struct call *call, const struct walk *walk)
{
    struct layout layout;

    layout_of(&walk_last(walk)->inode, &layout);
    if (layout.is_writing)
        return error_set(
            call->err, CAIRN_LEASE_HELD,
            "a block of %s is being written; wait for its writer, or recover the lease",
            QUOTED(walk->path));
    return 0;
}

static int mend(const struct restoring *restoring, const struct walk *walk, const struct inode *old)
{
    struct call *call = restoring->call;
    struct inode live = plan_last_inode(call, walk);
    struct inode wanted = inode_with_mtime(call, restoring->past, old);
    Edit__Change change = xattr_changes(restoring, old, &live);

    wanted.id = live.id;
    if (inodes_match(&live, &wanted) && change.n_xattrs == 0)
        return 0;
    TRY(require_owner(restoring, walk));
    TRY(check_xattr_changes(restoring, walk, &change));
    TRY(expect_no_open_block(call, walk));
    freeze(call, &wanted);
    TRY(plan_check_quotas(call, walk, 0, walk->count - 1, effect_of_update(&live, &wanted)));
    plan_update_last(call, walk, &wanted, NULL, &change);
    /* Its writer was adding to another length. */
    writer_end_any_lease(call, live.id);
    return 0;
}

static int remake(const struct restoring *restoring, struct walk *walk, const struct inode *old)
{
    struct call *call = restoring->call;
    struct inode inode = inode_with_mtime(call, restoring->past, old);

    freeze(call, &inode);
    TRY(plan_expect_parent(walk, call->err));
    TRY(plan_check_quotas(call, walk, 0, walk->count,
                          (struct effect){.added = totals_of(&inode, &(struct directory){0})}));
    Edit__Change change = xattr_changes(restoring, old, NULL);
    inode.id = 0;
    plan_add_next(call, walk, inode, NULL, &change);
    if (old->type == INODE_DIRECTORY)
        tour_enter(restoring->tour, old);
    return 0;
}

static int walk_to_live(const struct restoring *restoring, struct walk *walk)
{
    struct call *call = restoring->call;

    spend(&call->budget,
          draft_is_full(call->draft) ? SIZE_MAX : NAME_COST + restoring->tour->depth);
    return call_walk(call, to_pb(path_shown(buffer_bytes(&restoring->tour->path))), walk);
}

static void enter(const struct restoring *restoring, const struct walk *walk,
                  const struct inode *old)
{
    struct call *call = restoring->call;
    uint64_t live_id = walk_last(walk)->inode.id;

    if (live_id == old->id) {
        struct directory live = call_directory(call, walk->sight, live_id);
        tour_enter_changes(restoring->tour, old, &live, restoring->past.as_of);
    } else if (call->task->stage == REMOVING) {
        tour_enter_twin(restoring->tour, old, live_id);
    } else {
        tour_enter(restoring->tour, old);
    }
}

/* `old` is what the snapshot has at the tour's path; NULL for nothing. */
static int reconcile(const struct restoring *restoring, const struct inode *old)
{
    struct call *call = restoring->call;
    bool is_adding = call->task->stage == ADDING;
    struct walk walk;

    TRY(walk_to_live(restoring, &walk));
    if (walk_found(&walk) && (old == NULL || old->type != walk_last(&walk)->inode.type)) {
        TRY(require_owner(restoring, &walk));
        TRY(plan_expect_unanchored(call, &walk));
        plan_remove_last(call, &walk, true);
    }
    if (old == NULL)
        return 0;
    if (!walk_found(&walk))
        return is_adding ? remake(restoring, &walk, old) : 0;
    if (old->type == INODE_DIRECTORY) {
        enter(restoring, &walk, old);
        return 0;
    }
    struct effect effect = effect_of_update(&walk_last(&walk)->inode, old);
    bool shrinks = totals_space(effect.added) < totals_space(effect.removed);
    return is_adding || shrinks ? mend(restoring, &walk, old) : 0;
}

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    const struct restoring *restoring = context;
    struct place place = {tour_level(restoring->tour)->directory.id, name};
    struct inode old;

    if (inode == NULL && inode_get(restoring->past, place, &old))
        inode = &old;
    return reconcile(restoring, inode);
}

/* A directory that stands in for another takes its quota, unless it has one of its own. */
static void restore_quota(const struct restoring *restoring, const struct walk *walk,
                          uint64_t old_id)
{
    struct call *call = restoring->call;
    uint64_t live_id = walk_last(walk)->inode.id;
    Edit__Settings settings = plan_last_settings(call, walk);

    if (live_id == old_id || settings.max_names != 0 || settings.max_bytes != 0)
        return;
    struct directory old = directory_get(restoring->past, old_id);
    settings.max_names = old.max_names;
    settings.max_bytes = old.max_bytes;
    if (old.max_names != 0 || old.max_bytes != 0)
        plan_change_settings(call, walk, &settings);
}

/* A directory's own attributes come last, since its entries change its mtime. */
static int leave(void *context, const struct level *level)
{
    const struct restoring *restoring = context;
    struct call *call = restoring->call;
    struct walk walk;

    if (call->task->stage != ADDING)
        return 0;
    TRY(walk_to_live(restoring, &walk));
    if (!walk_found(&walk) || walk_last(&walk)->inode.type != INODE_DIRECTORY)
        return error_set(call->err, CAIRN_WRONG_STATE, "%s was removed while it was being restored",
                         QUOTED(walk.path));
    restore_quota(restoring, &walk, level->directory.id);
    return mend(restoring, &walk, &level->directory);
}

/* DIR/.snapshot/NAME/REST without its middle. */
static struct bytes live_path(struct call *call, const struct walk *old)
{
    struct bytes directory = walk_prefix(old, old->snapshots_step);
    struct bytes rest = bytes_after(old->path, walk_prefix(old, old->snapshots_step + 2).size);
    uint8_t *path = arena_alloc(call->arena, directory.size + rest.size);

    bytes_copy(bytes_copy(path, directory), rest);
    return bytes_of(path, directory.size + rest.size);
}

static int check_rights(struct call *call, const struct walk *old, struct bytes path)
{
    struct walk live;

    TRY(call_find(call, to_pb(path_shown(walk_prefix(old, old->snapshots_step))), &live));
    TRY(snapshots_require_manager(call, &live));
    bool is_whole = live.path.size == path.size;
    TRY(call_walk(call, to_pb(path_shown(path)), &live));
    if (!walk_found(&live)) {
        TRY(plan_expect_parent(&live, call->err));
        TRY(call_require(call, &live, MAY_WRITE));
    } else if (!is_whole) {
        TRY(plan_check_removal(call, &live));
    }
    TRY(subtree_require(call, old->sight, &walk_last(old)->inode, old->path, DEMAND_OWN));
    return walk_found(&live)
               ? subtree_require(call, live.sight, &walk_last(&live)->inode, path, DEMAND_OWN)
               : 0;
}

static int run_stages(struct restoring *restoring, const struct inode *old, struct bytes path)
{
    struct call *call = restoring->call;
    struct task *task = call->task;
    struct itinerary itinerary = {.sight = restoring->past,
                                  .span = {restoring->past.as_of, UINT64_MAX},
                                  .context = restoring,
                                  .visit = visit,
                                  .leave = leave};

    while (call->budget > 0) {
        if (tour_is_over(&task->tour)) {
            if (++task->stage == RESTORED)
                return 0;
            tour_begin(&task->tour, path);
            TRY(reconcile(restoring, old));
        }
        TRY(tour_run(&task->tour, &itinerary, &call->budget));
    }
    return CALL_AGAIN;
}

/* The notes that lead down to a change are written when its batch ends, so the caller's earlier
 * writes have to be out of this one. */
static int await_earlier_writes(struct call *call)
{
    struct task *task = call->task;

    if (task->arrival_txid == 0)
        task->arrival_txid = draft_txid(call->draft) - 1;
    return call->committed_txid < task->arrival_txid ? CALL_WAIT : 0;
}

int plan_restore_snapshot(struct call *call)
{
    struct task *task = call->task;
    struct user *user = call->user;
    struct walk old;
    struct walk live;

    TRY(await_earlier_writes(call));
    /* Once the user's rights are known, a mode that it restores must not stop it. */
    if (task->stage != CHECKING)
        call->user = call->overseer;
    struct walker walker = call_walker(call);
    walker.enters_snapshots = true;
    TRY(walk_path(&walker, from_pb(call->request->restore_snapshot->path), &old, call->err));
    TRY(walk_expect_found(&old, call->err));
    if (old.sight.as_of == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "%s is not in a snapshot; name DIR/" SNAPSHOTS_NAME
                         "/NAME, or a path below it",
                         QUOTED(path_shown(old.path)));
    struct bytes path = live_path(call, &old);
    if (task->stage == CHECKING) {
        TRY(check_rights(call, &old, path));
        task->txid = old.sight.as_of;
        call->user = call->overseer;
        call->budget = SLICE_BUDGET;
    }
    if (task->txid != old.sight.as_of)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "%s was replaced while it was being restored", QUOTED(old.path));

    struct restoring restoring = {call, user, &task->tour, old.sight};
    TRY(run_stages(&restoring, &walk_last(&old)->inode, path));
    TRY(call_find(call, to_pb(path_shown(path)), &live));
    return call_written(call, walk_last(&live)->inode.id);
}
