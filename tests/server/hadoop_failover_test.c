/* Hadoop's calls to a simulated cluster whose active changes. */
#include "blocks.pb-c.h"
#include "files.pb-c.h"
#include "ha.pb-c.h"
#include "server/hadoop/exceptions.h"
#include "tests/server/calm.h"
#include "tests/server/mock_datanodes.h"

#define RENAMES 40

static const Hadoop__Empty empty = HADOOP__EMPTY__INIT;

static struct hadoop_result *call(struct machine *machine, const char *user, const char *method,
                                  const void *request, const struct hadoop_errand *errand)
{
    struct hadoop_result *result = hadoop_send(&machine->server, user, method, request, errand);

    calm_await(machine->simulation, result->call == NULL);
    return result;
}

static struct simulation *open_settled(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    calm_do(simulation->machines, create_request(trial, "/0", 0));
    calm_idle(simulation, simulation->config->lease_ms);
    return simulation;
}

static Hadoop__RenameRequest rename_number(struct trial *trial, uint32_t number)
{
    Hadoop__RenameRequest request = HADOOP__RENAME_REQUEST__INIT;

    request.source = string_to_pb(trial_format(trial, "/%u", number));
    request.destination = string_to_pb(trial_format(trial, "/%u", number + 1));
    return request;
}

/* Its writes go out, and it never hears that they have arrived. */
static void deafen(struct machine *machine)
{
    const struct simulation *simulation = machine->simulation;

    for (int i = 0; i < simulation->count; i++)
        machine->deaf_until_ms[i] = simulation->now_ms + 3 * simulation->config->lease_ms;
}

/* As a client does it. Returns false if it has to ask another node. */
static bool try_rename(struct machine *machine, uint32_t number, size_t *repeats)
{
    struct simulation *simulation = machine->simulation;
    struct trial *trial = simulation->trial;
    Hadoop__RenameRequest request = rename_number(trial, number);
    struct hadoop_errand errand = {.id = {.is_set = true, .number = number}};
    bool is_active = simulation_active(simulation) == machine;
    bool had_run =
        is_active &&
        reply_code(calm_call(machine, stat_request(trial, text_of(trial, request.source)))) ==
            CAIRN_NOT_FOUND;

    if (is_active && one_in(trial, 10))
        deafen(machine);
    struct hadoop_result *result = hadoop_send(&machine->server, "", "rename", &request, &errand);
    bool dies = is_active && one_in(trial, 8);
    for (uint64_t ticks = roll(trial, 6); dies && ticks > 0; ticks--)
        simulation_tick(simulation);
    if (dies) {
        if (result->call != NULL)
            gateway_cancel(result->call);
        machine_crash(machine, true, simulation->now_ms + 100);
        return false;
    }
    calm_await(simulation, result->call == NULL);
    if (result->response == NULL) {
        assert_string_equal(result->exception, STANDBY_EXCEPTION);
        return false;
    }
    assert_true(((Hadoop__Verdict *)result->response)->result);
    *repeats += had_run;
    return true;
}

static void a_call_runs_once_across_failovers(struct trial *trial)
{
    static size_t repeats;
    struct simulation *simulation = open_settled(trial);
    struct machine *machine = simulation->machines;

    for (uint32_t number = 0; number < RENAMES;) {
        if (try_rename(machine, number, &repeats)) {
            number++;
            continue;
        }
        machine = &simulation->machines[(machine->index + 1) % simulation->count];
        calm_await(simulation, machine_is_up(machine));
    }
    calm_do(machine, stat_request(trial, trial_format(trial, "/%d", RENAMES)));
    assert_true(repeats > 0 || !trial->ends_full_run);
    simulation_close(simulation);
}

static void without_an_id_an_unknown_outcome_is_not_retried(struct trial *trial)
{
    struct simulation *simulation = open_settled(trial);
    Hadoop__RenameRequest request = rename_number(trial, 0);

    deafen(simulation->machines);
    const struct hadoop_result *result = call(simulation->machines, "", "rename", &request, NULL);
    assert_string_equal(result->exception, IO_EXCEPTION);
    assert_contains(result->message, "before the write was known to have committed");
    simulation_close(simulation);
}

