#include "tests/simulation/machine.h"

#include <stdlib.h>

#include "server/failover/orders.h"
#include "tests/server/mock_datanodes.h"
#include "tests/simulation/simulation.h"
#include "tests/simulation/streams.h"

#define RESTART_MS 100

static struct machine *machine_of(struct host *host)
{
    return CONTAINER_OF(host, struct machine, server.host.host);
}

static bool has_come(const struct machine *machine, uint64_t time_ms)
{
    return machine->simulation->now_ms >= time_ms;
}

int machine_at(const struct roster *roster, int seat)
{
    return seat == NO_NODE ? NO_NODE : (int)strtol(roster_id(roster, seat) + 1, NULL, 10) - 1;
}

int machine_seat(const struct roster *roster, const struct machine *machine)
{
    return roster_find(roster, bytes_of_string(machine_name(machine)));
}

/* Dying */

static void start_controller(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;

    controller_init(&machine->controller, simulation->config->lease_ms,
                    random_next(&simulation->trial->random_state));
    roster_init(&machine->controller_roster, machine->server.options.config, machine->index);
}

static void stop_server(struct machine *machine, bool loses_power)
{
    streams_hang_up(machine, loses_power);
    if (machine->simulation->mocks != NULL)
        mocks_hang_up(machine->simulation->mocks, &machine->server);
    if (machine_is_up(machine)) {
        machine->simulation->coverage->lent_reads +=
            service_meter(machine->server.service)->lent_reads;
        test_node_crash(&machine->server);
    }
    if (machine->disk != NULL && disk_open_file(machine->disk) != NULL)
        violation("%s has left %s open", machine_name(machine), disk_open_file(machine->disk));
    host_clear_fault(&machine->server.host.host);
    machine->is_in_rescue = false;
    machine->paused_until_ms = 0;
}

static void cut_power(struct machine *machine, uint64_t until_ms)
{
    machine->simulation->coverage->power_cuts++;
    machine->dark_until_ms = until_ms;
    machine->unreachable_until_ms = MAX(machine->unreachable_until_ms, until_ms);
    start_controller(machine);
    if (machine->disk != NULL)
        disk_cut_power(machine->disk);
    checks_on_power_cut(machine->simulation);
}

static void die_later(struct machine *machine, struct crash crash)
{
    crash.cuts_power |= machine->is_dying && machine->death.cuts_power;
    machine->is_dying = true;
    machine->death = crash;
}

void machine_crash(struct machine *machine, bool spares_controller, uint64_t until_ms)
{
    uint64_t now_ms = machine->simulation->now_ms;

    if (machine->is_at_work) {
        die_later(machine, (struct crash){!spares_controller, until_ms - MIN(until_ms, now_ms)});
        return;
    }
    if (machine_is_up(machine) && spares_controller)
        controller_on_exit(&machine->controller, machine->server.host.now_ms,
                           machine->server.node->replica.setup.incarnation);
    stop_server(machine, !spares_controller);
    machine->down_until_ms = until_ms;
    if (!spares_controller)
        cut_power(machine, until_ms);
}

void machine_stop(struct machine *machine, uint64_t until_ms)
{
    if (!machine_is_up(machine))
        return;
    machine->server.node->is_stopping = true;
    machine->stop_by_ms = machine->simulation->now_ms + 2 * machine->simulation->config->lease_ms;
    machine->stopped_until_ms = until_ms;
}

static bool survives_step(void *context)
{
    struct machine *machine = context;
    struct coverage *coverage = machine->simulation->coverage;

    if (!machine->is_dying && machine->fuse.steps > 0 && --machine->fuse.steps == 0) {
        LOG_INFO("fault", "%s %s in mid-step", machine_name(machine),
                 machine->fuse.crash.cuts_power ? "loses power" : "is killed");
        coverage->crashes_in_jobs += machine->is_in_job;
        coverage->crashes_in_recovery += !machine_is_up(machine);
        coverage->crashes_in_format += machine->simulation->ledger.committed.txid == 0 &&
                                       machine_is_up(machine) &&
                                       machine->server.node->replica.promise.epoch > 0;
        die_later(machine, machine->fuse.crash);
    }
    return !machine->is_dying;
}

bool machine_may_send(struct machine *machine)
{
    return machine->fuse.counts_messages ? survives_step(machine) : !machine->is_dying;
}

/* The server's host */

static void take_report(struct machine *machine, const Peer__Message *message)
{
    if (machine->simulation->changes_members)
        orders_note_members(&machine->controller_roster, message->report);
    controller_on_report(&machine->controller, machine->server.host.now_ms, message->incarnation,
                         message->report->vacant);
}

static void send_from_server(struct host *host, int seat, const Peer__Message *message)
{
    struct machine *machine = machine_of(host);
    int to = machine_at(&machine->server.roster, seat);

    if (!machine_may_send(machine))
        return;
    checks_on_message(machine, to, message);
    if (to != machine->index)
        network_post(machine, to, false, message);
    else if (message->body_case == PEER__MESSAGE__BODY_REPORT &&
             has_come(machine, machine->controller_paused_until_ms))
        take_report(machine, message);
}

