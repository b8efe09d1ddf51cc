/* The directory `damaged` in a data directory, where bad files are kept for whoever looks into the
 * cause. Nothing reads them. Each takes the place of the last of its name, which bounds them. */
#ifndef SERVER_IO_EVIDENCE_H
#define SERVER_IO_EVIDENCE_H

#include "server/io/host.h"

/* Moves `name`, a file or a directory of files, if it is there. */
int evidence_move(const char *data_dir, const char *name, const char *new_name,
                  struct cairn_error *err);

/* For a segment or an image that the node gives up: counts it, and links to it if it is there. A
 * failure is only logged. */
void evidence_link(struct host *host, const char *path, const char *new_name);

bool evidence_exists(const char *data_dir);

#endif
