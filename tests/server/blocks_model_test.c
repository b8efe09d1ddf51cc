/* Files with blocks against a model in which a file is a string and a snapshot a copy. The text
 * really lies in the stand-in DataNodes' blocks, so a block that is cut, shared or freed wrongly
 * shows when a file is read. */
#include "server/datanodes/datanodes.h"
#include "server/namespace/layout.h"
#include "server/namespace/tables.h"
#include "tests/server/depot.h"

#define SEEDS 8
#define STEPS 500
#define AREAS 2
#define SNAPSHOTS 2
#define SLOTS 4 /* In an area. The second half is in its subdirectory. */
#define MAX_TRASH 64
#define MAX_LENGTH 1500
#define WINDOW_MS 1000
#define UPKEEP_MS 700

struct file_model {
    const char *text; /* NULL if there is no file. */
    size_t known;     /* The length that the node has been told. */
    uint32_t replication;
    struct scribe *scribe; /* NULL if it is closed. */
};

struct area {
    struct file_model files[SLOTS];
    bool has_subdirectory;
    bool exists; /* Of a snapshot. */
};

struct deleted {
    struct area area;
    size_t index;
    uint64_t inode_id;
};

struct world {
    struct trial *trial;
    struct depot *depot;
    struct solo *solo;
    struct area live[AREAS], snapshots[AREAS][SNAPSHOTS];
    struct deleted trash[MAX_TRASH];
    size_t trash_count;
    bool is_leaving[DEPOT_DATANODES];
    bool deletion_is_agreed;
};

/* A place for a file. */
struct spot {
    size_t area, slot;
    struct file_model *file;
    const char *path;
};

/* Of all seeds: what is rare, and must have happened. */
static struct {
    uint64_t copies, cuts, pages, restores, joins, revivals, discards, departures, slanders;
} met;

static const char *area_path(struct world *world, size_t area)
{
    return trial_format(world->trial, "/%zu", area);
}

static const char *snapshot_path(struct world *world, size_t area, size_t snapshot)
{
    return trial_format(world->trial, "/%zu/.snapshot/%zu", area, snapshot);
}

static const char *subdirectory_path(struct world *world, size_t area)
{
    return trial_format(world->trial, "/%zu/d", area);
}

static const char *slot_path(struct world *world, const char *top, size_t slot)
{
    return trial_format(world->trial, "%s/%s%zu", top, slot < SLOTS / 2 ? "" : "d/", slot);
}

static struct spot spot_at(struct world *world, size_t area, size_t slot)
{
    return (struct spot){area, slot, &world->live[area].files[slot],
                         slot_path(world, area_path(world, area), slot)};
}

static struct spot random_spot(struct world *world)
{
    size_t area = roll(world->trial, AREAS);

    return spot_at(world, area, roll(world->trial, SLOTS));
}

static bool has_parent(const struct world *world, struct spot spot)
{
    return spot.slot < SLOTS / 2 || world->live[spot.area].has_subdirectory;
}

static bool is_closed(const struct file_model *file)
{
    return file->text != NULL && file->scribe == NULL;
}

static const char *prefix(struct world *world, const char *text, size_t length)
{
    return trial_format(world->trial, "%.*s", (int)length, text);
}

/* Checks */

static bool is_being_written(const struct file_model *file)
{
    return file->scribe != NULL && file->scribe->is_writing;
}

static uint64_t space_of(const struct file_model *file)
{
    if (file->text == NULL)
        return 0;
    size_t length = strlen(file->text);
    if (is_being_written(file))
        length += DEPOT_BLOCK_SIZE - file->scribe->last->length;
    return length * file->replication;
}

/* Marks its blocks in `is_listed`, which may be NULL. */
static void check_file(struct world *world, const char *path, const struct file_model *file,
                       bool *is_listed)
{
    struct depot *depot = world->depot;

    if (file->text == NULL) {
        assert_int_equal(reply_code(solo_call(world->solo, stat_request(world->trial, path))),
                         CAIRN_NOT_FOUND);
        return;
    }
    assert_string_equal(depot_read(depot, path), prefix(world, file->text, file->known));
    const Pb__Inode *inode = depot_stat(depot, path);
    assert_int_equal(inode->replication, file->replication);
    if (strstr(path, ".snapshot") == NULL)
        assert_int_equal(inode->is_open, file->scribe != NULL);
    for (size_t i = 0; is_listed != NULL && i < inode->blocks->n_blocks; i++)
        is_listed[inode->blocks->blocks[i]->block->id - depot->first_id] = true;
    if (is_listed != NULL && is_being_written(file))
        is_listed[file->scribe->last->id - depot->first_id] = true;
    met.pages += inode->blocks->n_blocks > 2 * PAGE_BLOCKS;
}

