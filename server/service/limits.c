/* What one user, and all together, may hold of a node. Past a limit a request is refused with a
 * delay, and so is every later one of that caller: none can pass it, and all can be sent again in
 * order. */
#include "proto/message.h"
#include "server/service/callers.h"
#include "server/service/internal.h"

/* Less than this in flight never counts as too much, whatever the others have. */
#define MODEST_BYTES (64 * KIB)

/* While several users share the node, one with more than the first of these on its way to a commit
 * waits until all together have less than the second. That bounds what is ahead of a light user's
 * write, in the log, on the network and in the standbys' queues. The second grows by as much for
 * each millisecond that even the quickest commit takes, or a slow disk would leave the loop idle.
 */
#define MODEST_UNCOMMITTED_COST 64
#define SHARED_UNCOMMITTED_COST 128
#define COMMIT_MEMORY_MS 1000
#define SHARED_FOR_MS 60000

#define MAX_PIN_WAIT_MS 1000

struct limit {
    enum overload kind;
    uint32_t delay_ms;
    const char *words;
};

#define SEE(setting) "; the limit is " setting " in [limits]"

static const struct limit own_connections = {
    OVERLOAD_CONNECTIONS, 200, "this user has too many connections" SEE("connections_per_user")};
static const struct limit all_connections = {OVERLOAD_CONNECTIONS, 200,
                                             "there are too many connections" SEE("connections")};
static const struct limit own_sessions = {
    OVERLOAD_SESSIONS, 200, "this user has too many sessions" SEE("sessions_per_user")};
static const struct limit all_sessions = {OVERLOAD_SESSIONS, 200,
                                          "there are too many sessions" SEE("sessions")};
static const struct limit own_bytes = {
    OVERLOAD_BYTES, 50, "this user has too much in flight" SEE("in_flight_per_user")};
static const struct limit all_bytes = {OVERLOAD_BYTES, 50,
                                       "there is too much in flight" SEE("in_flight")};
static const struct limit own_scans = {OVERLOAD_SCANS, 200,
                                       "this user runs too many scans at once"};
static const struct limit stuck_audit = {OVERLOAD_AUDIT, 500,
                                         "its audit log cannot be written; see its own log"};

void limits_add_bytes(struct service *service, struct tenant *tenant, size_t bytes)
{
    tenant->bytes += bytes;
    service->meter.bytes_in_flight += bytes;
}

void limits_remove_bytes(struct service *service, struct tenant *tenant, size_t bytes)
{
    tenant->bytes -= bytes;
    service->meter.bytes_in_flight -= bytes;
}

void service_note_unsent(struct service *service, struct caller *caller, size_t bytes)
{
    struct tenant *tenant = caller->tenant;

    /* The feed has limits of its own, and a stalled watch must not stop its user's other work. */
    if (caller->follower != NULL)
        bytes = 0;
    if (tenant == NULL || bytes == caller->unsent_bytes)
        return;
    limits_remove_bytes(service, tenant, caller->unsent_bytes);
    limits_add_bytes(service, tenant, bytes);
    tenant->unsent_bytes = tenant->unsent_bytes - caller->unsent_bytes + bytes;
    caller->unsent_bytes = bytes;
}

/* On arrival */

/* NULL unless it is one small admin request. */
static const struct operation *lone_admin_request(const struct submission *submission)
{
    const struct operation *operation = operation_of(submission->batch->requests[0]);

    return submission->batch->n_requests == 1 && submission->bytes < MODEST_BYTES &&
                   operation != NULL && operation->kind == OPERATION_ADMIN
               ? operation
               : NULL;
}

static const struct limit *check_bytes(struct service *service, const struct submission *submission)
{
    const struct config *config = service->node->config;
    const struct operation *admin = lone_admin_request(submission);
    size_t own = submission->tenant->bytes;
    bool has_too_much = own >= config->max_user_bytes;
    bool all_have_too_much = service->meter.bytes_in_flight >= config->max_bytes &&
                             own + submission->bytes >= MODEST_BYTES;

    if ((!has_too_much && !all_have_too_much) || (admin != NULL && admin->is_public))
        return NULL;
    if (callers_is_superuser(&service->users, submission))
        return has_too_much && admin == NULL ? &own_bytes : NULL;
    return has_too_much ? &own_bytes : &all_bytes;
}

static const struct limit *take_connection(struct service *service, struct caller *caller,
                                           const struct submission *submission)
{
    const struct config *config = service->node->config;
    const struct operation *admin = lone_admin_request(submission);
    struct tenant *tenant = submission->tenant;
    bool has_too_many = tenant->connections >= config->max_user_connections;

    if (caller->is_one_call && admin != NULL && admin->is_public)
        return NULL;
    if ((has_too_many || service->meter.connections >= config->max_connections) &&
        !callers_is_superuser(&service->users, submission))
        return has_too_many ? &own_connections : &all_connections;
    caller->tenant = tenant_retain(tenant);
    tenant->connections++;
    service->meter.connections++;
    return NULL;
}

