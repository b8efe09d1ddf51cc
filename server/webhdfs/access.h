/* ACLs and extended attributes, to and from the text that WebHDFS has for them. These have the
 * forms that operations.h wants. */
#ifndef SERVER_WEBHDFS_ACCESS_H
#define SERVER_WEBHDFS_ACCESS_H

#include "server/webhdfs/exchange.h"

const void *ask_access(struct exchange *exchange);
const void *ask_acl(struct exchange *exchange);
const void *ask_acl_removal(struct exchange *exchange);
json_t *show_acl(struct exchange *exchange, const void *response);

const void *ask_xattr(struct exchange *exchange);
const void *ask_xattr_removal(struct exchange *exchange);
const void *ask_xattrs(struct exchange *exchange);
json_t *show_xattrs(struct exchange *exchange, const void *response);
json_t *show_xattr_names(struct exchange *exchange, const void *response);

#endif
