/* The client's threads.
 *
 * Any thread puts calls in the inbox. One thread at a time, the driver, runs the engine and
 * delivers outcomes. While an asynchronous call is outstanding that is the client's own thread.
 * Otherwise it is one of the blocked callers, so that a lone caller never changes threads. */
#include "client/client.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/signal_mask.h"
#include "client/engine.h"
#include "client/wire.h"

/* A larger request's buffer is not kept for the next call. */
#define SPARE_BODY_BYTES KIB

/* A blocked caller, on its own stack. */
struct waiter {
    struct waiter *prev, *next;
    pthread_cond_t turn; /* Its calls have ended, or it should drive. */
    size_t outstanding;
};

struct job {
    struct call call;
    struct receiver receiver;
    struct waiter *waiter; /* NULL if it is asynchronous. */
};

struct cairn {
    struct settings settings;

    /* The driver's. */
    struct engine *engine;
    struct arena results; /* What a callback is given. */

    pthread_mutex_t lock; /* For all below. */
    struct call *inbox;
    struct call *spares;
    unsigned inbox_routes; /* Those of its calls. */

    bool driven;
    bool driver_asleep; /* And nobody has woken it yet. */
    unsigned eager_routes;
    struct waiter *waiters;

    size_t async_calls;
    size_t async_bytes;
    pthread_cond_t room;
    pthread_cond_t drained;

    bool has_thread;
    bool stopping;
    pthread_t thread;
    pthread_cond_t thread_turn;

    /* Copies of the engine's, for other threads. */
    struct endpoint_list addresses;
    struct cairn_statistics statistics;
};

static struct job *job_of(struct call *call)
{
    return CONTAINER_OF(call, struct job, call);
}

static bool in_callback(const struct cairn *client)
{
    return client->has_thread && pthread_equal(client->thread, pthread_self());
}

/* Delivering, without the lock */

/* Fills `result` and returns true, or fills `err`. */
static bool read_outcome(struct call *call, void *result, struct arena *arena,
                         struct cairn_error *err)
{
    struct outcome *outcome = &call->outcome;

    if (outcome->code == CAIRN_OK) {
        if (job_of(call)->receiver.type->convert(outcome->result, result, arena))
            return true;
        *outcome = outcome_of_failure(CAIRN_IO, "the node " MALFORMED_REPLY);
    }
    (void)wire_copy_failure(err, outcome);
    return false;
}

static void deliver(struct cairn *client, struct call *call)
{
    const struct receiver *to = &job_of(call)->receiver;

    if (to->done == NULL) {
        to->err->code = CAIRN_OK;
        to->err->message[0] = '\0';
        to->err->step = 0;
        to->err->reason = CAIRN_NO_REASON;
        if (to->server != NULL)
            *to->server = call->server;
        (void)read_outcome(call, to->result, to->arena, to->err);
        return;
    }
    struct cairn_error err;
    void *result = arena_alloc(&client->results, to->type->size);
    if (read_outcome(call, result, &client->results, &err))
        to->type->call_back(to->done, to->context, NULL, result);
    else
        to->type->call_back(to->done, to->context, &err, NULL);
    arena_reset(&client->results);
}

/* Driving. All of this is called with the lock held. */

static void retire(struct cairn *client, struct call *call)
{
    struct waiter *waiter = job_of(call)->waiter;

    client->statistics.outstanding--;
    client->statistics.failures += call->outcome.code != CAIRN_OK;
    if (waiter == NULL) {
        client->async_calls--;
        client->async_bytes -= call->body.size;
    } else if (--waiter->outstanding == 0) {
        DL_DELETE(client->waiters, waiter);
        pthread_cond_signal(&waiter->turn);
    }
    free(call->address);
    if (call->body.capacity > SPARE_BODY_BYTES)
        buffer_free(&call->body);
    LL_PREPEND(client->spares, call);
}

static bool has_room(const struct cairn *client)
{
    return client->async_calls < CAIRN_MAX_OUTSTANDING_CALLS &&
           client->async_bytes < CAIRN_MAX_OUTSTANDING_BYTES;
}

static void publish(struct cairn *client)
{
    const struct endpoint_list *addresses = engine_addresses(client->engine);

    if (addresses->version != client->addresses.version)
        client->addresses = *addresses;
    engine_get_statistics(client->engine, &client->statistics);
    client->eager_routes = engine_eager_routes(client->engine);
}

static bool inbox_is_due(const struct cairn *client)
{
    return (client->inbox_routes & client->eager_routes) != 0;
}

