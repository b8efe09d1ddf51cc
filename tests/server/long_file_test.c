/* Files of thousands of blocks are located and joined without a long turn of the loop. */
#include "blocks.pb-c.h"
#include "files.pb-c.h"
#include "server/namespace/tables.h"
#include "tests/server/depot.h"
#include "tests/server/hadoop_calls.h"

#define BLOCKS ((size_t)1200)
#define UPKEEP_MS 700

static struct depot *open_with_file(struct trial *trial, const char *path, size_t block_count)
{
    struct depot *depot = depot_open(trial, &store_default_limits);

    depot_put(depot, path, trial_repeat(trial, "x", block_count * DEPOT_BLOCK_SIZE));
    return depot;
}

static struct hadoop_result *locate(struct depot *depot, const char *path, uint64_t offset,
                                    uint64_t length)
{
    Hadoop__LocationsRequest request = HADOOP__LOCATIONS_REQUEST__INIT;

    request.path = string_to_pb(path);
    request.offset = (int64_t)offset;
    request.length = (int64_t)length;
    return hadoop_send(&depot->solo->node, "", "getBlockLocations", &request, NULL);
}

static const Hadoop__LocatedBlocks *await_blocks(struct depot *depot, struct hadoop_result *result)
{
    assert_string_equal(hadoop_await(depot->solo, result)->message, "");
    return ((const Hadoop__LocationsResponse *)result->response)->locations;
}

/* Those of the depot's first file, from the one with that index. */
static void assert_blocks(const struct depot *depot, const Hadoop__LocatedBlocks *located,
                          size_t first, size_t count)
{
    assert_int_equal(located->n_blocks, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(located->blocks[i]->block->id, depot->first_id + first + i);
        assert_int_equal(located->blocks[i]->offset, (first + i) * DEPOT_BLOCK_SIZE);
        assert_int_equal(located->blocks[i]->n_locations, DEPOT_DATANODES);
    }
}

static void a_reply_has_a_slice_and_hadoops_clients_get_all(struct trial *trial)
{
    struct depot *depot = open_with_file(trial, "/d/long", BLOCKS);
    Hadoop__GetListingRequest list = HADOOP__GET_LISTING_REQUEST__INIT;
    Pb__Request *stat = stat_request(trial, "/d/long");
    const char *const names[] = {"a", "long", "z"};

    stat->stat->locate = new_message(trial, &pb__locate__descriptor);
    const Pb__Blocks *slice = solo_do(depot->solo, stat)->inode->blocks;
    assert_true(slice->more && slice->n_blocks <= 1000 / DEPOT_DATANODES);
    assert_blocks(depot, await_blocks(depot, locate(depot, "/d/long", 0, INT64_MAX)), 0, BLOCKS);
    assert_blocks(depot, await_blocks(depot, locate(depot, "/d/long", 7, 900 * DEPOT_BLOCK_SIZE)),
                  1, 901);

    depot_put(depot, "/d/a", "a");
    depot_put(depot, "/d/z", "z");
    list.path = string_to_pb("/d");
    list.with_locations = true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Hadoop__GetListingResponse *page =
            solo_hadoop_do(depot->solo, "", "getListing", &list);
        const Hadoop__FileStatus *entry = page->listing->entries[0];

        assert_int_equal(page->listing->n_entries, 1);
        assert_int_equal(page->listing->remaining > 0, i < 2);
        assert_string_equal(text_of(trial, entry->name), names[i]);
        if (i == 1)
            assert_blocks(depot, entry->locations, 0, BLOCKS);
        list.start_after = entry->name;
    }
    solo_close(depot->solo);
}

static void a_file_that_changes_meanwhile_is_located_afresh(struct trial *trial)
{
    struct depot *depot = open_with_file(trial, "/cut", 5 * BLOCKS);
    struct hadoop_result *result = locate(depot, "/cut", 0, INT64_MAX);

    solo_idle(depot->solo, 1);
    solo_do(depot->solo, truncate_request(trial, "/cut", 10 * DEPOT_BLOCK_SIZE));
    const Hadoop__LocatedBlocks *located = await_blocks(depot, result);
    assert_int_equal(located->file_length, 10 * DEPOT_BLOCK_SIZE);
    assert_blocks(depot, located, 0, 10);
    solo_close(depot->solo);
}

static void what_is_gathered_has_a_limit(struct trial *trial)
{
    struct depot *depot = open_with_file(trial, "/f", BLOCKS);

    for (uint16_t number = DEPOT_DATANODES + 1; number <= 34; number++)
        depot_enrol(depot, number);
    assert_contains(hadoop_await(depot->solo, locate(depot, "/f", 0, INT64_MAX))->message,
                    "over 40000 replicas");
    solo_close(depot->solo);
}

static void join(struct depot *depot, const char *path, const char *source)
{
    Pb__Request *request = PATH_REQUEST(depot->trial, CONCAT, path);

    *PUSH(depot->trial, request->concat, sources) = string_to_pb(source);
    solo_do(depot->solo, request);
}

static size_t count_labelled(struct depot *depot, const char *path)
{
    uint64_t file_id = solo_do(depot->solo, stat_request(depot->trial, path))->inode->id;
    size_t count = 0;

    for (size_t i = 0; i < BLOCKS; i++)
        count += depot_row(depot, depot->first_id + i).file_id == file_id;
    return count;
}

static void a_concat_takes_over_the_blocks_a_slice_at_a_time(struct trial *trial)
{
    struct depot *depot = open_with_file(trial, "/source", BLOCKS);

    depot_put(depot, "/f", "head");
    join(depot, "/f", "/source");
    assert_in_range(count_labelled(depot, "/f"), 1, BLOCKS / 2);
    assert_int_equal(strlen(depot_read(depot, "/f")), 4 + BLOCKS * DEPOT_BLOCK_SIZE);
    solo_idle(depot->solo, UPKEEP_MS);
    assert_int_equal(count_labelled(depot, "/f"), BLOCKS);
    for (size_t i = 0; i < BLOCKS; i++)
        assert_int_equal(depot_row(depot, depot->first_id + i).holds, 1);
    solo_close(depot->solo);
}

static void a_cut_straight_after_a_concat_spares_the_sources_snapshot(struct trial *trial)
{
    struct depot *depot = open_with_file(trial, "/source", BLOCKS);

    solo_do(depot->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "then"));
    depot_put(depot, "/f", "head");
    join(depot, "/f", "/source");
    solo_do(depot->solo, truncate_request(trial, "/f", (BLOCKS - 40) * DEPOT_BLOCK_SIZE + 1));
    solo_do(depot->solo, depot_recover(depot, "/f"));
    solo_do(depot->solo, delete_request(trial, "/f", 0));
    solo_idle(depot->solo, UPKEEP_MS);
    assert_int_equal(strlen(depot_read(depot, "/.snapshot/then/source")),
                     BLOCKS * DEPOT_BLOCK_SIZE);
    assert_int_equal(solo_count_rows(depot->solo, TABLE_BLOCKS), BLOCKS);
    solo_close(depot->solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_reply_has_a_slice_and_hadoops_clients_get_all),
        EXAMPLE(a_file_that_changes_meanwhile_is_located_afresh),
        EXAMPLE(what_is_gathered_has_a_limit),
        EXAMPLE(a_concat_takes_over_the_blocks_a_slice_at_a_time),
        EXAMPLE(a_cut_straight_after_a_concat_spares_the_sources_snapshot),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
