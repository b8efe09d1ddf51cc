/* The cluster's format: one number for all that a node may write for others to read, in the log,
 * in images and in messages. The active raises it in the list of members once every member knows
 * a higher one. So what a release adds must wait for its number in `outline_membership`. */
#ifndef SERVER_REPLICATION_FORMAT_H
#define SERVER_REPLICATION_FORMAT_H

#include <stdint.h>

#define FIRST_FORMAT 1

/* The newest that this build can read. */
extern const uint32_t known_format;

#endif
