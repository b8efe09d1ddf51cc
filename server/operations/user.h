/* Who is calling, and what that lets them do to an inode. For one thread at a time. */
#ifndef SERVER_OPERATIONS_USER_H
#define SERVER_OPERATIONS_USER_H

#include "server/namespace/access.h"
#include "server/namespace/inode.h"

enum right {
    MAY_SEARCH = 1,
    MAY_WRITE = 2,
    MAY_READ = 4,
};

/* What one access means for one user. */
struct verdict {
    uint32_t access_id;
    bool is_known, is_owner, is_sticky;
    uint8_t allowed; /* Bit n is set if the rights n are granted, all at once. */
};

#define VERDICT_COUNT 256

struct user {
    struct bytes name;
    struct bytes groups; /* Each name with its NUL. */
    bool is_superuser;

    uint64_t undo_count; /* The namespace's, when these were found. */
    struct verdict verdicts[VERDICT_COUNT];
};

/* Call when the groups have changed, or the namespace's undo_count has. */
void user_forget_verdicts(struct user *user);

bool user_is_in(const struct user *user, struct bytes group);

/* As a verdict's `allowed`, for an access that is not in the store. */
uint8_t user_allowed_rights(const struct user *user, const struct access *access);

/* Is the extended attribute of that name one that this user may see? */
bool user_sees_xattr(const struct user *user, struct bytes name);

/* These two are always true of the superuser. */
bool user_may(struct user *user, struct view view, const struct inode *inode, unsigned rights);
bool user_owns(struct user *user, struct view view, const struct inode *inode);

/* Does the directory's sticky bit keep this user from taking out what is not theirs? */
bool user_is_stuck_in(struct user *user, struct view view, const struct inode *directory);

/* Fails with CAIRN_DENIED unless user_may. `path` is the inode's. */
int user_require(struct user *user, struct view view, const struct inode *inode, unsigned rights,
                 struct bytes path, struct cairn_error *err);

#endif
