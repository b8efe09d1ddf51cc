#include "server/operations/describe.h"

#include "proto/message.h"

#define FIXED_BYTES 48

const struct access *describer_access(struct describer *describer, const struct inode *inode)
{
    if (!describer->has_access || describer->access_id != inode->access_id)
        describer->access = access_get(describer->call->view, inode->access_id);
    describer->has_access = true;
    describer->access_id = inode->access_id;
    return &describer->access;
}

size_t describe(struct describer *describer, struct sight sight, const struct inode *inode,
                Pb__Inode *out)
{
    const struct access *access = describer_access(describer, inode);

    out->id = inode->id;
    out->type = (Pb__InodeType)inode->type;
    out->mode = access->mode;
    out->owner = to_pb(access->owner);
    out->group = to_pb(access->group);
    out->has_acl = access->acl.size > 0;
    out->mtime_ms = inode->mtime_ms;
    out->atime_ms = inode->atime_ms;
    out->length = inode->length;
    if (inode->type == INODE_DIRECTORY) {
        struct directory directory = directory_get(sight, inode->id);
        out->mtime_ms = directory.mtime_ms;
        if (user_may(describer->call->user, sight.view, inode, MAY_READ))
            out->children = directory.children;
    } else if (inode->type == INODE_SYMLINK) {
        out->target = to_pb(inode->data);
    } else if (inode->data.size > 0 &&
               user_may(describer->call->user, sight.view, inode, MAY_READ)) {
        out->content = to_pb(inode->data);
    }
    return FIXED_BYTES + inode->data.size + access->owner.size + access->group.size;
}

struct inode inode_with_mtime(struct call *call, struct sight sight, const struct inode *inode)
{
    struct inode whole = *inode;

    if (inode->type == INODE_DIRECTORY)
        whole.mtime_ms = call_directory(call, sight, inode->id).mtime_ms;
    return whole;
}

bool inodes_match(const struct inode *a, const struct inode *b)
{
    return a->access_id == b->access_id && a->mtime_ms == b->mtime_ms &&
           a->atime_ms == b->atime_ms && a->length == b->length &&
           a->xattrs_txid == b->xattrs_txid && bytes_equal(a->data, b->data);
}
