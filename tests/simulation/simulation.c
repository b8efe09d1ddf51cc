#include "tests/simulation/simulation.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/simulation/ruin.h"
#include "tests/simulation/streams.h"
#include "tests/simulation/tails.h"

#define FOUNDERS 3

static struct simulation *open_with(struct trial *trial, int count, int founders,
                                    struct coverage *coverage)
{
    struct simulation *simulation = ARENA_NEW(&trial->arena, struct simulation);
    struct config *config = test_config(trial, count);

    *simulation = (struct simulation){
        .trial = trial, .coverage = coverage, .config = config, .count = count, .max_tick_ms = 6};
    simulation->changes_members = founders < count;
    config->node_count = (size_t)founders;
    config->segment_bytes = 8 * KIB;
    /* Giving memory back only to fault it in again would take a fifth of the time. */
    (void)mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    (void)mallopt(M_TRIM_THRESHOLD, 256 * MIB);
    /* What an earlier run has left, above all one that failed. */
    disk_unmount_all();
    ruin_no_more();
    tails_keep_short(false);
    trace_begin(trial, &simulation->now_ms, coverage);
    for (int i = 0; i < count; i++)
        machine_init(&simulation->machines[i], simulation, i);
    return simulation;
}

struct simulation *simulation_open(struct trial *trial, int count, struct coverage *coverage)
{
    return open_with(trial, count, count, coverage);
}

struct simulation *simulation_open_to_change(struct trial *trial, struct coverage *coverage)
{
    return open_with(trial, MAX_MACHINES, FOUNDERS, coverage);
}

/* Nodes write their paths into files, so those must be the same in every run. */
void simulation_mount_disks(struct simulation *simulation)
{
    struct trial *trial = simulation->trial;

    assert_ok(file_open(&simulation->former_directory, ".", FILE_READ, &trial->err), &trial->err);
    assert_int_equal(chdir(trial->directory), 0);
    FOR_EACH_MACHINE (simulation, machine) {
        struct node_config *node = &simulation->config->nodes[machine->index];

        snprintf(node->data_dir, sizeof node->data_dir, "%s", machine_name(machine));
        machine_mount_disk(machine);
    }
}

uint64_t simulation_close(struct simulation *simulation)
{
    FOR_EACH_MACHINE (simulation, machine) {
        machine_free(machine);
        network_drop_inbox(machine);
    }
    streams_free(simulation);
    ledger_free(&simulation->ledger);
    disk_unmount_all();
    if (file_is_open(&simulation->former_directory))
        assert_int_equal(fchdir(simulation->former_directory.fd), 0);
    file_close(&simulation->former_directory);
    simulation->coverage->simulated_ms += simulation->now_ms;
    trace_event("simulation", "ends with", "random state", simulation->trial->random_state, 0);
    return trace_end();
}

void simulation_tick(struct simulation *simulation)
{
    uint64_t passed_ms = 1 + roll(simulation->trial, simulation->max_tick_ms);

    simulation->now_ms += passed_ms;
    FOR_EACH_MACHINE (simulation, machine)
        machine_advance_clocks(machine, passed_ms);
    FOR_EACH_MACHINE (simulation, machine)
        machine_step(machine);
    simulation_active(simulation);
    if (simulation->on_tick != NULL)
        simulation->on_tick(simulation->context);
}

struct machine *simulation_active(struct simulation *simulation)
{
    struct machine *active = NULL;

    FOR_EACH_MACHINE (simulation, machine) {
        if (!machine_is_up(machine) || machine->is_at_work ||
            node_read_readiness(machine->server.node) != READY)
            continue;
        if (active != NULL)
            violation("%s and %s would both answer a read", machine_name(active),
                      machine_name(machine));
        checks_on_readiness(machine);
        active = machine;
    }
    return active;
}

struct machine *simulation_any(struct simulation *simulation)
{
    return &simulation->machines[roll(simulation->trial, (uint64_t)simulation->count)];
}
