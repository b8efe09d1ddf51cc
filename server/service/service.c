#include "server/service/service.h"

#include <stdlib.h>
#include <utlist.h>

#include "proto/message.h"
#include "proto/protocol.h"
#include "server/namespace/plan.h"
#include "server/namespace/plan_session.h"
#include "server/service/internal.h"

#define REPLIES_FIELD 1
#define ANONYMOUS "anonymous"

/* About a millisecond: then peers and finished jobs get their turn. */
#define SLICE_COST 1024

struct service *service_create(struct node *node)
{
    struct service *service = must_calloc(1, sizeof *service);

    service->node = node;
    return service;
}

void service_destroy(struct service *service)
{
    CHECK(service->runnable == NULL && service->held == NULL && service->waiters == NULL);
    arena_free(&service->arena);
    free(service);
}

struct submission *submission_create(void)
{
    struct submission *submission = must_calloc(1, sizeof *submission);

    submission->deadline_ms = UINT64_MAX;
    return submission;
}

void submission_destroy(struct submission *submission)
{
    arena_free(&submission->arena);
    free(submission);
}

size_t service_queued_bytes(const struct service *service)
{
    return service->queued_bytes;
}

static int check_submission(struct submission *submission, struct cairn_error *err)
{
    const Pb__Batch *batch = submission->batch;

    if (batch->n_requests > BATCH_MAX_REQUESTS)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "a batch has %zu requests; the limit is %d",
                         batch->n_requests, BATCH_MAX_REQUESTS);
    submission->user = batch->user.len > 0 ? from_pb(batch->user) : bytes_of_string(ANONYMOUS);
    TRY(principal_check("user", submission->user, err));
    if (batch->session.len > 0)
        return session_parse_id(from_pb(batch->session), submission->session, err);
    return 0;
}

int service_submit(struct service *service, struct caller *caller, struct submission *submission,
                   struct cairn_error *err)
{
    int rc = check_submission(submission, err);

    if (rc != 0 || submission->batch->n_requests == 0) {
        submission_destroy(submission);
        return rc;
    }
    if (caller->queued++ == 0) {
        caller->queue = submission;
        DL_APPEND2(service->runnable, caller, prev_runnable, next_runnable);
    } else {
        caller->queue_end->next_queued = submission;
    }
    caller->queue_end = submission;
    caller->unanswered += submission->batch->n_requests;
    service->queued_bytes += submission->arena.used;
    return 0;
}

static void drop_first_submission(struct service *service, struct caller *caller)
{
    struct submission *submission = caller->queue;

    caller->queue = submission->next_queued;
    service->queued_bytes -= submission->arena.used;
    submission_destroy(submission);
    if (--caller->queued == 0)
        DL_DELETE2(service->runnable, caller, prev_runnable, next_runnable);
}

void service_forget(struct service *service, struct caller *caller)
{
    while (caller->queued > 0)
        drop_first_submission(service, caller);
    if (caller->has_mail)
        DL_DELETE2(service->with_mail, caller, prev_with_mail, next_with_mail);
    if (caller->unanswered > 0) {
        writes_forget(service, caller);
        waiters_forget(service, caller);
    }
    buffer_free(&caller->outbox);
}

struct call service_begin_call(struct service *service, const Pb__Request *request,
                               struct bytes user)
{
    arena_reset(&service->arena);
    return (struct call){
        .request = request,
        .user = user,
        .host = service->node->host,
        .namespace = &service->node->namespace,
        .arena = &service->arena,
        .reply = PB__REPLY__INIT,
        .err = &service->error,
    };
}

void service_pack_reply(const struct service *service, struct call *call, int rc, int redirect,
                        struct buffer *out)
{
    const struct node *node = service->node;
    Pb__Error error = PB__ERROR__INIT;
    Pb__Reply reply = call->reply;

    reply.id = call->request->id;
    if (rc != 0) {
        int target = redirect != NO_NODE ? redirect : node_known_active(node);
        error.code = (Pb__Code)rc;
        error.message = string_to_pb(call->err->message);
        if (rc == CAIRN_NOT_ACTIVE && target != NO_NODE)
            error.active_address = string_to_pb(node->config->nodes[target].client_address);
        reply.result_case = PB__REPLY__RESULT_ERROR;
        reply.error = &error;
    }
    message_pack_field(out, REPLIES_FIELD, &reply.base);
}

