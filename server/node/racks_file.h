/* Follows the file that says which rack each DataNode is in. */
#ifndef SERVER_NODE_RACKS_FILE_H
#define SERVER_NODE_RACKS_FILE_H

#include "server/datanodes/datanodes.h"

struct racks_file;

/* Reads it at once, and fails if that does. With an empty `path` it gives NULL, which the others
 * accept. `path` is borrowed. */
int racks_file_open(struct host *host, const char *path, struct datanodes *datanodes,
                    struct racks_file **opened, struct cairn_error *err);

/* Its job must not be running. */
void racks_file_close(struct racks_file *file);

/* Reads it again every few seconds, in a job. While it is bad, the racks stay as they were. */
void racks_file_step(struct racks_file *file);

#endif