static void a_call_waits_out_an_election(struct trial *trial)
{
    struct simulation *simulation = open_settled(trial);
    struct machine *machines = simulation->machines;
    Hadoop__PathRequest request = HADOOP__PATH_REQUEST__INIT;

    request.path = string_to_pb("/0");
    calm_stop(machines);
    calm_await(simulation, node_known_active(machines[1].server.node) == NO_NODE &&
                               node_known_active(machines[2].server.node) == NO_NODE);
    const struct hadoop_result *second =
        hadoop_send(&machines[1].server, "", "getFileInfo", &request, NULL);
    const struct hadoop_result *third = call(machines + 2, "", "getFileInfo", &request, NULL);
    calm_await(simulation, second->call == NULL);
    assert_int_equal((second->response != NULL) + (third->response != NULL), 1);
    simulation_close(simulation);
}

static int watch_all(struct hadoop_call *call)
{
    Pb__WatchRequest *watch = hadoop_prepare(call, PB__REQUEST__OPERATION_WATCH);

    watch->path = string_to_pb("/");
    watch->from = hadoop_new(call, &pb__feed_position__descriptor);
    return HADOOP_ASK;
}

static int want_more(struct hadoop_call *call, const Pb__Reply *reply)
{
    (void)call;
    (void)reply;
    return HADOOP_NEXT_PAGE;
}

static void note_exception(struct hadoop_call *call, void *exception)
{
    *(const char **)exception = call->exception;
}

/* To wait and ask again would give the row its first pages twice. */
static void a_call_that_has_had_a_page_does_not_wait_for_an_election(struct trial *trial)
{
    static const struct hadoop_method row = {"watch", .response = &hadoop__empty__descriptor,
                                             .begin = watch_all, .answer = want_more};
    struct simulation *simulation = open_settled(trial);
    struct machine *active = simulation->machines;
    const char *exception = NULL;
    struct hadoop_call *watch = gateway_new_call(active->server.gateway, &row,
                                                 &(struct hadoop_origin){.address = "127.0.0.1:1"});

    gateway_start(watch, &(struct hadoop_errand){.done = note_exception, .context = &exception});
    calm_await(simulation, watch->replies > 0);
    watch->started_ms = UINT32_MAX; /* So its patience never ends. */
    for (int leases = 0; exception == NULL && leases < 20; leases++) {
        deafen(active);
        calm_idle(simulation, simulation->config->lease_ms);
    }
    assert_non_null(exception);
    assert_string_equal(exception, STANDBY_EXCEPTION);
    simulation_close(simulation);
}

static void a_standby_serves_only_the_reads_that_accept_it(struct trial *trial)
{
    struct simulation *simulation = open_settled(trial);
    struct machine *standby = simulation->machines + 1;
    struct hadoop_errand errand = {.accepts_observer = true};
    Hadoop__PathRequest stat = HADOOP__PATH_REQUEST__INIT;
    Hadoop__RenameRequest rename = rename_number(trial, 0);
    const Hadoop__ServiceStateResponse *state =
        call(standby, "ann", "getHAServiceState", &empty, NULL)->response;

    assert_int_equal(state->state, HADOOP__SERVICE_STATE__OBSERVER);
    assert_string_equal(call(standby, "", "msync", &empty, &errand)->exception, STANDBY_EXCEPTION);
    assert_string_equal(call(standby, "", "rename", &rename, &errand)->exception,
                        STANDBY_EXCEPTION);

    standby->deaf_until_ms[0] = simulation->now_ms + simulation->config->heartbeat_ms;
    assert_non_null(call(simulation->machines, "", "rename", &rename, NULL)->response);
    stat.path = rename.destination;
    const Hadoop__StatusResponse *found =
        call(standby, "", "getFileInfo", &stat, &errand)->response;
    assert_non_null(found->status);
    assert_string_equal(call(standby, "", "getFileInfo", &stat, NULL)->exception,
                        STANDBY_EXCEPTION);
    simulation_close(simulation);
}

static void step_mocks(void *mocks)
{
    struct test_node *first = ((struct mocks *)mocks)->nodes[0];

    mocks_step(mocks, CONTAINER_OF(first, struct machine, server)->simulation->now_ms);
}

