#include "client/results.h"

#include "client/conversion.h"

const char *convert_string(struct conversion *conversion, ProtobufCBinaryData field)
{
    if (field.len == 0)
        return "";
    conversion->valid &= memchr(field.data, '\0', field.len) == NULL;
    return (const char *)arena_copy(conversion->arena, from_pb(field)).data;
}

static struct cairn_written convert_written(struct conversion *conversion, const Pb__Written *from)
{
    (void)conversion;
    return (struct cairn_written){.txid = from->txid,
                                  .inode_id = from->inode_id,
                                  .length = from->length,
                                  .is_pending = from->is_pending};
}
RESULT_TYPE(written, Pb__Written);

static struct cairn_block convert_block(struct conversion *conversion, const Pb__LocatedBlock *from)
{
    struct cairn_location *locations =
        arena_alloc(conversion->arena, from->n_locations * sizeof *locations);

    conversion->valid &= from->block != NULL;
    if (from->block == NULL)
        return (struct cairn_block){0};
    for (size_t i = 0; i < from->n_locations; i++)
        locations[i] = (struct cairn_location){
            .datanode = convert_word(conversion, from->locations[i]->datanode),
            .volume = convert_word(conversion, from->locations[i]->volume),
            .ip = convert_word(conversion, from->locations[i]->ip),
            .host = convert_word(conversion, from->locations[i]->host),
            .rack = convert_word(conversion, from->locations[i]->rack),
            .data_port = (uint16_t)from->locations[i]->data_port,
        };
    return (struct cairn_block){
        .pool = convert_string(conversion, from->pool),
        .id = from->block->id,
        .stamp = from->block->stamp,
        .offset = from->offset,
        .length = from->block->length,
        .locations = locations,
        .location_count = from->n_locations,
        .is_corrupt = from->is_corrupt,
        .is_open = from->is_open,
    };
}

static void convert_blocks(struct conversion *conversion, const Pb__Blocks *from,
                           struct cairn_inode *inode)
{
    struct cairn_block *blocks =
        arena_alloc(conversion->arena, (from->n_blocks + 1) * sizeof *blocks);

    for (size_t i = 0; i < from->n_blocks; i++)
        blocks[i] = convert_block(conversion, from->blocks[i]);
    inode->blocks = blocks;
    inode->block_count = from->n_blocks;
    inode->has_more_blocks = from->more && from->n_blocks > 0;
    if (from->last != NULL) {
        blocks[from->n_blocks] = convert_block(conversion, from->last);
        inode->last_block = &blocks[from->n_blocks];
    }
}

struct cairn_inode convert_inode(struct conversion *conversion, const Pb__Inode *from)
{
    conversion->valid &=
        from->type >= PB__INODE_TYPE__FILE && from->type <= PB__INODE_TYPE__SYMLINK;
    struct cairn_inode inode = {
        .name = convert_string(conversion, from->name),
        .id = from->id,
        .type = (enum cairn_inode_type)from->type,
        .mode = from->mode,
        .owner = convert_string(conversion, from->owner),
        .group = convert_string(conversion, from->group),
        .mtime_ms = from->mtime_ms,
        .atime_ms = from->atime_ms,
        .length = from->length,
        .content = convert_string(conversion, from->content),
        .target = convert_string(conversion, from->target),
        .children = from->children,
        .has_acl = from->has_acl,
        .is_open = from->is_open,
        .txid = from->txid,
        .replication = from->replication,
        .block_size = from->block_size,
    };
    if (from->blocks != NULL)
        convert_blocks(conversion, from->blocks, &inode);
    return inode;
}
RESULT_TYPE(inode, Pb__Inode);

/* Programs join these names to paths, local ones too, and descend into them. */
static bool is_entry_name(const char *name)
{
    return name[0] != '\0' && strchr(name, '/') == NULL && strcmp(name, ".") != 0 &&
           strcmp(name, "..") != 0;
}

static struct cairn_listing convert_listing(struct conversion *conversion, const Pb__Listing *from)
{
    struct cairn_inode *entries = arena_alloc(conversion->arena, from->n_entries * sizeof *entries);

