/* Importing a NameNode's directory into a node that then serves it, and exporting it again. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/checkpoint/images.h"
#include "server/import/export.h"
#include "server/import/import.h"
#include "server/import/sorter.h"
#include "server/namespace/layout.h"
#include "server/namespace/tables.h"
#include "tests/server/damage.h"
#include "tests/server/name_image.h"
#include "tests/server/solo.h"

static const char *const codecs[] = {NULL,        "Default", "Gzip", "BZip2",
                                     "ZStandard", "Snappy",  "Lz4"};

static struct solo *import_as(struct trial *trial, const char *directory, const char *name,
                              bool has_log)
{
    struct solo *solo = ARENA_NEW(&trial->arena, struct solo);
    struct import_job job = {.paths = &directory, .path_count = 1};

    *solo = (struct solo){.trial = trial, .config = test_config(trial, 1)};
    snprintf(solo->config->nodes[0].data_dir, CONFIG_PATH_SIZE, "%s", trial_path(trial, name));
    job.obstacles.kinds[OBSTACLE_UNSEEN_EDITS].is_left_out = !has_log;
    assert_ok(import_run(&job, solo->config, 0, &trial->err), &trial->err);
    assert_false(job.obstacles.stop_it);
    import_free(&job);
    test_node_init(&solo->node, trial, solo->config, 0);
    test_node_start(&solo->node);
    solo_restart(solo);
    return solo;
}

/* Leaves the obstacles to the caller. */
static struct export_job export_to(struct solo *solo, const char *name)
{
    struct trial *trial = solo->trial;
    Pb__Request *checkpoint = REQUEST(trial, CHECKPOINT);
    struct export_job job = {.directory = trial_path(trial, name), .layout = NEWEST_LAYOUT};

    checkpoint->checkpoint->min_txid = solo_txid(solo);
    solo_do(solo, checkpoint);
    const struct images *images = &solo->node.node->storage.images;
    for (int waits = 0; images->newest.mark.position.txid < solo_txid(solo); waits++) {
        assert_true(waits < 100);
        solo_idle(solo, 10);
    }
    char *path = images_path(images, solo_txid(solo));
    job.image_path = trial_format(trial, "%s", path);
    free(path);
    assert_ok(export_run(&job, &trial->err), &trial->err);
    return job;
}

static struct name_image *random_image(struct trial *trial)
{
    static const char *const stems[] = {"part-", "\xc3\xa9", "Z", "a b"};
    struct name_image *image = name_image_new(trial);

    image->last_inode_id += one_in(trial, 3) ? (uint64_t)1 << 40 : 0;
    for (size_t count = roll(trial, 60), i = 0; i < count; i++) {
        struct name_entry parent = image->entries[roll(trial, image->n_entries)];
        if (parent.inode->type != INODE_DIRECTORY)
            parent = image->entries[0];
        Fsimage__Inode *inode = name_image_add(
            image, trial_format(trial, "%s/%s%zu", parent.path, PICK(trial, stems), i),
            one_in(trial, 2) ? INODE_DIRECTORY : INODE_FILE + 2 * one_in(trial, 5));
        if (inode->file == NULL)
            continue;
        inode->file->replication = 1 + (uint32_t)roll(trial, 5);
        inode->file->permission = PERMISSION(ALICE + roll(trial, 2), roll(trial, 02000));
        for (size_t left = one_in(trial, 4) ? 31 + roll(trial, 36) : roll(trial, 3); left > 0;
             left--)
            name_image_add_block(image, inode->file, 1 + roll(trial, 128 * MIB));
    }
    return image;
}

static uint64_t length_of(const Fsimage__File *file)
{
    uint64_t length = 0;

    for (size_t i = 0; file != NULL && i < file->n_blocks; i++)
        length += file->blocks[i]->length;
    return length;
}

