#include "server/import/rendering.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/message.h"
#include "server/backup/image_listing.h"
#include "server/import/attributes.h"
#include "server/import/sorter.h"
#include "server/namespace/layout.h"
#include "server/namespace/leases.h"
#include "server/namespace/tables.h"

#define CHILDREN_IN_RECORD ((size_t)1 << 20)

/* For an empty file that was made with no blocks. They are HDFS's defaults. */
#define DEFAULT_REPLICATION 3
#define DEFAULT_BLOCK_SIZE (128 * MIB)

struct ids {
    uint64_t *items;
    size_t count, capacity;
};

struct rendering {
    struct export_job *job;
    struct workbench *bench;
    struct fsimage_writer *writer;
    struct strings strings;
    struct sorter block_ids; /* Each with its file's, to find those that are shared. */
    struct ids snapshottable;
    struct arena arena; /* For one inode. */
    uint64_t inode_count;

    uint64_t directory_id;
    struct ids children;
};

static void add_id(struct ids *ids, uint64_t id)
{
    ids->items = must_grow(ids->items, ids->count, &ids->capacity, sizeof id);
    ids->items[ids->count++] = id;
}

static void object(const struct rendering *rendering, const struct listed_inode *listed,
                   enum obstacle_kind kind, const char *what)
{
    obstacles_add(&rendering->job->obstacles, kind, listed->path, "%s", what);
}

static int write_counters(struct rendering *rendering, struct cairn_error *err)
{
    struct view view = store_tip(rendering->bench->store);
    struct block_counters counters = block_counters_get(view);
    Fsimage__Counters out = FSIMAGE__COUNTERS__INIT;
    struct pool pool;

    (void)pool_get(view, &pool);
    SET(out, namespace_id, (uint32_t)pool.namespace_id);
    SET(out, last_legacy_stamp, 1000); /* Where HDFS starts them. */
    SET(out, last_stamp, counters.last_stamp);
    SET(out, last_block_id, counters.last_id);
    SET(out, txid, rendering->job->txid);
    TRY(fsimage_writer_add(rendering->writer, &out.base, err));
    fsimage_writer_end_section(rendering->writer, section_names[SECTION_COUNTERS]);
    return 0;
}

/* Inodes */

static Fsimage__Block *render_block(struct rendering *rendering, const struct listed_inode *listed,
                                    struct extent extent)
{
    Fsimage__Block *out = ARENA_NEW(&rendering->arena, Fsimage__Block);
    struct block block = {0};
    struct key key;

    if (!block_get(listed->view, extent.block_id, &block))
        view_report_damage(listed->view, "a file's block is missing");
    else if (block_is_open(&block) && block.source_id != 0)
        object(rendering, listed, OBSTACLE_SHARED_BLOCK, "it is being truncated; export it later");
    else if (!block_is_open(&block) && block.length != extent.length)
        object(rendering, listed, OBSTACLE_SHARED_BLOCK, "it holds only the start of a block");
    pen_insert((struct pen){.sink = &rendering->block_ids.sink}, TABLE_BLOCKS,
               id_key(&key, extent.block_id), bytes_of(&listed->inode.id, sizeof listed->inode.id));
    fsimage__block__init(out);
    out->id = extent.block_id;
    out->stamp = block.stamp;
    SET(*out, length, extent.length);
    return out;
}

/* HDFS takes the lease over, and recovers the file if its writer does not come back. */
static Fsimage__Writer *render_writer(struct rendering *rendering, struct bytes holder)
{
    Fsimage__Writer *out = ARENA_NEW(&rendering->arena, Fsimage__Writer);

    fsimage__writer__init(out);
    SET(*out, holder, to_pb(holder));
    rendering->job->open_files++;
    return out;
}

static Fsimage__File *render_file(struct rendering *rendering, const struct listed_inode *listed,
                                  struct attributes attributes)
{
    const struct inode *inode = &listed->inode;
    Fsimage__File *out = ARENA_NEW(&rendering->arena, Fsimage__File);
    struct lease lease = {.holder.name = bytes_of_string("cairn")};
    struct layout layout;

