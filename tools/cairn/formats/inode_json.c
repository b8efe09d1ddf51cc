#include "tools/cairn/formats/inode_json.h"

#include "tools/cairn/formats/json_text.h"
#include "tools/cairn/formats/mode.h"

const char *inode_type_name(enum cairn_inode_type type)
{
    switch (type) {
    case CAIRN_FILE:
        return "file";
    case CAIRN_DIRECTORY:
        return "directory";
    case CAIRN_SYMLINK:
        return "symlink";
    }
    return "unknown";
}

void inode_json(struct buffer *out, const char *path, const struct cairn_inode *inode,
                bool with_children)
{
    buffer_append_string(out, "{");
    json_text_put_string(out, "path", path);
    json_text_put_string(out, "type", inode_type_name(inode->type));
    json_text_put_number(out, "id", inode->id);
    json_text_put_string(out, "mode", mode_format_octal(inode->mode).text);
    json_text_put_string(out, "owner", inode->owner);
    json_text_put_string(out, "group", inode->group);
    json_text_put_number(out, "mtime_ms", inode->mtime_ms);
    json_text_put_number(out, "atime_ms", inode->atime_ms);
    json_text_put_number(out, "length", inode->length);
    if (inode->type == CAIRN_SYMLINK)
        json_text_put_string(out, "target", inode->target);
    else if (inode->type != CAIRN_DIRECTORY)
        json_text_put_string(out, "content", inode->content);
    else if (with_children)
        json_text_put_number(out, "children", inode->children);
    if (inode->replication != 0) {
        json_text_put_number(out, "replication", inode->replication);
        json_text_put_number(out, "block_size", inode->block_size);
    }
    json_text_put_bool(out, "has_acl", inode->has_acl);
    if (inode->txid != 0 || inode->is_open)
        json_text_put_bool(out, "is_open", inode->is_open);
    if (inode->txid != 0)
        json_text_put_number(out, "txid", inode->txid);
    buffer_append_string(out, "}");
}
