#include "tests/server/depot.h"

#include <stdio.h>

#include "server/datanodes/registry.h"
#include "server/datanodes/reports.h"
#include "server/namespace/layout.h"

#define MAX_BLOCKS ((size_t)25000)
#define AN_AGE_MS ((uint64_t)1000 * 1000 * 1000)
#define VOLUME "disk"

/* The DataNodes */

static struct datanodes *datanodes_of(const struct depot *depot)
{
    return depot->solo->node.node->datanodes;
}

static struct view tip_of(const struct depot *depot)
{
    return store_tip(depot->solo->node.node->storage.store);
}

struct depot *depot_open(struct trial *trial, const struct store_limits *limits)
{
    return depot_open_beside(solo_open(trial, limits));
}

struct depot *depot_open_beside(struct solo *solo)
{
    struct trial *trial = solo->trial;
    struct depot *depot = ARENA_NEW(&trial->arena, struct depot);

    *depot = (struct depot){.solo = solo, .trial = trial};
    depot->first_id = block_counters_get(tip_of(depot)).last_id + 1;
    depot->blocks = memset(arena_alloc(&trial->arena, MAX_BLOCKS * sizeof *depot->blocks), 0,
                           MAX_BLOCKS * sizeof *depot->blocks);
    depot->solo->config->hadoop = (struct hadoop_config){.block_bytes = DEPOT_BLOCK_SIZE,
                                                         .replication = DEPOT_DATANODES,
                                                         .heartbeat_ms = 10,
                                                         .stale_after_ms = AN_AGE_MS,
                                                         .dead_after_ms = AN_AGE_MS};
    depot_join(depot);
    return depot;
}

struct stored *depot_find(struct depot *depot, uint64_t block_id)
{
    assert_in_range(block_id, depot->first_id, depot->first_id + MAX_BLOCKS - 1);
    depot->count = MAX(depot->count, block_id - depot->first_id + 1);
    return &depot->blocks[block_id - depot->first_id];
}

static struct reported reported_of(struct depot *depot, uint64_t block_id)
{
    const struct stored *stored = depot_find(depot, block_id);

    return (struct reported){block_id, stored->stamp, strlen(stored->text),
                             stored->is_finalized ? STATE_FINALIZED : STATE_BEING_WRITTEN};
}

void depot_enrol(struct depot *depot, uint16_t number)
{
    struct datanodes_turn turn = node_datanodes_turn(depot->solo->node.node);
    struct datanode_address address = {.ip = "127.0.0.1", .host_name = "dn", .data_port = number};
    struct volume_news news = {
        bytes_of_string(VOLUME), MEDIUM_DISK,
        .capacity = {.total_bytes = INT64_MAX / 8, .free_bytes = INT64_MAX / 8}};
    struct heartbeat heartbeat = {&news, 1, .hears_active = true};
    struct datanodes *datanodes = datanodes_of(depot);
    struct cairn_error *err = &depot->trial->err;
    struct full_report report;
    struct datanode *datanode;
    struct block block;

    (void)snprintf(address.uuid, sizeof address.uuid, "dn%u", number);
    assert_ok(registry_enrol(datanodes, &address, "3.4.1", &datanode, err), err);
    for (int i = 0; i < 3; i++) /* Until its report counts as fresh. */
        assert_ok(registry_heartbeat(datanodes, &turn, datanode, &heartbeat, err), err);
    assert_ok(report_begin(datanodes, datanode->volumes[0], &report, err), err);
    for (uint64_t id = depot->first_id; id < depot->first_id + depot->count; id++) {
        struct reported replica = reported_of(depot, id);
        if (replica.stamp != 0 && block_get(tip_of(depot), id, &block))
            assert_ok(report_add(datanodes, &report, &replica, 1, err), err);
    }
    assert_ok(report_end(datanodes, &report, err), err);
}

void depot_join(struct depot *depot)
{
    for (uint16_t number = 1; number <= DEPOT_DATANODES; number++)
        depot_enrol(depot, number);
    solo_idle(depot->solo, 2 * depot->solo->config->hadoop.heartbeat_ms);
}

void depot_report(struct depot *depot, uint64_t block_id)
{
    struct reported replica = reported_of(depot, block_id);
    struct cairn_error *err = &depot->trial->err;

    for (size_t i = 0; !depot->is_mute && i < DEPOT_DATANODES; i++)
        assert_ok(reports_note_replica(datanodes_of(depot),
                                       datanodes_at(datanodes_of(depot), i)->volumes[0], &replica,
                                       err),
                  err);
}

struct block depot_row(struct depot *depot, uint64_t block_id)
{
    struct block block;

    assert_true(block_get(tip_of(depot), block_id, &block));
    return block;
}

