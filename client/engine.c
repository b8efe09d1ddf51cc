#include "client/engine.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "client/link.h"

/* How often calls that wait for a connection are looked at, if nothing else happens. */
#define QUEUE_LOOK_MS 10

/* Nobody watches the sockets between calls. After this long, look at them before sending. */
#define UNWATCHED_MS 10

/* Waking a sleeping core takes as long as a whole read on a nearby node. While answers come within
 * this time, a blocked caller stays awake for them. */
#define SPIN_NS 80000

struct engine {
    struct rpc_loop *loop;
    struct pool pool;
    struct router *router;
    struct link link;
    struct unary_set probes;
    struct unary_set node_calls;

    struct arena replies; /* Since the last wait began. */
    struct call *finished;

    uint64_t now_ms; /* Of the last advance. */
    uint64_t step_at_ms;
    bool eager;

    uint64_t sent_at_ns; /* Of the last batch. */
    bool answers_are_quick;
};

/* A probe's id is its node. */
static void on_probe_answer(void *context, const struct unary_answer *answer)
{
    struct engine *engine = context;

    router_on_probe(engine->router, answer->id, &answer->outcome);
}

static void start_probes(struct engine *engine, node_set nodes)
{
    for (; nodes != 0; nodes &= nodes - 1) {
        struct request probe = {.id = (uint64_t)__builtin_ctz(nodes),
                                .operation = PB__REQUEST__OPERATION_STATUS};

        unary_send(&engine->probes, engine_addresses(engine)->items[probe.id].text,
                   &(struct batch){.requests = &probe, .count = 1}, STATUS_TIMEOUT_MS,
                   engine->now_ms, engine);
    }
}

struct node_call {
    struct engine *engine;
    struct call *call;
};

static void on_node_answer(void *context, const struct unary_answer *answer)
{
    struct node_call *pending = context;

    pending->call->outcome = answer->outcome;
    DL_APPEND(pending->engine->finished, pending->call);
    free(pending);
}

static void start_node_call(struct engine *engine, struct call *call)
{
    struct request request = {.operation = call->operation, .body = buffer_bytes(&call->body)};
    struct node_call *pending = must_malloc(sizeof *pending);

    *pending = (struct node_call){engine, call};
    unary_send(&engine->node_calls, call->address,
               &(struct batch){.requests = &request, .count = 1}, call->timeout_ms, engine->now_ms,
               pending);
}

struct engine *engine_create(const struct settings *settings)
{
    struct engine *engine = must_calloc(1, sizeof *engine);
    struct unary_set unary = {
        .pool = &engine->pool, .arena = &engine->replies, .settings = settings};

    engine->loop = rpc_loop_create();
    engine->router = router_create(&(struct router_options){
        .endpoints = &settings->endpoints, .seed = clock_now_ns(), .unordered = settings->unary});
    pool_init(&engine->pool, engine->loop, &settings->pool);
    link_init(&engine->link, settings, engine->router, &engine->pool, &engine->replies);
    engine->probes = engine->node_calls = unary;
    engine->probes.on_answer = on_probe_answer;
    engine->node_calls.on_answer = on_node_answer;
    return engine;
}

void engine_destroy(struct engine *engine)
{
    router_on_close(engine->router, clock_now_ms());
    while (!router_is_closed(engine->router)) {
        CHECK(engine_advance(engine, NULL) == NULL);
        engine_wait(engine, false);
    }

    CHECK(engine->node_calls.running == NULL && engine->node_calls.queued == NULL);
    unary_cancel_all(&engine->probes);
    link_free(&engine->link);
    pool_free(&engine->pool);
    rpc_loop_destroy(engine->loop);
    router_destroy(engine->router);
    arena_free(&engine->replies);
    free(engine);
}

static void take_calls(struct engine *engine, struct call *calls)
{
    struct call *call;
    struct call *next;

    DL_FOREACH_SAFE (calls, call, next) {
        if (call->outcome.code != CAIRN_OK)
            DL_APPEND(engine->finished, call);
        else if (call->route == ROUTE_NODE)
            start_node_call(engine, call);
        else
            router_on_call(engine->router, call);
    }
}

static void step_router(struct engine *engine, uint64_t now_ns)
{
    struct router_work work;

    do {
        router_step(engine->router, engine->now_ms, &work);
        link_perform(&engine->link, &work, engine->now_ms);
        start_probes(engine, work.probes);
        DL_CONCAT(engine->finished, work.finished);
        if (work.finished != NULL)
            engine->answers_are_quick = now_ns - engine->sent_at_ns < SPIN_NS;
        if (work.batch.count > 0)
            engine->sent_at_ns = now_ns;
    } while (work.batch.count > 0 && work.step_at_ms <= engine->now_ms);
    engine->step_at_ms = work.step_at_ms;
    engine->eager = work.eager;
}

struct call *engine_advance(struct engine *engine, struct call *calls)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t now_ms = now_ns / 1000000;

    /* A write that went into a connection that has died meanwhile would be in doubt. */
    if (now_ms - engine->now_ms >= UNWATCHED_MS && engine->pool.connections != NULL)
        while (rpc_loop_poll(engine->loop, 0))
            continue;
    if (now_ms != engine->now_ms)
        pool_expire(&engine->pool, now_ms);
    engine->now_ms = now_ms;

    unary_start_queued(&engine->probes, now_ms);
    take_calls(engine, calls);
    step_router(engine, now_ns);
    unary_start_queued(&engine->node_calls, now_ms);

    struct call *finished = engine->finished;
    engine->finished = NULL;
    return finished;
}

bool engine_is_eager(const struct engine *engine)
{
    return engine->eager;
}

/* Returns true if something happened. It yields, in case the node needs this very core. */
static bool spin(struct engine *engine)
{
    while (engine->answers_are_quick && clock_now_ns() - engine->sent_at_ns < SPIN_NS) {
        if (rpc_loop_poll(engine->loop, 0))
            return true;
        (void)sched_yield();
    }
    return false;
}

void engine_wait(struct engine *engine, bool may_spin)
{
    uint64_t wait_ms = engine->step_at_ms - MIN(engine->now_ms, engine->step_at_ms);

    if (link_is_queued(&engine->link) || engine->probes.queued != NULL ||
        engine->node_calls.queued != NULL)
        wait_ms = MIN(wait_ms, QUEUE_LOOK_MS);
    arena_reset(&engine->replies);
    if (!may_spin || !spin(engine))
        (void)rpc_loop_poll(engine->loop, wait_ms);
}

void engine_wake(struct engine *engine)
{
    rpc_loop_wake(engine->loop);
}

const struct endpoint_list *engine_addresses(const struct engine *engine)
{
    return router_addresses(engine->router);
}

void engine_get_statistics(const struct engine *engine, struct cairn_statistics *statistics)
{
    router_get_statistics(engine->router, statistics);
    statistics->pool = engine->pool.statistics;
}
