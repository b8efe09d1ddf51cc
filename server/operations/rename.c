/* Planning a rename. */
#include "base/text.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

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
    TRY(plan_check_removal(call, destination));
    TRY(plan_expect_empty(call, destination));
    return plan_expect_unanchored(call, destination);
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
    TRY(plan_check_removal(call, source));
    if (walk_found(destination)) {
        TRY(check_replacement(call, source, destination));
    } else {
        TRY(plan_expect_parent(destination, call->err));
        TRY(call_require(call, destination, MAY_WRITE | MAY_SEARCH));
    }
    TRY(plan_expect_unanchored(call, source));
    return path_check_new(destination->path, call->err);
}

/* The directories that both paths are in neither gain nor lose. */
static int check_quotas(struct call *call, const struct walk *source,
                        const struct walk *destination)
{
    struct effect effect = {.added = plan_weigh_last(call, source)};
    size_t end = destination->count - walk_found(destination);
    size_t shared = 0;

    if (walk_found(destination))
        effect.removed = plan_weigh_last(call, destination);
    while (shared < end && shared < source->count &&
           source->steps[shared].inode.id == destination->steps[shared].inode.id)
        shared++;
    return plan_check_quotas(call, destination, shared, end, effect);
}

int plan_rename(struct call *call)
{
    const Pb__RenameRequest *request = call->request->rename;
    struct walk source;
    struct walk destination;

    TRY(call_find(call, request->source, &source));
    TRY(call_walk(call, request->destination, &destination));
    TRY(check_rename(call, &source, &destination));
    TRY(check_quotas(call, &source, &destination));

    if (walk_found(&destination))
        plan_remove_last(call, &destination, false);
    plan_move_last(call, &source, &destination);
    return call_written(call, walk_last(&source)->inode.id);
}
