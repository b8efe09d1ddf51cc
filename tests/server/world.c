#include "tests/server/world.h"

#include "server/datanodes/datanodes.h"

#define BLOCK_SIZE MIB
#define HOLDER "writer"

bool replica_is_of(const struct mock_replica *replica, const struct item *item)
{
    return replica != NULL && replica->state == STATE_FINALIZED &&
           replica->stamp == item->block.stamp && replica->length == item->block.length;
}

size_t world_count_good(struct world *world, const struct item *item)
{
    size_t count = 0;

    FOR_EACH_MOCK (world->mocks, datanode)
        count += replica_is_of(mock_find(datanode, item->block.id), item);
    return count;
}

static void check_deletion(void *context, const struct mock_datanode *datanode,
                           const struct mock_replica *replica)
{
    struct world *world = context;

    for (const struct item *item = world->items; item < world->items + WORLD_FILES; item++)
        if (item->path != NULL && item->block.id == replica->id && replica_is_of(replica, item) &&
            world_count_good(world, item) == 1)
            fail_msg("%s was told to delete the last good replica of %s", datanode->uuid,
                     item->path);
}

static void on_tick(void *context)
{
    struct world *world = context;

    mocks_step(world->mocks, world->simulation->now_ms);
}

void world_settle(struct world *world)
{
    calm_await(world->simulation,
               simulation_active(world->simulation) != NULL && mocks_is_quiet(world->mocks));
}

struct world *world_open(struct trial *trial, size_t datanode_count)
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
    world_settle(world);
    return world;
}

void world_close(struct world *world)
{
    FOR_EACH_MOCK (world->mocks, datanode)
        mock_stop(datanode);
    simulation_close(world->simulation);
}

struct machine *world_active(struct world *world)
{
    calm_await(world->simulation, simulation_active(world->simulation) != NULL);
    return simulation_active(world->simulation);
}

void world_crash(struct world *world, struct machine *machine, uint64_t down_ms)
{
    mocks_hang_up(world->mocks, &machine->server);
    machine_crash(machine, true, world->simulation->now_ms + down_ms);
}

void machine_deafen(struct machine *machine, uint64_t until_ms)
{
    for (int i = 0; i < MAX_MACHINES; i++)
        machine->deaf_until_ms[i] = until_ms;
}

void world_ignore_commands(struct world *world, bool ignores)
{
    FOR_EACH_MOCK (world->mocks, datanode)
        datanode->ignores_commands = ignores;
}

void world_mute(struct world *world, const struct machine *machine, bool is_mute)
{
    FOR_EACH_MOCK (world->mocks, datanode)
        datanode->links[machine->index].is_mute = is_mute;
}

/* Files */

static Pb__Writer *writer_of(struct world *world, const struct item *item)
{
    Pb__Writer *writer = new_message(world->trial, &pb__writer__descriptor);

    writer->inode_id = item->inode_id;
    writer->holder = string_to_pb(HOLDER);
    return writer;
}

const Pb__LocatedBlock *world_open_file(struct world *world, struct item *item,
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
    item->inode_id = calm_do(world_active(world), create)->written->inode_id;
    add->add_block->writer = writer_of(world, item);
    const Pb__LocatedBlock *block = calm_do(world_active(world), add)->written->block;
    item->block = *block->block;
    item->block.length = 1 + roll(trial, BLOCK_SIZE - 1);
    return block;
}

void world_close_file(struct world *world, struct item *item)
{
    Pb__Request *complete = REQUEST(world->trial, COMPLETE_FILE);

    complete->complete_file->writer = writer_of(world, item);
    complete->complete_file->last = &item->block;
    calm_await(world->simulation, !calm_do(world_active(world), complete)->written->is_pending);
}

struct item *world_write_file(struct world *world, size_t index, uint32_t replication)
{
    struct item *item = &world->items[index];
    const Pb__LocatedBlock *block = world_open_file(world, item, replication);

    mocks_write(world->mocks, block, item->block.length, STATE_FINALIZED);
    world_close_file(world, item);
    return item;
}

Pb__Request *world_purge_request(struct world *world, struct item *item)
{
    Pb__Request *request = delete_request(world->trial, item->path, PURGE);

    item->path = NULL;
    return request;
}

void world_set_replication(struct world *world, struct item *item, uint32_t replication)
{
    Pb__Request *request = PATH_REQUEST(world->trial, SET_REPLICATION, item->path);

    request->set_replication->replication = item->replication = replication;
    calm_do(world_active(world), request);
}

Pb__Reply *world_locate(struct world *world, const struct item *item)
{
    Pb__Request *request = stat_request(world->trial, item->path);

    request->stat->locate = new_message(world->trial, &pb__locate__descriptor);
    return calm_call(world_active(world), request);
}

bool world_is_recovered(struct world *world, const struct item *item)
{
    Pb__Request *request = PATH_REQUEST(world->trial, RECOVER_LEASE, item->path);

    return !calm_do(world_active(world), request)->written->is_pending;
}

size_t item_count_known(const struct machine *machine, const struct item *item)
{
    return datanodes_count_finalized(machine->server.node->datanodes, item->block.id,
                                     item->block.stamp, item->block.length);
}

uint64_t world_count_doubted(struct world *world)
{
    const struct datanodes *datanodes = world_active(world)->server.node->datanodes;
    uint64_t count = 0;

    FOR_EACH_DATANODE (datanodes, datanode)
        for (size_t i = 0; i < datanode->volume_count; i++)
            count += datanode->volumes[i]->doubted_count;
    return count;
}

struct mock_datanode *world_find_holder(struct world *world, const struct item *item)
{
    FOR_EACH_MOCK (world->mocks, datanode)
        if (datanode->is_up && replica_is_of(mock_find(datanode, item->block.id), item))
            return datanode;
    fail_msg("nobody holds %s", item->path);
    return NULL;
}

struct mock_replica item_replica(const struct item *item)
{
    return (struct mock_replica){
        .id = item->block.id, .stamp = item->block.stamp, .length = item->block.length};
}
