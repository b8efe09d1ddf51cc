/* Hadoop RPC on the wire, for both ends.
 *
 * A client begins with a preamble: "hrpc", the version, a service class, and 0 or AUTH_SASL. All
 * else is frames: a size, in 4 big-endian bytes, and then messages, each after its size as a
 * varint.
 *
 *     CallHeader(CALL_ID_SASL), Sasl                    if the preamble said so
 *     CallHeader(CALL_ID_CONTEXT), ConnectionContext    once, with no reply
 *     CallHeader(CALL_ID_PING)                          with no reply
 *     CallHeader, MethodHeader, request                 answered in any order by
 *     ReplyHeader, response                             or by a ReplyHeader with an exception */
#ifndef SERVER_HADOOP_FRAMING_H
#define SERVER_HADOOP_FRAMING_H

#include "proto/message.h"
#include "rpc.pb-c.h"

#define PREAMBLE_MAGIC "hrpc"
#define PREAMBLE_SIZE 7
#define HADOOP_RPC_VERSION 9
#define AUTH_SASL 0xdf

#define FRAME_HEAD_SIZE sizeof(uint32_t)
#define CALL_KIND_PROTOBUF 2
#define CALL_ID_CONTEXT (-3)
#define CALL_ID_PING (-4)
#define CALL_ID_SASL (-33)

#define CLIENT_PROTOCOL_NAME "org.apache.hadoop.hdfs.protocol.ClientProtocol"
#define DATANODE_PROTOCOL_NAME "org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol"
#define LIFELINE_PROTOCOL_NAME "org.apache.hadoop.hdfs.server.protocol.DatanodeLifelineProtocol"
#define NAMENODE_PROTOCOL_NAME "org.apache.hadoop.hdfs.server.protocol.NamenodeProtocol"
#define HA_PROTOCOL_NAME "org.apache.hadoop.ha.HAServiceProtocol"
#define HADOOP_PROTOCOL_VERSION 1

/* Appends a frame of the messages that are not NULL. */
void frame_put(struct buffer *out, const void *first, const void *second, const void *third);

/* Fills in the head at `start`, for a frame that goes on to the end. */
void frame_end(struct buffer *out, size_t start);

/* The size of the frame that `input` starts with, head included; 0 until the head is there. */
uint64_t frame_measure(struct bytes input);

/* The frame's next message, in `arena`; NULL if it is malformed. */
void *frame_take(struct reader *frame, const ProtobufCMessageDescriptor *type, struct arena *arena);

#endif
