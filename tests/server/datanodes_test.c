/* Three nodes and their DataNodes, through DatanodeProtocol. */
#include <stdio.h>

#include "server/datanodes/copies.h"
#include "server/datanodes/internal.h"
#include "tests/server/calm.h"
#include "tests/server/mock_datanodes.h"

#define BLOCK_SIZE MIB
#define HOLDER "writer"
#define FILES 12
#define A_WHILE_MS 600
#define FOREIGN_ID 77

/* A file of one block. */
struct item {
    const char *path; /* NULL once it may have been deleted. */
    uint64_t inode_id;
    uint32_t replication;
    Pb__Block block;
};

struct world {
    struct trial *trial;
    struct simulation *simulation;
    struct mocks *mocks;
    struct item items[FILES];
    size_t made;
};

static bool is_good(const struct mock_replica *replica, const struct item *item)
{
    return replica != NULL && replica->state == STATE_FINALIZED &&
           replica->stamp == item->block.stamp && replica->length == item->block.length;
}

static size_t count_good(struct world *world, const struct item *item)
{
    size_t count = 0;

    FOR_EACH_MOCK(world->mocks, datanode)
    count += is_good(mock_find(datanode, item->block.id), item);
    return count;
}

static void check_deletion(void *context, const struct mock_datanode *datanode,
                           const struct mock_replica *replica)
{
    struct world *world = context;

    for (const struct item *item = world->items; item < world->items + FILES; item++)
        if (item->path != NULL && item->block.id == replica->id && is_good(replica, item) &&
            count_good(world, item) == 1)
            fail_msg("%s was told to delete the last good replica of %s", datanode->uuid,
                     item->path);
}

static void on_tick(void *context)
{
    struct world *world = context;

    mocks_step(world->mocks, world->simulation->now_ms);
}

static void settle(struct world *world)
{
    calm_await(world->simulation,
               simulation_active(world->simulation) != NULL && mocks_is_quiet(world->mocks));
}

static struct world *open_world(struct trial *trial, size_t datanode_count)
{
    struct world *world = ARENA_NEW(&trial->arena, struct world);
    struct simulation *simulation = calm_open(trial);
    struct machine *machines = simulation->machines;
    struct test_node *nodes[] = {&machines[0].server, &machines[1].server, &machines[2].server};

    *world = (struct world){.trial = trial, .simulation = simulation};
    mocks_configure(simulation->config);
    world->mocks = mocks_open(trial, nodes, COUNT_OF(nodes), datanode_count);
    world->mocks->on_delete = check_deletion;
    world->mocks->context = simulation->context = world;
    simulation->on_tick = on_tick;
    settle(world);
    return world;
}

static void close_world(struct world *world)
{
    FOR_EACH_MOCK(world->mocks, datanode)
    mock_stop(datanode);
    simulation_close(world->simulation);
}

static struct machine *active_of(struct world *world)
{
    calm_await(world->simulation, simulation_active(world->simulation) != NULL);
    return simulation_active(world->simulation);
}

static void crash(struct world *world, struct machine *machine, uint64_t down_ms)
{
    mocks_hang_up(world->mocks, &machine->server);
    machine_crash(machine, true, world->simulation->now_ms + down_ms);
}

static void deafen(struct machine *machine, uint64_t until_ms)
{
    for (int i = 0; i < MAX_MACHINES; i++)
        machine->deaf_until_ms[i] = until_ms;
}

static void ignore_commands(struct world *world, bool ignores)
{
    FOR_EACH_MOCK(world->mocks, datanode)
    datanode->ignores_commands = ignores;
}

/* Files */

static Pb__Writer *writer_of(struct world *world, const struct item *item)
{
    Pb__Writer *writer = new_message(world->trial, &pb__writer__descriptor);

    writer->inode_id = item->inode_id;
    writer->holder = string_to_pb(HOLDER);
    return writer;
}

