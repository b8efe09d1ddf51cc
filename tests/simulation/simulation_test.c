/* Clients of a simulated cluster, while faults strike it and after they have ended.
 *
 * Each writer creates one file for each number of its session, so a write that ran twice would be
 * refused, and the count of files tells a reader how new its answer is. */
#include <inttypes.h>

#include "tests/simulation/simulation.h"

#define WRITERS 3
#define MAX_WRITES 3000
#define WINDOW 12
#define PATIENCE_MS 1200
#define FAULTY_MS 15000
#define RECOVERY_MS 20000

struct writer {
    struct connection connection;
    ProtobufCBinaryData session;
    uint64_t acknowledged, sent; /* The second is of this connection. */
    uint64_t issued;             /* The highest ever sent. */
    uint64_t heard_ms;
    uint64_t known_txid;              /* What its node had when it connected. */
    Pb__Written seen[MAX_WRITES + 1]; /* By sequence; all zeros until a reply comes. */
};

/* One for each machine, so that a deposed active is always being asked. */
struct observer {
    struct connection connection;
    uint64_t least_files; /* Known to exist when its read was sent. */
};

struct workload {
    struct trial *trial;
    struct simulation *simulation;
    struct writer writers[WRITERS];
    struct observer observers[MAX_MACHINES];
    struct connection meddler_connection, operator_connection;
    uint64_t most_files_read;
    bool is_finishing;
};

static bool connect_to(struct connection *connection, struct machine *machine)
{
    connection_close(connection);
    if (machine != NULL && machine_is_up(machine))
        connection_open(connection, &machine->server);
    return connection->node != NULL;
}

static bool says_to_go_elsewhere(const Pb__Reply *reply)
{
    return reply_code(reply) == CAIRN_NOT_ACTIVE || reply_code(reply) == CAIRN_NOT_FORMATTED;
}

static void assert_success(struct trial *trial, const Pb__Reply *reply)
{
    if (reply_code(reply) != CAIRN_OK)
        fail_msg("a request failed: %s", text_of(trial, reply->error->message));
}

/* Writers */

static const char *file_path(struct workload *workload, const struct writer *writer,
                             uint64_t sequence)
{
    return trial_format(workload->trial, "/%td/%" PRIu64 "/%" PRIu64, writer - workload->writers,
                        sequence / 16, sequence);
}

static void take_write_reply(struct workload *workload, struct writer *writer,
                             const Pb__Reply *reply)
{
    struct coverage *coverage = workload->simulation->coverage;
    Pb__Written *seen = &writer->seen[reply->id];

    coverage->unknown_outcomes += reply_code(reply) == CAIRN_OUTCOME_UNKNOWN;
    if (says_to_go_elsewhere(reply) || reply_code(reply) == CAIRN_OUTCOME_UNKNOWN) {
        connection_close(&writer->connection);
        return;
    }
    assert_success(workload->trial, reply);
    assert_int_equal(reply->id, writer->acknowledged + 1);
    assert_true(reply->written->txid > seen[-1].txid);
    if (seen->txid != 0)
        assert_true(messages_equal(&seen->base, &reply->written->base));
    *seen = *reply->written;
    coverage->duplicates += seen->txid <= writer->known_txid;
    writer->heard_ms = workload->simulation->now_ms;
    /* Now and then the connection breaks, with this reply on its way. */
    if (one_in(workload->trial, 200))
        connection_close(&writer->connection);
    else
        writer->acknowledged++;
}

/* Each kind makes the one file. */
static Pb__Request *make_write(struct workload *workload, const struct writer *writer,
                               uint64_t sequence)
{
    struct trial *trial = workload->trial;
    const char *path = file_path(workload, writer, sequence);
    Pb__Request *create = create_request(trial, path, PARENTS);

    if (sequence % 4 == 1)
        create->create->holder = string_to_pb("holder");
    if (sequence % 4 != 2)
        return create;
    const char *draft = trial_format(trial, "%s.tmp", path);
    Pb__Request *transaction = REQUEST(trial, TRANSACT);
    add_step(trial, transaction, create_request(trial, draft, PARENTS));
    add_step(trial, transaction, set_xattr_request(trial, draft, "user.state", "done"));
    add_step(trial, transaction, rename_request(trial, draft, path, 0));
    return transaction;
}

static void send_writes(struct workload *workload, struct writer *writer)
{
    struct trial *trial = workload->trial;
    uint64_t last = writer->sent + 1 + roll(trial, 4);
    Pb__Batch *batch = new_batch(trial, WINDOW);

    last = MIN(last, writer->acknowledged + WINDOW);
    last = MIN(last, workload->is_finishing ? writer->issued : MAX_WRITES);
    batch->session = writer->session;
    batch->acknowledged = writer->acknowledged;
    while (writer->sent < last) {
        Pb__Request *request = make_write(workload, writer, ++writer->sent);

        batch_add(batch, request);
        request->id = request->sequence = writer->sent;
    }
    writer->issued = MAX(writer->issued, writer->sent);
    assert_ok(connection_send(&writer->connection, batch), &trial->err);
}

