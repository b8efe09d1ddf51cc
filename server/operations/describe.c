#include "server/operations/describe.h"

#include "proto/message.h"
#include "server/namespace/acl.h"
#include "server/namespace/layout.h"

#define FIXED_BYTES 48

const struct access *describer_access(struct describer *describer, const struct inode *inode)
{
    if (!describer->has_access || describer->access_id != inode->access_id)
        describer->access = access_get(describer->call->view, inode->access_id);
    describer->has_access = true;
    describer->access_id = inode->access_id;
    return &describer->access;
}

void describe_layout(const struct inode *inode, Pb__Inode *out)
{
    struct layout layout;

    layout_head_of(inode, &layout);
    out->replication = layout.replication;
    out->block_size = layout.block_size;
    out->uncut = layout.uncut;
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
        if (describer->call->is_from_hadoop ||
            user_may(describer->call->user, sight.view, inode, MAY_READ))
            out->children = directory.children;
        if (describer->tells_snapshots && sight.as_of == 0) {
            out->allows_snapshots =
                directory.allows_snapshots != 0 || call_sees_hdfs_root(describer->call, inode);
            out->snapshots = (uint32_t)directory.snapshots;
        }
    } else if (inode->type == INODE_SYMLINK) {
        out->target = to_pb(inode->data);
    } else if (inode_has_blocks(inode)) {
        describe_layout(inode, out);
        out->uncut = sight.as_of == 0 ? out->uncut : 0;
    } else if (inode->data.size > 0 &&
               user_may(describer->call->user, sight.view, inode, MAY_READ)) {
        out->content = to_pb(inode->data);
    }
    return FIXED_BYTES + inode->data.size + access->owner.size + access->group.size;
}

void describe_acl(struct call *call, const struct access *access, Pb__AclEntry ***entries,
                  size_t *count)
{
    struct acl acl;

    acl_of(access, &acl);
    for (const struct acl_entry *entry = acl.entries; entry < acl.entries + acl.count; entry++) {
        Pb__AclEntry *out = call_append(call, &pb__acl_entry__descriptor, (void *)entries, count);
        out->is_default = entry->is_default;
        out->type = (Pb__AclEntry__Type)(FIRST_ACL_TYPE + entry->type);
        out->name = to_pb(entry->name);
        out->permissions = entry->permissions;
    }
}

void describe_xattr(struct call *call, struct xattr xattr, Pb__Xattr ***xattrs, size_t *count)
{
    Pb__Xattr *out = call_append(call, &pb__xattr__descriptor, (void *)xattrs, count);

    out->name = to_pb(xattr.name);
    out->value = to_pb(xattr.value);
}

Pb__Quota *describe_quota(struct call *call, uint64_t max_names, uint64_t max_bytes)
{
    Pb__Quota *quota = call_new(call, &pb__quota__descriptor);

    if (max_names != 0) {
        quota->optional_names_case = PB__QUOTA__OPTIONAL_NAMES_NAMES;
        quota->names = max_names - 1;
    }
    if (max_bytes != 0) {
        quota->optional_bytes_case = PB__QUOTA__OPTIONAL_BYTES_BYTES;
        quota->bytes = max_bytes - 1;
    }
    return quota;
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
           a->xattrs_txid == b->xattrs_txid && bytes_equal(a->data, b->data) &&
           bytes_equal(a->layout, b->layout);
}
