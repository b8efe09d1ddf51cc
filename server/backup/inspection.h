/* Finding out which of a backup's files are as its manifest says.
 *
 * A backup only grows, so a job reads the files that it depends on, and only a bounded share of the
 * others. What is found goes into each part's `state`. */
#ifndef SERVER_BACKUP_INSPECTION_H
#define SERVER_BACKUP_INSPECTION_H

#include <xxhash.h>

#include "base/bytes.h"
#include "server/backup/manifest.h"

#define SAMPLE_BYTES (256 * MIB)

struct inspection {
    struct manifest *manifest;
    uint64_t sample_bytes;                                 /* That share. */
    void (*note_damage)(const struct cairn_error *damage); /* Once for each file, by its name. */
};

/* Reads the part's file from the disk, unless that has been done. Returns true if it is sound. */
bool inspect_part(const struct inspection *inspection, struct part *part);

/* Reads the suspects, and a sample of the unread that starts at random, so that all get their turn.
 * Of the others it checks the sizes. */
void inspect_rest(const struct inspection *inspection);

/* Where a job that never ends is in reading all the files, newest first, round and round. All
 * zeros to begin with. */
struct patrol {
    size_t index;
    struct part part; /* As it was when its turn came: a segment may grow meanwhile. */
    uint64_t offset;
    XXH3_state_t *hash;
};

void patrol_free(struct patrol *patrol);

/* Reads up to `max_bytes` more of one file. Returns false if it has newly found that damaged. */
bool inspect_further(const struct inspection *inspection, struct patrol *patrol,
                     uint64_t max_bytes);

#endif
