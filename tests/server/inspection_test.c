/* How much of a backup a run reads, and what it remembers. The files here only have to match their
 * checksums. */
#include <stdlib.h>

#include "server/backup/archive.h"
#include "server/backup/coverage.h"
#include "tests/server/trial.h"

#define CONTENTS "ten bytes."
#define PART_BYTES (sizeof CONTENTS - 1)

/* Images at txids 10, 50 and 90, with the log up to 120 in segments of 10 edits. */
#define PARTS 14
#define LAST_IMAGE 10

static const uuid_t cluster_id = {1};
static size_t damage_count;

static void count_damage(const struct cairn_error *damage)
{
    assert_int_equal(damage->code, CAIRN_DAMAGED);
    damage_count++;
}

static void write_part(struct trial *trial, const struct manifest *manifest, size_t index,
                       const char *contents)
{
    char *path = manifest_path_of(manifest, &manifest->parts[index]);
    struct file file;

    assert_ok(file_open(&file, path, FILE_CREATE, &trial->err), &trial->err);
    assert_ok(file_write(&file, 0, bytes_of_string(contents), &trial->err), &trial->err);
    file_close(&file);
    free(path);
}

static void add_part(struct trial *trial, struct manifest *manifest, enum part_kind kind,
                     uint64_t txid)
{
    manifest_add(manifest, (struct part){.kind = kind,
                                         .number = txid,
                                         .after_txid = kind == PART_IMAGE ? txid : txid - 10,
                                         .last = {.txid = txid, .epoch = 1},
                                         .size = PART_BYTES,
                                         .checksum = XXH3_64bits(CONTENTS, PART_BYTES)});
    write_part(trial, manifest, manifest->count - 1, CONTENTS);
}

static void open_sample(struct trial *trial, struct archive *archive)
{
    assert_ok(archive_open(archive, trial_path(trial, "backup"), cluster_id, &trial->err),
              &trial->err);
    for (uint64_t txid = 10; txid <= 120; txid += 10) {
        if (txid > 10)
            add_part(trial, &archive->manifest, PART_SEGMENT, txid);
        if (txid % 40 == 10)
            add_part(trial, &archive->manifest, PART_IMAGE, txid);
    }
    assert_ok(manifest_write(&archive->manifest, &trial->err), &trial->err);
}

/* Starts another run, and returns how many files it has found damaged. */
static size_t run(struct trial *trial, struct archive *archive, uint64_t sample_bytes)
{
    struct inspection inspection = {&archive->manifest, sample_bytes, count_damage};
    const char *directory = archive->manifest.directory;

    archive_close(archive);
    damage_count = 0;
    assert_ok(archive_open(archive, directory, cluster_id, &trial->err), &trial->err);
    assert_ok(archive_inspect(archive, &inspection, &trial->err), &trial->err);
    return damage_count;
}

static void a_run_reads_what_the_end_rests_on_and_a_bounded_sample(struct trial *trial)
{
    struct archive archive;

    open_sample(trial, &archive);
    assert_int_equal(run(trial, &archive, 0), 0);
    for (size_t i = 0; i < PARTS; i++)
        assert_int_equal(archive.manifest.parts[i].state,
                         i < LAST_IMAGE ? PART_UNREAD : PART_SOUND);
    assert_int_equal(run(trial, &archive, 3 * PART_BYTES), 0);
    assert_int_equal(manifest_count(&archive.manifest, PART_UNREAD), LAST_IMAGE - 3);
    assert_false(archive_wants_image(&archive));

    write_part(trial, &archive.manifest, 1, "short");
    assert_int_equal(run(trial, &archive, 0), 1);
    assert_false(archive_wants_image(&archive));
    write_part(trial, &archive.manifest, PARTS - 1, "ten bites.");
    assert_int_equal(run(trial, &archive, 0), 2);
    assert_true(archive_wants_image(&archive));
    archive_close(&archive);
}

static void old_damage_is_found_in_time_and_remembered_until_it_is_mended(struct trial *trial)
{
    struct archive archive;

    open_sample(trial, &archive);
    write_part(trial, &archive.manifest, 7, "ten bites."); /* Txids 61 to 70. */
    for (int runs = 0; run(trial, &archive, 3 * PART_BYTES) == 0; runs++)
        assert_true(runs < 1000);
    assert_int_equal(run(trial, &archive, 0), 1);

    struct coverage lost = coverage_lost(&archive.manifest);
    assert_int_equal(lost.count, 1);
    assert_int_equal(lost.ranges->first.txid, 61);
    assert_int_equal(lost.ranges->last.txid, 89);
    coverage_free(&lost);

    write_part(trial, &archive.manifest, 7, CONTENTS);
    assert_int_equal(run(trial, &archive, 0), 0);
    archive_close(&archive);
}

static void a_patrol_reads_in_slices_and_tells_of_each_damage_once(struct trial *trial)
{
    struct archive archive;
    struct inspection inspection = {&archive.manifest, 0, count_damage};
    struct patrol patrol = {0};
    size_t found = 0;

    open_sample(trial, &archive);
    assert_int_equal(run(trial, &archive, UINT64_MAX), 0);
    write_part(trial, &archive.manifest, 7, "Ten bytes.");
    write_part(trial, &archive.manifest, 3, "short");
    for (size_t i = 0; i < 2; i++)
        assert_true(inspect_further(&inspection, &patrol, 4) && patrol.index == 0);
    for (size_t i = 0; i < 3 * PARTS * PART_BYTES; i++)
        found += !inspect_further(&inspection, &patrol, 4);
    assert_true(found == 2 && damage_count == 2);
    assert_int_equal(archive.manifest.parts[7].state, PART_DAMAGED);
    assert_int_equal(archive.manifest.parts[3].state, PART_DAMAGED);
    patrol_free(&patrol);
    archive_close(&archive);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_run_reads_what_the_end_rests_on_and_a_bounded_sample),
        EXAMPLE(old_damage_is_found_in_time_and_remembered_until_it_is_mended),
        EXAMPLE(a_patrol_reads_in_slices_and_tells_of_each_damage_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
