#include "server/import/lineage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/import/section.h"
#include "server/operations/path.h"

#define HAS_COME ((uint32_t)1 << 31) /* Added to the parent of an inode. */

enum reach {
    REACH_UNKNOWN,
    REACH_SOUGHT, /* The climb that is under way has passed it. */
    REACH_NONE,
    REACH_ROOT,
};

/* The longest path from a directory down, by each measure. */
struct height {
    uint32_t bytes, levels;
};

struct folder {
    uint64_t id;
    struct totals below;
    struct settings settings;
    struct height height;
    uint32_t children;
    uint32_t unfinished; /* Among its children and its own inode. */
    uint8_t name_size;
    uint8_t reach;
};

static struct folder *parent_of(const struct lineage *lineage, uint64_t id)
{
    const uint32_t *index = id_map_find(&lineage->parents, id);

    return index != NULL ? &lineage->folders[*index & ~HAS_COME] : NULL;
}

/* Reading */

enum pass {
    PASS_MEASURE,
    PASS_COUNT,
    PASS_PUT,
    PASS_END,
};

struct reading {
    struct lineage *lineage;
    enum pass pass;
    uint64_t *references;
    size_t reference_count, reference_capacity;
    uint64_t child_count, last_id;
};

static int read_references(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;

    for (const Fsimage__Reference *reference;;) {
        TRY(section_next(section, &fsimage__reference__descriptor, &reference, err));
        if (reference == NULL)
            return 0;
        reading->references = must_grow(reading->references, reading->reference_count,
                                        &reading->reference_capacity, sizeof(uint64_t));
        reading->references[reading->reference_count++] = reference->id;
    }
}

static void note_id(struct reading *reading, struct id_map *map, uint64_t id, size_t folder)
{
    if (reading->pass == PASS_MEASURE)
        reading->last_id = MAX(reading->last_id, id);
    else if (reading->pass == PASS_COUNT)
        id_map_count(map, id);
    else
        id_map_put(map, id, (uint32_t)folder);
}

static bool note_children(struct reading *reading, const Fsimage__Children *children, size_t index)
{
    struct lineage *lineage = reading->lineage;
    size_t count = children->n_ids + children->n_references;

    for (size_t i = 0; i < children->n_references; i++)
        if (children->references[i] >= reading->reference_count)
            return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = i < children->n_ids
                          ? children->ids[i]
                          : reading->references[children->references[i - children->n_ids]];
        if (id <= ROOT_ID || id > FSIMAGE_MAX_INODE_ID)
            return false;
        note_id(reading, &lineage->parents, id, index);
    }
    reading->child_count += count;
    if (reading->pass == PASS_PUT) {
        struct folder *folder = &lineage->folders[index];
        folder->id = children->directory_id;
        folder->children += (uint32_t)count;
        folder->unfinished = folder->children + 1;
    }
    return true;
}

/* A large directory may go on in the next record. */
static int read_children(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;
    struct lineage *lineage = reading->lineage;
    uint64_t id = NO_DIRECTORY;

    lineage->folder_count = reading->child_count = 0;
    for (const Fsimage__Children *children;; id = children->directory_id) {
        TRY(section_next(section, &fsimage__children__descriptor, &children, err));
        if (children == NULL)
            return 0;
        if (children->directory_id < ROOT_ID || children->directory_id > FSIMAGE_MAX_INODE_ID)
            return section_damaged(section, "has a directory whose id is impossible", err);
        if (children->directory_id != id)
            note_id(reading, &lineage->folders_by_id, children->directory_id,
                    lineage->folder_count++);
        if (!note_children(reading, children, lineage->folder_count - 1))
            return section_damaged(section, "has an entry whose id is impossible", err);
        if (reading->child_count >= ID_MAP_MAX_COUNT || lineage->folder_count > LINEAGE_MAX_FOLDERS)
            return error_set(err, CAIRN_LIMIT_EXCEEDED,
                             "%s has 2^32 inodes or 2^31 directories, which is the limit",
                             lineage->image->file.path);
    }
}

static int read_passes(struct reading *reading, struct cairn_error *err)
{
    struct lineage *lineage = reading->lineage;

    TRY(section_read(lineage->image, SECTION_REFERENCES, reading, read_references, err));
    for (; reading->pass < PASS_END; reading->pass++) {
        TRY(section_read(lineage->image, SECTION_CHILDREN, reading, read_children, err));
        if (reading->pass == PASS_MEASURE) {
            id_map_init(&lineage->parents, reading->child_count, reading->last_id);
            id_map_init(&lineage->folders_by_id, lineage->folder_count, reading->last_id);
            lineage->folders =
                must_calloc_large(lineage->folder_count + 1, sizeof *lineage->folders);
        } else if (reading->pass == PASS_COUNT) {
            id_map_end_counting(&lineage->parents);
            id_map_end_counting(&lineage->folders_by_id);
        }
    }
    return 0;
}