    layout_of(inode, &layout);
    fsimage__file__init(out);
    SET(*out, replication, inode_has_blocks(inode) ? layout.replication : DEFAULT_REPLICATION);
    SET(*out, block_size, inode_has_blocks(inode) ? layout.block_size : DEFAULT_BLOCK_SIZE);
    SET(*out, mtime_ms, inode->mtime_ms);
    SET(*out, atime_ms, inode->atime_ms);
    SET(*out, permission, attributes.permission);
    out->acl = attributes.acl;
    out->xattrs = attributes.xattrs;
    if (!inode_has_blocks(inode)) {
        if (inode->length > 0 || inode->data.size > 0)
            object(rendering, listed, OBSTACLE_CONTENT, "");
        return out;
    }
    struct extents extents = layout_read(listed->view, inode, 0, UINT64_MAX, &rendering->arena);
    out->blocks = arena_alloc(&rendering->arena, extents.count * sizeof(void *));
    for (; out->n_blocks < extents.count; out->n_blocks++)
        out->blocks[out->n_blocks] = render_block(rendering, listed, extents.items[out->n_blocks]);
    rendering->job->blocks += extents.count;
    if (lease_get(listed->view, inode->id, &lease) || layout.is_writing)
        out->writer = render_writer(rendering, lease.holder.name);
    return out;
}

static Fsimage__Directory *render_directory(struct rendering *rendering,
                                            const struct listed_inode *listed,
                                            struct attributes attributes)
{
    const struct directory *row = listed->directory;
    Fsimage__Directory *out = ARENA_NEW(&rendering->arena, Fsimage__Directory);
    bool is_plain_root = listed->inode.id == ROOT_ID && row->max_names == 0;

    fsimage__directory__init(out);
    SET(*out, mtime_ms, row->mtime_ms);
    SET(*out, max_names, is_plain_root ? INT64_MAX : row->max_names - 1);
    SET(*out, max_space, row->max_bytes - 1);
    SET(*out, permission, attributes.permission);
    out->acl = attributes.acl;
    out->xattrs = attributes.xattrs;
    if (row->allows_snapshots)
        add_id(&rendering->snapshottable, listed->inode.id);
    if (row->snapshots > 0)
        object(rendering, listed, OBSTACLE_OWN_SNAPSHOT, "");
    return out;
}

static Fsimage__Symlink *render_symlink(struct rendering *rendering,
                                        const struct listed_inode *listed,
                                        struct attributes attributes)
{
    Fsimage__Symlink *out = ARENA_NEW(&rendering->arena, Fsimage__Symlink);

    fsimage__symlink__init(out);
    SET(*out, permission, attributes.permission);
    SET(*out, target, to_pb(listed->inode.data));
    SET(*out, mtime_ms, listed->inode.mtime_ms);
    SET(*out, atime_ms, listed->inode.atime_ms);
    if (attributes.acl != NULL || attributes.xattrs != NULL)
        object(rendering, listed, OBSTACLE_SYMLINK, "");
    return out;
}

static int write_inode(void *context, const struct listed_inode *listed, struct cairn_error *err)
{
    struct rendering *rendering = context;
    struct bytes name = listed->place.name;
    Fsimage__Inode out = FSIMAGE__INODE__INIT;

    /* The listing fails in the end. */
    if (listed->access == NULL ||
        (listed->inode.type == INODE_DIRECTORY && listed->directory == NULL))
        return 0;
    arena_reset(&rendering->arena);
    struct attributes attributes =
        attributes_export(listed->access, listed->xattrs, &rendering->strings, &rendering->arena);
    out.type = listed->inode.type;
    out.id = listed->inode.id;
    SET(out, name, to_pb(name));
    if (out.type == INODE_FILE)
        out.file = render_file(rendering, listed, attributes);
    else if (out.type == INODE_DIRECTORY)
        out.directory = render_directory(rendering, listed, attributes);
    else
        out.symlink = render_symlink(rendering, listed, attributes);
    if (name.size > 0 && memchr(name.data, ':', name.size) != NULL)
        object(rendering, listed, OBSTACLE_COLON, "");
    if ((listed->access->mode & ~HDFS_MODE_BITS) != 0)
        object(rendering, listed, OBSTACLE_SETUID, "");
    rendering->inode_count++;
    TRY(host_check(&rendering->bench->host, err));
    return fsimage_writer_add(rendering->writer, &out.base, err);
}

