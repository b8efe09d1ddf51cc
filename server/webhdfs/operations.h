/* WebHDFS's operations as data. */
#ifndef SERVER_WEBHDFS_OPERATIONS_H
#define SERVER_WEBHDFS_OPERATIONS_H

#include "server/webhdfs/exchange.h"

struct web_operation {
    const char *verb, *name;
    const char *method; /* Of ClientProtocol. NULL, like the next, if `show` makes any calls. */
    const void *(*ask)(struct exchange *exchange);
    /* Returns the answer, or NULL for none. It is NULL itself if there never is one. */
    json_t *(*show)(struct exchange *exchange, const void *response);
};

/* Ends with a row of zeros. */
extern const struct web_operation web_operations[];

#endif
