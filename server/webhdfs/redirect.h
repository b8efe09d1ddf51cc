/* The operations that move data, which a DataNode does. Each is a `show` of operations.h. */
#ifndef SERVER_WEBHDFS_REDIRECT_H
#define SERVER_WEBHDFS_REDIRECT_H

#include "server/webhdfs/exchange.h"

json_t *redirect_open(struct exchange *exchange, const void *unused);
json_t *redirect_checksum(struct exchange *exchange, const void *unused);
json_t *redirect_create(struct exchange *exchange, const void *unused);
json_t *redirect_append(struct exchange *exchange, const void *unused);

#endif
