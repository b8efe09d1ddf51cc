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

#define LEVELS_PER_COST 12

/* About how many times its packed size a reply takes in memory. */
#define UNPACKED_GROWTH 4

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
    service->meter.queued_requests -= submission->batch->n_requests - submission->next;
    limits_remove_bytes(service, submission->tenant, submission->bytes);
    tenants_release(&service->tenants, submission->tenant);
    submission_destroy(submission);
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

struct call service_begin_call(struct service *service, const Pb__Request *request,
                               struct user *user)
{
    arena_reset(&service->arena);
    return (struct call){
        .request = request,
        .user = user,
        .overseer = &service->users.superuser,
        .host = service->node->host,
        .config = service->node->config,
        .log = service->node->storage.log,
        .images = &service->node->storage.images,
        .cluster_id = service->node->replica.promise.cluster_id,
        .budget = SLICE_BUDGET,
        .namespace = &service->node->namespace,
        .cache = service->node->namespace.cache,
        .datanodes = service->node->datanodes,
        .arena = &service->arena,
        .reply = PB__REPLY__INIT,
        .err = &service->error,
    };
}

size_t service_cost_of(const struct call *call, int rc)
{
    if (rc == CALL_WAIT)
        return 0;
    if (rc < 0 && call->follower == NULL)
        return SLICE_COST;
    return 1 + call->levels / LEVELS_PER_COST +
           (SLICE_BUDGET - call->budget) * SLICE_COST / SLICE_BUDGET;
}

size_t service_cost_with_reply(const struct call *call, int rc, bool is_shown, size_t packed_bytes)
{
    size_t bytes = is_shown ? call->arena->used / UNPACKED_GROWTH : packed_bytes;

    if (call->packer != NULL)
        bytes += call->packer->packed.size;
    return service_cost_of(call, rc) + bytes / BYTES_PER_COST;
}

/* Whom to name in a refusal of CAIRN_NOT_ACTIVE, which only the loop gives. */
static ProtobufCBinaryData active_address(const struct node *node, int redirect)
{
    int target = redirect != NO_NODE ? redirect : node_known_active(node);

    return string_to_pb(target != NO_NODE ? node->roster->seats[target].client_address : "");
}

void service_pack_reply(const struct service *service, struct call *call, int rc, int redirect,
                        struct buffer *out)
{
    Pb__Error error = PB__ERROR__INIT;
    Pb__Reply reply = call->reply;

