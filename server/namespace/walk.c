#include "server/namespace/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "server/namespace/path.h"

#define BY_ID_PREFIX "/.reserved/.inodes/"

/* Writes the inode's path so that it ends at `end`, and returns its start. NULL if the links do not
 * lead to the root, as under a deleted directory, or if the path does not fit after `limit`. */
static uint8_t *spell_backwards(struct view view, uint64_t id, const uint8_t *limit, uint8_t *end)
{
    for (struct place place; id != ROOT_ID; id = place.directory_id) {
        if (!inode_get_place(view, id, &place) || (size_t)(end - limit) <= place.name.size)
            return NULL;
        end -= place.name.size;
        bytes_copy(end, place.name);
        *--end = '/';
    }
    return end;
}

/* "/.reserved/.inodes/ID", then nothing, "/.." or a path below that inode. */
static int spell_out_id(struct view view, struct bytes *path, struct arena *arena,
                        struct cairn_error *err)
{
    struct bytes rest = bytes_after(*path, strlen(BY_ID_PREFIX) - 1);
    const char *digits = (const char *)arena_copy(arena, path_take_name(&rest)).data;
    uint64_t id = strtoull(digits, NULL, 10);

    if (digits[0] == '\0' || digits[strspn(digits, "0123456789")] != '\0')
        return error_set(err, CAIRN_INVALID_PATH, "%s is not a valid path: an inode id is a number",
                         QUOTED(*path));
    bool wants_parent = bytes_equal(rest, bytes_of_string("/.."));
    uint8_t *space = must_malloc(PATH_MAX_SIZE + rest.size + 1);
    uint8_t *end = space + PATH_MAX_SIZE;
    uint8_t *start = spell_backwards(view, id, space, end);
    if (start != NULL) {
        while (wants_parent && end > start && *--end != '/')
            continue;
        end = bytes_copy(end, wants_parent || rest.size == 0 ? bytes_of_string("/") : rest);
        *path = arena_copy(arena, bytes_of(start, (size_t)(end - start)));
    }
    free(space);
    return start != NULL ? 0 : error_set(err, CAIRN_NOT_FOUND, "no inode has the id %" PRIu64, id);
}

static size_t count_slashes(struct bytes path)
{
    size_t count = 0;

    for (size_t i = 0; i < path.size; i++)
        count += path.data[i] == '/';
    return count;
}

int walk_path(struct entry_cache *cache, struct view view, struct bytes path, struct arena *arena,
              struct walk *walk, struct cairn_error *err)
{
    if (bytes_start_with(path, bytes_of_string(BY_ID_PREFIX)) && text_is_valid(path))
        TRY(spell_out_id(view, &path, arena, err));
    TRY(path_check(&path, err));

    struct step *steps = arena_alloc(arena, (1 + count_slashes(path)) * sizeof *steps);
    *walk = (struct walk){.path = path, .rest = path, .steps = steps, .count = 1};
    steps->name = bytes_of(NULL, 0);
    if (!entry_cache_get(cache, view, (struct place){NO_DIRECTORY, steps->name}, &steps->inode)) {
        view_report_damage(view, "the root directory is missing");
        return error_set(err, CAIRN_DAMAGED, "the root directory is missing");
    }
    for (struct step *step = steps; !walk_found(walk) && step->inode.type == INODE_DIRECTORY;
         step++) {
        struct bytes rest = walk->rest;
        struct place place = {step->inode.id, path_take_name(&rest)};
        if (!entry_cache_get(cache, view, place, &step[1].inode))
            break;
        step[1].name = place.name;
        walk->rest = rest;
        walk->count++;
    }
    return 0;
}

int walk_expect_found(const struct walk *walk, struct cairn_error *err)
{
    if (walk_found(walk))
        return 0;
    struct bytes found = bytes_of(walk->path.data, walk->path.size - walk->rest.size);
    if (walk_last(walk)->inode.type != INODE_DIRECTORY)
        return error_set(err, CAIRN_NOT_DIRECTORY, "%s is not a directory", QUOTED(found));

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
