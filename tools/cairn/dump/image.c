/* An image, as a row for each inode. */
#include <stdlib.h>

#include "server/backup/image_listing.h"
#include "tools/cairn/dump/dump.h"

enum column {
    PATH,
    INODE,
    CHILDREN = INODE + INODE_COLUMN_COUNT,
    NAMES_LIMIT,
    BYTES_LIMIT,
    XATTRS,
    COLUMNS,
};

static const char *const names[COLUMNS] = {"path",        INODE_COLUMN_NAMES, "children",
                                           "names_limit", "bytes_limit",      "xattrs"};

static void add_directory(struct records *records, const struct directory *directory)
{
    records_add_number(records, CHILDREN, directory->children);
    if (directory->max_names != 0)
        records_add_number(records, NAMES_LIMIT, directory->max_names - 1);
    if (directory->max_bytes != 0)
        records_add_number(records, BYTES_LIMIT, directory->max_bytes - 1);
}

static void add_xattrs(struct records *records, const struct xattrs *xattrs)
{
    json_t *list = json_array();

    for (size_t i = 0; i < xattrs->count; i++)
        json_array_append_new(list, dump_xattr(xattrs->items[i]));
    records_add_json(records, XATTRS, list);
}

static int print_inode(void *records, const struct listed_inode *listed, struct cairn_error *err)
{
    struct inode inode = listed->inode;

    if (listed->directory != NULL)
        inode.mtime_ms = listed->directory->mtime_ms;
    records_add_text(records, PATH, listed->path);
    dump_inode(records, INODE, &inode, listed->access);
    if (listed->directory != NULL)
        add_directory(records, listed->directory);
    if (listed->xattrs->count > 0)
        add_xattrs(records, listed->xattrs);
    return dump_end_row(records, err);
}

int dump_image(const char *path, struct records *records, struct cairn_error *err)
{
    records_begin(records, names, COLUMNS);
    return image_list(path, path_for_scratch(), records, print_inode, err);
}
