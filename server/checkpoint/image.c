#include "server/checkpoint/image.h"

#include <inttypes.h>
#include <xxhash.h>

#include "server/io/sealed.h"

#define HEADER_BODY_SIZE (sizeof(uuid_t) + MARK_SIZE + 24)
#define HEADER_SIZE SEALED_SIZE(HEADER_BODY_SIZE)
#define BLOCK_HEADER_SIZE ((size_t)12)
#define FULL_FRAME_BYTES MIB
#define MAX_FRAME_BYTES (FULL_FRAME_BYTES + 2 * VALUE_MAX_SIZE)
#define COMPRESSION_LEVEL 1
#define HASTY_LEVEL (-2)

static const struct format image_format = {"CAIRNIMG", 1};

int image_writer_open(struct image_writer *writer, const char *path,
                      const struct image_header *header, struct cairn_error *err)
{
    *writer = (struct image_writer){.header = *header, .zstd = ZSTD_createCCtx()};
    CHECK(writer->zstd != NULL);
    writer->header.file_bytes = HEADER_SIZE;
    writer->header.row_bytes = 0;
    return file_open(&writer->file, path, FILE_CREATE, err);
}

static size_t gathered_bytes(const struct image_writer *writer)
{
    size_t bytes = 0;

    for (int column = 0; column < COLUMN_COUNT; column++)
        bytes += writer->columns[column].size;
    return bytes;
}

static int write_block(struct image_writer *writer, struct cairn_error *err)
{
    size_t gathered = gathered_bytes(writer);
    if (gathered == 0)
        return 0;

    uint8_t *frame =
        buffer_reserve(&writer->frame, gathered + (1 + COLUMN_COUNT) * VARINT_MAX_SIZE);
    uint8_t *end = put_varint(frame, writer->table);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        end = put_sized(end, buffer_bytes(&writer->columns[column]));
        writer->columns[column].size = 0;
    }
    writer->last_key_size = 0;
    writer->last_txid = 0;

    size_t room = ZSTD_compressBound((size_t)(end - frame));
    uint8_t *block = buffer_reserve(&writer->block, BLOCK_HEADER_SIZE + room);
    size_t size = ZSTD_compressCCtx(writer->zstd, block + BLOCK_HEADER_SIZE, room, frame,
                                    (size_t)(end - frame),
                                    writer->is_hasty ? HASTY_LEVEL : COMPRESSION_LEVEL);
    CHECK(!ZSTD_isError(size));
    put_u32(block + 8, (uint32_t)size);
    size += BLOCK_HEADER_SIZE;
    put_u64(block, XXH3_64bits(block + 8, size - 8));
    TRY(file_write_out(&writer->file, writer->header.file_bytes, bytes_of(block, size), err));
    writer->header.file_bytes += size;
    return 0;
}

static size_t common_prefix_size(struct bytes a, struct bytes b)
{
    size_t most = MIN(a.size, b.size);
    size_t size = 0;

    while (size + sizeof(uint64_t) <= most &&
           memcmp(a.data + size, b.data + size, sizeof(uint64_t)) == 0)
        size += sizeof(uint64_t);
    while (size < most && a.data[size] == b.data[size])
        size++;
    return size;
}

int image_writer_add(void *context, unsigned table, const struct row *row, struct cairn_error *err)
{
    struct image_writer *writer = context;
    struct buffer *sizes = &writer->columns[COLUMN_SIZES];
    struct buffer *txids = &writer->columns[COLUMN_TXIDS];

    if (table != writer->table || gathered_bytes(writer) >= FULL_FRAME_BYTES)
        TRY(write_block(writer, err));
    writer->table = table;

    size_t shared = common_prefix_size(row->key, bytes_of(writer->last_key, writer->last_key_size));
    struct bytes fresh = bytes_after(row->key, shared);
    uint8_t *to = buffer_reserve(sizes, 3 * VARINT_MAX_SIZE);
    buffer_end_at(sizes,
                  put_varint(put_varint(put_varint(to, shared), fresh.size), row->value.size));
    to = buffer_reserve(txids, VARINT_MAX_SIZE);
    buffer_end_at(txids, put_difference(to, row->txid, writer->last_txid));
    buffer_append(&writer->columns[COLUMN_KEYS], fresh);
    buffer_append(&writer->columns[COLUMN_VALUES], row->value);

    bytes_copy(writer->last_key + shared, fresh);
    writer->last_key_size = row->key.size;
    writer->last_txid = row->txid;
    writer->header.row_bytes += row->key.size + row->value.size;
    return 0;
}

