/* Recovering an open block, while nodes and DataNodes fail. */
#include "tests/server/depot.h"
#include "tests/server/world.h"

static uint64_t length_of(struct world *world, const struct item *item)
{
    return calm_do(world_active(world), stat_request(world->trial, item->path))->inode->length;
}

static void a_recovery_goes_on_after_a_failover(struct trial *trial)
{
    struct world *world = world_open(trial, 3);
    struct item *item = world->items;
    const Pb__LocatedBlock *block = world_open_file(world, item, 3);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    world_ignore_commands(world, true);
    assert_false(world_is_recovered(world, item));
    calm_await(world->simulation, world->mocks->recoveries == 1);
    world_crash(world, world_active(world), CALM_PATIENCE_MS);
    world_ignore_commands(world, false);
    calm_await(world->simulation, length_of(world, item) == item->block.length);
    assert_int_equal(world_locate(world, item)->inode->blocks->last->n_locations, 3);
    world_close(world);
}

static uint64_t recovery_stamp_of(struct world *world, const struct item *item)
{
    struct block block;

    assert_true(block_get(store_tip(world_active(world)->server.node->storage.store),
                          item->block.id, &block));
    return block.recovery_stamp;
}

static void an_attempt_that_is_overtaken_before_it_is_sent_is_dropped(struct trial *trial)
{
    struct world *world = world_open(trial, 1);
    struct item *item = world->items;

    world->simulation->config->hadoop.dead_after_ms = 10 * CALM_PATIENCE_MS;
    const Pb__LocatedBlock *block = world_open_file(world, item, 1);
    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    world_settle(world);
    world_mute(world, world_active(world), true);
    assert_false(world_is_recovered(world, item));
    uint64_t first_stamp = recovery_stamp_of(world, item);
    calm_await(world->simulation,
               !world_is_recovered(world, item) && recovery_stamp_of(world, item) > first_stamp);

    world_mute(world, world_active(world), false);
    calm_await(world->simulation, length_of(world, item) == item->block.length);
    assert_int_equal(world->mocks->recoveries, 1);
    world_close(world);
}

static void flushed_bytes_wait_for_the_only_datanode_that_has_them(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world->items;
    const Pb__LocatedBlock *block = world_open_file(world, item, 1);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    struct mock_datanode *holder = mocks_find(world->mocks, block->locations[0]->datanode);
    world_settle(world);
    mock_stop(holder);
    calm_idle(world->simulation, 2 * world->simulation->config->hadoop.dead_after_ms);
    assert_int_equal(calm_do(world_active(world), PATH_REQUEST(trial, CHECK_BLOCKS, "/"))
                         ->checked_blocks->troubles->missing,
                     1);
    assert_refused(trial,
                   calm_call(world_active(world), PATH_REQUEST(trial, RECOVER_LEASE, item->path)),
                   CAIRN_WRONG_STATE, "stays open");

    mock_start(holder);
    calm_await(world->simulation, length_of(world, item) == item->block.length);
    assert_false(world_locate(world, item)->inode->is_open);
    world_close(world);
}

static void a_recovery_that_missed_a_datanode_drops_no_block(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world->items;
    struct mock_datanode *datanodes = world->mocks->datanodes;
    const Pb__LocatedBlock *block = world_open_file(world, item, 2);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    world_settle(world);
    mock_lose(&datanodes[0], item->block.id);
    mock_stop(&datanodes[1]);
    const struct mock_link *link = &datanodes[0].links[world_active(world)->index];
    calm_await(world->simulation, world_is_recovered(world, item) ||
                                      (link->recovered != NULL && link->recovered->call == NULL));
    assert_contains(link->recovered->message, "is kept");

    mock_start(&datanodes[1]);
    calm_await(world->simulation, world_is_recovered(world, item));
    assert_int_equal(length_of(world, item), item->block.length);
    world_close(world);
}

/* Every node starts again, and every DataNode is down. */
static void start_cold(struct world *world)
{
    world->simulation->config->hadoop.startup_wait_ms = 2 * A_WHILE_MS;
    FOR_EACH_MOCK (world->mocks, datanode)
        mock_stop(datanode);
    FOR_EACH_MACHINE (world->simulation, machine)
        world_crash(world, machine, 0);
}

