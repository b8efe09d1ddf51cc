/* The callers that a node has lately seen, with their groups. Those are looked up on this host, in
 * a job, and again each minute. For the loop only. */
#ifndef SERVER_SERVICE_USERS_H
#define SERVER_SERVICE_USERS_H

#include "server/node/node.h"
#include "server/operations/user.h"

/* All zeros but for `node` to begin with. */
struct users {
    struct node *node;
    struct known_user *by_name; /* The oldest first. */
    struct user superuser;
};

/* No job may be running. */
void users_free(struct users *users);

/* `*user` lasts until the next call. Returns CALL_WAIT while the groups are being looked up, and
 * CAIRN_UNAVAILABLE if they cannot be: without them a group's denial would be missed. */
int users_find(struct users *users, struct bytes name, struct user **user, struct cairn_error *err);

#endif
