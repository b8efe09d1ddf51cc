#include "server/hadoop/gateway.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "proto/protocol.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/long_file.h"
#include "server/hadoop/tables.h"
#include "server/namespace/hash.h"
#include "server/service/admin.h"

/* Hadoop's Java client sleeps for seconds after a refusal, and the Go client gives up. So a call
 * waits here for what soon passes: an overload, or an election. */
#define OVERLOAD_PATIENCE_MS 5000
#define ELECTION_PATIENCE_LEASES 3

/* A call that holds less is never refused for what the others hold. */
#define MODEST_HELD_BYTES (64 * KIB)

struct listed_method {
    const struct hadoop_method *method;
    UT_hash_handle hh;
};

struct running_call {
    struct hadoop_call call;
    struct gateway *gateway;
    struct hadoop_errand errand;

    Pb__Request request;
    bool is_asking; /* The service knows `caller`. */
    struct caller caller;
    bool has_had_page; /* Of `request`, which then cannot be repeated. */
    int step;          /* That follows from the replies so far. */
    bool is_told;      /* The errand's `done` has been called. */
    size_t held_bytes;

    struct running_call **list; /* The gateway's that it is on, or NULL. */
    uint64_t ask_again_ms;      /* Unless this is 0, it waits to repeat `request`. */
    bool awaits_active;         /* The same. */
    struct running_call *prev, *next;
};

struct gateway {
    struct node *node;
    struct service *service;
    struct listed_method *methods[HADOOP_PROTOCOL_COUNT];
    struct arena arena; /* Holds those. */
    struct running_call *waiting, *working;
    size_t call_count, held_bytes;
    bool has_asked_late; /* After the service's step. */
};

static struct running_call *running_of(struct hadoop_call *call)
{
    return CONTAINER_OF(call, struct running_call, call);
}

static uint64_t now_ms(const struct hadoop_call *call)
{
    return call->node->replica.progress.now_ms;
}

/* For rows */

void *hadoop_new(struct hadoop_call *call, const ProtobufCMessageDescriptor *type)
{
    return message_new(type, &call->arena);
}

void *hadoop_append(struct hadoop_call *call, const ProtobufCMessageDescriptor *type, void *items,
                    size_t *count)
{
    return call_append(&(struct call){.arena = &call->arena}, type, items, count);
}

void *hadoop_prepare(struct hadoop_call *call, Pb__Request__OperationCase operation)
{
    Pb__Request *request = &running_of(call)->request;

    pb__request__init(request);
    request->operation_case = operation;
    return *request_body(request) = hadoop_new(call, method_request_type(method_of(operation)));
}