static void check_directory(struct solo *solo, const struct name_image *image,
                            const struct name_entry *top, const Pb__Inode *got)
{
    const char *prefix = trial_format(solo->trial, "%s/", top->path);
    const Pb__Totals *totals = solo_do(solo, usage_request(solo->trial, prefix))->totals;
    Pb__Totals expected = {.directories = 1};
    uint64_t children = 0;

    for (const struct name_entry *entry = image->entries; entry < image->entries + image->n_entries;
         entry++) {
        const Fsimage__File *file = entry->inode->file;
        if (strstr(entry->path, prefix) != entry->path)
            continue;
        children += entry->parent_id == top->id;
        ++*(entry->inode->type == INODE_DIRECTORY ? &expected.directories : &expected.files);
        expected.bytes += length_of(file);
        expected.space += file != NULL ? length_of(file) * file->replication : 0;
    }
    assert_int_equal(got->children, children);
    assert_int_equal(got->mtime_ms, top->inode->directory->mtime_ms);
    assert_int_equal(totals->files, expected.files);
    assert_int_equal(totals->directories, expected.directories);
    assert_int_equal(totals->bytes, expected.bytes);
    assert_int_equal(totals->space, expected.space);
    assert_null(totals->quota);
}

static void check_blocks(struct solo *solo, const struct name_entry *entry)
{
    const Fsimage__File *file = entry->inode->file;
    struct view view = store_tip(solo->node.node->storage.store);
    struct inode inode;
    struct block block;

    assert_true(inode_get(present(view),
                          (struct place){entry->parent_id, from_pb(entry->inode->name)}, &inode));
    struct extents extents = layout_read(view, &inode, 0, UINT64_MAX, &solo->trial->arena);
    assert_int_equal(extents.count, file->n_blocks);
    for (size_t i = 0; i < extents.count; i++) {
        assert_int_equal(extents.items[i].block_id, file->blocks[i]->id);
        assert_true(block_get(view, file->blocks[i]->id, &block));
        assert_int_equal(block.stamp, file->blocks[i]->stamp);
        assert_int_equal(block.length, file->blocks[i]->length);
        assert_int_equal(block.file_id, entry->id);
        assert_int_equal(block.replication, file->replication);
    }
    store_rest(solo->node.node->storage.store);
}

static void check_tree(struct solo *solo, const struct name_image *image)
{
    struct trial *trial = solo->trial;

    for (const struct name_entry *entry = image->entries; entry < image->entries + image->n_entries;
         entry++) {
        const Fsimage__File *file = entry->inode->file;
        const Pb__Inode *got =
            solo_do(solo, stat_request(trial, trial_format(trial, "%s/", entry->path)))->inode;
        const char *by_id = trial_format(trial, "/.reserved/.inodes/%" PRIu64, entry->id);

        assert_int_equal(got->id, entry->id);
        assert_int_equal(got->type, entry->inode->type);
        assert_int_equal(solo_do(solo, stat_request(trial, by_id))->inode->mtime_ms, got->mtime_ms);
        assert_string_equal(text_of(trial, got->group), "staff");
        if (entry->inode->type == INODE_DIRECTORY)
            check_directory(solo, image, entry, got);
        if (entry->inode->type == INODE_SYMLINK)
            assert_string_equal(text_of(trial, got->target), "../target");
        if (file == NULL)
            continue;
        assert_int_equal(PERMISSION(got->owner.len == strlen("bob") ? BOB : ALICE, got->mode),
                         file->permission);
        assert_int_equal(got->mtime_ms, file->mtime_ms);
        assert_int_equal(got->atime_ms, file->atime_ms);
        assert_int_equal(got->length, length_of(file));
        assert_int_equal(got->replication, file->replication);
        assert_int_equal(got->block_size, file->block_size);
        check_blocks(solo, entry);
    }
}

static void check_identity(struct solo *solo, const struct name_image *image)
{
    struct view view = store_tip(solo->node.node->storage.store);
    struct block_counters counters = block_counters_get(view);
    struct pool pool;

    assert_true(pool_get(view, &pool));
    assert_int_equal(pool.namespace_id, 77);
    assert_int_equal(pool.created_ms, 1700000000000);
    assert_true(bytes_equal(pool.cluster_id, bytes_of_string("CID-a:b")));
    assert_true(bytes_equal(pool.id, bytes_of_string("BP-1-10.0.0.1-2")));
    assert_int_equal(counters.blocks, image->counters.last_stamp - 1000);
    assert_true(counters.inherited_id >= image->counters.last_block_id);
    assert_true(counters.inherited_stamp >= image->counters.last_stamp);
    assert_true(solo_txid(solo) > NAME_IMAGE_TXID + 1);
    (void)solo_digest(solo);
}

