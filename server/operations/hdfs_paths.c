#include "server/operations/hdfs_paths.h"

#include "base/text.h"
#include "server/operations/path.h"

/* Only a path that is to be made may not have "//", except at its end. */
static struct bytes without_spare_slashes(struct call *call, struct bytes path, bool is_new)
{
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    if (is_new || path.size < 2 || memmem(path.data, path.size, "//", 2) == NULL)
        return path;
    uint8_t *tidy = arena_alloc(call->arena, path.size);
    size_t size = 0;

    for (size_t i = 0; i < path.size; i++)
        if (i == 0 || path.data[i] != '/' || path.data[i - 1] != '/')
            tidy[size++] = path.data[i];
    return bytes_of(tidy, size);
}

static int follow(struct call *call, const struct walker *walker, struct bytes path, unsigned uses,
                  struct walk *walk)
{
    TRY(walk_path(walker, path, walk, call->err));
    if (!walk_found(walk))
        return 0;
    if (walk_is_at_snapshots(walk) && (uses & PATH_TO_SNAPSHOTS) == 0) {
        walk_retreat(walk);
        walk->snapshots_step = 0;
    }
    /* The top of a snapshot lies within its directory as that was. */
    if (walk->sight.as_of != 0 && walk->count == walk->snapshots_step + 2)
        TRY(call_require(call, walk, MAY_SEARCH));
    if (walk_last(walk)->inode.type == INODE_SYMLINK && (uses & PATH_TO_LINK) == 0)
        return error_set_because(call->err, CAIRN_NOT_DIRECTORY, CAIRN_SYMLINK_ON_PATH,
                                 "%s is a symlink", QUOTED(walk->path));
    return 0;
}

int hdfs_walk(struct call *call, struct bytes path, unsigned uses, struct walk *walk)
{
    bool is_new = (uses & PATH_TO_MAKE) != 0;
    struct walker walker = call_walker(call);
    struct walk within;

    if (is_new)
        TRY(path_check_extent(path, call->err));
    path = without_spare_slashes(call, path, is_new);
    if (call->draft != NULL && path_is_within(path, bytes_of_string(RAW_PREFIX)))
        TRY(call_require_superuser(call, "write through " RAW_PREFIX));
    walker.takes_dots = !is_new;
    TRY(follow(call, &walker, path, uses, walk));
    if (call->draft == NULL || !call_leads_to_snapshots(call, walk))
        return 0;

    /* A write hears of what is in its way before it hears that this is a snapshot. */
    walker.enters_snapshots = true;
    TRY(follow(call, &walker, path, uses, &within));
    return walk_expect_passable(&within, is_new ? CAIRN_FILE_AS_PARENT : CAIRN_FILE_ON_PATH,
                                call->err);
}
