/* Inodes and their paths, between Hadoop's terms and Cairn's. What these return is in the call's
 * arena, and borrows from what they are given. */
#ifndef SERVER_HADOOP_INODES_H
#define SERVER_HADOOP_INODES_H

#include "hdfs.pb-c.h"
#include "server/hadoop/method.h"

/* It has locations if the inode has its blocks. */
Hadoop__FileStatus *hadoop_file_status(struct hadoop_call *call, const Pb__Inode *inode);

/* Has the entries of the listing that the call asks for packed as they are read, without locations.
 * The second gives them to `listing`, where they show only once that is packed, and counts them. */
void hadoop_pack_entries(struct hadoop_call *call);
size_t hadoop_attach_entries(struct hadoop_call *call, Hadoop__Listing *listing);

Hadoop__Permission *hadoop_permission(struct hadoop_call *call, uint32_t mode);

/* For a new inode, from its mode with and without the client's umask. `unmasked` may be NULL. */
Pb__Attributes *hadoop_new_attributes(struct hadoop_call *call, const Hadoop__Permission *masked,
                                      const Hadoop__Permission *unmasked);

/* Throws for a path that is about to be made, if Hadoop's clients could not name it afterwards. */
int hadoop_check_new_path(struct hadoop_call *call, ProtobufCBinaryData path);

#endif