static void step_writer(struct workload *workload, struct writer *writer)
{
    struct simulation *simulation = workload->simulation;

    for (const Pb__Reply *reply; (reply = connection_take(&writer->connection)) != NULL;)
        take_write_reply(workload, writer, reply);
    if (writer->connection.node == NULL || simulation->now_ms > writer->heard_ms + PATIENCE_MS) {
        if (!connect_to(&writer->connection, simulation_any(simulation)))
            return;
        writer->sent = writer->acknowledged;
        writer->heard_ms = simulation->now_ms;
        writer->known_txid = node_readable_txid(writer->connection.node->node);
        send_writes(workload, writer);
    } else if (one_in(workload->trial, 6)) {
        send_writes(workload, writer);
    }
}

/* Readers, a meddler and an operator */

static void step_observer(struct workload *workload, struct machine *machine)
{
    struct observer *observer = &workload->observers[machine->index];
    const Pb__Reply *reply = connection_take(&observer->connection);
    struct trial *trial = workload->trial;
    uint64_t acknowledged = 0;
    uint64_t issued = 0;

    for (int i = 0; i < WRITERS; i++) {
        acknowledged += workload->writers[i].acknowledged;
        issued += workload->writers[i].issued;
    }
    if (reply != NULL && !says_to_go_elsewhere(reply)) {
        assert_success(trial, reply);
        assert_in_range(reply->totals->files, observer->least_files, issued);
        workload->most_files_read = MAX(workload->most_files_read, reply->totals->files);
        workload->simulation->coverage->standby_reads +=
            machine != simulation_active(workload->simulation);
    }
    /* A read that waits is given up at times, for one that knows of later writes. */
    if (one_in(trial, observer->connection.caller.unanswered > 0 ? 20 : 2) &&
        connect_to(&observer->connection, machine)) {
        Pb__Batch *batch = batch_of(trial, usage_request(trial, "/"));

        batch->standby = one_in(trial, 2);
        observer->least_files = MAX(acknowledged, workload->most_files_read);
        assert_ok(connection_send(&observer->connection, batch), &trial->err);
    }
}

/* Snapshots of everything, and a tree without files that comes and goes. Any answer may be right;
 * what counts is that every node applies these to the same digest. */
static Pb__Request *random_meddling(struct trial *trial)
{
    const char *name = one_in(trial, 2) ? "s" : "t";

    switch (roll(trial, 8)) {
    case 0:
        return SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", name);
    case 1:
        return SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/", name);
    case 2:
        return PATH_REQUEST(trial, RESTORE_SNAPSHOT,
                            trial_format(trial, "/.snapshot/%s/tree", name));
    case 3:
        return delete_request(trial, "/tree", RECURSIVE);
    case 4:
        return PATH_REQUEST(trial, UNDELETE, "/tree");
    case 5:
        return set_xattr_request(trial, "/tree", "user.name", name);
    default:
        return mkdir_request(trial, trial_format(trial, "/tree/%s/%" PRIu64, name, roll(trial, 9)),
                             PARENTS);
    }
}

static void step_meddler(struct workload *workload)
{
    struct coverage *coverage = workload->simulation->coverage;
    struct connection *connection = &workload->meddler_connection;
    struct trial *trial = workload->trial;

    for (const Pb__Reply *reply; (reply = connection_take(connection)) != NULL;) {
        assert_true(reply_code(reply) < CAIRN_IO);
        if (reply_code(reply) == CAIRN_OK) {
            coverage->restores += reply->id == PB__REQUEST__OPERATION_RESTORE_SNAPSHOT;
            coverage->undeletes += reply->id == PB__REQUEST__OPERATION_UNDELETE;
        }
    }
    if (workload->is_finishing || !one_in(trial, 30) ||
        !connect_to(connection, simulation_active(workload->simulation)))
        return;
    Pb__Batch *batch = new_batch(trial, 3);
    for (size_t i = 0; i < 3; i++) {
        batch_add(batch, random_meddling(trial));
        batch->requests[i]->id = batch->requests[i]->operation_case;
    }
    assert_ok(connection_send(connection, batch), &trial->err);
}

static void ask_for_handover(struct workload *workload)
{
    struct connection *connection = &workload->operator_connection;
    struct trial *trial = workload->trial;

    if (connect_to(connection, simulation_active(workload->simulation)))
        assert_ok(connection_send(connection, batch_of(trial, REQUEST(trial, FAILOVER))),
                  &trial->err);
}

