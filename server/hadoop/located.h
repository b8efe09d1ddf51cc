/* Blocks and their locations in Hadoop's terms. What these return is in the call's arena, and
 * borrows from what they are given. */
#ifndef SERVER_HADOOP_LOCATED_H
#define SERVER_HADOOP_LOCATED_H

#include "hdfs.pb-c.h"
#include "server/hadoop/method.h"

/* As text. */
ProtobufCBinaryData hadoop_client_ip(struct hadoop_call *call);

/* Asks for all of a file's blocks, sorted for the caller. */
Pb__Locate *hadoop_locate(struct hadoop_call *call);

/* NULL for NULL. */
Pb__Block *hadoop_native_block(struct hadoop_call *call, const Hadoop__ExtendedBlock *block);

Hadoop__LocatedBlock *hadoop_located_block(struct hadoop_call *call, const Pb__LocatedBlock *block);

/* Puts a location before those that the block has. */
void hadoop_prepend_location(struct hadoop_call *call, Hadoop__LocatedBlock *block,
                             Hadoop__DatanodeInfo *datanode, ProtobufCBinaryData storage_id,
                             Hadoop__StorageType type);

/* Of an inode that was asked for with a Locate. NULL unless it is a file whose bytes, if it has
 * any, are in blocks that the caller may read. */
Hadoop__LocatedBlocks *hadoop_located_blocks(struct hadoop_call *call, const Pb__Inode *inode);

#endif
