/* Deleting, and undeleting. */
#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/trash.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/subtree.h"

#define PAGE_TREES 200
#define PAGE_BYTES MIB

static int check_type(struct call *call, const struct walk *walk)
{
    const Pb__DeleteRequest *request = call->request->delete_;
    bool is_directory = walk_last(walk)->inode.type == INODE_DIRECTORY;

    if (request->only_directory)
        TRY(call_expect_directory(call, walk));
    if (request->only_file && is_directory)
        return error_set(call->err, CAIRN_IS_DIRECTORY, "%s is a directory", QUOTED(walk->path));
    return 0;
}

int plan_delete(struct call *call)
{
    const Pb__DeleteRequest *request = call->request->delete_;
    struct walk walk;

    TRY(call_walk_for(call, request->path, PATH_TO_LINK, &walk));
    TRY(plan_check_removal(call, &walk));
    TRY(walk_expect_found(&walk, call->err));
    const struct inode inode = walk_last(&walk)->inode;
    TRY(check_type(call, &walk));
    TRY(subtree_require(call, walk.sight, &inode, walk.path, DEMAND_DELETE));
    if (!request->recursive)
        TRY(plan_expect_empty(call, &walk));
    if (walk.count == 1)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be deleted");
    TRY(plan_expect_unanchored(call, &walk));
    plan_remove_last(call, &walk, request->recursive && !request->purge);
    return call_written(call, inode.id);
}

/* Whose trees the caller can see. Another user's tree is as good as absent. */
static struct bytes deleter(const struct call *call)
{
    return call->user->is_superuser ? ANY_USER : call->user->name;
}

static bool may_undelete(const struct call *call, const struct trash *trash, uint64_t now_ms)
{
    return trash->expires_ms > now_ms &&
           (call->user->is_superuser || bytes_equal(trash->user, call->user->name));
}

static int find_trash(struct call *call, struct trash *trash)
{
    const Pb__UndeleteRequest *request = call->request->undelete;
    struct bytes path = from_pb(request->path);

    TRY(path_check(&path, call->err));
    bool found = request->inode_id == 0 ? trash_find_at(call->view, deleter(call), path, trash)
                                        : trash_get(call->view, request->inode_id, trash);
    if (found && bytes_equal(trash->path, path) && may_undelete(call, trash, call->draft->time_ms))
        return 0;
    return error_set(
        call->err, CAIRN_NOT_FOUND,
        "there is nothing to undelete at %s: only a directory that this user deleted, "
        "and did not purge, within the undelete window can come back, and only as a whole",
        QUOTED(path_shown(path)));
}

int plan_undelete(struct call *call)
{
    const Pb__UndeleteRequest *request = call->request->undelete;
    struct directories *directories = &call->namespace->directories;
    Edit__Change change = EDIT__CHANGE__INIT;
    struct trash trash;
    struct walk walk;

    TRY(find_trash(call, &trash));
    TRY(call_walk(call, request->destination.len > 0 ? request->destination : request->path,
                  &walk));
    if (walk_found(&walk))
        return error_set(call->err, CAIRN_EXISTS,
                         "%s already exists; move it away, or undelete to another path",
                         QUOTED(path_shown(walk.path)));
    TRY(plan_expect_parent(&walk, call->err));
    TRY(call_require(call, &walk, MAY_WRITE));
    TRY(path_check_new(walk.path, call->err));
    TRY(plan_check_quotas(call, &walk, 0, walk.count,
                          (struct effect){.added = directories_weigh(directories, &trash.inode)}));

    trash.inode.mtime_ms = directories_peek(directories, trash.inode.id)->mtime_ms;
    change.revives = true;
    plan_add_next(call, &walk, trash.inode, NULL, &change);
    return call_written(call, trash.inode.id);
}

int read_deleted(struct call *call)
{
    struct bytes cursor = from_pb(call->request->list_deleted->start_after);
    uint64_t now_ms = call->host->wall_ms(call->host);
    Pb__DeletedTrees *page = call_result(call);
    struct trash trash;
    size_t bytes = 0;

    if (cursor.size > TRASH_CURSOR_MAX_SIZE)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "start_after is not a page's `resume`");
    for (size_t seen = 0; seen < PAGE_TREES && bytes < PAGE_BYTES; seen++) {
        if (!trash_next(call->view, deleter(call), &cursor, &trash))
            return 0;
        if (!may_undelete(call, &trash, now_ms))
            continue;
        Pb__DeletedTree *tree =
            call_append(call, &pb__deleted_tree__descriptor, &page->trees, &page->n_trees);
        tree->path = to_pb(trash.path);
        tree->inode_id = trash.inode.id;
        tree->user = to_pb(trash.user);
        tree->deleted_ms = trash.deleted_ms;
        tree->expires_ms = trash.expires_ms;
        bytes += trash.path.size;
    }
    page->resume = to_pb(cursor);
    return 0;
}
