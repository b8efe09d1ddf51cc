/* A short cut past protobuf-c for what most of an image is: a closed file of a few blocks, with no
 * ACL or attributes, and its fields in the order of their numbers. */
#ifndef SERVER_IMPORT_PLAIN_FILE_H
#define SERVER_IMPORT_PLAIN_FILE_H

#include "base/bytes.h"
#include "fsimage.pb-c.h"

#define PLAIN_FILE_MAX_BLOCKS 16

/* It must not move. */
struct plain_file {
    Fsimage__Inode inode;
    Fsimage__File file;
    Fsimage__Block blocks[PLAIN_FILE_MAX_BLOCKS];
    Fsimage__Block *list[PLAIN_FILE_MAX_BLOCKS];
};

void plain_file_init(struct plain_file *plain);

/* NULL for any other record. The result borrows from both, and does not say which fields it had. */
const Fsimage__Inode *plain_file_unpack(struct plain_file *plain, struct bytes record);

#endif
