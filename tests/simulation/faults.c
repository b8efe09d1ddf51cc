#include "tests/simulation/faults.h"

#include <inttypes.h>

#include "tests/simulation/ruin.h"
#include "tests/simulation/streams.h"

/* Each fault ends by itself, at `until_ms`. */

static struct trial *trial_of(const struct machine *machine)
{
    return machine->simulation->trial;
}

static uint64_t time_until(const struct machine *machine, uint64_t until_ms)
{
    return until_ms - machine->simulation->now_ms;
}

/* Processes */

static void kill_server(struct machine *victim, uint64_t until_ms)
{
    machine_crash(victim, true, until_ms);
}

static void stop_server(struct machine *victim, uint64_t until_ms)
{
    machine_stop(victim, until_ms);
}

static void cut_power(struct machine *victim, uint64_t until_ms)
{
    machine_crash(victim, false, until_ms);
}

static void cut_all_power(struct machine *victim, uint64_t until_ms)
{
    FOR_EACH_MACHINE (victim->simulation, machine)
        cut_power(machine, machine == victim || one_in(trial_of(victim), 3) ? until_ms : 0);
}

static void light_fuse(struct machine *victim, uint64_t until_ms)
{
    struct trial *trial = trial_of(victim);

    victim->fuse.steps = 1 + roll(trial, one_in(trial, 2) ? 8 : 40);
    victim->fuse.counts_messages = one_in(trial, 4);
    victim->fuse.crash = (struct crash){one_in(trial, 2), time_until(victim, until_ms)};
}

static void crash_in_recovery(struct machine *victim, uint64_t until_ms)
{
    machine_crash(victim, one_in(trial_of(victim), 2), 0);
    light_fuse(victim, until_ms);
}

/* It goes on in memory, and then loses all that it has not synced. */
static void doom(struct machine *victim, uint64_t until_ms)
{
    victim->stalled_until_ms[LANE_LOG] = victim->doomed_ms = until_ms;
}

static void pause_server(struct machine *victim, uint64_t until_ms)
{
    victim->paused_until_ms = until_ms;
}

static void pause_in_turn(struct machine *victim, uint64_t until_ms)
{
    if (victim->is_at_work)
        return;
    victim->clock_reads_until_pause = 1 + roll(trial_of(victim), 20);
    victim->pause_ms = time_until(victim, until_ms);
}

static void pause_controller(struct machine *victim, uint64_t until_ms)
{
    victim->controller_paused_until_ms = until_ms;
}

/* Clocks */

static void skew_clocks(struct machine *victim, uint64_t until_ms)
{
    (void)until_ms;
    FOR_EACH_MACHINE (victim->simulation, machine)
        machine->clock_speed = machine == victim ? SLOWEST_CLOCK : FASTEST_CLOCK;
}

static void set_time_of_day(struct machine *victim, uint64_t until_ms)
{
    static const uint64_t longest_jumps_ms[] = {1000, 60000, 4 * SESSION_IDLE_MS};
    struct trial *trial = trial_of(victim);
    uint64_t longest_ms = PICK(trial, longest_jumps_ms);

    (void)until_ms;
    victim->simulation->has_clock_jumped |= longest_ms > SESSION_IDLE_MS / 100;
    victim->server.host.wall_ms += roll(trial, 2 * longest_ms) - longest_ms;
}

/* The network */

static void deafen(struct machine *victim, uint64_t until_ms)
{
    FOR_EACH_MACHINE (victim->simulation, other)
        if (other != victim)
            victim->deaf_until_ms[other->index] = until_ms;
}

static void mute(struct machine *victim, uint64_t until_ms)
{
    FOR_EACH_MACHINE (victim->simulation, other)
        if (other != victim)
            other->deaf_until_ms[victim->index] = until_ms;
}

static void cut_one_link(struct machine *victim, uint64_t until_ms)
{
    struct machine *other = simulation_any(victim->simulation);

    if (other != victim)
        victim->deaf_until_ms[other->index] = other->deaf_until_ms[victim->index] = until_ms;
}

/* Cuts off the victim and one other, which may be the victim again. */
static void partition(struct machine *victim, uint64_t until_ms)
{
    struct machine *companion = simulation_any(victim->simulation);

    deafen(victim, until_ms);
    mute(victim, until_ms);
    deafen(companion, until_ms);
    mute(companion, until_ms);
    victim->deaf_until_ms[companion->index] = companion->deaf_until_ms[victim->index] = 0;
}

