#include "server/import/codecs.h"

#define ZLIB_CONST

#include <bzlib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/codec.h"

#define CLASS_PREFIX "org.apache.hadoop.io.compress."
#define STEP_BYTES (256 * KIB)
#define ZLIB_OR_GZIP (MAX_WBITS + 32)

struct decoder {
    const struct codec *codec;
    bool is_in_stream;
    z_stream zlib;
    bz_stream bzip2;
    ZSTD_DCtx *zstd;
    uint32_t left_in_block; /* Of Snappy or LZ4: bytes that its chunks have yet to give. */
};

struct codec {
    const char *class_name;
    bool (*step)(struct decoder *decoder, struct bytes *in, struct buffer *out);

    /* For step_chunks. `size` is the room at `to`, and then what was put there. */
    bool (*expand)(struct bytes chunk, uint8_t *to, size_t *size);
};

static bool step_zlib(struct decoder *decoder, struct bytes *in, struct buffer *out)
{
    z_stream *stream = &decoder->zlib;

    if (!decoder->is_in_stream)
        CHECK(inflateInit2(stream, ZLIB_OR_GZIP) == Z_OK);
    stream->next_in = in->data;
    stream->avail_in = (unsigned)in->size;
    stream->next_out = buffer_reserve(out, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int rc = inflate(stream, Z_NO_FLUSH);
    *in = bytes_after(*in, in->size - stream->avail_in);
    buffer_end_at(out, stream->next_out);
    decoder->is_in_stream = rc != Z_STREAM_END;
    if (rc == Z_STREAM_END)
        (void)inflateEnd(stream);
    return rc == Z_OK || rc == Z_STREAM_END || rc == Z_BUF_ERROR;
}

static bool step_bzip2(struct decoder *decoder, struct bytes *in, struct buffer *out)
{
    bz_stream *stream = &decoder->bzip2;

    if (!decoder->is_in_stream)
        CHECK(BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK);
    stream->next_in = (char *)in->data;
    stream->avail_in = (unsigned)in->size;
    stream->next_out = (char *)buffer_reserve(out, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int rc = BZ2_bzDecompress(stream);
    *in = bytes_after(*in, in->size - stream->avail_in);
    buffer_end_at(out, (uint8_t *)stream->next_out);
    decoder->is_in_stream = rc != BZ_STREAM_END;
    if (rc == BZ_STREAM_END)
        (void)BZ2_bzDecompressEnd(stream);
    return rc == BZ_OK || rc == BZ_STREAM_END;
}

static bool step_zstd(struct decoder *decoder, struct bytes *in, struct buffer *out)
{
    ZSTD_inBuffer source = {in->data, in->size, 0};
    ZSTD_outBuffer target = {buffer_reserve(out, STEP_BYTES), STEP_BYTES, 0};

    if (decoder->zstd == NULL)
        decoder->zstd = ZSTD_createDCtx();
    CHECK(decoder->zstd != NULL);
    size_t rc = ZSTD_decompressStream(decoder->zstd, &target, &source);
    *in = bytes_after(*in, source.pos);
    out->size += target.pos;
    decoder->is_in_stream = rc != 0;
    return !ZSTD_isError(rc);
}

/* Hadoop frames these itself. A block is its plain size and then chunks, each behind its own size.
 * The sizes are 32 bits, highest byte first. */
static bool step_chunks(struct decoder *decoder, struct bytes *in, struct buffer *out)
{
    struct reader reader = reader_of(*in);
    uint32_t size = __builtin_bswap32(take_u32(&reader));

    if (!decoder->is_in_stream) {
        decoder->left_in_block = size;
    } else {
        struct bytes chunk = take_bytes(&reader, size);
        if (reader.failed || size > CODEC_MAX_CHUNK_BYTES)
            return size <= CODEC_MAX_CHUNK_BYTES;
        size_t made = MIN(decoder->left_in_block, CODEC_MAX_CHUNK_BYTES);
        if (!decoder->codec->expand(chunk, buffer_reserve(out, made), &made))
            return false;
        out->size += made;
        decoder->left_in_block -= (uint32_t)made;
    }
    if (!reader.failed)
        *in = reader.rest;
    decoder->is_in_stream = decoder->left_in_block > 0;
    return true;
}

static bool expand_snappy(struct bytes chunk, uint8_t *to, size_t *size)
{
    return snappy_uncompress((const char *)chunk.data, chunk.size, (char *)to, size) == SNAPPY_OK;
}

static bool expand_lz4(struct bytes chunk, uint8_t *to, size_t *size)
{
    int made =
        LZ4_decompress_safe((const char *)chunk.data, (char *)to, (int)chunk.size, (int)*size);

    *size = (size_t)made;
    return made >= 0;
}

static const struct codec codecs[] = {
    {CLASS_PREFIX "DefaultCodec", step_zlib, NULL},
    {CLASS_PREFIX "DeflateCodec", step_zlib, NULL},
    {CLASS_PREFIX "GzipCodec", step_zlib, NULL},
    {CLASS_PREFIX "BZip2Codec", step_bzip2, NULL},
    {CLASS_PREFIX "ZStandardCodec", step_zstd, NULL},
    {CLASS_PREFIX "SnappyCodec", step_chunks, expand_snappy},
    {CLASS_PREFIX "Lz4Codec", step_chunks, expand_lz4},
};

const struct codec *codec_find(struct bytes class_name)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (bytes_equal(class_name, bytes_of_string(codecs[i].class_name)))
            return &codecs[i];
    return NULL;
}

struct decoder *decoder_create(const struct codec *codec)
{
    struct decoder *decoder = must_calloc(1, sizeof *decoder);

    decoder->codec = codec;
    return decoder;
}

/* Each library ignores a stream that was never begun, or has ended. */
void decoder_destroy(struct decoder *decoder)
{
    if (decoder == NULL)
        return;
    (void)inflateEnd(&decoder->zlib);
    (void)BZ2_bzDecompressEnd(&decoder->bzip2);
    ZSTD_freeDCtx(decoder->zstd);
    free(decoder);
}

bool decoder_step(struct decoder *decoder, struct bytes *in, struct buffer *out)
{
    return (in->size == 0 && !decoder->is_in_stream) || decoder->codec->step(decoder, in, out);
}

bool decoder_is_between_streams(const struct decoder *decoder)
{
    return !decoder->is_in_stream;
}
