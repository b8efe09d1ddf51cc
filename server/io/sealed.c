#include "server/io/sealed.h"

#include <xxhash.h>

static struct bytes magic_of(const struct format *format)
{
    return bytes_of(format->magic, sizeof format->magic - 1);
}

uint8_t *put_sealed(uint8_t *to, const struct format *format, struct bytes body)
{
    uint8_t *end = bytes_copy(to, magic_of(format));

    end = put_u32(end, format->version);
    end = put_u32(end, (uint32_t)body.size);
    end = bytes_copy(end, body);
    return put_u64(end, XXH3_64bits(to, (size_t)(end - to)));
}

int sealed_open(struct bytes bytes, const struct format *format, const char *path,
                struct reader *body, struct cairn_error *err)
{
    struct reader reader = reader_of(bytes);
    struct bytes magic = take_bytes(&reader, magic_of(format).size);
    uint32_t version = take_u32(&reader);

    *body = reader_of(take_bytes(&reader, take_u32(&reader)));
    size_t covered = bytes.size - reader.rest.size;
    uint64_t checksum = take_u64(&reader);
    if (reader.failed || !bytes_equal(magic, magic_of(format)) ||
        checksum != XXH3_64bits(bytes.data, covered))
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: its header fails its checksum", path);
    if (version != format->version)
        return error_set(err, CAIRN_UNSUPPORTED,
                         "%s has format version %u, and this build reads version %u; run the "
                         "release that wrote it, or a later one",
                         path, version, format->version);
    return 0;
}

int sealed_close(const struct reader *body, const char *path, struct cairn_error *err)
{
    if (body->failed || body->rest.size > 0)
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: its header has the wrong size", path);
    return 0;
}
