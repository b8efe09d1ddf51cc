/* One call of a Hadoop method, which a connection's thread prepares and the loop runs. */
#ifndef SERVER_WEBHDFS_RELAY_H
#define SERVER_WEBHDFS_RELAY_H

#include "server/hadoop/gateway.h"

/* With this, an answer comes before Java's client gives up on one. */
#define RELAY_PATIENCE_MS 50000

/* Start it as all zeros but for the first four. All that it borrows must outlast it. */
struct relay {
    const char *name;                   /* Of a method of ClientProtocol, or NULL for the next. */
    const struct hadoop_method *method; /* Set by the first step. */
    const struct hadoop_origin *origin;
    const void *request;

    const char *exception; /* Static; NULL if the call succeeded. */
    struct buffer result;  /* The packed response, or the exception's message. Free it. */

    struct hadoop_call *call;
    bool is_done;
};

/* On the loop, after each turn until it returns true, which it does if `is_late`. */
bool relay_step(struct relay *relay, struct gateway *gateway, bool is_late);

#endif