    reply.id = call->request->id;
    if (rc > 0) {
        error.code = (Pb__Code)rc;
        error.message = string_to_pb(call->err->message);
        error.step = call->err->step;
        error.reason = (Pb__Reason)call->err->reason;
        if (rc == CAIRN_NOT_ACTIVE)
            error.active_address = active_address(service->node, redirect);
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

/* What a caller's turn has found out. All its requests arrived before the turn. */
struct turn {
    enum readiness as_active, for_reads;
    bool is_late;
    struct user *user; /* NULL until it is needed. */
    size_t first;      /* In the submission. */
    size_t writes;
};

static int check_readiness(struct node *node, struct caller *caller,
                           const struct operation *operation, const struct turn *turn,
                           struct cairn_error *err)
{
    /* A read at a pin is of a time when the node could serve it. */
    enum readiness readiness = caller->task.is_pinned ? READY : turn->for_reads;
    /* A follower needs only a log that goes on growing, and rows that are not in doubt. */
    if (caller->follower != NULL)
        readiness = node_can_feed(node) ? READY : NOT_ACTIVE;
    if (operation_is_write(operation)) {
        /* If a later write ran, this one could not be sent again in its place in the order. */
        caller->writes_are_barred |= turn->as_active == NOT_ACTIVE;
        readiness = caller->writes_are_barred ? NOT_ACTIVE : node_write_readiness(node);
    }
    if (readiness != READY)
        return readiness == NOT_ACTIVE ? not_active(node, err) : CALL_WAIT;
    return 0;
}

static int find_user(struct service *service, const struct submission *submission,
                     const struct operation *operation, struct turn *turn, struct cairn_error *err)
{
    struct user *user;
    int rc = callers_find_user(&service->users, submission, &user, err);

    if (rc == 0)
        turn->user = user;
    /* DENIED would say that the write has never run, and an earlier attempt may have. */
    if (rc == CAIRN_DENIED && operation->kind == OPERATION_WRITE &&
        submission->batch->requests[submission->next]->sequence != 0)
        return (int)(err->code = CAIRN_UNKNOWN_SESSION);
    return rc;
}

/* Fails, or returns CALL_WAIT, unless this node can run the request now, and for this caller. */
static int admit(struct service *service, struct caller *caller, const struct operation *operation,
                 struct turn *turn, struct cairn_error *err)
{
    if (turn->is_late)
        return error_set(err, CAIRN_UNAVAILABLE, "the request's deadline passed before it ran");
    if (operation->is_public)
        return 0;
    if (operation->kind != OPERATION_ADMIN)
        TRY(check_readiness(service->node, caller, operation, turn, err));
    if (turn->user == NULL)
        TRY(find_user(service, caller->queue, operation, turn, err));
    if (operation->kind == OPERATION_ADMIN)
        TRY(call_require_superuser(&(struct call){.user = turn->user, .err = err},
                                   "administer the cluster"));
    return limits_admit(service, caller, operation, turn->user);
}

static size_t run_writes(struct service *service, struct caller *caller, struct turn *turn)
{
    size_t first = caller->queue->next;
    size_t cost = writes_run(service, caller, turn->user);

    turn->writes += caller->queue->next - first;
    return cost;
}

/* Runs a slice of the caller's next request, which is no write, or refuses it if `rc` is an error.
 * Returns the cost. */
static size_t answer(struct service *service, struct caller *caller, struct user *user, int rc)
{
    struct submission *submission = caller->queue;
    const Pb__Request *request = submission->batch->requests[submission->next];
    const struct operation *operation = operation_of(request);
    struct cairn_error *err = &service->error;
    size_t size_before = caller->outbox.size;

    struct call call = service_begin_call(service, request, user);
    rc = rc == 0 ? tasks_run(service, caller, operation, &call)
                 : tasks_refuse(service, caller, rc, err);
    if (host_has_fault(call.host))
        rc = tasks_refuse(service, caller, not_active(service->node, err), err);
    caller->is_parked = rc == CALL_PARKED;
    if (rc == CALL_WAIT)
        limits_note_wait(service, caller);
    bool is_shown = rc == 0 && caller->show != NULL && !caller->has_sent_page;
    if (rc >= 0 || rc == CALL_PAGE) {
        if (!is_shown)
            service_pack_reply(service, &call, rc, NO_NODE, &caller->outbox);
        service_post(service, caller, rc >= 0);
        outcomes_add_page(service, &service->outcomes, caller, &call, rc);
        submission->next += rc >= 0;
    }
    if (is_shown)
        caller->show(caller, &call.reply);
    size_t cost = service_cost_with_reply(&call, rc, is_shown, caller->outbox.size - size_before);
    if (rc == 0)
        service->readers.last_costs[request->operation_case] = cost;
    return cost;
}

/* Runs a slice of the next request, or more requests, and returns the cost: 0 if it has to wait. */
static size_t run_next(struct service *service, struct caller *caller, struct turn *turn)
{
    struct submission *submission = caller->queue;
    const Pb__Request *request = submission->batch->requests[submission->next];
    const struct operation *operation = operation_of(request);
    struct cairn_error *err = &service->error;
    int rc = CAIRN_UNSUPPORTED;

    if (operation != NULL)
        rc = admit(service, caller, operation, turn, err);
    else
        (void)error_set(err, rc, "the request holds no operation that %s knows",
                        service->node->host->name);
    if (rc == CALL_WAIT || (rc != 0 && limits_await_audit(service, caller)))
        return 0;
    if (rc == 0 && operation_is_write(operation))
        return run_writes(service, caller, turn);
    caller->has_unrecorded_refusal |= operation != NULL && operation_is_write(operation);
    if (rc == 0 && operation->kind == OPERATION_ADMIN) {
        waiters_add(service, caller, request);
        submission->next++;
        return TURN_COST / 8;
    }

    if (rc == 0 && operation->needs_only_view && submission->next == turn->first) {
        size_t cost = readers_lend(service, caller, turn->user);
        if (cost > 0)
            return cost;
    }
    return answer(service, caller, turn->user, rc);
}

static struct turn begin_turn(struct node *node, const struct submission *submission)
{
    struct turn turn = {
        .as_active = node_read_readiness(node),
        .first = submission->next,
        .is_late = submission->deadline_ms != UINT64_MAX &&
                   node->host->now_ms(node->host) >= submission->deadline_ms,
    };

    turn.for_reads =
        turn.as_active == NOT_ACTIVE && submission->batch->standby
            ? node_standby_readiness(node, submission->read_ticket, submission->arrived_ms)
            : turn.as_active;
    return turn;
}

void service_count_requests(struct service *service, const struct submission *submission,
                            size_t count, size_t writes, bool has_user)
{
    if (has_user && count > 0)
        meter_charge(&service->meter, submission->user, count - writes, writes,
                     service->node->replica.progress.now_ms);
    service->meter.queued_requests -= count;
}

static bool can_go_on(const struct service *service, const struct caller *caller)
{
    return !caller->is_parked && caller->errand == NULL && !caller->sheds_queue &&
           (!caller->is_congested || tasks_is_overdue(service, caller)) &&
           caller->queue->next < caller->queue->batch->n_requests;
}

static size_t run_turn(struct service *service, struct caller *caller)
{
    struct submission *submission = caller->queue;
    struct turn turn = begin_turn(service->node, submission);
    size_t cost = 0;

    for (size_t step = 1; step > 0 && cost < service->turn_cost && can_go_on(service, caller);
         cost += step)
        step = run_next(service, caller, &turn);
    service_count_requests(service, submission, submission->next - turn.first, turn.writes,
                           turn.user != NULL);
    if (caller->sheds_queue) {
        tasks_end(service, caller);
        size_t refused = limits_refuse(service, caller, submission);
        service_count_requests(service, submission, refused, 0, false);
        cost += refused;
    }
    outcomes_publish(service, &service->outcomes, submission->arrived_ns);
    return cost;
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

static size_t take_turn(struct service *service, struct caller *caller)
{
    size_t cost = run_turn(service, caller);

    tenants_dequeue(&service->tenants, caller);
    if (caller->errand == NULL)
        service_line_up(service, caller);
    return cost + (caller->queued > 0 && caller->is_parked);
}

static bool run_slice(struct service *service)
{
    size_t divisor = limits_are_shared(service) ? SHARED_SHORTENING : 1;

    service->turn_cost = TURN_COST / divisor;
    return tenants_run(&service->tenants, SLICE_COST / divisor, service, take_turn);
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
    bool has_more = run_slice(service);
    writes_release(service);
    waiters_poll(service);
    service_deliver(service);
    read_gauges(service);
    return has_more;
}
