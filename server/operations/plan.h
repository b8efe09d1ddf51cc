/* What the planners share: first their checks, then the changes that they add. */
#ifndef SERVER_OPERATIONS_PLAN_H
#define SERVER_OPERATIONS_PLAN_H

#include "server/namespace/xattrs.h"
#include "server/operations/call.h"

/* Checks UTF-8 text of at most `limit` bytes. `what` is for the message. */
int text_check(const char *what, struct bytes text, size_t limit, struct cairn_error *err);

/* Checks `attributes`, which may be NULL, and sets those that it has, but for the umask. The user
 * may give only their own name as a new owner, and only a group of theirs as a new group. */
int plan_attributes(struct call *call, const Pb__Attributes *attributes, struct inode *inode,
                    struct access *access);

/* Fails with CAIRN_DENIED unless the user is in the group, or is a superuser. */
int plan_require_member(struct call *call, struct bytes group);

/* Checks the entries of a whole ACL, and gives it to `access`. */
int plan_whole_acl(struct call *call, Pb__AclEntry *const *entries, size_t count,
                   struct access *access);

int plan_check_xattr(struct call *call, struct xattr xattr);

/* A change with what turns one set of extended attributes into another. */
Edit__Change plan_xattr_changes(struct call *call, const struct xattrs *from,
                                const struct xattrs *to);

/* Fails unless the next thing missing from the walk is its last name, in a directory. */
int plan_expect_parent(const struct walk *walk, struct cairn_error *err);

/* May the user take what the walk's path names out of its directory, if both are there? As in HDFS,
 * a missing entry needs the same rights on its directory. */
int plan_check_removal(struct call *call, const struct walk *walk);

/* May the user put something at the walk's path? That takes w on the nearest ancestor. The walk
 * has checked x, which as in HDFS may come from another of the user's groups. */
int plan_check_arrival(struct call *call, const struct walk *walk);

/* The last of the walk's first `count` steps that allows snapshots or has any; else `count`. */
size_t plan_find_snapshottable(struct call *call, const struct walk *walk, size_t count);

/* Fails if the walk's last inode, or anything below it, has snapshots or is a mirror. */
int plan_expect_unanchored(struct call *call, const struct walk *walk);

/* Fails if the walk's last inode is a directory with entries. */
int plan_expect_empty(struct call *call, const struct walk *walk);

/* Fails: the sum of all files' lengths has no room for it. */
int plan_refuse_length(struct call *call, uint64_t length);

/* Checks the quotas of the walk's directories from step `first` up to, but not including, `end`. */
int plan_check_quotas(struct call *call, const struct walk *walk, size_t first, size_t end,
                      struct effect effect);

/* What the walk's last inode adds to its ancestors' totals. */
struct totals plan_weigh_last(struct call *call, const struct walk *walk);

/* The walk's last inode, with its mtime. */
struct inode plan_last_inode(struct call *call, const struct walk *walk);

/* Of the walk's last directory. */
Edit__Settings plan_last_settings(struct call *call, const struct walk *walk);

/* Each of these adds one change. `change` may be NULL, or hold what else goes with it. */

/* Gives the walk's last inode these attributes, and this access unless it is NULL. */
void plan_update_last(struct call *call, const struct walk *walk, const struct inode *inode,
                      const struct access *access, const Edit__Change *change);

/* Deletes the walk's last inode, and steps back from it. With `keep`, a directory can be undeleted.
 */
void plan_remove_last(struct call *call, struct walk *walk, bool keep);

/* Moves the last inode of `source` to the next name of `destination`. */
void plan_move_last(struct call *call, const struct walk *source, const struct walk *destination);

/* Puts an inode at the next name of the walk, and steps on to it. With id 0 it is a new one. */
void plan_add_next(struct call *call, struct walk *walk, struct inode inode,
                   const struct access *access, const Edit__Change *change);

/* Adds a change that is about the walk's last directory. */
void plan_about_last(struct call *call, const struct walk *walk, const Edit__Change *change);
void plan_change_settings(struct call *call, const struct walk *walk, Edit__Settings *settings);

#endif