    for (size_t i = 0; i < from->n_entries; i++) {
        entries[i] = convert_inode(conversion, from->entries[i]);
        bool lists_itself = from->n_entries == 1 && !from->more && entries[i].name[0] == '\0' &&
                            entries[i].type != CAIRN_DIRECTORY;
        conversion->valid &= lists_itself || is_entry_name(entries[i].name);
    }
    conversion->valid &= from->n_entries > 0 || !from->more;
    return (struct cairn_listing){.entries = entries, .count = from->n_entries, .more = from->more};
}
RESULT_TYPE(listing, Pb__Listing);

struct cairn_quota convert_quota(const Pb__Quota *from)
{
    if (from == NULL)
        return (struct cairn_quota){0};
    return (struct cairn_quota){
        .has_names = from->optional_names_case == PB__QUOTA__OPTIONAL_NAMES_NAMES,
        .has_bytes = from->optional_bytes_case == PB__QUOTA__OPTIONAL_BYTES_BYTES,
        .names = from->names,
        .bytes = from->bytes,
    };
}

static struct cairn_totals convert_totals(struct conversion *conversion, const Pb__Totals *from)
{
    (void)conversion;
    return (struct cairn_totals){
        .files = from->files,
        .directories = from->directories,
        .bytes = from->bytes,
        .quota = convert_quota(from->quota),
        .space = from->space,
    };
}
RESULT_TYPE(totals, Pb__Totals);

const struct cairn_acl_entry *convert_acl_entries(struct conversion *conversion,
                                                  Pb__AclEntry *const *from, size_t count)
{
    struct cairn_acl_entry *entries = arena_alloc(conversion->arena, count * sizeof *entries);

    for (size_t i = 0; i < count; i++) {
        const Pb__AclEntry *entry = from[i];

        conversion->valid &= entry->type >= PB__ACL_ENTRY__TYPE__USER &&
                             entry->type <= PB__ACL_ENTRY__TYPE__OTHER && entry->permissions <= 7;
        entries[i] = (struct cairn_acl_entry){
            .is_default = entry->is_default,
            .type = (enum cairn_acl_type)entry->type,
            .name = convert_string(conversion, entry->name),
            .permissions = entry->permissions,
        };
    }
    return entries;
}

static struct cairn_acl convert_acl(struct conversion *conversion, const Pb__Acl *from)
{
    return (struct cairn_acl){
        .owner = convert_string(conversion, from->owner),
        .group = convert_string(conversion, from->group),
        .mode = from->mode,
        .entries = convert_acl_entries(conversion, from->entries, from->n_entries),
        .count = from->n_entries,
    };
}
RESULT_TYPE(acl, Pb__Acl);

const struct cairn_xattr *convert_xattr_list(struct conversion *conversion, Pb__Xattr *const *from,
                                             size_t count)
{
    struct cairn_xattr *xattrs = arena_alloc(conversion->arena, count * sizeof *xattrs);

    for (size_t i = 0; i < count; i++) {
        struct bytes value = arena_copy(conversion->arena, from_pb(from[i]->value));

        xattrs[i] = (struct cairn_xattr){.name = convert_string(conversion, from[i]->name),
                                         .value = value.data,
                                         .size = value.size};
    }
    return xattrs;
}

static struct cairn_xattrs convert_xattrs(struct conversion *conversion, const Pb__Xattrs *from)
{
    return (struct cairn_xattrs){.xattrs =
                                     convert_xattr_list(conversion, from->xattrs, from->n_xattrs),
                                 .count = from->n_xattrs};
}
RESULT_TYPE(xattrs, Pb__Xattrs);

static struct cairn_snapshots convert_snapshots(struct conversion *conversion,
                                                const Pb__Snapshots *from)
{
    struct cairn_snapshot *snapshots =
        arena_alloc(conversion->arena, from->n_snapshots * sizeof *snapshots);

    for (size_t i = 0; i < from->n_snapshots; i++) {
        snapshots[i] = (struct cairn_snapshot){
            .name = convert_string(conversion, from->snapshots[i]->name),
            .txid = from->snapshots[i]->txid,
            .time_ms = from->snapshots[i]->time_ms,
        };
        conversion->valid &= is_entry_name(snapshots[i].name);
    }
    conversion->valid &= from->n_snapshots > 0 || !from->more;
    return (struct cairn_snapshots){
        .snapshots = snapshots, .count = from->n_snapshots, .more = from->more};
}
RESULT_TYPE(snapshots, Pb__Snapshots);