Pb__Inode *depot_stat(struct depot *depot, const char *path)
{
    Pb__Request *request = stat_request(depot->trial, path);

    request->stat->locate = new_message(depot->trial, &pb__locate__descriptor);
    Pb__Inode *inode = solo_do(depot->solo, request)->inode;
    for (Pb__Blocks *all = inode->blocks; all != NULL && all->more;) {
        Pb__Blocks joined = PB__BLOCKS__INIT;

        request->stat->locate->offset = all->blocks[--all->n_blocks]->offset;
        const Pb__Blocks *rest = solo_do(depot->solo, request)->inode->blocks;
        for (size_t i = 0; i < all->n_blocks + rest->n_blocks; i++)
            *PUSH(depot->trial, &joined, blocks) =
                i < all->n_blocks ? all->blocks[i] : rest->blocks[i - all->n_blocks];
        joined.last = rest->last;
        joined.more = rest->more;
        *all = joined;
    }
    return inode;
}

const char *depot_read(struct depot *depot, const char *path)
{
    const Pb__Inode *inode = depot_stat(depot, path);
    char *text = arena_alloc(&depot->trial->arena, inode->length + 1);
    uint64_t offset = 0;

    for (size_t i = 0; i < inode->blocks->n_blocks; i++) {
        const Pb__LocatedBlock *located = inode->blocks->blocks[i];
        const Pb__Block *block = located->block;
        const struct stored *stored = depot_find(depot, block->id);

        assert_int_equal(located->offset, offset);
        assert_in_range(block->length, 0, MIN(strlen(stored->text), inode->length - offset));
        assert_true(block->length == 0 || stored->stamp >= block->stamp);
        assert_true(block->length == 0 || (located->n_locations > 0 && !located->is_corrupt));
        memcpy(text + offset, stored->text, block->length);
        offset += block->length;
    }
    assert_int_equal(offset, inode->length);
    text[offset] = '\0';
    return text;
}

static Pb__Block *new_block(struct trial *trial, uint64_t id, uint64_t stamp, uint64_t length)
{
    Pb__Block *block = new_message(trial, &pb__block__descriptor);

    block->id = id;
    block->stamp = stamp;
    block->length = length;
    return block;
}

Pb__Request *depot_recover(struct depot *depot, const char *path)
{
    Pb__Request *request = REQUEST(depot->trial, END_RECOVERY);
    struct sight sight = present(tip_of(depot));
    uint64_t file_id = solo_do(depot->solo, stat_request(depot->trial, path))->inode->id;
    struct layout layout;
    struct inode inode;

    assert_true(inode_get_by_id(sight, file_id, &inode));
    layout_of(&inode, &layout);
    struct block row = depot_row(depot, layout_last(&layout)->block_id);
    struct stored *stored = depot_find(depot, row.id);
    assert_int_equal(row.state, BLOCK_RECOVERING);
    if (row.source_id != 0) {
        *stored = *depot_find(depot, row.source_id);
        stored->text[row.length] = '\0';
    }
    request->end_recovery->discard = stored->text[0] == '\0';
    request->end_recovery->block =
        new_block(depot->trial, row.source_id != 0 ? row.source_id : row.id, row.recovery_stamp,
                  strlen(stored->text));
    if (!request->end_recovery->discard) {
        stored->stamp = row.recovery_stamp;
        stored->is_finalized = true;
        depot_report(depot, row.id);
    }
    return request;
}

/* The client */

Pb__Request *layout_request(struct trial *trial, const char *path, uint32_t replication,
                            const char *holder)
{
    Pb__Request *request = create_request(trial, path, PARENTS | OVERWRITE);

    request->create->holder = string_to_pb(holder);
    request->create->layout = new_message(trial, &pb__layout__descriptor);
    request->create->layout->replication = replication;
    request->create->layout->block_size = DEPOT_BLOCK_SIZE;
    return request;
}

Pb__Request *reopen_request(struct trial *trial, const char *path, const char *holder)
{
    Pb__Request *request = PATH_REQUEST(trial, APPEND, path);

    request->append->holder = string_to_pb(holder);
    request->append->with_blocks = true;
    return request;
}

Pb__Request *truncate_request(struct trial *trial, const char *path, uint64_t length)
{
    Pb__Request *request = PATH_REQUEST(trial, TRUNCATE, path);

    request->truncate->length = length;
    return request;
}

static void take_block(struct scribe *scribe, const Pb__LocatedBlock *located)
{
    scribe->last = located != NULL ? located->block : NULL;
    scribe->is_writing = located != NULL && located->is_open;
}

struct scribe *scribe_open(struct depot *depot, Pb__Request *request)
{
    struct scribe *scribe = ARENA_NEW(&depot->trial->arena, struct scribe);
    const Pb__Written *written = solo_do(depot->solo, request)->written;
    bool is_new = request->operation_case == PB__REQUEST__OPERATION_CREATE;

