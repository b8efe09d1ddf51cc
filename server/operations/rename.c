/* Planning a rename. */
#include "base/text.h"
#include "proto/message.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"
#include "server/operations/subtree.h"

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

static int check_rights(struct call *call, const struct walk *source,
                        const struct walk *destination)
{
    TRY(plan_check_removal(call, source));
    if (call->request->rename->as_delete && walk_found(source))
        TRY(subtree_require(call, source->sight, &walk_last(source)->inode, source->path,
                            DEMAND_DELETE));
    return plan_check_arrival(call, destination);
}

static int check_nesting(struct call *call, const struct walk *source,
                         const struct walk *destination)
{
    size_t ancestors = destination->count - walk_found(destination);

    if (plan_weigh_last(call, source).snapshottable == 0 ||
        plan_find_snapshottable(call, destination, ancestors) == ancestors)
        return 0;
    return error_set_because(call->err, CAIRN_WRONG_STATE, CAIRN_SNAPSHOT_RULE,
                             "snapshots are allowed at or below %s, and above %s, and may not nest",
                             QUOTED(source->path), QUOTED(destination->path));
}

/* In the order in which HDFS's rename2 checks. */
static int check_destination(struct call *call, const struct walk *source,
                             const struct walk *destination)
{
    if (bytes_equal(source->path, destination->path))
        return error_set(call->err, CAIRN_EXISTS, "%s is both the source and the destination",
                         QUOTED(source->path));
    if (path_is_within(destination->path, source->path))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s cannot be moved into itself, to %s",
                         QUOTED(source->path), QUOTED(destination->path));
    if (destination->path.size == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be replaced");
    TRY(walk_found(destination) ? check_replacement(call, source, destination)
                                : plan_expect_parent(destination, call->err));
    if (call->request->rename->as_hdfs)
        TRY(check_nesting(call, source, destination));
    return walk_found(destination) ? 0 : name_check(bytes_after(destination->rest, 1), call->err);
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

static int find_destination(struct call *call, const struct walk *source, struct walk *destination)
{
    const Pb__RenameRequest *request = call->request->rename;

    TRY(call_walk_for(call, request->destination, PATH_TO_MAKE | PATH_TO_LINK, destination));
    TRY(walk_expect_passable(destination, CAIRN_FILE_AS_PARENT, call->err));
    if (!request->into_directory || source->path.size == 0 || !walk_found(destination) ||
        walk_last(destination)->inode.type != INODE_DIRECTORY)
        return 0;
    const uint8_t *slash = memrchr(source->path.data, '/', source->path.size);
    struct bytes name = bytes_after(source->path, (size_t)(slash - source->path.data));
    ProtobufCBinaryData path = {.len = destination->path.size + name.size};

    path.data = arena_alloc(call->arena, path.len);
    bytes_copy(bytes_copy(path.data, destination->path), name);
    if (!call->is_from_hadoop || walk_found(source))
        return call_walk_for(call, path, PATH_TO_LINK, destination);

    /* Only the rights matter now: HDFS does not look at the name of a source that is missing. */
    struct walker walker = call_walker(call);
    walker.takes_dots = true;
    return walk_path(&walker, from_pb(path), destination, call->err);
}

int plan_rename(struct call *call)
{
    const Pb__RenameRequest *request = call->request->rename;
    struct walk source;
    struct walk destination;

    TRY(call_walk_for(call, request->source, PATH_TO_LINK, &source));
    TRY(walk_expect_passable(&source, CAIRN_FILE_ON_PATH, call->err));
    TRY(find_destination(call, &source, &destination));
    TRY(check_rights(call, &source, &destination));
    TRY(walk_expect_found(&source, call->err));
    if (source.count == 1)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "the root cannot be renamed");
    TRY(plan_expect_unanchored(call, &source));
    if (request->into_directory && bytes_equal(source.path, destination.path))
        return call_written(call, walk_last(&source)->inode.id);
    TRY(check_destination(call, &source, &destination));
    TRY(check_quotas(call, &source, &destination));
    TRY(path_check_new(destination.path, call->err));

    if (walk_found(&destination))
        plan_remove_last(call, &destination, false);
    plan_move_last(call, &source, &destination);
    return call_written(call, walk_last(&source)->inode.id);
}
