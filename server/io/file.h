/* Files, for all of a node but LMDB. Each call is whole or fails, and each error names the path.
 *
 *   CAIRN_NO_SPACE  the disk or a quota is full; the same call may be made again
 *   CAIRN_DAMAGED   a file that is read is missing, too short, or on a bad sector
 *   CAIRN_IO        anything else, and every failed sync */
#ifndef SERVER_IO_FILE_H
#define SERVER_IO_FILE_H

#include "base/bytes.h"
#include "base/error.h"

/* All zeros is a closed file. */
struct file {
    char *path; /* Owned; NULL while closed. */
    int fd;
};

enum file_mode {
    FILE_READ,
    FILE_UPDATE,
    FILE_UPDATE_OR_CREATE,
    FILE_CREATE, /* Empties a file that is there. */
};

int file_open(struct file *file, const char *path, enum file_mode mode, struct cairn_error *err);
void file_close(struct file *file);

static inline bool file_is_open(const struct file *file)
{
    return file->path != NULL;
}

/* Locks a file or directory until it is closed. CAIRN_WRONG_STATE if another has the lock. */
int file_lock(const struct file *file, struct cairn_error *err);

int file_size(const struct file *file, uint64_t *size, struct cairn_error *err);

int file_read(const struct file *file, uint64_t offset, void *to, size_t size,
              struct cairn_error *err);
int file_write(const struct file *file, uint64_t offset, struct bytes bytes,
               struct cairn_error *err);

/* Writes zeros from `offset` to `end`, and syncs. Later syncs of that range touch no metadata. */
int file_fill(const struct file *file, uint64_t offset, uint64_t end, struct cairn_error *err);

/* After a failure the file's unsynced contents are unknown: never try again. */
int file_sync(const struct file *file, struct cairn_error *err);

/* As file_write, for a piece of a large file. It waits until the disk has the piece before, and
 * hands it this one, so that other files' syncs queue behind little. It makes nothing durable. */
int file_write_out(const struct file *file, uint64_t offset, struct bytes bytes,
                   struct cairn_error *err);

/* Drops the file's synced pages from the page cache. */
void file_drop_cache(const struct file *file);

bool path_exists(const char *path);
bool path_exists_in(const char *directory, const char *name);

/* For large temporary files: $TMPDIR, or else /var/tmp. */
const char *path_for_scratch(void);

/* Makes or replaces a file, and syncs its contents but not its name. */
int path_write(const char *path, struct bytes contents, struct cairn_error *err);

/* These four are durable on return. */
int path_rename(const char *from, const char *to, struct cairn_error *err);
int path_link(const char *from, const char *to, struct cairn_error *err);
int path_make_directory(const char *path, struct cairn_error *err); /* Like mkdir -p. */
int path_sync_name(const char *path, struct cairn_error *err);

/* A file that is not there is a success. */
int path_remove(const char *path, struct cairn_error *err);

/* path_remove, for what a failure has left unfinished: it is that failure that gets reported. */
void path_discard(const char *path);

/* The same for an entry of `directory`, with all that is below it. No link is followed. */
void path_discard_in(const char *directory, const char *name);

/* Calls `visit` with each name but "." and "..", in no order. */
int path_list(const char *path, void *context, void (*visit)(void *context, const char *name),
              struct cairn_error *err);

/* 0 if the file is not there. */
uint64_t path_allocated_bytes(const char *path);

/* On the disk that holds `path`; UINT64_MAX if it does not say. */
uint64_t path_free_bytes(const char *path);

struct disk_space {
    uint64_t free_bytes, total_bytes; /* Both UINT64_MAX if they are not known. */
};

struct disk_space path_disk_space(const char *path);

/* The code for a write that failed with the errno `number`. */
enum cairn_code write_failure_code(int number);

#endif