int image_writer_finish(struct image_writer *writer, struct cairn_error *err)
{
    const struct image_header *header = &writer->header;
    uint8_t body[HEADER_BODY_SIZE];
    uint8_t sealed[HEADER_SIZE];

    TRY(write_block(writer, err));
    uint8_t *to = bytes_copy(body, bytes_of(header->cluster_id, sizeof(uuid_t)));
    to = put_u64(put_mark(to, header->mark), header->time_ms);
    put_u64(put_u64(to, header->file_bytes), header->row_bytes);
    put_sealed(sealed, &image_format, bytes_of(body, sizeof body));
    TRY(file_write(&writer->file, 0, bytes_of(sealed, sizeof sealed), err));
    return file_sync(&writer->file, err);
}

void image_writer_close(struct image_writer *writer)
{
    file_close(&writer->file);
    ZSTD_freeCCtx(writer->zstd);
    for (int column = 0; column < COLUMN_COUNT; column++)
        buffer_free(&writer->columns[column]);
    buffer_free(&writer->frame);
    buffer_free(&writer->block);
    *writer = (struct image_writer){0};
}

int image_reader_open(struct image_reader *reader, const char *path, struct cairn_error *err)
{
    struct image_header *header = &reader->header;
    uint8_t sealed[512]; /* Room for another version's header. */
    struct reader body;
    uint64_t size;

    *reader = (struct image_reader){.offset = HEADER_SIZE, .zstd = ZSTD_createDCtx()};
    CHECK(reader->zstd != NULL);
    TRY(file_open(&reader->file, path, FILE_READ, err));
    TRY(file_size(&reader->file, &size, err));
    struct bytes start = bytes_of(sealed, MIN(size, sizeof sealed));
    TRY(file_read(&reader->file, 0, sealed, start.size, err));
    TRY(sealed_open(start, &image_format, path, &body, err));
    bytes_copy(header->cluster_id, take_bytes(&body, sizeof(uuid_t)));
    header->mark = take_mark(&body);
    header->time_ms = take_u64(&body);
    header->file_bytes = take_u64(&body);
    header->row_bytes = take_u64(&body);
    TRY(sealed_close(&body, path, err));
    if (!position_is_possible(header->mark.position))
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: no log gets to where it is", path);
    if (header->file_bytes != size)
        return error_set(err, CAIRN_DAMAGED,
                         "%s is damaged: it has %" PRIu64 " bytes, and should have %" PRIu64, path,
                         size, header->file_bytes);
    return 0;
}

static int damaged(const struct image_reader *reader, const char *how, struct cairn_error *err)
{
    return error_set(err, CAIRN_DAMAGED, "%s is damaged at byte %" PRIu64 ": %s", reader->file.path,
                     reader->offset, how);
}

static int read_frame(struct image_reader *reader, struct bytes *frame, struct cairn_error *err)
{
    uint8_t header[BLOCK_HEADER_SIZE] = {0};
    struct reader fields = reader_of(bytes_of(header, sizeof header));

    reader->block_end = reader->header.file_bytes;
    TRY(file_read(&reader->file, reader->offset, header, sizeof header, err));
    uint64_t checksum = take_u64(&fields);
    size_t size = BLOCK_HEADER_SIZE + take_u32(&fields);
    if (size > ZSTD_compressBound(MAX_FRAME_BYTES))
        return damaged(reader, "a block is too large", err);
    reader->block_end = reader->offset + size;
    uint8_t *block = buffer_reserve(&reader->block, size);
    TRY(file_read(&reader->file, reader->offset, block, size, err));
    if (checksum != XXH3_64bits(block + 8, size - 8))
        return damaged(reader, "a block fails its checksum", err);

    uint8_t *to = buffer_reserve(&reader->frame, MAX_FRAME_BYTES);
    *frame = bytes_of(to, ZSTD_decompressDCtx(reader->zstd, to, MAX_FRAME_BYTES,
                                              block + BLOCK_HEADER_SIZE, size - BLOCK_HEADER_SIZE));
    if (ZSTD_isError(frame->size))
        return damaged(reader, ZSTD_getErrorName(frame->size), err);
    reader->offset += size;
    return 0;
}

