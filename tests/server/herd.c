#include "tests/server/herd.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/datanodes/commands.h"
#include "server/datanodes/registry.h"

#define TICK_MS 100
#define TICKS_PER_HEARTBEAT 10
#define DISK_BYTES ((uint64_t)1 << 44)
#define WRITER "writer"

static struct datanodes *datanodes_of(const struct herd *herd)
{
    return herd->solo->node.node->datanodes;
}

/* A beast's disk */

struct datanode *beast_registered(const struct beast *beast)
{
    struct datanode *datanode =
        datanodes_find(datanodes_of(beast->herd), bytes_of_string(beast->address.uuid));

    return datanode != NULL && datanode->liveness != DATANODE_DEAD ? datanode : NULL;
}

static struct volume_news volume_news_of(const struct beast *beast)
{
    return (struct volume_news){
        .id = bytes_of_string("disk"),
        .medium = MEDIUM_DISK,
        .capacity = {.total_bytes = DISK_BYTES,
                     .used_bytes = DISK_BYTES - beast->free_bytes,
                     .free_bytes = beast->free_bytes},
    };
}

/* NULL if the beast cannot tell the node anything. */
static struct volume *volume_of(const struct beast *beast)
{
    struct datanode *datanode = beast_registered(beast);
    struct volume_news news = volume_news_of(beast);
    struct volume *volume;

    if (datanode == NULL || beast->is_down)
        return NULL;
    CHECK(registry_volume(datanodes_of(beast->herd), datanode, &news, &volume,
                          &beast->herd->trial->err) == 0);
    return volume;
}

struct stored *beast_find(const struct beast *beast, uint64_t block_id)
{
    for (size_t i = 0; i < beast->count; i++)
        if (beast->disk[i].block_id == block_id)
            return &beast->disk[i];
    return NULL;
}

static struct reported reported_of(const struct stored *replica)
{
    return (struct reported){replica->block_id, replica->stamp, replica->length, STATE_FINALIZED};
}

void beast_store(struct beast *beast, struct stored replica)
{
    struct volume *volume = volume_of(beast);
    struct reported reported = reported_of(&replica);

    beast->disk = must_grow(beast->disk, beast->count, &beast->capacity, sizeof *beast->disk);
    beast->disk[beast->count++] = replica;
    if (volume != NULL)
        CHECK(reports_note_replica(datanodes_of(beast->herd), volume, &reported,
                                   &beast->herd->trial->err) == 0);
}

void beast_drop(struct beast *beast, uint64_t block_id)
{
    struct stored *replica = beast_find(beast, block_id);
    struct volume *volume = volume_of(beast);

    CHECK(replica != NULL);
    if (volume != NULL)
        reports_note_deletion(datanodes_of(beast->herd), volume, block_id, replica->stamp);
    *replica = beast->disk[--beast->count];
}

void beast_rot(struct beast *beast, uint64_t block_id)
{
    struct stored *replica = beast_find(beast, block_id);
    struct volume *volume = volume_of(beast);

    CHECK(replica != NULL);
    replica->is_rotten = true;
    if (volume != NULL)
        datanodes_mark_corrupt(datanodes_of(beast->herd), block_id, replica->stamp,
                               volume->datanode);
}

unsigned herd_holders(const struct herd *herd, uint64_t block_id)
{
    unsigned holders = 0;

    for (size_t i = 0; i < herd->size; i++) {
        const struct stored *replica = beast_find(&herd->beasts[i], block_id);

        holders |= (unsigned)(replica != NULL && !replica->is_rotten) << i;
    }
    return holders;
}

/* Heartbeats */

/* Its scanner is quick, and says again what is rotten. */
static void report(struct beast *beast)
{
    struct datanodes *datanodes = datanodes_of(beast->herd);
    struct cairn_error *err = &beast->herd->trial->err;
    struct full_report report;

    CHECK(report_begin(datanodes, volume_of(beast), &report, err) == 0);
    for (size_t i = 0; i < beast->count; i++) {
        struct reported reported = reported_of(&beast->disk[i]);

        CHECK(report_add(datanodes, &report, &reported, 1, err) == 0);
        if (beast->disk[i].is_rotten)
            beast_rot(beast, reported.block_id);
    }
    CHECK(report_end(datanodes, &report, err) == 0);
}

static struct beast *beast_named(struct herd *herd, const char *uuid)
{
    return &herd->beasts[strtoul(uuid + strlen("dn"), NULL, 10)];
}

/* As in HDFS, the pipeline ends at the first target that cannot take the block. */
static void copy(struct beast *source, const struct mission *mission)
{
    struct herd *herd = source->herd;
    const struct stored *replica = beast_find(source, mission->block_id);

    source->copies_asked++;
    if (herd->on_copy != NULL)
        herd->on_copy(source, mission->block_id);
    if (replica == NULL || replica->is_rotten || source->loses_copies)
        return;
    for (size_t i = 0; i < mission->volume_count; i++) {
        struct beast *target = beast_named(herd, mission->volumes[i]->datanode->address.uuid);

        if (target->is_down || beast_find(target, mission->block_id) != NULL)
            return;
        beast_store(target, *replica);
    }
}

