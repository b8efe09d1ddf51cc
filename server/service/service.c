#include "server/service/service.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "proto/message.h"
#include "proto/protocol.h"
#include "server/operations/plan.h"
#include "server/operations/sessions.h"
#include "server/service/callers.h"
#include "server/service/internal.h"

static void unpark(struct service *service, struct caller *caller)
{
    if (caller->is_parked)
        tenants_enqueue(&service->tenants, caller);
    caller->is_parked = false;
}

static void wake_follower(struct feed *feed, void *caller)
{
    unpark(CONTAINER_OF(feed, struct service, feed), caller);
}

struct service *service_create(struct node *node)
{
    struct service *service = must_calloc(1, sizeof *service);

    service->node = service->users.node = node;
    service->feed =
        (struct feed){.host = node->host, .log = node->storage.log, .wake = wake_follower};
    meter_init(&service->meter);
    return service;
}

int service_open_audit(struct service *service, struct cairn_error *err)
{
    const struct node *node = service->node;
    const struct config *config = node->config;

    if (config->audit_scope == AUDIT_OFF ||
        (config->audit_scope == AUDIT_AUTO && config->tls_dir[0] == '\0'))
        return 0;
    return audit_open(node->host, config, node->self, &service->audit, err);
}

void service_destroy(struct service *service)
{
    writes_close(service);
    CHECK(service->tenants.by_name == NULL && service->waiters == NULL);
    if (service->audit != NULL)
        audit_close(service->audit);
    readers_free(&service->readers);
    outcomes_free(&service->outcomes);
    buffer_free(&service->last_user);
    users_free(&service->users);
    feed_free(&service->feed);
    meter_free(&service->meter);
    arena_free(&service->arena);
    free(service);
}

void caller_introduce(struct caller *caller, const char *name, const char *address)
{
    CHECK(strlen(name) < sizeof caller->certified_name);
    *bytes_copy(caller->certified_name, bytes_of_string(name)) = '\0';
    *bytes_copy(caller->address, bytes_of(address, strnlen(address, sizeof caller->address - 1))) =
        '\0';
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

void service_set_congested(struct service *service, struct caller *caller, bool is_congested)
{
    if (caller->is_congested && !is_congested && caller->is_parked &&
        !path_entry_is_listed(&caller->follower->parking))
        unpark(service, caller);
    caller->is_congested = is_congested;
}

const struct config *service_config(const struct service *service)
{
    return service->node->config;
}

int service_find_user(struct service *service, struct bytes name, struct user **user,
                      struct cairn_error *err)
{
    return users_find(&service->users, name, user, err);
}

int service_find_claimed_user(struct service *service, struct bytes name, struct bytes proxy,
                              struct user **user, struct cairn_error *err)
{
    struct submission claim = {0};

    if (name.size > 0)
        TRY(text_check("user's name", name, PRINCIPAL_MAX_SIZE, err));
    callers_name(service->node->config, proxy, name, &claim);
    return callers_find_user(&service->users, &claim, user, err);
}

const struct meter *service_meter(const struct service *service)
{
    return &service->meter;
}

bool service_audits(const struct service *service, const struct operation *operation)
{
    if (operation->kind == OPERATION_READ || operation->kind == OPERATION_FEED)
        return service->node->config->audit_scope == AUDIT_ALL;
    return !operation->is_public;
}

static void sign(struct service *service, const struct caller *caller,
                 struct submission *submission)
{
    const Pb__Batch *batch = submission->batch;

    callers_name(service->node->config, bytes_of_string(caller->certified_name),
                 batch != NULL ? from_pb(batch->user) : bytes_of(NULL, 0), submission);
    submission->arrived_ns = clock_now_ns();
    if (service->audit == NULL)
        return;
    struct buffer signature = {0};
    record_signature(&signature, submission->user, submission->proxy, caller->address);
    submission->signature = arena_copy(&submission->arena, buffer_bytes(&signature));
    buffer_free(&signature);
}

int service_reject(struct service *service, const struct caller *caller,
                   struct submission *submission, const struct cairn_error *err)
{
    sign(service, caller, submission);
    outcomes_add_rest(service, &service->outcomes, submission, err);
    outcomes_publish(service, &service->outcomes, submission->arrived_ns);
    submission_destroy(submission);
    return (int)err->code;
}

static int check_submission(struct submission *submission, struct cairn_error *err)
{
    const Pb__Batch *batch = submission->batch;

    if (batch->n_requests > BATCH_MAX_REQUESTS)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "a batch has %zu requests; the limit is %d",
                         batch->n_requests, BATCH_MAX_REQUESTS);
    if (batch->user.len > 0)
        TRY(text_check("user's name", from_pb(batch->user), PRINCIPAL_MAX_SIZE, err));
    if (batch->session.len > 0)
        return session_parse_id(from_pb(batch->session), submission->session, err);
    return 0;
}

