/* Inodes and their paths, between Hadoop's terms and Cairn's. What these return is in the call's
 * arena, and borrows from what they are given. */
#ifndef SERVER_HADOOP_INODES_H
#define SERVER_HADOOP_INODES_H

#include "hdfs.pb-c.h"
#include "server/hadoop/method.h"

/* It has locations if the inode has its blocks. */
Hadoop__FileStatus *hadoop_file_status(struct hadoop_call *call, const Pb__Inode *inode);

/* Gives the listing the page's entries, already packed, which is much quicker. They have no
 * locations, and show only once the listing has been packed in its turn. */
void hadoop_pack_entries(struct hadoop_call *call, const Pb__Listing *page,
                         Hadoop__Listing *listing);

Hadoop__Permission *hadoop_permission(struct hadoop_call *call, uint32_t mode);

/* For a new inode, from its mode with and without the client's umask. `unmasked` may be NULL. */
Pb__Attributes *hadoop_new_attributes(struct hadoop_call *call, const Hadoop__Permission *masked,
                                      const Hadoop__Permission *unmasked);

/* Throws for a path that is about to be made, if Hadoop's clients could not name it afterwards. */
int hadoop_check_new_path(struct hadoop_call *call, ProtobufCBinaryData path);

#endif
