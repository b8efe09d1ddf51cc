#include "server/io/groups.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>

/* A group's record lists all its members. Pages that are not used cost nothing. */
#define RECORD_BYTES (16 * MIB)

/* Returns an errno. */
static int append_groups(const char *user, char *space, gid_t *ids, struct buffer *groups)
{
    struct passwd account;
    struct passwd *found_account = NULL;
    int count = NGROUPS_MAX;

    TRY(getpwnam_r(user, &account, space, RECORD_BYTES, &found_account));
    if (found_account == NULL)
        return 0;
    if (getgrouplist(user, account.pw_gid, ids, &count) < 0)
        return E2BIG;
    for (int i = 0; i < count; i++) {
        struct group group;
        struct group *found = NULL;
        TRY(getgrgid_r(ids[i], &group, space, RECORD_BYTES, &found));
        if (found != NULL)
            buffer_append(groups, bytes_of(group.gr_name, strlen(group.gr_name) + 1));
    }
    return 0;
}

int system_groups(const char *user, struct buffer *groups, struct cairn_error *err)
{
    char *space = must_malloc(RECORD_BYTES);
    gid_t *ids = must_malloc(NGROUPS_MAX * sizeof *ids);

    int rc = append_groups(user, space, ids, groups);
    free(ids);
    free(space);
    errno = rc;
    return rc == 0 ? 0 : error_from_errno(err, "cannot look up a user's groups");
}
