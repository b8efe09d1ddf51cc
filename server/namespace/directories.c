#include "server/namespace/directories.h"

#include "server/namespace/hash.h"
#include "server/namespace/tables.h"

struct open_directory {
    uint64_t id;
    struct directory row;
    struct open_directory *parent; /* A guess, good if its id is the row's parent. */
    bool is_stored, is_changed, is_removed;
    UT_hash_handle hh;
};

struct directory directory_get(struct view view, uint64_t id)
{
    struct directory directory = {0};
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_DIRECTORIES, id_key(&key, id), &row)) {
        view_report_damage(view, "a directory's totals are missing");
        return directory;
    }
    struct reader reader = reader_of(row.value);
    directory.parent_id = take_varint(&reader);
    directory.mtime_ms = take_varint(&reader);
    directory.children = take_varint(&reader);
    directory.below.files = take_varint(&reader);
    directory.below.directories = take_varint(&reader);
    directory.below.bytes = take_varint(&reader);
    return directory;
}

static void write_directory(struct store *store, const struct open_directory *open)
{
    const struct directory *directory = &open->row;
    uint8_t value[6 * VARINT_MAX_SIZE];
    struct key space;
    struct bytes key = id_key(&space, open->id);

    if (open->is_removed) {
        store_delete(store, TABLE_DIRECTORIES, key);
        return;
    }
    uint8_t *end = put_varint(value, directory->parent_id);
    end = put_varint(end, directory->mtime_ms);
    end = put_varint(end, directory->children);
    end = put_varint(end, directory->below.files);
    end = put_varint(end, directory->below.directories);
    end = put_varint(end, directory->below.bytes);
    (open->is_stored ? store_put : store_insert)(store, TABLE_DIRECTORIES, key,
                                                 bytes_of(value, (size_t)(end - value)));
}

struct totals totals_of(const struct inode *inode, const struct directory *directory)
{
    if (inode->type != INODE_DIRECTORY)
        return (struct totals){.files = 1, .bytes = inode->length};
    struct totals totals = directory->below;
    totals.directories++;
    return totals;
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
        open->row = directory_get(store_tip(directories->store), id);
        open->is_stored = true;
    }
    return open;
}

const struct directory *directories_peek(struct directories *directories, uint64_t id)
{
    return &open_directory(directories, id)->row;
}

struct directory *directories_change(struct directories *directories, uint64_t id)
{
    struct open_directory *open = open_directory(directories, id);

    open->is_changed = true;
    return &open->row;
}

struct directory *directories_create(struct directories *directories, uint64_t id)
{
    struct open_directory *open = add_open(directories, id);

    open->is_changed = true;
    return &open->row;
}

void directories_remove(struct directories *directories, uint64_t id)
{
    struct open_directory *open = open_directory(directories, id);

    open->is_changed = open->is_removed = true;
}

static struct open_directory *parent_of(struct directories *directories,
                                        struct open_directory *open)
{
    if (open->row.parent_id == NO_DIRECTORY)
        return NULL;
    if (open->parent == NULL || open->parent->id != open->row.parent_id)
        open->parent = open_directory(directories, open->row.parent_id);
    return open->parent;
}

void directories_account(struct directories *directories, uint64_t id, struct totals added,
                         struct totals removed)
{
    for (struct open_directory *open = open_directory(directories, id); open != NULL;
         open = parent_of(directories, open)) {
        open->row.below.files += added.files - removed.files;
        open->row.below.directories += added.directories - removed.directories;
        open->row.below.bytes += added.bytes - removed.bytes;
        open->is_changed = true;
    }
}

void directories_write(struct directories *directories)
{
    for (const struct open_directory *open = directories->by_id; open != NULL; open = open->hh.next)
        if (open->is_changed)
            write_directory(directories->store, open);
    directories_forget(directories);
}

void directories_forget(struct directories *directories)
{
    HASH_CLEAR(hh, directories->by_id);
    arena_reset(&directories->arena);
    directories->count = 0;
}

void directories_free(struct directories *directories)
{
    directories_forget(directories);
    arena_free(&directories->arena);
}
