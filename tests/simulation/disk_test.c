/* The simulated disk must be as unkind as a real one may be, and no more. */
#include "server/io/file.h"
#include "tests/server/damage.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/trace.h"

#define SECTORS 4
#define SIZE (SECTORS * DISK_SECTOR_SIZE)
#define TRIES 400

struct bench {
    struct trial *trial;
    struct coverage coverage;
    uint64_t now_ms;
    struct disk *disk;
    const char *path;
};

/* Fills the file with the letter. */
static int put(struct bench *bench, const char *letter, bool syncs)
{
    struct cairn_error *err = &bench->trial->err;
    struct file file;

    int rc = file_open(&file, bench->path, FILE_UPDATE_OR_CREATE, err);
    if (rc == 0)
        rc = file_write(&file, 0, bytes_of_string(trial_repeat(bench->trial, letter, SIZE)), err);
    if (rc == 0 && syncs)
        rc = file_sync(&file, err);
    file_close(&file);
    return rc;
}

/* A bit for each sector that holds the letter. */
static unsigned sectors_with(struct bench *bench, uint8_t letter)
{
    struct bytes contents = read_contents(bench->trial, bench->path);
    unsigned sectors = 0;

    assert_int_equal(contents.size, SIZE);
    for (size_t i = 0; i < SECTORS; i++) {
        const uint8_t *sector = contents.data + i * DISK_SECTOR_SIZE;

        assert_memory_equal(sector, sector + 1, DISK_SECTOR_SIZE - 1);
        sectors |= (unsigned)(*sector == letter) << i;
    }
    return sectors;
}

/* With one durable file, full of "a". */
static struct bench *open_bench(struct trial *trial)
{
    struct bench *bench = ARENA_NEW(&trial->arena, struct bench);

    *bench = (struct bench){.trial = trial, .path = trial_path(trial, "disk/file")};
    trace_begin(trial, &bench->now_ms, &bench->coverage);
    bench->disk = disk_mount(trial, &bench->coverage, "test", trial_path(trial, "disk"));
    assert_ok(put(bench, "a", true), &trial->err);
    assert_ok(path_sync_name(bench->path, &trial->err), &trial->err);
    return bench;
}

static void close_bench(void)
{
    disk_unmount_all();
    trace_end();
}

static void a_power_cut_keeps_what_is_synced_and_any_sectors_of_the_rest(struct trial *trial)
{
    struct bench *bench = open_bench(trial);
    unsigned outcomes = 0;

    for (int i = 0; i < TRIES; i++) {
        assert_ok(put(bench, "a", true), &trial->err);
        assert_ok(put(bench, "b", false), &trial->err);
        assert_int_equal(sectors_with(bench, 'b'), 0xf);
        disk_cut_power(bench->disk);
        assert_int_equal(sectors_with(bench, 'a') | sectors_with(bench, 'b'), 0xf);
        outcomes |= 1U << sectors_with(bench, 'b');
    }
    assert_int_equal(outcomes, 0xffff);
    close_bench();
}

static void a_name_is_durable_only_once_its_directory_is_synced(struct trial *trial)
{
    struct bench *bench = open_bench(trial);
    int survivals = 0;

    for (int i = 0; i < TRIES; i++) {
        path_discard(bench->path);
        disk_cut_power(bench->disk);
        survivals += path_exists(bench->path);
        assert_ok(put(bench, "a", true), &trial->err);
        assert_ok(path_sync_name(bench->path, &trial->err), &trial->err);
        disk_cut_power(bench->disk);
        assert_int_equal(sectors_with(bench, 'a'), 0xf);
    }
    assert_in_range(survivals, 1, TRIES - 1);
    close_bench();
}

static void after_a_failed_sync_the_next_succeeds_and_saves_nothing(struct trial *trial)
{
    struct bench *bench = open_bench(trial);
    struct cairn_error *err = &trial->err;
    struct file file;
    int losses = 0;

    assert_ok(file_open(&file, bench->path, FILE_READ, err), err);
    for (int i = 0; i < TRIES; i++) {
        assert_ok(put(bench, "a", true), err);
        bench->disk->syncs_until_failure = 1;
        assert_int_equal(put(bench, "b", true), CAIRN_IO);
        assert_ok(file_sync(&file, err), err);
        assert_int_equal(sectors_with(bench, 'b'), 0xf);
        file_drop_cache(&file);
        losses += sectors_with(bench, 'b') != 0xf;
    }
    file_close(&file);
    assert_in_range(losses, 1, TRIES - 1);
    close_bench();
}

static void a_full_disk_refuses_only_to_grow(struct trial *trial)
{
    struct bench *bench = open_bench(trial);

    bench->disk->capacity = disk_used_bytes(bench->disk);
    assert_int_equal(path_free_bytes(bench->disk->path), 0);
    assert_ok(put(bench, "b", true), &trial->err);
    const char *old_path = bench->path;
    bench->path = trial_path(trial, "disk/other");
    assert_int_equal(put(bench, "c", true), CAIRN_NO_SPACE);
    path_discard(old_path);
    assert_ok(put(bench, "c", true), &trial->err);
    close_bench();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_power_cut_keeps_what_is_synced_and_any_sectors_of_the_rest),
        EXAMPLE(a_name_is_durable_only_once_its_directory_is_synced),
        EXAMPLE(after_a_failed_sync_the_next_succeeds_and_saves_nothing),
        EXAMPLE(a_full_disk_refuses_only_to_grow),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