static void note_user(struct service *service, struct bytes name)
{
    if (bytes_equal(name, buffer_bytes(&service->last_user)))
        return;
    if (service->last_user.size > 0)
        service->shared_until_ms = service->node->replica.progress.now_ms + SHARED_FOR_MS;
    service->last_user.size = 0;
    buffer_append(&service->last_user, name);
}

bool limits_are_shared(const struct service *service)
{
    return service->node->replica.progress.now_ms < service->shared_until_ms;
}

bool limits_take(struct service *service, struct caller *caller,
                 const struct submission *submission)
{
    if (caller->exceeded == NULL && caller->tenant == NULL)
        caller->exceeded = take_connection(service, caller, submission);
    if (caller->exceeded == NULL)
        caller->exceeded = check_bytes(service, submission);
    if (caller->tenant != NULL)
        note_user(service, submission->tenant->name);
    return caller->exceeded == NULL;
}

void limits_forget(struct service *service, struct caller *caller)
{
    if (caller->tenant == NULL)
        return;
    service_note_unsent(service, caller, 0);
    caller->tenant->connections--;
    service->meter.connections--;
    tenants_release(&service->tenants, caller->tenant);
    caller->tenant = NULL;
}

/* In a turn */

static int shed(struct caller *caller, const struct limit *limit)
{
    caller->exceeded = limit;
    caller->sheds_queue = true;
    return CALL_WAIT;
}

static const struct limit *check_sessions(struct service *service, const struct user *user)
{
    const struct config *config = service->node->config;
    struct namespace *namespace = &service->node->namespace;

    census_take(&namespace->sessions, namespace->store);
    if (census_of(&namespace->sessions, user->name) >= config->max_user_sessions)
        return &own_sessions;
    return namespace->sessions.total >= config->max_sessions ? &all_sessions : NULL;
}

void limits_note_commit(struct service *service, uint64_t planned_ms)
{
    uint64_t now_ms = service->node->replica.progress.now_ms;

    if (now_ms - planned_ms > service->quickest_commit_ms && now_ms < service->quickest_until_ms)
        return;
    service->quickest_commit_ms = now_ms - planned_ms;
    service->quickest_until_ms = now_ms + COMMIT_MEMORY_MS;
}

static bool crowds_commits(const struct service *service, const struct tenant *tenant)
{
    return tenant->uncommitted_cost >= MODEST_UNCOMMITTED_COST &&
           service->uncommitted_cost >=
               SHARED_UNCOMMITTED_COST * (1 + service->quickest_commit_ms) &&
           limits_are_shared(service);
}

bool limits_await_audit(const struct service *service, const struct caller *caller)
{
    return service->audit != NULL && !caller->has_task &&
           audit_room(service->audit) == AUDIT_BEHIND;
}

int limits_admit(struct service *service, struct caller *caller, const struct operation *operation,
                 const struct user *user)
{
    const struct submission *submission = caller->queue;
    const struct tenant *tenant = submission->tenant;
    const struct limit *limit = NULL;

    if (operation_is_write(operation) && crowds_commits(service, tenant))
        return CALL_WAIT;
    if (caller->has_task || operation->kind == OPERATION_ADMIN)
        return 0;
    if (limits_await_audit(service, caller))
        return CALL_WAIT;
    if (service->audit != NULL && audit_room(service->audit) == AUDIT_STUCK &&
        service_audits(service, operation))
        limit = &stuck_audit;
    else if (tenant->unsent_bytes >= service->node->config->max_user_bytes)
        limit = &own_bytes;
    else if (operation->opens_session && !user->is_superuser)
        limit = check_sessions(service, user);
    return limit != NULL ? shed(caller, limit) : 0;
}

void limits_note_wait(struct service *service, struct caller *caller)
{
    const struct task *task = &caller->task;

    if (task->may_not_pin && !task->is_pinned && !task->has_written &&
        service->node->replica.progress.now_ms >= caller->task_started_ms + MAX_PIN_WAIT_MS)
        (void)shed(caller, &own_scans);
}

size_t limits_refuse(struct service *service, struct caller *caller, struct submission *submission)
{
    const struct limit *limit = caller->exceeded;
    const Pb__Batch *batch = submission->batch;
    size_t count = batch->n_requests - submission->next;
    struct cairn_error *err = &service->error;
    Pb__Error error = PB__ERROR__INIT;
    Pb__Reply reply = PB__REPLY__INIT;

    error.code = (Pb__Code)error_set(err, CAIRN_UNAVAILABLE, "%s is overloaded: %s",
                                     service->node->host->name, limit->words);
    error.message = string_to_pb(err->message);
    /* Up to twice as long, so that those who were refused together do not come back together. */
    error.retry_after_ms =
        limit->delay_ms + (uint32_t)(service->refused_batches++ * 37 % limit->delay_ms);
    reply.result_case = PB__REPLY__RESULT_ERROR;
    reply.error = &error;
    outcomes_add_rest(service, &service->outcomes, submission, err);
    for (; submission->next < batch->n_requests; submission->next++) {
        reply.id = batch->requests[submission->next]->id;
        message_pack_field(&caller->outbox, REPLIES_FIELD, &reply.base);
    }
    service->meter.overloads[limit->kind] += count;
    service_post(service, caller, count);
    return count;
}