static void step(struct workload *workload)
{
    struct simulation *simulation = workload->simulation;

    simulation_tick(simulation);
    for (int i = 0; i < WRITERS; i++)
        step_writer(workload, &workload->writers[i]);
    for (int i = 0; i < simulation->count; i++)
        step_observer(workload, &simulation->machines[i]);
    step_meddler(workload);
    const Pb__Reply *reply = connection_take(&workload->operator_connection);
    simulation->coverage->handovers += reply != NULL && reply_code(reply) == CAIRN_OK;
}

/* The run */

/* For times without faults. */
static Pb__Reply **call_batch(struct workload *workload, struct machine *machine,
                              const Pb__Batch *batch)
{
    struct trial *trial = workload->trial;
    struct connection *connection = &workload->operator_connection;
    uint64_t deadline_ms = workload->simulation->now_ms + RECOVERY_MS;
    Pb__Reply **replies =
        (Pb__Reply **)arena_alloc(&trial->arena, batch->n_requests * sizeof(Pb__Reply *));

    assert_true(connect_to(connection, machine));
    assert_ok(connection_send(connection, batch), &trial->err);
    while (connection->caller.unanswered > 0) {
        assert_true(workload->simulation->now_ms < deadline_ms);
        simulation_tick(workload->simulation);
    }
    for (Pb__Reply *reply; (reply = connection_take(connection)) != NULL;) {
        assert_success(trial, reply);
        replies[reply->id] = reply;
    }
    return replies;
}

static Pb__Reply *call(struct workload *workload, struct machine *machine, Pb__Request *request)
{
    return *call_batch(workload, machine, batch_of(workload->trial, request));
}

static void run_with_faults(struct workload *workload)
{
    struct trial *trial = workload->trial;
    uint64_t ticks_between_faults = 60 + roll(trial, 300);

    while (workload->simulation->now_ms < FAULTY_MS) {
        if (one_in(trial, ticks_between_faults))
            faults_inject(workload->simulation);
        if (one_in(trial, 600))
            ask_for_handover(workload);
        step(workload);
    }
}

static bool has_settled(struct workload *workload)
{
    struct simulation *simulation = workload->simulation;
    const struct machine *active = simulation_active(simulation);
    bool is_settled = active != NULL && active->server.node->replica.successor == NO_NODE;

    for (int i = 0; is_settled && i < WRITERS; i++)
        is_settled = workload->writers[i].acknowledged == workload->writers[i].issued;
    for (int i = 0; is_settled && i < simulation->count; i++) {
        const struct machine *machine = &simulation->machines[i];

        is_settled = !machine->is_rebuilding && node_readable_txid(machine->server.node) ==
                                                    active->server.node->replica.outline.last.txid;
    }
    return is_settled;
}

static void recover(struct workload *workload)
{
    struct simulation *simulation = workload->simulation;
    uint64_t deadline_ms = simulation->now_ms + RECOVERY_MS;

    faults_heal(simulation);
    connection_close(&workload->operator_connection);
    connection_close(&workload->meddler_connection);
    workload->is_finishing = true;
    /* It must stay settled until every lease from the faulty time has run out. */
    for (uint64_t since_ms = simulation->now_ms;
         simulation->now_ms < since_ms + 2 * simulation->config->lease_ms;) {
        if (simulation->now_ms > deadline_ms)
            fail_msg("the cluster has not recovered");
        step(workload);
        if (!has_settled(workload))
            since_ms = simulation->now_ms;
    }
}

static void assert_writes_survived(struct workload *workload, const struct writer *writer)
{
    struct trial *trial = workload->trial;
    Pb__Batch *batch = new_batch(trial, writer->issued);

    for (uint64_t sequence = 1; sequence <= writer->issued; sequence++)
        batch_add(batch, stat_request(trial, file_path(workload, writer, sequence)));
    Pb__Reply **replies = call_batch(workload, simulation_active(workload->simulation), batch);
    for (uint64_t sequence = 1; sequence <= writer->issued; sequence++)
        assert_int_equal(replies[sequence - 1]->inode->id, writer->seen[sequence].inode_id);
}

static void assert_all_serve_and_agree(struct workload *workload)
{
    struct simulation *simulation = workload->simulation;
    struct trial *trial = workload->trial;
    Pb__Request *digest = REQUEST(trial, DIGEST);

    digest->digest->txid =
        call(workload, simulation_active(simulation), create_request(trial, "/last", 0))
            ->written->txid;
    for (int i = 0; i < simulation->count; i++) {
        const Pb__Reply *reply = call(workload, &simulation->machines[i], digest);

        assert_int_equal(reply->digest->digest, simulation->digests[digest->digest->txid]);
    }
}

