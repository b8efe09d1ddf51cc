/* Steps that rows of several subjects share. */
#ifndef SERVER_HADOOP_ROWS_H
#define SERVER_HADOOP_ROWS_H

#include "hdfs.pb-c.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/inodes.h"
#include "server/hadoop/tables.h"
#include "server/operations/user.h"

/* As HADOOP_MESSAGES, for any two: HADOOP_TYPES(path_request, empty). */
#define HADOOP_TYPES(request, response) \
    &hadoop__##request##__descriptor, &hadoop__##response##__descriptor

/* Every replica on a disk. It is HDFS's default, and Cairn's only one. */
#define STORAGE_POLICY_ID 7
#define STORAGE_POLICY_NAME "HOT"

/* Of a call whose request is a PathRequest. */
static inline ProtobufCBinaryData hadoop_path(const struct hadoop_call *call)
{
    return ((const Hadoop__PathRequest *)call->request)->path;
}

/* Asks for the inode at `path`, on which the caller must have `rights`. Returns HADOOP_ASK. */
int hadoop_ask_stat(struct hadoop_call *call, ProtobufCBinaryData path, uint32_t rights);

/* A copy that lasts as long as the call, for a row that asks again. */
void *hadoop_keep(struct hadoop_call *call, const ProtobufCMessage *message);

/* The strings joined, in the call's arena. */
ProtobufCBinaryData hadoop_join(struct hadoop_call *call, const struct bytes *parts, size_t count);
#define HADOOP_JOIN(call, ...) \
    hadoop_join(call, (struct bytes[]){__VA_ARGS__}, COUNT_OF(((struct bytes[]){__VA_ARGS__})))

/* These two (access.c) append to a repeated field, and borrow from what they are given. */
void hadoop_add_acl_entry(struct hadoop_call *call, const Pb__AclEntry *found,
                          Hadoop__AclEntry ***entries, size_t *count);
void hadoop_add_xattr(struct hadoop_call *call, const Pb__Xattr *found, Hadoop__Xattr ***xattrs,
                      size_t *count);

/* An `answer` for a Verdict. */
int hadoop_answer_true(struct hadoop_call *call, const Pb__Reply *reply);

/* The same, but false while the write is pending. */
int hadoop_answer_is_done(struct hadoop_call *call, const Pb__Reply *reply);

/* A `begin` for a method whose empty response only the active may give. */
int hadoop_answer_empty(struct hadoop_call *call);
/* The same, and only to the superuser. */
int hadoop_answer_empty_to_superuser(struct hadoop_call *call);

/* Throws, naming the method and the feature. */
int hadoop_refuse_feature(struct hadoop_call *call, const char *feature);

/* `path` less its trailing slashes, which leaves the root empty. */
struct bytes hadoop_trim_path(ProtobufCBinaryData path);

/* Is it /.reserved? To HDFS that is a directory for a few calls, and missing for the rest. */
bool hadoop_names_reserved(ProtobufCBinaryData path);
bool hadoop_is_within_reserved(ProtobufCBinaryData path);

/* Does it name another path, through /.reserved/raw or /.reserved/.inodes? */
bool hadoop_is_alias(ProtobufCBinaryData path);

int hadoop_throw_reserved(struct hadoop_call *call, const char *exception,
                          ProtobufCBinaryData path);

/* The client then asks getLinkTarget, and starts again from there. */
int hadoop_throw_unresolved(struct hadoop_call *call, ProtobufCBinaryData path);

/* Is it DIR/.snapshot? HDFS shows that only where snapshots are allowed, and as nobody's. */
bool hadoop_names_snapshots(ProtobufCBinaryData path);

/* Snapshots that were taken without leave, as a superuser may over gRPC, are shown too. */
static inline bool hadoop_is_snapshottable(const Pb__Inode *inode)
{
    return inode->allows_snapshots || inode->snapshots > 0;
}

int hadoop_throw_not_snapshottable(struct hadoop_call *call, ProtobufCBinaryData path);

#endif
