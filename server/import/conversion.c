#include "server/import/conversion.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/import/attributes.h"
#include "server/import/features.h"
#include "server/import/lineage.h"
#include "server/import/whereabouts.h"
#include "server/namespace/layout.h"
#include "server/namespace/tables.h"
#include "server/operations/path.h"

#define INODES_IN_STEP 4096

/* Of a block's id and stamp. It leaves room for the new cluster's. */
#define MAX_BLOCK_COUNTER ((uint64_t)1 << 55)

struct work {
    struct conversion *conversion;
    const struct fsimage *image;
    struct obstacles *obstacles;
    struct pen pen;
    struct strings strings;
    struct attribute_reader attributes;
    struct snapshottable snapshottable;
    struct lineage lineage;
    uint64_t space; /* Of all replicas so far. */
};

/* One inode on its way. */
struct arrival {
    struct inode inode;
    struct attributes attributes;
    struct settings settings;
    size_t unknown_fields;
    uint8_t layout[LAYOUT_MAX_SIZE];
};

static int read_counters(void *context, struct section *section, struct cairn_error *err)
{
    struct work *work = context;
    struct conversion *conversion = work->conversion;
    const Fsimage__Counters *counters;

    TRY(section_expect(section, &fsimage__counters__descriptor, &counters, err));
    if (counters->last_block_id > MAX_BLOCK_COUNTER || counters->last_stamp > MAX_BLOCK_COUNTER)
        return section_damaged(section, "has a block id or a stamp of over 2^55", err);
    conversion->namespace_id = counters->namespace_id;
    conversion->txid = counters->txid;
    conversion->counters.last_id = counters->last_block_id;
    conversion->counters.last_stamp = counters->last_stamp;
    if (counters->has_rolling_upgrade_ms)
        obstacles_add(work->obstacles, OBSTACLE_UPGRADE, bytes_of_string(work->image->file.path),
                      "it was saved during a rolling upgrade");
    return section_expect_end(section, err);
}

/* Files */

/* NULL if Cairn can manage them. */
static const char *find_flaw_in_blocks(const struct work *work, const Fsimage__File *file)
{
    if (file->replication < 1 || file->replication > MAX_REPLICATION)
        return "its replication is not from 1 to 512";
    if (file->block_size == 0 || file->block_size > MAX_BLOCK_SIZE)
        return "its block size is 0, or over 1 TiB";
    for (size_t i = 0; i < file->n_blocks; i++) {
        const Fsimage__Block *block = file->blocks[i];
        if (block->id == 0 || block->id > work->conversion->counters.last_id)
            return "a block has a random id, as those of Hadoop 1 had";
        if (block->length > MAX_BLOCK_SIZE || block->stamp > MAX_BLOCK_COUNTER)
            return "a block has over 1 TiB, or a stamp of over 2^55";
    }
    return NULL;
}

/* Moves the tail, which is full, to a page. */
static void turn_page(struct work *work, uint64_t file_id, struct layout *layout)
{
    struct block_page page = {
        .holds = 1, .label = {file_id, layout->replication}, .run = layout->tail};
    uint64_t id = ++work->conversion->counters.last_page_id;
    uint8_t value[PAGE_VALUE_MAX_SIZE];
    struct key key;

    pen_insert(work->pen, TABLE_BLOCK_PAGES, id_key(&key, id), block_page_encode(value, &page));
    layout->tail.previous_page_id = id;
    layout->tail.count = 0;
}

static void add_block(struct work *work, const Fsimage__Block *given, struct inode *inode,
                      struct layout *layout)
{
    struct block_counters *counters = &work->conversion->counters;
    struct block block = {.id = given->id,
                          .stamp = given->stamp,
                          .length = given->length,
                          .state = BLOCK_COMPLETE,
                          .file_id = inode->id,
                          .replication = layout->replication,
                          .holds = 1};
    uint8_t value[BLOCK_VALUE_MAX_SIZE];
    struct key key;

    pen_insert(work->pen, TABLE_BLOCKS, id_key(&key, block.id), block_encode(value, &block));
    counters->blocks++;
    counters->last_stamp = MAX(counters->last_stamp, block.stamp);
    if (layout->tail.count == PAGE_BLOCKS)
        turn_page(work, inode->id, layout);
    layout->tail.extents[layout->tail.count++] = (struct extent){block.id, block.length};
    layout->block_count++;
    inode->length += block.length;
}

