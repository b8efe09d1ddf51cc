/* The syntax of paths and names, and their limits. They are HDFS's, except that ':' is allowed. */
#ifndef SERVER_OPERATIONS_PATH_H
#define SERVER_OPERATIONS_PATH_H

#include "base/bytes.h"
#include "base/error.h"

#define SNAPSHOTS_NAME ".snapshot"
#define RESERVED_PATH "/.reserved"
#define BY_ID_PREFIX RESERVED_PATH "/.inodes/"
#define RAW_PREFIX RESERVED_PATH "/raw"

/* For a path that a request makes. A rename can leave longer ones below it. */
#define NEW_PATH_MAX_CHARACTERS 8000
#define NEW_PATH_MAX_DEPTH 1000

/* For any path. An edit lists each ancestor with its access, and has to fit in a batch. */
#define PATH_MAX_SIZE ((size_t)65536)
#define PATH_MAX_DEPTH 2000

/* Checks any path, and takes off a trailing slash. That leaves the root empty. */
int path_check(struct bytes *path, struct cairn_error *err);

/* The same, without the limits on its size and depth. */
int path_check_spelling(struct bytes *path, struct cairn_error *err);

/* As path_check, for a path that is only followed: a name that is too long is then just missing.
 * With `takes_dots`, so are "." and "..". */
int path_check_to_follow(struct bytes *path, bool takes_dots, struct cairn_error *err);

/* The further rules for a checked path that is about to be made. */
int path_check_new(struct bytes path, struct cairn_error *err);

/* Of those, only the limits on its size and depth, for any text. */
int path_check_extent(struct bytes path, struct cairn_error *err);

/* How many of a checked path's names come before the first that cannot be made. */
size_t path_count_sound_names(struct bytes path);

/* Checks the name that a listing starts after. */
int name_check(struct bytes name, struct cairn_error *err);

/* Takes "/name" off the front of a checked path that is not empty, and returns the name. */
struct bytes path_take_name(struct bytes *path);

/* How many names a checked path has. */
size_t path_depth(struct bytes path);

/* Checks one name that is about to be made, such as a snapshot's. */
int name_check_new(struct bytes name, struct cairn_error *err);

/* Is a checked path `top`, or below it? */
static inline bool path_is_within(struct bytes path, struct bytes top)
{
    return bytes_start_with(path, top) && (path.size == top.size || path.data[top.size] == '/');
}

/* A checked path as people write it: "/" if it is empty. */
static inline struct bytes path_shown(struct bytes path)
{
    return path.size > 0 ? path : bytes_of_string("/");
}

#endif