static struct cairn_deleted_trees convert_deleted_trees(struct conversion *conversion,
                                                        const Pb__DeletedTrees *from)
{
    struct cairn_deleted_tree *trees =
        arena_alloc(conversion->arena, from->n_trees * sizeof *trees);
    struct bytes resume = arena_copy(conversion->arena, from_pb(from->resume));

    for (size_t i = 0; i < from->n_trees; i++)
        trees[i] = (struct cairn_deleted_tree){
            .path = convert_string(conversion, from->trees[i]->path),
            .inode_id = from->trees[i]->inode_id,
            .user = convert_string(conversion, from->trees[i]->user),
            .deleted_ms = from->trees[i]->deleted_ms,
            .expires_ms = from->trees[i]->expires_ms,
        };
    return (struct cairn_deleted_trees){
        .trees = trees, .count = from->n_trees, .resume = {resume.data, resume.size}};
}
RESULT_TYPE(deleted_trees, Pb__DeletedTrees);

bool convert_found(const ProtobufCMessage *message, struct cairn_found *page, struct arena *arena)
{
    const Pb__Found *from = (const Pb__Found *)message;
    struct conversion conversion = {arena, true};
    struct cairn_inode *inodes = arena_alloc(arena, from->n_inodes * sizeof *inodes);
    const char **denied = arena_alloc(arena, from->n_denied * sizeof *denied);

    for (size_t i = 0; i < from->n_inodes; i++) {
        inodes[i] = convert_inode(&conversion, from->inodes[i]);
        conversion.valid &= inodes[i].name[0] == '/';
    }
    for (size_t i = 0; i < from->n_denied; i++)
        denied[i] = convert_string(&conversion, from->denied[i]);
    *page = (struct cairn_found){
        .inodes = inodes,
        .count = from->n_inodes,
        .denied = denied,
        .denied_count = from->n_denied,
        .txid = from->txid,
        .scanned = from->scanned,
    };
    return conversion.valid;
}

const struct cairn_difference *convert_difference_list(struct conversion *conversion,
                                                       Pb__Difference *const *from, size_t count)
{
    struct cairn_difference *differences =
        arena_alloc(conversion->arena, count * sizeof *differences);

    for (size_t i = 0; i < count; i++) {
        conversion->valid &= from[i]->kind >= PB__DIFFERENCE__KIND__CREATED &&
                             from[i]->kind <= PB__DIFFERENCE__KIND__RENAMED;
        differences[i] = (struct cairn_difference){
            .kind = (enum cairn_difference_kind)from[i]->kind,
            .path = convert_string(conversion, from[i]->path),
            .old_path = convert_string(conversion, from[i]->old_path),
        };
    }
    return differences;
}

bool convert_differences(const ProtobufCMessage *message, struct cairn_differences *page,
                         struct arena *arena)
{
    const Pb__Differences *from = (const Pb__Differences *)message;
    struct conversion conversion = {arena, true};

    *page = (struct cairn_differences){
        .differences = convert_difference_list(&conversion, from->differences, from->n_differences),
        .count = from->n_differences,
        .txid = from->txid};
    return conversion.valid;
}

const char *convert_word(struct conversion *conversion, ProtobufCBinaryData field)
{
    for (size_t i = 0; i < field.len; i++)
        conversion->valid &= field.data[i] >= ' ' && field.data[i] <= '~';
    return convert_string(conversion, field);
}

static bool copy_message(const ProtobufCMessage *message, void *result, struct arena *arena)
{
    struct buffer packed = {0};

    message_pack(&packed, message);
    *(void **)result = message_unpack(message->descriptor, buffer_bytes(&packed), arena);
    buffer_free(&packed);
    return true;
}
const struct result_type message_result = {sizeof(void *), copy_message, NULL};

const char *cairn_code_name(enum cairn_code code)
{
    return code_name(code);
}