static void check_area(struct world *world, const char *top, const struct area *area,
                       bool *is_listed)
{
    uint64_t space = 0;

    for (size_t slot = 0; slot < SLOTS; slot++) {
        check_file(world, slot_path(world, top, slot), &area->files[slot], is_listed);
        space += space_of(&area->files[slot]);
    }
    assert_int_equal(solo_do(world->solo, usage_request(world->trial, top))->totals->space, space);
}

static const char *datanode_name(struct world *world, size_t index)
{
    return trial_format(world->trial, "dn%zu", 1 + index);
}

static void check_datanodes(struct world *world)
{
    const Pb__Datanodes *list =
        solo_do(world->solo, REQUEST(world->trial, LIST_DATANODES))->datanodes;

    assert_int_equal(list->summary->deletion_is_agreed, world->deletion_is_agreed);
    assert_int_equal(list->n_datanodes, DEPOT_DATANODES);
    for (size_t i = 0; i < DEPOT_DATANODES; i++) {
        assert_string_equal(text_of(world->trial, list->datanodes[i]->id), datanode_name(world, i));
        assert_int_equal(list->datanodes[i]->service != PB__DATANODE_STATUS__SERVICE__IN_SERVICE,
                         world->is_leaving[i]);
    }
}

static void check_health(struct world *world, size_t area)
{
    struct trial *trial = world->trial;
    const char *top = area_path(world, area);
    const Pb__CheckedBlocks *checked =
        solo_do(world->solo, PATH_REQUEST(trial, CHECK_BLOCKS, top))->checked_blocks;
    const Pb__OpenFiles *open =
        solo_do(world->solo, PATH_REQUEST(trial, LIST_OPEN_FILES, top))->open_files;
    size_t file_count = 0;
    size_t open_count = 0;

    for (size_t slot = 0; slot < SLOTS; slot++) {
        struct spot spot = spot_at(world, area, slot);

        file_count += spot.file->text != NULL;
        if (spot.file->scribe == NULL)
            continue;
        assert_true(open_count < checked->n_open_files);
        assert_string_equal(text_of(trial, checked->open_files[open_count++]->path), spot.path);
    }
    assert_int_equal(checked->files, file_count);
    assert_int_equal(checked->n_open_files, open_count);
    assert_int_equal(open->n_files, open_count);
    assert_int_equal(checked->troubles->missing, 0);
    assert_int_equal(solo_do(world->solo, PATH_REQUEST(trial, LIST_MISSING_BLOCKS, top))
                         ->missing_blocks->n_blocks,
                     0);
}

/* A tree in the trash can be read only by bringing it out for a moment. */
static void check_deleted(struct world *world, const struct deleted *deleted, bool *is_listed)
{
    Pb__Request *undelete =
        PATH_REQUEST(world->trial, UNDELETE, subdirectory_path(world, deleted->index));

    undelete->undelete->inode_id = deleted->inode_id;
    undelete->undelete->destination = string_to_pb("/out/d");
    solo_do(world->solo, undelete);
    check_area(world, "/out", &deleted->area, is_listed);
    solo_do(world->solo, delete_request(world->trial, "/out/d", RECURSIVE | PURGE));
}

