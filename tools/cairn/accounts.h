/* The names of this host's users and groups, each looked up once. All zeros is an empty cache. */
#ifndef TOOLS_CAIRN_ACCOUNTS_H
#define TOOLS_CAIRN_ACCOUNTS_H

#include <sys/types.h>

struct accounts {
    struct account *users;
    struct account *groups;
};

/* An id with no name gives its number. The strings last until accounts_free. */
const char *accounts_user(struct accounts *accounts, uid_t id);
const char *accounts_group(struct accounts *accounts, gid_t id);

void accounts_free(struct accounts *accounts);

#endif