/* Returns its open block, with the pipeline. */
static const Pb__LocatedBlock *open_file(struct world *world, struct item *item,
                                         uint32_t replication)
{
    struct trial *trial = world->trial;
    const char *path = trial_format(trial, "/f%zu", world->made++);
    Pb__Request *create = create_request(trial, path, 0);
    Pb__Request *add = REQUEST(trial, ADD_BLOCK);

    create->create->holder = string_to_pb(HOLDER);
    create->create->layout = new_message(trial, &pb__layout__descriptor);
    create->create->layout->replication = replication;
    create->create->layout->block_size = BLOCK_SIZE;
    *item = (struct item){.path = path, .replication = replication};
    item->inode_id = calm_do(active_of(world), create)->written->inode_id;
    add->add_block->writer = writer_of(world, item);
    const Pb__LocatedBlock *block = calm_do(active_of(world), add)->written->block;
    item->block = *block->block;
    item->block.length = 1 + roll(trial, BLOCK_SIZE - 1);
    return block;
}

static void close_file(struct world *world, struct item *item)
{
    Pb__Request *complete = REQUEST(world->trial, COMPLETE_FILE);

    complete->complete_file->writer = writer_of(world, item);
    complete->complete_file->last = &item->block;
    calm_await(world->simulation, !calm_do(active_of(world), complete)->written->is_pending);
}

static struct item *write_file(struct world *world, size_t index, uint32_t replication)
{
    struct item *item = &world->items[index];
    const Pb__LocatedBlock *block = open_file(world, item, replication);

    mocks_write(world->mocks, block, item->block.length, STATE_FINALIZED);
    close_file(world, item);
    return item;
}

static Pb__Request *purge_request(struct world *world, struct item *item)
{
    Pb__Request *request = delete_request(world->trial, item->path, PURGE);

    item->path = NULL;
    return request;
}

static void set_replication(struct world *world, struct item *item, uint32_t replication)
{
    Pb__Request *request = PATH_REQUEST(world->trial, SET_REPLICATION, item->path);

    request->set_replication->replication = item->replication = replication;
    calm_do(active_of(world), request);
}

static Pb__Reply *locate(struct world *world, const struct item *item)
{
    Pb__Request *request = stat_request(world->trial, item->path);

    request->stat->locate = new_message(world->trial, &pb__locate__descriptor);
    return calm_call(active_of(world), request);
}

static bool is_recovered(struct world *world, const struct item *item)
{
    Pb__Request *request = PATH_REQUEST(world->trial, RECOVER_LEASE, item->path);

    return !calm_do(active_of(world), request)->written->is_pending;
}

static size_t count_known(const struct machine *machine, const struct item *item)
{
    return datanodes_count_finalized(machine->server.node->datanodes, item->block.id,
                                     item->block.stamp, item->block.length);
}

static uint64_t count_doubted(struct world *world)
{
    const struct datanodes *datanodes = active_of(world)->server.node->datanodes;
    uint64_t count = 0;

    FOR_EACH_DATANODE(datanodes, datanode)
    for (size_t i = 0; i < datanode->volume_count; i++)
        count += datanode->volumes[i]->doubted_count;
    return count;
}

static struct mock_datanode *holder_of(struct world *world, const struct item *item)
{
    FOR_EACH_MOCK(world->mocks, datanode)
    if (datanode->is_up && is_good(mock_find(datanode, item->block.id), item))
        return datanode;
    fail_msg("nobody holds %s", item->path);
    return NULL;
}

static struct mock_replica copy_of(const struct item *item)
{
    return (struct mock_replica){
        .id = item->block.id, .stamp = item->block.stamp, .length = item->block.length};
}

/* Deleting */

static void no_replica_goes_before_the_delete_has_committed(struct trial *trial)
{
    struct world *world = open_world(trial, 3);
    struct item *item = write_file(world, 0, 3);
    struct machine *active = active_of(world);
    uint64_t until_ms = world->simulation->now_ms + 300;
    struct connection connection;

    FOR_EACH_MACHINE (world->simulation, machine)
        machine->stalled_until_ms[LANE_LOG] = until_ms;
    connection_open(&connection, &active->server);
    assert_ok(connection_send(&connection, batch_of(trial, purge_request(world, item))),
              &trial->err);
    FOR_EACH_MOCK(world->mocks, datanode)
    mock_report_soon(datanode);
    calm_idle(world->simulation, 280);
    assert_null(connection.arrivals);
    assert_int_equal(world->mocks->deletions, 0);

    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    settle(world);
    FOR_EACH_MACHINE (world->simulation, machine)
        assert_int_equal(count_known(machine, item), 0);
    connection_close(&connection);
    close_world(world);
}

