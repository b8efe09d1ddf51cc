/* A caller's turn: whether each request may run here and now, and then running it, lending it to a
 * reader, or passing it to the writes or the waiters. */
#include "server/service/callers.h"
#include "server/service/internal.h"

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
    submission->tenant->last_read = request->operation_case;
    submission->tenant->last_read_cost = cost;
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

    if (rc == 0 && operation->needs_only_view && submission->next == turn->first &&
        readers_lend(service, caller, turn->user))
        return 1;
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

static size_t take_turn(struct service *service, struct caller *caller)
{
    size_t cost = run_turn(service, caller);

    tenants_dequeue(&service->tenants, caller);
    if (caller->errand == NULL)
        service_line_up(service, caller);
    return cost + (caller->queued > 0 && caller->is_parked);
}

bool turns_run(struct service *service)
{
    size_t divisor = limits_are_shared(service) ? SHARED_SHORTENING : 1;

    service->turn_cost = TURN_COST / divisor;
    return tenants_run(&service->tenants, SLICE_COST / divisor, service, take_turn);
}
