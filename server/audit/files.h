/* The audit log on disk: NODE.jsonl, and the older NODE.jsonl.1, .2 and so on. Each holds whole
 * lines. Another program may rename, remove or empty the first at any time. */
#ifndef SERVER_AUDIT_FILES_H
#define SERVER_AUDIT_FILES_H

#include "base/bytes.h"
#include "config/config.h"

struct audit_files {
    const struct config *config;
    char *directory, *path;
    int fd; /* -1 while it is closed. */
};

void audit_files_init(struct audit_files *files, const struct config *config, int node);
void audit_files_free(struct audit_files *files);

/* Makes the directory and the file if need be. */
int audit_files_open(struct audit_files *files, struct cairn_error *err);

/* Appends up to about 1 MiB of the whole `lines`, and at least one, and says how much. After a
 * failure it has appended nothing, and may be called again. */
int audit_files_append(struct audit_files *files, struct bytes lines, size_t *written,
                       struct cairn_error *err);

int audit_files_sync(struct audit_files *files, struct cairn_error *err);

#endif
