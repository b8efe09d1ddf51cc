/* Who calls. With a certificate that is the name in it, unless its holder claims another as a
 * proxy. Without one, any claim is believed. Private to the service. */
#ifndef SERVER_SERVICE_CALLERS_H
#define SERVER_SERVICE_CALLERS_H

#include "server/service/service.h"
#include "server/service/users.h"

/* Sets the submission's `user` and `proxy`, whether or not the claim is allowed. */
void callers_name(const struct config *config, struct bytes certified, struct bytes claimed,
                  struct submission *submission);

/* As users_find, for the submission's user. Fails with CAIRN_DENIED if its proxy may not act so. */
int callers_find_user(struct users *users, const struct submission *submission, struct user **user,
                      struct cairn_error *err);

/* Whose limits the submission counts against. Until a proxy's claim has been found good they are
 * the proxy's own, so that nobody can use up another's by naming them. */
struct bytes callers_accountable(struct users *users, const struct submission *submission);

/* False while the user's groups are not known; asking starts their lookup. */
bool callers_is_superuser(struct users *users, const struct submission *submission);

#endif