/* `key` holds the row before, whose key and txid `row` still has. */
static bool take_row(struct reader columns[COLUMN_COUNT], uint8_t key[KEY_MAX_SIZE],
                     struct row *row)
{
    uint64_t shared = take_varint(&columns[COLUMN_SIZES]);
    struct bytes fresh = take_bytes(&columns[COLUMN_KEYS], take_varint(&columns[COLUMN_SIZES]));

    row->value = take_bytes(&columns[COLUMN_VALUES], take_varint(&columns[COLUMN_SIZES]));
    row->txid = take_difference(&columns[COLUMN_TXIDS], row->txid);
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (columns[column].failed)
            return false;
    if (shared > row->key.size || fresh.size == 0 || shared + fresh.size > KEY_MAX_SIZE ||
        row->value.size > VALUE_MAX_SIZE)
        return false;
    bytes_copy(key + shared, fresh);
    row->key = bytes_of(key, shared + fresh.size);
    return true;
}

/* No store could be made of rows in any other order. */
static bool follows_last_row(struct image_reader *reader, uint64_t table, struct bytes key)
{
    bool follows = table == reader->last_table
                       ? bytes_compare(key, buffer_bytes(&reader->last_key)) > 0
                       : table > reader->last_table;

    reader->last_table = table;
    reader->last_key.size = 0;
    buffer_append(&reader->last_key, key);
    return follows;
}

static int read_block(struct image_reader *reader, void *context, sweep_fn *visit,
                      struct cairn_error *err)
{
    struct reader columns[COLUMN_COUNT];
    struct reader frame = {0};
    uint8_t key[KEY_MAX_SIZE];
    struct row row = {0};

    TRY(read_frame(reader, &frame.rest, err));
    uint64_t table = take_varint(&frame);
    for (int column = 0; column < COLUMN_COUNT; column++)
        columns[column] = reader_of(take_sized(&frame));
    while (columns[COLUMN_SIZES].rest.size > 0) {
        if (table >= TABLE_COUNT || !take_row(columns, key, &row))
            return damaged(reader, "the block before holds a malformed row", err);
        if (!follows_last_row(reader, table, row.key))
            return damaged(reader, "the block before holds a row out of order", err);
        row.hash = row_hash(key_hash((unsigned)table, row.key), row.value, row.txid);
        reader->digest += row.hash;
        if (visit != NULL)
            TRY(visit(context, (unsigned)table, &row, err));
    }
    return 0;
}

int image_reader_step(struct image_reader *reader, void *context, sweep_fn *visit,
                      struct cairn_error *err)
{
    if (!image_reader_is_done(reader))
        TRY(read_block(reader, context, visit, err));
    if (image_reader_is_done(reader) && reader->digest != reader->header.mark.digest)
        return damaged(reader, "its rows do not add up to its digest", err);
    return 0;
}

void image_reader_pass_damage(struct image_reader *reader)
{
    reader->offset = MAX(reader->offset, reader->block_end);
}

bool image_reader_is_done(const struct image_reader *reader)
{
    return reader->offset >= reader->header.file_bytes;
}

void image_reader_close(struct image_reader *reader)
{
    file_close(&reader->file);
    ZSTD_freeDCtx(reader->zstd);
    buffer_free(&reader->frame);
    buffer_free(&reader->block);
    buffer_free(&reader->last_key);
    *reader = (struct image_reader){0};
}

int image_verify(const char *path, struct image_header *header, struct cairn_error *err)
{
    struct image_reader reader;

    int rc = image_reader_open(&reader, path, err);
    if (rc == 0)
        file_drop_cache(&reader.file);
    for (bool is_done = false; rc == 0 && !is_done; is_done = image_reader_is_done(&reader))
        rc = image_reader_step(&reader, NULL, NULL, err);
    *header = reader.header;
    image_reader_close(&reader);
    return rc;
}
