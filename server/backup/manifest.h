/* A backup is a directory of images/ and log/, as a node has them, and the file `manifest`, which
 * says what in them counts.
 *
 * That is a sealed record of the cluster's id, the backup's own, and for each part its kind (u32;
 * with bit 31 if it was damaged when last read), its number, the txid that it goes on from, the
 * position and the time that it reaches, its size and the XXH3 of that many bytes.
 *
 * (1) Bytes are synced before the manifest counts them, and never change after that.
 * (2) The manifest is replaced whole, by a rename. It is the first file in the directory.
 * (3) Images come in the order of their txids, and so do segments. */
#ifndef SERVER_BACKUP_MANIFEST_H
#define SERVER_BACKUP_MANIFEST_H

#include <uuid/uuid.h>

#include "base/error.h"
#include "server/position.h"

#define MANIFEST_FILE "manifest"
#define MANIFEST_DRAFT MANIFEST_FILE ".draft"

enum part_kind {
    PART_IMAGE = 1,
    PART_SEGMENT = 2,
};

/* What this process knows of a part's file (inspection.h). */
enum part_state {
    PART_UNREAD,
    PART_SUSPECT, /* Unread, and an earlier run found it damaged. It may have been put back. */
    PART_SOUND,
    PART_DAMAGED, /* Or missing, or unreadable. */
};

struct part {
    enum part_kind kind;
    uint64_t number;     /* In its name: an image's txid, a segment's serial. */
    uint64_t after_txid; /* Where the log stood once it was begun. */
    struct position last;
    uint64_t time_ms; /* When an image was taken; of a segment's last edit, or 0 with none. */
    uint64_t size, checksum;
    enum part_state state;
};

struct manifest {
    const char *directory; /* Borrowed. */
    char *images_path, *log_path;
    uuid_t cluster_id, backup_id;
    struct part *parts;
    size_t count, capacity;
};

void manifest_init(struct manifest *manifest, const char *directory);
void manifest_free(struct manifest *manifest);

bool manifest_exists(const struct manifest *manifest);
int manifest_read(struct manifest *manifest, struct cairn_error *err);

/* Durable on return. */
int manifest_write(const struct manifest *manifest, struct cairn_error *err);

/* The pointer lasts until the next is added. */
struct part *manifest_add(struct manifest *manifest, struct part part);

/* NULL if there is none. */
struct part *manifest_last(const struct manifest *manifest, enum part_kind kind);

/* The caller frees it. */
char *manifest_path_of(const struct manifest *manifest, const struct part *part);

size_t manifest_count(const struct manifest *manifest, enum part_state state);

#endif
