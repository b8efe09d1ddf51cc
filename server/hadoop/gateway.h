/* Runs Hadoop's methods against a service, for whatever has brought the calls: Hadoop RPC, WebHDFS
 * or a test. Calls are independent, and each takes its turn as one of its user's. For the loop
 * only. */
#ifndef SERVER_HADOOP_GATEWAY_H
#define SERVER_HADOOP_GATEWAY_H

#include "server/hadoop/method.h"

struct gateway;

struct gateway *gateway_create(struct node *node, struct service *service);

/* Every call must have ended, or been cancelled. */
void gateway_destroy(struct gateway *gateway);

/* NULL if there is no such method. */
const struct hadoop_method *gateway_find(const struct gateway *gateway,
                                         enum hadoop_protocol protocol, struct bytes name);

/* What a call's sender says of it. */
struct hadoop_errand {
    /* Gets the call once, with a response or an exception, perhaps before gateway_start returns.
     * The call is freed afterwards. It must neither start nor cancel any. */
    void (*done)(struct hadoop_call *call, void *context);
    void *context;
    struct call_id id;     /* Without one, a retry runs again. */
    bool accepts_observer; /* A node that is not active may serve a read. */
};

/* Set the call's `request`, which may lie in its arena, and then start or cancel it. */
struct hadoop_call *gateway_new_call(struct gateway *gateway, const struct hadoop_method *method,
                                     const struct hadoop_origin *origin);
void gateway_start(struct hadoop_call *call, const struct hadoop_errand *errand);

/* Frees a call that is not done. A write that has been planned may still commit. */
void gateway_cancel(struct hadoop_call *call);

/* Call it each turn, after service_step. Returns true if there is more to do at once. */
bool gateway_step(struct gateway *gateway);

#endif
