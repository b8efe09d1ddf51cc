#include "server/import/plain_file.h"

#include "proto/message.h"

void plain_file_init(struct plain_file *plain)
{
    fsimage__inode__init(&plain->inode);
    fsimage__file__init(&plain->file);
    for (size_t i = 0; i < PLAIN_FILE_MAX_BLOCKS; i++)
        fsimage__block__init(plain->list[i] = &plain->blocks[i]);
    plain->inode.file = &plain->file;
    plain->file.blocks = plain->list;
}

/* Takes the tag, if that is what comes next. The numbers are those of fsimage.proto. */
static inline bool take_tag(struct reader *reader, unsigned number, ProtobufCWireType type)
{
    if (reader->rest.size == 0 || reader->rest.data[0] != (number << 3 | type))
        return false;
    reader->rest = bytes_after(reader->rest, 1);
    return true;
}

static inline uint64_t take_optional(struct reader *reader, unsigned number)
{
    return take_tag(reader, number, PROTOBUF_C_WIRE_TYPE_VARINT) ? take_varint(reader) : 0;
}

static inline uint64_t take_required(struct reader *reader, unsigned number)
{
    reader->failed |= !take_tag(reader, number, PROTOBUF_C_WIRE_TYPE_VARINT);
    return take_varint(reader);
}

static bool is_used_up(const struct reader *reader)
{
    return !reader->failed && reader->rest.size == 0;
}

static bool unpack_block(Fsimage__Block *block, struct reader reader)
{
    block->id = take_required(&reader, 1);
    block->stamp = take_required(&reader, 2);
    block->length = take_optional(&reader, 3);
    return is_used_up(&reader);
}

static bool unpack_file(Fsimage__File *file, struct reader reader)
{
    file->replication = (uint32_t)take_optional(&reader, 1);
    file->mtime_ms = take_optional(&reader, 2);
    file->atime_ms = take_optional(&reader, 3);
    file->block_size = take_optional(&reader, 4);
    file->permission = take_tag(&reader, 5, PROTOBUF_C_WIRE_TYPE_64BIT) ? take_u64(&reader) : 0;
    for (file->n_blocks = 0; take_tag(&reader, 6, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);)
        if (file->n_blocks == PLAIN_FILE_MAX_BLOCKS ||
            !unpack_block(file->blocks[file->n_blocks++], reader_of(take_sized(&reader))))
            return false;
    file->storage_policy = (uint32_t)take_optional(&reader, 10);
    file->is_striped = (uint32_t)take_optional(&reader, 11);
    return is_used_up(&reader);
}

const Fsimage__Inode *plain_file_unpack(struct plain_file *plain, struct bytes record)
{
    struct reader reader = reader_of(record);
    Fsimage__Inode *inode = &plain->inode;

    inode->type = (uint32_t)take_required(&reader, 1);
    inode->id = take_required(&reader, 2);
    if (!take_tag(&reader, 3, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
        return NULL;
    inode->name = to_pb(take_sized(&reader));
    bool is_plain = take_tag(&reader, 4, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) &&
                    unpack_file(inode->file, reader_of(take_sized(&reader)));
    return is_plain && is_used_up(&reader) ? inode : NULL;
}