/* It empties the trash, so what that held must go at the next check. */
static void check_everything(struct world *world)
{
    struct depot *depot = world->depot;
    size_t size = depot->count + 1;
    bool *is_listed = memset(arena_alloc(&world->trial->arena, size), 0, size);
    size_t listed_count = 0;
    struct block block;

    for (; world->trash_count > 0; world->trash_count--)
        check_deleted(world, &world->trash[world->trash_count - 1], NULL);
    solo_idle(world->solo, UPKEEP_MS);
    check_datanodes(world);
    for (size_t area = 0; area < AREAS; area++) {
        check_health(world, area);
        check_area(world, area_path(world, area), &world->live[area], is_listed);
        for (size_t i = 0; i < SNAPSHOTS; i++)
            if (world->snapshots[area][i].exists)
                check_area(world, snapshot_path(world, area, i), &world->snapshots[area][i],
                           is_listed);
    }
    struct view tip = store_tip(world->solo->node.node->storage.store);
    for (size_t i = 0; i < size; i++) {
        if (block_get(tip, depot->first_id + i, &block) != is_listed[i])
            fail_msg("block %zu is %s", i, is_listed[i] ? "lost" : "kept for nothing");
        listed_count += is_listed[i];
    }
    assert_int_equal(block_counters_get(tip).blocks, listed_count);
    assert_int_equal(solo_count_rows(world->solo, TABLE_BLOCKS), listed_count);
    solo_digest(world->solo);
}

/* A writer's steps */

static void create(struct world *world, struct spot spot)
{
    uint32_t replication = 1 + (uint32_t)roll(world->trial, 4);
    const char *holder = trial_format(world->trial, "w%d", (int)roll(world->trial, 3));

    *spot.file = (struct file_model){
        "", 0, replication,
        scribe_open(world->depot, layout_request(world->trial, spot.path, replication, holder))};
    world->live[spot.area].has_subdirectory |= spot.slot >= SLOTS / 2;
}

static void reopen(struct world *world, struct spot spot)
{
    Pb__Request *request = reopen_request(world->trial, spot.path, "appender");

    request->append->new_block = one_in(world->trial, 4);
    spot.file->scribe = scribe_open(world->depot, request);
    if (spot.file->scribe->is_writing)
        scribe_mend_pipeline(spot.file->scribe);
}

static void write_more(struct world *world, struct file_model *file)
{
    size_t count = 1 + roll(world->trial, one_in(world->trial, 6) ? 300 : 9);
    char *text = trial_repeat(world->trial, "-", count);

    if (strlen(file->text) > MAX_LENGTH)
        return;
    for (size_t i = 0; i < count; i++)
        text[i] = (char)('a' + roll(world->trial, 26));
    size_t untold = scribe_write(file->scribe, text);
    file->text = trial_format(world->trial, "%s%s", file->text, text);
    if (untold != SIZE_MAX)
        file->known = strlen(file->text) - untold;
}

static bool lies_on(struct world *world, const Pb__LocatedBlock *block, size_t datanode)
{
    for (size_t i = 0; i < block->n_locations; i++)
        if (strcmp(text_of(world->trial, block->locations[i]->datanode),
                   datanode_name(world, datanode)) == 0)
            return true;
    return false;
}

/* Asks twice for a block, as after a lost reply. Returns its id. */
static uint64_t add_unused_block(struct world *world, struct file_model *file)
{
    Pb__Request *add = scribe_add_request(file->scribe);
    const Pb__LocatedBlock *block = solo_do(world->solo, add)->written->block;
    uint64_t id = block->block->id;

    for (size_t i = 0; i < DEPOT_DATANODES; i++)
        assert_false(world->is_leaving[i] && lies_on(world, block, i));
    assert_int_equal(solo_do(world->solo, add)->written->block->block->id, id);
    (void)depot_find(world->depot, id);
    file->scribe->is_writing = false;
    return id;
}

static void recover(struct world *world, struct spot spot)
{
    Pb__Request *request = PATH_REQUEST(world->trial, RECOVER_LEASE, spot.path);

    request->recover_lease->force = one_in(world->trial, 2); /* No DataNode is ever away. */
    if (solo_do(world->solo, request)->written->is_pending) {
        Pb__Request *end = depot_recover(world->depot, spot.path);
        met.discards += end->end_recovery->discard;
        solo_do(world->solo, end);
    }
    assert_false(solo_do(world->solo, request)->written->is_pending);
    spot.file->scribe = NULL;
}

