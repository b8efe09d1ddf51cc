/* Founding a new cluster on a NameNode's directory. It runs offline.
 *
 * The image's inodes come in no order, so their rows are sorted (sorter.h) and then loaded. Only a
 * run of the whole can show that it would succeed, so a check does all but the loading. */
#ifndef SERVER_IMPORT_IMPORT_H
#define SERVER_IMPORT_IMPORT_H

#include "server/backup/founding.h"
#include "server/import/conversion.h"
#include "server/import/name_directory.h"

/* Set the first four, and the rest to zeros. */
struct import_job {
    const char *const *paths; /* As for name_directory_read. */
    size_t path_count;
    void (*show_progress)(void *context, uint64_t done, uint64_t total); /* May be NULL. */
    void *context;

    struct obstacles obstacles; /* The caller says here which kinds to leave out. */
    struct name_directory source;
    struct conversion found;
    struct founded founded;
};

/* These succeed even if `obstacles.stop_it` ends up set, and then nothing has been founded. */
int import_check(struct import_job *job, const char *scratch_directory, struct cairn_error *err);
int import_run(struct import_job *job, const struct config *config, int self,
               struct cairn_error *err);

void import_free(struct import_job *job);

#endif