static void an_active_without_its_lease_gives_no_command(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct item *item = write_file(world, 0, 1);
    struct machine *active = active_of(world);
    struct mock_link *link = &world->mocks->datanodes[0].links[active->index];

    world->simulation->config->hadoop.dead_after_ms = CALM_PATIENCE_MS;
    link->is_mute = true;
    calm_do(active, purge_request(world, item));
    deafen(active, UINT64_MAX);
    calm_await(world->simulation, node_read_readiness(active->server.node) != READY);
    assert_true(active->server.node->is_leading);

    const Hadoop__HeartbeatResponse *response =
        hadoop_send(&active->server, "", "sendHeartbeat", mock_heartbeat(link), NULL)->response;
    assert_int_equal(response->claim->role, HADOOP__NODE_ROLE__ROLE_IS_STANDBY);
    assert_int_equal(response->n_commands, 0);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    close_world(world);
}

static void an_unknown_block_is_kept_until_an_operator_agrees(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct mock_datanode *datanode = world->mocks->datanodes;
    struct item *item = write_file(world, 0, 1);

    mock_put(datanode, (struct mock_replica){.id = FOREIGN_ID, .stamp = 1, .length = 5});
    mock_put(datanode, (struct mock_replica){.id = item->block.id + 1, .stamp = 1, .length = 5});
    for (int round = 0; round < 2; round++) {
        mock_report_soon(datanode);
        calm_idle(world->simulation, A_WHILE_MS);
        assert_int_equal(count_doubted(world), 2);
        assert_int_equal(world->mocks->deletions, 0);
        crash(world, active_of(world), 0);
        settle(world);
    }
    calm_do(active_of(world), REQUEST(trial, AGREE_TO_DELETE));
    calm_await(world->simulation, world->mocks->deletions == 2 && count_doubted(world) == 0);
    assert_null(mock_find(datanode, FOREIGN_ID));
    assert_int_equal(count_good(world, item), 1);
    close_world(world);
}

static void a_replica_from_a_lost_future_is_kept_until_an_operator_agrees(struct trial *trial)
{
    struct world *world = open_world(trial, 3);
    struct item *item = write_file(world, 0, 2);
    struct mock_datanode *datanode = holder_of(world, item);
    struct mock_replica appended = copy_of(item);

    appended.stamp += 1000;
    appended.length++;
    mock_put(datanode, appended);
    calm_await(world->simulation, count_good(world, item) == 2);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(count_doubted(world), 1);
    assert_int_equal(world->mocks->deletions, 0);

    calm_do(active_of(world), REQUEST(trial, AGREE_TO_DELETE));
    calm_await(world->simulation, mock_find(datanode, item->block.id) == NULL);
    close_world(world);
}

static void what_was_deleted_while_a_datanode_was_away_goes_when_it_returns(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct item *item = write_file(world, 0, 1);

    mock_stop(world->mocks->datanodes);
    calm_await(world->simulation, count_known(active_of(world), item) == 0);
    calm_do(active_of(world), purge_request(world, item));
    mock_start(world->mocks->datanodes);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    close_world(world);
}

static void a_deletion_that_was_lost_is_sent_again_after_a_full_report(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct item *item = write_file(world, 0, 1);

    ignore_commands(world, true);
    calm_do(active_of(world), purge_request(world, item));
    calm_await(world->simulation, world->mocks->deletions == 1);
    ignore_commands(world, false);
    mock_report_soon(world->mocks->datanodes);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    close_world(world);
}

static struct mock_datanode *condemned_holder(struct world *world, const struct item *item)
{
    struct block block = {.id = item->block.id};
    struct locations replicas;

