/* A NameNode's directory: which image is the newest, and whether it is all that there is. Nothing
 * in it is ever written.
 *
 *   in_use.lock                     locked while the NameNode runs
 *   previous/                       until an upgrade is finalized
 *   current/VERSION
 *   current/seen_txid               the log has reached at least this far
 *   current/fsimage_TXID, and .md5
 *   current/edits_FIRST-LAST
 *   current/edits_inprogress_FIRST
 *
 * A JournalNode's directory for one nameservice has the same shape, with no image. */
#ifndef SERVER_IMPORT_NAME_DIRECTORY_H
#define SERVER_IMPORT_NAME_DIRECTORY_H

#include "server/import/obstacles.h"
#include "server/import/version.h"

struct name_directory {
    struct version_file version;
    char *image_path; /* Owned. */
    uint64_t image_txid;
    uint64_t highest_txid; /* That any of the directories knows of. */
};

/* The first of `paths` has the image, and all may have edits. Each may end with "current". Call
 * name_directory_free whatever happens. */
int name_directory_read(struct name_directory *directory, const char *const *paths, size_t count,
                        struct obstacles *obstacles, struct cairn_error *err);
void name_directory_free(struct name_directory *directory);

/* The caller frees it. */
char *name_directory_image_path(const char *current, uint64_t txid);

#endif
