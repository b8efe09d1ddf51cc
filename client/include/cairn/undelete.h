/* Directory trees that were deleted within the undelete window. Part of cairn.h. */
#ifndef CAIRN_UNDELETE_H
#define CAIRN_UNDELETE_H

#include "files.h"

/* Brings back the tree that the user last deleted at `path`; for the superuser, that anyone did. */
struct cairn_undelete_request {
    const char *path;
    const char *destination; /* Default: `path`. */
    uint64_t inode_id;       /* If not 0: this tree, of several that were deleted there. */
};

int cairn_undelete(struct cairn *client, const struct cairn_undelete_request *request,
                   struct cairn_written *result, struct cairn_error *err);
void cairn_undelete_async(struct cairn *client, const struct cairn_undelete_request *request,
                          void *context, cairn_written_fn *done);

struct cairn_deleted_tree {
    const char *path;
    uint64_t inode_id;
    const char *user; /* Who deleted it. */
    uint64_t deleted_ms;
    uint64_t expires_ms;
};

/* Where a page ended. */
struct cairn_cursor {
    const void *data;
    size_t size;
};

/* What the user could undelete, the soonest to expire first. Any page may be empty. */
struct cairn_deleted_trees {
    const struct cairn_deleted_tree *trees;
    size_t count;
    struct cairn_cursor resume; /* Of size 0 in the last page. */
};

typedef void cairn_deleted_trees_fn(void *context, const struct cairn_error *err,
                                    const struct cairn_deleted_trees *trees);

struct cairn_list_deleted_request {
    struct cairn_cursor start_after; /* The `resume` of the page before. */
};

int cairn_list_deleted(struct cairn *client, const struct cairn_list_deleted_request *request,
                       struct cairn_deleted_trees **result, struct cairn_error *err);
void cairn_list_deleted_async(struct cairn *client,
                              const struct cairn_list_deleted_request *request, void *context,
                              cairn_deleted_trees_fn *done);

#endif
