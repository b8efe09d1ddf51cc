/* A disk that keeps no more than POSIX promises. Real files stand for its page cache, and LMDB maps
 * them; what is durable is kept beside them in memory. syscalls.c brings every change here.
 *
 * (1) A file's bytes and size are durable once it is synced. Until then any of its sectors may be.
 * (2) A create, rename or remove is durable once its directory is synced. Until then any may be.
 * (3) When only a process dies, nothing is lost, and nothing becomes durable. */
#ifndef TESTS_SIMULATION_DISK_H
#define TESTS_SIMULATION_DISK_H

#include <sys/types.h>

#include "tests/simulation/coverage.h"
#include "tests/simulation/disk_file.h"

#define DISK_UNLIMITED ((uint64_t)1 << 34)

struct disk_name {
    struct disk_file *directory;
    char text[64];
    struct disk_file *cached, *durable; /* NULL for no file. */
    struct disk_name *prev, *next;
};

struct disk {
    struct trial *trial;
    struct coverage *coverage;
    const char *owner, *path;

    /* Asked before each change. If it returns false the process has died, and the call fails. */
    bool (*may_change)(void *context);
    void *context;

    /* Faults */
    uint64_t capacity;
    uint64_t syncs_until_failure; /* 0 for never. */
    bool miswrites_next_image;
    bool has_failed; /* A call, with EIO or ENOSPC. For the owner to clear. */

    struct disk_file root, *files;
    struct disk_name *names;
    struct name_change *changes; /* Not yet durable, the oldest first. */
    struct disk *next;
};

/* Makes the directory `path`, and takes over all calls on it. The disk is in the trial's arena. */
struct disk *disk_mount(struct trial *trial, struct coverage *coverage, const char *owner,
                        const char *path);

/* No file may be open for these three. */
void disk_cut_power(struct disk *disk);
void disk_wipe(struct disk *disk);
void disk_unmount_all(void);

/* The name of a file that is open, or NULL. */
const char *disk_open_file(const struct disk *disk);

/* By a path below the disk's. NULL if there is no such file. */
struct disk_file *disk_find(struct disk *disk, const char *path);
const struct disk_file *disk_find_durable(struct disk *disk, const char *path);

/* Does the name end so, in `directory`, which is a path below the disk's? */
bool disk_name_matches(struct disk *disk, const struct disk_name *name, const char *directory,
                       const char *suffix);

void disk_lose(struct disk *disk, const char *path);
void disk_flip(struct disk *disk, struct disk_file *file, uint64_t offset);
uint64_t disk_used_bytes(const struct disk *disk);
uint64_t disk_free_bytes(const struct disk *disk);

/* For syscalls.c. Each is as the call of its name, and sets errno. Paths are whole. */

struct disk *disk_at(const char *path);
bool disk_owns(int fd);
int disk_open(struct disk *disk, const char *path, int flags, mode_t mode);
int disk_mkdir(struct disk *disk, const char *path, mode_t mode);
int disk_rename(struct disk *disk, const char *from, const char *to);
int disk_link(struct disk *disk, const char *from, const char *to);
int disk_remove(struct disk *disk, const char *path, int (*call)(const char *path));
int disk_close(int fd);
ssize_t disk_pwrite(int fd, struct bytes bytes, uint64_t offset);
int disk_ftruncate(int fd, uint64_t size);
int disk_fsync(int fd);
void disk_drop_cache(int fd);

#endif