static void step_writer(struct world *world, struct spot spot)
{
    struct file_model *file = spot.file;
    struct scribe *scribe = file->scribe;
    uint64_t choice = roll(world->trial, 12);

    if (choice < 6) {
        write_more(world, file);
        return;
    }
    if (choice == 6) {
        solo_do(world->solo, scribe_sync_request(scribe));
    } else if (choice == 7 && scribe->is_writing) {
        scribe_mend_pipeline(scribe);
    } else if (choice == 8) {
        solo_do(world->solo, scribe_abandon_request(scribe, add_unused_block(world, file)));
    } else if (choice == 9) {
        if (one_in(world->trial, 3))
            (void)add_unused_block(world, file);
        recover(world, spot);
    } else {
        scribe_close(scribe);
        file->scribe = NULL;
    }
    file->known = strlen(file->text);
}

/* Steps on closed files */

static void truncate_file(struct world *world, struct spot spot)
{
    struct file_model *file = spot.file;
    size_t length =
        file->known -
        roll(world->trial,
             1 + (one_in(world->trial, 2) ? file->known : MIN(file->known, DEPOT_BLOCK_SIZE)));
    const Pb__Reply *reply =
        solo_call(world->solo, truncate_request(world->trial, spot.path, length));

    if (reply_code(reply) != CAIRN_OK) {
        assert_refused(world->trial, reply, CAIRN_WRONG_STATE, "has not closed it");
        return;
    }
    file->text = prefix(world, file->text, length);
    file->known = length;
    if (!reply->written->is_pending)
        return;
    assert_string_equal(depot_read(world->depot, spot.path), file->text);
    size_t block_count = world->depot->count;
    solo_do(world->solo, depot_recover(world->depot, spot.path));
    ++*(world->depot->count > block_count ? &met.copies : &met.cuts);
}

static void concat(struct world *world, struct spot target)
{
    struct spot source = spot_at(world, target.area, target.slot ^ 1);
    Pb__Request *request = PATH_REQUEST(world->trial, CONCAT, target.path);

    if (!is_closed(source.file) || source.file->known == 0)
        return;
    *PUSH(world->trial, request->concat, sources) = string_to_pb(source.path);
    solo_do(world->solo, request);
    target.file->text = trial_format(world->trial, "%s%s", target.file->text, source.file->text);
    target.file->known += source.file->known;
    *source.file = (struct file_model){0};
    met.joins++;
}

/* Steps on any file */

static void set_replication(struct world *world, struct spot spot)
{
    Pb__Request *request = PATH_REQUEST(world->trial, SET_REPLICATION, spot.path);

    spot.file->replication = request->set_replication->replication =
        1 + (uint32_t)roll(world->trial, 4);
    solo_do(world->solo, request);
}

static void rename_file(struct world *world, struct spot from)
{
    struct spot to = random_spot(world);

    if (!has_parent(world, to) || to.file == from.file)
        return;
    solo_do(world->solo, rename_request(world->trial, from.path, to.path, OVERWRITE));
    *to.file = *from.file;
    *from.file = (struct file_model){0};
}

static void restore(struct world *world, struct spot spot)
{
    size_t snapshot = roll(world->trial, SNAPSHOTS);
    const struct file_model *old = &world->snapshots[spot.area][snapshot].files[spot.slot];

    if (old->text == NULL || spot.file->scribe != NULL || !has_parent(world, spot))
        return;
    solo_do(world->solo,
            PATH_REQUEST(world->trial, RESTORE_SNAPSHOT,
                         slot_path(world, snapshot_path(world, spot.area, snapshot), spot.slot)));
    *spot.file = (struct file_model){prefix(world, old->text, old->known), old->known,
                                     old->replication, NULL};
    met.restores++;
}

/* It deletes the file, and then fails. */
static void transact_in_vain(struct world *world, struct spot spot)
{
    Pb__Request *request = REQUEST(world->trial, TRANSACT);

    add_step(world->trial, request, delete_request(world->trial, spot.path, 0));
    add_step(world->trial, request, delete_request(world->trial, spot.path, 0));
    assert_call_refused(world->solo, request, CAIRN_NOT_FOUND, "step 2");
}