    datanodes_replicas(active_of(world)->server.node->datanodes, &block, &replicas);
    for (size_t i = 0; i < replicas.count; i++)
        if (replicas.items[i].condition == REPLICA_DELETING)
            return mocks_find(world->mocks,
                              string_to_pb(replicas.items[i].volume->datanode->address.uuid));
    return NULL;
}

static void mute_all(struct world *world, const struct machine *machine, bool is_mute)
{
    FOR_EACH_MOCK(world->mocks, datanode)
    datanode->links[machine->index].is_mute = is_mute;
}

static void a_surplus_replica_is_spared_if_the_other_is_lost_meanwhile(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *item = write_file(world, 0, 2);
    struct machine *active = active_of(world);

    calm_idle(world->simulation, A_WHILE_MS);
    mute_all(world, active, true);
    set_replication(world, item, 1);
    calm_await(world->simulation, condemned_holder(world, item) != NULL);
    struct mock_datanode *other =
        &world->mocks->datanodes[1 - condemned_holder(world, item)->index];
    mock_lose(other, item->block.id);
    mock_report_soon(other);
    other->links[active->index].is_mute = false;
    calm_await(world->simulation, count_known(active, item) == 0);

    mute_all(world, active, false);
    calm_await(world->simulation, count_known(active, item) == 1);
    assert_int_equal(world->mocks->deletions, 0);
    close_world(world);
}

/* The old active has one of two deleted, and no other node hears of it. */
static void a_new_active_trusts_no_replica_until_it_is_reported_again(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *item = write_file(world, 0, 2);
    struct machine *old = active_of(world);

    calm_idle(world->simulation, A_WHILE_MS);
    FOR_EACH_MACHINE (world->simulation, machine)
        mute_all(world, machine, machine != old);
    set_replication(world, item, 1);
    calm_await(world->simulation, count_good(world, item) == 1);
    crash(world, old, CALM_PATIENCE_MS);
    FOR_EACH_MACHINE (world->simulation, machine) {
        mute_all(world, machine, false);
        FOR_EACH_MOCK(world->mocks, datanode)
        datanode->links[machine->index].news = NULL;
    }
    assert_int_equal(count_known(active_of(world), item), 2);
    calm_await(world->simulation, count_known(active_of(world), item) == 1);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(world->mocks->deletions, 1);
    assert_int_equal(count_known(active_of(world), item), 1);
    close_world(world);
}

/* An active that has been deposed unawares hears of its successor's blocks, and under an agreement
 * gives them up. If it leads again before a long queue is withdrawn, only the mark is looked at. */
static void a_block_that_turns_out_to_exist_is_no_longer_given_up(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct machine *old = active_of(world);
    struct datanodes *datanodes = old->server.node->datanodes;
    struct reported next = {.block_id = write_file(world, 0, 1)->block.id + 1};

    world->simulation->config->hadoop.dead_after_ms = CALM_PATIENCE_MS;
    calm_do(old, REQUEST(trial, AGREE_TO_DELETE));
    settle(world);
    mute_all(world, old, true);
    assert_ok(
        reports_note_replica(datanodes, datanodes_at(datanodes, 0)->volumes[0], &next, &trial->err),
        &trial->err);
    calm_await(world->simulation,
               replica_map_find(&datanodes->map, next.block_id).items->is_released);

    calm_do(old, REQUEST(trial, FAILOVER));
    assert_int_equal(open_file(world, &world->items[1], 1)->block->id, next.block_id);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_false(replica_map_find(&datanodes->map, next.block_id).items->is_released);
    close_world(world);
}

/* Reading */

static void a_standby_keeps_reports_that_run_ahead_of_its_log(struct trial *trial)
{
    struct world *world = open_world(trial, 3);
    struct machine *behind = &world->simulation->machines[2];

    deafen(behind, UINT64_MAX);
    struct item *item = write_file(world, 0, 3);
    settle(world);
    assert_true(node_applied_txid(behind->server.node) <
                node_readable_txid(active_of(world)->server.node));

    mute_all(world, behind, true);
    deafen(behind, 0);
    Pb__Request *failover = REQUEST(trial, FAILOVER);
    failover->failover->to = string_to_pb("n3");
    calm_idle(world->simulation, 150);
    calm_do(active_of(world), failover);
    assert_ptr_equal(active_of(world), behind);
    assert_int_equal(locate(world, item)->inode->blocks->last->n_locations, 3);
    close_world(world);
}