static int add_blocks(struct work *work, const Fsimage__File *file, struct arrival *arrival,
                      struct cairn_error *err)
{
    struct layout layout;

    layout_of(NULL, &layout);
    layout.replication = file->replication;
    layout.block_size = file->block_size;
    for (size_t i = 0; i < file->n_blocks; i++) {
        work->space += file->blocks[i]->length * file->replication;
        if (work->space > INT64_MAX)
            return fsimage_damaged(work->image, err, "its replicas add up to over 2^63 bytes");
        add_block(work, file->blocks[i], &arrival->inode, &layout);
    }
    arrival->inode.layout = layout_encode(arrival->layout, &layout);
    return 0;
}

static int convert_file(struct work *work, const Fsimage__File *file, struct arrival *arrival,
                        struct cairn_error *err)
{
    uint64_t id = arrival->inode.id;

    arrival->inode.mtime_ms = file->mtime_ms;
    arrival->inode.atime_ms = file->atime_ms;
    arrival->attributes = (struct attributes){file->permission, file->acl, file->xattrs};
    arrival->unknown_fields += file->base.n_unknown_fields;
    if (file->writer != NULL)
        obstacles_add_inode(work->obstacles, OBSTACLE_OPEN_FILE, id, "by %s at %s",
                            QUOTED(from_pb(file->writer->holder)),
                            QUOTED(from_pb(file->writer->host)));
    if (file->storage_policy != 0)
        obstacles_add_inode(work->obstacles, OBSTACLE_STORAGE_POLICY, id, "%s", "");
    if (file->is_striped != 0 || file->has_coding_policy) {
        obstacles_add_inode(work->obstacles, OBSTACLE_STRIPED_FILE, id, "%s", "");
        return 0;
    }
    const char *flaw = find_flaw_in_blocks(work, file);
    if (flaw == NULL)
        return add_blocks(work, file, arrival, err);
    obstacles_add_inode(work->obstacles, OBSTACLE_BLOCKS, id, "%s", flaw);
    return 0;
}

/* Directories and symlinks */

/* The root's is 2^63 - 1 for none. */
static uint64_t quota_of(uint64_t given)
{
    return given < INT64_MAX ? given + 1 : 0;
}

static void convert_directory(struct work *work, const Fsimage__Directory *directory,
                              struct arrival *arrival)
{
    uint64_t id = arrival->inode.id;

    arrival->settings =
        (struct settings){.mtime_ms = directory->mtime_ms,
                          .max_names = quota_of(directory->max_names),
                          .max_bytes = quota_of(directory->max_space),
                          .allows_snapshots = snapshottable_has(&work->snapshottable, id)};
    arrival->attributes =
        (struct attributes){directory->permission, directory->acl, directory->xattrs};
    arrival->unknown_fields += directory->base.n_unknown_fields;
    if (directory->type_quotas.len > 0)
        obstacles_add_inode(work->obstacles, OBSTACLE_TYPE_QUOTA, id, "%s", "");
}

static void convert_symlink(struct work *work, const Fsimage__Symlink *symlink,
                            struct arrival *arrival)
{
    struct bytes target = from_pb(symlink->target);

    arrival->inode.mtime_ms = symlink->mtime_ms;
    arrival->inode.atime_ms = symlink->atime_ms;
    arrival->attributes = (struct attributes){.permission = symlink->permission};
    arrival->unknown_fields += symlink->base.n_unknown_fields;
    if (target.size > 0 && target.size <= DATA_MAX_SIZE && text_is_valid(target))
        arrival->inode.data = target;
    else
        obstacles_add_inode(work->obstacles, OBSTACLE_NAME, arrival->inode.id,
                            "its target is empty, is not UTF-8, or has over 4,096 bytes");
}

/* Any inode */

static bool is_whole(const struct work *work, const Fsimage__Inode *given)
{
    bool has_body = (given->type == INODE_FILE && given->file != NULL) ||
                    (given->type == INODE_DIRECTORY && given->directory != NULL) ||
                    (given->type == INODE_SYMLINK && given->symlink != NULL);

    if (given->id == ROOT_ID)
        return has_body && given->type == INODE_DIRECTORY && given->name.len == 0;
    return has_body && given->id > ROOT_ID && given->id <= work->conversion->last_inode_id;
}

