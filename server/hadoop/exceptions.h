/* The Java classes by which Hadoop's clients tell errors apart. */
#ifndef SERVER_HADOOP_EXCEPTIONS_H
#define SERVER_HADOOP_EXCEPTIONS_H

#include "server/hadoop/method.h"

#define IO_EXCEPTION "java.io.IOException"
#define ACCESS_CONTROL_EXCEPTION "org.apache.hadoop.security.AccessControlException"
#define OBSERVER_RETRY_ON_ACTIVE_EXCEPTION "org.apache.hadoop.ipc.ObserverRetryOnActiveException"
#define RETRIABLE_EXCEPTION "org.apache.hadoop.ipc.RetriableException"
#define STANDBY_EXCEPTION "org.apache.hadoop.ipc.StandbyException"

/* Throws what HDFS usually does for such an error. */
int hadoop_throw_error(struct hadoop_call *call, const Pb__Error *error);

#endif