/* The rest of the world goes on from here, above the server's frames on the stack. */
static void pause_in_turn(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;

    LOG_INFO("fault", "%s is paused in mid-turn", machine_name(machine));
    simulation->coverage->pauses_in_turns++;
    machine->paused_until_ms = simulation->now_ms + machine->pause_ms;
    while (!has_come(machine, machine->paused_until_ms) && !machine->is_dying)
        simulation_tick(simulation);
}

static uint64_t read_clock(struct host *host)
{
    struct machine *machine = machine_of(host);
    uint64_t before_ms = machine->server.host.now_ms;

    if (!machine->is_at_work || machine->clock_reads_until_pause == 0 ||
        --machine->clock_reads_until_pause > 0)
        return before_ms;
    pause_in_turn(machine);
    return one_in(machine->simulation->trial, 2) ? before_ms : machine->server.host.now_ms;
}

void machine_advance_clocks(struct machine *machine, uint64_t passed_ms)
{
    struct test_host *host = &machine->server.host;
    uint64_t was_ms = host->now_ms;

    machine->clock_us += passed_ms * machine->clock_speed;
    host->now_ms = machine->clock_us / 1000;
    host->wall_ms += host->now_ms - was_ms;
}

/* The server's life */

static bool is_running(const struct machine *machine)
{
    return machine_is_up(machine) && !machine->is_dying &&
           !host_has_fault(&machine->server.host.host);
}

/* As a link's Hello does. */
static int seat_sender(struct machine *machine, int from)
{
    const struct machine *sender = &machine->simulation->machines[from];
    Peer__Seat seat = roster_describe(&sender->server.roster, from);

    return roster_enlist(&machine->server.roster, &seat, SOURCE_ITSELF);
}

static void receive(struct machine *machine)
{
    struct node *node = machine->server.node;
    const Peer__Message *message;
    bool is_from_controller;
    int from;

    while (is_running(machine) &&
           (message = network_take(machine, &from, &is_from_controller)) != NULL) {
        uint64_t synced_txid = editlog_synced_txid(node->storage.log);

        if (is_from_controller)
            node_receive_from_controller(node, seat_sender(machine, from), message);
        else
            node_receive(node, seat_sender(machine, from), message);
        machine->simulation->coverage->truncations +=
            editlog_synced_txid(node->storage.log) < synced_txid;
    }
}

static void take_turn(struct machine *machine)
{
    const struct storage *storage = &machine->server.node->storage;
    uint64_t install_count = storage->install_count;
    uint64_t start_txid = editlog_start_txid(storage->log);
    bool was_full = machine->server.node->space.is_full;

    streams_serve(machine);
    test_node_step(&machine->server);
    if (!is_running(machine))
        return;
    if (storage->install_count > install_count)
        checks_on_install(machine);
    else if (editlog_start_txid(storage->log) > start_txid && !was_full)
        checks_on_purge(machine);
}

/* Jobs run after the turn, so a crash can come between a job and the news of it. */
static void run_jobs(struct machine *machine)
{
    struct test_host *host = &machine->server.host;
    struct trial *trial = machine->simulation->trial;
    uint64_t first = roll(trial, LANE_COUNT);

    machine->is_in_job = true;
    for (uint64_t i = 0; i < LANE_COUNT && !machine->is_dying; i++) {
        enum lane lane = (first + i) % LANE_COUNT;

        if (host->queues[lane] != NULL && has_come(machine, machine->stalled_until_ms[lane]) &&
            roll(trial, 100) < machine->job_percent)
            test_host_run(host, lane);
    }
    machine->is_in_job = false;
}

/* A node that resumes may meet its clients before it hears any news. */
static void serve(struct machine *machine)
{
    if (one_in(machine->simulation->trial, 2))
        receive(machine);
    if (is_running(machine))
        take_turn(machine);
    receive(machine);
    if (is_running(machine))
        checks_on_turn(machine);
    run_jobs(machine);
}

/* It has the founders' settings, and a section for each machine up to itself. */
static void read_own_config(struct machine *machine)
{
    if (machine->own_config == NULL)
        return;
    *machine->own_config = *machine->simulation->config;
    machine->own_config->node_count = (size_t)machine->index + 1;
}

static int start_server(struct machine *machine, struct cairn_error *err)
{
    struct test_node *server = &machine->server;

    read_own_config(machine);
    int rc = test_node_open(server, err);
    if (rc != CAIRN_DAMAGED || machine->is_dying)
        return rc;
    checks_on_rescue(machine, err);
    rescue_begin(&machine->rescue, &server->host.host, &server->options, err);
    machine->is_in_rescue = machine->is_rebuilding = true;
    return 0;
}

static int step_rescue(struct machine *machine, struct cairn_error *err)
{
    bool is_from_controller;
    bool is_done;
    int from;

    streams_serve(machine);
    for (const Peer__Message *message;
         (message = network_take(machine, &from, &is_from_controller)) != NULL;)
        rescue_receive(&machine->rescue, seat_sender(machine, from), message);
    TRY(rescue_step(&machine->rescue, &is_done, err));
    if (!is_done)
        return 0;
    machine->is_in_rescue = false;
    machine->simulation->coverage->rescues++;
    return test_node_open(&machine->server, err);
}

