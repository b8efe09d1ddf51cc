/* When DataNodes are told to delete a replica, and when they must not be. */
#include "server/datanodes/internal.h"
#include "tests/server/world.h"

#define FOREIGN_ID 77

static void no_replica_goes_before_the_delete_has_committed(struct trial *trial)
{
    struct world *world = world_open(trial, 3);
    struct item *item = world_write_file(world, 0, 3);
    struct machine *active = world_active(world);
    uint64_t until_ms = world->simulation->now_ms + 300;
    struct connection connection;

    FOR_EACH_MACHINE (world->simulation, machine)
        machine->stalled_until_ms[LANE_LOG] = until_ms;
    connection_open(&connection, &active->server);
    assert_ok(connection_send(&connection, batch_of(trial, world_purge_request(world, item))),
              &trial->err);
    FOR_EACH_MOCK (world->mocks, datanode)
        mock_report_soon(datanode);
    calm_idle(world->simulation, 280);
    assert_null(connection.arrivals);
    assert_int_equal(world->mocks->deletions, 0);

    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    world_settle(world);
    FOR_EACH_MACHINE (world->simulation, machine)
        assert_int_equal(item_count_known(machine, item), 0);
    connection_close(&connection);
    world_close(world);
}

static void an_active_without_its_lease_gives_no_command(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world_write_file(world, 0, 1);
    struct machine *active = world_active(world);
    struct mock_link *link = &world->mocks->datanodes[0].links[active->index];

    world->simulation->config->hadoop.dead_after_ms = CALM_PATIENCE_MS;
    link->is_mute = true;
    calm_do(active, world_purge_request(world, item));
    machine_deafen(active, UINT64_MAX);
    calm_await(world->simulation, node_read_readiness(active->server.node) != READY);
    assert_true(active->server.node->is_leading);

    const Hadoop__HeartbeatResponse *response =
        hadoop_send(&active->server, "", "sendHeartbeat", mock_heartbeat(link), NULL)->response;
    assert_int_equal(response->n_commands, 0);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    world_close(world);
}

/* No write raises the txid afterwards. */
static void an_active_that_regains_its_lease_is_still_obeyed(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world_write_file(world, 0, 2);
    struct machine *active = world_active(world);

    calm_idle(world->simulation, A_WHILE_MS);
    uint64_t txid = node_applied_txid(active->server.node);
    machine_deafen(active, UINT64_MAX);
    calm_await(world->simulation, node_read_readiness(active->server.node) != READY);
    calm_idle(world->simulation, 2 * world->mocks->heartbeat_ms);
    machine_deafen(active, 0);
    mock_drop(world->mocks->datanodes, item->block.id);
    calm_await(world->simulation, world_count_good(world, item) == 2);
    assert_int_equal(node_applied_txid(active->server.node), txid);
    world_close(world);
}

static void an_unknown_block_is_kept_until_an_operator_agrees(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct mock_datanode *datanode = world->mocks->datanodes;
    struct item *item = world_write_file(world, 0, 1);

    mock_put(datanode, (struct mock_replica){.id = FOREIGN_ID, .stamp = 1, .length = 5});
    mock_put(datanode, (struct mock_replica){.id = item->block.id + 1, .stamp = 1, .length = 5});
    for (int round = 0; round < 2; round++) {
        mock_report_soon(datanode);
        calm_idle(world->simulation, A_WHILE_MS);
        assert_int_equal(world_count_doubted(world), 2);
        assert_int_equal(world->mocks->deletions, 0);
        world_crash(world, world_active(world), 0);
        world_settle(world);
    }
    calm_do(world_active(world), REQUEST(trial, AGREE_TO_DELETE));
    calm_await(world->simulation, world->mocks->deletions == 2 && world_count_doubted(world) == 0);
    assert_null(mock_find(datanode, FOREIGN_ID));
    assert_int_equal(world_count_good(world, item), 1);
    world_close(world);
}

static void a_replica_from_a_lost_future_is_kept_until_an_operator_agrees(struct trial *trial)
{
    struct world *world = world_open(trial, 3);
    struct item *item = world_write_file(world, 0, 2);
    struct mock_datanode *datanode = world_find_holder(world, item);
    struct mock_replica appended = item_replica(item);

    appended.stamp += 1000;
    appended.length++;
    mock_put(datanode, appended);
    calm_await(world->simulation, world_count_good(world, item) == 2);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(world_count_doubted(world), 1);
    assert_int_equal(world->mocks->deletions, 0);

    calm_do(world_active(world), REQUEST(trial, AGREE_TO_DELETE));
    calm_await(world->simulation, mock_find(datanode, item->block.id) == NULL);
    world_close(world);
}

static void what_was_deleted_while_a_datanode_was_away_goes_when_it_returns(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world_write_file(world, 0, 1);

    mock_stop(world->mocks->datanodes);
    calm_await(world->simulation, item_count_known(world_active(world), item) == 0);
    calm_do(world_active(world), world_purge_request(world, item));
    mock_start(world->mocks->datanodes);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    world_close(world);
}

static void a_deletion_that_was_lost_is_sent_again_after_a_full_report(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world_write_file(world, 0, 1);

    world_ignore_commands(world, true);
    calm_do(world_active(world), world_purge_request(world, item));
    calm_await(world->simulation, world->mocks->deletions == 1);
    world_ignore_commands(world, false);
    mock_report_soon(world->mocks->datanodes);
    calm_await(world->simulation, mocks_count_replicas(world->mocks, item->block.id) == 0);
    world_close(world);
}