/* It would leave rows behind if their holds were wrong. */
static void delete_all(struct solo *solo, const struct name_image *image)
{
    for (size_t i = 0; i < image->n_entries; i++)
        if (image->entries[i].parent_id == ROOT_ID)
            solo_do(solo, delete_request(solo->trial, image->entries[i].path, RECURSIVE | PURGE));
    solo_idle(solo, 200);
    assert_int_equal(solo_count_rows(solo, TABLE_LINKS), 1);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCKS), 0);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCK_PAGES), 0);
    assert_int_equal(solo_do(solo, usage_request(solo->trial, "/"))->totals->space, 0);
}

static void a_tree_survives_an_import_an_export_and_an_import(struct trial *trial)
{
    struct name_image *image = random_image(trial);

    image->codec = codecs[trial->seed % COUNT_OF(codecs)];
    image->last_inode_id += 1000;
    name_image_write(image);
    struct solo *first = import_as(trial, image->directory, "first", true);
    check_tree(first, image);
    check_identity(first, image);

    struct export_job job = export_to(first, "exported");
    assert_false(job.obstacles.stop_it);
    assert_true(job.txid > solo_txid(first));
    struct solo *second = import_as(trial, trial_path(trial, "exported"), "second", false);
    check_tree(second, image);
    check_identity(second, image);

    delete_all(second, image);
    assert_int_equal(solo_do(second, mkdir_request(trial, "/new", 0))->written->inode_id,
                     image->last_inode_id + 1);
    solo_close(second);
    solo_close(first);
}

static const char *describe_access(struct solo *solo, const char *path)
{
    struct trial *trial = solo->trial;
    const Pb__Acl *acl = solo_do(solo, PATH_REQUEST(trial, GET_ACL, path))->acl;
    const Pb__Xattrs *xattrs = solo_do(solo, PATH_REQUEST(trial, GET_XATTRS, path))->xattrs;
    const char *text = "";

    for (size_t i = 0; i < acl->n_entries; i++)
        text = trial_format(trial, "%s%s%c:%s:%u ", text, acl->entries[i]->is_default ? "d:" : "",
                            "?ugmo"[acl->entries[i]->type], text_of(trial, acl->entries[i]->name),
                            acl -> entries[i] -> permissions);
    for (size_t i = 0; i < xattrs->n_xattrs; i++)
        text = trial_format(trial, "%s%s=%s ", text, text_of(trial, xattrs->xattrs[i]->name),
                            text_of(trial, xattrs->xattrs[i]->value));
    return text;
}

static void check_settings(struct solo *solo)
{
    struct trial *trial = solo->trial;

    assert_string_equal(describe_access(solo, "/d"),
                        "u::7 g::5 o::5 d:u::7 d:g::4 d:g:staff:6 d:m::6 d:o::0 user.note=kept ");
    assert_string_equal(describe_access(solo, "/d/f"),
                        "u::6 u:bob:7 g::1 m::4 o::4 trusted.empty= ");
    assert_true(solo_do(solo, stat_request(trial, "/d"))->inode->allows_snapshots);
    assert_false(solo_do(solo, stat_request(trial, "/"))->inode->allows_snapshots);
    assert_int_equal(solo_do(solo, usage_request(trial, "/d"))->totals->quota->bytes, 5000);
    assert_call_refused(solo, mkdir_request(trial, "/d/third", 0), CAIRN_QUOTA_EXCEEDED, "/d");
}