/* Reports it, if not. */
static bool can_name(struct work *work, uint64_t id, struct place place)
{
    struct cairn_error flaw;

    if (id == ROOT_ID)
        return true;
    if (place.directory_id == ROOT_ID && bytes_equal(place.name, bytes_of_string(".reserved")))
        (void)error_set(&flaw, CAIRN_INVALID_PATH, "it is reserved");
    else if (name_check_new(place.name, &flaw) == 0)
        return true;
    obstacles_add_inode(work->obstacles, OBSTACLE_NAME, id, "%s", flaw.message);
    return false;
}

static int convert_inode(struct work *work, const Fsimage__Inode *given, struct cairn_error *err)
{
    struct place place = {.name = from_pb(given->name)};
    struct arrival arrival;

    if (!is_whole(work, given))
        return fsimage_damaged(work->image, err, "its inode %" PRIu64 " is malformed", given->id);
    if (!lineage_find(&work->lineage, given->id, &place.directory_id)) {
        /* With snapshots these are to be expected, and go when those do. */
        if (work->obstacles->kinds[OBSTACLE_SNAPSHOT].total == 0)
            obstacles_add_inode(work->obstacles, OBSTACLE_ORPHAN, given->id, "named %s",
                                QUOTED(place.name));
        return 0;
    }
    arrival.inode = (struct inode){.id = given->id, .type = (enum inode_type)given->type};
    arrival.unknown_fields = given->base.n_unknown_fields;
    if (given->type == INODE_FILE)
        TRY(convert_file(work, given->file, &arrival, err));
    else if (given->type == INODE_DIRECTORY)
        convert_directory(work, given->directory, &arrival);
    else
        convert_symlink(work, given->symlink, &arrival);
    if (arrival.unknown_fields > 0)
        obstacles_add_inode(work->obstacles, OBSTACLE_UNKNOWN_FIELD, given->id, "%s", "");
    TRY(attributes_import(&work->attributes, &arrival.attributes, IMPORTED_TXID, &arrival.inode,
                          err));
    if (can_name(work, given->id, place))
        inode_add(work->pen, place, &arrival.inode);
    return lineage_add(&work->lineage, &arrival.inode, MIN(place.name.size, NAME_MAX_SIZE),
                       &arrival.settings, err);
}

static int read_inodes(void *context, struct section *section, struct cairn_error *err)
{
    struct work *work = context;
    struct conversion *conversion = work->conversion;
    const Fsimage__InodesHeader *header;
    const Fsimage__Inode *inode;

    TRY(section_expect(section, &fsimage__inodes_header__descriptor, &header, err));
    if (header->last_id < ROOT_ID || header->last_id > FSIMAGE_MAX_INODE_ID)
        return section_damaged(section, "has a last id that is impossible, or over 2^48", err);
    conversion->last_inode_id = header->last_id;
    for (uint64_t done = 0, total = header->count; done < total; done++) {
        if (done % INODES_IN_STEP == 0)
            TRY(conversion->step(conversion, done, total, err));
        TRY(section_expect(section, &fsimage__inode__descriptor, &inode, err));
        TRY(convert_inode(work, inode, err));
    }
    return section_expect_end(section, err);
}

static int read_all(struct work *work, struct cairn_error *err)
{
    const struct fsimage *image = work->image;

    TRY(section_read(image, SECTION_COUNTERS, work, read_counters, err));
    TRY(section_read(image, SECTION_STRINGS, &work->strings, strings_read, err));
    TRY(features_read(image, work->obstacles, &work->snapshottable, err));
    TRY(lineage_read(&work->lineage, err));
    TRY(section_read(image, SECTION_INODES, work, read_inodes, err));
    TRY(lineage_finish(&work->lineage, err));
    work->conversion->totals = work->lineage.totals;
    return whereabouts_find(&work->lineage, err);
}

int conversion_run(struct conversion *conversion, const struct fsimage *image,
                   struct cairn_error *err)
{
    struct obstacles *obstacles = conversion->obstacles;
    struct pen pen = {.sink = conversion->sink};
    struct work work = {
        .conversion = conversion,
        .image = image,
        .obstacles = obstacles,
        .pen = pen,
        .attributes = {.image = image,
                       .strings = &work.strings,
                       .pen = pen,
                       .obstacles = obstacles},
        .lineage = {.image = image, .pen = pen, .txid = IMPORTED_TXID, .obstacles = obstacles},
    };

    int rc = read_all(&work, err);
    lineage_free(&work.lineage);
    free(work.snapshottable.ids);
    attribute_reader_free(&work.attributes);
    strings_free(&work.strings);
    return rc;
}
