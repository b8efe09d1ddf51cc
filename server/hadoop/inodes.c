#include "server/hadoop/inodes.h"

#include "base/text.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/located.h"

/* HDFS has the sticky bit, and no set-user-id or set-group-id. */
#define HDFS_MODE_BITS 01777U

Hadoop__Permission *hadoop_permission(struct hadoop_call *call, uint32_t mode)
{
    Hadoop__Permission *permission = hadoop_new(call, &hadoop__permission__descriptor);

    permission->mode = mode & HDFS_MODE_BITS;
    return permission;
}

Hadoop__FileStatus *hadoop_file_status(struct hadoop_call *call, const Pb__Inode *inode)
{
    Hadoop__FileStatus *status = hadoop_new(call, &hadoop__file_status__descriptor);

    status->name = inode->name;
    status->id = inode->id;
    /* `hdfs dfs -truncate -w` takes the new length for the sign that the file is closed. */
    status->length = inode->length + inode->uncut;
    status->permission = hadoop_permission(call, inode->mode);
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
    return status;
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
