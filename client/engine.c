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

/* A router, with what does its I/O. */
struct lane {
    unsigned routes; /* Those that it serves. */
    struct router *router;
    struct link link;
    struct unary_set probes;
};

struct engine {
    struct rpc_loop *loop;
    struct pool pool;
    struct lane lanes[2]; /* To the active, and perhaps to the nearest node. */
    size_t lane_count;
    struct unary_set node_calls;

    struct arena replies; /* Since the last wait began. */
    struct call *finished;

    uint64_t now_ms; /* Of the last advance. */
    uint64_t step_at_ms;
    unsigned eager_routes;

    uint64_t sent_at_ns; /* Of the last batch. */
    bool answers_are_quick;
};

/* A probe's id is its node. */
static void on_probe_answer(void *context, const struct unary_answer *answer)
{
    router_on_probe(context, answer->id, &answer->outcome, answer->round_trip_us);
}

static void start_probes(struct lane *lane, node_set nodes, uint64_t now_ms)
{
    for (; nodes != 0; nodes &= nodes - 1) {
        struct request probe = {.id = (uint64_t)__builtin_ctz(nodes),
                                .operation = PB__REQUEST__OPERATION_STATUS};

        unary_send(&lane->probes, router_addresses(lane->router)->items[probe.id].text,
                   &(struct batch){.requests = &probe, .count = 1}, STATUS_TIMEOUT_MS, now_ms,
                   lane->router);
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

static struct unary_set unary_set_of(struct engine *engine, const struct settings *settings,
                                     unary_answer_fn *on_answer)
{
    return (struct unary_set){.pool = &engine->pool,
                              .arena = &engine->replies,
                              .settings = settings,
                              .on_answer = on_answer};
}

static void add_lane(struct engine *engine, const struct settings *settings, unsigned routes)
{
    struct lane *lane = &engine->lanes[engine->lane_count++];

    lane->routes = routes;
    lane->router = router_create(&(struct router_options){
        .endpoints = &settings->endpoints,
        .seed = clock_now_ns(),
        .unordered = settings->unary,
        .reads_nearest = routes == ROUTE_BIT(ROUTE_READ),
        .preferred = settings->read_from,
    });
    link_init(&lane->link, settings, lane->router, &engine->pool, &engine->replies);
    lane->probes = unary_set_of(engine, settings, on_probe_answer);
}

struct engine *engine_create(const struct settings *settings)
{
    struct engine *engine = must_calloc(1, sizeof *engine);

    engine->loop = rpc_loop_create();
    pool_init(&engine->pool, engine->loop, &settings->pool, settings->tls);
    if (settings->read_nearest) {
        add_lane(engine, settings, ROUTE_BIT(ROUTE_WRITE));
        add_lane(engine, settings, ROUTE_BIT(ROUTE_READ));
    } else {
        add_lane(engine, settings, ROUTE_BIT(ROUTE_WRITE) | ROUTE_BIT(ROUTE_READ));
    }
    engine->node_calls = unary_set_of(engine, settings, on_node_answer);
    engine->eager_routes = ROUTE_BIT(ROUTE_NODE);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    struct router *writer = engine->lanes[0].router;

    router_on_close(writer, clock_now_ms());
    while (!router_is_closed(writer)) {
        CHECK(engine_advance(engine, NULL) == NULL);
        engine_wait(engine, false);
    }

    CHECK(engine->node_calls.running == NULL && engine->node_calls.queued == NULL);
    for (size_t i = 0; i < engine->lane_count; i++) {
        unary_cancel_all(&engine->lanes[i].probes);
        link_free(&engine->lanes[i].link);
        router_destroy(engine->lanes[i].router);
    }
    pool_free(&engine->pool);
    rpc_loop_destroy(engine->loop);
    arena_free(&engine->replies);
    free(engine);
}

static void take_calls(struct engine *engine, struct call *calls)
{
    struct router *writer = engine->lanes[0].router;
    struct router *reader = engine->lanes[engine->lane_count - 1].router;
    struct call *call;
    struct call *next;

    DL_FOREACH_SAFE (calls, call, next) {
        if (call->outcome.code != CAIRN_OK)
            DL_APPEND(engine->finished, call);
        else if (call->route == ROUTE_NODE)
            start_node_call(engine, call);
        else
            router_on_call(call->route == ROUTE_READ ? reader : writer, call);
    }
}

static void step_lane(struct engine *engine, struct lane *lane, uint64_t now_ns)
{
    struct router_work work;

    unary_start_queued(&lane->probes, engine->now_ms);
    do {
        router_step(lane->router, engine->now_ms, &work);
        link_perform(&lane->link, &work, engine->now_ms);
        start_probes(lane, work.probes, engine->now_ms);
        DL_CONCAT(engine->finished, work.finished);
        if (work.finished != NULL)
            engine->answers_are_quick = now_ns - engine->sent_at_ns < SPIN_NS;
        if (work.batch.count > 0)
            engine->sent_at_ns = now_ns;
    } while (work.batch.count > 0 && work.step_at_ms <= engine->now_ms);
    engine->step_at_ms = MIN(engine->step_at_ms, work.step_at_ms);
    if (work.eager)
        engine->eager_routes |= lane->routes;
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

    take_calls(engine, calls);
    engine->step_at_ms = UINT64_MAX;
    engine->eager_routes = ROUTE_BIT(ROUTE_NODE);
    for (size_t i = 0; i < engine->lane_count; i++)
        step_lane(engine, &engine->lanes[i], now_ns);
    unary_start_queued(&engine->node_calls, now_ms);

    struct call *finished = engine->finished;
    engine->finished = NULL;
    return finished;
}

unsigned engine_eager_routes(const struct engine *engine)
{
    return engine->eager_routes;
}

static bool waits_for_pool(const struct engine *engine)
{
    for (size_t i = 0; i < engine->lane_count; i++)
        if (link_is_queued(&engine->lanes[i].link) || engine->lanes[i].probes.queued != NULL)
            return true;
    return engine->node_calls.queued != NULL;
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

    if (waits_for_pool(engine))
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
    return router_addresses(engine->lanes[0].router);
}

void engine_get_statistics(const struct engine *engine, struct cairn_statistics *statistics)
{
    *statistics = (struct cairn_statistics){
        .calls = statistics->calls,
        .outstanding = statistics->outstanding,
        .failures = statistics->failures,
        .pool = engine->pool.statistics,
    };
    for (size_t i = 0; i < engine->lane_count; i++)
        router_add_statistics(engine->lanes[i].router, statistics);
}
