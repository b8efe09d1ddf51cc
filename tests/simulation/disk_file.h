/* One file of a simulated disk: what reads see, and what a power cut would leave. */
#ifndef TESTS_SIMULATION_DISK_FILE_H
#define TESTS_SIMULATION_DISK_FILE_H

#include "base/buffer.h"
#include "tests/server/trial.h"

#define DISK_SECTOR_SIZE ((size_t)512)
#define DISK_PAGE_SIZE ((size_t)4096)

/* All zeros is an empty one. */
struct disk_file {
    bool is_directory;
    struct buffer cached, durable; /* Past these, up to the sizes below, is a hole. */
    uint64_t size, durable_size;
    uint64_t least_size; /* Since the last sync. */
    struct buffer pages; /* The state of each page of `cached`. */

    bool is_flipped; /* Until that byte is written again. */
    uint64_t flipped_offset;
    bool is_miswritten;
    struct disk_file *next;
};

void disk_file_free(struct disk_file *file);

void disk_file_write(struct disk_file *file, uint64_t offset, struct bytes bytes);
void disk_file_resize(struct disk_file *file, uint64_t size);

/* Makes durable the size, and the dirty pages that reach into this range. */
void disk_file_sync(struct disk_file *file, uint64_t offset, uint64_t end);

/* Some dirty sectors reach the disk, as the kernel may have them do at any time. */
void disk_file_leak(struct disk_file *file, struct trial *trial);

/* As Linux does: the dirty pages count as clean, whatever has become of them. */
void disk_file_fail_sync(struct disk_file *file, struct trial *trial);

/* Returns true if reads now see something else. */
bool disk_file_drop_cache(struct disk_file *file);

/* Keeps none, some or all of what is not synced. Returns true if any of that is lost. */
bool disk_file_cut_power(struct disk_file *file, struct trial *trial);

/* A durable bit rots, and reads see it. Doing it again mends the file. */
void disk_file_flip(struct disk_file *file, uint64_t offset);

/* A bit of what has just been synced went wrong on its way, and the cache hides it. */
void disk_file_miswrite(struct disk_file *file, struct trial *trial);

#endif