/* Returns false if no call finished. */
static bool advance(struct cairn *client)
{
    struct call *calls = client->inbox;
    struct call *call;
    struct call *next;

    client->inbox = NULL;
    client->inbox_routes = 0;
    pthread_mutex_unlock(&client->lock);
    calls = engine_advance(client->engine, calls);
    DL_FOREACH (calls, call)
        deliver(client, call);
    pthread_mutex_lock(&client->lock);

    publish(client);
    DL_FOREACH_SAFE (calls, call, next)
        retire(client, call);
    if (calls != NULL && has_room(client))
        pthread_cond_broadcast(&client->room);
    return calls != NULL;
}

static void sleep_in_engine(struct cairn *client)
{
    bool lone_caller = client->async_calls == 0 && client->statistics.outstanding == 1;

    client->driver_asleep = true;
    pthread_mutex_unlock(&client->lock);
    engine_wait(client->engine, lone_caller);
    pthread_mutex_lock(&client->lock);
    client->driver_asleep = false;
}

/* Is there work for this thread to drive? `waiter` is NULL on the client's own. */
static bool should_drive(const struct cairn *client, const struct waiter *waiter)
{
    return waiter == NULL ? client->async_calls > 0
                          : client->async_calls == 0 && waiter->outstanding > 0;
}

static void drive(struct cairn *client, const struct waiter *waiter)
{
    client->driven = true;
    while (should_drive(client, waiter))
        if (!advance(client) && !inbox_is_due(client))
            sleep_in_engine(client);
    client->driven = false;

    if (client->async_calls > 0)
        pthread_cond_signal(&client->thread_turn);
    else if (client->waiters != NULL)
        pthread_cond_signal(&client->waiters->turn);
}

static void *run_thread(void *argument)
{
    struct cairn *client = argument;

    pthread_mutex_lock(&client->lock);
    while (!client->stopping) {
        if (client->driven || !should_drive(client, NULL)) {
            pthread_cond_wait(&client->thread_turn, &client->lock);
            continue;
        }
        drive(client, NULL);
        pthread_cond_broadcast(&client->drained);
    }
    pthread_mutex_unlock(&client->lock);
    return NULL;
}

static void start_thread(struct cairn *client)
{
    sigset_t before = signal_mask_all();

    CHECK(pthread_create(&client->thread, NULL, run_thread, client) == 0);
    signal_mask_restore(&before);
    (void)pthread_setname_np(client->thread, "libcairn");
    client->has_thread = true;
}

/* Starting calls */

static struct call *take_spare(struct cairn *client)
{
    struct call *call = client->spares;

    if (call == NULL) {
        struct job *job = must_calloc(1, sizeof *job);
        return &job->call;
    }
    client->spares = call->next;
    return call;
}

static void address_to_node(struct call *call, const struct task *task)
{
    struct endpoint checked;
    struct cairn_error ignored;

    call->address = must_strdup(task->address != NULL ? task->address : "");
    call->timeout_ms = task->timeout_ms;
    if (endpoint_parse(&checked, bytes_of_string(call->address), &ignored) != CAIRN_OK)
        call->outcome =
            outcome_of_failure(CAIRN_INVALID_ARGUMENT, "the node's address is not HOST:PORT");
}

/* The clock is read under the lock, so that deadlines rise through the inbox. */
static struct call *enqueue(struct cairn *client, const struct task *task, struct waiter *waiter)
{
    struct call *call = take_spare(client);

    *call = (struct call){
        .operation = task->operation,
        .route = task->route,
        .body = {.data = call->body.data, .capacity = call->body.capacity},
        .deadline_ms = clock_now_ms() + client->settings.timeout_ms,
    };
    job_of(call)->receiver = task->receiver;
    job_of(call)->waiter = waiter;
    message_pack(&call->body, task->body);
    if (task->route == ROUTE_NODE)
        address_to_node(call, task);
    if (call->body.size > REQUEST_MAX_BYTES)
        call->outcome = outcome_of_failure(CAIRN_LIMIT_EXCEEDED, REQUEST_TOO_LARGE);

    DL_APPEND(client->inbox, call);
    /* A call that has already failed waits for no router. */
    client->inbox_routes |= ROUTE_BIT(call->outcome.code == CAIRN_OK ? task->route : ROUTE_NODE);
    client->statistics.calls++;
    client->statistics.outstanding++;
    return call;
}

/* Returns true if the caller must call engine_wake. */
static bool claim_wake(struct cairn *client)
{
    if (!client->driver_asleep || !inbox_is_due(client))
        return false;
    client->driver_asleep = false;
    return true;
}

