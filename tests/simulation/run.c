#include "tests/simulation/run.h"

#include <inttypes.h>

#include "server/datanodes/copies.h"
#include "tests/simulation/litter.h"
#include "tests/simulation/ruin.h"
#include "tests/simulation/tails.h"

/* After the last fault, a new write is acknowledged within the first, and within the second every
 * node has its vote, the whole log and no damage. Five seconds of the first are for a majority
 * that needs an image, whose transfer has just failed. */
#define SERVES_WITHIN_MS 8000
#define WHOLE_WITHIN_MS 20000
#define AFTER_BACKLOG_MS 2000
#define MAX_RELAPSES 5

#define MORE_LEASES_TO_CHANGE 8

/* Users and the operator */

static void add_user(struct run *run, uint64_t write_percent, bool reads_nearest)
{
    static const uint64_t timeouts_ms[] = {150, 700, 3000, 3000};
    struct trial *trial = run->trial;
    struct user_of_cluster *user = &run->users[run->user_count++];
    struct client_options options = {.name = trial_format(trial, "c%zu", run->user_count),
                                     .node_count = run->simulation->count,
                                     .reads_nearest = reads_nearest};

    options.timeout_ms = PICK(trial, timeouts_ms);
    options.preferred = (int)roll(trial, (uint64_t)options.node_count + 1) - 1;
    user->client = client_create(run->simulation, &run->history, &options);
    user->write_percent = write_percent;
    user->mean_pause_ms = 15 + roll(trial, 100);
    user->window = 1 + roll(trial, 12);
}

static void step_user(struct run *run, struct user_of_cluster *user)
{
    struct trial *trial = run->trial;
    uint64_t now_ms = run->simulation->now_ms;

    if (run->is_formatted && !run->is_quiet && now_ms >= user->next_ms) {
        user->next_ms = now_ms + roll(trial, 2 * user->mean_pause_ms);
        do {
            if (client_calls_left(user->client) == user->window)
                break;
            client_call(user->client,
                        roll(trial, 100) < user->write_percent ? history_begin_write(&run->history)
                                                               : history_begin_read(&run->history),
                        now_ms);
        } while (one_in(trial, 2));
    }
    client_step(user->client, now_ms);
}

static void command(struct run *run, const struct machine *machine, Pb__Request *request)
{
    LOG_INFO("operator", "asks %s for %s", machine_name(machine),
             method_of(request->operation_case)->path);
    run->operation = request->operation_case;
    errand_ask(&run->command, run->simulation, machine->index, request);
}

static void step_operator(struct run *run)
{
    struct simulation *simulation = run->simulation;
    struct trial *trial = run->trial;

    if (errand_poll(&run->command) && run->command.unanswered == 0)
        simulation->coverage->handovers += run->operation == PB__REQUEST__OPERATION_FAILOVER &&
                                           reply_code(*run->command.replies) == CAIRN_OK;
    run->is_formatted = simulation->ledger.committed.txid > 0;
    if (!run->is_formatted && run->command.stream == NULL)
        command(run, simulation->machines, REQUEST(trial, FORMAT));
    if (!run->is_formatted || !run->has_faults || simulation->now_ms < run->next_command_ms)
        return;
    run->next_command_ms = simulation->now_ms + roll(trial, 3000);

    const struct machine *active = simulation_active(simulation);
    if (active != NULL && one_in(trial, 2))
        command(run, active, REQUEST(trial, FAILOVER));
    else if (one_in(trial, 2))
        command(run, simulation_any(simulation), REQUEST(trial, CHECKPOINT));
}

static void on_tick(void *context)
{
    struct run *run = context;

    for (size_t i = 0; i < run->user_count; i++)
        step_user(run, &run->users[i]);
    step_operator(run);
    if (run->simulation->changes_members)
        reshaper_step(&run->reshaper, !run->has_faults);
    run->history.may_be_frozen = run->reshaper.has_frozen;
    if (run->followers != NULL && run->is_formatted)
        followers_step(run->followers, run->is_quiet);
    if (run->authors != NULL && run->is_formatted) {
        authors_step(run->authors, run->is_quiet);
        keeper_step(run->keeper, run->is_quiet);
    }
    if (run->has_faults)
        faults_step(&run->faults);
    run->history.may_lose_sessions = run->simulation->has_clock_jumped;
}

