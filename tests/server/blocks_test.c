/* The rules for files with blocks, one at a time. blocks_model_test.c mixes what succeeds. */
#include "server/namespace/layout.h"
#include "server/namespace/tables.h"
#include "tests/server/depot.h"
#include "tests/server/watching.h"

#define UPKEEP_MS 700

static struct depot *open_depot(struct trial *trial)
{
    return depot_open(trial, &store_default_limits);
}

static struct scribe *begin_file(struct depot *depot, const char *path, const char *text)
{
    struct scribe *scribe = scribe_open(depot, layout_request(depot->trial, path, 3, "w"));

    (void)scribe_write(scribe, text);
    return scribe;
}

static uint64_t block_id_at(struct depot *depot, const char *path, size_t index)
{
    return depot_stat(depot, path)->blocks->blocks[index]->block->id;
}

static uint64_t space_at(struct depot *depot, const char *path)
{
    return solo_do(depot->solo, usage_request(depot->trial, path))->totals->space;
}

static Pb__Request *replication_request(struct trial *trial, const char *path, uint32_t replication)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_REPLICATION, path);

    request->set_replication->replication = replication;
    return request;
}

static Pb__Request *concat_request(struct trial *trial, const char *path, const char *source)
{
    Pb__Request *request = PATH_REQUEST(trial, CONCAT, path);

    *PUSH(trial, request->concat, sources) = string_to_pb(source);
    return request;
}

static void set_quota(struct depot *depot, const char *path, uint64_t bytes)
{
    Pb__Request *request = PATH_REQUEST(depot->trial, SET_QUOTA, path);

    request->set_quota->quota = new_message(depot->trial, &pb__quota__descriptor);
    SET_OPTIONAL(request->set_quota->quota, bytes, bytes);
    solo_do(depot->solo, request);
}

/* Writing */

static void a_file_closes_only_once_its_blocks_are_reported(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;

    depot->is_mute = true;
    struct scribe *scribe = begin_file(depot, "/f", "abcdefgh");
    const Pb__Reply *reply = solo_call(solo, scribe_add_request(scribe));
    assert_refused(trial, reply, CAIRN_WRONG_STATE, "has reported");
    assert_int_equal(reply->error->reason, PB__REASON__NOT_REPLICATED);
    assert_true(solo_do(solo, scribe_complete_request(scribe))->written->is_pending);

    depot->is_mute = false;
    assert_true(solo_do(solo, scribe_complete_request(scribe))->written->is_pending);
    assert_true(depot_stat(depot, "/f")->is_open);
    depot_report(depot, block_id_at(depot, "/f", 0));
    scribe_close(scribe);
    assert_false(depot_stat(depot, "/f")->is_open);

    uint64_t txid = solo_txid(solo);
    scribe_close(scribe);
    assert_int_equal(solo_txid(solo), txid);
    scribe->last->stamp++;
    scribe->is_writing = false;
    assert_call_refused(solo, scribe_complete_request(scribe), CAIRN_LEASE_EXPIRED, "closed");
    solo_close(solo);
}