/* One block of one byte, at /file. */
static void write_file(struct machine *active, struct mock_datanode *datanode)
{
    Hadoop__CreateRequest create = HADOOP__CREATE_REQUEST__INIT;
    Hadoop__AddBlockRequest add = HADOOP__ADD_BLOCK_REQUEST__INIT;
    Hadoop__CompleteRequest complete = HADOOP__COMPLETE_REQUEST__INIT;

    create.path = add.path = complete.path = string_to_pb("/file");
    create.client = add.client = complete.client = string_to_pb("writer");
    create.masked = &(Hadoop__Permission)HADOOP__PERMISSION__INIT;
    create.flags = HADOOP__CREATE_REQUEST__FLAG__CREATE;
    create.replication = 1;
    create.block_size = MIB;
    assert_string_equal(call(active, "", "create", &create, NULL)->message, "");
    const Hadoop__BlockResponse *added = call(active, "", "addBlock", &add, NULL)->response;
    complete.last = added->block->block;
    complete.last->length = 1;
    mock_put(datanode, (struct mock_replica){complete.last->id, complete.last->stamp, .length = 1,
                                             .state = STATE_FINALIZED});
    calm_idle(active->simulation, 100);
    assert_true(
        ((Hadoop__Verdict *)call(active, "", "complete", &complete, NULL)->response)->result);
}

static void an_observer_that_lacks_a_location_says_so(struct trial *trial)
{
    struct simulation *simulation = open_settled(trial);
    struct machine *machines = simulation->machines;
    struct test_node *nodes[] = {&machines[0].server, &machines[1].server};
    struct hadoop_errand errand = {.accepts_observer = true};
    Hadoop__GetListingRequest list = HADOOP__GET_LISTING_REQUEST__INIT;

    mocks_configure(simulation->config);
    struct mocks *mocks = simulation->context = mocks_open(trial, nodes, COUNT_OF(nodes), 1);
    simulation->on_tick = step_mocks;
    calm_await(simulation, mocks_is_quiet(mocks));
    calm_await(simulation, datanodes_are_heard(nodes[1]->node->datanodes));
    mocks->datanodes->links[1].is_mute = true;
    write_file(machines, mocks->datanodes);
    list.path = string_to_pb("/");
    list.with_locations = true;
    const struct hadoop_result *result = call(machines + 1, "", "getListing", &list, &errand);
    assert_string_equal(result->exception, OBSERVER_RETRY_ON_ACTIVE_EXCEPTION);
    assert_contains(result->message, "has not heard of a replica");
    mocks->datanodes->links[1].is_mute = false;
    calm_await(simulation, mocks_is_quiet(mocks));
    assert_string_equal(call(machines + 1, "", "getListing", &list, &errand)->message, "");
    assert_string_equal(call(machines + 1, "", "getServerDefaults", &empty, &errand)->message, "");
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        mocks_hang_up(mocks, nodes[i]);
    simulation_close(simulation);
}

static void the_superuser_moves_the_active(struct trial *trial)
{
    struct simulation *simulation = open_settled(trial);
    struct machine *first = simulation->machines;
    struct machine *third = first + 2;

    assert_string_equal(call(third, "ann", "transitionToActive", &empty, NULL)->exception,
                        ACCESS_CONTROL_EXCEPTION);
    assert_string_equal(call(first, "ann", "transitionToStandby", &empty, NULL)->exception,
                        ACCESS_CONTROL_EXCEPTION);
    assert_ptr_equal(simulation_active(simulation), first);
    assert_string_equal(call(third, "", "transitionToActive", &empty, NULL)->message, "");
    assert_ptr_equal(simulation_active(simulation), third);
    assert_string_equal(call(third, "", "transitionToStandby", &empty, NULL)->message, "");
    assert_false(third->server.node->is_leading);
    assert_contains(call(third, "", "transitionToObserver", &empty, NULL)->message, "admin member");
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_call_runs_once_across_failovers, 4),
        EXAMPLE(without_an_id_an_unknown_outcome_is_not_retried),
        EXAMPLE(a_call_waits_out_an_election),
        EXAMPLE(a_call_that_has_had_a_page_does_not_wait_for_an_election),
        EXAMPLE(a_standby_serves_only_the_reads_that_accept_it),
        EXAMPLE(an_observer_that_lacks_a_location_says_so),
        EXAMPLE(the_superuser_moves_the_active),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
