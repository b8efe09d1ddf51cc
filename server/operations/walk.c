#include "server/operations/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "server/namespace/key.h"
#include "server/namespace/snapshots.h"
#include "server/operations/path.h"

bool spell_path(const struct walker *walker, struct sight sight, uint64_t top_id, uint64_t id,
                struct bytes *path)
{
    uint8_t *space = must_malloc(PATH_MAX_SIZE);
    uint8_t *start = space + PATH_MAX_SIZE;

    for (struct place place; id != top_id && inode_get_place(sight, id, &place) &&
                             (size_t)(start - space) > place.name.size;
         id = place.directory_id) {
        start -= place.name.size;
        bytes_copy(start, place.name);
        *--start = '/';
        ++*walker->levels;
    }
    if (id == top_id)
        *path = arena_copy(walker->arena, bytes_of(start, (size_t)(space + PATH_MAX_SIZE - start)));
    free(space);
    return id == top_id;
}

/* Finds the step after the walk's last. */
static bool look_up(const struct walker *walker, struct walk *walk, struct step *next)
{
    const struct inode *directory = &walk_last(walk)->inode;
    struct place place = {directory->id, next->name};
    struct snapshot snapshot;

    if (next->name.size > NAME_MAX_SIZE)
        return false;
    if (walk->sight.as_of != 0)
        return inode_get(walk->sight, place, &next->inode);
    if (walk->snapshots_step != 0) {
        if (!snapshot_get(walker->view, place, &snapshot))
            return false;
        next->inode = snapshot.root;
        walk->sight.as_of = snapshot.txid;
        return true;
    }
    if (walker->enters_snapshots && bytes_equal(next->name, bytes_of_string(SNAPSHOTS_NAME))) {
        next->inode = *directory;
        walk->snapshots_step = walk->count;
        return true;
    }
    return entry_cache_get(walker->cache, walker->view, place, &next->inode);
}

static int walk_from_root(const struct walker *walker, struct bytes path, struct walk *walk,
                          struct cairn_error *err)
{
    TRY(walker->is_literal ? path_check_spelling(&path, err)
                           : path_check_to_follow(&path, walker->takes_dots, err));
    size_t depth = path_depth(path);
    struct step *steps = arena_alloc(walker->arena, (1 + depth) * sizeof *steps);

    *walker->levels += depth;
    *walk = (struct walk){
        .path = path, .rest = path, .steps = steps, .count = 1, .sight = present(walker->view)};
    steps->name = bytes_of(NULL, 0);
    if (!entry_cache_get(walker->cache, walker->view, (struct place){NO_DIRECTORY, steps->name},
                         &steps->inode)) {
        view_report_damage(walker->view, "the root directory is missing");
        return error_set(err, CAIRN_DAMAGED, "the root directory is missing");
    }
    for (struct step *step = steps; !walk_found(walk) && step->inode.type == INODE_DIRECTORY;
         step++) {
        struct bytes rest = walk->rest;
        TRY(user_require(walker->user, walker->view, &step->inode, MAY_SEARCH,
                         bytes_of(path.data, path.size - rest.size), err));
        step[1].name = path_take_name(&rest);
        if (!look_up(walker, walk, &step[1]))
            break;
        walk->rest = rest;
        walk->count++;
    }
    return 0;
}

/* An id must not give away a name that the user could not have listed. */
static bool may_list_the_way(const struct walker *walker, const struct walk *walk)
{
    for (size_t i = 0; i + 1 < walk->count; i++)
        if (!user_may(walker->user, walker->view, &walk->steps[i].inode, MAY_READ | MAY_SEARCH))
            return false;
    return true;
}

int walk_to_id(const struct walker *walker, uint64_t id, struct walk *walk, struct cairn_error *err)
{
    struct bytes path;

    if (spell_path(walker, present(walker->view), ROOT_ID, id, &path) &&
        walk_from_root(walker, path_shown(path), walk, err) == 0 && walk_found(walk) &&
        may_list_the_way(walker, walk))
        return 0;
    /* It names no path, and does not say whether there is one. */
    return error_set(err, CAIRN_NOT_FOUND, "no inode that can be reached has the id %" PRIu64, id);
}