static void obey(struct beast *beast, const struct commands *commands)
{
    for (size_t i = 0; i < commands->mission_count; i++)
        if (commands->missions[i].recovery_stamp == 0)
            copy(beast, &commands->missions[i]);
    for (size_t i = 0; i < commands->deletion_count; i++) {
        const struct stored *replica = beast_find(beast, commands->deletions[i].block_id);

        if (replica == NULL || replica->stamp != commands->deletions[i].stamp)
            continue;
        if (beast->herd->on_deletion != NULL)
            beast->herd->on_deletion(beast, replica);
        beast->deletions++;
        beast_drop(beast, replica->block_id);
    }
}

static void beat(struct beast *beast)
{
    struct datanodes *datanodes = datanodes_of(beast->herd);
    struct datanodes_turn turn = node_datanodes_turn(beast->herd->solo->node.node);
    struct cairn_error *err = &beast->herd->trial->err;
    struct datanode *datanode = beast_registered(beast);
    struct volume_news news = volume_news_of(beast);
    struct heartbeat heartbeat = {.volumes = &news, .volume_count = 1, .hears_active = true};
    struct arena arena = {0};

    if (datanode == NULL) {
        CHECK(registry_enrol(datanodes, &beast->address, "3.4.1", &datanode, err) == 0);
        report(beast);
        return;
    }
    CHECK(registry_heartbeat(datanodes, &turn, datanode, &heartbeat, err) == 0);
    struct commands commands = commands_take(datanodes, &turn, datanode, &arena);
    obey(beast, &commands);
    arena_free(&arena);
    if (!beast->ignores_leases && reports_lease(datanodes, datanode, false) != 0) {
        report(beast);
        reports_return_lease(datanodes, datanode);
    }
}

void herd_run(struct herd *herd, uint64_t duration_ms)
{
    for (uint64_t ms = 0; ms < duration_ms; ms += TICK_MS) {
        herd->ticks++;
        herd->solo->node.host.now_ms += TICK_MS - 1;
        for (size_t i = 0; i < herd->size; i++)
            if (!herd->beasts[i].is_down && (herd->ticks + i) % TICKS_PER_HEARTBEAT == 0)
                beat(&herd->beasts[i]);
        solo_idle(herd->solo, 1);
    }
}

/* The herd */

static void set_racks(struct herd *herd)
{
    struct racks racks = {0};
    const char *text = "";

    for (size_t i = 0; i < herd->size; i++)
        text = trial_format(herd->trial, "%shost%zu /rack%zu\n", text, i, i % herd->rack_count);
    CHECK(racks_parse(&racks, bytes_of_string(text), &herd->trial->err) == 0);
    registry_set_racks(datanodes_of(herd), &racks);
}

struct herd *herd_open(struct trial *trial, size_t size, size_t rack_count)
{
    struct herd *herd = ARENA_NEW(&trial->arena, struct herd);

    CHECK(size <= HERD_MAX_SIZE);
    *herd = (struct herd){trial, solo_open(trial, &store_default_limits), .size = size,
                          .rack_count = rack_count};
    struct hadoop_config *config = &herd->solo->config->hadoop;
    config->heartbeat_ms = TICK_MS * TICKS_PER_HEARTBEAT;
    config->stale_after_ms = HERD_STALE_MS;
    config->dead_after_ms = HERD_DEAD_MS;
    config->startup_wait_ms = 2 * config->heartbeat_ms;
    for (size_t i = 0; i < size; i++) {
        struct beast *beast = &herd->beasts[i];

        *beast = (struct beast){herd, .address.data_port = 9866, .free_bytes = DISK_BYTES / 2};
        snprintf(beast->address.uuid, sizeof beast->address.uuid, "dn%zu", i);
        snprintf(beast->address.ip, sizeof beast->address.ip, "10.0.0.%zu", i);
        snprintf(beast->address.host_name, sizeof beast->address.host_name, "host%zu", i);
    }
    set_racks(herd);
    herd_run(herd, 3 * config->heartbeat_ms);
    return herd;
}

void herd_close(struct herd *herd)
{
    for (size_t i = 0; i < herd->size; i++)
        free(herd->beasts[i].disk);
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
    for (size_t i = 0; i < herd->size; i++)
        if (herd->beasts[i].is_down)
            *PUSH(herd->trial, request->add_block, excluded) =
                string_to_pb(herd->beasts[i].address.uuid);
    return solo_do(herd->solo, request)->written->block;
}

uint64_t herd_begin_writing(struct herd *herd, const char *path, uint32_t replication)
{
    return add_block(herd, create(herd, path, replication), NULL)->block->id;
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
        for (size_t j = 0; j < located->n_locations; j++)
            beast_store(beast_named(herd, text_of(herd->trial, located->locations[j]->datanode)),
                        (struct stored){last->id, last->stamp, length, .is_rotten = false});
    }
    complete->complete_file->writer = writer;
    complete->complete_file->last = last;
    assert_false(solo_do(herd->solo, complete)->written->is_pending);
    return first_id;
}
