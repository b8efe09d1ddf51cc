#include "server/namespace/directories.h"

#include "server/namespace/hash.h"
#include "server/namespace/layout.h"
#include "server/namespace/snapshots.h"
#include "server/namespace/tables.h"

#define FIELD_COUNT (sizeof(struct directory) / sizeof(uint64_t))

/* Reading an entry costs about this much less than noting it, and then following the note. */
#define ENTRIES_PER_NOTE 16

struct directory_state {
    struct directory row;
    bool is_changed, is_removed;
};

struct open_directory {
    uint64_t id;
    struct directory_state state;
    uint64_t stored_txid;          /* 0 if the store has no row yet. */
    struct open_directory *parent; /* A guess, good if its id is the row's parent. */
    uint64_t savepoint;            /* The last one that its state is in the journal for. */
    UT_hash_handle hh;
};

struct saved_directory {
    struct open_directory *open;
    struct directory_state state;
    bool was_created;
    struct saved_directory *older;
};

static struct directory load(struct sight sight, uint64_t id, uint64_t *txid)
{
    uint64_t fields[FIELD_COUNT];
    struct directory directory = {0};
    struct key key;
    struct row row;

    if (!sight_get(sight, TABLE_DIRECTORIES, id_key(&key, id), &row)) {
        view_report_damage(sight.view, "a directory's totals are missing");
        return directory;
    }
    struct reader reader = reader_of(row.value);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = take_varint(&reader);
    memcpy(&directory, fields, sizeof directory);
    *txid = row.txid;
    return directory;
}

struct directory directory_get(struct sight sight, uint64_t id)
{
    uint64_t txid;

    return load(sight, id, &txid);
}

struct totals totals_of(const struct inode *inode, const struct directory *directory)
{
    if (inode->type != INODE_DIRECTORY)
        return (struct totals){.files = 1,
                               .bytes = inode->length,
                               .overhead = inode_has_blocks(inode) ? layout_overhead(inode) : 0,
                               .block_files = inode_has_blocks(inode)};
    struct totals totals = directory->below;
    totals.directories++;
    totals.snapshots += directory->snapshots;
    totals.snapshottable += directory->allows_snapshots;
    return totals;
}

static void shift_totals(struct totals *totals, struct totals added, struct totals removed)
{
    totals->files += added.files - removed.files;
    totals->directories += added.directories - removed.directories;
    totals->bytes += added.bytes - removed.bytes;
    totals->snapshots += added.snapshots - removed.snapshots;
    totals->overhead += added.overhead - removed.overhead;
    totals->snapshottable += added.snapshottable - removed.snapshottable;
    totals->block_files += added.block_files - removed.block_files;
}

void totals_add(struct totals *totals, struct totals added)
{
    shift_totals(totals, added, (struct totals){0});
}

struct effect effect_of_update(const struct inode *before, const struct inode *after)
{
    static const struct directory empty;

    return (struct effect){.added = totals_of(after, &empty), .removed = totals_of(before, &empty)};
}

static struct open_directory *add_open(struct directories *directories, uint64_t id)
{
    struct open_directory *open = ARENA_NEW(&directories->arena, struct open_directory);

    *open = (struct open_directory){.id = id};
    HASH_ADD(hh, directories->by_id, id, sizeof id, open);
    directories->count++;
    return open;
}

static struct open_directory *open_directory(struct directories *directories, uint64_t id)
{
    struct open_directory *open;

    HASH_FIND(hh, directories->by_id, &id, sizeof id, open);
    if (open == NULL) {
        open = add_open(directories, id);
        open->state.row = load(present(store_tip(directories->store)), id, &open->stored_txid);
    }
    return open;
}

static struct open_directory *parent_of(struct directories *directories,
                                        struct open_directory *open)
{
    uint64_t parent_id = open->state.row.parent_id;

    if (parent_id == NO_DIRECTORY)
        return NULL;
    if (open->parent == NULL || open->parent->id != parent_id)
        open->parent = open_directory(directories, parent_id);
    return open->parent;
}

/* parent_of, on the way to the root. Each level is an open directory, so a climb of more levels
 * than there are of those is going round in a circle. */
