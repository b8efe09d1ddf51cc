#include "server/namespace/xattrs.h"

#include "server/namespace/tables.h"

void xattrs_get(struct sight sight, const struct inode *inode, struct arena *arena,
                struct xattrs *xattrs)
{
    struct name_scan scan;
    struct row row;

    xattrs->count = 0;
    if (inode->xattrs_txid == 0)
        return;
    name_scan_open(&scan, sight, TABLE_XATTRS, inode->id, bytes_of(NULL, 0));
    for (enum finding found;
         xattrs->count < XATTRS_MAX_COUNT && (found = name_scan_next(&scan, &row)) != FOUND_END;)
        if (found == FOUND_ROW)
            xattrs->items[xattrs->count++] = (struct xattr){
                entry_key_name(row.key, arena_alloc(arena, row.key.size)), row.value};
    name_scan_close(&scan);
}

const struct xattr *xattrs_find(const struct xattrs *xattrs, struct bytes name)
{
    for (size_t i = 0; i < xattrs->count; i++)
        if (bytes_equal(xattrs->items[i].name, name))
            return &xattrs->items[i];
    return NULL;
}

void xattr_put(struct pen pen, uint64_t inode_id, struct xattr xattr)
{
    struct key key;

    pen_put(pen, TABLE_XATTRS, entry_key(&key, inode_id, xattr.name), xattr.value);
}

void xattr_delete(struct pen pen, uint64_t inode_id, struct bytes name)
{
    struct key key;

    pen_delete(pen, TABLE_XATTRS, entry_key(&key, inode_id, name));
}

static void rewrite_all(struct pen pen, const struct inode *inode, bool deletes)
{
    struct arena arena = {0};
    struct xattrs xattrs;

    xattrs_get(present(store_tip(pen.store)), inode, &arena, &xattrs);
    for (size_t i = 0; i < xattrs.count; i++) {
        if (deletes)
            xattr_delete(pen, inode->id, xattrs.items[i].name);
        else
            xattr_put(pen, inode->id, xattrs.items[i]);
    }
    arena_free(&arena);
}

void xattrs_delete_all(struct pen pen, const struct inode *inode)
{
    rewrite_all(pen, inode, true);
}

void xattrs_save_all(struct pen pen, const struct inode *inode)
{
    if (pen.holder_txid != 0)
        rewrite_all(pen, inode, false);
}
