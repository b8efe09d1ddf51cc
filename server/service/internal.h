/* What the service's parts share. Private to the service. */
#ifndef SERVER_SERVICE_INTERNAL_H
#define SERVER_SERVICE_INTERNAL_H

#include "server/feed/feed.h"
#include "server/service/operations.h"
#include "server/service/service.h"
#include "server/service/users.h"

/* The most work in one caller's turn: a request counts 1, and so does each ~100 bytes it yields. */
#define TURN_COST 512
#define BYTES_PER_COST 100

/* About a millisecond: then peers and finished jobs get their turn. A slice of a long request
 * counts as all of it. */
#define SLICE_COST 1024

struct service {
    struct node *node;
    struct users users;
    struct feed feed;
    struct meter meter;
    struct caller *runnable;  /* With requests queued, in the order of their turns. */
    struct caller *with_mail; /* With replies to deliver. */
    struct held *held;        /* Oldest first. */
    struct waiter *waiters;
    size_t waiter_count;
    size_t queued_bytes;
    struct arena arena; /* For one request. */
    struct cairn_error error;
};

/* service.c */

/* A call with all but its view, its draft and its task. It takes back the arena of the one before.
 * `user` is NULL for an admin request. */
struct call service_begin_call(struct service *service, const Pb__Request *request,
                               struct user *user);

/* What a call has cost, beyond its reply, given what its handler returned. */
size_t service_cost_of(const struct call *call, int rc);

/* Appends the call's result, or its error if `rc` is one, to a packed Replies. `redirect` is a node
 * for CAIRN_NOT_ACTIVE to name instead of the active. */
void service_pack_reply(const struct service *service, struct call *call, int rc, int redirect,
                        struct buffer *out);

/* Notes that `count` more replies are in the caller's outbox. */
void service_post(struct service *service, struct caller *caller, size_t count);

/* Empties every outbox. Any caller may be gone afterwards. */
void service_deliver(struct service *service);

/* tasks.c */

/* Gives the call its view and the caller's task, and runs one slice of it. */
int tasks_run(struct service *service, struct caller *caller, const struct operation *operation,
              struct call *call);

/* It has to be run, to be ended, even if the caller is not reading. */
bool tasks_is_overdue(const struct service *service, const struct caller *caller);
void tasks_end(struct service *service, struct caller *caller);

/* Ends a request between two of its slices, or before the first. Returns its code. */
int tasks_refuse(struct service *service, struct caller *caller, int rc, struct cairn_error *err);

/* writes.c */

/* Plans the caller's next requests, for as long as they are writes. Returns their cost. */
size_t writes_run(struct service *service, struct caller *caller, struct user *user);

/* Posts the held replies whose fate is known. */
void writes_release(struct service *service);
void writes_forget(struct service *service, const struct caller *caller);

/* waiters.c */

void waiters_add(struct service *service, struct caller *caller, const Pb__Request *request);
void waiters_poll(struct service *service);
void waiters_forget(struct service *service, const struct caller *caller);

#endif