static int write_inodes(struct rendering *rendering, struct cairn_error *err)
{
    struct workbench *bench = rendering->bench;
    struct directory root = directory_get(present(store_tip(bench->store)), ROOT_ID);
    struct totals totals = totals_of(&(struct inode){.type = INODE_DIRECTORY}, &root);
    Fsimage__InodesHeader header = FSIMAGE__INODES_HEADER__INIT;

    rendering->job->totals = totals;
    SET(header, last_id, bench->namespace.last_inode_id);
    SET(header, count, totals.files + totals.directories);
    TRY(fsimage_writer_add(rendering->writer, &header.base, err));
    TRY(workbench_list(bench, rendering, write_inode, err));
    fsimage_writer_end_section(rendering->writer, section_names[SECTION_INODES]);
    if (rendering->inode_count != header.count)
        return error_set(err, CAIRN_DAMAGED,
                         "the namespace has %" PRIu64 " inodes, and its root counts %" PRIu64,
                         rendering->inode_count, header.count);
    if (rendering->strings.count > STRING_NUMBER_MASK)
        return error_set(err, CAIRN_LIMIT_EXCEEDED,
                         "HDFS has room for 2^24 names of users, groups and attributes");
    return 0;
}

static int note_shared_block(void *context, unsigned table, struct bytes key, struct bytes value,
                             bool is_repeat, struct cairn_error *err)
{
    struct rendering *rendering = context;
    struct reader reader = reader_of(key);
    uint64_t file_id;

    (void)table;
    (void)err;
    if (!is_repeat)
        return 0;
    memcpy(&file_id, value.data, sizeof file_id);
    char *where = must_format("/.reserved/.inodes/%" PRIu64, file_id);
    obstacles_add(&rendering->job->obstacles, OBSTACLE_SHARED_BLOCK, bytes_of_string(where),
                  "another file has its block %" PRIu64, take_id(&reader));
    free(where);
    return 0;
}

/* Directories */

static int write_gathered_children(struct rendering *rendering, struct cairn_error *err)
{
    Fsimage__Children out = FSIMAGE__CHILDREN__INIT;

    SET(out, directory_id, rendering->directory_id);
    out.ids = rendering->children.items;
    out.n_ids = rendering->children.count;
    rendering->children.count = 0;
    return out.n_ids > 0 ? fsimage_writer_add(rendering->writer, &out.base, err) : 0;
}

/* They come in HDFS's order, which its loader takes on trust. */
static int gather_child(void *context, const struct listed_inode *listed, struct cairn_error *err)
{
    struct rendering *rendering = context;

    if (listed->place.directory_id != rendering->directory_id ||
        rendering->children.count == CHILDREN_IN_RECORD)
        TRY(write_gathered_children(rendering, err));
    rendering->directory_id = listed->place.directory_id;
    if (listed->inode.id != ROOT_ID)
        add_id(&rendering->children, listed->inode.id);
    return 0;
}

static int write_children(struct rendering *rendering, struct cairn_error *err)
{
    TRY(workbench_list(rendering->bench, rendering, gather_child, err));
    TRY(write_gathered_children(rendering, err));
    fsimage_writer_end_section(rendering->writer, section_names[SECTION_CHILDREN]);
    return 0;
}

static int write_snapshottable(struct rendering *rendering, struct cairn_error *err)
{
    Fsimage__SnapshotsHeader out = FSIMAGE__SNAPSHOTS_HEADER__INIT;

    out.allowing_ids = rendering->snapshottable.items;
    out.n_allowing_ids = rendering->snapshottable.count;
    TRY(fsimage_writer_add(rendering->writer, &out.base, err));
    fsimage_writer_end_section(rendering->writer, section_names[SECTION_SNAPSHOTS]);
    return 0;
}

static int write_sections(struct rendering *rendering, struct cairn_error *err)
{
    TRY(sorter_open(&rendering->block_ids, rendering->job->directory, SORTER_RUN_BYTES, err));
    TRY(write_counters(rendering, err));
    TRY(write_inodes(rendering, err));
    TRY(sorter_drain(&rendering->block_ids, rendering, note_shared_block, err));
    if (rendering->job->obstacles.stop_it)
        return 0;
    TRY(write_children(rendering, err));
    TRY(write_snapshottable(rendering, err));
    return strings_write(&rendering->strings, rendering->writer, err);
}

int rendering_run(struct export_job *job, struct workbench *bench, struct fsimage_writer *writer,
                  struct cairn_error *err)
{
    struct rendering rendering = {.job = job, .bench = bench, .writer = writer};

    int rc = write_sections(&rendering, err);
    free(rendering.children.items);
    free(rendering.snapshottable.items);
    arena_free(&rendering.arena);
    sorter_close(&rendering.block_ids);
    strings_free(&rendering.strings);
    return rc;
}
