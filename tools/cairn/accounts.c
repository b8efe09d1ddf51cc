#include "tools/cairn/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <uthash.h>

#include "base/check.h"

struct account {
    id_t id;
    char *name;
    UT_hash_handle hh;
};

static const char *look_up_user(id_t id)
{
    const struct passwd *user = getpwuid(id);

    return user != NULL ? user->pw_name : NULL;
}

static const char *look_up_group(id_t id)
{
    const struct group *group = getgrgid(id);

    return group != NULL ? group->gr_name : NULL;
}

static const char *name_of(struct account **table, id_t id, const char *(*look_up)(id_t))
{
    struct account *account = NULL;

    HASH_FIND_BYHASHVALUE(hh, *table, &id, sizeof id, id, account);
    if (account == NULL) {
        const char *name = look_up(id);
        account = must_malloc(sizeof *account);
        account->id = id;
        account->name = name != NULL ? must_strdup(name) : must_format("%u", id);
        HASH_ADD_BYHASHVALUE(hh, *table, id, sizeof id, id, account);
    }
    return account->name;
}

const char *accounts_user(struct accounts *accounts, uid_t id)
{
    return name_of(&accounts->users, id, look_up_user);
}

const char *accounts_group(struct accounts *accounts, gid_t id)
{
    return name_of(&accounts->groups, id, look_up_group);
}

static void free_table(struct account **table)
{
    struct account *account = *table;

    HASH_CLEAR(hh, *table);
    while (account != NULL) {
        struct account *next = account->hh.next;
        free(account->name);
        free(account);
        account = next;
    }
}

void accounts_free(struct accounts *accounts)
{
    free_table(&accounts->users);
    free_table(&accounts->groups);
}
