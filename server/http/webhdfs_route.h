/* The HTTP port's side of WebHDFS. */
#ifndef SERVER_HTTP_WEBHDFS_ROUTE_H
#define SERVER_HTTP_WEBHDFS_ROUTE_H

#include "server/http/guest.h"

/* As routes_answer. `target` is still escaped. The guest must outlast the response. */
bool webhdfs_route_answer(const struct visit *visit, const struct guest *guest, const char *method,
                          const char *target, bool has_room);

#endif