/* Climbs to a folder that is settled, and then again to settle those on the way. */
static void settle_reach(const struct lineage *lineage, struct folder *start)
{
    struct folder *top = start;

    for (; top != NULL && top->reach == REACH_UNKNOWN; top = parent_of(lineage, top->id)) {
        top->reach = top->id == ROOT_ID ? REACH_ROOT : REACH_SOUGHT;
        if (top->id == ROOT_ID)
            break;
    }
    enum reach reach = top != NULL && top->reach == REACH_ROOT ? REACH_ROOT : REACH_NONE;
    for (; start != NULL && start->reach == REACH_SOUGHT; start = parent_of(lineage, start->id))
        start->reach = (uint8_t)reach;
}

int lineage_read(struct lineage *lineage, struct cairn_error *err)
{
    struct reading reading = {.lineage = lineage};

    int rc = read_passes(&reading, err);
    free(reading.references);
    for (size_t i = 0; rc == 0 && i < lineage->folder_count; i++)
        settle_reach(lineage, &lineage->folders[i]);
    return rc;
}

void lineage_free(struct lineage *lineage)
{
    id_map_free(&lineage->parents);
    id_map_free(&lineage->folders_by_id);
    free(lineage->folders);
    lineage->folders = NULL;
}

bool lineage_find(const struct lineage *lineage, uint64_t id, uint64_t *directory_id)
{
    const struct folder *parent = parent_of(lineage, id);

    *directory_id = parent != NULL ? parent->id : NO_DIRECTORY;
    return parent != NULL ? parent->reach == REACH_ROOT : id == ROOT_ID;
}

/* Counting */

/* Returns whether that has finished the folder. */
static bool add_child(struct folder *folder, struct totals weight, struct height height,
                      size_t name_size)
{
    totals_add(&folder->below, weight);
    folder->height.bytes = MAX(folder->height.bytes, height.bytes + 1 + (uint32_t)name_size);
    folder->height.levels = MAX(folder->height.levels, height.levels + 1);
    return --folder->unfinished == 0;
}

static void check_height(const struct lineage *lineage, struct folder *folder)
{
    if (folder->height.bytes <= PATH_MAX_SIZE && folder->height.levels <= PATH_MAX_DEPTH)
        return;
    obstacles_add_inode(lineage->obstacles, OBSTACLE_NAME, folder->id,
                        "a path below it has over %zu bytes or %d levels", PATH_MAX_SIZE,
                        PATH_MAX_DEPTH);
    folder->height = (struct height){0};
}

/* Writes its row, and those of the folders above that were waiting only for it. */
static void finish_folder(struct lineage *lineage, struct folder *folder)
{
    for (struct folder *parent;; folder = parent) {
        parent = parent_of(lineage, folder->id);
        struct directory row = {.parent_id = parent != NULL ? parent->id : NO_DIRECTORY,
                                .mtime_ms = folder->settings.mtime_ms,
                                .children = folder->children,
                                .below = folder->below,
                                .created_txid = lineage->txid,
                                .changed_txid = lineage->txid,
                                .guarded_txid = lineage->txid,
                                .max_names = folder->settings.max_names,
                                .max_bytes = folder->settings.max_bytes,
                                .allows_snapshots = folder->settings.allows_snapshots};
        struct totals weight = totals_of(&(struct inode){.type = INODE_DIRECTORY}, &row);

        directory_add(lineage->pen, folder->id, &row);
        check_height(lineage, folder);
        if (parent == NULL)
            lineage->totals = weight;
        if (parent == NULL || !add_child(parent, weight, folder->height, folder->name_size))
            return;
    }
}

static bool is_new(struct lineage *lineage, uint64_t id)
{
    uint32_t *parent = id_map_find(&lineage->parents, id);
    bool has_come = parent != NULL ? (*parent & HAS_COME) != 0 : lineage->has_root;

    if (parent != NULL)
        *parent |= HAS_COME;
    else
        lineage->has_root = true;
    return !has_come;
}

int lineage_add(struct lineage *lineage, const struct inode *inode, size_t name_size,
                const struct settings *settings, struct cairn_error *err)
{
    if (!is_new(lineage, inode->id))
        return fsimage_damaged(lineage->image, err, "it has two inodes %" PRIu64, inode->id);
    if (inode->type != INODE_DIRECTORY) {
        struct folder *parent = parent_of(lineage, inode->id);
        CHECK(parent != NULL);
        if (add_child(parent, totals_of(inode, NULL), (struct height){0}, name_size))
            finish_folder(lineage, parent);
        return 0;
    }
    const uint32_t *index = id_map_find(&lineage->folders_by_id, inode->id);
    struct folder empty = {.id = inode->id, .unfinished = 1};
    struct folder *folder = index != NULL ? &lineage->folders[*index] : &empty;

    folder->settings = *settings;
    folder->name_size = (uint8_t)name_size;
    if (--folder->unfinished == 0)
        finish_folder(lineage, folder);
    return 0;
}

int lineage_finish(const struct lineage *lineage, struct cairn_error *err)
{
    if (!lineage->has_root)
        return fsimage_damaged(lineage->image, err, "it has no root");
    for (size_t i = lineage->folder_count; i-- > 0;) {
        const struct folder *folder = &lineage->folders[i];
        if (folder->reach == REACH_ROOT && folder->unfinished > 0)
            return fsimage_damaged(lineage->image, err,
                                   "an inode at or below the directory %" PRIu64
                                   " is missing, is listed twice, or is of the wrong type",
                                   folder->id);
    }
    return 0;
}
