#include "server/hadoop/inodes.h"

#include "base/text.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/located.h"
#include "server/operations/call.h"

/* HDFS has the sticky bit, and no set-user-id or set-group-id. */
#define HDFS_MODE_BITS 01777U

#define ENTRIES_FIELD 1
#define STATUS_NUMBERS_MAX_SIZE 256

Hadoop__Permission *hadoop_permission(struct hadoop_call *call, uint32_t mode)
{
    Hadoop__Permission *permission = hadoop_new(call, &hadoop__permission__descriptor);

    permission->mode = mode & HDFS_MODE_BITS;
    return permission;
}

/* `status` is empty, but for an empty permission. */
static void fill_status(struct hadoop_call *call, const Pb__Inode *inode,
                        Hadoop__FileStatus *status)
{
    status->name = inode->name;
    status->id = inode->id;
    /* `hdfs dfs -truncate -w` takes the new length for the sign that the file is closed. */
    status->length = inode->length + inode->uncut;
    status->permission->mode = inode->mode & HDFS_MODE_BITS;
    status->owner = inode->owner;
    status->group = inode->group;
    status->mtime_ms = inode->mtime_ms;
    status->atime_ms = inode->atime_ms;
    status->children = (int32_t)MIN(inode->children, INT32_MAX);
    if (inode->has_acl) {
        status->flags |= HADOOP__FILE_STATUS__FLAG__HAS_ACL;
        status->permission->mode |= 1U << 12; /* Where clients before 3.0 look. */
    }
    if (inode->allows_snapshots)
        status->flags |= HADOOP__FILE_STATUS__FLAG__ALLOWS_SNAPSHOTS;
    if (inode->type == PB__INODE_TYPE__DIRECTORY) {
        status->type = HADOOP__FILE_STATUS__TYPE__DIRECTORY;
    } else if (inode->type == PB__INODE_TYPE__SYMLINK) {
        status->type = HADOOP__FILE_STATUS__TYPE__SYMLINK;
        status->has_target = true;
        status->target = inode->target;
    } else {
        status->type = HADOOP__FILE_STATUS__TYPE__FILE;
        if (inode->blocks != NULL)
            status->locations = hadoop_located_blocks(call, inode);
        /* Tools divide by these, so a file without blocks shows the defaults. */
        status->replication = inode->replication != 0 ? inode->replication
                                                      : (uint32_t)call->config->hadoop.replication;
        status->block_size =
            inode->block_size != 0 ? inode->block_size : call->config->hadoop.block_bytes;
    }
}

Hadoop__FileStatus *hadoop_file_status(struct hadoop_call *call, const Pb__Inode *inode)
{
    Hadoop__FileStatus *status = hadoop_new(call, &hadoop__file_status__descriptor);

    status->permission = hadoop_permission(call, 0);
    fill_status(call, inode, status);
    return status;
}

static uint8_t *put_number(uint8_t *to, unsigned field, uint64_t number)
{
    return put_varint(put_varint(to, field << 3), number);
}

static uint8_t *put_field(uint8_t *to, unsigned field, struct bytes bytes)
{
    return put_sized(put_tag_of_sized(to, field), bytes);
}

/* The numbers are those of hdfs.proto. */
static uint8_t *put_status(uint8_t *to, const Hadoop__FileStatus *status)
{
    to = put_number(to, 1, status->type);
    to = put_field(to, 2, from_pb(status->name));
    to = put_number(to, 3, status->length);
    to = put_tag_of_sized(to, 4);
    to = end_sized(to, put_number(to + 1, 1, status->permission->mode));
    to = put_field(to, 5, from_pb(status->owner));
    to = put_field(to, 6, from_pb(status->group));
    to = put_number(to, 7, status->mtime_ms);
    to = put_number(to, 8, status->atime_ms);
    if (status->has_target)
        to = put_field(to, 9, from_pb(status->target));
    to = put_number(to, 10, status->replication);
    to = put_number(to, 11, status->block_size);
    to = put_number(to, 13, status->id);
    to = put_number(to, 14, (uint64_t)status->children);
    return put_number(to, 18, status->flags);
}

struct status_packer {
    struct entry_packer base;
    struct hadoop_call *call;
    size_t count;
};

static void pack_entry(struct entry_packer *base, const Pb__Inode *entry)
{
    struct status_packer *packer = CONTAINER_OF(base, struct status_packer, base);
    Hadoop__Permission permission = HADOOP__PERMISSION__INIT;
    Hadoop__FileStatus status = HADOOP__FILE_STATUS__INIT;
    uint8_t *to =
        buffer_reserve(&base->packed, STATUS_NUMBERS_MAX_SIZE + entry->name.len + entry->owner.len +
                                          entry->group.len + entry->target.len);

    status.permission = &permission;
    fill_status(packer->call, entry, &status);
    packer->count++;
    to = put_tag_of_sized(to, ENTRIES_FIELD);
    buffer_end_at(&base->packed, end_sized(to, put_status(to + 1, &status)));
}

static void release_packer(struct hadoop_call *call)
{
    buffer_free(&call->packer->packed);
}

void hadoop_pack_entries(struct hadoop_call *call)
{
    struct status_packer *packer = ARENA_NEW(&call->arena, struct status_packer);

    *packer = (struct status_packer){.base.pack = pack_entry, .call = call};
    call->packer = &packer->base;
    call->release = release_packer;
}

size_t hadoop_attach_entries(struct hadoop_call *call, Hadoop__Listing *listing)
{
    const struct status_packer *packer = CONTAINER_OF(call->packer, struct status_packer, base);

    message_attach(&listing->base, buffer_bytes(&packer->base.packed), &call->arena);
    return packer->count;
}

Pb__Attributes *hadoop_new_attributes(struct hadoop_call *call, const Hadoop__Permission *masked,
                                      const Hadoop__Permission *unmasked)
{
    Pb__Attributes *attributes = hadoop_new(call, &pb__attributes__descriptor);

    attributes->optional_mode_case = PB__ATTRIBUTES__OPTIONAL_MODE_MODE;
    attributes->mode = (masked->mode | (unmasked != NULL ? unmasked->mode : 0)) & HDFS_MODE_BITS;
    attributes->optional_umask_case = PB__ATTRIBUTES__OPTIONAL_UMASK_UMASK;
    attributes->umask = attributes->mode & ~masked->mode;
    return attributes;
}

int hadoop_check_new_path(struct hadoop_call *call, ProtobufCBinaryData path)
{
    if (path.len > 0 && memchr(path.data, ':', path.len) != NULL)
        return hadoop_throw(call, INVALID_PATH_EXCEPTION, "%s is not a valid path: it holds \":\"",
                            QUOTED(from_pb(path)));
    return 0;
}
