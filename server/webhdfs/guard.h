/* Who may use WebHDFS. It believes any user's name, so what counts is where a request comes from,
 * and that no page has made a browser there send it. */
#ifndef SERVER_WEBHDFS_GUARD_H
#define SERVER_WEBHDFS_GUARD_H

#include "server/webhdfs/webhdfs.h"

/* Fails with CAIRN_DENIED. The Host header is the port's to check. */
int guard_check(const struct web_request *request, struct cairn_error *err);

#endif
