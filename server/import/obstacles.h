/* What stands in the way of an import or an export. The operator may agree to lose some kinds. */
#ifndef SERVER_IMPORT_OBSTACLES_H
#define SERVER_IMPORT_OBSTACLES_H

#include "base/bytes.h"
#include "base/check.h"

enum obstacle_kind {
    OBSTACLE_RUNNING,
    OBSTACLE_NEWER_EDITS,
    OBSTACLE_UNSEEN_EDITS,
    OBSTACLE_UPGRADE,
    OBSTACLE_OPEN_FILE,
    OBSTACLE_SNAPSHOT,
    OBSTACLE_STRIPED_FILE,
    OBSTACLE_CODING_POLICY,
    OBSTACLE_ENCRYPTION,
    OBSTACLE_STORAGE_POLICY,
    OBSTACLE_TYPE_QUOTA,
    OBSTACLE_CACHE,
    OBSTACLE_TOKENS,
    OBSTACLE_XATTR,
    OBSTACLE_NAME,
    OBSTACLE_ACCESS,
    OBSTACLE_BLOCKS,
    OBSTACLE_ORPHAN,
    OBSTACLE_UNKNOWN_FIELD,

    OBSTACLE_FIRST_OF_EXPORT,
    OBSTACLE_OWN_SNAPSHOT = OBSTACLE_FIRST_OF_EXPORT,
    OBSTACLE_CONTENT,
    OBSTACLE_SHARED_BLOCK,
    OBSTACLE_COLON,
    OBSTACLE_SETUID,
    OBSTACLE_SYMLINK,
    OBSTACLE_KINDS,
};

struct obstacle_text {
    const char *name; /* For --leave-out and JSON. */
    const char *title;
    const char *remedy;
    const char *loss; /* What leaving it out does; NULL if it cannot be left out. */
};

extern const struct obstacle_text obstacle_texts[OBSTACLE_KINDS];

#define OBSTACLES_MAX_LISTED ((size_t)100000) /* Of each kind. More are only counted. */

/* Both strings are owned, and safe to print. */
struct obstacle {
    uint64_t inode_id; /* 0 if it is not an inode's. */
    char *where;       /* NULL until an inode's path is known. */
    char *what;        /* Empty if its kind says it all. */
};

struct obstacle_list {
    bool is_left_out; /* Set by the caller. */
    uint64_t total;
    struct obstacle *items;
    size_t count, capacity;
};

/* All zeros is none. */
struct obstacles {
    struct obstacle_list kinds[OBSTACLE_KINDS];
    bool stop_it; /* There is one of a kind that is not left out. */
};

/* Pass users' text in the format through QUOTED (base/text.h). */
void obstacles_add(struct obstacles *obstacles, enum obstacle_kind kind, struct bytes where,
                   const char *format, ...) PRINTF_LIKE(4, 5);
void obstacles_add_inode(struct obstacles *obstacles, enum obstacle_kind kind, uint64_t id,
                         const char *format, ...) PRINTF_LIKE(4, 5);

void obstacle_set_where(struct obstacle *obstacle, struct bytes where);
void obstacles_free(struct obstacles *obstacles);

#endif
