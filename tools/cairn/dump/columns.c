/* The columns that images and segments share. */
#include <stdlib.h>

#include "server/json/message_json.h"
#include "server/namespace/acl.h"
#include "server/namespace/layout.h"
#include "tools/cairn/dump/dump.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/formats/mode.h"

enum column {
    TYPE,
    ID,
    MODE,
    OWNER,
    GROUP,
    ACL,
    MTIME,
    ATIME,
    LENGTH,
    CONTENT,
    TARGET,
    REPLICATION,
    BLOCK_SIZE,
    BLOCKS,
};

_Static_assert(BLOCKS + 1 == INODE_COLUMN_COUNT, "each column has a name");

/* As setfacl reads it. */
static void add_acl(struct records *records, size_t column, const struct access *access)
{
    struct arena arena = {0};
    struct acl acl;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    CHECK(out != NULL);
    acl_of(access, &acl);
    for (size_t i = 0; i < acl.count; i++) {
        const struct acl_entry *entry = &acl.entries[i];
        fprintf(out, "%s%s", i > 0 ? "," : "", entry->is_default ? "default:" : "");
        acl_text_print(out, &(struct cairn_acl_entry){
                                .type = (enum cairn_acl_type)(CAIRN_ACL_USER + entry->type),
                                .name = (const char *)arena_copy(&arena, entry->name).data,
                                .permissions = entry->permissions,
                            });
    }
    CHECK(fclose(out) == 0);
    records_add_text(records, column, bytes_of(text, size));
    free(text);
    arena_free(&arena);
}

static void add_access(struct records *records, size_t first, const struct access *access)
{
    records_add_text(records, first + MODE, bytes_of_string(mode_format_octal(access->mode).text));
    records_add_text(records, first + OWNER, access->owner);
    records_add_text(records, first + GROUP, access->group);
    if (access->acl.size > 0)
        add_acl(records, first + ACL, access);
}

static void add_layout(struct records *records, size_t first, const struct inode *inode)
{
    struct layout layout;

    layout_of(inode, &layout);
    records_add_number(records, first + REPLICATION, layout.replication);
    records_add_number(records, first + BLOCK_SIZE, layout.block_size);
    records_add_number(records, first + BLOCKS, layout.block_count);
}

void dump_inode(struct records *records, size_t first, const struct inode *inode,
                const struct access *access)
{
    records_add_text(records, first + TYPE,
                     bytes_of_string(inode_type_name((enum cairn_inode_type)inode->type)));
    records_add_number(records, first + ID, inode->id);
    if (access != NULL)
        add_access(records, first, access);
    if (inode->type != INODE_DIRECTORY || inode->mtime_ms != 0)
        records_add_number(records, first + MTIME, inode->mtime_ms);
    records_add_number(records, first + ATIME, inode->atime_ms);
    records_add_number(records, first + LENGTH, inode->length);
    if (inode_has_blocks(inode))
        add_layout(records, first, inode);
    else if (inode->type != INODE_DIRECTORY)
        records_add_text(records, first + (inode->type == INODE_FILE ? CONTENT : TARGET),
                         inode->data);
}

json_t *dump_xattr(struct xattr xattr)
{
    return escapes_with_value(json_pack("{so}", "name", text_json(xattr.name)), xattr.value);
}

int dump_end_row(struct records *records, struct cairn_error *err)
{
    records_end_row(records);
    return ferror(records->out) ? error_set(err, CAIRN_IO, "the dump is incomplete") : 0;
}