static void only_the_writer_writes_and_only_forward(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    struct scribe *scribe = begin_file(depot, "/f", "abcdef");
    Pb__Block *last = scribe->last;

    solo_do(solo, chmod_request(trial, "/f", 0666));
    solo_do(solo, scribe_sync_request(scribe));
    assert_refused(trial, solo_call_as(solo, "eve", scribe_sync_request(scribe)),
                   CAIRN_LEASE_EXPIRED, "not this writer's");
    scribe->writer->holder = string_to_pb("other");
    assert_call_refused(solo, scribe_stamp_request(scribe), CAIRN_LEASE_EXPIRED, "this writer's");
    scribe->writer->holder = string_to_pb("w");

    assert_call_refused(solo, scribe_abandon_request(scribe, last->id), CAIRN_WRONG_STATE,
                        "has 2 bytes");
    assert_call_refused(solo, scribe_update_request(scribe, last->stamp), CAIRN_WRONG_STATE,
                        "issued since");
    assert_call_refused(solo, scribe_update_request(scribe, last->stamp + 1), CAIRN_WRONG_STATE,
                        "issued since");
    depot->is_mute = true;
    last->length = 1;
    assert_call_refused(solo, scribe_add_request(scribe), CAIRN_WRONG_STATE, "cannot shrink");
    last->length = MAX_BLOCK_SIZE + 1;
    assert_call_refused(solo, scribe_add_request(scribe), CAIRN_LIMIT_EXCEEDED, "1 TiB");
    last->length = 2;
    last->stamp++;
    assert_call_refused(solo, scribe_complete_request(scribe), CAIRN_WRONG_STATE, "last block is");
    last->stamp--;
    depot->is_mute = false;

    /* The Go client asks for a stamp after each block, and never uses it. */
    assert_true(solo_do(solo, scribe_stamp_request(scribe))->written->block->block->stamp >
                last->stamp);
    solo_do(solo, rename_request(trial, "/f", "/g", 0));
    scribe_close(scribe);
    assert_string_equal(depot_read(depot, "/g"), "abcdef");
    assert_call_refused(solo, scribe_stamp_request(scribe), CAIRN_WRONG_STATE, "not being written");
    solo_do(solo, delete_request(trial, "/g", 0));
    assert_call_refused(solo, scribe_add_request(scribe), CAIRN_NOT_FOUND, "");
    solo_close(solo);
}

static void a_stamp_is_never_issued_twice(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct scribe *scribe = begin_file(depot, "/f", "a");
    uint64_t stamp =
        solo_do(depot->solo, scribe_stamp_request(scribe))->written->block->block->stamp;

    solo_restart(depot->solo);
    assert_true(solo_do(depot->solo, scribe_stamp_request(scribe))->written->block->block->stamp >
                stamp);
    solo_close(depot->solo);
}

static void a_pipeline_avoids_whom_its_writer_has_given_up_on(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct scribe *scribe = begin_file(depot, "/f", "");
    Pb__Request *add = scribe_add_request(scribe);
    Pb__Request *extend = REQUEST(trial, EXTEND_PIPELINE);

    *PUSH(trial, add->add_block, excluded) = string_to_pb("dn1");
    *PUSH(trial, add->add_block, excluded) = string_to_pb("dn2");
    *PUSH(trial, add->add_block, excluded) = string_to_pb("dn3");
    assert_call_refused(depot->solo, add, CAIRN_WRONG_STATE, "no DataNode can take");
    add->add_block->n_excluded--;
    const Pb__LocatedBlock *block = solo_do(depot->solo, add)->written->block;
    assert_int_equal(block->n_locations, 1);
    assert_string_equal(text_of(trial, block->locations[0]->datanode), "dn3");

    extend->extend_pipeline->writer = scribe->writer;
    extend->extend_pipeline->block = block->block;
    extend->extend_pipeline->count = 2;
    *PUSH(trial, extend->extend_pipeline, existing) = string_to_pb("dn3");
    *PUSH(trial, extend->extend_pipeline, excluded) = string_to_pb("dn1");
    block = solo_do(depot->solo, extend)->written->block;
    assert_int_equal(block->n_locations, 1);
    assert_string_equal(text_of(trial, block->locations[0]->datanode), "dn2");
    solo_close(depot->solo);
}

