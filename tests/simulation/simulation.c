#include "tests/simulation/simulation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#define MAX_TICK_MS 6
#define MAX_STRAGGLE_MS 2500

struct parcel {
    int from, to;
    bool is_from_controller;
    uint64_t due_ms;
    struct buffer packed;
    struct parcel *prev, *next;
};

/* The network */

static void post(struct machine *from, int to, bool is_from_controller,
                 const Peer__Message *message)
{
    struct simulation *simulation = from->simulation;
    const struct weather *weather = &simulation->weather;
    struct trial *trial = simulation->trial;

    if (simulation->now_ms < simulation->machines[to].deaf_until_ms[from->index] ||
        roll(trial, 100) < weather->loss_percent)
        return;
    do {
        struct parcel *parcel = must_malloc(sizeof *parcel);
        bool straggles = roll(trial, 100) < weather->straggler_percent;

        *parcel = (struct parcel){
            .from = from->index,
            .to = to,
            .is_from_controller = is_from_controller,
            .due_ms = simulation->now_ms +
                      roll(trial, straggles ? MAX_STRAGGLE_MS : weather->max_delay_ms + 1),
        };
        message_pack(&parcel->packed, &message->base);
        DL_APPEND(simulation->parcels, parcel);
    } while (roll(trial, 100) < weather->duplicate_percent);
}

static void send_from_server(struct host *host, int to, const Peer__Message *message)
{
    struct machine *machine = CONTAINER_OF(host, struct machine, server.host.host);

    if (to != machine->index)
        post(machine, to, false, message);
    else if (message->body_case == PEER__MESSAGE__BODY_REPORT)
        controller_on_report(&machine->controller, machine->server.host.now_ms,
                             message->incarnation, message->report->vacant);
}

static void hand_in(struct simulation *simulation, const struct parcel *parcel)
{
    struct node *node = simulation->machines[parcel->to].server.node;
    uint64_t synced_txid = editlog_synced_txid(node->storage.log);

    arena_reset(&simulation->arena);
    const Peer__Message *message = message_unpack(
        &peer__message__descriptor, buffer_bytes(&parcel->packed), &simulation->arena);
    if (parcel->is_from_controller)
        node_receive_from_controller(node, parcel->from, message);
    else
        node_receive(node, parcel->from, message);
    simulation->coverage->truncations += editlog_synced_txid(node->storage.log) < synced_txid;
}

static void drop_parcel(struct simulation *simulation, struct parcel *parcel)
{
    DL_DELETE(simulation->parcels, parcel);
    buffer_free(&parcel->packed);
    free(parcel);
}

static bool is_paused(const struct machine *machine)
{
    return machine->simulation->now_ms < machine->paused_until_ms;
}

/* What is sent to a paused node waits for it, as in a socket. */
static void deliver_parcels(struct simulation *simulation)
{
    struct parcel *parcel;
    struct parcel *next;

    DL_FOREACH_SAFE (simulation->parcels, parcel, next) {
        const struct machine *receiver = &simulation->machines[parcel->to];

        if (parcel->due_ms >= simulation->now_ms || is_paused(receiver))
            continue;
        if (machine_is_up(receiver))
            hand_in(simulation, parcel);
        drop_parcel(simulation, parcel);
    }
}

/* Machines */

static void start_controller(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;

    controller_init(&machine->controller, simulation->config->lease_ms,
                    random_next(&simulation->trial->random_state));
}

void machine_crash(struct machine *machine, bool spares_controller, uint64_t until_ms)
{
    uint64_t incarnation = machine->server.node->replica.setup.incarnation;

    test_node_crash(&machine->server);
    machine->down_until_ms = until_ms;
    machine->paused_until_ms = 0;
    if (spares_controller)
        controller_on_exit(&machine->controller, machine->server.host.now_ms, incarnation);
    else
        start_controller(machine);
}

static void step_controller(struct machine *machine)
{
    struct controller_orders orders =
        controller_step(&machine->controller, machine->server.host.now_ms);
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Release release = PEER__RELEASE__INIT;
    Peer__Empty campaign = PEER__EMPTY__INIT;

    if (orders.released_incarnation != 0) {
        release.incarnation = orders.released_incarnation;
        release.epoch = UINT64_MAX;
        message.body_case = PEER__MESSAGE__BODY_RELEASE;
        message.release = &release;
        for (int to = 0; to < machine->simulation->count; to++)
            post(machine, to, true, &message);
    }
    if (orders.campaign) {
        message.body_case = PEER__MESSAGE__BODY_CAMPAIGN;
        message.campaign = &campaign;
        post(machine, machine->index, true, &message);
    }
}

/* Jobs run after the turn, so a crash can come between a job and the news of it. */
static void step_server(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;
    struct test_host *host = &machine->server.host;
    const struct node *node = machine->server.node;

    test_host_collect(host);
    uint64_t flushed_txid = store_flushed(node->storage.store).position.txid;
    test_node_turn(&machine->server);
    /* With no job collected, only an image can have moved the store's file on. */
    simulation->coverage->installs +=
        store_flushed(node->storage.store).position.txid > flushed_txid;
    for (int lane = 0; lane < LANE_COUNT; lane++)
        if (simulation->now_ms >= machine->stalled_until_ms[lane] && !one_in(simulation->trial, 3))
            test_host_run(host, lane);
}

