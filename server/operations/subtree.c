#include "server/operations/subtree.h"

#include "base/text.h"
#include "server/namespace/snapshots.h"
#include "server/operations/path.h"

#define DIRECTORY_COST 4
#define MAX_SPOILED_CHECKS 5

struct checker {
    struct call *call;
    struct sight sight;
    struct tour *tour;
    enum demand demand;
};

static int not_theirs(const struct checker *checker, const char *why)
{
    const struct call *call = checker->call;

    return error_set(call->err, CAIRN_DENIED, "permission denied: the user %s does not own %s%s",
                     QUOTED(call->user->name),
                     QUOTED(path_shown(buffer_bytes(&checker->tour->path))), why);
}

/* Enters a directory only if one of its entries could matter, and only if the user may list it, so
 * that a refusal gives away no name. */
static int check_inode(const struct checker *checker, const struct inode *inode)
{
    struct call *call = checker->call;
    struct view view = checker->sight.view;
    enum demand demand = checker->demand;

    if (demand == DEMAND_OWN && !user_owns(call->user, view, inode))
        return not_theirs(checker, "");
    if (inode->type != INODE_DIRECTORY)
        return 0;
    struct directory directory = call_directory(call, checker->sight, inode->id);
    spend(&call->budget, DIRECTORY_COST);
    if (demand == DEMAND_DELETE && directory.children == 0)
        return 0;
    /* An owner could give themselves any right. */
    if (demand != DEMAND_OWN)
        TRY(user_require(call->user, view, inode,
                         MAY_READ | MAY_SEARCH | (demand == DEMAND_DELETE ? MAY_WRITE : 0),
                         buffer_bytes(&checker->tour->path), call->err));
    if (directory.below.directories > 0 || demand == DEMAND_OWN ||
        (demand == DEMAND_DELETE && user_is_stuck_in(call->user, view, inode)))
        tour_enter(checker->tour, inode);
    return 0;
}

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    const struct checker *checker = context;
    struct user *user = checker->call->user;
    struct view view = checker->sight.view;

    (void)name;
    if (checker->demand == DEMAND_DELETE &&
        user_is_stuck_in(user, view, &tour_level(checker->tour)->directory) &&
        !user_owns(user, view, inode))
        return not_theirs(checker, ", which is in a sticky directory");
    return check_inode(checker, inode);
}

static int run_check(struct checker *checker)
{
    struct itinerary itinerary = {.sight = checker->sight, .context = checker, .visit = visit};

    return tour_run(checker->tour, &itinerary, &checker->call->budget);
}

static struct subtree *find_passed(const struct task *task, struct subtree wanted)
{
    for (size_t i = 0; i < task->passed_count; i++) {
        struct subtree *passed = &task->passed[i];
        if (passed->id == wanted.id && passed->as_of == wanted.as_of &&
            passed->demand == wanted.demand)
            return passed;
    }
    return NULL;
}

static bool still_holds(struct call *call, struct sight sight, const struct subtree *passed)
{
    if (call->draft == NULL || sight.as_of != 0)
        return true;
    struct directory directory = call_directory(call, sight, passed->id);
    return (passed->demand == DEMAND_OWN ? directory.changed_txid : directory.guarded_txid) <=
           passed->txid;
}

int subtree_require(struct call *call, struct sight sight, const struct inode *root,
                    struct bytes path, enum demand demand)
{
    struct task *task = call->task;
    struct subtree wanted = {root->id, sight.as_of, demand, 0};
    struct checker checker = {call, sight, &task->check, demand};

    if (call->user->is_superuser)
        return 0;
    const struct subtree *passed = find_passed(task, wanted);
    if (passed != NULL && still_holds(call, sight, passed))
        return 0;

    tour_begin(&task->check, path);
    TRY(check_inode(&checker, root));
    TRY(run_check(&checker));
    if (tour_is_over(&task->check))
        return 0;
    if (call->draft != NULL && call->draft->has_changed &&
        call_directory(call, sight, root->id).guarded_txid == draft_txid(call->draft))
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "an earlier step adds to %s, which is too large to check the user's "
                         "permissions in within a transaction; delete it by itself",
                         QUOTED(path_shown(path)));
    if (passed != NULL && ++task->spoiled_checks == MAX_SPOILED_CHECKS)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "%s keeps changing while the user's permissions in it are checked; stop "
                         "what writes there, or rename it first",
                         QUOTED(path_shown(path)));
    task->is_checking = true;
    task->has_begun_check = false;
    task->checking = wanted;
    task->checking_root = *root;
    if (call->draft != NULL)
        task->check_from_txid = draft_txid(call->draft) - 1;
    tour_begin(&task->check, path);
    return CALL_AGAIN;
}

/* The root as the pin sees it, where it may have another place and access. */
static bool find_root(struct sight sight, const struct task *task, struct inode *root)
{
    if (sight.as_of != 0) {
        *root = task->checking_root;
        return snapshots_newest(sight.view, sight.as_of) ==
               sight.as_of; /* It may have been deleted. */
    }
    return inode_get_by_id(sight, task->checking.id, root);
}

static void note_passed(struct task *task)
{
    struct subtree *passed = find_passed(task, task->checking);

    if (passed == NULL) {
        task->passed =
            must_grow(task->passed, task->passed_count, &task->passed_capacity, sizeof *passed);
        passed = &task->passed[task->passed_count++];
    }
    *passed = task->checking;
    passed->txid = task->pin.mark.position.txid;
}

int subtree_resume(struct call *call)
{
    struct task *task = call->task;
    struct store *store = call->namespace->store;
    struct inode root;

    if (!task->is_checking)
        return 0;
    /* A write must see the caller's earlier ones, which may not have committed yet. */
    if (call->committed_txid < task->check_from_txid ||
        !task_pin(task, store, call->committed_txid))
        return CALL_WAIT;

    struct sight sight = {store_pinned_view(store, &task->pin), task->checking.as_of};
    struct checker checker = {call, sight, &task->check, task->checking.demand};
    if (!task->has_begun_check && !find_root(sight, task, &root))
        return error_set(call->err, CAIRN_NOT_FOUND,
                         "%s was deleted before the user's permissions in it could be checked",
                         QUOTED(path_shown(buffer_bytes(&task->check.path))));
    if (!task->has_begun_check)
        TRY(check_inode(&checker, &root));
    task->has_begun_check = true;
    TRY(run_check(&checker));
    if (tour_is_over(&task->check)) {
        note_passed(task);
        task->is_checking = false;
        if (call->draft != NULL)
            task_unpin(task, store);
    }
    return CALL_AGAIN;
}