static void quotas_count_replicas_and_the_whole_open_block(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    struct scribe *scribe = begin_file(depot, "/d/f", "abcd");

    set_quota(depot, "/d", 23);
    assert_int_equal(space_at(depot, "/d"), 12);
    assert_call_refused(solo, scribe_add_request(scribe), CAIRN_QUOTA_EXCEEDED, "23 bytes");
    set_quota(depot, "/d", 24);
    (void)scribe_write(scribe, "e");
    assert_int_equal(space_at(depot, "/d"), 24);
    scribe_close(scribe);
    assert_int_equal(space_at(depot, "/"), 15);

    set_quota(depot, "/d", 20);
    assert_call_refused(solo, reopen_request(trial, "/d/f", "w"), CAIRN_QUOTA_EXCEEDED, "20 bytes");
    assert_call_refused(solo, replication_request(trial, "/d/f", 5), CAIRN_QUOTA_EXCEEDED, "20");
    solo_do(solo, replication_request(trial, "/d/f", 4));
    depot_put(depot, "/g", "a");
    assert_call_refused(solo, rename_request(trial, "/g", "/d/g", 0), CAIRN_QUOTA_EXCEEDED, "20");
    solo_close(solo);
}

static void a_file_has_blocks_or_content_and_never_both(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    Pb__Request *request = layout_request(trial, "/c", 3, "");

    request->create->length = 5;
    assert_call_refused(solo, request, CAIRN_WRONG_STATE, "kept elsewhere");
    request->create->layout = NULL;
    solo_do(solo, request);
    assert_call_refused(solo, reopen_request(trial, "/c", "w"), CAIRN_WRONG_STATE, "elsewhere");
    assert_call_refused(solo, replication_request(trial, "/c", 2), CAIRN_WRONG_STATE,
                        "no file with");
    assert_call_refused(solo, layout_request(trial, "/c", 0, ""), CAIRN_LIMIT_EXCEEDED, "and 512");
    solo->config->hadoop.min_block_bytes = DEPOT_BLOCK_SIZE + 1;
    assert_call_refused(solo, layout_request(trial, "/c", 1, ""), CAIRN_LIMIT_EXCEEDED,
                        "min_block");
    solo->config->hadoop.min_block_bytes = 0;

    solo_do(solo, create_request(trial, "/f", 0));
    request = reopen_request(trial, "/f", "w");
    struct scribe *scribe = scribe_open(depot, request);
    Pb__Request *close = REQUEST(trial, CLOSE);
    close->close->inode_id = scribe->writer->inode_id;
    close->close->lease_txid = solo_txid(solo);
    close->close->length = 9;
    assert_call_refused(solo, close, CAIRN_WRONG_STATE, "has blocks");
    (void)scribe_write(scribe, "abcde");
    scribe_close(scribe);
    assert_string_equal(depot_read(depot, "/f"), "abcde");

    request->append->with_blocks = false;
    assert_call_refused(solo, request, CAIRN_WRONG_STATE, "has blocks");
    request = truncate_request(trial, "/f", 4);
    request->truncate->content = string_to_pb("s3://x");
    assert_call_refused(solo, request, CAIRN_WRONG_STATE, "has blocks");
    solo_close(solo);
}

static void the_feed_tells_when_a_file_is_complete(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    Pb__Request *watch = watch_request(trial, "/", solo_txid(depot->solo));

    depot_put(depot, "/empty", "");
    (void)begin_file(depot, "/f", "abcde");
    solo_do(depot->solo, PATH_REQUEST(trial, RECOVER_LEASE, "/f"));
    solo_do(depot->solo, depot_recover(depot, "/f"));
    const Pb__Changes *page = watching_all(depot->solo, "", watch);
    assert_string_equal(story_of(trial, page), "CREATE /empty\nCLOSE /empty\nCREATE /f\n"
                                               "UPDATE /f\nUPDATE /f\nCLOSE /f\n");
    assert_true(page->events[0]->after->is_open);
    assert_int_equal(page->events[5]->after->length, 5);
    assert_int_equal(page->events[5]->after->replication, 3);
    solo_close(depot->solo);
}

/* Reading */

