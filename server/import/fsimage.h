/* A NameNode's image file.
 *
 *   "HDFSIMG1"
 *   sections      each a run of messages behind their sizes, and each compressed by itself
 *   a Summary     behind its size, and never compressed; it says where the sections are
 *   u32           the size of that, highest byte first
 *
 * A section whose name ends with "_SUB" is a range within another, for loading it in parallel.
 * The file has no checksum of its own: see checksum.h. */
#ifndef SERVER_IMPORT_FSIMAGE_H
#define SERVER_IMPORT_FSIMAGE_H

#include "fsimage.pb-c.h"
#include "server/import/codecs.h"
#include "server/io/file.h"

#define FSIMAGE_MAGIC "HDFSIMG1"
#define FSIMAGE_FILE_VERSION 1

/* Layouts count down. These are those of Hadoop 2.6 and of 3.4. */
#define OLDEST_LAYOUT (-60)
#define NEWEST_LAYOUT (-67)

#define FSIMAGE_MAX_MESSAGE_BYTES (64 * MIB) /* As in the NameNode. */
#define FSIMAGE_MAX_INODE_ID ((uint64_t)1 << 48)
#define FSIMAGE_MAX_SUMMARY_BYTES MIB

enum section_name {
    SECTION_COUNTERS,
    SECTION_STRINGS,
    SECTION_INODES,
    SECTION_CHILDREN,
    SECTION_OPEN_FILES, /* It only repeats what their inodes say. */
    SECTION_REFERENCES,
    SECTION_SNAPSHOTS,
    SECTION_SNAPSHOT_DIFFS,
    SECTION_SECRETS,
    SECTION_CACHE,
    SECTION_CODING_POLICIES,
    SECTION_COUNT,
};

extern const char *const section_names[SECTION_COUNT];

struct file_range {
    uint64_t offset, size;
};

/* All zeros is a closed one. */
struct fsimage {
    struct file file;
    const struct codec *codec;                 /* NULL if it is not compressed. */
    struct file_range sections[SECTION_COUNT]; /* Zeros for one that it lacks. */
};

/* Reads the summary. Call fsimage_close whatever happens. */
int fsimage_open(struct fsimage *image, const char *path, struct cairn_error *err);
void fsimage_close(struct fsimage *image);

/* Fails with CAIRN_DAMAGED, in words that name the file. */
int fsimage_damaged(const struct fsimage *image, struct cairn_error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Fails with CAIRN_UNSUPPORTED unless Cairn knows the layout of the file at `path`. */
int layout_check(int64_t layout, const char *path, struct cairn_error *err);

#endif