static void acls_attributes_and_quotas_go_there_and_back_through_the_threads(struct trial *trial)
{
    static const uint32_t defaults[] = {047, 054, STAFF << 6 | 056, 066, 070};
    struct name_image *image = name_image_new(trial);
    Fsimage__Inode *top = name_image_add(image, "/d", INODE_DIRECTORY);
    Fsimage__File *file = name_image_add(image, "/d/f", INODE_FILE)->file;
    Fsimage__SnapshotsHeader snapshots = FSIMAGE__SNAPSHOTS_HEADER__INIT;

    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        name_image_add_acl_entry(image, &top->directory->acl, defaults[i]);
    name_image_add_acl_entry(image, &file->acl, BOB << 6 | 007);
    name_image_add_acl_entry(image, &file->acl, 011);
    name_image_add_xattr(image, &top->directory->xattrs, "user.note", "kept");
    name_image_add_xattr(image, &file->xattrs, "trusted.empty", "");
    top->directory->max_names = 2;
    top->directory->max_space = 5000;
    *PUSH(trial, &snapshots, allowing_ids) = top->id;
    name_image_add_record(image, SECTION_SNAPSHOTS, &snapshots.base);
    name_image_write(image);

    struct solo *first = import_as(trial, image->directory, "first", true);
    check_settings(first);
    assert_false(export_to(first, "exported").obstacles.stop_it);
    struct solo *second = import_as(trial, trial_path(trial, "exported"), "second", false);
    check_settings(second);

    /* A snapshot sees imported rows as it does any others. */
    solo_do(second, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/d", "s"));
    solo_do(second, delete_request(trial, "/d/f", 0));
    assert_string_equal(describe_access(second, "/d/.snapshot/s/f"),
                        describe_access(first, "/d/f"));
    solo_close(second);
    solo_close(first);
}

static void count_name(void *count, const char *name)
{
    *(size_t *)count += strcmp(name, "lock") != 0;
}

static size_t count_names(struct trial *trial, const char *name)
{
    size_t count = 0;

    assert_ok(path_list(trial_path(trial, name), &count, count_name, &trial->err), &trial->err);
    return count;
}

static void an_import_overwrites_nothing_and_a_stopped_one_leaves_nothing(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);
    struct config *config = test_config(trial, 1);
    struct import_job job = {.paths = &image->directory, .path_count = 1};

    Fsimage__File *file = name_image_add(image, "/cold", INODE_FILE)->file;

    SET(*file, storage_policy, 2);
    name_image_write(image);
    assert_ok(import_run(&job, config, 0, &trial->err), &trial->err);
    assert_true(job.obstacles.stop_it);
    assert_int_equal(count_names(trial, "n1"), 0);
    import_free(&job);

    job.obstacles.kinds[OBSTACLE_STORAGE_POLICY].is_left_out = true;
    assert_ok(import_run(&job, config, 0, &trial->err), &trial->err);
    import_free(&job);
    struct bytes identity = read_contents(trial, trial_path(trial, "n1/identity"));
    assert_int_equal(import_run(&job, config, 0, &trial->err), CAIRN_EXISTS);
    assert_true(bytes_equal(read_contents(trial, trial_path(trial, "n1/identity")), identity));
    import_free(&job);
}

static void assert_lists(struct export_job *job, enum obstacle_kind kind, const char *where)
{
    assert_int_equal(job->obstacles.kinds[kind].total, 1);
    assert_string_equal(job->obstacles.kinds[kind].items[0].where, where);
}

static void an_export_lists_what_hdfs_cannot_hold(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    Pb__Request *elsewhere = create_request(trial, "/elsewhere", 0);

    elsewhere->create->length = 5;
    solo_do(solo, elsewhere);
    solo_do(solo, create_request(trial, "/snapped/12:30", PARENTS));
    solo_do(solo, chmod_request(trial, "/snapped", 02755));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/snapped", "s"));
    solo_do(solo, create_request(trial, "/deleted/a:b", PARENTS));
    solo_do(solo, delete_request(trial, "/deleted", RECURSIVE));

    struct export_job job = export_to(solo, "out");
    assert_true(job.obstacles.stop_it);
    assert_lists(&job, OBSTACLE_CONTENT, "/elsewhere");
    assert_lists(&job, OBSTACLE_COLON, "/snapped/12:30");
    assert_lists(&job, OBSTACLE_SETUID, "/snapped");
    assert_lists(&job, OBSTACLE_OWN_SNAPSHOT, "/snapped");
    assert_int_equal(count_names(trial, "out"), 0);

    obstacles_free(&job.obstacles);
    for (size_t kind = 0; kind < OBSTACLE_KINDS; kind++)
        job.obstacles.kinds[kind].is_left_out = true;
    assert_ok(export_run(&job, &trial->err), &trial->err);
    assert_int_equal(count_names(trial, "out"), 1);
    assert_int_equal(export_run(&job, &trial->err), CAIRN_EXISTS);
    assert_int_equal(count_names(trial, "out/current"), 4);
    obstacles_free(&job.obstacles);
    solo_close(solo);
}