/* It hears its clients, and so gathers writes that the others will overwrite. */
static void isolate_active(struct machine *victim, uint64_t until_ms)
{
    FOR_EACH_MACHINE (victim->simulation, machine) {
        if (machine_is_up(machine) && machine->server.node->replica.role == ROLE_ACTIVE) {
            mute(machine, until_ms + victim->simulation->config->lease_ms);
            deafen(machine, until_ms);
        }
    }
}

static void hide_from_clients(struct machine *victim, uint64_t until_ms)
{
    victim->unreachable_until_ms = until_ms;
}

static void break_streams(struct machine *victim, uint64_t until_ms)
{
    (void)until_ms;
    streams_break(victim);
}

static void change_weather(struct machine *victim, uint64_t until_ms)
{
    static const struct weather weathers[] = {
        {.max_delay_ms = 0},
        {.max_delay_ms = 0, .break_percent = 10},
        {.max_delay_ms = 10, .straggler_percent = 2, .break_percent = 2},
        {.max_delay_ms = 10, .straggler_percent = 10, .duplicate_percent = 25},
        {.max_delay_ms = 20, .loss_percent = 5, .duplicate_percent = 5, .straggler_percent = 1},
        {.max_delay_ms = 60, .loss_percent = 25, .break_percent = 5},
        {.max_delay_ms = 120},
    };

    (void)until_ms;
    victim->simulation->weather = PICK(trial_of(victim), weathers);
}

/* Disks */

static void stall_lane(struct machine *victim, uint64_t until_ms)
{
    uint64_t lane = roll(trial_of(victim), LANE_COUNT - 1);

    victim->stalled_until_ms[lane + (lane >= LANE_ACCOUNTS)] = until_ms;
}

static void stall_log(struct machine *victim, uint64_t until_ms)
{
    victim->stalled_until_ms[LANE_LOG] = until_ms;
}

static void fail_sync(struct machine *victim, uint64_t until_ms)
{
    (void)until_ms;
    victim->disk->syncs_until_failure = 1 + roll(trial_of(victim), 12);
}

static void miswrite_image(struct machine *victim, uint64_t until_ms)
{
    (void)until_ms;
    victim->disk->miswrites_next_image = true;
}

static void fill_disk(struct machine *victim, uint64_t until_ms)
{
    struct trial *trial = trial_of(victim);

    victim->full_until_ms = until_ms;
    victim->disk->capacity =
        disk_used_bytes(victim->disk) + DISK_PAGE_SIZE * (one_in(trial, 2) ? 0 : roll(trial, 12));
}

static void fill_all_disks(struct machine *victim, uint64_t until_ms)
{
    FOR_EACH_MACHINE (victim->simulation, machine)
        fill_disk(machine, until_ms);
}

static const struct fault {
    const char *name;
    void (*strike)(struct machine *victim, uint64_t until_ms);
    uint64_t weight; /* How likely it is to be switched on. */
} kinds[] = {
    {"is killed", kill_server, 3},
    {"loses power", cut_power, 3},
    {"loses power with all others", cut_all_power, 1},
    {"will crash in mid-step", light_fuse, 4},
    {"crashes, and will again in recovery", crash_in_recovery, 2},
    {"syncs no more, and will lose power", doom, 1},
    {"is paused", pause_server, 2},
    {"will be paused in mid-turn", pause_in_turn, 1},
    {"has its controller paused", pause_controller, 1},
    {"has the slowest clock", skew_clocks, 2},
    {"has its time of day set", set_time_of_day, 1},
    {"is deaf", deafen, 2},
    {"is mute", mute, 1},
    {"is cut off from one", cut_one_link, 2},
    {"is partitioned", partition, 2},
    {"sees the active isolated", isolate_active, 4},
    {"is hidden from clients", hide_from_clients, 1},
    {"has its streams broken", break_streams, 1},
    {"sees the weather change", change_weather, 2},
    {"is slow in one lane", stall_lane, 1},
    {"is slow to sync", stall_log, 1},
    {"will fail a sync", fail_sync, 2},
    {"will miswrite an image", miswrite_image, 2},
    {"has a full disk", fill_disk, 1},
    {"has a full disk, like all others", fill_all_disks, 1},
    {"may be wiped", ruin_disk, 4},
    {"may lose its store", ruin_store, 1},
    {"may find a bad row", ruin_row, 1},
    {"may have a segment damaged", ruin_segment, 3},
    {"may have an image damaged", ruin_image, 2},
    {"may have a twin file damaged", ruin_twin, 1},
    {"may diverge", ruin_digest, 1},
    {"is asked to stop", stop_server, 2},
};

