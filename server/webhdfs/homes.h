/* Users' homes and their trash, which are only names that clients agree on. Each is a `show` of
 * operations.h. */
#ifndef SERVER_WEBHDFS_HOMES_H
#define SERVER_WEBHDFS_HOMES_H

#include "server/webhdfs/exchange.h"

json_t *show_home(struct exchange *exchange, const void *unused);
json_t *show_trash_root(struct exchange *exchange, const void *unused);
json_t *show_trash_roots(struct exchange *exchange, const void *unused);

#endif
