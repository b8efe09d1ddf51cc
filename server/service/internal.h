/* What the service's parts share. Private to the service. */
#ifndef SERVER_SERVICE_INTERNAL_H
#define SERVER_SERVICE_INTERNAL_H

#include "server/audit/audit.h"
#include "server/feed/feed.h"
#include "server/service/operations.h"
#include "server/service/outcomes.h"
#include "server/service/readers.h"
#include "server/service/service.h"
#include "server/service/tenants.h"
#include "server/service/users.h"

#define REPLIES_FIELD 1

/* The most work in one caller's turn: a request counts 1, and so does each ~100 bytes it yields. */
#define TURN_COST 512
#define BYTES_PER_COST 100

/* About a millisecond: then peers and finished jobs get their turn. A slice of a long request
 * counts as all of it. */
#define SLICE_COST 1024

/* While users share the node, turns and slices are shorter, since each hop of a light user's
 * request waits for one. That costs some throughput, which a user who is alone need not pay. */
#define SHARED_SHORTENING 4

struct service {
    struct node *node;
    struct users users;
    struct feed feed;
    struct meter meter;
    struct tenants tenants;
    struct readers readers;
    struct audit *audit;      /* NULL if there is no audit log. */
    struct outcomes outcomes; /* Of the present turn. */
    struct caller *with_mail; /* With replies to deliver. */
    struct held *held;        /* Oldest first. */
    struct waiter *waiters;
    size_t waiter_count;

    size_t uncommitted_cost;
    uint64_t quickest_commit_ms, quickest_until_ms; /* Lately. */
    struct buffer last_user;
    uint64_t shared_until_ms; /* Another than `last_user` has called lately. */
    size_t turn_cost;         /* The most, in this slice. */
    uint64_t refused_batches;

    struct arena arena; /* For one request. */
    struct cairn_error error;
};

/* calls.c */

/* A call with all but its view, its draft and its task. It takes back the arena of the one before.
 * `user` is NULL for an admin request. */
struct call service_begin_call(struct service *service, const Pb__Request *request,
                               struct user *user);

/* What a call has cost, beyond its reply, given what its handler returned. */
size_t service_cost_of(const struct call *call, int rc);

/* The same, with its reply, which is either shown or has been packed in so many bytes. */
size_t service_cost_with_reply(const struct call *call, int rc, bool is_shown, size_t packed_bytes);

/* Appends the call's result, or its error if `rc` is one, to a packed Replies. `redirect` is a node
 * for CAIRN_NOT_ACTIVE to name instead of the active. */
void service_pack_reply(const struct service *service, struct call *call, int rc, int redirect,
                        struct buffer *out);

/* service.c */

/* Is a success of this operation recorded, if there is an audit log? */
bool service_audits(const struct service *service, const struct operation *operation);

/* Puts a caller whose turn is over back in line, if it has more to run and is not to be parked. */
void service_line_up(struct service *service, struct caller *caller);

/* Notes that `count` more replies are in the caller's outbox. */
void service_post(struct service *service, struct caller *caller, size_t count);

/* Empties every outbox. Any caller may be gone afterwards. */
void service_deliver(struct service *service);

/* turns.c */

/* Gives callers turns for one slice. Returns true if more could run. */
bool turns_run(struct service *service);

/* Meters requests that have just left the queue, to their user's account if that was accepted. */
void service_count_requests(struct service *service, const struct submission *submission,
                            size_t count, size_t writes, bool has_user);

/* limits.c */

void limits_add_bytes(struct service *service, struct tenant *tenant, size_t bytes);
void limits_remove_bytes(struct service *service, struct tenant *tenant, size_t bytes);

/* A write that was planned then has committed. */
void limits_note_commit(struct service *service, uint64_t planned_ms);

/* Has more than one user called lately? */
bool limits_are_shared(const struct service *service);

/* Counts the caller as a connection, and returns false if the submission must be refused. */
bool limits_take(struct service *service, struct caller *caller,
                 const struct submission *submission);
void limits_forget(struct service *service, struct caller *caller);

/* A slow audit log slows reads and refusals too, or one user could keep it full with those. A stuck
 * one lets them go on. */
bool limits_await_audit(const struct service *service, const struct caller *caller);

/* Returns CALL_WAIT unless the caller's next request may run. Like the next, it may set the
 * caller's `sheds_queue`. */
int limits_admit(struct service *service, struct caller *caller, const struct operation *operation,
                 const struct user *user);

/* The caller's handler has returned CALL_WAIT. */
void limits_note_wait(struct service *service, struct caller *caller);

/* Refuses what is left of the submission, for the limit that was exceeded. Returns the cost. */
size_t limits_refuse(struct service *service, struct caller *caller, struct submission *submission);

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

/* Its writes stay held, for the audit log. */
void writes_forget(struct service *service, const struct caller *caller);

/* Gives up on those whose fate is not known yet. Every caller has been forgotten. */
void writes_close(struct service *service);

/* waiters.c */

void waiters_add(struct service *service, struct caller *caller, const Pb__Request *request);
void waiters_poll(struct service *service);
void waiters_forget(struct service *service, const struct caller *caller);

#endif
