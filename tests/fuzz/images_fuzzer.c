/* Images, read and restored. One is refused as damaged, or makes a store of exactly its rows. */
#include <xxhash.h>

#include "server/checkpoint/restore.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"

#define BLOCK_HEADER_SIZE 12

static void add_block(struct image_writer *writer, const Input__Block *block,
                      struct cairn_error *err)
{
    for (size_t i = 0; i < block->n_rows; i++) {
        const Input__Row *input = block->rows[i];
        struct row row = {from_pb(input->key), from_pb(input->value), .txid = input->txid};

        row.key.size = MIN(row.key.size, KEY_MAX_SIZE);
        writer->header.mark.digest +=
            row_hash(key_hash(block->table, row.key), row.value, row.txid);
        assert_ok(image_writer_add(writer, block->table, &row, err), err);
    }
    for (size_t i = 0; i < MIN(block->n_columns, COLUMN_COUNT); i++)
        buffer_append(&writer->columns[i], from_pb(block->columns[i]));
}

static void mend_blocks(uint8_t *data, size_t size)
{
    struct reader reader = reader_of(bytes_of(data, size));

    (void)take_bytes(&reader, 12); /* The header's magic and version, */
    (void)take_bytes(&reader, take_u32(&reader) + sizeof(uint64_t)); /* its body and checksum. */
    while (reader.rest.size >= BLOCK_HEADER_SIZE) {
        uint8_t *block = data + size - reader.rest.size;

        (void)take_u64(&reader);
        struct bytes frame = take_bytes(&reader, take_u32(&reader));
        put_u64(block, XXH3_64bits(block + sizeof(uint64_t), sizeof(uint32_t) + frame.size));
    }
}

static void write_image(struct trial *trial, const char *path, const Input__Image *image)
{
    struct image_header header = {.mark.position = {image->txid, image->epoch, 0}};
    struct cairn_error *err = &trial->err;
    struct image_writer writer;

    assert_ok(image_writer_open(&writer, path, &header, err), err);
    for (size_t i = 0; i < image->n_blocks; i++)
        add_block(&writer, image->blocks[i], err);
    assert_ok(image_writer_finish(&writer, err), err);
    image_writer_close(&writer);
    damage_file(trial, path, image->damage, mend_blocks);
}

/* What a node does to check an image that it keeps. */
static int inspect(const char *path, struct cairn_error *err)
{
    struct image_reader reader;

    int rc = image_reader_open(&reader, path, err);
    for (bool is_done = false; rc == 0 && !is_done; is_done = image_reader_is_done(&reader))
        rc = image_reader_step(&reader, NULL, NULL, err);
    image_reader_close(&reader);
    return rc;
}

static int restore_store(const char *path, const char *store_path, struct cairn_error *err)
{
    struct restore restore;

    int rc = restore_open(&restore, path, store_path, err);
    for (bool is_done = false; rc == 0 && !is_done;)
        rc = restore_step(&restore, &is_done, err);
    restore_close(&restore);
    return rc;
}

/* Also lists the rows in `image`, unless that is NULL. */
static uint64_t add_up_rows(struct trial *trial, struct store *store, Input__Image *image)
{
    uint64_t digest = 0;

    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        Input__Block *block = NULL;
        struct scan scan;

        scan_open(&scan, store_tip(store), table, bytes_of(NULL, 0));
        for (struct row row; scan_next(&scan, &row);) {
            digest += row_hash(key_hash(table, row.key), row.value, row.txid);
            if (image == NULL)
                continue;
            if (block == NULL)
                block = APPEND_INPUT(trial, image, blocks, block);
            block->table = table;
            Input__Row *listed = APPEND_INPUT(trial, block, rows, row);
            listed->key = to_pb(arena_copy(&trial->arena, row.key));
            listed->value = to_pb(arena_copy(&trial->arena, row.value));
            listed->txid = row.txid;
        }
        scan_close(&scan);
    }
    store_rest(store);
    return digest;
}

static void check_store(struct trial *trial, const char *path)
{
    struct test_host host;
    struct store *store;

    test_host_init(&host, trial, "n1");
    assert_ok(store_open(&host.host, path, &store_default_limits, &store, &trial->err),
              &trial->err);
    assert_int_equal(add_up_rows(trial, store, NULL), store_applied(store).digest);
    assert_no_fault(&host);
    store_close(store);
}

static void run(struct trial *trial, const void *input)
{
    const char *path = trial_path(trial, "1.image");
    const char *store_path = trial_path(trial, "store.mdb");

    write_image(trial, path, input);
    int verdict = inspect(path, &trial->err);
    int rc = restore_store(path, store_path, &trial->err);

    /* The log is purged on the word of the first, and the second is then all that is left. */
    assert_int_equal(rc, verdict);
    if (rc == 0) {
        check_store(trial, store_path);
        return;
    }
    assert_true(rc == CAIRN_DAMAGED || rc == CAIRN_UNSUPPORTED);
    assert_contains(trial->err.message, path);
}

static void write_seeds(struct trial *trial)
{
    struct furnished furnished = furnished_open(trial);
    const char *path = trial_path(trial, "1.image");
    Input__Image image = INPUT__IMAGE__INIT;

    image.txid = solo_txid(furnished.solo);
    image.epoch = 1;
    (void)add_up_rows(trial, furnished.solo->node.node->storage.store, &image);
    furnished_close(&furnished);
    save_seed_message(trial, &image.base);

    image.n_blocks = 2;
    for (int column = 0; column < COLUMN_COUNT; column++)
        *PUSH(trial, image.blocks[1], columns) = to_pb(bytes_of(NULL, 0));
    for (int is_sealed = 0; is_sealed <= 1; is_sealed++) {
        Input__Image raw = INPUT__IMAGE__INIT;

        image.damage = slight_damage(trial, is_sealed);
        save_seed_message(trial, &image.base);
        write_image(trial, path, &image);
        raw.damage = slight_damage(trial, is_sealed);
        raw.damage->contents = to_pb(read_contents(trial, path));
        save_seed_message(trial, &raw.base);
    }
}

const struct fuzzer fuzzer = {write_seeds, .run_message = run,
                              .input_type = &input__image__descriptor};