static void strike(struct faults *faults, struct machine *victim)
{
    static const uint64_t longest_in_tenths_of_a_lease[] = {1, 10, 25, 25, 60};
    struct simulation *simulation = faults->simulation;
    struct trial *trial = simulation->trial;
    uint64_t longest_ms =
        PICK(trial, longest_in_tenths_of_a_lease) * simulation->config->lease_ms / 10;
    uint64_t duration_ms = roll(trial, one_in(trial, 50) ? 2 * STALL_MS : longest_ms);
    size_t kind;

    do
        kind = roll(trial, COUNT_OF(kinds));
    while ((faults->kinds >> kind & 1) == 0);
    LOG_INFO("fault", "%s %s (%" PRIu64 " ms)", machine_name(victim), kinds[kind].name,
             duration_ms);
    simulation->coverage->faults++;
    kinds[kind].strike(victim, simulation->now_ms + duration_ms);
}

void faults_init(struct faults *faults, struct simulation *simulation)
{
    static const uint64_t kind_percents[] = {3, 6, 12, 25, 100};
    static const uint64_t ambush_percents[] = {0, 10, 30, 60};
    struct trial *trial = simulation->trial;
    uint64_t kind_percent = PICK(trial, kind_percents);

    *faults = (struct faults){.simulation = simulation};
    faults->ambush_percent = PICK(trial, ambush_percents);
    faults->mean_interval_ms = simulation->config->lease_ms * (2 + roll(trial, 12)) / 10;
    faults->next_ms = roll(trial, 2 * faults->mean_interval_ms);
    while (faults->kinds == 0)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            faults->kinds |= (uint64_t)(roll(trial, 100) < kind_percent * kinds[kind].weight)
                             << kind;
    if (one_in(trial, 3))
        change_weather(simulation->machines, 0);
}

/* Most orders of events that matter are over in a few milliseconds. */
static bool starts_something(const struct machine *machine, struct sighting *last)
{
    const struct node *node = machine->server.node;
    struct sighting now = {0};

    if (node != NULL)
        now = (struct sighting){.is_up = true,
                                .is_fetching = node->transfer.phase != TRANSFER_IDLE,
                                .role = node->replica.role,
                                .epoch = node->replica.promise.epoch};
    bool is_new = last->is_up && now.is_up &&
                  (now.epoch > last->epoch || now.is_fetching > last->is_fetching ||
                   (now.role == ROLE_ACTIVE && last->role != ROLE_ACTIVE));
    *last = now;
    return is_new;
}

void faults_step(struct faults *faults)
{
    struct simulation *simulation = faults->simulation;
    struct trial *trial = simulation->trial;

    FOR_EACH_MACHINE (simulation, machine) {
        if (!starts_something(machine, &faults->sightings[machine->index]) ||
            roll(trial, 100) >= faults->ambush_percent)
            continue;
        /* The format comes only once, and would otherwise hardly ever be hit. */
        if (simulation->ledger.committed.txid == 0 && one_in(trial, 2))
            light_fuse(machine, simulation->now_ms + roll(trial, 100));
        else
            strike(faults, machine);
    }
    if (simulation->now_ms < faults->next_ms)
        return;
    faults->next_ms = simulation->now_ms + roll(trial, 2 * faults->mean_interval_ms);

    struct machine *victim = simulation_active(simulation);
    strike(faults, victim != NULL && one_in(trial, 3) ? victim : simulation_any(simulation));
}

void faults_heal(struct simulation *simulation)
{
    LOG_INFO("fault", "all faults end");
    simulation->weather = (struct weather){0};
    ruin_no_more();
    FOR_EACH_MACHINE (simulation, machine) {
        machine->down_until_ms = machine->paused_until_ms = machine->controller_paused_until_ms = 0;
        machine->unreachable_until_ms = machine->full_until_ms = machine->doomed_ms = 0;
        machine->stopped_until_ms = 0;
        memset(machine->stalled_until_ms, 0, sizeof machine->stalled_until_ms);
        memset(machine->deaf_until_ms, 0, sizeof machine->deaf_until_ms);
        machine->fuse.steps = machine->clock_reads_until_pause = 0;
        machine->disk->syncs_until_failure = 0;
        machine->disk->miswrites_next_image = false;
    }
}
