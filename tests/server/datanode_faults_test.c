/* Files and their replicas, through random faults of nodes and DataNodes. */
#include "server/datanodes/copies.h"
#include "tests/server/world.h"

static bool is_whole(struct world *world)
{
    size_t wanted = 0;
    size_t held = 0;

    if (!mocks_is_quiet(world->mocks))
        return false;
    for (const struct item *item = world->items; item < world->items + WORLD_FILES; item++) {
        if (item->path == NULL)
            continue;
        wanted += item->replication;
        if (world_count_good(world, item) != item->replication)
            return false;
        FOR_EACH_MACHINE (world->simulation, machine)
            if (!machine_is_up(machine) || item_count_known(machine, item) != item->replication)
                return false;
    }
    FOR_EACH_MOCK (world->mocks, datanode)
        held += datanode->replica_count;
    return held == wanted;
}

static void mend_all(struct world *world)
{
    FOR_EACH_MOCK (world->mocks, datanode)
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
    for (const struct item *item = world->items; item < world->items + WORLD_FILES; item++) {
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
    world_settle(world);
}

static void make_file(struct world *world, size_t index)
{
    struct trial *trial = world->trial;
    struct item *item = &world->items[index];

    world_settle(world);
    const Pb__LocatedBlock *block = world_open_file(world, item, 1 + (uint32_t)roll(trial, 3));
    FOR_EACH_MOCK (world->mocks, datanode)
        for (size_t i = 0; i < block->n_locations; i++)
            if (!datanode->is_up &&
                datanode == mocks_find(world->mocks, block->locations[i]->datanode))
                mock_start(datanode);
    bool is_abandoned = one_in(trial, 3);
    mocks_write(world->mocks, block, item->block.length,
                is_abandoned ? STATE_BEING_WRITTEN : STATE_FINALIZED);
    if (!is_abandoned) {
        world_close_file(world, item);
        return;
    }
    if (one_in(trial, 2))
        world_crash(world, world_active(world), roll(trial, 300));
    calm_await(world->simulation, world_is_recovered(world, item));
    const Pb__Block *recovered = world_locate(world, item)->inode->blocks->last->block;
    assert_int_equal(recovered->length, item->block.length);
    item->block = *recovered;
}

static void act(struct world *world)
{
    struct trial *trial = world->trial;
    struct mocks *mocks = world->mocks;
    struct mock_datanode *datanode = &mocks->datanodes[roll(trial, mocks->count)];
    size_t index = roll(trial, WORLD_FILES);
    struct item *item = &world->items[index];

    switch (item->path == NULL ? 0 : 1 + roll(trial, 10)) {
    case 0:
        make_file(world, index);
        break;
    case 1:
        calm_do(world_active(world), world_purge_request(world, item));
        break;
    case 2:
        if (datanode->is_up && mock_find(datanode, item->block.id) == NULL)
            mock_put(datanode, item_replica(item));
        break;
    case 3:
        (datanode->is_up && datanode->index > 0 ? mock_stop : mock_start)(datanode);
        break;
    case 4:
        mock_report_soon(datanode);
        break;
    case 5:
    case 6:
        world_crash(world, world_active(world), roll(trial, 500));
        break;
    case 7:
        destroy_something(world, datanode);
        break;
    default:
        world_set_replication(world, item, 1 + (uint32_t)roll(trial, 4));
    }
    calm_idle(world->simulation, one_in(trial, 8) ? roll(trial, 1200) : roll(trial, 100));
}

static void no_live_block_loses_its_last_replica_and_all_ends_whole(struct trial *trial)
{
    struct world *world = world_open(trial, 5);

    for (int step = 0; step < 60; step++)
        act(world);
    mend_all(world);
    assert_int_equal(world_count_doubted(world), 0);
    assert_true(world->mocks->deletions > 0 && world->mocks->copies > 0);
    world_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(no_live_block_loses_its_last_replica_and_all_ends_whole, 6),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