static struct run *begin_on(struct simulation *simulation)
{
    struct trial *trial = simulation->trial;
    struct run *run = ARENA_NEW(&trial->arena, struct run);

    *run = (struct run){.trial = trial,
                        .simulation = simulation,
                        .reshaper = {.simulation = simulation},
                        .history = {.trial = trial, .coverage = simulation->coverage}};
    simulation_mount_disks(simulation);
    simulation->on_tick = on_tick;
    simulation->context = run;
    add_user(run, 100, false);
    add_user(run, 50, false);
    add_user(run, 0, simulation->count > 1);
    return run;
}

struct run *run_begin(struct trial *trial, int node_count, struct coverage *coverage)
{
    return begin_on(simulation_open(trial, node_count, coverage));
}

void run_for(struct run *run, uint64_t duration_ms)
{
    for (uint64_t end_ms = run->simulation->now_ms + duration_ms; run->simulation->now_ms < end_ms;)
        simulation_tick(run->simulation);
}

/* Recovery */

/* Overlays are tiny here, so a backlog that a real node applies at once can take many seconds.
 * Returns true each time that one has come further with what was committed when the faults ended.
 */
static bool is_applying_backlog(struct run *run)
{
    bool has_come_further = false;

    FOR_EACH_MACHINE (run->simulation, machine) {
        const struct node *node = machine->server.node;
        uint64_t txid = machine_is_up(machine) ? node_applied_txid(node) : 0;
        uint64_t *before = &run->backlog_txids[machine->index];

        if (txid == 0)
            continue;
        has_come_further |=
            txid > *before && txid < MAX(run->healed_txid, node->replica.first_txid);
        /* A rebuild starts again, but one that does so for ever must not pass for headway. */
        *before = txid < *before && run->relapses++ < MAX_RELAPSES ? txid : MAX(txid, *before);
    }
    return has_come_further;
}

static void tick_before(struct run *run, uint64_t deadline_ms, const char *complaint)
{
    if (is_applying_backlog(run))
        run->backlog_until_ms = run->simulation->now_ms + AFTER_BACKLOG_MS;
    if (run->simulation->now_ms > MAX(deadline_ms, run->backlog_until_ms))
        violation("the faults have long ended, and %s", complaint);
    stalemate_break(run->simulation, &run->stalemate);
    simulation_tick(run->simulation);
}

static void await_new_write(struct run *run, uint64_t deadline_ms)
{
    struct simulation *simulation = run->simulation;
    const char *complaint = "no write succeeds";

    while (!run->is_formatted)
        tick_before(run, deadline_ms, "the cluster is not formatted");
    for (bool has_succeeded = false; !has_succeeded;) {
        struct deed *write = history_begin_write(&run->history);

        client_call(run->users->client, write, simulation->now_ms);
        while (!write->is_over)
            tick_before(run, deadline_ms, complaint);
        has_succeeded = write->code == CAIRN_OK;
    }
}

/* What is still amiss, or NULL. */
static const char *unrest(struct run *run)
{
    const struct machine *active = simulation_active(run->simulation);

    if (active == NULL || active->server.node->replica.successor != NO_NODE)
        return "no node is active";
    for (size_t i = 0; i < run->user_count; i++)
        if (client_calls_left(run->users[i].client) > 0)
            return "a call has not ended";
    if (streams_have_strays(run->simulation))
        return "a request is still on its way";
    if (reshaper_unrest(active) != NULL)
        return reshaper_unrest(active);
    FOR_EACH_MACHINE (run->simulation, machine) {
        if (!machine_is_up(machine) || machine->server.node->is_stopping)
            return "a node does not start";
        if (!reshaper_is_member(active, machine))
            continue;
        if (machine->is_rebuilding)
            return "a node has no vote";
        const struct node *node = machine->server.node;
        if (node_readable_txid(node) != active->server.node->replica.outline.last.txid)
            return "a node is behind";
        if (store_applied(node->storage.store).digest !=
            store_applied(active->server.node->storage.store).digest)
            return "the namespaces differ";
        if (!ruin_is_mended(machine))
            return "a node's files are not mended";
    }
    return NULL;
}