static void a_lost_deletion_does_not_keep_a_block_short_until_then(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world_write_file(world, 0, 2);

    world_ignore_commands(world, true);
    world_set_replication(world, item, 1);
    calm_await(world->simulation, world->mocks->deletions == 1);
    world_ignore_commands(world, false);
    world_set_replication(world, item, 2);
    calm_await(world->simulation, item_count_known(world_active(world), item) == 2);
    world_close(world);
}

static struct mock_datanode *condemned_holder(struct world *world, const struct item *item)
{
    struct block block = {.id = item->block.id};
    struct locations replicas;

    datanodes_replicas(world_active(world)->server.node->datanodes, &block, &replicas);
    for (size_t i = 0; i < replicas.count; i++)
        if (replicas.items[i].condition == REPLICA_DELETING)
            return mocks_find(world->mocks,
                              string_to_pb(replicas.items[i].volume->datanode->address.uuid));
    return NULL;
}

static void a_surplus_replica_is_spared_if_the_other_is_lost_meanwhile(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world_write_file(world, 0, 2);
    struct machine *active = world_active(world);

    /* The healer takes a second to come to a change, and trusts no stale DataNode's replica. */
    world->simulation->config->hadoop.stale_after_ms = CALM_PATIENCE_MS;
    world->simulation->config->hadoop.dead_after_ms = CALM_PATIENCE_MS;
    calm_idle(world->simulation, A_WHILE_MS);
    world_mute(world, active, true);
    world_set_replication(world, item, 1);
    calm_await(world->simulation, condemned_holder(world, item) != NULL);
    struct mock_datanode *other =
        &world->mocks->datanodes[1 - condemned_holder(world, item)->index];
    mock_lose(other, item->block.id);
    mock_report_soon(other);
    other->links[active->index].is_mute = false;
    calm_await(world->simulation, item_count_known(active, item) == 0);

    world_mute(world, active, false);
    calm_await(world->simulation, item_count_known(active, item) == 1);
    assert_int_equal(world->mocks->deletions, 0);
    world_close(world);
}

/* The old active has one of two deleted, and no other node hears of it. */
static void a_new_active_trusts_no_replica_until_it_is_reported_again(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world_write_file(world, 0, 2);
    struct machine *old = world_active(world);

    calm_idle(world->simulation, A_WHILE_MS);
    FOR_EACH_MACHINE (world->simulation, machine)
        world_mute(world, machine, machine != old);
    world_set_replication(world, item, 1);
    calm_await(world->simulation, world_count_good(world, item) == 1);
    world_crash(world, old, CALM_PATIENCE_MS);
    FOR_EACH_MACHINE (world->simulation, machine) {
        world_mute(world, machine, false);
        FOR_EACH_MOCK (world->mocks, datanode)
            datanode->links[machine->index].news = NULL;
    }
    assert_int_equal(item_count_known(world_active(world), item), 2);
    calm_await(world->simulation, item_count_known(world_active(world), item) == 1);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_int_equal(world->mocks->deletions, 1);
    assert_int_equal(item_count_known(world_active(world), item), 1);
    world_close(world);
}

/* An active that has been deposed unawares hears of its successor's blocks, and under an agreement
 * gives them up. If it leads again before a long queue is withdrawn, only the mark is looked at. */
static void a_block_that_turns_out_to_exist_is_no_longer_given_up(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct machine *old = world_active(world);
    struct datanodes *datanodes = old->server.node->datanodes;
    struct reported next = {.block_id = world_write_file(world, 0, 1)->block.id + 1};

    world->simulation->config->hadoop.dead_after_ms = CALM_PATIENCE_MS;
    calm_do(old, REQUEST(trial, AGREE_TO_DELETE));
    world_settle(world);
    world_mute(world, old, true);
    assert_ok(
        reports_note_replica(datanodes, datanodes_at(datanodes, 0)->volumes[0], &next, &trial->err),
        &trial->err);
    calm_await(world->simulation,
               replica_map_find(&datanodes->map, next.block_id).items->is_released);

    calm_do(old, REQUEST(trial, FAILOVER));
    assert_int_equal(world_open_file(world, &world->items[1], 1)->block->id, next.block_id);
    calm_idle(world->simulation, A_WHILE_MS);
    assert_false(replica_map_find(&datanodes->map, next.block_id).items->is_released);
    world_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(no_replica_goes_before_the_delete_has_committed),
        EXAMPLE(an_active_without_its_lease_gives_no_command),
        EXAMPLE(an_active_that_regains_its_lease_is_still_obeyed),
        EXAMPLE(an_unknown_block_is_kept_until_an_operator_agrees),
        EXAMPLE(a_replica_from_a_lost_future_is_kept_until_an_operator_agrees),
        EXAMPLE(what_was_deleted_while_a_datanode_was_away_goes_when_it_returns),
        EXAMPLE(a_deletion_that_was_lost_is_sent_again_after_a_full_report),
        EXAMPLE(a_lost_deletion_does_not_keep_a_block_short_until_then),
        EXAMPLE(a_surplus_replica_is_spared_if_the_other_is_lost_meanwhile),
        PROPERTY(a_new_active_trusts_no_replica_until_it_is_reported_again, 4),
        EXAMPLE(a_block_that_turns_out_to_exist_is_no_longer_given_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