void client_start(struct cairn *client, const struct task *task)
{
    pthread_mutex_lock(&client->lock);
    if (!client->has_thread)
        start_thread(client);
    while (!has_room(client) && !in_callback(client))
        pthread_cond_wait(&client->room, &client->lock);

    client->async_bytes += enqueue(client, task, NULL)->body.size;
    if (client->async_calls++ == 0)
        pthread_cond_signal(&client->thread_turn);
    bool wake = claim_wake(client);
    pthread_mutex_unlock(&client->lock);
    if (wake)
        engine_wake(client->engine);
}

static int refuse_to_block(struct cairn_error *err)
{
    return error_set(err, CAIRN_WRONG_STATE, "a callback cannot make a blocking call");
}

static void run_and_wait(struct cairn *client, const struct task *tasks, size_t count)
{
    struct waiter waiter = {.turn = PTHREAD_COND_INITIALIZER, .outstanding = count};

    for (size_t i = 0; i < count; i++)
        enqueue(client, &tasks[i], &waiter);
    DL_APPEND(client->waiters, &waiter);
    if (claim_wake(client))
        engine_wake(client->engine);
    while (waiter.outstanding > 0) {
        if (!client->driven && should_drive(client, &waiter))
            drive(client, &waiter);
        else
            pthread_cond_wait(&waiter.turn, &client->lock);
    }
    pthread_cond_destroy(&waiter.turn);
}

void client_run(struct cairn *client, const struct task *tasks, size_t count)
{
    pthread_mutex_lock(&client->lock);
    if (in_callback(client))
        for (size_t i = 0; i < count; i++)
            (void)refuse_to_block(tasks[i].receiver.err);
    else
        run_and_wait(client, tasks, count);
    pthread_mutex_unlock(&client->lock);
}

int client_check_may_block(struct cairn *client, struct cairn_error *err)
{
    pthread_mutex_lock(&client->lock);
    int rc = in_callback(client) ? refuse_to_block(err) : CAIRN_OK;
    pthread_mutex_unlock(&client->lock);
    return rc;
}

/* The client as a whole */

int cairn_open(const struct cairn_options *options, struct cairn **client, struct cairn_error *err)
{
    struct cairn *opened = must_malloc(sizeof *opened);

    *opened = (struct cairn){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .room = PTHREAD_COND_INITIALIZER,
        .drained = PTHREAD_COND_INITIALIZER,
        .thread_turn = PTHREAD_COND_INITIALIZER,
    };
    *client = NULL;
    if (settings_resolve(&opened->settings, options != NULL ? options : &(struct cairn_options){0},
                         err) != CAIRN_OK) {
        free(opened);
        return (int)err->code;
    }
    opened->engine = engine_create(&opened->settings);
    opened->eager_routes = engine_eager_routes(opened->engine);
    opened->addresses = opened->settings.endpoints;
    *client = opened;
    return CAIRN_OK;
}

void cairn_drain(struct cairn *client)
{
    pthread_mutex_lock(&client->lock);
    CHECK(!in_callback(client));
    while (client->async_calls > 0)
        pthread_cond_wait(&client->drained, &client->lock);
    pthread_mutex_unlock(&client->lock);
}

static void stop_thread(struct cairn *client)
{
    pthread_mutex_lock(&client->lock);
    client->stopping = true;
    pthread_cond_signal(&client->thread_turn);
    pthread_mutex_unlock(&client->lock);
    CHECK(pthread_join(client->thread, NULL) == 0);
}

void cairn_close(struct cairn *client)
{
    struct call *call;
    struct call *next;

    if (client == NULL)
        return;
    cairn_drain(client);
    if (client->has_thread)
        stop_thread(client);
    engine_destroy(client->engine);
    settings_free(&client->settings);
    LL_FOREACH_SAFE (client->spares, call, next) {
        buffer_free(&call->body);
        free(job_of(call));
    }
    arena_free(&client->results);
    pthread_cond_destroy(&client->thread_turn);
    pthread_cond_destroy(&client->drained);
    pthread_cond_destroy(&client->room);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

void cairn_get_statistics(struct cairn *client, struct cairn_statistics *statistics)
{
    pthread_mutex_lock(&client->lock);
    *statistics = client->statistics;
    pthread_mutex_unlock(&client->lock);
}

void client_get_addresses(struct cairn *client, struct endpoint_list *addresses)
{
    pthread_mutex_lock(&client->lock);
    *addresses = client->addresses;
    pthread_mutex_unlock(&client->lock);
}

const struct settings *client_settings(const struct cairn *client)
{
    return &client->settings;
}

uint64_t client_timeout_ms(const struct cairn *client)
{
    return client->settings.timeout_ms;
}
