#include "server/editlog/segment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/text.h"

#define FRAME_MAGIC 0x4d415246U
#define FRAME_ALIGNMENT ((size_t)8)
#define WINDOW_SIZE (256 * KIB)

static const struct format segment_format = {"CAIRNLOG", 1};

char *segment_path(const char *directory, uint64_t serial)
{
    return must_format("%s/%012" PRIu64 ".log", directory, serial);
}

uint64_t segment_serial_of(const char *name)
{
    uint64_t serial = 0;

    return text_take_number(&name, &serial) && strcmp(name, ".log") == 0 ? serial : 0;
}

void segment_encode_header(uint8_t header[SEGMENT_HEADER_SIZE], const struct segment *segment)
{
    uint8_t body[16 + POSITION_SIZE];

    put_position(put_u64(put_u64(body, segment->serial), segment->size), segment->after);
    put_sealed(header, &segment_format, bytes_of(body, sizeof body));
}

int segment_write_header(const struct file *file, const struct segment *segment,
                         struct cairn_error *err)
{
    uint8_t header[SEGMENT_HEADER_SIZE];

    segment_encode_header(header, segment);
    return file_write(file, 0, bytes_of(header, sizeof header), err);
}

size_t frame_size(size_t batch_size)
{
    return FRAME_HEADER_SIZE +
           (batch_size + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
}

static uint64_t frame_checksum(const uint8_t *header, uint64_t offset)
{
    return XXH3_64bits_withSeed(header + 8, FRAME_HEADER_SIZE - 8, offset);
}

void frame_encode(struct buffer *out, uint64_t offset, const struct frame *frame)
{
    size_t size = frame_size(frame->batch.encoded.size);
    uint8_t *start = buffer_reserve(out, size);
    uint8_t *to = start + sizeof(uint64_t);

    to = put_u64(to, frame->synced_txid);
    to = put_u64(to, frame->committed_txid);
    to = put_u32(to, (uint32_t)frame->batch.encoded.size);
    to = put_u32(to, FRAME_MAGIC);
    to = bytes_copy(to, frame->batch.encoded);
    memset(to, 0, (size_t)(start + size - to));
    put_u64(start, frame_checksum(start, offset));
    buffer_end_at(out, start + size);
}

static bool frame_decode_header(struct bytes header, uint64_t offset, struct frame *frame,
                                size_t *batch_size)
{
    struct reader reader = reader_of(header);
    uint64_t checksum = take_u64(&reader);

    frame->synced_txid = take_u64(&reader);
    frame->committed_txid = take_u64(&reader);
    *batch_size = take_u32(&reader);
    return take_u32(&reader) == FRAME_MAGIC && checksum == frame_checksum(header.data, offset);
}

/* Gives `size` bytes at `offset`, or as many as the file has. */
static int peek(struct segment_reader *reader, uint64_t offset, size_t size, struct bytes *bytes,
                struct cairn_error *err)
{
    struct buffer *window = &reader->window;
    uint64_t left = offset < reader->file_size ? reader->file_size - offset : 0;

    size = MIN(size, left);
    if (window->data == NULL || offset < reader->window_offset ||
        offset + size > reader->window_offset + window->size) {
        size_t wanted = MAX(size, WINDOW_SIZE);
        wanted = MIN(wanted, left);
        window->size = 0;
        TRY(file_read(&reader->file, offset, buffer_reserve(window, wanted), wanted, err));
        window->size = wanted;
        reader->window_offset = offset;
    }
    *bytes = bytes_of(window->data + (offset - reader->window_offset), size);
    return 0;
}

int segment_open_path(struct segment_reader *reader, const char *path, struct cairn_error *err)
{
    uint8_t header[512]; /* Room for another version's. */
    struct segment *segment = &reader->segment;
    struct reader body;

    *reader = (struct segment_reader){.offset = SEGMENT_HEADER_SIZE};
    TRY(file_open(&reader->file, path, FILE_READ, err));
    TRY(file_size(&reader->file, &reader->file_size, err));
    struct bytes start = bytes_of(header, MIN(reader->file_size, sizeof header));
    TRY(file_read(&reader->file, 0, header, start.size, err));
    TRY(sealed_open(start, &segment_format, path, &body, err));
    segment->serial = take_u64(&body);
    segment->size = take_u64(&body);
    segment->after = take_position(&body);
    TRY(sealed_close(&body, path, err));
    if (!position_is_possible(segment->after))
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: no log gets to where it starts", path);
    if (reader->file_size < segment->size)
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: it is cut short", path);
    reader->position = segment->after;
    return 0;
}

int segment_open(struct segment_reader *reader, const char *directory, uint64_t serial,
                 struct cairn_error *err)
{
    char *path = segment_path(directory, serial);

    int rc = segment_open_path(reader, path, err);
    if (rc == 0 && reader->segment.serial != serial)
        rc = error_set(err, CAIRN_DAMAGED, "%s is damaged: it holds segment %" PRIu64, path,
                       reader->segment.serial);
    free(path);
    return rc;
}

void segment_close(struct segment_reader *reader)
{
    file_close(&reader->file);
    buffer_free(&reader->window);
}

/* Fails with CAIRN_NOT_FOUND unless a sound frame, with or without a batch, is at `offset`. */
static int read_frame(struct segment_reader *reader, uint64_t offset, struct frame *frame,
                      struct cairn_error *err)
{
    struct bytes bytes;
    size_t batch_size;

    TRY(peek(reader, offset, FRAME_HEADER_SIZE, &bytes, err));
    if (!frame_decode_header(bytes, offset, frame, &batch_size))
        return CAIRN_NOT_FOUND;
    frame->batch = (struct batch){0};
    if (batch_size == 0)
        return 0;
    TRY(peek(reader, offset + FRAME_HEADER_SIZE, batch_size, &bytes, err));
    struct reader batches = reader_of(bytes);
    return batch_take(&batches, &frame->batch) && batch_is_sound(&frame->batch) &&
                   frame->batch.encoded.size == batch_size &&
                   frame->committed_txid <= frame->batch.position.txid
               ? 0
               : CAIRN_NOT_FOUND;
}

int segment_next(struct segment_reader *reader, struct frame *frame, struct cairn_error *err)
{
    TRY(read_frame(reader, reader->offset, frame, err));
    if (frame->batch.encoded.size == 0 || !position_equal(frame->batch.previous, reader->position))
        return CAIRN_NOT_FOUND;
    reader->offset += frame_size(frame->batch.encoded.size);
    reader->position = frame->batch.position;
    return 0;
}

static int damaged_here(const struct segment_reader *reader, struct cairn_error *err)
{
    return error_set(err, CAIRN_DAMAGED,
                     "%s is damaged at byte %" PRIu64 ": the edits after txid %" PRIu64
                     " were synced, and fail their checksum",
                     reader->file.path, reader->offset, reader->position.txid);
}

int segment_expect(struct segment_reader *reader, struct frame *frame, struct cairn_error *err)
{
    int rc = segment_next(reader, frame, err);

    return rc == CAIRN_NOT_FOUND ? damaged_here(reader, err) : rc;
}

int segment_pass_damage(struct segment_reader *reader, struct position goal,
                        struct cairn_error *err)
{
    for (uint64_t offset = reader->offset; offset < reader->file_size; offset += FRAME_ALIGNMENT) {
        struct frame frame;

        int rc = read_frame(reader, offset, &frame, err);
        if (rc == CAIRN_NOT_FOUND)
            continue;
        TRY(rc);
        bool is_end = frame.batch.encoded.size == 0;
        struct position after = is_end ? goal : frame.batch.previous;
        if ((is_end && frame.synced_txid != goal.txid) || after.txid > goal.txid ||
            after.txid <= reader->position.txid)
            break;
        reader->offset = offset;
        reader->position = after;
        return 0;
    }
    return CAIRN_NOT_FOUND;
}

int segment_seek(struct segment_reader *reader, uint64_t txid, struct cairn_error *err)
{
    while (reader->position.txid < txid) {
        uint64_t offset = reader->offset;
        struct frame frame;

        int rc = segment_next(reader, &frame, err);
        if (rc == 0 && reader->position.txid > txid) {
            reader->offset = offset;
            reader->position = frame.batch.previous;
            return 0;
        }
        if (rc == CAIRN_NOT_FOUND)
            rc = segment_pass_damage(reader, (struct position){.txid = txid}, err);
        TRY(rc == CAIRN_NOT_FOUND ? damaged_here(reader, err) : rc);
    }
    return 0;
}

int segment_check_tail(struct segment_reader *reader, bool *is_blank, struct cairn_error *err)
{
    static const uint8_t zeros[FRAME_HEADER_SIZE];

    *is_blank = true;
    for (uint64_t offset = reader->offset; offset < reader->file_size;) {
        struct bytes bytes;
        struct frame frame;
        size_t batch_size;

        TRY(peek(reader, offset, FRAME_HEADER_SIZE, &bytes, err));
        if (memcmp(bytes.data, zeros, bytes.size) == 0) {
            offset += FRAME_HEADER_SIZE; /* A header starts with a checksum, so not in here. */
        } else if (!frame_decode_header(bytes, offset, &frame, &batch_size)) {
            *is_blank = false;
            offset += FRAME_ALIGNMENT;
        } else if (frame.synced_txid > reader->position.txid) {
            return damaged_here(reader, err);
        } else {
            *is_blank = *is_blank && batch_size == 0;
            offset += FRAME_HEADER_SIZE;
        }
    }
    return 0;
}