/* "/.reserved/.inodes/ID", then nothing, "/.." or a path below that inode. */
static int spell_out_id(const struct walker *walker, struct bytes *path, struct cairn_error *err)
{
    struct bytes rest = bytes_after(*path, strlen(BY_ID_PREFIX) - 1);
    const char *digits = (const char *)arena_copy(walker->arena, path_take_name(&rest)).data;
    uint64_t id = 0;
    struct walk walk = {0};

    if (!text_to_number(digits, &id))
        return error_set(err, CAIRN_INVALID_PATH, "%s is not a valid path: an inode id is a number",
                         QUOTED(*path));
    TRY(walk_to_id(walker, id, &walk, err));

    bool wants_parent = bytes_equal(rest, bytes_of_string("/.."));
    struct bytes start = walk_prefix(&walk, walk.count - (wants_parent && walk.count > 1));
    if (wants_parent || rest.size == 0)
        rest = bytes_of_string("/");
    uint8_t *joined = arena_alloc(walker->arena, start.size + rest.size);
    bytes_copy(bytes_copy(joined, start), rest);
    *path = bytes_of(joined, start.size + rest.size);
    return 0;
}

int walk_path(const struct walker *walker, struct bytes path, struct walk *walk,
              struct cairn_error *err)
{
    if (!walker->is_literal && bytes_start_with(path, bytes_of_string(BY_ID_PREFIX)) &&
        text_is_valid(path))
        TRY(spell_out_id(walker, &path, err));
    else if (!walker->is_literal && path_is_within(path, bytes_of_string(RAW_PREFIX)))
        path = path_shown(bytes_after(path, strlen(RAW_PREFIX)));
    return walk_from_root(walker, path, walk, err);
}

struct bytes walk_prefix(const struct walk *walk, size_t count)
{
    size_t size = 0;

    for (size_t i = 1; i < count; i++)
        size += 1 + walk->steps[i].name.size;
    return bytes_of(walk->path.data, size);
}

int walk_expect_passable(const struct walk *walk, enum cairn_reason reason, struct cairn_error *err)
{
    enum inode_type type = walk_last(walk)->inode.type;

    if (walk_found(walk) || type == INODE_DIRECTORY)
        return 0;
    return error_set_because(err, CAIRN_NOT_DIRECTORY,
                             type == INODE_SYMLINK ? CAIRN_SYMLINK_ON_PATH : reason,
                             "%s is not a directory",
                             QUOTED(bytes_of(walk->path.data, walk->path.size - walk->rest.size)));
}

int walk_expect_found(const struct walk *walk, struct cairn_error *err)
{
    if (walk_found(walk))
        return 0;
    TRY(walk_expect_passable(walk, CAIRN_FILE_ON_PATH, err));

    struct bytes found = bytes_of(walk->path.data, walk->path.size - walk->rest.size);
    struct bytes rest = walk->rest;
    found.size += 1 + path_take_name(&rest).size;
    if (rest.size == 0)
        return error_set(err, CAIRN_NOT_FOUND, "%s does not exist", QUOTED(found));
    return error_set(err, CAIRN_NOT_FOUND, "%s does not exist: there is no directory %s",
                     QUOTED(walk->path), QUOTED(found));
}

void walk_extend(struct walk *walk, const struct inode *inode)
{
    walk->steps[walk->count++] = (struct step){path_take_name(&walk->rest), *inode};
}

void walk_retreat(struct walk *walk)
{
    CHECK(walk->count > 1);
    size_t size = walk->rest.size + 1 + walk->steps[--walk->count].name.size;

    walk->rest = bytes_after(walk->path, walk->path.size - size);
}
