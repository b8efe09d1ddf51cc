#include "server/import/fsimage_writer.h"

#include "proto/message.h"
#include "server/import/checksum.h"

void put_record(struct buffer *out, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *to = put_varint(buffer_reserve(out, VARINT_MAX_SIZE + size), size);

    buffer_end_at(out, to + protobuf_c_message_pack(message, to));
}

int fsimage_writer_open(struct fsimage_writer *writer, const char *path, struct cairn_error *err)
{
    *writer = (struct fsimage_writer){.section_start = strlen(FSIMAGE_MAGIC)};
    buffer_append_string(&writer->pending, FSIMAGE_MAGIC);
    return file_open(&writer->file, path, FILE_CREATE, err);
}

void fsimage_writer_close(struct fsimage_writer *writer)
{
    file_close(&writer->file);
    buffer_free(&writer->pending);
}

static int write_pending(struct fsimage_writer *writer, struct cairn_error *err)
{
    TRY(file_write(&writer->file, writer->written, buffer_bytes(&writer->pending), err));
    writer->written += writer->pending.size;
    writer->pending.size = 0;
    return 0;
}

int fsimage_writer_add(struct fsimage_writer *writer, const ProtobufCMessage *message,
                       struct cairn_error *err)
{
    put_record(&writer->pending, message);
    return writer->pending.size >= MIB ? write_pending(writer, err) : 0;
}

void fsimage_writer_end_section(struct fsimage_writer *writer, const char *name)
{
    Fsimage__Section section = FSIMAGE__SECTION__INIT;
    uint64_t end = writer->written + writer->pending.size;

    CHECK(writer->section_count < COUNT_OF(writer->sections));
    SET(section, name, string_to_pb(name));
    SET(section, offset, writer->section_start);
    SET(section, size, end - writer->section_start);
    writer->sections[writer->section_count++] = section;
    writer->section_start = end;
}

int fsimage_writer_finish(struct fsimage_writer *writer, int layout, const char *codec,
                          struct cairn_error *err)
{
    Fsimage__Section *sections[COUNT_OF(writer->sections)];
    Fsimage__Summary summary = FSIMAGE__SUMMARY__INIT;
    size_t start = writer->pending.size;

    summary.file_version = FSIMAGE_FILE_VERSION;
    summary.layout = (uint32_t)layout;
    if (codec != NULL)
        SET(summary, codec, string_to_pb(codec));
    summary.sections = sections;
    for (; summary.n_sections < writer->section_count; summary.n_sections++)
        sections[summary.n_sections] = &writer->sections[summary.n_sections];
    put_record(&writer->pending, &summary.base);
    uint32_t size = htobe32((uint32_t)(writer->pending.size - start));
    buffer_append(&writer->pending, bytes_of(&size, sizeof size));
    TRY(write_pending(writer, err));
    TRY(file_sync(&writer->file, err));
    return checksum_write(&writer->file, err);
}