static void locations_are_for_those_who_may_read(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    Pb__Request *stat = stat_request(trial, "/secret");
    Pb__Request *list = list_request(trial, "/", "", 0);

    depot_put(depot, "/public", "abcde");
    depot_put(depot, "/secret", "abcde");
    solo_do(solo, chmod_request(trial, "/secret", 0600));
    list->list->locate = stat->stat->locate = new_message(trial, &pb__locate__descriptor);
    assert_refused(trial, solo_call_as(solo, "eve", stat), CAIRN_DENIED, "/secret");
    const Pb__Listing *listing = solo_do_as(solo, "eve", list)->listing;
    assert_int_equal(listing->entries[0]->blocks->n_blocks, 2);
    assert_null(listing->entries[1]->blocks);

    solo_restart(solo);
    assert_call_refused(solo, stat, CAIRN_UNAVAILABLE, "has just started");
    assert_int_equal(solo_call(solo, stat)->error->reason, PB__REASON__NOT_REPLICATED);
    solo_close(solo);
}

static void a_range_gets_just_the_blocks_that_hold_it(struct trial *trial)
{
    const uint64_t length = 3 * PAGE_BLOCKS * DEPOT_BLOCK_SIZE + 1;
    struct depot *depot = open_depot(trial);
    Pb__Request *stat = stat_request(trial, "/f");
    Pb__Locate *range = stat->stat->locate = new_message(trial, &pb__locate__descriptor);

    depot_put(depot, "/f", trial_repeat(trial, "x", length));
    for (int i = 0; i < 300; i++) {
        range->offset = roll(trial, length + 2);
        range->length = one_in(trial, 10) ? UINT64_MAX : 1 + roll(trial, length);
        uint64_t end = MIN(length, range->offset + MIN(range->length, length));
        uint64_t first = range->offset / DEPOT_BLOCK_SIZE;
        const Pb__Blocks *blocks = solo_do(depot->solo, stat)->inode->blocks;

        assert_int_equal(blocks->last->offset, length - 1);
        assert_int_equal(blocks->n_blocks,
                         range->offset < length ? (end - 1) / DEPOT_BLOCK_SIZE - first + 1 : 0);
        for (size_t j = 0; j < blocks->n_blocks; j++) {
            assert_int_equal(blocks->blocks[j]->offset, (first + j) * DEPOT_BLOCK_SIZE);
            assert_int_equal(blocks->blocks[j]->block->id, depot->first_id + first + j);
        }
    }
    solo_close(depot->solo);
}

/* Recovery */

static void an_overdue_writer_loses_its_file_but_not_its_bytes(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    struct scribe *scribe = begin_file(depot, "/f", "abcdef");
    Pb__Request *reopen = reopen_request(trial, "/f", "other");

    assert_call_refused(solo, reopen, CAIRN_LEASE_HELD, "open for writing");
    solo->node.host.wall_ms += solo->config->writer_soft_limit_ms;
    for (int i = 0; i < 2; i++)
        assert_call_refused(solo, reopen, CAIRN_LEASE_HELD, "being recovered");
    assert_call_refused(solo, scribe_sync_request(scribe), CAIRN_LEASE_EXPIRED, "recovered");
    scribe->writer->holder = string_to_pb("recovery");
    assert_call_refused(solo, scribe_sync_request(scribe), CAIRN_LEASE_EXPIRED, "recovered");

    Pb__Request *end = depot_recover(depot, "/f");
    assert_refused(trial, solo_call_as(solo, "eve", end), CAIRN_DENIED, "superuser");
    solo_do(solo, end);
    solo_do(solo, end);
    assert_string_equal(depot_read(depot, "/f"), "abcdef");
    assert_int_equal(scribe_open(depot, reopen)->last->length, 2);
    solo_close(solo);
}

static void a_create_starts_the_recovery_of_an_overdue_file(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    Pb__Request *create = create_request(trial, "/f", 0);

    (void)begin_file(depot, "/f", "abcdef");
    assert_call_refused(solo, create, CAIRN_LEASE_HELD, "open for writing");
    solo->node.host.wall_ms += solo->config->writer_soft_limit_ms;
    assert_call_refused(solo, create, CAIRN_LEASE_HELD, "being recovered");
    solo_do(solo, depot_recover(depot, "/f"));
    assert_call_refused(solo, create, CAIRN_EXISTS, "already exists");
    assert_string_equal(depot_read(depot, "/f"), "abcdef");
    solo_close(solo);
}

