/* The controllers' decisions about the lock, against a model of etcd, a millisecond at a time. */
#include "server/failover/etcd_lock.h"

#include "tests/server/trial.h"

#define NODES 5
#define TURN_MS ((uint64_t)600)
#define TIMEOUT_MS 250
#define TRIP_MS ((uint64_t)10) /* The longest that a healthy etcd takes, there and back. */
#define SETTLING_MS 3000
#define STORM_MS 10000

enum weather {
    HEALTHY,
    SLOW, /* Some requests time out, and take effect all the same. */
    FULL,
    DOWN,
    HUNG,
    WEATHER_COUNT,
};

struct contender {
    struct etcd_lock lock;
    enum stance stance;
    uint64_t epoch;
    uint64_t frozen_until_ms;
    enum permit permit;
    uint64_t vacant_ms; /* For how long it has been, and has been awake. */

    struct lock_request request; /* On its way, unless the action is LOCK_WAIT. */
    uint64_t asked_ms, arrives_ms;
};

struct world {
    struct trial *trial;
    uint64_t now_ms;
    struct contender nodes[NODES];

    enum weather weather;
    struct sighting key;
    const struct contender *holder;
    int64_t revision;
    int64_t newest_lease, oldest_lease;
};

#define FOR_EACH_NODE(node, world) \
    for (struct contender * (node) = (world)->nodes; (node) < (world)->nodes + NODES; (node)++)

/* etcd */

static void delete_key(struct world *world)
{
    world->key = (struct sighting){0};
    world->holder = NULL;
}

static void revoke_leases(struct world *world)
{
    world->oldest_lease = world->newest_lease + 1;
    delete_key(world);
}

static void change_key(struct world *world, const struct contender *node)
{
    const struct lock_request *request = &node->request;

    if (request->revision != world->key.revision)
        return;
    if (request->action == LOCK_DELETE) {
        assert_ptr_equal(world->holder, node);
        delete_key(world);
    } else if (request->action == LOCK_WRITE && request->lease >= world->oldest_lease) {
        world->key = (struct sighting){++world->revision, request->lease, .claim = request->claim};
        world->holder = node;
    }
}

static void serve(struct world *world, struct contender *node)
{
    enum lock_action action = node->request.action;
    bool has_lease = node->request.lease >= world->oldest_lease;
    bool is_refused = world->weather >= DOWN ||
                      (world->weather == FULL && (action == LOCK_GRANT || action == LOCK_WRITE));

    if (!is_refused)
        change_key(world, node);
    world->key.names_this_node = world->holder == node;
    if (is_refused || node->arrives_ms >= node->asked_ms + TIMEOUT_MS)
        etcd_lock_on_failure(&node->lock, world->now_ms);
    else if (action == LOCK_GRANT)
        etcd_lock_on_lease(&node->lock, world->now_ms, ++world->newest_lease);
    else if (action == LOCK_RENEW || (action == LOCK_WRITE && !has_lease))
        etcd_lock_on_lease(&node->lock, world->now_ms, has_lease ? node->request.lease : 0);
    else
        etcd_lock_on_sighting(&node->lock, world->now_ms, world->key);
    node->request.action = LOCK_WAIT;
}

static uint64_t draw_delay_ms(struct world *world)
{
    if (world->weather == HUNG)
        return TIMEOUT_MS;
    uint64_t delay_ms = 1 + roll(world->trial, world->weather == SLOW ? TIMEOUT_MS + 50 : TRIP_MS);
    return MIN(delay_ms, TIMEOUT_MS);
}

/* Time */

static void step(struct world *world, struct contender *node)
{
    if (node->request.action != LOCK_WAIT && world->now_ms >= node->arrives_ms)
        serve(world, node);
    struct lock_orders orders =
        etcd_lock_step(&node->lock, world->now_ms, node->stance, node->epoch);

    if (orders.request.action != LOCK_WAIT) {
        assert_int_equal(node->request.action, LOCK_WAIT);
        node->request = orders.request;
        node->asked_ms = world->now_ms;
        node->arrives_ms = world->now_ms + draw_delay_ms(world);
    }
    node->permit = orders.permit;
    node->vacant_ms = node->stance == STANCE_VACANT ? node->vacant_ms + 1 : 0;
    if (node->stance != STANCE_VACANT)
        assert_int_equal(node->permit, PERMIT_NONE);
    if (node->vacant_ms >= 2 * TURN_MS)
        assert_int_not_equal(node->permit, PERMIT_NONE);
}

static void pass(struct world *world, uint64_t ms)
{
    for (uint64_t end_ms = world->now_ms + ms; world->now_ms < end_ms;) {
        world->now_ms++;
        FOR_EACH_NODE (node, world) {
            node->permit = PERMIT_NONE;
            if (world->now_ms >= node->frozen_until_ms)
                step(world, node);
        }
    }
}

static uint64_t ms_until_permitted(struct world *world, const struct contender *node)
{
    uint64_t start_ms = world->now_ms;

    do
        pass(world, 1);
    while (node->permit == PERMIT_NONE);
    return world->now_ms - start_ms;
}

/* All are in epoch 1, and none is active. */
static void begin(struct world *world, struct trial *trial)
{
    *world = (struct world){.trial = trial, .now_ms = 1, .oldest_lease = 1};
    FOR_EACH_NODE (node, world) {
        etcd_lock_init(&node->lock, TURN_MS, world->now_ms);
        node->epoch = 1;
    }
    pass(world, 1000 + roll(trial, 1000));
}

static struct contender *begin_with_active(struct world *world, struct trial *trial)
{
    begin(world, trial);
    world->nodes[0].stance = STANCE_ACTIVE;
    pass(world, 1000);
    assert_ptr_equal(world->holder, &world->nodes[0]);
    return &world->nodes[0];
}