static void after_a_cold_start_a_reader_is_told_to_try_again(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *kept = write_file(world, 0, 2);
    struct item *lost = write_file(world, 1, 1);

    mock_lose(holder_of(world, lost), lost->block.id);
    FOR_EACH_MOCK(world->mocks, datanode)
    mock_stop(datanode);
    FOR_EACH_MACHINE (world->simulation, machine)
        crash(world, machine, 0);
    calm_do(active_of(world), mkdir_request(trial, "/names-need-not-wait", 0));
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(reply_code(locate(world, kept)), CAIRN_UNAVAILABLE);

    mock_start(&world->mocks->datanodes[0]);
    settle(world);
    assert_int_equal(locate(world, kept)->inode->blocks->last->n_locations, 1);
    assert_int_equal(reply_code(locate(world, lost)), CAIRN_UNAVAILABLE);
    mock_start(&world->mocks->datanodes[1]);
    calm_await(world->simulation, reply_code(locate(world, lost)) == CAIRN_OK);
    assert_int_equal(locate(world, lost)->inode->blocks->last->n_locations, 0);
    assert_int_equal(world->mocks->copies, 0);
    close_world(world);
}

static void a_cold_start_waits_longer_while_many_blocks_are_unreported(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    const struct hadoop_config *config = &world->simulation->config->hadoop;
    struct mock_datanode *late = &world->mocks->datanodes[1];
    struct item *item;

    do
        item = write_file(world, 0, 1);
    while (late->replica_count < 110 || holder_of(world, item) != late);
    mock_stop(late);
    FOR_EACH_MACHINE (world->simulation, machine)
        crash(world, machine, 0);
    calm_idle(world->simulation, config->startup_wait_ms + config->dead_after_ms - 100);
    assert_int_equal(reply_code(locate(world, item)), CAIRN_UNAVAILABLE);
    calm_await(world->simulation, reply_code(locate(world, item)) == CAIRN_OK);
    close_world(world);
}

static void a_node_that_was_paused_blames_no_datanode(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct item *item = write_file(world, 0, 1);
    struct machine *paused = &world->simulation->machines[2];
    uint64_t pause_ms = 2 * world->simulation->config->hadoop.dead_after_ms;

    settle(world);
    mute_all(world, paused, true);
    paused->paused_until_ms = world->simulation->now_ms + pause_ms;
    calm_idle(world->simulation, pause_ms + 30);
    assert_int_equal(count_known(paused, item), 1);
    calm_await(world->simulation, count_known(paused, item) == 0);
    close_world(world);
}

/* Recovering */

static uint64_t length_of(struct world *world, const struct item *item)
{
    return calm_do(active_of(world), stat_request(world->trial, item->path))->inode->length;
}

static void a_recovery_goes_on_after_a_failover(struct trial *trial)
{
    struct world *world = open_world(trial, 3);
    struct item *item = world->items;
    const Pb__LocatedBlock *block = open_file(world, item, 3);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    ignore_commands(world, true);
    assert_false(is_recovered(world, item));
    calm_await(world->simulation, world->mocks->recoveries == 1);
    crash(world, active_of(world), CALM_PATIENCE_MS);
    ignore_commands(world, false);
    calm_await(world->simulation, length_of(world, item) == item->block.length);
    assert_int_equal(locate(world, item)->inode->blocks->last->n_locations, 3);
    close_world(world);
}

static void flushed_bytes_wait_for_the_only_datanode_that_has_them(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *item = world->items;
    const Pb__LocatedBlock *block = open_file(world, item, 1);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    struct mock_datanode *holder = mocks_find(world->mocks, block->locations[0]->datanode);
    settle(world);
    mock_stop(holder);
    calm_idle(world->simulation, 2 * world->simulation->config->hadoop.dead_after_ms);
    assert_false(is_recovered(world, item));

    mock_start(holder);
    calm_await(world->simulation, is_recovered(world, item));
    assert_int_equal(length_of(world, item), item->block.length);
    close_world(world);
}

