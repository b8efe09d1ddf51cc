#include "server/backup/image_listing.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/namespace/tables.h"
#include "server/store/loader.h"

/* Beyond any real path: links that lead this far lead round in a circle. */
#define MAX_PATH_BYTES (16 * MIB)

#define NEEDED_TABLES                                                                         \
    (1U << TABLE_ENTRIES | 1U << TABLE_LINKS | 1U << TABLE_DIRECTORIES | 1U << TABLE_ACCESS | \
     1U << TABLE_XATTRS)

struct listing {
    struct workbench *bench;
    struct cairn_error damage; /* The first. */
    void *context;
    listed_inode_fn *visit;

    uint64_t directory_id;
    struct buffer path; /* That directory's, and a slash. Empty if it is not in the live tree. */
    struct arena arena;
};

/* Returns `rc`, unless that is damage. */
static int put_off_damage(struct listing *listing, int rc, const struct cairn_error *err)
{
    if (rc != CAIRN_DAMAGED)
        return rc;
    if (listing->damage.code == CAIRN_OK)
        listing->damage = *err;
    return 0;
}

/* The temporary store */

static int load_row(void *loader, unsigned table, const struct row *row, struct cairn_error *err)
{
    return (NEEDED_TABLES >> table & 1) != 0 ? loader_add(loader, table, row, err) : 0;
}

static int load_blocks(struct listing *listing, struct image_reader *reader, struct loader *loader,
                       struct cairn_error *err)
{
    while (!image_reader_is_done(reader)) {
        int rc = image_reader_step(reader, loader, load_row, err);
        TRY(put_off_damage(listing, rc, err));
        if (rc != 0)
            image_reader_pass_damage(reader);
    }
    return loader_finish(loader, reader->header.mark, err);
}

static int load(struct listing *listing, const char *image_path, const char *store_path,
                struct cairn_error *err)
{
    struct image_reader reader;
    struct loader loader = {0};

    int rc = image_reader_open(&reader, image_path, err);
    if (reader.header.file_bytes > 0) /* The header is sound, and the file may be cut short. */
        rc = put_off_damage(listing, rc, err);
    if (rc == 0)
        rc = loader_open(&loader, store_path, err);
    if (rc == 0)
        rc = load_blocks(listing, &reader, &loader, err);
    loader_close(&loader);
    image_reader_close(&reader);
    return rc;
}

/* Its files have no names once it is open. */
static int open_store(struct listing *listing, const char *image_path, const char *directory,
                      struct cairn_error *err)
{
    char *path = must_format("%s/rows", directory);
    char *lock_path = must_format("%s-lock", path);

    int rc = load(listing, image_path, path, err);
    if (rc == 0)
        rc = workbench_open(listing->bench, path, err);
    path_discard(path);
    path_discard(lock_path);
    (void)rmdir(directory);
    free(lock_path);
    free(path);
    return rc;
}

/* The inodes */

static void reverse(uint8_t *start, uint8_t *end)
{
    while (end - start > 1) {
        uint8_t byte = *start;
        *start++ = *--end;
        *end = byte;
    }
}

/* Builds the path backwards, and then turns it round. */
static void enter_directory(struct listing *listing, struct sight sight, uint64_t id)
{
    struct buffer *path = &listing->path;
    struct place place = {.directory_id = id};

    listing->directory_id = id;
    path->size = 0;
    for (buffer_append_string(path, "/");
         place.directory_id != ROOT_ID && place.directory_id != NO_DIRECTORY;
         buffer_append_string(path, "/")) {
        if (!inode_get_place(sight, place.directory_id, &place) || path->size > MAX_PATH_BYTES) {
            path->size = 0;
            return;
        }
        buffer_append(path, place.name);
        reverse(path->data + path->size - place.name.size, path->data + path->size);
    }
    reverse(path->data, path->data + path->size);
}

/* Did the reads since the last call find all that they should? */
static bool was_found(struct listing *listing)
{
    struct host *host = &listing->bench->host;
    bool is_sound = !host_has_fault(host);

    (void)put_off_damage(listing, (int)host->fault.code, &host->fault);
    host_clear_fault(host);
    return is_sound;
}

static int list_entry(struct listing *listing, struct sight sight, const struct row *row,
                      struct cairn_error *err)
{
    struct reader key = reader_of(row->key);
    uint64_t directory_id = take_id(&key);
    struct directory directory;
    struct xattrs xattrs;
    struct listed_inode listed = {.view = sight.view, .xattrs = &xattrs};

    if (directory_id != listing->directory_id)
        enter_directory(listing, sight, directory_id);
    if (listing->path.size == 0)
        return 0;
    (void)inode_decode(sight.view, directory_id, row, &listed.inode);
    if (!was_found(listing))
        return 0;
    struct bytes name = entry_key_name(row->key, buffer_reserve(&listing->path, row->key.size));
    listed.path = bytes_of(listing->path.data, listing->path.size + name.size);
    listed.place = (struct place){directory_id, name};

    struct access access = access_get(sight.view, listed.inode.access_id);
    listed.access = was_found(listing) ? &access : NULL;
    if (listed.inode.type == INODE_DIRECTORY) {
        directory = directory_get(sight, listed.inode.id);
        listed.directory = was_found(listing) ? &directory : NULL;
    }
    arena_reset(&listing->arena);
    xattrs_get(sight, &listed.inode, &listing->arena, &xattrs);
    return listing->visit(listing->context, &listed, err);
}

static int list_entries(struct listing *listing, struct cairn_error *err)
{
    struct sight sight = present(store_tip(listing->bench->store));
    struct scan scan;
    int rc = 0;

    enter_directory(listing, sight, NO_DIRECTORY);
    scan_open(&scan, sight.view, TABLE_ENTRIES, bytes_of(NULL, 0));
    for (struct row row; rc == 0 && scan_next(&scan, &row);)
        rc = list_entry(listing, sight, &row, err);
    scan_close(&scan);
    buffer_free(&listing->path);
    arena_free(&listing->arena);
    if (rc == 0 && !(was_found(listing) && listing->damage.code == CAIRN_OK))
        rc = (int)(*err = listing->damage).code;
    return rc;
}

int image_list(const char *path, const char *scratch, void *context, listed_inode_fn *visit,
               struct cairn_error *err)
{
    struct workbench bench;
    struct listing listing = {.bench = &bench, .context = context, .visit = visit};
    char *directory = must_format("%s/cairn-dump-XXXXXX", scratch);

    workbench_init(&bench);
    int rc = mkdtemp(directory) != NULL
                 ? open_store(&listing, path, directory, err)
                 : error_from_errno(err, "cannot make a directory in %s", scratch);
    if (rc == 0)
        rc = list_entries(&listing, err);
    workbench_close(&bench);
    free(directory);
    return rc;
}

int workbench_list(struct workbench *bench, void *context, listed_inode_fn *visit,
                   struct cairn_error *err)
{
    struct listing listing = {.bench = bench, .context = context, .visit = visit};

    return list_entries(&listing, err);
}