static void step_file(struct world *world, struct spot spot)
{
    uint64_t choice = roll(world->trial, 20);

    if (choice < 2) {
        restore(world, spot);
    } else if (spot.file->text == NULL || choice == 2) {
        create(world, spot);
    } else if (choice == 3) {
        solo_do(world->solo, delete_request(world->trial, spot.path, 0));
        *spot.file = (struct file_model){0};
    } else if (choice == 4) {
        rename_file(world, spot);
    } else if (choice == 5) {
        set_replication(world, spot);
    } else if (choice == 6) {
        (one_in(world->trial, 2) ? transact_in_vain : rename_file)(world, spot);
    } else if (spot.file->scribe != NULL) {
        step_writer(world, spot);
    } else {
        (choice < 11 ? reopen : choice < 16 ? truncate_file : concat)(world, spot);
    }
}

/* Steps on directories */

static void toggle_snapshot(struct world *world, size_t area)
{
    size_t index = roll(world->trial, SNAPSHOTS);
    struct area *snapshot = &world->snapshots[area][index];
    const char *name = trial_format(world->trial, "%zu", index);

    if (snapshot->exists) {
        solo_do(world->solo,
                SNAPSHOT_REQUEST(world->trial, DELETE_SNAPSHOT, area_path(world, area), name));
        *snapshot = (struct area){0};
        return;
    }
    solo_do(world->solo,
            SNAPSHOT_REQUEST(world->trial, CREATE_SNAPSHOT, area_path(world, area), name));
    *snapshot = world->live[area];
    snapshot->exists = true;
    for (struct file_model *file = snapshot->files; file < snapshot->files + SLOTS; file++) {
        if (file->scribe == NULL)
            continue;
        struct scribe *scribe = ARENA_NEW(&world->trial->arena, struct scribe);
        *scribe = *file->scribe;
        if (scribe->last != NULL)
            scribe->last = memcpy(new_message(world->trial, &pb__block__descriptor), scribe->last,
                                  sizeof *scribe->last);
        file->scribe = scribe;
    }
}

static void move_subdirectory(struct area *from, struct area *to)
{
    for (size_t slot = SLOTS / 2; slot < SLOTS; slot++) {
        to->files[slot] = from->files[slot];
        from->files[slot] = (struct file_model){0};
    }
    from->has_subdirectory = false;
    to->has_subdirectory = true;
}

static void delete_subdirectory(struct world *world, size_t area)
{
    bool purges = world->trash_count == MAX_TRASH || one_in(world->trial, 3);
    Pb__Request *request = delete_request(world->trial, subdirectory_path(world, area),
                                          RECURSIVE | (purges ? PURGE : 0));
    struct deleted deleted = {.index = area,
                              .inode_id = solo_do(world->solo, request)->written->inode_id};

    move_subdirectory(&world->live[area], &deleted.area);
    if (!purges)
        world->trash[world->trash_count++] = deleted;
}

static void fetch_subdirectory(struct world *world, size_t area)
{
    const char *path = subdirectory_path(world, area);
    struct area *other = &world->live[area ^ 1];

    if (world->trash_count > 0) {
        struct deleted *deleted = &world->trash[--world->trash_count];
        Pb__Request *request =
            PATH_REQUEST(world->trial, UNDELETE, subdirectory_path(world, deleted->index));
        request->undelete->inode_id = deleted->inode_id;
        request->undelete->destination = string_to_pb(path);
        solo_do(world->solo, request);
        move_subdirectory(&deleted->area, &world->live[area]);
        met.revivals++;
    } else if (other->has_subdirectory) {
        solo_do(world->solo,
                rename_request(world->trial, subdirectory_path(world, area ^ 1), path, 0));
        move_subdirectory(other, &world->live[area]);
    }
}

/* An operator's steps. The first DataNode stays in service, and keeps its good name. */

static void slander(struct world *world, struct spot spot, size_t datanode)
{
    Pb__Request *request = REQUEST(world->trial, REPORT_BAD_REPLICAS);
    Pb__BadReplica *bad = APPEND(world->trial, request->report_bad_replicas, replicas, bad_replica);
    const Pb__LocatedBlock *last =
        is_closed(spot.file) ? depot_stat(world->depot, spot.path)->blocks->last : NULL;

    if (last == NULL || !lies_on(world, last, 0) || !lies_on(world, last, datanode))
        return;
    bad->block_id = last->block->id;
    bad->stamp = depot_find(world->depot, bad->block_id)->stamp;
    bad->datanode = string_to_pb(datanode_name(world, datanode));
    solo_do(world->solo, request);
    assert_false(lies_on(world, depot_stat(world->depot, spot.path)->blocks->last, datanode));
    met.slanders++;
}

