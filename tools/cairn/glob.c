#include "tools/cairn/glob.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/error.h"
#include "tools/cairn/fs/fs.h"

#define WILDCARDS "*?["

void paths_add(struct paths *paths, const char *path)
{
    paths->items = must_grow(paths->items, paths->count, &paths->capacity, sizeof *paths->items);
    paths->items[paths->count++] = must_strdup(path);
}

void paths_free(struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (struct paths){0};
}

/* One directory */

struct matching {
    const char *pattern;
    void *context;
    match_fn *on_match;
};

static bool pass_on_page(void *context, const struct cairn_found *page)
{
    const struct matching *matching = context;

    for (const struct cairn_inode *inode = page->inodes; inode < page->inodes + page->count;
         inode++)
        if (!matching->on_match(matching->context, inode->name, inode->type == CAIRN_DIRECTORY))
            return false;
    return true;
}

static bool match_snapshots(void *context, const char *directory, const struct cairn_listing *page)
{
    const struct matching *matching = context;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(utf8);
    struct buffer path = {0};
    bool going = true;

    for (size_t i = 0; i < page->count && going; i++) {
        const char *name = page->entries[i].name;
        if (fnmatch(matching->pattern, name, 0) == 0)
            going = matching->on_match(matching->context,
                                       fs_join(&path, directory, bytes_of_string(name)), true);
    }
    buffer_free(&path);
    uselocale(usual);
    if (utf8 != NULL)
        freelocale(utf8);
    return going;
}

int glob_names(struct cairn *client, const char *directory, const char *pattern, void *context,
               match_fn *on_match, struct cairn_error *err)
{
    struct matching matching = {pattern, context, on_match};
    const char *snapshots = strstr(directory, "/.snapshot/");
    const struct cairn_find_request request = {
        .path = directory,
        .name = pattern,
        .depth = {.min = 1, .has_max = true, .max = 1},
        .paths_only = true,
    };

    /* A search is of one txid, so the cluster does not search across snapshots. */
    if (snapshots != NULL && strcmp(snapshots, "/.snapshot/") == 0)
        return fs_list(client, directory, &matching, match_snapshots, err);
    return cairn_find(client, &request, &matching, pass_on_page, err);
}

/* Whole paths */

/* Is this how a path that leads nowhere is refused? */
static bool is_dead_end(int code)
{
    return code == CAIRN_NOT_FOUND || code == CAIRN_NOT_DIRECTORY || code == CAIRN_DENIED ||
           code == CAIRN_NAME_TOO_LONG || code == CAIRN_INVALID_PATH;
}

static int look_up(struct cairn *client, const char *path, size_t size, bool *is_directory,
                   struct cairn_error *err)
{
    char *start = must_format("%.*s", (int)size, path);
    struct cairn_inode *inode = NULL;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = start}, &inode, err);

    *is_directory = rc == 0 && inode->type == CAIRN_DIRECTORY;
    cairn_free(inode);
    free(start);
    return rc;
}

/* Sets `*name` to the slash before the first name that has wildcards and is known not to exist as
 * written, or to NULL. */
static int find_first_pattern(struct cairn *client, const char *path, const char **name,
                              struct cairn_error *err)
{
    *name = NULL;
    for (const char *end = path; (end = strpbrk(end, WILDCARDS)) != NULL;) {
        const char *slash = memrchr(path, '/', (size_t)(end - path));
        end = strchrnul(end, '/');
        int rc = look_up(client, path, (size_t)(end - path), &(bool){false}, err);
        if (rc == CAIRN_NOT_FOUND || rc == CAIRN_NAME_TOO_LONG)
            *name = slash;
        if (rc != 0)
            return is_dead_end(rc) ? 0 : rc;
    }
    return 0;
}

/* One name of the pattern. */
struct level {
    const char *name;
    const char *ending; /* "/" if anything follows the name, which must then be a directory. */
    struct paths matches;
};

static bool add_match(void *context, const char *path, bool is_directory)
{
    struct level *level = context;
    const char *slash = strrchr(path, '/');
    bool is_hidden = slash == NULL || (slash[1] == '.' && level->name[0] != '.');

    if (!is_hidden && (is_directory || *level->ending == '\0')) {
        char *match = must_format("%s%s", path, level->ending);
        paths_add(&level->matches, match);
        free(match);
    }
    return true;
}

static int match_in(struct cairn *client, const char *directory, struct level *level,
                    struct cairn_error *err)
{
    int rc = 0;

    if (strpbrk(level->name, WILDCARDS) != NULL) {
        rc = glob_names(client, directory, level->name, level, add_match, err);
    } else {
        char *path = must_format("%s%s", directory, level->name);
        bool is_directory = false;
        rc = look_up(client, path, strlen(path), &is_directory, err);
        if (rc == 0)
            add_match(level, path, is_directory);
        free(path);
    }
    return is_dead_end(rc) ? 0 : rc;
}

/* Replaces the directories in `paths`, which end in a slash, with what `rest` matches in them. */
static int descend(struct cairn *client, const char *rest, struct paths *paths,
                   struct cairn_error *err)
{
    int rc = 0;

    while (*rest != '\0' && rc == 0) {
        const char *end = strchrnul(rest, '/');
        char *name = must_format("%.*s", (int)(end - rest), rest);
        struct level level = {.name = name, .ending = *end == '/' ? "/" : ""};
        for (size_t i = 0; i < paths->count && rc == 0; i++)
            rc = match_in(client, paths->items[i], &level, err);
        paths_free(paths);
        *paths = level.matches;
        rest = end + strlen(level.ending);
        free(name);
    }
    return rc;
}

int glob_expand(struct cairn *client, const char *pattern, struct paths *matches,
                struct cairn_error *err)
{
    struct paths found = {0};
    const char *slash = NULL;
    int rc = find_first_pattern(client, pattern, &slash, err);

    if (slash != NULL) {
        paths_add(&found, pattern);
        found.items[0][slash + 1 - pattern] = '\0';
        rc = descend(client, slash + 1, &found, err);
    }
    for (size_t i = 0; i < found.count; i++)
        paths_add(matches, found.items[i]);
    if (found.count == 0)
        paths_add(matches, pattern);
    paths_free(&found);
    return rc;
}
