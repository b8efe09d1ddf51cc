/* Blocks, and where their replicas are, as replies show them. They borrow from the view, and
 * otherwise last as long as the call's arena. */
#ifndef SERVER_OPERATIONS_LOCATE_H
#define SERVER_OPERATIONS_LOCATE_H

#include "server/datanodes/datanodes.h"
#include "server/operations/call.h"

/* Under a millisecond's work. A file's blocks are cut short there, and so is a listing's page. */
#define REPLY_REPLICAS ((size_t)1000)

struct ip_text {
    char text[INET6_ADDRSTRLEN];
};

/* Sets `*ip` to a string in `space`, or to NULL if the request gives none. */
int client_ip_parse(struct call *call, ProtobufCBinaryData given, struct ip_text *space,
                    const char **ip);

/* With no locations. */
Pb__LocatedBlock *describe_block(struct call *call, const struct block *block, uint64_t offset);

/* It borrows from the volume and its DataNode. */
void location_fill(Pb__Location *out, const struct volume *volume);

void describe_location(struct call *call, const struct volume *volume, Pb__LocatedBlock *block);

/* Fills in the `blocks` of a file that has them, and adds to `*replicas` about how many it lists.
 */
int locate_blocks(struct call *call, struct sight sight, const struct inode *inode,
                  const Pb__Locate *locate, Pb__Inode *out, size_t *replicas);

#endif
