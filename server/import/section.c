#include "server/import/section.h"

#include "proto/message.h"
#include "server/import/plain_file.h"
#include "server/import/window.h"

#define READ_BYTES (256 * KIB)

struct section {
    const struct fsimage *image;
    enum section_name name;
    struct window stored;
    struct bytes *plain; /* What is at hand: the window's, or else `decoded`. */

    struct decoder *decoder;
    struct buffer output;
    struct bytes decoded;

    struct arena arena;
    struct plain_file plain_file;
};

int section_read(const struct fsimage *image, enum section_name name, void *context,
                 section_fn *read, struct cairn_error *err)
{
    struct file_range where = image->sections[name];
    struct section section = {.image = image,
                              .name = name,
                              .stored = {.file = &image->file,
                                         .offset = where.offset,
                                         .end = where.offset + where.size,
                                         .step_bytes = READ_BYTES}};

    section.plain = image->codec != NULL ? &section.decoded : &section.stored.rest;
    if (image->codec != NULL)
        section.decoder = decoder_create(image->codec);
    plain_file_init(&section.plain_file);
    int rc = read(context, &section, err);
    arena_free(&section.arena);
    buffer_free(&section.output);
    decoder_destroy(section.decoder);
    window_free(&section.stored);
    return rc;
}

int section_damaged(const struct section *section, const char *how, struct cairn_error *err)
{
    (void)fsimage_damaged(section->image, err, "its section %s %s", section_names[section->name],
                          how);
    return CAIRN_DAMAGED;
}

static int decode(struct section *section, size_t size, struct cairn_error *err)
{
    struct window *stored = &section->stored;
    struct buffer *output = &section->output;

    buffer_keep_rest(output, section->decoded);
    while (output->size < size) {
        size_t unused = stored->rest.size;
        size_t made = output->size;

        if (!decoder_step(section->decoder, &stored->rest, output))
            return section_damaged(section, "cannot be decompressed", err);
        if (stored->rest.size < unused || output->size > made)
            continue;
        if (stored->offset < stored->end)
            TRY(window_widen(stored, err));
        else if (unused == 0 && decoder_is_between_streams(section->decoder))
            break;
        else
            return section_damaged(section, "ends within a compressed stream", err);
    }
    section->decoded = buffer_bytes(output);
    return 0;
}

/* Has `size` bytes at hand, or all that are left. */
static int fill(struct section *section, size_t size, struct cairn_error *err)
{
    if (section->plain->size >= size)
        return 0;
    return section->decoder != NULL ? decode(section, size, err)
                                    : window_fill(&section->stored, size, err);
}

static const void *unpack(struct section *section, const ProtobufCMessageDescriptor *type,
                          struct bytes record)
{
    const void *message = type == &fsimage__inode__descriptor
                              ? plain_file_unpack(&section->plain_file, record)
                              : NULL;

    if (message != NULL)
        return message;
    arena_reset(&section->arena);
    return message_unpack(type, record, &section->arena);
}

int section_next(struct section *section, const ProtobufCMessageDescriptor *type, void *message,
                 struct cairn_error *err)
{
    const void *unpacked = NULL;

    memcpy(message, &unpacked, sizeof unpacked);
    TRY(fill(section, VARINT_MAX_SIZE, err));
    if (section->plain->size == 0)
        return 0;
    struct reader reader = reader_of(*section->plain);
    uint64_t size = take_varint(&reader);
    if (reader.failed || size > FSIMAGE_MAX_MESSAGE_BYTES)
        return section_damaged(section, "has a record whose size is malformed, or over 64 MiB",
                               err);
    *section->plain = reader.rest;
    TRY(fill(section, size, err));
    if (section->plain->size < size)
        return section_damaged(section, "ends within a record", err);
    unpacked = unpack(section, type, bytes_of(section->plain->data, size));
    *section->plain = bytes_after(*section->plain, size);
    memcpy(message, &unpacked, sizeof unpacked);
    return unpacked != NULL ? 0 : section_damaged(section, "has a malformed record", err);
}

int section_expect(struct section *section, const ProtobufCMessageDescriptor *type, void *message,
                   struct cairn_error *err)
{
    TRY(fill(section, 1, err));
    if (section->plain->size == 0)
        return section_damaged(section, "is missing, or has fewer records than it counts", err);
    return section_next(section, type, message, err);
}

int section_expect_end(struct section *section, struct cairn_error *err)
{
    TRY(fill(section, 1, err));
    if (section->plain->size > 0)
        return section_damaged(section, "has more records than it counts", err);
    return 0;
}
