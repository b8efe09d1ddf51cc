/* Writing a NameNode's directory from a backup or an image: the way back to HDFS.
 *
 * The directory gets `current` last, by a rename, so that no NameNode starts on half of one. */
#ifndef SERVER_IMPORT_EXPORT_H
#define SERVER_IMPORT_EXPORT_H

#include "server/backup/inspection.h"
#include "server/import/obstacles.h"
#include "server/namespace/directories.h"

/* Set the first four, and the rest to zeros. */
struct export_job {
    const struct inspection *backup; /* Open; or NULL, for the image at `image_path`. */
    const char *image_path;
    const char *directory; /* Absent or empty. */
    int layout;

    struct obstacles obstacles; /* The caller says here which kinds to leave out. */
    uint64_t source_txid, source_time_ms;
    uint64_t txid; /* The NameNode's. */
    struct totals totals;
    uint64_t blocks, open_files;
};

/* Succeeds even if `obstacles.stop_it` ends up set, and then has written nothing. The caller frees
 * the obstacles. */
int export_run(struct export_job *job, struct cairn_error *err);

#endif
