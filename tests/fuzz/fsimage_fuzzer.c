/* Any bytes as a NameNode's image, with no checksum in the way: it is refused by name, or gives
 * rows that agree with its totals. The same bytes are read as a segment of edits too. */
#include "server/import/conversion.h"
#include "server/import/edits.h"
#include "server/namespace/tables.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"
#include "tests/server/name_image.h"

struct counting_sink {
    struct row_sink sink;
    uint64_t rows[TABLE_COUNT];
};

static void count_row(struct row_sink *sink, unsigned table, struct bytes key, struct bytes value)
{
    assert_in_range(key.size, 1, KEY_MAX_SIZE);
    assert_true(value.size <= VALUE_MAX_SIZE);
    CONTAINER_OF(sink, struct counting_sink, sink)->rows[table]++;
}

static int go_on(struct conversion *conversion, uint64_t done, uint64_t total,
                 struct cairn_error *err)
{
    (void)conversion;
    (void)err;
    assert_true(done < total);
    return 0;
}

static void check_result(struct trial *trial, const struct conversion *conversion,
                         const uint64_t *rows)
{
    const struct obstacles *obstacles = conversion->obstacles;

    for (size_t kind = 0; kind < OBSTACLE_KINDS; kind++) {
        for (size_t i = 0; i < obstacles->kinds[kind].count; i++) {
            const struct obstacle *item = &obstacles->kinds[kind].items[i];
            assert_one_line(
                bytes_of_string(trial_format(trial, "%s: %s", item->where, item->what)));
        }
    }
    assert_int_equal(rows[TABLE_DIRECTORIES], conversion->totals.directories);
    assert_int_equal(rows[TABLE_BLOCKS], conversion->counters.blocks);
    assert_in_range(conversion->totals.files + conversion->totals.directories, rows[TABLE_ENTRIES],
                    rows[TABLE_ENTRIES] + obstacles->kinds[OBSTACLE_NAME].total);
}

static void run(struct trial *trial, struct bytes input)
{
    const char *path = trial_path(trial, "fsimage");
    struct counting_sink counting = {.sink = {count_row}};
    struct obstacles obstacles = {0};
    struct conversion conversion = {.sink = &counting.sink, .obstacles = &obstacles, .step = go_on};
    struct edits_tally tally;
    struct fsimage image;

    write_contents(path, input);
    assert_ok(edits_count(path, 0, &tally, &trial->err), &trial->err);
    if (fsimage_open(&image, path, &trial->err) == 0 &&
        conversion_run(&conversion, &image, &trial->err) == 0) {
        check_result(trial, &conversion, counting.rows);
    } else {
        assert_contains(trial->err.message, path);
        assert_one_line(bytes_of_string(trial->err.message));
    }
    fsimage_close(&image);
    obstacles_free(&obstacles);
}

static void write_seeds(struct trial *trial)
{
    static const char *const codecs[] = {NULL, "Default", "Snappy", "Lz4"};
    struct name_image *image = name_image_example(trial);
    Fsimage__SnapshotsHeader snapshots = FSIMAGE__SNAPSHOTS_HEADER__INIT;
    Fsimage__CacheHeader cache = FSIMAGE__CACHE_HEADER__INIT;
    Fsimage__CachePool pool = FSIMAGE__CACHE_POOL__INIT;

    *PUSH(trial, &snapshots, allowing_ids) = ROOT_ID;
    name_image_add_record(image, SECTION_SNAPSHOTS, &snapshots.base);
    SET(cache, pool_count, 1);
    name_image_add_record(image, SECTION_CACHE, &cache.base);
    name_image_add_record(image, SECTION_CACHE, &pool.base);
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        image->codec = codecs[i];
        name_image_write(image);
        save_seed(read_contents(trial, image->image_path));
    }
    save_seed(edits_segment(trial, 1, START_SEGMENT AN_EDIT END_SEGMENT));
}

const struct fuzzer fuzzer = {write_seeds, .run_bytes = run};