static struct open_directory *climb(struct directories *directories, struct open_directory *open,
                                    size_t *levels)
{
    if (++*levels <= directories->count)
        return parent_of(directories, open);
    view_report_damage(store_tip(directories->store), "a directory is its own ancestor");
    return NULL;
}

static struct directory *change(struct directories *directories, struct open_directory *open,
                                bool is_created)
{
    if (directories->savepoint != 0 && open->savepoint != directories->savepoint) {
        struct saved_directory *saved = ARENA_NEW(&directories->arena, struct saved_directory);
        *saved = (struct saved_directory){open, open->state, is_created, directories->journal};
        directories->journal = saved;
        open->savepoint = directories->savepoint;
    }
    open->state.is_changed = true;
    return &open->state.row;
}

const struct directory *directories_peek(struct directories *directories, uint64_t id)
{
    return &open_directory(directories, id)->state.row;
}

struct directory *directories_change(struct directories *directories, uint64_t id)
{
    return change(directories, open_directory(directories, id), false);
}

struct directory *directories_create(struct directories *directories, uint64_t id)
{
    return change(directories, add_open(directories, id), true);
}

struct totals directories_weigh(struct directories *directories, const struct inode *inode)
{
    return totals_of(
        inode, inode->type == INODE_DIRECTORY ? directories_peek(directories, inode->id) : NULL);
}

static uint64_t cover_of(struct directories *directories, struct open_directory *open)
{
    uint64_t cover_txid = 0;

    for (size_t levels = 0; open != NULL; open = climb(directories, open, &levels))
        cover_txid = MAX(cover_txid, open->state.row.covered_txid);
    return cover_txid;
}

void directories_move(struct directories *directories, uint64_t id, uint64_t parent_id)
{
    struct open_directory *open = open_directory(directories, id);
    uint64_t cover_txid = cover_of(directories, open);
    struct directory *directory = change(directories, open, false);

    directory->covered_txid = cover_txid;
    directory->parent_id = parent_id;
}

void directories_remove(struct directories *directories, uint64_t id)
{
    directories_move(directories, id, NO_DIRECTORY);
    open_directory(directories, id)->state.is_removed = true;
}

void directories_account(struct directories *directories, uint64_t id, struct effect effect)
{
    uint64_t txid = store_txid(directories->store);
    size_t levels = 0;

    for (struct open_directory *open = id == NO_DIRECTORY ? NULL : open_directory(directories, id);
         open != NULL; open = climb(directories, open, &levels)) {
        struct directory *directory = change(directories, open, false);
        shift_totals(&directory->below, effect.added, effect.removed);
        if (!effect.is_unseen)
            directory->changed_txid = txid;
        if (effect.guards)
            directory->guarded_txid = txid;
    }
}

static bool would_exceed(uint64_t used, uint64_t added, uint64_t removed, uint64_t limit)
{
    return added > removed && (used > limit || added - removed > limit - used);
}

uint64_t directories_find_excess(struct directories *directories, uint64_t id, uint64_t stop_id,
                                 struct effect effect, bool *is_of_bytes)
{
    size_t levels = 0;

    for (struct open_directory *open = open_directory(directories, id);
         open != NULL && open->id != stop_id; open = climb(directories, open, &levels)) {
        const struct directory *directory = &open->state.row;
        const struct totals *below = &directory->below;

        /* Less 1, a quota of "none" is the largest number. */
        *is_of_bytes = false;
        if (would_exceed(1 + below->files + below->directories,
                         effect.added.files + effect.added.directories,
                         effect.removed.files + effect.removed.directories,
                         directory->max_names - 1))
            return open->id;
        *is_of_bytes = true;
        if (would_exceed(totals_space(*below), totals_space(effect.added),
                         totals_space(effect.removed),
                         MIN(directory->max_bytes - 1, (uint64_t)INT64_MAX)))
            return open->id;
    }
    return NO_DIRECTORY;
}

/* No snapshot can see into a directory that was made after it. */
static struct pen pen_of(struct directories *directories, struct open_directory *open)
{
    struct pen pen = {.store = directories->store};
    if (open == NULL)
        return pen;
    uint64_t cover_txid = cover_of(directories, open);

