/* What the `cairn fs` commands share. */
#ifndef TOOLS_CAIRN_FS_FS_H
#define TOOLS_CAIRN_FS_FS_H

#include <sys/types.h>

#include "tools/cairn/fs/pipeline.h"

/* Replaces the contents of `path` with "DIRECTORY/NAME", and returns that as a string. */
const char *fs_join(struct buffer *path, const char *directory, struct bytes name);

/* Such a path is meant as a directory, though the cluster would take it for anything. */
bool fs_ends_in_slash(const char *path);

int fs_stat(const struct invocation *invocation, const char *path, struct cairn_inode **inode,
            struct cairn_error *err);
int fs_type(const struct invocation *invocation, const char *path, enum cairn_inode_type *type,
            struct cairn_error *err);

/* A copy whose strings are in `arena`. Not for an inode with located blocks. */
struct cairn_inode fs_keep_inode(struct arena *arena, const struct cairn_inode *inode);

/* `page` lasts for the call. False asks for no more. */
typedef bool page_fn(void *context, const char *directory, const struct cairn_listing *page);

int fs_list(struct cairn *client, const char *directory, void *context, page_fn *on_page,
            struct cairn_error *err);

/* Where mv and ln put things: the last operand itself, or inside it. */
struct destination {
    const char *path;
    bool is_directory;
};

/* Runs `pipeline` on all operands but the last, which it gets as a `struct destination`. With -T
 * that is never a directory to go into. Returns the exit status. */
int fs_for_each_source(struct invocation *invocation, struct pipeline pipeline);

/* The path that `source` gets there. It may point into `storage`. */
const char *fs_destination_of(const struct destination *destination, const char *source,
                              struct buffer *storage);

mode_t fs_umask(void);

/* mode_apply under the process's umask. Fails with CAIRN_INVALID_ARGUMENT. */
int fs_change_mode(const char *change, bool is_directory, uint32_t *mode, struct cairn_error *err);

/* A change is silent, except with --json. */
void fs_print_written(const struct invocation *invocation, const char *path,
                      const struct cairn_written *written);

/* fs_print_written if `rc`, which it returns, is a success. */
int fs_finish_write(const struct invocation *invocation, const char *path, int rc,
                    const struct cairn_written *written);

/* Ends a line with an entry's name or, if it is no directory's entry, with its path. */
void fs_print_name(const struct invocation *invocation, const char *path,
                   const struct cairn_inode *inode, bool with_target);

void fs_print_inode_json(const char *path, const struct cairn_inode *inode);

#endif