void service_post(struct service *service, struct caller *caller, size_t count)
{
    caller->unanswered -= count;
    if (!caller->has_mail)
        DL_APPEND2(service->with_mail, caller, prev_with_mail, next_with_mail);
    caller->has_mail = true;
}

void service_deliver(struct service *service)
{
    while (service->with_mail != NULL) {
        struct caller *caller = service->with_mail;
        struct buffer replies = caller->outbox;

        DL_DELETE2(service->with_mail, caller, prev_with_mail, next_with_mail);
        caller->has_mail = false;
        caller->outbox = (struct buffer){0};
        caller->deliver(caller, buffer_bytes(&replies));
        buffer_free(&replies);
    }
}

static int run_read(struct service *service, const struct operation *operation, struct call *call)
{
    struct node *node = service->node;

    call->view = store_view(node->storage.store, node_readable_txid(node));
    int rc = operation->handle(call);
    return host_has_fault(node->host) ? not_active(node, call->err) : rc;
}

/* What a caller's turn has found out about the node. All its requests arrived before the turn. */
struct turn {
    enum readiness reads;
    bool is_late;
};

/* Runs at least the next request and returns the cost, or returns 0 if that has to wait. */
static size_t run_next(struct service *service, struct caller *caller, struct turn turn)
{
    struct submission *submission = caller->queue;
    const Pb__Request *request = submission->batch->requests[submission->next];
    const struct operation *operation = operation_of(request);
    struct call call = service_begin_call(service, request, submission->user);
    size_t size_before = caller->outbox.size;
    int rc;

    if (operation == NULL) {
        rc = error_set(call.err, CAIRN_UNSUPPORTED, "the request holds no operation that %s knows",
                       call.host->name);
    } else if (turn.is_late) {
        rc = error_set(call.err, CAIRN_UNAVAILABLE, "the request's deadline passed before it ran");
    } else if (operation->kind == OPERATION_ADMIN) {
        waiters_add(service, caller, request);
        submission->next++;
        return TURN_COST / 8;
    } else if (turn.reads == NOT_ACTIVE ||
               (operation_is_write(operation) && caller->writes_are_barred)) {
        /* If a later write ran, this one could not be sent again in its place in the order. */
        caller->writes_are_barred |= operation_is_write(operation);
        rc = not_active(service->node, call.err);
    } else if (operation_is_write(operation)) {
        return node_write_readiness(service->node) == READY
                   ? writes_run(service, caller, submission)
                   : 0;
    } else if (turn.reads == READY) {
        rc = run_read(service, operation, &call);
    } else {
        return 0;
    }
    service_pack_reply(service, &call, rc, NO_NODE, &caller->outbox);
    service_post(service, caller, 1);
    submission->next++;
    return 1 + (caller->outbox.size - size_before) / BYTES_PER_COST;
}

static size_t take_turn(struct service *service, struct caller *caller)
{
    struct host *host = service->node->host;
    struct submission *submission = caller->queue;
    struct turn turn = {
        .reads = node_read_readiness(service->node),
        .is_late =
            submission->deadline_ms != UINT64_MAX && host->now_ms(host) >= submission->deadline_ms,
    };
    size_t cost = 0;

    for (size_t step = 1; step > 0 && cost < TURN_COST && !caller->is_congested &&
                          submission->next < submission->batch->n_requests;
         cost += step)
        step = run_next(service, caller, turn);
    if (submission->next == submission->batch->n_requests)
        drop_first_submission(service, caller);
    if (caller->queued > 0) {
        DL_DELETE2(service->runnable, caller, prev_runnable, next_runnable);
        DL_APPEND2(service->runnable, caller, prev_runnable, next_runnable);
    }
    return cost;
}

/* Returns true if it stopped for time, and false once nobody can go on. */
static bool run_slice(struct service *service)
{
    const struct caller *first_stuck = NULL;

    for (size_t cost = 0; service->runnable != NULL && service->runnable != first_stuck;) {
        struct caller *caller = service->runnable;
        if (cost >= SLICE_COST)
            return true;
        size_t spent = take_turn(service, caller);
        if (spent > 0)
            first_stuck = NULL;
        else if (first_stuck == NULL)
            first_stuck = caller;
        cost += spent;
    }
    return false;
}

bool service_step(struct service *service)
{
    writes_release(service);
    service_deliver(service);
    bool has_more = run_slice(service);
    writes_release(service);
    waiters_poll(service);
    service_deliver(service);
    return has_more;
}
