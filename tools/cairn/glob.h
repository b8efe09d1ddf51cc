/* Shell patterns in paths, expanded against the cluster, which does the matching.
 *
 * A name may really hold *, ? or [. So a path is read as written for as far as it exists, and only
 * the names after that are patterns. */
#ifndef TOOLS_CAIRN_GLOB_H
#define TOOLS_CAIRN_GLOB_H

#include "cairn.h"

/* All zeros is an empty list. It owns its strings. */
struct paths {
    char **items;
    size_t count;
    size_t capacity;
};

void paths_add(struct paths *paths, const char *path);
void paths_free(struct paths *paths);

/* `path` lasts for the call. False asks for no more. */
typedef bool match_fn(void *context, const char *path, bool is_directory);

/* Gives each entry of `directory`, which ends in a slash, whose name matches `pattern`. Here a
 * leading dot is not special. */
int glob_names(struct cairn *client, const char *directory, const char *pattern, void *context,
               match_fn *on_match, struct cairn_error *err);

/* Adds the matches of `pattern` in name order or, if there are none, the pattern itself. As in a
 * shell, a leading dot must be written, a trailing slash asks for directories, and a directory that
 * cannot be read has no matches. */
int glob_expand(struct cairn *client, const char *pattern, struct paths *matches,
                struct cairn_error *err);

#endif