static void a_recovery_that_missed_a_datanode_drops_no_block(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *item = world->items;
    struct mock_datanode *datanodes = world->mocks->datanodes;
    const Pb__LocatedBlock *block = open_file(world, item, 2);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    settle(world);
    mock_lose(&datanodes[0], item->block.id);
    mock_stop(&datanodes[1]);
    const struct mock_link *link = &datanodes[0].links[active_of(world)->index];
    calm_await(world->simulation, is_recovered(world, item) ||
                                      (link->recovered != NULL && link->recovered->call == NULL));
    assert_contains(link->recovered->message, "is kept");

    mock_start(&datanodes[1]);
    calm_await(world->simulation, is_recovered(world, item));
    assert_int_equal(length_of(world, item), item->block.length);
    close_world(world);
}

static void a_cold_start_recovers_nothing_from_a_rebooted_datanode_alone(struct trial *trial)
{
    struct world *world = open_world(trial, 2);
    struct item *item = world->items;
    struct mock_datanode *rebooted = world->mocks->datanodes;
    const Pb__LocatedBlock *block = open_file(world, item, 2);

    world->simulation->config->hadoop.startup_wait_ms = 2 * A_WHILE_MS;
    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    FOR_EACH_MOCK(world->mocks, datanode)
    mock_stop(datanode);
    FOR_EACH_MACHINE (world->simulation, machine)
        crash(world, machine, 0);
    mock_find(rebooted, item->block.id)->state = STATE_AWAITING_RECOVERY;
    mock_find(rebooted, item->block.id)->length = 0;
    mock_start(rebooted);
    assert_false(is_recovered(world, item));
    calm_idle(world->simulation, A_WHILE_MS);

    mock_start(&world->mocks->datanodes[1]);
    calm_await(world->simulation, is_recovered(world, item));
    assert_int_equal(length_of(world, item), item->block.length);
    close_world(world);
}

static void a_block_that_nobody_began_is_dropped(struct trial *trial)
{
    struct world *world = open_world(trial, 3);

    open_file(world, &world->items[0], 3);
    open_file(world, &world->items[1], 3);
    calm_await(world->simulation, is_recovered(world, &world->items[0]));
    crash(world, active_of(world), CALM_PATIENCE_MS);
    calm_await(world->simulation, is_recovered(world, &world->items[1]));
    assert_null(locate(world, &world->items[0])->inode->blocks->last);
    assert_null(locate(world, &world->items[1])->inode->blocks->last);
    close_world(world);
}

/* Bad calls */

static void assert_thrown(struct world *world, const char *method, const void *request,
                          const char *words)
{
    const struct hadoop_result *result =
        hadoop_send(&world->simulation->machines[0].server, "", method, request, NULL);

    calm_await(world->simulation, result->call == NULL);
    assert_string_equal(result->exception, "java.io.IOException");
    assert_contains(result->message, words);
}

static void a_datanode_that_does_not_belong_changes_nothing(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct item *item = write_file(world, 0, 1);
    const struct mock_link *link = world->mocks->datanodes[0].links;
    Hadoop__Enrolment enrolment = HADOOP__ENROLMENT__INIT;

    enrolment.registration = mock_registration(link);
    enrolment.registration->identity->cluster_id = string_to_pb("CID-other");
    assert_thrown(world, "registerDatanode", &enrolment, "belongs to the cluster \"CID-other\"");
    enrolment.registration = mock_registration(link);
    enrolment.registration->id->host = string_to_pb("a\nb");
    assert_thrown(world, "registerDatanode", &enrolment, "host name, \"a\\x0ab\"");

    Hadoop__HeartbeatRequest *heartbeat = mock_heartbeat(link);
    heartbeat->registration->id->transfer_port++;
    assert_thrown(world, "sendHeartbeat", heartbeat, "the same UUID");
    heartbeat = mock_heartbeat(link);
    for (Hadoop__StorageReport *first = heartbeat->storages[0];
         heartbeat->n_storages <= MAX_VOLUMES;)
        *PUSH(trial, heartbeat, storages) = first;
    assert_thrown(world, "sendHeartbeat", heartbeat, "at most 64 storages");

    mock_lose(world->mocks->datanodes, item->block.id);
    Hadoop__FullReportRequest *report = mock_full_report(link);
    report->pool_id = string_to_pb("BP-other");
    assert_thrown(world, "blockReport", report, "is not this cluster's");
    report = mock_full_report(link);
    report->storages[0]->has_count = true;
    report->storages[0]->count = UINT64_MAX;
    assert_thrown(world, "blockReport", report, "malformed");
    assert_int_equal(count_known(world->simulation->machines, item), 1);
    close_world(world);
}