/* HDFS would delete the block with the first of the two files. */
static void an_export_refuses_files_that_share_a_block(struct trial *trial)
{
    struct name_image *image = name_image_example(trial);

    name_image_write(image);
    struct solo *solo = import_as(trial, image->directory, "first", true);
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/d", "s"));
    solo_do(solo, rename_request(trial, "/d/g", "/g", 0));
    solo_do(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/d/.snapshot/s"));
    solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/d", "s"));

    struct export_job job = export_to(solo, "out");
    assert_true(job.obstacles.stop_it);
    assert_int_equal(job.obstacles.kinds[OBSTACLE_SHARED_BLOCK].total, 1);
    assert_contains(job.obstacles.kinds[OBSTACLE_SHARED_BLOCK].items[0].what, "1073741826");
    obstacles_free(&job.obstacles);
    solo_close(solo);
}

static void a_record_larger_than_any_buffer_is_read_with_each_codec(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);
    Fsimage__File *file = name_image_add(image, "/f", INODE_FILE)->file;
    char *value = NULL;

    for (size_t i = 0; i < 32; i++) {
        value = trial_repeat(trial, "x", 16000);
        for (char *at = value; *at != '\0'; at++)
            *at = (char)(1 + roll(trial, 255));
        name_image_add_xattr(image, &file->xattrs, trial_format(trial, "user.%02zu", i), value);
    }
    image->codec = codecs[trial->seed % COUNT_OF(codecs)];
    name_image_write(image);
    struct solo *solo = import_as(trial, image->directory, "first", true);
    const Pb__Xattrs *got = solo_do(solo, PATH_REQUEST(trial, GET_XATTRS, "/f"))->xattrs;
    assert_int_equal(got->n_xattrs, 32);
    assert_string_equal(text_of(trial, got->xattrs[31]->value), value);
    solo_close(solo);
}

struct sorted {
    struct buffer last; /* Its table, and its key. */
    uint64_t sum;
};

static int note_row(void *context, unsigned table, struct bytes key, struct bytes value,
                    bool is_repeat, struct cairn_error *err)
{
    struct sorted *sorted = context;
    struct buffer next = {0};

    (void)err;
    buffer_append(&next, bytes_of(&(uint8_t){(uint8_t)table}, 1));
    buffer_append(&next, key);
    int order = bytes_compare(buffer_bytes(&sorted->last), buffer_bytes(&next));
    assert_true(is_repeat ? order == 0 : order < 0);
    buffer_free(&sorted->last);
    sorted->last = next;
    sorted->sum += row_hash(key_hash(table, key), value, 0);
    return 0;
}

static void rows_come_out_of_many_runs_and_threads_in_order(struct trial *trial)
{
    struct bytes filler = bytes_of_string(trial_repeat(trial, "value", 20000));
    struct sorted sorted = {0};
    struct sorter sorter;
    uint64_t sum = 0;

    assert_ok(sorter_open(&sorter, trial->directory, 1 + roll(trial, 200 * KIB), &trial->err),
              &trial->err);
    for (size_t count = roll(trial, 3000); count > 0; count--) {
        uint8_t data[12];
        struct bytes key = bytes_of(data, 1 + roll(trial, sizeof data));
        struct bytes value = bytes_of(filler.data, roll(trial, one_in(trial, 200) ? 100000 : 200));
        unsigned table = (unsigned)roll(trial, 3);

        for (size_t i = 0; i < key.size; i++)
            data[i] = one_in(trial, 5) ? 0xff : 0;
        sorter.sink.take(&sorter.sink, table, key, value);
        sum += row_hash(key_hash(table, key), value, 0);
    }
    assert_ok(sorter_drain(&sorter, &sorted, note_row, &trial->err), &trial->err);
    assert_int_equal(sorted.sum, sum);
    buffer_free(&sorted.last);
    sorter_close(&sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(a_tree_survives_an_import_an_export_and_an_import, 14),
        EXAMPLE(acls_attributes_and_quotas_go_there_and_back_through_the_threads),
        EXAMPLE(an_import_overwrites_nothing_and_a_stopped_one_leaves_nothing),
        EXAMPLE(an_export_lists_what_hdfs_cannot_hold),
        EXAMPLE(an_export_refuses_files_that_share_a_block),
        PROPERTY(a_record_larger_than_any_buffer_is_read_with_each_codec, COUNT_OF(codecs)),
        PROPERTY(rows_come_out_of_many_runs_and_threads_in_order, 20),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
