/* Planning changes to inodes that exist. */
#include "base/text.h"
#include "server/namespace/handlers.h"
#include "server/namespace/path.h"
#include "server/namespace/plan.h"

static int expect_empty(struct call *call, const struct walk *walk)
{
    const struct inode *inode = &walk_last(walk)->inode;

    if (inode->type == INODE_DIRECTORY &&
        directories_peek(&call->namespace->directories, inode->id)->children > 0)
        return error_set(call->err, CAIRN_NOT_EMPTY, "the directory %s is not empty",
                         QUOTED(path_shown(walk->path)));
    return 0;
}

int plan_delete(struct call *call)
{
    const Pb__DeleteRequest *request = call->request->delete_;
    struct walk walk;

    TRY(call_find(call, request->path, &walk));
    if (walk.count == 1)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be deleted");
    if (!request->recursive)
        TRY(expect_empty(call, &walk));

    uint64_t id = walk_last(&walk)->inode.id;
    plan_remove_last(call, &walk);
    return call_written(call, id);
}

static int check_replacement(struct call *call, const struct walk *source,
                             const struct walk *destination)
{
    bool moves_directory = walk_last(source)->inode.type == INODE_DIRECTORY;
    bool replaces_directory = walk_last(destination)->inode.type == INODE_DIRECTORY;

    if (moves_directory && !replaces_directory)
        return error_set(call->err, CAIRN_NOT_DIRECTORY,
                         "%s is not a directory, so the directory %s cannot replace it",
                         QUOTED(destination->path), QUOTED(source->path));
    if (!moves_directory && replaces_directory)
        return error_set(call->err, CAIRN_IS_DIRECTORY,
                         "%s is a directory, so the file %s cannot replace it",
                         QUOTED(destination->path), QUOTED(source->path));
    if (!call->request->rename->overwrite)
        return error_set(call->err, CAIRN_EXISTS, "%s already exists", QUOTED(destination->path));
    return expect_empty(call, destination);
}

/* In the order in which HDFS's rename2 checks. */
static int check_rename(struct call *call, const struct walk *source,
                        const struct walk *destination)
{
    if (source->count == 1)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be renamed");
    if (bytes_equal(source->path, destination->path))
        return error_set(call->err, CAIRN_EXISTS, "%s is both the source and the destination",
                         QUOTED(source->path));
    if (bytes_start_with(destination->path, source->path) &&
        destination->path.data[source->path.size] == '/')
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s cannot be moved into itself, to %s",
                         QUOTED(source->path), QUOTED(destination->path));
    if (destination->path.size == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be replaced");
    TRY(walk_found(destination) ? check_replacement(call, source, destination)
                                : plan_expect_parent(destination, call->err));
    return path_check_new(destination->path, call->err);
}

int plan_rename(struct call *call)
{
    const Pb__RenameRequest *request = call->request->rename;
    struct walk source;
    struct walk destination;

    TRY(call_find(call, request->source, &source));
    TRY(call_walk(call, request->destination, &destination));
    TRY(check_rename(call, &source, &destination));

    if (walk_found(&destination))
        plan_remove_last(call, &destination);
    struct step moved = plan_last_step(call, &source);
    moved.name = path_take_name(&destination.rest);
    Edit__Entry before = plan_last_entry(call, &source);
    Edit__Entry after =
        draft_entry(call->draft, destination.steps, destination.count, &moved, NULL);
    draft_add_entry(call->draft, &before, &after);
    return call_written(call, moved.inode.id);
}

int plan_set_attributes(struct call *call)
{
    const Pb__SetAttributesRequest *request = call->request->set_attributes;
    struct walk walk;

    TRY(call_find(call, request->path, &walk));
    struct step changed = plan_last_step(call, &walk);
    struct access access = access_get(call->view, changed.inode.access_id);
    TRY(plan_attributes(request->attributes, &changed.inode, &access, call->err));

    Edit__Entry before = plan_last_entry(call, &walk);
    Edit__Entry after = draft_entry(call->draft, walk.steps, walk.count - 1, &changed, &access);
    draft_add_entry(call->draft, &before, &after);
    return call_written(call, changed.inode.id);
}