/* As server_run does. Sets `can_mend` if the server would start itself again. */
static int run_server(struct machine *machine, bool *can_mend, struct cairn_error *err)
{
    struct test_node *server = &machine->server;

    if (!machine_is_up(machine) && !machine->is_in_rescue)
        TRY(start_server(machine, err));
    if (machine->is_in_rescue)
        TRY(step_rescue(machine, err));
    if (is_running(machine))
        serve(machine);
    if (machine->is_dying || host_check(&server->host.host, err) == 0)
        return 0;
    *can_mend = node_give_up(server->node);
    (void)service_step(server->service);
    return (int)err->code;
}

static void step_server(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;
    struct cairn_error err;
    bool can_mend = false;

    machine->is_at_work = true;
    int rc = run_server(machine, &can_mend, &err);
    machine->is_at_work = false;

    if (machine->is_dying) {
        machine_crash(machine, !machine->death.cuts_power,
                      simulation->now_ms + machine->death.down_ms);
        machine->is_dying = false;
    } else if (can_mend) {
        LOG_ERROR(machine_name(machine), "%s; starting again to repair it", err.message);
        checks_on_exit(machine, &err);
        stop_server(machine, false);
    } else if (rc != 0) {
        LOG_ERROR(machine_name(machine), "exits: %s", err.message);
        checks_on_exit(machine, &err);
        machine->refusal = err;
        machine_crash(machine, true, simulation->now_ms + RESTART_MS);
    } else if (machine_is_up(machine) && machine->server.node->is_stopping &&
               (!node_is_needed(machine->server.node) || has_come(machine, machine->stop_by_ms))) {
        machine_crash(machine, true, machine->stopped_until_ms);
    }
}

static void stay_down(struct machine *machine)
{
    bool is_from_controller;
    int from;

    while (network_take(machine, &from, &is_from_controller) != NULL)
        continue;
    streams_serve(machine);
}

static void send_from_controller(void *context, int seat, const Peer__Message *message)
{
    struct machine *machine = context;

    network_post(machine, machine_at(&machine->controller_roster, seat), true, message);
}

static void step_controller(struct machine *machine)
{
    if (has_come(machine, machine->dark_until_ms) &&
        has_come(machine, machine->controller_paused_until_ms))
        orders_send(controller_step(&machine->controller, machine->server.host.now_ms),
                    &machine->controller_roster, machine, send_from_controller);
}

void machine_step(struct machine *machine)
{
    if (machine->doomed_ms != 0 && has_come(machine, machine->doomed_ms)) {
        LOG_INFO("fault", "%s meets its doom", machine_name(machine));
        machine->doomed_ms = 0;
        machine_crash(machine, false, 0);
    }
    if (machine->disk != NULL && has_come(machine, machine->full_until_ms))
        machine->disk->capacity = DISK_UNLIMITED;
    /* A test that starts a server itself has brought the power back. */
    if (machine_is_up(machine) || has_come(machine, machine->down_until_ms))
        machine->dark_until_ms = 0;

    if (!machine_is_up(machine) && !machine->is_at_work &&
        !has_come(machine, machine->down_until_ms))
        stay_down(machine);
    else if (!machine->is_at_work && has_come(machine, machine->paused_until_ms))
        step_server(machine);
    step_controller(machine);
}

/* Setting up */

void machine_init(struct machine *machine, struct simulation *simulation, int index)
{
    struct trial *trial = simulation->trial;
    struct test_node *server = &machine->server;

    *machine = (struct machine){.simulation = simulation, .index = index, .job_percent = 67};
    if ((size_t)index >= simulation->config->node_count)
        machine->own_config = ARENA_NEW(&trial->arena, struct config);
    read_own_config(machine);
    test_node_init(server, trial,
                   machine->own_config != NULL ? machine->own_config : simulation->config, index);
    server->host.host.send = send_from_server;
    server->host.host.now_ms = read_clock;
    server->host.now_ms += roll(trial, 100000);
    server->limits = (struct store_limits){
        .overlay_bytes = 16 * KIB, .overlay_age_ms = 500, .flush_pages = 4 + roll(trial, 30)};
    server->reader_count = roll(trial, 3);
    machine->clock_us = server->host.now_ms * 1000;
    machine->clock_speed = SLOWEST_CLOCK + roll(trial, FASTEST_CLOCK - SLOWEST_CLOCK + 1);
    start_controller(machine);
}

void machine_mount_disk(struct machine *machine)
{
    struct simulation *simulation = machine->simulation;

    machine->disk = disk_mount(simulation->trial, simulation->coverage, machine_name(machine),
                               simulation->config->nodes[machine->index].data_dir);
    machine->disk->may_change = survives_step;
    machine->disk->context = machine;
}

void machine_free(struct machine *machine)
{
    stop_server(machine, false);
    arena_free(&machine->arena);
}
