#include "tests/server/calm.h"

#include "tests/support/scratch.h"

static struct coverage *new_coverage(struct trial *trial)
{
    struct coverage *coverage = ARENA_NEW(&trial->arena, struct coverage);

    *coverage = (struct coverage){0};
    return coverage;
}

static struct simulation *format(struct simulation *simulation)
{
    struct trial *trial = simulation->trial;

    simulation->config->checkpoint_log_bytes = 1024 * MIB;
    simulation->config->checkpoint_period_ms = 100 * CALM_PATIENCE_MS;
    simulation_tick(simulation);
    calm_do(simulation->machines, REQUEST(trial, FORMAT));
    return simulation;
}

struct simulation *calm_open(struct trial *trial)
{
    return format(simulation_open(trial, 3, new_coverage(trial)));
}

struct simulation *calm_open_to_change(struct trial *trial)
{
    return format(simulation_open_to_change(trial, new_coverage(trial)));
}

void calm_idle(struct simulation *simulation, uint64_t duration_ms)
{
    for (uint64_t until_ms = simulation->now_ms + duration_ms; simulation->now_ms < until_ms;)
        simulation_tick(simulation);
}

Pb__Reply *calm_call(struct machine *machine, Pb__Request *request)
{
    struct trial *trial = machine->simulation->trial;
    struct connection connection;

    connection_open(&connection, &machine->server);
    assert_ok(connection_send(&connection, batch_of(trial, request)), &trial->err);
    calm_await(machine->simulation, connection.arrivals != NULL);
    Pb__Reply *reply = connection_take(&connection);
    connection_close(&connection);
    return reply;
}

Pb__Reply *calm_do(struct machine *machine, Pb__Request *request)
{
    Pb__Reply *reply = calm_call(machine, request);

    if (reply_code(reply) != CAIRN_OK)
        fail_msg("a request failed: %s",
                 text_of(machine->simulation->trial, reply->error->message));
    return reply;
}

void calm_fill(struct machine *active, const char *directory, size_t count)
{
    struct trial *trial = active->simulation->trial;

    for (size_t i = 0; i < count; i++)
        calm_do(active,
                create_request(trial, trial_format(trial, "%s/%zu", directory, i), PARENTS));
}

void calm_stop(struct machine *machine)
{
    machine_crash(machine, true, UINT64_MAX);
}

void calm_wipe(struct machine *machine)
{
    machine_crash(machine, true, 0);
    scratch_destroy(must_strdup(calm_path(machine, "")));
    machine->is_rebuilding = true;
}

const char *calm_path(const struct machine *machine, const char *name)
{
    const struct simulation *simulation = machine->simulation;

    return trial_format(simulation->trial, "%s/%s",
                        simulation->config->nodes[machine->index].data_dir, name);
}
