#include "server/operations/user.h"

#include "base/text.h"
#include "server/namespace/acl.h"
#include "server/namespace/xattrs.h"
#include "server/operations/path.h"

void user_forget_verdicts(struct user *user)
{
    memset(user->verdicts, 0, sizeof user->verdicts);
}

bool user_is_in(const struct user *user, struct bytes group)
{
    for (struct bytes rest = user->groups; rest.size > 0;) {
        struct bytes name = bytes_of_string((const char *)rest.data);
        if (bytes_equal(name, group))
            return true;
        rest = bytes_after(rest, name.size + 1);
    }
    return false;
}

static uint8_t subsets_of(unsigned permissions)
{
    uint8_t allowed = 0;

    for (unsigned rights = 0; rights < 8; rights++)
        if ((rights & ~permissions) == 0)
            allowed |= (uint8_t)(1U << rights);
    return allowed;
}

/* The first class that the user is in decides: owner, named user, groups, others. Of several
 * groups, one alone must grant all that is asked. */
static uint8_t allowed_by(const struct user *user, const struct access *access)
{
    unsigned mask = access->mode >> 3 & 7;
    uint8_t by_groups = 0;
    struct acl acl;

    if (bytes_equal(user->name, access->owner))
        return subsets_of(access->mode >> 6 & 7);
    acl_of(access, &acl);
    for (const struct acl_entry *entry = acl.entries;
         entry < acl.entries + acl.count && !entry->is_default; entry++) {
        if (entry->type == ACL_USER && bytes_equal(entry->name, user->name))
            return subsets_of(entry->permissions & mask);
        if (entry->type == ACL_GROUP &&
            user_is_in(user, entry->name.size > 0 ? entry->name : access->group))
            by_groups |= subsets_of(entry->permissions & mask);
    }
    return by_groups != 0 ? by_groups : subsets_of(access->mode & 7);
}

uint8_t user_allowed_rights(const struct user *user, const struct access *access)
{
    return user->is_superuser ? UINT8_MAX : allowed_by(user, access);
}

bool user_sees_xattr(const struct user *user, struct bytes name)
{
    return user->is_superuser || !xattr_is_trusted(name);
}

static const struct verdict *verdict_on(struct user *user, struct view view,
                                        const struct inode *inode)
{
    struct verdict *verdict = &user->verdicts[inode->access_id % VERDICT_COUNT];

    if (!verdict->is_known || verdict->access_id != inode->access_id) {
        struct access access = access_get(view, inode->access_id);
        *verdict = (struct verdict){
            .access_id = inode->access_id,
            .is_known = true,
            .is_owner = bytes_equal(user->name, access.owner),
            .is_sticky = (access.mode & MODE_STICKY) != 0,
            .allowed = allowed_by(user, &access),
        };
    }
    return verdict;
}

bool user_may(struct user *user, struct view view, const struct inode *inode, unsigned rights)
{
    return user->is_superuser || (verdict_on(user, view, inode)->allowed >> rights & 1) != 0;
}

bool user_owns(struct user *user, struct view view, const struct inode *inode)
{
    return user->is_superuser || verdict_on(user, view, inode)->is_owner;
}

bool user_is_stuck_in(struct user *user, struct view view, const struct inode *directory)
{
    return !user_owns(user, view, directory) && verdict_on(user, view, directory)->is_sticky;
}

int user_require(struct user *user, struct view view, const struct inode *inode, unsigned rights,
                 struct bytes path, struct cairn_error *err)
{
    static const char *const letters[] = {"", "x", "w", "wx", "r", "rx", "rw", "rwx"};

    if (user_may(user, view, inode, rights))
        return 0;
    return error_set(err, CAIRN_DENIED, "permission denied: the user %s needs %s on %s",
                     QUOTED(user->name), letters[rights], QUOTED(path_shown(path)));
}
