/* The router against a model of the cluster, under seeded random faults. Whatever happens, a write
 * runs at most once and in its turn, and its caller is told the truth. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "client/router.h"
#include "tests/support/test.h"

#define SEEDS 2000
#define WRITES 100
#define MAX_IN_TRANSIT 4096
#define TIMEOUT_MS 400

struct write {
    struct call call;
    bool finished;
    enum cairn_code code;
    unsigned runs;
};

/* A request on its way to a node. */
struct parcel {
    struct request request;
    unsigned link;
    uint64_t session;
    uint64_t acknowledged;
    size_t write;
};

struct world {
    uint64_t seed, random, now_ms;
    struct router *router;
    struct arena arena;
    struct write writes[WRITES];
    size_t submitted, finished;

    unsigned link; /* Counts them. What was sent on an earlier one can still arrive. */
    bool link_open;
    bool barred[MAX_IN_TRANSIT]; /* Links on which no more writes run. */
    struct parcel parcels[MAX_IN_TRANSIT];
    size_t parcel_count;
    Pb__Reply *replies[MAX_IN_TRANSIT];
    size_t reply_count;

    uint64_t session, last_sequence, acknowledged; /* The cluster knows one session at a time. */
    bool session_live;
    size_t next_in_turn;
};

#define assert_seeded(world, condition)                                  \
    do {                                                                 \
        if (!(condition))                                                \
            fail_msg("seed %" PRIu64 ": %s", (world)->seed, #condition); \
    } while (0)

static bool one_in(struct world *world, uint64_t odds)
{
    return random_below(&world->random, odds) == 0;
}

static void *new_message(struct world *world, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&world->arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

/* The cluster */

static Pb__Code run_write(struct world *world, const struct parcel *parcel)
{
    if (world->barred[parcel->link] || one_in(world, 60)) {
        world->barred[parcel->link] = true;
        return PB__CODE__NOT_ACTIVE;
    }
    if (!world->session_live || parcel->session != world->session)
        return PB__CODE__UNKNOWN_SESSION;
    world->acknowledged = MAX(world->acknowledged, parcel->acknowledged);
    if (parcel->request.sequence <= world->acknowledged)
        return PB__CODE__INVALID_ARGUMENT;
    if (parcel->request.sequence > world->last_sequence) {
        assert_seeded(world, parcel->write >= world->next_in_turn);
        world->next_in_turn = parcel->write + 1;
        world->last_sequence = parcel->request.sequence;
        world->writes[parcel->write].runs++;
    }
    world->barred[parcel->link] = one_in(world, 60);
    return world->barred[parcel->link] ? PB__CODE__OUTCOME_UNKNOWN : PB__CODE__OK;
}

static Pb__Reply *serve(struct world *world, const struct parcel *parcel)
{
    const struct method *method = method_of(parcel->request.operation);
    Pb__Reply *reply = new_message(world, &pb__reply__descriptor);
    Pb__Code code = PB__CODE__OK;

    reply->id = parcel->request.id;
    reply->result_case = method->result;
    *reply_body(reply) = new_message(world, method_result_type(method));
    if (method->operation == PB__REQUEST__OPERATION_STATUS) {
        reply->status->role = one_in(world, 3) ? PB__ROLE__STANDBY : PB__ROLE__ACTIVE;
    } else if (method->operation == PB__REQUEST__OPERATION_OPEN_SESSION) {
        world->session++;
        world->session_live = true;
        world->last_sequence = world->acknowledged = 0;
        reply->session->id =
            to_pb(arena_copy(&world->arena, bytes_of(&world->session, sizeof world->session)));
    } else {
        code = run_write(world, parcel);
    }
    if (code != PB__CODE__OK) {
        reply->result_case = PB__REPLY__RESULT_ERROR;
        reply->error = new_message(world, &pb__error__descriptor);
        reply->error->code = code;
    }
    return reply;
}

/* The network */

/* Each link keeps its order, but an old one may lag behind a new one. */
static void deliver_request(struct world *world)
{
    unsigned link = world->parcels[random_below(&world->random, world->parcel_count)].link;
    size_t first = 0;

    while (world->parcels[first].link != link)
        first++;
    Pb__Reply *reply = serve(world, &world->parcels[first]);
    memmove(&world->parcels[first], &world->parcels[first + 1],
            (--world->parcel_count - first) * sizeof world->parcels[0]);
    if (link == world->link && world->link_open)
        world->replies[world->reply_count++] = reply;
}

static void deliver_reply(struct world *world)
{
    Pb__Reply **chosen = &world->replies[random_below(&world->random, world->reply_count)];

    router_on_reply(world->router, *chosen);
    *chosen = world->replies[--world->reply_count];
}

static void send_batch(struct world *world, const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct parcel parcel = {batch->requests[i], world->link, 0, batch->acknowledged, 0};

        bytes_copy(&parcel.session, batch->session);
        bytes_copy(&parcel.write, parcel.request.body);
        assert_seeded(world, world->parcel_count < MAX_IN_TRANSIT && world->link < MAX_IN_TRANSIT);
        world->parcels[world->parcel_count++] = parcel;
    }
}

/* The client */

static void submit(struct world *world)
{
    size_t number = world->submitted++;
    struct call *call = &world->writes[number].call;

    call->operation = PB__REQUEST__OPERATION_CREATE;
    call->route = ROUTE_WRITE;
    call->deadline_ms = world->now_ms + TIMEOUT_MS;
    buffer_append(&call->body, bytes_of(&number, sizeof number));
    router_on_call(world->router, call);
}

static void step(struct world *world)
{
    struct router_work work;
    struct call *call;

    router_step(world->router, world->now_ms, &work);
    if (work.close_link) {
        world->link_open = false;
        world->reply_count = 0;
    }
    if (work.open_link != NULL) {
        world->link++;
        world->link_open = true;
    }
    send_batch(world, &work.batch);
    DL_FOREACH (work.finished, call) {
        struct write *write = CONTAINER_OF(call, struct write, call);
        assert_seeded(world, !write->finished);
        write->finished = true;
        write->code = call->outcome.code;
        world->finished++;
    }
}

static void cause_event(struct world *world)
{
    struct outcome broken = outcome_of_failure(CAIRN_UNAVAILABLE, "broken");

    if (world->submitted < WRITES && one_in(world, 4))
        submit(world);
    if (world->parcel_count > 0 && one_in(world, 2))
        deliver_request(world);
    if (world->reply_count > 0 && one_in(world, 2))
        deliver_reply(world);
    if (one_in(world, 150))
        router_on_link_broken(world->router, &broken);
    if (one_in(world, 300))
        router_on_link_aged(world->router);
    if (one_in(world, 400))
        world->session_live = false;
    world->now_ms += one_in(world, 300) ? TIMEOUT_MS : one_in(world, 2);
}

static void run_seed(uint64_t seed, size_t endings[])
{
    const struct endpoint_list endpoints = {{{"a:1"}, {"b:1"}, {"c:1"}}, .count = 3};
    struct world *world = must_calloc(1, sizeof *world);

    world->seed = world->random = seed;
    world->router = router_create(&(struct router_options){.endpoints = &endpoints, .seed = seed});
    while (world->finished < WRITES) {
        cause_event(world);
        step(world);
    }
    while (world->parcel_count > 0)
        deliver_request(world);

    for (struct write *write = world->writes; write < world->writes + WRITES; write++) {
        assert_seeded(world, (write->code == CAIRN_OK && write->runs == 1) ||
                                 (write->code == CAIRN_UNAVAILABLE && write->runs == 0) ||
                                 (write->code == CAIRN_OUTCOME_UNKNOWN && write->runs <= 1));
        endings[write->code]++;
        buffer_free(&write->call.body);
    }
    router_destroy(world->router);
    arena_free(&world->arena);
    free(world);
}

static void writes_run_once_in_order_and_outcomes_are_true(void **state)
{
    size_t endings[CAIRN_OUTCOME_UNKNOWN + 1] = {0};

    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        run_seed(seed, endings);
    assert_true(endings[CAIRN_OK] > SEEDS * WRITES / 2);
    assert_true(endings[CAIRN_UNAVAILABLE] > SEEDS && endings[CAIRN_OUTCOME_UNKNOWN] > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_run_once_in_order_and_outcomes_are_true),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
