/* Cairn's errors as Java's exceptions. Hadoop's clients go by the exact name of the class. */
#ifndef SERVER_HADOOP_EXCEPTIONS_H
#define SERVER_HADOOP_EXCEPTIONS_H

#include "server/hadoop/method.h"

#define IO_EXCEPTION "java.io.IOException"
#define FILE_NOT_FOUND_EXCEPTION "java.io.FileNotFoundException"
#define ILLEGAL_ARGUMENT_EXCEPTION "java.lang.IllegalArgumentException"
#define UNSUPPORTED_OPERATION_EXCEPTION "java.lang.UnsupportedOperationException"

#define HADOOP_CLASS(name) "org.apache.hadoop." name "Exception"

#define HADOOP_ILLEGAL_ARGUMENT_EXCEPTION HADOOP_CLASS("HadoopIllegalArgument")
#define ACCESS_CONTROL_EXCEPTION HADOOP_CLASS("security.AccessControl")
#define INVALID_TOKEN_EXCEPTION "org.apache.hadoop.security.token.SecretManager$InvalidToken"

#define FILE_ALREADY_EXISTS_EXCEPTION HADOOP_CLASS("fs.FileAlreadyExists")
#define INVALID_PATH_EXCEPTION HADOOP_CLASS("fs.InvalidPath")
#define PARENT_NOT_DIRECTORY_EXCEPTION HADOOP_CLASS("fs.ParentNotDirectory")
#define PATH_IS_NOT_DIRECTORY_EXCEPTION HADOOP_CLASS("fs.PathIsNotDirectory")
#define PATH_IS_NOT_EMPTY_EXCEPTION HADOOP_CLASS("fs.PathIsNotEmptyDirectory")

#define OBSERVER_RETRY_ON_ACTIVE_EXCEPTION HADOOP_CLASS("ipc.ObserverRetryOnActive")
#define RETRIABLE_EXCEPTION HADOOP_CLASS("ipc.Retriable")
#define STANDBY_EXCEPTION HADOOP_CLASS("ipc.Standby")

#define ACL_EXCEPTION HADOOP_CLASS("hdfs.protocol.Acl")
#define ALREADY_BEING_CREATED_EXCEPTION HADOOP_CLASS("hdfs.protocol.AlreadyBeingCreated")
#define BYTES_QUOTA_EXCEPTION HADOOP_CLASS("hdfs.protocol.DSQuotaExceeded")
#define NAME_TOO_LONG_EXCEPTION HADOOP_CLASS("hdfs.protocol.FSLimitException$PathComponentTooLong")
#define NAMES_QUOTA_EXCEPTION HADOOP_CLASS("hdfs.protocol.NSQuotaExceeded")
#define RECOVERY_IN_PROGRESS_EXCEPTION HADOOP_CLASS("hdfs.protocol.RecoveryInProgress")
#define SNAPSHOT_ACCESS_CONTROL_EXCEPTION HADOOP_CLASS("hdfs.protocol.SnapshotAccessControl")
#define SNAPSHOT_EXCEPTION HADOOP_CLASS("hdfs.protocol.Snapshot")
#define UNRESOLVED_PATH_EXCEPTION HADOOP_CLASS("hdfs.protocol.UnresolvedPath")
#define XATTR_NOT_FOUND_EXCEPTION HADOOP_CLASS("hdfs.protocol.XAttrNotFound")

#define LEASE_EXPIRED_EXCEPTION HADOOP_CLASS("hdfs.server.namenode.LeaseExpired")
#define NOT_REPLICATED_YET_EXCEPTION HADOOP_CLASS("hdfs.server.namenode.NotReplicatedYet")
#define SAFE_MODE_EXCEPTION HADOOP_CLASS("hdfs.server.namenode.SafeMode")

/* The class that HDFS usually throws for such an error. */
const char *hadoop_exception_for(const Pb__Error *error);

/* Throws that, with the error's message. */
int hadoop_throw_error(struct hadoop_call *call, const Pb__Error *error);

/* Throws another class, for a method in which HDFS departs from its habit. */
int hadoop_throw_error_as(struct hadoop_call *call, const char *exception, const Pb__Error *error);

/* Does it have this code, and no reason that says more? */
static inline bool error_is_plain(const Pb__Error *error, Pb__Code code)
{
    return error->code == code && error->reason == PB__REASON__NO_REASON;
}

#endif