int hadoop_throw(struct hadoop_call *call, const char *exception, const char *format, ...)
{
    char message[2 * CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    call->exception = exception;
    call->message = (const char *)arena_copy(&call->arena, bytes_of_string(message)).data;
    return HADOOP_THROWN;
}

static int throw_words(struct hadoop_call *call, const char *exception, struct bytes words)
{
    return hadoop_throw(call, exception, "%.*s", (int)words.size, (const char *)words.data);
}

int hadoop_hold(struct hadoop_call *call, size_t bytes)
{
    struct running_call *running = running_of(call);
    struct gateway *gateway = running->gateway;
    size_t of_others = gateway->held_bytes - running->held_bytes;

    running->held_bytes = bytes;
    gateway->held_bytes = of_others + bytes;
    if (gateway->held_bytes <= call->config->max_bytes || bytes < MODEST_HELD_BYTES ||
        of_others == 0)
        return 0;
    return hadoop_throw(call, RETRIABLE_EXCEPTION,
                        "%s is overloaded: too many long answers are being gathered; the limit is "
                        "in_flight in [limits]",
                        call->node->host->name);
}

static bool awaits_election(const struct hadoop_call *call)
{
    const struct node *node = call->node;

    return node_is_formatted(node) && !host_has_fault(node->host) &&
           node_known_active(node) == NO_NODE &&
           now_ms(call) < call->started_ms + ELECTION_PATIENCE_LEASES * node->config->lease_ms;
}

/* Clients look for the start of these words, and then keep the exception out of their logs. */
static int throw_standby(struct hadoop_call *call, struct bytes cause)
{
    return hadoop_throw(call, STANDBY_EXCEPTION,
                        "Operation category READ or WRITE is not supported in state standby: %.*s",
                        (int)cause.size, (const char *)cause.data);
}

bool hadoop_is_observer(const struct node *node)
{
    const struct membership *membership = replica_membership(&node->replica);
    bool has_observers = false;

    FOR_EACH_SEAT (membership->nodes, seat)
        has_observers |= membership->members[seat].duty == DUTY_OBSERVER;
    return node->replica.role == ROLE_STANDBY && node_known_active(node) != NO_NODE &&
           node_may_read_as_standby(node) &&
           (!has_observers || membership->members[node->self].duty == DUTY_OBSERVER);
}

static bool is_at_observer(struct hadoop_call *call)
{
    return running_of(call)->errand.accepts_observer && hadoop_is_observer(call->node);
}

int hadoop_require_active(struct hadoop_call *call)
{
    enum readiness readiness = node_read_readiness(call->node);
    struct cairn_error err;

    if (readiness == READY)
        return 0;
    if (readiness == READY_SOON || awaits_election(call))
        return HADOOP_WAIT;
    (void)not_active(call->node, &err);
    return throw_standby(call, bytes_of_string(err.message));
}

int hadoop_require_reader(struct hadoop_call *call)
{
    return is_at_observer(call) ? 0 : hadoop_require_active(call);
}

int hadoop_find_user(struct hadoop_call *call, struct user **user)
{
    const char *proxy = call->origin.proxy;
    struct cairn_error err;
    int rc = service_find_claimed_user(call->service, call->origin.user,
                                       bytes_of_string(proxy != NULL ? proxy : ""), user, &err);

    if (rc <= 0)
        return rc == 0 ? 0 : HADOOP_WAIT;
    return hadoop_throw(call,
                        rc == CAIRN_UNAVAILABLE ? RETRIABLE_EXCEPTION : ACCESS_CONTROL_EXCEPTION,
                        "%s", err.message);
}

int hadoop_require_superuser(struct hadoop_call *call)
{
    struct cairn_error err;
    struct user *user;

    TRY(hadoop_find_user(call, &user));
    if (call_require_superuser(&(struct call){.user = user, .err = &err},
                               "administer the cluster") != 0)
        return hadoop_throw(call, ACCESS_CONTROL_EXCEPTION, "%s", err.message);
    return 0;
}

/* A call's course */

static void advance(struct running_call *running, int step);

static void enlist(struct running_call *running, struct running_call **list)
{
    running->list = list;
    DL_APPEND(*list, running);
}

static void unlist(struct running_call *running)
{
    if (running->list != NULL)
        DL_DELETE(*running->list, running);
    running->list = NULL;
}

static void stop_asking(struct running_call *running)
{
    if (running->is_asking)
        service_forget(running->call.service, &running->caller);
    running->is_asking = false;
}

void gateway_cancel(struct hadoop_call *call)
{
    struct running_call *running = running_of(call);

    stop_asking(running);
    unlist(running);
    if (call->release != NULL)
        call->release(call);
    running->gateway->call_count--;
    running->gateway->held_bytes -= running->held_bytes;
    arena_free(&call->arena);
    free(running);
}

/* The step after an error that is the node's and not the request's; else what the row makes of it.
 */
static int take_error(struct running_call *running, const Pb__Error *error)
{
    struct hadoop_call *call = &running->call;
    struct bytes words = from_pb(error->message);

    switch ((enum cairn_code)error->code) {
    case CAIRN_NOT_ACTIVE:
    case CAIRN_NOT_FORMATTED:
        running->awaits_active = !running->has_had_page && awaits_election(call);
        if (running->awaits_active)
            return HADOOP_WAIT;
        return throw_standby(call, words);
    case CAIRN_OUTCOME_UNKNOWN:
        /* This makes the client ask another node, which is safe only if it can run twice or that
         * node can tell that it has run. */
        if (call->method->is_at_most_once && !running->errand.id.is_set)
            return throw_words(call, IO_EXCEPTION, words);
        return throw_words(call, STANDBY_EXCEPTION, words);
    case CAIRN_UNAVAILABLE:
        if (is_at_observer(call))
            return throw_words(call, OBSERVER_RETRY_ON_ACTIVE_EXCEPTION, words);
        if (error->retry_after_ms == 0 || running->has_had_page ||
            now_ms(call) >= call->started_ms + OVERLOAD_PATIENCE_MS)
            return throw_words(call, RETRIABLE_EXCEPTION, words);
        running->ask_again_ms = now_ms(call) + error->retry_after_ms;
        return HADOOP_WAIT;
    default:
        break;
    }
    int step =
        (call->method->refuse != NULL ? call->method->refuse : hadoop_throw_error)(call, error);
    call->replies++;
    return step;
}

static int take_reply(struct running_call *running, const Pb__Reply *reply, bool is_last)
{
    struct hadoop_call *call = &running->call;

    call->is_last_page = is_last;
    if (reply->result_case == PB__REPLY__RESULT_ERROR)
        return take_error(running, reply->error);
    TRY(long_file_follow(call, &running->request, reply));
    int step = call->method->answer != NULL ? call->method->answer(call, reply) : HADOOP_ANSWERED;
    call->replies++;
    CHECK(step != HADOOP_NEXT_PAGE || !is_last);
    running->has_had_page = step == HADOOP_NEXT_PAGE;
    if (step == HADOOP_ANSWERED && call->active_may_know_more && is_at_observer(call))
        return hadoop_throw(call, OBSERVER_RETRY_ON_ACTIVE_EXCEPTION,
                            "%s has not heard of a replica of each block yet",
                            call->node->host->name);
    return step;
}

static void tell(struct running_call *running)
{
    if (!running->is_told)
        running->errand.done(&running->call, running->errand.context);
    running->is_told = true;
}

/* A response borrows from the reply, so it cannot wait for `deliver`. */
static void show(struct caller *caller, const Pb__Reply *reply)
{
    struct running_call *running = CONTAINER_OF(caller, struct running_call, caller);

    running->step = take_reply(running, reply, true);
    if (running->step == HADOOP_ANSWERED)
        tell(running);
}

static void deliver(struct caller *caller, struct bytes replies)
{
    struct running_call *running = CONTAINER_OF(caller, struct running_call, caller);
    struct gateway *gateway = running->gateway;
    struct reader reader = reader_of(replies);
    struct arena arena = {0};
    int step = running->step;

    while (step == HADOOP_NEXT_PAGE && reader.rest.size > 0) {
        const Pb__Reply *reply =
            message_unpack(&pb__reply__descriptor, take_message_field(&reader), &arena);
        CHECK(reply != NULL);
        step = take_reply(running, reply, caller->unanswered == 0 && reader.rest.size == 0);
    }
    if (step != HADOOP_NEXT_PAGE) {
        stop_asking(running);
        gateway->has_asked_late |= step == HADOOP_ASK;
        advance(running, step);
    }
    arena_free(&arena);
}

static int ask(struct running_call *running)
{
    struct hadoop_call *call = &running->call;
    const struct hadoop_origin *origin = &call->origin;
    struct submission *submission = submission_create();
    Pb__Batch *batch = hadoop_new(call, &pb__batch__descriptor);
    struct cairn_error err;

    batch->requests = ARENA_NEW(&call->arena, Pb__Request *);
    batch->requests[batch->n_requests++] = &running->request;
    batch->user =
        call->acts_as_superuser ? string_to_pb(node_superuser(call->node)) : to_pb(origin->user);
    batch->standby = is_at_observer(call);
    submission->batch = batch;
    submission->bytes = call->arena.used;
    if (call->method->is_at_most_once)
        submission->call_id = running->errand.id;

    running->caller = (struct caller){.deliver = deliver,
                                      .show = show,
                                      .packer = call->packer,
                                      .is_one_call = true,
                                      .is_from_hadoop = true};
    running->step = HADOOP_NEXT_PAGE;
    caller_introduce(&running->caller,
                     origin->proxy != NULL && !call->acts_as_superuser ? origin->proxy : "",
                     origin->address);
    running->is_asking = service_submit(call->service, &running->caller, submission, &err) == 0;
    return running->is_asking ? HADOOP_ASK : hadoop_throw(call, IO_EXCEPTION, "%s", err.message);
}

static void advance(struct running_call *running, int step)
{
    if (step == HADOOP_ASK)
        step = ask(running);
    if (step == HADOOP_WAIT)
        enlist(running, &running->gateway->waiting);
    if (step == HADOOP_AGAIN)
        enlist(running, &running->gateway->working);
    if (step == HADOOP_ANSWERED || step == HADOOP_THROWN) {
        tell(running);
        gateway_cancel(&running->call);
    }
}

static void resume(struct running_call *running)
{
    struct hadoop_call *call = &running->call;
    int step = HADOOP_ASK;

    unlist(running);
    if (running->ask_again_ms == 0 && !running->awaits_active)
        step = call->method->begin(call);
    else if (running->awaits_active ? awaits_election(call) : now_ms(call) < running->ask_again_ms)
        step = HADOOP_WAIT;
    if (step == HADOOP_ASK) {
        running->ask_again_ms = 0;
        running->awaits_active = false;
        running->gateway->has_asked_late = true;
    }
    advance(running, step);
}

struct hadoop_call *gateway_new_call(struct gateway *gateway, const struct hadoop_method *method,
                                     const struct hadoop_origin *origin)
{
    struct running_call *running = must_calloc(1, sizeof *running);
    struct hadoop_call *call = &running->call;

    running->gateway = gateway;
    gateway->call_count++;
    call->method = method;
    call->node = gateway->node;
    call->service = gateway->service;
    call->config = gateway->node->config;
    call->origin = *origin;
    call->started_ms = now_ms(call);
    call->response = hadoop_new(call, method->response);
    return call;
}

void gateway_start(struct hadoop_call *call, const struct hadoop_errand *errand)
{
    struct running_call *running = running_of(call);

    running->errand = *errand;
    /* A failed install leaves no store for a row to look at. */
    advance(running, host_has_fault(call->node->host) ? hadoop_require_active(call)
                                                      : call->method->begin(call));
}

bool gateway_step(struct gateway *gateway)
{
    struct running_call *running;
    size_t count;

    if (host_has_fault(gateway->node->host))
        return false;
    DL_COUNT(gateway->waiting, running, count);
    for (; count > 0; count--)
        resume(gateway->waiting);
    if (gateway->working != NULL)
        resume(gateway->working);
    bool has_more = gateway->has_asked_late || gateway->working != NULL;
    gateway->has_asked_late = false;
    return has_more;
}

/* The methods */

const struct hadoop_method *gateway_find(const struct gateway *gateway,
                                         enum hadoop_protocol protocol, struct bytes name)
{
    struct listed_method *listed = NULL;

    if (name.size > 0)
        HASH_FIND(hh, gateway->methods[protocol], name.data, name.size, listed);
    return listed != NULL ? listed->method : NULL;
}

static void list_methods(struct gateway *gateway, const struct hadoop_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct listed_method *listed = ARENA_NEW(&gateway->arena, struct listed_method);
        struct bytes name = bytes_of_string(table->methods[i].name);

        CHECK(gateway_find(gateway, table->protocol, name) == NULL);
        listed->method = &table->methods[i];
        HASH_ADD_KEYPTR(hh, gateway->methods[table->protocol], name.data, name.size, listed);
    }
}

struct gateway *gateway_create(struct node *node, struct service *service)
{
    struct gateway *gateway = must_calloc(1, sizeof *gateway);

    gateway->node = node;
    gateway->service = service;
    for (const struct hadoop_table *const *table = hadoop_tables; *table != NULL; table++)
        list_methods(gateway, *table);
    return gateway;
}

void gateway_destroy(struct gateway *gateway)
{
    CHECK(gateway->call_count == 0);
    for (size_t i = 0; i < HADOOP_PROTOCOL_COUNT; i++)
        HASH_CLEAR(hh, gateway->methods[i]);
    arena_free(&gateway->arena);
    free(gateway);
}