/* Now and then changes a server's stance, to one below `stance_limit`, or freezes a controller. */
static void stir_nodes(struct world *world, enum stance stance_limit)
{
    struct trial *trial = world->trial;
    struct contender *node = &PICK(trial, world->nodes);

    if (one_in(trial, 200)) {
        node->stance = roll(trial, stance_limit);
        node->epoch += roll(trial, 2);
    }
    if (one_in(trial, 1000))
        node->frozen_until_ms = world->now_ms + roll(trial, 3 * TURN_MS);
}

/* Properties */

static void turns_never_overlap_while_etcd_keeps_the_key(struct trial *trial)
{
    struct world world;
    uint64_t turn_ms = 0;

    begin(&world, trial);
    for (int i = 0; i < STORM_MS; i++) {
        int turns = 0;

        if (one_in(trial, 2000))
            world.weather = one_in(trial, 2) ? HEALTHY : SLOW;
        stir_nodes(&world, STANCE_ACTIVE);
        pass(&world, 1);
        FOR_EACH_NODE (node, &world)
            turns += node->permit == PERMIT_TURN;
        assert_in_range(turns, 0, 1);
        turn_ms += turns;
    }
    assert_int_not_equal(turn_ms, 0);
}

static void the_lock_comes_to_rest_with_the_active_after_any_storm(struct trial *trial)
{
    struct world world;

    begin(&world, trial);
    for (int i = 0; i < STORM_MS; i++) {
        if (one_in(trial, 700))
            world.weather = roll(trial, WEATHER_COUNT);
        if (one_in(trial, 2000))
            (one_in(trial, 2) ? revoke_leases : delete_key)(&world);
        stir_nodes(&world, STANCE_ACTIVE + 1);
        pass(&world, 1);
    }
    /* Of the others, one may be cut off from it, and one not know that it has been deposed. */
    struct contender *active = &world.nodes[0];
    world.weather = HEALTHY;
    FOR_EACH_NODE (node, &world) {
        node->stance = STANCE_ASIDE;
        node->epoch = STORM_MS;
        node->frozen_until_ms = 0;
    }
    active->stance = STANCE_ACTIVE;
    world.nodes[1].stance = one_in(trial, 2) ? STANCE_VACANT : STANCE_ASIDE;
    world.nodes[2].stance = one_in(trial, 2) ? STANCE_ACTIVE : STANCE_ASIDE;
    world.nodes[2].epoch--;
    pass(&world, SETTLING_MS);

    int64_t revision = world.key.revision;
    pass(&world, SETTLING_MS);
    assert_ptr_equal(world.holder, active);
    assert_true(world.key.claim.is_active);
    assert_int_equal(world.key.claim.epoch, active->epoch);
    assert_int_equal(world.key.revision, revision);
}

static void a_lost_actives_lock_is_taken_in_a_few_trips(struct trial *trial)
{
    struct world world;
    struct contender *active = begin_with_active(&world, trial);
    struct contender *next = active + 1;

    if (one_in(trial, 2))
        active->frozen_until_ms = UINT64_MAX;
    else
        active->stance = STANCE_ASIDE;
    next->stance = STANCE_VACANT;
    assert_in_range(ms_until_permitted(&world, next), 1, 3 * TRIP_MS + 1);
    assert_int_equal(next->permit, PERMIT_TURN);
}

static void a_holder_that_cannot_win_keeps_the_lock_for_one_turn(struct trial *trial)
{
    struct world world;
    struct contender *loser = &world.nodes[0];
    struct contender *next = &world.nodes[1];

    begin(&world, trial);
    loser->stance = STANCE_VACANT;
    (void)ms_until_permitted(&world, loser);
    if (one_in(trial, 2))
        loser->frozen_until_ms = UINT64_MAX;
    next->stance = STANCE_VACANT;
    assert_in_range(ms_until_permitted(&world, next), TURN_MS - 3 * TRIP_MS,
                    TURN_MS + LOCK_POLL_MS + 4 * TRIP_MS);
    assert_int_equal(next->permit, PERMIT_TURN);
}

static void the_quorum_decides_as_soon_as_etcd_fails(struct trial *trial)
{
    struct world world;
    struct contender *next = begin_with_active(&world, trial) + 1;

    world.weather = FULL + roll(trial, WEATHER_COUNT - FULL);
    next->stance = STANCE_VACANT;
    assert_in_range(ms_until_permitted(&world, next), 1, TIMEOUT_MS + TRIP_MS + 1);
    for (int i = 0; i < SETTLING_MS; i++) {
        assert_int_equal(next->permit, PERMIT_ETCD_FAILS);
        pass(&world, 1);
    }
}

static void an_active_takes_back_a_lock_that_etcd_has_lost(struct trial *trial)
{
    struct world world;
    struct contender *active = begin_with_active(&world, trial);

    (one_in(trial, 2) ? revoke_leases : delete_key)(&world);
    pass(&world, LOCK_RENEW_MS + LOCK_POLL_MS + 6 * TRIP_MS);
    assert_ptr_equal(world.holder, active);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(turns_never_overlap_while_etcd_keeps_the_key, 50),
        PROPERTY(the_lock_comes_to_rest_with_the_active_after_any_storm, 50),
        PROPERTY(a_lost_actives_lock_is_taken_in_a_few_trips, 30),
        PROPERTY(a_holder_that_cannot_win_keeps_the_lock_for_one_turn, 30),
        PROPERTY(the_quorum_decides_as_soon_as_etcd_fails, 30),
        PROPERTY(an_active_takes_back_a_lock_that_etcd_has_lost, 30),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