static void racks_follow_their_file(struct trial *trial)
{
    struct world *world = open_world(trial, 1);
    struct machine *machine = &world->simulation->machines[2];
    char *path = world->simulation->config->hadoop.racks_file;
    const char *const texts[] = {"dn0.invalid /one", "dn0.invalid", "DN0.invalid /two"};
    const char *const racks[] = {"/one", "/one", "/two"};

    snprintf(path, CONFIG_PATH_SIZE, "%s", trial_path(trial, "racks"));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        FILE *file = fopen(path, "we");
        assert_true(file != NULL && fputs(texts[i], file) >= 0 && fclose(file) == 0);
        if (i == 0)
            crash(world, machine, 0);
        calm_idle(world->simulation, i == 0 ? A_WHILE_MS : 6000);
        assert_string_equal(datanodes_at(machine->server.node->datanodes, 0)->rack, racks[i]);
    }
    close_world(world);
}

/* All at once */

static bool is_whole(struct world *world)
{
    size_t wanted = 0;
    size_t held = 0;

    if (!mocks_is_quiet(world->mocks))
        return false;
    for (const struct item *item = world->items; item < world->items + FILES; item++) {
        if (item->path == NULL)
            continue;
        wanted += item->replication;
        if (count_good(world, item) != item->replication)
            return false;
        FOR_EACH_MACHINE (world->simulation, machine)
            if (!machine_is_up(machine) || count_known(machine, item) != item->replication)
                return false;
    }
    FOR_EACH_MOCK(world->mocks, datanode)
    held += datanode->replica_count;
    return held == wanted;
}

static void mend_all(struct world *world)
{
    FOR_EACH_MOCK(world->mocks, datanode)
    if (!datanode->is_up)
        mock_start(datanode);
    /* A copy that a stopped DataNode has dropped is asked for again only after this long. */
    for (uint64_t until_ms = world->simulation->now_ms + COPY_PATIENCE_MS;
         !is_whole(world) && world->simulation->now_ms < until_ms;)
        simulation_tick(world->simulation);
    calm_await(world->simulation, is_whole(world));
}

/* Only when all is whole, and only what has another replica, so that no loss is the test's own. */
static void destroy_something(struct world *world, struct mock_datanode *datanode)
{
    struct trial *trial = world->trial;
    size_t volume = roll(trial, MOCK_VOLUMES);
    bool spares_volume = datanode->has_lost[0] || datanode->has_lost[1] || !one_in(trial, 3);

    mend_all(world);
    for (const struct item *item = world->items; item < world->items + FILES; item++) {
        struct mock_replica *replica =
            item->path != NULL ? mock_find(datanode, item->block.id) : NULL;

        if (replica == NULL)
            continue;
        if (item->replication == 1)
            spares_volume = true;
        else if (one_in(trial, 3))
            mock_lose(datanode, item->block.id);
        else if (one_in(trial, 2))
            --*(one_in(trial, 2) ? &replica->length : &replica->stamp);
    }
    if (!spares_volume)
        mock_lose_volume(datanode, volume);
    mock_report_soon(datanode);
    settle(world);
}