static void only_the_newest_attempt_ends_a_recovery(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    struct scribe *scribe = begin_file(depot, "/f", "ab");
    Pb__Request *recover = PATH_REQUEST(trial, RECOVER_LEASE, "/f");

    solo_do(solo, scribe_sync_request(scribe));
    assert_true(solo_do(solo, recover)->written->is_pending);
    Pb__Request *first = depot_recover(depot, "/f");
    uint64_t txid = solo_txid(solo);
    assert_true(solo_do(solo, recover)->written->is_pending);
    assert_int_equal(solo_txid(solo), txid);

    solo_restart(solo);
    depot_join(depot);
    solo_idle(solo, 100);
    assert_true(solo_do(solo, recover)->written->is_pending);
    assert_call_refused(solo, first, CAIRN_WRONG_STATE, "not being recovered with the stamp");
    Pb__Request *second = depot_recover(depot, "/f");
    second->end_recovery->discard = true;
    assert_call_refused(solo, second, CAIRN_WRONG_STATE, "known to have 2 bytes");
    second->end_recovery->discard = false;
    solo_do(solo, second);
    assert_false(depot_stat(depot, "/f")->is_open);
    solo_close(solo);
}

static void a_block_is_dropped_as_empty_only_on_its_own_pipelines_word(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    Pb__Request *add = scribe_add_request(begin_file(depot, "/f", ""));
    Pb__Request *recover = PATH_REQUEST(trial, RECOVER_LEASE, "/f");

    *PUSH(trial, add->add_block, excluded) = string_to_pb("dn1");
    solo_do(solo, add);
    solo->config->hadoop.stale_after_ms = 200;
    solo_restart(solo);
    depot_enrol(depot, 2);
    solo_idle(solo, 300);
    depot_enrol(depot, 1);
    assert_call_refused(solo, recover, CAIRN_WRONG_STATE, "no live DataNode has its last block");

    depot_enrol(depot, 2);
    assert_false(solo_do(solo, recover)->written->is_pending);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCKS), 0);
    solo_close(solo);
}

static void the_hard_limit_recovers_a_file_even_after_an_undelete(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;

    solo->config->writer_hard_limit_ms = 1000;
    solo_restart(solo);
    depot_join(depot);
    (void)begin_file(depot, "/empty", "");
    (void)begin_file(depot, "/d/f", "abcdef");
    solo_do(solo, delete_request(trial, "/d", RECURSIVE));
    solo->node.host.wall_ms += solo->config->writer_hard_limit_ms;
    solo_idle(solo, UPKEEP_MS);
    assert_false(depot_stat(depot, "/empty")->is_open);

    solo_do(solo, PATH_REQUEST(trial, UNDELETE, "/d"));
    solo_idle(solo, UPKEEP_MS);
    solo_do(solo, depot_recover(depot, "/d/f"));
    assert_string_equal(depot_read(depot, "/d/f"), "abcdef");
    solo_close(solo);
}

/* Reshaping */

static void a_block_that_is_being_copied_outlasts_its_snapshot(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;

    depot_put(depot, "/f", "abcd");
    uint64_t original_id = block_id_at(depot, "/f", 0);
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    for (int i = 0; i < 2; i++)
        assert_true(solo_do(solo, truncate_request(trial, "/f", 3))->written->is_pending);
    assert_int_equal(depot_stat(depot, "/f")->uncut, 1);
    assert_call_refused(solo, truncate_request(trial, "/f", 2), CAIRN_LEASE_HELD, "recovered");
    assert_call_refused(solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/.snapshot/s"),
                        CAIRN_LEASE_HELD, "being written");
    solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/", "s"));
    solo_idle(solo, UPKEEP_MS);
    assert_int_equal(depot_row(depot, original_id).length, 4);

    solo_do(solo, depot_recover(depot, "/f"));
    assert_string_equal(depot_read(depot, "/f"), "abc");
    assert_int_equal(depot_stat(depot, "/f")->uncut, 0);
    assert_int_not_equal(block_id_at(depot, "/f", 0), original_id);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCKS), 1);
    solo_close(solo);
}

