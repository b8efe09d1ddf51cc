#include "server/operations/path.h"

#include <unistr.h>

#include "base/text.h"
#include "server/namespace/key.h"

struct bytes path_take_name(struct bytes *path)
{
    struct bytes name = bytes_after(*path, 1);
    const uint8_t *slash = memchr(name.data, '/', name.size);

    if (slash != NULL)
        name.size = (size_t)(slash - name.data);
    *path = bytes_after(*path, 1 + name.size);
    return name;
}

static int invalid(struct bytes path, const char *cause, struct cairn_error *err)
{
    return error_set(err, CAIRN_INVALID_PATH, "%s is not a valid path: %s", QUOTED(path), cause);
}

static int check_size(struct bytes name, struct cairn_error *err)
{
    if (name.size > NAME_MAX_SIZE)
        return error_set(err, CAIRN_NAME_TOO_LONG, "the name %s has %zu bytes; the limit is %zu",
                         QUOTED(name), name.size, NAME_MAX_SIZE);
    return 0;
}

int name_check(struct bytes name, struct cairn_error *err)
{
    TRY(check_size(name, err));
    if (!text_is_valid(name))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the name %s is not UTF-8, or holds a NUL",
                         QUOTED(name));
    return 0;
}

static bool is_dots(struct bytes name)
{
    return bytes_equal(name, bytes_of_string(".")) || bytes_equal(name, bytes_of_string(".."));
}

static int check_depth(struct bytes path, size_t depth, size_t limit, struct cairn_error *err)
{
    if (depth > limit)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "%s has %zu levels; the limit is %zu",
                         QUOTED(path), depth, limit);
    return 0;
}

enum name_rule {
    NO_DOTS = 1,
    NO_LONG_NAMES = 2,
};

static int check_spelling(struct bytes *path, unsigned rules, struct cairn_error *err)
{
    struct bytes given = *path;

    if (given.size == 0 || given.data[0] != '/')
        return invalid(given, "it does not start with \"/\"", err);
    if (!text_is_valid(given))
        return invalid(
            given, memchr(given.data, 0, given.size) ? "it holds a NUL" : "it is not UTF-8", err);
    if (given.data[given.size - 1] == '/')
        path->size--;
    for (struct bytes rest = *path; rest.size > 0;) {
        struct bytes name = path_take_name(&rest);
        if (name.size == 0)
            return invalid(given, "it holds \"//\"", err);
        if ((rules & NO_DOTS) != 0 && is_dots(name))
            return invalid(given, "it holds \".\" or \"..\"", err);
        if ((rules & NO_LONG_NAMES) != 0)
            TRY(check_size(name, err));
    }
    return 0;
}

int path_check_spelling(struct bytes *path, struct cairn_error *err)
{
    return check_spelling(path, NO_DOTS | NO_LONG_NAMES, err);
}

static int check_whole(struct bytes *path, unsigned rules, struct cairn_error *err)
{
    if (path->size > PATH_MAX_SIZE)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "a path has %zu bytes; the limit is %zu",
                         path->size, PATH_MAX_SIZE);
    TRY(check_spelling(path, rules, err));
    /* Each level takes two bytes or more, so nearly every path is spared the count. */
    return path->size / 2 > PATH_MAX_DEPTH
               ? check_depth(*path, path_depth(*path), PATH_MAX_DEPTH, err)
               : 0;
}

int path_check(struct bytes *path, struct cairn_error *err)
{
    return check_whole(path, NO_DOTS | NO_LONG_NAMES, err);
}

int path_check_to_follow(struct bytes *path, bool takes_dots, struct cairn_error *err)
{
    return check_whole(path, takes_dots ? 0 : NO_DOTS, err);
}

static int reserved(struct bytes path, const char *what, struct cairn_error *err)
{
    return error_set_because(err, CAIRN_INVALID_PATH, CAIRN_RESERVED_NAME,
                             "%s is not a valid path: %s is reserved", QUOTED(path), what);
}

/* `*depth` counts the names that pass. */
static int check_new_names(struct bytes path, size_t *depth, struct cairn_error *err)
{
    *depth = 0;
    for (struct bytes rest = path; rest.size > 0; ++*depth) {
        struct bytes name = path_take_name(&rest);
        TRY(check_size(name, err));
        if (bytes_equal(name, bytes_of_string(SNAPSHOTS_NAME)))
            return reserved(path, "the name \".snapshot\"", err);
        if (*depth == 0 && bytes_equal(name, bytes_of_string(".reserved")))
            return reserved(path, "\"/.reserved\"", err);
    }
    return 0;
}

size_t path_count_sound_names(struct bytes path)
{
    size_t depth;

    (void)check_new_names(path, &depth, &(struct cairn_error){0});
    return depth;
}

int path_check_new(struct bytes path, struct cairn_error *err)
{
    TRY(check_new_names(path, &(size_t){0}, err));
    return path_check_extent(path, err);
}

int path_check_extent(struct bytes path, struct cairn_error *err)
{
    if (path.size > NEW_PATH_MAX_DEPTH)
        TRY(check_depth(path, path_depth(path), NEW_PATH_MAX_DEPTH, err));
    if (path.size > NEW_PATH_MAX_CHARACTERS &&
        u8_mbsnlen(path.data, path.size) > NEW_PATH_MAX_CHARACTERS)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "%s has %zu characters; the limit is %d",
                         QUOTED(path), u8_mbsnlen(path.data, path.size), NEW_PATH_MAX_CHARACTERS);
    return 0;
}

size_t path_depth(struct bytes path)
{
    size_t count = 0;

    for (size_t i = 0; i < path.size; i++)
        count += path.data[i] == '/';
    return count;
}

int name_check_new(struct bytes name, struct cairn_error *err)
{
    bool is_reserved = bytes_equal(name, bytes_of_string(SNAPSHOTS_NAME));

    TRY(name_check(name, err));
    if (name.size == 0 || is_dots(name) || path_depth(name) > 0 || is_reserved)
        return error_set_because(
            err, CAIRN_INVALID_ARGUMENT, is_reserved ? CAIRN_RESERVED_NAME : CAIRN_NO_REASON,
            "%s is not a valid name: it is empty or reserved, or holds \"/\"", QUOTED(name));
    return 0;
}