static void make_file(struct world *world, size_t index)
{
    struct trial *trial = world->trial;
    struct item *item = &world->items[index];

    settle(world);
    const Pb__LocatedBlock *block = open_file(world, item, 1 + (uint32_t)roll(trial, 3));
    FOR_EACH_MOCK(world->mocks, datanode)
    for (size_t i = 0; i < block->n_locations; i++)
        if (!datanode->is_up && datanode == mocks_find(world->mocks, block->locations[i]->datanode))
            mock_start(datanode);
    bool is_abandoned = one_in(trial, 3);
    mocks_write(world->mocks, block, item->block.length,
                is_abandoned ? STATE_BEING_WRITTEN : STATE_FINALIZED);
    if (!is_abandoned) {
        close_file(world, item);
        return;
    }
    if (one_in(trial, 2))
        crash(world, active_of(world), roll(trial, 300));
    calm_await(world->simulation, is_recovered(world, item));
    const Pb__Block *recovered = locate(world, item)->inode->blocks->last->block;
    assert_int_equal(recovered->length, item->block.length);
    item->block = *recovered;
}

static void act(struct world *world)
{
    struct trial *trial = world->trial;
    struct mocks *mocks = world->mocks;
    struct mock_datanode *datanode = &mocks->datanodes[roll(trial, mocks->count)];
    size_t index = roll(trial, FILES);
    struct item *item = &world->items[index];

    switch (item->path == NULL ? 0 : 1 + roll(trial, 10)) {
    case 0:
        make_file(world, index);
        break;
    case 1:
        calm_do(active_of(world), purge_request(world, item));
        break;
    case 2:
        if (datanode->is_up && mock_find(datanode, item->block.id) == NULL)
            mock_put(datanode, copy_of(item));
        break;
    case 3:
        (datanode->is_up && datanode->index > 0 ? mock_stop : mock_start)(datanode);
        break;
    case 4:
        mock_report_soon(datanode);
        break;
    case 5:
    case 6:
        crash(world, active_of(world), roll(trial, 500));
        break;
    case 7:
        destroy_something(world, datanode);
        break;
    default:
        set_replication(world, item, 1 + (uint32_t)roll(trial, 4));
    }
    calm_idle(world->simulation, one_in(trial, 8) ? roll(trial, 1200) : roll(trial, 100));
}

static void no_live_block_loses_its_last_replica_and_all_ends_whole(struct trial *trial)
{
    struct world *world = open_world(trial, 5);

    for (int step = 0; step < 60; step++)
        act(world);
    mend_all(world);
    assert_int_equal(count_doubted(world), 0);
    assert_true(world->mocks->deletions > 0 && world->mocks->copies > 0);
    close_world(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(no_replica_goes_before_the_delete_has_committed),
        EXAMPLE(an_active_without_its_lease_gives_no_command),
        EXAMPLE(an_unknown_block_is_kept_until_an_operator_agrees),
        EXAMPLE(a_replica_from_a_lost_future_is_kept_until_an_operator_agrees),
        EXAMPLE(what_was_deleted_while_a_datanode_was_away_goes_when_it_returns),
        EXAMPLE(a_deletion_that_was_lost_is_sent_again_after_a_full_report),
        EXAMPLE(a_surplus_replica_is_spared_if_the_other_is_lost_meanwhile),
        PROPERTY(a_new_active_trusts_no_replica_until_it_is_reported_again, 4),
        EXAMPLE(a_block_that_turns_out_to_exist_is_no_longer_given_up),
        EXAMPLE(a_standby_keeps_reports_that_run_ahead_of_its_log),
        EXAMPLE(after_a_cold_start_a_reader_is_told_to_try_again),
        EXAMPLE(a_cold_start_waits_longer_while_many_blocks_are_unreported),
        EXAMPLE(a_node_that_was_paused_blames_no_datanode),
        EXAMPLE(a_recovery_goes_on_after_a_failover),
        EXAMPLE(flushed_bytes_wait_for_the_only_datanode_that_has_them),
        EXAMPLE(a_recovery_that_missed_a_datanode_drops_no_block),
        EXAMPLE(a_cold_start_recovers_nothing_from_a_rebooted_datanode_alone),
        EXAMPLE(a_block_that_nobody_began_is_dropped),
        EXAMPLE(a_datanode_that_does_not_belong_changes_nothing),
        EXAMPLE(racks_follow_their_file),
        PROPERTY(no_live_block_loses_its_last_replica_and_all_ends_whole, 6),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