static void a_restored_file_goes_on_in_a_block_of_its_own(struct trial *trial)
{
    struct depot *depot = open_depot(trial);

    depot_put(depot, "/f", "a");
    solo_do(depot->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    for (const char *const *text = (const char *[]){"b", "c", NULL}; *text != NULL; text++) {
        solo_do(depot->solo, PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/.snapshot/s"));
        struct scribe *scribe = scribe_open(depot, reopen_request(trial, "/f", "w"));
        (void)scribe_write(scribe, *text);
        scribe_close(scribe);
    }
    assert_string_equal(depot_read(depot, "/f"), "ac");
    assert_string_equal(depot_read(depot, "/.snapshot/s/f"), "a");
    solo_close(depot->solo);
}

static void only_closed_neighbours_are_joined(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    Pb__Request *twice = concat_request(trial, "/d/f", "/d/g");
    Pb__Request *large = layout_request(trial, "/d/large", 1, "w");

    depot_put(depot, "/d/f", "ab");
    depot_put(depot, "/d/g", "cd");
    depot_put(depot, "/d/empty", "");
    depot_put(depot, "/far", "ef");
    (void)begin_file(depot, "/d/open", "gh");
    large->create->layout->block_size++;
    struct scribe *scribe = scribe_open(depot, large);
    (void)scribe_write(scribe, "ij");
    scribe_close(scribe);
    *PUSH(trial, twice->concat, sources) = string_to_pb("/d/g");

    static const char *const refusals[][2] = {{"/d/f", "is that file"},
                                              {"/d/empty", "is empty"},
                                              {"/far", "another directory"},
                                              {"/d/open", "open for writing"},
                                              {"/d/large", "larger block size"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_call_refused(solo, concat_request(trial, "/d/f", refusals[i][0]),
                            CAIRN_INVALID_ARGUMENT, refusals[i][1]);
    assert_call_refused(solo, twice, CAIRN_INVALID_ARGUMENT, "named twice");
    solo_do(solo, chmod_request(trial, "/d/f", 0666));
    assert_refused(trial, solo_call_as(solo, "eve", concat_request(trial, "/d/f", "/d/g")),
                   CAIRN_DENIED, "\"/d\"");

    solo_do(solo, concat_request(trial, "/d/f", "/d/g"));
    assert_string_equal(depot_read(depot, "/d/f"), "abcd");
    assert_int_equal(depot_row(depot, block_id_at(depot, "/d/f", 1)).file_id,
                     depot_stat(depot, "/d/f")->id);
    solo_close(solo);
}

/* Large files */

static void assert_all_have_replication(struct depot *depot, uint32_t replication)
{
    struct block block;
    struct scan scan;

    block_scan_open(&scan, store_tip(depot->solo->node.node->storage.store), 0);
    while (block_scan_next(&scan, &block))
        assert_int_equal(block.replication, replication);
    scan_close(&scan);
}

/* The most blocks that the node frees in a turn, from this request until it is quiet. */
static size_t most_freed_at_once(struct depot *depot, Pb__Request *request)
{
    struct solo *solo = depot->solo;
    struct node *node = solo->node.node;
    uint64_t before = node->namespace.blocks.counters.blocks;
    size_t largest = 0;

    solo_do(solo, request);
    for (int i = 0; i < UPKEEP_MS; i++) {
        largest = MAX(largest, before - node->namespace.blocks.counters.blocks);
        before = node->namespace.blocks.counters.blocks;
        solo_idle(solo, 1);
    }
    return largest;
}

static void a_file_of_the_most_blocks_is_changed_a_slice_at_a_time(struct trial *trial)
{
    struct depot *depot = open_depot(trial);
    struct solo *solo = depot->solo;
    struct scribe *scribe =
        begin_file(depot, "/f", trial_repeat(trial, "x", 10000 * DEPOT_BLOCK_SIZE));

    assert_call_refused(solo, scribe_add_request(scribe), CAIRN_LIMIT_EXCEEDED, "10000 blocks");
    scribe_close(scribe);
    depot_put(depot, "/g", "y");
    assert_call_refused(solo, concat_request(trial, "/g", "/f"), CAIRN_LIMIT_EXCEEDED, "10000");
    solo_do(solo, delete_request(trial, "/g", 0));

    /* The second starts further down the pages than the first has come. */
    solo_do(solo, replication_request(trial, "/f", 2));
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    solo_do(solo, truncate_request(trial, "/f", 5000 * DEPOT_BLOCK_SIZE));
    solo_do(solo, replication_request(trial, "/f", 1));
    solo_idle(solo, UPKEEP_MS);
    assert_in_range(most_freed_at_once(depot, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/", "s")),
                    1, 700);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCKS), 5000);
    assert_all_have_replication(depot, 1);

    assert_in_range(most_freed_at_once(depot, delete_request(trial, "/f", 0)), 1, 700);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCKS), 0);
    assert_int_equal(solo_count_rows(solo, TABLE_BLOCK_PAGES), 0);
    solo_close(solo);
}

/* Other clusters */

static void a_new_cluster_on_old_rows_issues_nothing_again(struct trial *trial)
{
    const struct block_counters old = {.last_id = 5000, .last_stamp = 2000};
    struct block_counters first = old;
    struct block_counters second = old;
    uint64_t now_ms = (uint64_t)1 << 40 | roll(trial, 1000);

    block_counters_leap(&first, now_ms);
    first.last_id += 1000000;
    first.last_stamp += 1000000;
    block_counters_leap(&second, now_ms + 1000);
    assert_true(second.last_id > first.last_id && second.last_stamp > first.last_stamp);
    assert_false(block_id_is_own(&first, old.last_id + 1) || block_stamp_is_own(&first, 2001));
    assert_true(block_id_is_own(&first, first.last_id));
    assert_false(block_id_is_own(&second, first.last_id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_file_closes_only_once_its_blocks_are_reported),
        EXAMPLE(only_the_writer_writes_and_only_forward),
        EXAMPLE(a_stamp_is_never_issued_twice),
        EXAMPLE(a_pipeline_avoids_whom_its_writer_has_given_up_on),
        EXAMPLE(quotas_count_replicas_and_the_whole_open_block),
        EXAMPLE(a_file_has_blocks_or_content_and_never_both),
        EXAMPLE(the_feed_tells_when_a_file_is_complete),
        EXAMPLE(locations_are_for_those_who_may_read),
        EXAMPLE(a_range_gets_just_the_blocks_that_hold_it),
        EXAMPLE(an_overdue_writer_loses_its_file_but_not_its_bytes),
        EXAMPLE(a_create_starts_the_recovery_of_an_overdue_file),
        EXAMPLE(only_the_newest_attempt_ends_a_recovery),
        EXAMPLE(a_block_is_dropped_as_empty_only_on_its_own_pipelines_word),
        EXAMPLE(the_hard_limit_recovers_a_file_even_after_an_undelete),
        EXAMPLE(a_block_that_is_being_copied_outlasts_its_snapshot),
        EXAMPLE(a_restored_file_goes_on_in_a_block_of_its_own),
        EXAMPLE(only_closed_neighbours_are_joined),
        EXAMPLE(a_file_of_the_most_blocks_is_changed_a_slice_at_a_time),
        EXAMPLE(a_new_cluster_on_old_rows_issues_nothing_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