    pen.since_txid = open->state.row.created_txid;
    if (cover_txid < pen.since_txid)
        return pen;
    if (cover_txid != directories->known_cover_txid) {
        directories->known_cover_txid = cover_txid;
        directories->known_holder_txid = snapshots_newest(store_tip(pen.store), cover_txid);
    }
    if (directories->known_holder_txid >= pen.since_txid)
        pen.holder_txid = directories->known_holder_txid;
    return pen;
}

struct pen directories_pen(struct directories *directories, uint64_t id)
{
    return pen_of(directories, id == NO_DIRECTORY ? NULL : open_directory(directories, id));
}

void directories_note_arrival(struct directories *directories, struct pen pen, struct place place)
{
    struct key key;

    if (pen.holder_txid == 0)
        return;
    struct directory *directory = directories_change(directories, place.directory_id);
    if (directory->crowded_txid >= pen.holder_txid)
        return;
    if (directory->noted_txid != pen.holder_txid)
        directory->notes = 0;
    directory->noted_txid = pen.holder_txid;
    if (++directory->notes * ENTRIES_PER_NOTE > directory->children)
        directory->crowded_txid = pen.holder_txid;
    else
        pen_note(pen, entry_key(&key, place.directory_id, place.name));
}

void directories_save(struct directories *directories)
{
    directories->savepoint = ++directories->last_savepoint;
}

void directories_keep(struct directories *directories)
{
    directories->savepoint = 0;
    directories->journal = NULL;
}

void directories_roll_back(struct directories *directories)
{
    for (struct saved_directory *saved = directories->journal; saved != NULL;
         saved = saved->older) {
        saved->open->state = saved->state;
        if (saved->was_created) {
            CHECK(directories->by_id != NULL);
            HASH_DELETE(hh, directories->by_id, saved->open);
            saved->open->id = NO_DIRECTORY; /* So that no guess at a parent takes it. */
        }
    }
    directories_keep(directories);
}

/* Its first change since a snapshot leaves a note in its parent, for a diff to follow down. */
static void note_in_parent(struct directories *directories, struct open_directory *open)
{
    struct pen pen = pen_of(directories, parent_of(directories, open));
    struct place place;
    struct key key;

    if (open->stored_txid <= pen.holder_txid &&
        inode_get_place(present(store_tip(pen.store)), open->id, &place))
        pen_note(pen, entry_key(&key, place.directory_id, place.name));
}

struct directory_value {
    uint8_t data[FIELD_COUNT * VARINT_MAX_SIZE];
};

static struct bytes encode(struct directory_value *space, const struct directory *directory)
{
    uint64_t fields[FIELD_COUNT];
    uint8_t *end = space->data;

    memcpy(fields, directory, sizeof fields);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        end = put_varint(end, fields[i]);
    return bytes_of(space->data, (size_t)(end - space->data));
}

void directory_add(struct pen pen, uint64_t id, const struct directory *directory)
{
    struct directory_value value;
    struct key key;

    pen_insert(pen, TABLE_DIRECTORIES, id_key(&key, id), encode(&value, directory));
}

static void write_directory(struct directories *directories, struct open_directory *open)
{
    struct directory_value value;
    struct key space;
    struct bytes key = id_key(&space, open->id);

    if (open->state.is_removed) {
        pen_delete(pen_of(directories, open), TABLE_DIRECTORIES, key);
        return;
    }
    struct bytes encoded = encode(&value, &open->state.row);
    if (open->stored_txid == 0) {
        store_put(directories->store, TABLE_DIRECTORIES, key, encoded);
        return;
    }
    pen_put(pen_of(directories, open), TABLE_DIRECTORIES, key, encoded);
    note_in_parent(directories, open);
}

void directories_write(struct directories *directories)
{
    CHECK(directories->savepoint == 0);
    for (struct open_directory *open = directories->by_id; open != NULL; open = open->hh.next)
        if (open->state.is_changed)
            write_directory(directories, open);
    directories_forget(directories);
}

void directories_forget(struct directories *directories)
{
    HASH_CLEAR(hh, directories->by_id);
    arena_reset(&directories->arena);
    directories->count = 0;
    directories->known_cover_txid = directories->known_holder_txid = 0;
}

void directories_free(struct directories *directories)
{
    directories_forget(directories);
    arena_free(&directories->arena);
}