static void enqueue(struct service *service, struct caller *caller, struct submission *submission)
{
    struct node *node = service->node;

    if (caller->queued++ == 0) {
        caller->queue = submission;
        tenants_enqueue(&service->tenants, caller);
    } else {
        caller->queue_end->next_queued = submission;
    }
    submission->read_ticket = read_point_ticket(&node->read_point);
    submission->arrived_ms = node->replica.progress.now_ms;
    caller->queue_end = submission;
    caller->queued_bytes += submission->bytes;
    service->meter.queued_requests += submission->batch->n_requests;
    limits_add_bytes(service, submission->tenant, submission->bytes);
}

int service_submit(struct service *service, struct caller *caller, struct submission *submission,
                   struct cairn_error *err)
{
    if (check_submission(submission, err) != 0)
        return service_reject(service, caller, submission, err);
    if (submission->batch->n_requests == 0) {
        submission_destroy(submission);
        return 0;
    }
    sign(service, caller, submission);
    submission->bytes += submission->arena.used;
    submission->tenant =
        tenants_find(&service->tenants, callers_accountable(&service->users, submission));
    caller->unanswered += submission->batch->n_requests;
    if (limits_take(service, caller, submission)) {
        enqueue(service, caller, submission);
        return 0;
    }
    (void)limits_refuse(service, caller, submission);
    outcomes_publish(service, &service->outcomes, submission->arrived_ns);
    tenants_release(&service->tenants, submission->tenant);
    submission_destroy(submission);
    return 0;
}

/* The caller must be out of its tenant's line. */
static void drop_first_submission(struct service *service, struct caller *caller)
{
    struct submission *submission = caller->queue;

    caller->queue = submission->next_queued;
    caller->queued--;
    caller->queued_bytes -= submission->bytes;
    service->meter.queued_requests -= submission->batch->n_requests - submission->next;
    limits_remove_bytes(service, submission->tenant, submission->bytes);
    tenants_release(&service->tenants, submission->tenant);
    submission_destroy(submission);
}

void service_line_up(struct service *service, struct caller *caller)
{
    if (caller->queue->next == caller->queue->batch->n_requests)
        drop_first_submission(service, caller);
    if (caller->queued == 0)
        return;
    /* A follower whose reader is slow waits like one that has caught up, unless its pin can run
     * out. */
    caller->is_parked |=
        caller->follower != NULL && caller->is_congested && !caller->task.is_pinned;
    if (!caller->is_parked)
        tenants_enqueue(&service->tenants, caller);
}

static void record_unfinished_write(struct service *service, const struct submission *submission)
{
    struct call call =
        service_begin_call(service, submission->batch->requests[submission->next], NULL);

    outcomes_add(service, &service->outcomes, submission->signature, &call,
                 error_set(call.err, CAIRN_OUTCOME_UNKNOWN,
                           "the caller left while the request was partly done"));
    outcomes_publish(service, &service->outcomes, submission->arrived_ns);
}

void service_forget(struct service *service, struct caller *caller)
{
    if (caller->task.has_written)
        record_unfinished_write(service, caller->queue);
    if (caller->queued > 0 && !caller->is_parked && caller->errand == NULL)
        tenants_dequeue(&service->tenants, caller);
    readers_forget(caller);
    caller->is_parked = false;
    tasks_end(service, caller);
    while (caller->queued > 0)
        drop_first_submission(service, caller);
    if (caller->has_mail)
        DL_DELETE2(service->with_mail, caller, prev_with_mail, next_with_mail);
    if (caller->unanswered > 0) {
        writes_forget(service, caller);
        waiters_forget(service, caller);
    }
    limits_forget(service, caller);
    buffer_free(&caller->outbox);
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

static void read_gauges(struct service *service)
{
    struct namespace *namespace = &service->node->namespace;
    struct meter *meter = &service->meter;

    if (service->node->is_leading && !host_has_fault(service->node->host))
        census_take(&namespace->sessions, namespace->store);
    meter->sessions = namespace->sessions.total;
    if (service->audit == NULL)
        return;
    struct audit_figures audit = audit_figures(service->audit);
    meter->audit_records = audit.written;
    meter->audit_records_lost = audit.lost;
    meter->audit_backlog_bytes = audit.backlog_bytes;
    meter->audit_is_failing = audit.is_failing;
}

bool service_step(struct service *service)
{
    if (service->audit != NULL)
        audit_step(service->audit);
    writes_release(service);
    service_deliver(service);
    if (!host_has_fault(service->node->host)) /* A failed install leaves no store. */
        feed_step(&service->feed, node_readable_txid(service->node));
    node_note_followers(service->node, service->feed.count > 0);
    bool has_more = turns_run(service);
    writes_release(service);
    waiters_poll(service);
    service_deliver(service);
    read_gauges(service);
    return has_more;
}