/* The first machine is active. */
static struct workload *begin(struct trial *trial, int node_count, struct coverage *coverage)
{
    struct workload *workload = ARENA_NEW(&trial->arena, struct workload);
    struct simulation *simulation = simulation_open(trial, node_count, coverage);

    *workload = (struct workload){.trial = trial, .simulation = simulation};
    call(workload, simulation->machines, REQUEST(trial, FORMAT));
    for (int i = 0; i < WRITERS; i++)
        workload->writers[i].session =
            call(workload, simulation->machines, REQUEST(trial, OPEN_SESSION))->session->id;
    return workload;
}

static void recover_and_check(struct workload *workload)
{
    recover(workload);
    for (int i = 0; i < WRITERS; i++)
        assert_writes_survived(workload, &workload->writers[i]);
    assert_all_serve_and_agree(workload);
    simulation_close(workload->simulation);
}

static void simulate(struct trial *trial, int node_count, struct coverage *coverage)
{
    struct workload *workload = begin(trial, node_count, coverage);

    run_with_faults(workload);
    recover_and_check(workload);
    if (!trial->ends_full_run)
        return;
    assert_true(coverage->duplicates > 0);
    assert_true(coverage->restores > 0 && coverage->undeletes > 0);
    if (node_count > 1) {
        assert_true(coverage->standby_reads > 1000);
        assert_true(coverage->truncations > 0);
        assert_true(coverage->installs > 0);
        assert_true(coverage->readmissions > 0);
        assert_true(coverage->handovers > 0);
        assert_true(coverage->unknown_outcomes > 0);
    }
}

static void one_node_keeps_its_promises_through_faults(struct trial *trial)
{
    static struct coverage coverage;

    simulate(trial, 1, &coverage);
}

static void three_nodes_keep_their_promises_through_faults(struct trial *trial)
{
    static struct coverage coverage;

    simulate(trial, 3, &coverage);
}

static void five_nodes_keep_their_promises_through_faults(struct trial *trial)
{
    static struct coverage coverage;

    simulate(trial, 5, &coverage);
}

/* Orders of events that random faults seldom bring about */

static void run_for(struct workload *workload, uint64_t duration_ms)
{
    for (uint64_t end_ms = workload->simulation->now_ms + duration_ms;
         workload->simulation->now_ms < end_ms;)
        step(workload);
}

static void a_voter_that_restarts_still_honours_the_only_lease_of_the_active(struct trial *trial)
{
    struct coverage coverage = {0};
    struct workload *workload = begin(trial, 3, &coverage);
    struct machine *machines = workload->simulation->machines;

    workload->is_finishing = true;
    run_for(workload, 500);
    machines[2].deaf_until_ms[0] = UINT64_MAX;
    run_for(workload, 1500);
    machines[1].deaf_until_ms[0] = machines[0].deaf_until_ms[1] = UINT64_MAX;
    machines[0].deaf_until_ms[2] = UINT64_MAX;
    machine_crash(&machines[1], true, 0);
    run_for(workload, 3000);
    assert_true(simulation_active(workload->simulation) > &machines[0]);
    recover_and_check(workload);
}

static void a_node_starts_again_if_it_crashes_before_its_log_matches_an_image(struct trial *trial)
{
    struct coverage coverage = {0};
    struct workload *workload = begin(trial, 3, &coverage);
    struct machine *laggard = &workload->simulation->machines[2];

    workload->simulation->config->checkpoint_period_ms = 200;
    run_for(workload, 200);
    machine_crash(laggard, true, UINT64_MAX);
    run_for(workload, 3000);
    /* Until they restart, the others have the purged edits in memory. */
    machine_crash(&workload->simulation->machines[0], true, 0);
    machine_crash(&workload->simulation->machines[1], true, 0);
    run_for(workload, 1500);
    laggard->down_until_ms = 0;
    while (!machine_is_up(laggard) || laggard->server.node->transfer.phase == TRANSFER_IDLE) {
        assert_true(workload->simulation->now_ms < RECOVERY_MS);
        step(workload);
    }
    laggard->stalled_until_ms[LANE_LOG] = UINT64_MAX;
    run_for(workload, 1500);
    assert_true(coverage.installs > 0);
    machine_crash(laggard, true, 0);
    recover_and_check(workload);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(one_node_keeps_its_promises_through_faults, 10),
        PROPERTY(three_nodes_keep_their_promises_through_faults, 30),
        PROPERTY(five_nodes_keep_their_promises_through_faults, 15),
        PROPERTY(a_voter_that_restarts_still_honours_the_only_lease_of_the_active, 3),
        PROPERTY(a_node_starts_again_if_it_crashes_before_its_log_matches_an_image, 3),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