static void a_cold_start_recovers_nothing_from_a_rebooted_datanode_alone(struct trial *trial)
{
    struct world *world = world_open(trial, 2);
    struct item *item = world->items;
    struct mock_datanode *rebooted = world->mocks->datanodes;
    const Pb__LocatedBlock *block = world_open_file(world, item, 2);

    mocks_write(world->mocks, block, item->block.length, STATE_BEING_WRITTEN);
    start_cold(world);
    mock_find(rebooted, item->block.id)->state = STATE_AWAITING_RECOVERY;
    mock_find(rebooted, item->block.id)->length = 0;
    mock_start(rebooted);
    assert_false(world_is_recovered(world, item));
    calm_idle(world->simulation, A_WHILE_MS);

    mock_start(&world->mocks->datanodes[1]);
    calm_await(world->simulation, world_is_recovered(world, item));
    assert_int_equal(length_of(world, item), item->block.length);
    world_close(world);
}

static void write_after_a_cold_start(struct trial *trial, bool second_returns)
{
    struct world *world = world_open(trial, 2);
    struct item *appended = world_write_file(world, 0, 2);
    struct item *cut = world_write_file(world, 1, 2);
    Pb__Request *add = REQUEST(trial, ADD_BLOCK);
    Pb__Request *writes[] = {add, reopen_request(trial, appended->path, "writer"),
                             truncate_request(trial, cut->path, cut->block.length - 1)};

    world->simulation->config->hadoop.min_block_bytes = 0;
    add->add_block->writer = new_message(trial, &pb__writer__descriptor);
    add->add_block->writer->holder = string_to_pb("writer");
    add->add_block->writer->inode_id =
        calm_do(world_active(world), layout_request(trial, "/new", 2, "writer"))->written->inode_id;
    start_cold(world);
    struct machine *active = world_active(world);
    mock_start(&world->mocks->datanodes[0]);
    calm_await(world->simulation, item_count_known(active, cut) == 1);
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        assert_int_equal(calm_call(active, writes[i])->error->code, PB__CODE__UNAVAILABLE);

    if (second_returns) {
        mock_start(&world->mocks->datanodes[1]);
        calm_await(world->simulation, item_count_known(active, cut) == 2);
    } else {
        calm_idle(world->simulation, 3 * A_WHILE_MS);
    }
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(calm_do(active, writes[i])->written->block->n_locations,
                         1 + second_returns);
    calm_do(active, writes[2]);
    world_close(world);
}

static void after_a_cold_start_writers_wait_for_a_full_pipeline(struct trial *trial)
{
    write_after_a_cold_start(trial, true);
}

static void writers_wait_for_it_no_longer_than_the_node_does(struct trial *trial)
{
    write_after_a_cold_start(trial, false);
}

static void a_block_that_nobody_began_is_dropped(struct trial *trial)
{
    struct world *world = world_open(trial, 3);

    world_open_file(world, &world->items[0], 3);
    world_open_file(world, &world->items[1], 3);
    calm_await(world->simulation, world_is_recovered(world, &world->items[0]));
    world_crash(world, world_active(world), CALM_PATIENCE_MS);
    calm_await(world->simulation, world_is_recovered(world, &world->items[1]));
    assert_null(world_locate(world, &world->items[0])->inode->blocks->last);
    assert_null(world_locate(world, &world->items[1])->inode->blocks->last);
    world_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_recovery_goes_on_after_a_failover),
        EXAMPLE(an_attempt_that_is_overtaken_before_it_is_sent_is_dropped),
        EXAMPLE(flushed_bytes_wait_for_the_only_datanode_that_has_them),
        EXAMPLE(a_recovery_that_missed_a_datanode_drops_no_block),
        EXAMPLE(a_cold_start_recovers_nothing_from_a_rebooted_datanode_alone),
        EXAMPLE(after_a_cold_start_writers_wait_for_a_full_pipeline),
        EXAMPLE(writers_wait_for_it_no_longer_than_the_node_does),
        EXAMPLE(a_block_that_nobody_began_is_dropped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
