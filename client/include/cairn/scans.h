/* Scans: reads that the node streams in pages, all of one txid. Part of cairn.h.
 *
 * A scan blocks, and gives each page to a callback on the caller's thread. The callback may make
 * any call on the same client and take its time: it holds up nothing but its own scan. It returns
 * false to stop the scan, which then succeeds. A page lasts until the callback returns. While
 * nothing matches, an empty page comes about every 100 ms.
 *
 * The timeout bounds the wait for each page. A scan whose node fails starts again elsewhere if all
 * its pages were empty so far. Otherwise it fails, with a message that says it was cut short. */
#ifndef CAIRN_SCANS_H
#define CAIRN_SCANS_H

#include "files.h"

/* Both ends count. All zeros is no bound. */
struct cairn_range {
    uint64_t min;
    bool has_max;
    uint64_t max;
};

/* Finds what passes every filter, at `path` and below, a directory before its entries. */
struct cairn_find_request {
    const char *path;
    const char *name; /* A shell pattern for the last name. */
    bool ignore_case;
    enum cairn_inode_type type; /* Default: any. */
    const char *owner;
    const char *group;
    struct cairn_range length; /* That of a directory or symlink is 0. */
    struct cairn_range mtime_ms;
    struct cairn_range atime_ms;
    struct cairn_range depth; /* `path` is at 0. */
    bool paths_only;          /* Fill in only each inode's name and type, which is faster. */
};

struct cairn_found {
    const struct cairn_inode *inodes; /* Each one's name is its whole path. */
    size_t count;
    const char *const *denied; /* Directories that the user may not search. */
    size_t denied_count;
    uint64_t txid;
    uint64_t scanned; /* Inodes looked at so far. */
};

typedef bool cairn_found_fn(void *context, const struct cairn_found *page);

int cairn_find(struct cairn *client, const struct cairn_find_request *request, void *context,
               cairn_found_fn *on_page, struct cairn_error *err);

struct cairn_diff_snapshots_request {
    const char *path;
    const char *from;
    const char *to; /* A snapshot that is not older. Default: the directory as it is. */
};

enum cairn_difference_kind {
    CAIRN_CREATED = 1, /* These two stand for all that is below them too. */
    CAIRN_DELETED = 2,
    CAIRN_MODIFIED = 3,
    CAIRN_RENAMED = 4,
};

struct cairn_difference {
    enum cairn_difference_kind kind;
    const char *path;     /* Below the directory, with no leading slash; empty for itself. */
    const char *old_path; /* With CAIRN_RENAMED: as it was at `from`. */
};

struct cairn_differences {
    const struct cairn_difference *differences;
    size_t count;
    uint64_t txid;
};

typedef bool cairn_differences_fn(void *context, const struct cairn_differences *page);

int cairn_diff_snapshots(struct cairn *client, const struct cairn_diff_snapshots_request *request,
                         void *context, cairn_differences_fn *on_page, struct cairn_error *err);

#endif
