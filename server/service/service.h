/* The service: all that happens to a client's request, written once around the table of operations.
 * A transport only turns what it receives into submissions, and replies into what it sends.
 *
 * Users take turns, and so do each one's callers. A caller's requests start in order. A read is
 * answered at once, from the commit point. A write is planned at the tip, and its reply is held
 * until that has committed. For the loop only. */
#ifndef SERVER_SERVICE_SERVICE_H
#define SERVER_SERVICE_SERVICE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "cairn.pb-c.h"
#include "server/node/node.h"
#include "server/operations/task.h"
#include "server/service/meter.h"

/* Requests that arrived together. */
struct submission {
    struct arena arena; /* Holds the batch. */
    const Pb__Batch *batch;
    uint64_t deadline_ms;   /* Requests that have not started by then never do. */
    struct call_id call_id; /* Of a lone write that has no session. */
    size_t bytes;           /* What the batch takes outside the arena. The service adds that. */

    /* The service's. */
    size_t next;
    struct bytes user;
    struct bytes proxy;     /* Who claims to act for that user; empty if nobody does. */
    struct bytes signature; /* Both, and the address, as audit records have them. */
    struct tenant *tenant;
    uuid_t session;
    uint64_t read_ticket, arrived_ms, arrived_ns;
    bool needs_loop; /* A reader could not answer one of its requests. */
    struct submission *next_queued;
};

/* A source of requests: a stream, or one unary call. Start it as all zeros but for `deliver`,
 * `is_one_call`, `is_from_hadoop` and what caller_introduce sets. */
struct caller {
    /* Gets a packed Replies. It may call service_forget for this caller, and then free it. */
    void (*deliver)(struct caller *caller, struct bytes replies);
    /* May be NULL. Sees a read's only reply, if that is no error, to spare packing it. `deliver`
     * then follows with no replies. It is in mid-turn, and must neither submit nor forget. */
    void (*show)(struct caller *caller, const Pb__Reply *reply);
    struct entry_packer *packer; /* May be NULL. It may be called on a reader's thread. */
    bool is_congested;           /* See service_set_congested. */
    bool is_one_call;
    bool is_from_hadoop; /* See `struct call`. */
    char certified_name[PRINCIPAL_SIZE];
    char address[64];

    /* Read by the transport. */
    size_t queued;                /* Submissions that have not all started. */
    size_t queued_bytes;          /* What those take. */
    size_t unanswered;            /* Requests. */
    struct tenant *tenant;        /* Whose connection it counts as; NULL until it counts as one. */
    const struct limit *exceeded; /* Once this is set, all that it submits is refused. */

    /* The service's. */
    struct submission *queue, *queue_end;
    struct buffer outbox;
    size_t unsent_bytes;
    bool sheds_queue; /* What it had submitted before it exceeded a limit is refused too. */
    bool writes_are_barred;
    bool has_unrecorded_refusal; /* Of its last write, which has not used its sequence. */
    struct task task;
    struct follower *follower;  /* With a request of the feed's. */
    struct read_errand *errand; /* While a reader has its next requests. It is then not in line. */
    bool is_parked;             /* It is not among the runnable, though it has a request. */
    bool has_task;              /* It has lasted beyond one slice. */
    bool has_sent_page, holds_pin;
    uint64_t task_started_ms, task_install_count;
    bool has_mail;
    struct caller *prev_runnable, *next_runnable;
    struct caller *prev_with_mail, *next_with_mail;
};

/* `name` has been proved, as by a certificate, or is "". Both are copied. */
void caller_introduce(struct caller *caller, const char *name, const char *address);

struct service;
struct user;

struct service *service_create(struct node *node);

/* Starts the audit log, if the configuration asks for one. Call it before the first submission. */
int service_open_audit(struct service *service, struct cairn_error *err);

/* Lending reads to another thread takes about as long as a few dozen of them. */
#define LEAST_LENT_COST 64

/* Says how many threads the host has for LANE_READ, and the least work that is worth lending them.
 * Without this, the loop runs every read. */
void service_use_readers(struct service *service, size_t thread_count, size_t least_cost);

/* Forget every caller first. No job may be running. */
void service_destroy(struct service *service);

/* An empty submission with no deadline, whose batch the transport fills in. */
struct submission *submission_create(void);
void submission_destroy(struct submission *submission);

/* Takes the submission. Fails, and runs none of it, if the batch as a whole is bad. */
int service_submit(struct service *service, struct caller *caller, struct submission *submission,
                   struct cairn_error *err);

/* Takes a submission that the transport could not fill in, for the audit log. Returns err's code.
 */
int service_reject(struct service *service, const struct caller *caller,
                   struct submission *submission, const struct cairn_error *err);

/* The caller has gone. Its requests that have not started never will. */
void service_forget(struct service *service, struct caller *caller);

/* Says whether the transport cannot take more replies. */
void service_set_congested(struct service *service, struct caller *caller, bool is_congested);

/* Says how much of its replies the transport still holds. */
void service_note_unsent(struct service *service, struct caller *caller, size_t bytes);

const struct config *service_config(const struct service *service);

/* It lasts as long as the service. */
const struct meter *service_meter(const struct service *service);

/* As users_find: a user's groups, and whether they are a superuser. */
int service_find_user(struct service *service, struct bytes name, struct user **user,
                      struct cairn_error *err);

/* The same, for the names that a submission might claim. Either may be empty. */
int service_find_claimed_user(struct service *service, struct bytes name, struct bytes proxy,
                              struct user **user, struct cairn_error *err);

/* Runs a slice of requests and delivers what replies there are. Returns true if more could run. */
bool service_step(struct service *service);

#endif
