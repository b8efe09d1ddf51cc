/* What goes wrong in a simulation. Each fault ends by itself, at `until_ms`. */
#include <inttypes.h>

#include "base/logger.h"
#include "tests/simulation/simulation.h"
#include "tests/support/scratch.h"

static void kill_server(struct machine *victim, uint64_t until_ms)
{
    machine_crash(victim, true, until_ms);
}

static void lose_machine(struct machine *victim, uint64_t until_ms)
{
    machine_crash(victim, false, until_ms);
}

static void lose_every_machine(struct machine *victim, uint64_t until_ms)
{
    struct simulation *simulation = victim->simulation;

    for (int i = 0; i < simulation->count; i++)
        if (machine_is_up(&simulation->machines[i]))
            lose_machine(&simulation->machines[i], i == victim->index ? until_ms : 0);
}

/* Only ever a minority's, since the others must hold all that was acknowledged. */
static void wipe_disk(struct machine *victim, uint64_t until_ms)
{
    struct simulation *simulation = victim->simulation;
    int wiped = 1;

    kill_server(victim, until_ms);
    for (int i = 0; i < simulation->count; i++)
        wiped += simulation->machines[i].is_rebuilding && i != victim->index;
    if (wiped > simulation->count / 2)
        return;
    scratch_destroy(must_strdup(simulation->config->nodes[victim->index].data_dir));
    victim->is_rebuilding = true;
}

static void lose_store(struct machine *victim, uint64_t until_ms)
{
    struct trial *trial = victim->simulation->trial;

    kill_server(victim, until_ms);
    const char *path = trial_format(trial, "%s/store.mdb",
                                    victim->simulation->config->nodes[victim->index].data_dir);
    assert_ok(path_remove(path, &trial->err), &trial->err);
}

static void pause_server(struct machine *victim, uint64_t until_ms)
{
    victim->paused_until_ms = until_ms;
}

static void stall_lane(struct machine *victim, uint64_t until_ms)
{
    victim->stalled_until_ms[roll(victim->simulation->trial, LANE_COUNT)] = until_ms;
}

static void stall_log(struct machine *victim, uint64_t until_ms)
{
    victim->stalled_until_ms[LANE_LOG] = until_ms;
}

static void deafen(struct machine *victim, uint64_t until_ms)
{
    for (int i = 0; i < victim->simulation->count; i++)
        if (i != victim->index)
            victim->deaf_until_ms[i] = until_ms;
}

static void mute(struct machine *victim, uint64_t until_ms)
{
    for (int i = 0; i < victim->simulation->count; i++)
        if (i != victim->index)
            victim->simulation->machines[i].deaf_until_ms[victim->index] = until_ms;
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

/* It goes on in memory, and then loses all that it has not synced. */
static void doom(struct machine *victim, uint64_t at_ms)
{
    LOG_INFO("simulation", "it syncs no more, and is lost at %" PRIu64 " ms", at_ms);
    stall_log(victim, at_ms);
    victim->doomed_ms = at_ms;
}

static void change_weather(struct simulation *simulation)
{
    static const struct weather weathers[] = {
        {.max_delay_ms = 0},
        {.max_delay_ms = 10, .straggler_percent = 2},
        {.max_delay_ms = 10, .straggler_percent = 10, .duplicate_percent = 25},
        {.max_delay_ms = 20, .loss_percent = 5, .duplicate_percent = 5, .straggler_percent = 1},
        {.max_delay_ms = 60, .loss_percent = 25},
    };

    simulation->weather = PICK(simulation->trial, weathers);
}

void faults_inject(struct simulation *simulation)
{
    static const struct fault {
        const char *name;
        void (*strike)(struct machine *victim, uint64_t until_ms);
    } faults[] = {
        {"killed", kill_server},
        {"lost", lose_machine},
        {"wiped", wipe_disk},
        {"lost with all others", lose_every_machine},
        {"paused", pause_server},
        {"slow in one lane", stall_lane},
        {"slow to sync", stall_log},
        {"deaf", deafen},
        {"mute", mute},
        {"cut off from one", cut_one_link},
        {"partitioned", partition},
        {"without its store", lose_store},
    };
    static const uint64_t longest_ms[] = {20, 700, 1500, 4000};
    struct trial *trial = simulation->trial;
    const struct fault *fault = &PICK(trial, faults);
    uint64_t duration_ms = roll(trial, PICK(trial, longest_ms));
    struct machine *victim = simulation_active(simulation);

    if (victim == NULL || !one_in(trial, 3))
        victim = simulation_any(simulation);
    if (one_in(trial, 3))
        change_weather(simulation);
    if (!machine_is_up(victim))
        return;
    LOG_INFO("simulation", "at %" PRIu64 " ms n%d is %s for %" PRIu64 " ms", simulation->now_ms,
             victim->index + 1, fault->name, duration_ms);
    fault->strike(victim, simulation->now_ms + duration_ms);
    if (one_in(trial, 5))
        doom(victim, simulation->now_ms + duration_ms + roll(trial, 1500));
}

void faults_heal(struct simulation *simulation)
{
    LOG_INFO("simulation", "at %" PRIu64 " ms the faults end", simulation->now_ms);
    simulation->weather = (struct weather){0};
    for (int i = 0; i < simulation->count; i++) {
        struct machine *machine = &simulation->machines[i];

        machine->down_until_ms = machine->paused_until_ms = machine->doomed_ms = 0;
        memset(machine->stalled_until_ms, 0, sizeof machine->stalled_until_ms);
        memset(machine->deaf_until_ms, 0, sizeof machine->deaf_until_ms);
    }
}