static void set_clocks(struct machine *machine)
{
    struct test_host *host = &machine->server.host;
    uint64_t was_ms = host->now_ms;

    host->now_ms =
        machine->clock_offset_ms + machine->simulation->now_ms * machine->clock_percent / 100;
    host->wall_ms += host->now_ms - was_ms;
}

/* What always holds */

struct machine *simulation_active(struct simulation *simulation)
{
    struct machine *active = NULL;

    for (int i = 0; i < simulation->count; i++) {
        struct machine *machine = &simulation->machines[i];

        if (!machine_is_up(machine) || node_read_readiness(machine->server.node) != READY)
            continue;
        if (active != NULL)
            fail_msg("n%d and n%d would both answer a read", active->index + 1, i + 1);
        active = machine;
    }
    return active;
}

static void check_digest(struct simulation *simulation, const struct node *node)
{
    uint64_t txid = node_readable_txid(node);
    uint64_t digest;

    assert_true(store_digest_at(node->storage.store, txid, &digest));
    while (simulation->digest_count <= txid) {
        simulation->digests = must_grow(simulation->digests, simulation->digest_count,
                                        &simulation->digest_capacity, sizeof digest);
        simulation->digests[simulation->digest_count++] = 0;
    }
    if (simulation->digests[txid] != 0 && simulation->digests[txid] != digest)
        fail_msg("%s has another digest at txid %" PRIu64, node->host->name, txid);
    simulation->digests[txid] = digest;
}

static void note_readmission(struct machine *machine)
{
    const struct replica *replica = &machine->server.node->replica;

    if (machine->is_rebuilding && replica_counts(replica, machine->index) &&
        outline_membership(&replica->outline)->txid <= replica->commit_txid) {
        machine->is_rebuilding = false;
        machine->simulation->coverage->readmissions++;
    }
}

/* The whole */

void simulation_tick(struct simulation *simulation)
{
    simulation->now_ms += 1 + roll(simulation->trial, MAX_TICK_MS);
    for (int i = 0; i < simulation->count; i++)
        set_clocks(&simulation->machines[i]);
    /* Turns come first, so that a node that resumes meets its clients before it hears any news. */
    for (int i = 0; i < simulation->count; i++) {
        struct machine *machine = &simulation->machines[i];

        if (machine_is_up(machine) && machine->doomed_ms != 0 &&
            simulation->now_ms >= machine->doomed_ms) {
            machine->doomed_ms = 0;
            machine_crash(machine, false, 0);
        }
        if (!machine_is_up(machine) && simulation->now_ms >= machine->down_until_ms)
            test_node_start(&machine->server);
        if (machine_is_up(machine) && !is_paused(machine)) {
            step_server(machine);
            check_digest(simulation, machine->server.node);
            note_readmission(machine);
        }
        step_controller(machine);
    }
    deliver_parcels(simulation);
    simulation_active(simulation);
}

struct machine *simulation_any(struct simulation *simulation)
{
    return &simulation->machines[roll(simulation->trial, (uint64_t)simulation->count)];
}

static void set_up_machine(struct simulation *simulation, int index)
{
    struct machine *machine = &simulation->machines[index];
    struct trial *trial = simulation->trial;

    machine->simulation = simulation;
    machine->index = index;
    machine->clock_offset_ms = 1000 + roll(trial, SESSION_IDLE_MS / 2);
    machine->clock_percent = 96 + roll(trial, 9);
    test_node_init(&machine->server, trial, simulation->config, index);
    machine->server.host.host.send = send_from_server;
    machine->server.limits = (struct store_limits){
        .overlay_bytes = 16 * KIB, .overlay_age_ms = 500, .flush_pages = 4 + roll(trial, 30)};
    start_controller(machine);
}

struct simulation *simulation_open(struct trial *trial, int count, struct coverage *coverage)
{
    struct simulation *simulation = ARENA_NEW(&trial->arena, struct simulation);

    *simulation = (struct simulation){
        .trial = trial, .coverage = coverage, .config = test_config(trial, count), .count = count};
    simulation->config->segment_bytes = 8 * KIB;
    simulation->config->checkpoint_log_bytes = 16 * KIB;
    simulation->config->checkpoint_period_ms = 200 + roll(trial, 3000);
    for (int i = 0; i < count; i++)
        set_up_machine(simulation, i);
    simulation_tick(simulation);
    return simulation;
}

void simulation_close(struct simulation *simulation)
{
    for (int i = 0; i < simulation->count; i++)
        if (machine_is_up(&simulation->machines[i]))
            test_node_crash(&simulation->machines[i].server);
    while (simulation->parcels != NULL)
        drop_parcel(simulation, simulation->parcels);
    arena_free(&simulation->arena);
    free(simulation->digests);
}