static void step_operator(struct world *world, struct spot spot)
{
    struct trial *trial = world->trial;
    size_t datanode = 1 + roll(trial, DEPOT_DATANODES - 1);
    uint64_t choice = roll(trial, 8);
    Pb__Request *request;

    if (choice < 2) {
        request = PATH_REQUEST(trial, DECOMMISSION, datanode_name(world, datanode));
        world->is_leaving[datanode] = one_in(trial, 2);
        request->decommission->cancel = !world->is_leaving[datanode];
        met.departures += world->is_leaving[datanode];
        solo_do(world->solo, request);
    } else if (choice == 2) {
        request = REQUEST(trial, AGREE_TO_DELETE);
        world->deletion_is_agreed = one_in(trial, 2);
        request->agree_to_delete->withdraw = !world->deletion_is_agreed;
        solo_do(world->solo, request);
    } else if (choice == 3) {
        uint64_t txid = solo_txid(world->solo);
        request = REQUEST(trial, SET_BALANCER_BANDWIDTH);
        request->set_balancer_bandwidth->bytes_per_second = txid;
        solo_do(world->solo, request);
        assert_int_equal(
            datanodes_at(world->solo->node.node->datanodes, datanode)->balancer_bandwidth, txid);
    } else {
        slander(world, spot, datanode);
    }
    check_datanodes(world);
}

static void step(struct world *world)
{
    struct trial *trial = world->trial;
    struct spot spot = random_spot(world);

    if (one_in(trial, 8))
        step_operator(world, spot);
    if (one_in(trial, 12))
        toggle_snapshot(world, spot.area);
    else if (!world->live[spot.area].has_subdirectory && one_in(trial, 2))
        fetch_subdirectory(world, spot.area);
    else if (world->live[spot.area].has_subdirectory && one_in(trial, 40))
        delete_subdirectory(world, spot.area);
    else
        step_file(world, spot);
    check_file(world, spot.path, spot.file, NULL);
    if (one_in(trial, 150)) {
        (one_in(trial, 2) ? solo_rebuild_store : solo_restart)(world->solo);
        depot_join(world->depot);
    }
}

static void assert_deleting_frees_all(struct world *world)
{
    for (size_t area = 0; area < AREAS; area++) {
        while (world->snapshots[area][0].exists || world->snapshots[area][1].exists)
            toggle_snapshot(world, area);
        solo_do(world->solo, delete_request(world->trial, area_path(world, area), RECURSIVE));
    }
    assert_true(solo_count_rows(world->solo, TABLE_BLOCKS) > 0);
    world->solo->node.host.wall_ms += WINDOW_MS;
    solo_idle(world->solo, 2 * UPKEEP_MS);
    for (unsigned table = TABLE_BLOCKS; table <= TABLE_LOOSE_PAGES; table++)
        assert_int_equal(solo_count_rows(world->solo, table), 0);
}

static void the_index_holds_just_the_blocks_that_can_be_read(struct trial *trial)
{
    struct store_limits limits = {
        .overlay_bytes = 64 * KIB, .overlay_age_ms = 300, .flush_pages = 64};
    struct world *world = ARENA_NEW(&trial->arena, struct world);

    *world = (struct world){.trial = trial, .depot = depot_open(trial, &limits)};
    world->solo = world->depot->solo;
    world->solo->config->undelete_window_ms = WINDOW_MS;
    solo_do(world->solo, mkdir_request(trial, "/out", 0));
    for (size_t area = 0; area < AREAS; area++)
        solo_do(world->solo, mkdir_request(trial, area_path(world, area), 0));
    for (int i = 0; i < STEPS; i++) {
        step(world);
        if (one_in(trial, 40))
            check_everything(world);
    }
    check_everything(world);
    depot_put(world->depot, "/0/last", "text");
    assert_deleting_frees_all(world);
    solo_close(world->solo);
    if (trial->ends_full_run)
        assert_true(met.copies > 10 && met.cuts > 10 && met.pages > 10 && met.restores > 10 &&
                    met.joins > 10 && met.revivals > 10 && met.discards > 5 &&
                    met.departures > 10 && met.slanders > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(the_index_holds_just_the_blocks_that_can_be_read, SEEDS),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
