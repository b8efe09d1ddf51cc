#include "tests/server/herd.h"

#include "server/datanodes/registry.h"

#define TICK_MS 100
#define WRITER "writer"

static struct datanodes *datanodes_of(const struct herd *herd)
{
    return herd->solo->node.node->datanodes;
}

struct datanode *herd_registered(const struct herd *herd, size_t index)
{
    return datanodes_find(datanodes_of(herd), bytes_of_string(herd->datanodes[index].uuid));
}

unsigned herd_holders(const struct herd *herd, uint64_t block_id)
{
    unsigned holders = 0;

    for (size_t i = 0; i < herd->size; i++) {
        const struct mock_replica *replica = mock_find(&herd->datanodes[i], block_id);

        holders |= (unsigned)(replica != NULL && !replica->is_rotten) << i;
    }
    return holders;
}

void herd_arrange(struct herd *herd, uint64_t block_id, unsigned holders)
{
    unsigned present = herd_holders(herd, block_id);
    struct mock_replica replica = *mock_find(&herd->datanodes[__builtin_ctz(present)], block_id);

    for (size_t i = 0; i < herd->size; i++)
        if ((present & ~holders) >> i & 1)
            mock_drop(&herd->datanodes[i], block_id);
        else if ((holders & ~present) >> i & 1)
            mock_put(&herd->datanodes[i], replica);
}

/* Time */

static bool is_calling(const struct herd *herd)
{
    for (size_t i = 0; i < herd->size; i++)
        if (herd->datanodes[i].links[0].result != NULL)
            return true;
    return false;
}

/* A command that one DataNode has just obeyed may give an earlier one news, so it steps twice. */
void herd_flush(struct herd *herd)
{
    do {
        solo_idle(herd->solo, 1);
        mocks_step(herd->mocks, herd->mocks->now_ms);
        mocks_step(herd->mocks, herd->mocks->now_ms);
    } while (is_calling(herd));
}

void herd_run(struct herd *herd, uint64_t duration_ms)
{
    herd_flush(herd);
    for (uint64_t ms = 0; ms < duration_ms; ms += TICK_MS) {
        herd->mocks->now_ms += TICK_MS;
        herd->solo->node.host.now_ms += TICK_MS;
        herd_flush(herd);
    }
}

static void set_racks(struct herd *herd)
{
    struct racks racks = {0};
    const char *text = "";

    for (size_t i = 0; i < herd->size; i++)
        text = trial_format(herd->trial, "%s%s /rack%zu\n", text, herd->datanodes[i].host,
                            i % herd->rack_count);
    CHECK(racks_parse(&racks, bytes_of_string(text), &herd->trial->err) == 0);
    registry_set_racks(datanodes_of(herd), &racks);
}

struct herd *herd_open(struct trial *trial, size_t size, size_t rack_count)
{
    struct herd *herd = ARENA_NEW(&trial->arena, struct herd);
    struct solo *solo = solo_open(trial, &store_default_limits);
    struct mocks *mocks = mocks_open(trial, (struct test_node *[]){&solo->node}, 1, size);
    struct hadoop_config *config = &solo->config->hadoop;

    *herd = (struct herd){trial, solo, mocks, mocks->datanodes, size, rack_count};
    config->heartbeat_ms = mocks->heartbeat_ms = HERD_HEARTBEAT_MS;
    config->stale_after_ms = 4 * HERD_HEARTBEAT_MS;
    config->dead_after_ms = HERD_DEAD_MS;
    config->startup_wait_ms = 2 * HERD_HEARTBEAT_MS;
    set_racks(herd);
    herd_run(herd, 3 * HERD_HEARTBEAT_MS);
    return herd;
}

void herd_close(struct herd *herd)
{
    solo_close(herd->solo);
}

void herd_restart_node(struct herd *herd)
{
    solo_restart(herd->solo);
    set_racks(herd);
}

/* Writing */

static Pb__Writer *create(struct herd *herd, const char *path, uint32_t replication)
{
    struct trial *trial = herd->trial;
    Pb__Request *request = create_request(trial, path, PARENTS);
    Pb__Writer *writer = new_message(trial, &pb__writer__descriptor);

    request->create->holder = writer->holder = string_to_pb(WRITER);
    request->create->layout = new_message(trial, &pb__layout__descriptor);
    request->create->layout->replication = replication;
    request->create->layout->block_size = HERD_BLOCK_SIZE;
    writer->inode_id = solo_do(herd->solo, request)->written->inode_id;
    return writer;
}

static Pb__LocatedBlock *add_block(struct herd *herd, Pb__Writer *writer, Pb__Block *previous)
{
    Pb__Request *request = REQUEST(herd->trial, ADD_BLOCK);

    request->add_block->writer = writer;
    request->add_block->previous = previous;
    return solo_do(herd->solo, request)->written->block;
}

void herd_begin_writing(struct herd *herd, const char *path, uint32_t replication)
{
    (void)add_block(herd, create(herd, path, replication), NULL);
}

uint64_t herd_write_unclosed(struct herd *herd, const char *path, uint32_t replication,
                             uint64_t length)
{
    Pb__Request *sync = REQUEST(herd->trial, SYNC_FILE);
    Pb__Writer *writer = sync->sync_file->writer = create(herd, path, replication);
    Pb__LocatedBlock *first = add_block(herd, writer, NULL);

    first->block->length = sync->sync_file->last_length = length;
    mocks_write(herd->mocks, add_block(herd, writer, first->block), length, STATE_BEING_WRITTEN);
    mocks_write(herd->mocks, first, length, STATE_FINALIZED);
    solo_do(herd->solo, sync);
    herd_flush(herd);
    return first->block->id;
}

uint64_t herd_write(struct herd *herd, const char *path, uint32_t replication, size_t block_count,
                    uint64_t length)
{
    Pb__Request *complete = REQUEST(herd->trial, COMPLETE_FILE);
    Pb__Writer *writer = create(herd, path, replication);
    Pb__Block *last = NULL;
    uint64_t first_id = 0;

    for (size_t i = 0; i < block_count; i++) {
        Pb__LocatedBlock *located = add_block(herd, writer, last);

        last = located->block;
        last->length = length;
        first_id = i == 0 ? last->id : first_id;
        mocks_write(herd->mocks, located, length, STATE_FINALIZED);
        herd_flush(herd);
    }
    complete->complete_file->writer = writer;
    complete->complete_file->last = last;
    assert_false(solo_do(herd->solo, complete)->written->is_pending);
    return first_id;
}
