/* Images: what goes in comes out, and nothing else is accepted. */
#include "server/checkpoint/image.h"
#include "tests/server/damage.h"

struct sample_row {
    unsigned table;
    struct row row;
};

struct sample {
    struct trial *trial;
    const char *path;
    struct image_header header;
    struct sample_row *rows;
    size_t count, read_count;
};

static struct bytes random_bytes(struct trial *trial, size_t size)
{
    uint8_t *data = arena_alloc(&trial->arena, size);

    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)roll(trial, 16);
    return bytes_of(data, size);
}

static struct sample make_sample(struct trial *trial, size_t count, size_t largest_value)
{
    struct sample sample = {
        .trial = trial,
        .path = trial_path(trial, "sample.image"),
        .header = {.cluster_id = {1, 2, 3}, .mark.position = {4, 5, 6}, .time_ms = 7},
        .rows = arena_alloc(&trial->arena, count * sizeof(struct sample_row)),
        .count = count,
    };
    unsigned table = 0;

    for (size_t i = 0; i < count; i++) {
        const char *suffix = trial_repeat(trial, "k", one_in(trial, 9) ? KEY_MAX_SIZE - 6 : i % 3);
        struct row row = {.key = bytes_of_string(trial_format(trial, "%06zu%s", i, suffix))};

        table += table + 1 < TABLE_COUNT && one_in(trial, 1 + count / 4);
        row.txid = random_next(&trial->random_state) >> i % 64;
        row.value = random_bytes(trial, i % 700 == 1 ? largest_value : roll(trial, 20));
        row.hash = row_hash(key_hash(table, row.key), row.value, row.txid);
        sample.header.mark.digest += row.hash;
        sample.rows[i] = (struct sample_row){table, row};
    }
    return sample;
}

static void write_image(const struct sample *sample)
{
    struct cairn_error *err = &sample->trial->err;
    struct image_writer writer;

    assert_ok(image_writer_open(&writer, sample->path, &sample->header, err), err);
    for (size_t i = 0; i < sample->count; i++)
        assert_ok(image_writer_add(&writer, sample->rows[i].table, &sample->rows[i].row, err), err);
    assert_ok(image_writer_finish(&writer, err), err);
    image_writer_close(&writer);
}

static int compare_row(void *context, unsigned table, const struct row *row,
                       struct cairn_error *err)
{
    struct sample *sample = context;

    (void)err;
    assert_true(sample->read_count < sample->count);
    const struct sample_row *expected = &sample->rows[sample->read_count++];
    assert_int_equal(table, expected->table);
    assert_true(bytes_equal(row->key, expected->row.key));
    assert_true(bytes_equal(row->value, expected->row.value));
    assert_int_equal(row->txid, expected->row.txid);
    assert_int_equal(row->hash, expected->row.hash);
    return 0;
}

static int compare_contents(struct sample *sample, struct image_reader *reader)
{
    assert_memory_equal(reader->header.cluster_id, sample->header.cluster_id, sizeof(uuid_t));
    assert_memory_equal(&reader->header.mark, &sample->header.mark, sizeof(struct mark));
    assert_int_equal(reader->header.time_ms, sample->header.time_ms);
    sample->read_count = 0;
    do
        TRY(image_reader_step(reader, sample, compare_row, &sample->trial->err));
    while (!image_reader_is_done(reader));
    assert_int_equal(sample->read_count, sample->count);
    return 0;
}

static int read_image(struct sample *sample)
{
    struct image_reader reader;
    int rc = image_reader_open(&reader, sample->path, &sample->trial->err);

    if (rc == 0)
        rc = compare_contents(sample, &reader);
    image_reader_close(&reader);
    return rc;
}

static void rows_come_back_as_they_were_written(struct trial *trial)
{
    static const size_t counts[] = {0, 1, 50, 5000};
    struct sample sample = make_sample(trial, counts[trial->seed % 4], VALUE_MAX_SIZE);

    write_image(&sample);
    assert_ok(read_image(&sample), &trial->err);
}

static void each_flipped_bit_and_each_cut_is_refused(struct trial *trial)
{
    struct sample sample = make_sample(trial, 20, 100);

    write_image(&sample);
    struct bytes whole = read_contents(trial, sample.path);
    for (size_t offset = 0; offset < whole.size; offset++) {
        write_contents(sample.path, bytes_of(whole.data, offset));
        assert_damaged(read_image(&sample), &trial->err, sample.path);
        write_contents(sample.path, whole);
        flip_byte(sample.path, offset);
        assert_damaged(read_image(&sample), &trial->err, sample.path);
    }
}

static void a_missing_row_is_found_by_the_digest(struct trial *trial)
{
    struct sample sample = make_sample(trial, 20, 100);

    sample.count--;
    write_image(&sample);
    assert_damaged(read_image(&sample), &trial->err, "do not add up to its digest");
}

static void rows_that_no_store_could_be_made_of_are_refused(struct trial *trial)
{
    struct sample sample = make_sample(trial, 2, 100);
    struct sample_row *first = &sample.rows[0];
    struct sample_row *second = &sample.rows[1];

    second->table = first->table;
    first->table++;
    first->row.hash =
        row_hash(key_hash(first->table, first->row.key), first->row.value, first->row.txid);
    write_image(&sample);
    assert_damaged(read_image(&sample), &trial->err, "out of order");

    second->table = first->table;
    second->row.key = bytes_of_string("-"); /* Below the digits. */
    write_image(&sample);
    assert_damaged(read_image(&sample), &trial->err, "out of order");
}

static void a_txid_near_overflow_is_refused(struct trial *trial)
{
    struct sample sample = make_sample(trial, 1, 100);

    sample.header.mark.position.txid = UINT64_MAX;
    write_image(&sample);
    assert_damaged(read_image(&sample), &trial->err, sample.path);
}

static void an_image_of_another_version_is_refused(struct trial *trial)
{
    struct sample sample = make_sample(trial, 20, 100);

    write_image(&sample);
    raise_format_version(trial, sample.path);
    assert_int_equal(read_image(&sample), CAIRN_UNSUPPORTED);
    assert_contains(trial->err.message, "sample.image has format version 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(rows_come_back_as_they_were_written, 8),
        EXAMPLE(each_flipped_bit_and_each_cut_is_refused),
        EXAMPLE(a_missing_row_is_found_by_the_digest),
        EXAMPLE(rows_that_no_store_could_be_made_of_are_refused),
        EXAMPLE(a_txid_near_overflow_is_refused),
        EXAMPLE(an_image_of_another_version_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
