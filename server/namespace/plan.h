/* What the planners share. */
#ifndef SERVER_NAMESPACE_PLAN_H
#define SERVER_NAMESPACE_PLAN_H

#include "server/namespace/call.h"

/* For a user's or a group's name. `what` is for the message. */
int principal_check(const char *what, struct bytes name, struct cairn_error *err);

/* Checks `attributes`, which may be NULL, and sets those that it has. */
int plan_attributes(const Pb__Attributes *attributes, struct inode *inode, struct access *access,
                    struct cairn_error *err);

/* Fails unless the next thing missing from the walk is its last name, in a directory. */
int plan_expect_parent(const struct walk *walk, struct cairn_error *err);

/* The walk's last step, with its mtime filled in if it is a directory. */
struct step plan_last_step(struct call *call, const struct walk *walk);

/* The walk's last inode where it is, as a change names it. */
Edit__Entry plan_last_entry(struct call *call, const struct walk *walk);

/* Deletes the walk's last inode, and steps back from it. */
void plan_remove_last(struct call *call, struct walk *walk);

/* Makes an inode, with a new id, at the next name of the walk, and steps on to it. */
void plan_make_next(struct call *call, struct walk *walk, struct inode inode,
                    const struct access *access);

#endif
