/* Adding to a backup (manifest.h). After any failure, close it: what counted before still does. */
#ifndef SERVER_BACKUP_ARCHIVE_H
#define SERVER_BACKUP_ARCHIVE_H

#include <xxhash.h>

#include "base/buffer.h"
#include "server/backup/inspection.h"
#include "server/io/file.h"

/* A file that is being written. */
struct growing {
    struct file file;
    XXH3_state_t *hash;
    uint64_t size;
};

struct archive {
    struct manifest manifest;
    struct file lock;

    struct position position; /* That the next batch must follow. All zeros until an image. */
    uint64_t synced_txid;
    struct growing image, segment;
    struct buffer frames;
    struct buffer last_edits; /* A payload, if one has come since the last sync. */
};

/* Makes the backup or reopens it, and locks it. Refuses another cluster's, one whose manifest is
 * damaged, and a directory with anything else in it. Call archive_close whatever happens. */
int archive_open(struct archive *archive, const char *directory, const uuid_t cluster_id,
                 struct cairn_error *err);
void archive_close(struct archive *archive);

/* Reads what a restore to the end would, inspects the rest, and records what is damaged. */
int archive_inspect(struct archive *archive, const struct inspection *inspection,
                    struct cairn_error *err);

/* Starts an image, or starts it again. Its bytes then come in order. */
int archive_begin_image(struct archive *archive, struct cairn_error *err);
int archive_add_to_image(struct archive *archive, struct bytes bytes, struct cairn_error *err);

/* Verifies the image, and makes it count. With `skips_log`, the next batch is the one after it. */
int archive_finish_image(struct archive *archive, bool skips_log, struct cairn_error *err);

/* Takes committed batches, which must go on from `position`. */
int archive_append(struct archive *archive, struct bytes batches, struct cairn_error *err);

/* Makes them count. */
int archive_sync(struct archive *archive, struct cairn_error *err);

/* Would a restore to the end meet damage, or spend much longer on the log than on a new image? */
bool archive_wants_image(const struct archive *archive);

#endif