    *scribe =
        (struct scribe){depot, new_message(depot->trial, &pb__writer__descriptor), NULL, false};
    scribe->writer->inode_id = written->inode->id;
    scribe->writer->holder = is_new ? request->create->holder : request->append->holder;
    take_block(scribe, written->block);
    return scribe;
}

static Pb__Block *finalize(struct scribe *scribe)
{
    if (scribe->is_writing) {
        struct stored *stored = depot_find(scribe->depot, scribe->last->id);
        stored->stamp = scribe->last->stamp;
        stored->is_finalized = true;
        depot_report(scribe->depot, scribe->last->id);
    }
    return scribe->last;
}

Pb__Request *scribe_add_request(struct scribe *scribe)
{
    Pb__Request *request = REQUEST(scribe->depot->trial, ADD_BLOCK);

    request->add_block->writer = scribe->writer;
    request->add_block->previous = finalize(scribe);
    return request;
}

Pb__Request *scribe_complete_request(struct scribe *scribe)
{
    Pb__Request *request = REQUEST(scribe->depot->trial, COMPLETE_FILE);

    request->complete_file->writer = scribe->writer;
    request->complete_file->last = finalize(scribe);
    return request;
}

Pb__Request *scribe_sync_request(struct scribe *scribe)
{
    Pb__Request *request = REQUEST(scribe->depot->trial, SYNC_FILE);

    request->sync_file->writer = scribe->writer;
    request->sync_file->last_length = scribe->is_writing ? scribe->last->length : 0;
    return request;
}

Pb__Request *scribe_abandon_request(struct scribe *scribe, uint64_t block_id)
{
    Pb__Request *request = REQUEST(scribe->depot->trial, ABANDON_BLOCK);

    request->abandon_block->writer = scribe->writer;
    request->abandon_block->block_id = block_id;
    return request;
}

Pb__Request *scribe_stamp_request(struct scribe *scribe)
{
    Pb__Request *request = REQUEST(scribe->depot->trial, NEW_STAMP);

    request->new_stamp->holder = scribe->writer->holder;
    request->new_stamp->block = scribe->last;
    return request;
}

Pb__Request *scribe_update_request(struct scribe *scribe, uint64_t stamp)
{
    struct trial *trial = scribe->depot->trial;
    Pb__Request *request = REQUEST(trial, UPDATE_PIPELINE);
    Pb__Location *location = APPEND(trial, request->update_pipeline, pipeline, location);

    location->datanode = string_to_pb("dn1");
    location->volume = string_to_pb(VOLUME);
    request->update_pipeline->holder = scribe->writer->holder;
    request->update_pipeline->block =
        new_block(trial, scribe->last->id, stamp, scribe->last->length);
    return request;
}

size_t scribe_write(struct scribe *scribe, const char *text)
{
    struct depot *depot = scribe->depot;
    bool has_added = false;

    for (; *text != '\0'; text++) {
        if (!scribe->is_writing || scribe->last->length == DEPOT_BLOCK_SIZE) {
            take_block(scribe, solo_do(depot->solo, scribe_add_request(scribe))->written->block);
            has_added = true;
        }
        CHECK(scribe->last != NULL);
        struct stored *stored = depot_find(depot, scribe->last->id);
        assert_int_equal(strlen(stored->text), scribe->last->length);
        stored->text[scribe->last->length++] = *text;
        stored->text[scribe->last->length] = '\0';
        stored->stamp = scribe->last->stamp;
        stored->is_finalized = false;
    }
    if (scribe->is_writing)
        depot_report(depot, scribe->last->id);
    return has_added ? scribe->last->length : SIZE_MAX;
}

void scribe_mend_pipeline(struct scribe *scribe)
{
    struct depot *depot = scribe->depot;
    uint64_t stamp =
        solo_do(depot->solo, scribe_stamp_request(scribe))->written->block->block->stamp;
    struct stored *stored = depot_find(depot, scribe->last->id);

    solo_do(depot->solo, scribe_update_request(scribe, stamp));
    stored->stamp = scribe->last->stamp = stamp;
    stored->is_finalized = false;
    depot_report(depot, scribe->last->id);
}

void scribe_close(struct scribe *scribe)
{
    assert_false(
        solo_do(scribe->depot->solo, scribe_complete_request(scribe))->written->is_pending);
}

void depot_put(struct depot *depot, const char *path, const char *text)
{
    struct scribe *scribe =
        scribe_open(depot, layout_request(depot->trial, path, DEPOT_DATANODES, "putter"));

    (void)scribe_write(scribe, text);
    scribe_close(scribe);
}