static void settle(struct run *run, uint64_t deadline_ms)
{
    for (const char *complaint; (complaint = unrest(run)) != NULL;)
        tick_before(run, deadline_ms, complaint);
}

static bool are_answers(Pb__Reply *const *replies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (reply_code(replies[i]) != CAIRN_OK && reply_code(replies[i]) != CAIRN_NOT_FOUND)
            return false;
    return true;
}

/* A message from the time of faults may yet depose the active, so it asks until one answers. */
static void check_history(struct run *run, uint64_t deadline_ms)
{
    const Pb__Batch *questions = history_last_questions(&run->history);
    struct errand errand = {0};

    do {
        settle(run, deadline_ms);
        errand_start(&errand, run->simulation, simulation_active(run->simulation)->index,
                     questions);
        while (!errand_poll(&errand))
            tick_before(run, deadline_ms, "reads are not answered");
    } while (errand.unanswered > 0 || !are_answers(errand.replies, questions->n_requests));
    history_check_last_answers(&run->history, errand.replies);
}

static void check_followers(struct run *run, uint64_t deadline_ms)
{
    for (const char *complaint; (complaint = followers_finish(run->followers)) != NULL;)
        tick_before(run, deadline_ms, complaint);
    run->followers = NULL;
}

static void check_authors(struct run *run, uint64_t deadline_ms)
{
    for (const char *complaint; (complaint = authors_finish(run->authors)) != NULL;)
        tick_before(run, deadline_ms, complaint);
    /* A copy whose command was lost is asked for again only after this long. */
    for (const char *complaint; (complaint = keeper_finish(run->keeper)) != NULL;)
        tick_before(run, deadline_ms + COPY_PATIENCE_MS, complaint);
    run->authors = NULL;
}

static void await_tidiness(struct run *run, uint64_t deadline_ms)
{
    const struct machine *active = simulation_active(run->simulation);

    FOR_EACH_MACHINE (run->simulation, machine)
        for (const char *name;
             reshaper_is_member(active, machine) && (name = litter_find(machine)) != NULL;)
            tick_before(run, deadline_ms,
                        trial_format(run->trial, "%s still keeps %s", machine_name(machine), name));
}

/* A majority must be enough to serve. */
static void keep_minority_down(struct run *run)
{
    struct simulation *simulation = run->simulation;

    FOR_EACH_MACHINE (simulation, machine)
        if (ruin_has_harmed(machine) || !run->is_formatted)
            return;
    for (uint64_t i = roll(run->trial, simulation->config->node_count / 2 + 1); i > 0; i--) {
        struct machine *machine = simulation_any(simulation);

        LOG_INFO("fault", "%s stays down", machine_name(machine));
        machine_crash(machine, one_in(run->trial, 2), UINT64_MAX);
    }
}

uint64_t run_finish(struct run *run)
{
    struct simulation *simulation = run->simulation;
    uint64_t healed_ms = simulation->now_ms;

    run->has_faults = false;
    run->is_quiet = true;
    faults_heal(simulation);
    run->healed_txid = simulation->ledger.committed.txid;
    keep_minority_down(run);
    await_new_write(run, healed_ms + SERVES_WITHIN_MS);
    faults_heal(simulation);
    settle(run, healed_ms + WHOLE_WITHIN_MS);
    if (one_in(run->trial, 3)) {
        LOG_INFO("fault", "all lose power one last time");
        FOR_EACH_MACHINE (simulation, machine)
            machine_crash(machine, false, 0);
    }
    if (run->followers != NULL)
        check_followers(run, simulation->now_ms + WHOLE_WITHIN_MS);
    if (run->authors != NULL)
        check_authors(run, simulation->now_ms + WHOLE_WITHIN_MS);
    check_history(run, simulation->now_ms + WHOLE_WITHIN_MS);
    settle(run, simulation->now_ms + WHOLE_WITHIN_MS);
    await_tidiness(run, simulation->now_ms + WHOLE_WITHIN_MS);
    simulation->coverage->spread_divergences += simulation->ledger.has_spread_divergence;
    for (size_t i = 0; i < run->user_count; i++)
        client_destroy(run->users[i].client);
    return simulation_close(simulation);
}

/* A random run */

static void choose_settings(struct run *run)
{
    static const uint64_t leases_ms[] = {240, 360, 600};
    static const uint64_t large_percents[] = {0, 3, 15};
    struct simulation *simulation = run->simulation;
    struct config *config = simulation->config;
    struct trial *trial = run->trial;

    config->lease_ms = PICK(trial, leases_ms);
    config->heartbeat_ms = config->lease_ms / (one_in(trial, 3) ? 4 : 6);
    config->segment_bytes = 4 * KIB << roll(trial, 4);
    config->checkpoint_log_bytes = 8 * KIB << roll(trial, 4);
    config->checkpoint_period_ms = 200 + roll(trial, one_in(trial, 2) ? 600 : 5000);
    config->scrub_period_ms = 1000 + roll(trial, 3000);
    config->undelete_window_ms = one_in(trial, 2) ? 500 : config->undelete_window_ms;
    simulation->max_tick_ms = config->lease_ms / (20 + roll(trial, 40));
    tails_keep_short(one_in(trial, 2));
    run->history.large_percent = PICK(trial, large_percents);
    FOR_EACH_MACHINE (simulation, machine) {
        machine->controller.lease_ms = config->lease_ms;
        machine->job_percent = 30 + roll(trial, 71);
        machine->server.limits.overlay_bytes = 8 * KIB << roll(trial, 4);
        machine->server.limits.overlay_age_ms = 200 + roll(trial, 1800);
    }
}

uint64_t run_random(struct trial *trial, struct coverage *coverage)
{
    static const int node_counts[] = {1, 3, 3, 3, 3, 5};
    bool has_authors = seed_has_authors(trial->seed);
    bool is_later = trial->seed >= FIRST_FOLLOWED_SEED;
    struct run *run = is_later && trial->seed % 3 == 0
                          ? begin_on(simulation_open_to_change(trial, coverage))
                          : run_begin(trial, has_authors ? 3 : PICK(trial, node_counts), coverage);
    const struct config *config = run->simulation->config;
    uint64_t leases = 4 + roll(trial, one_in(trial, 30) ? 80 : 12);

    choose_settings(run);
    if (one_in(trial, 3))
        add_user(run, 80, false);
    /* Steady writes would keep the logs from ever being level. */
    for (size_t i = 0, slowness = one_in(trial, 4) ? 12 : 1; i < run->user_count; i++)
        run->users[i].mean_pause_ms *= run->users[i].write_percent > 0 ? slowness : 1;
    LOG_INFO("simulation", "%zu nodes, a lease of %" PRIu64 " ms, faults for %" PRIu64 " leases",
             config->node_count, config->lease_ms, leases);
    if (run->simulation->changes_members) {
        reshaper_configure(&run->reshaper);
        leases += MORE_LEASES_TO_CHANGE;
    } else if (has_authors) {
        run->authors = authors_open(run->simulation);
        run->keeper = keeper_open(run->simulation);
    } else if (is_later) {
        run->followers = followers_open(run->simulation, &run->history);
    }
    faults_init(&run->faults, run->simulation);
    run->has_faults = true;
    run_for(run, leases * config->lease_ms);
    return run_finish(run);
}
