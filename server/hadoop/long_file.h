/* A file with more replicas than one reply lists, which Hadoop wants in one piece. The request is
 * repeated for one range after another, and its row sees only the last reply. The blocks are packed
 * as they come, so that sending them costs the loop no more than a copy. */
#ifndef SERVER_HADOOP_LONG_FILE_H
#define SERVER_HADOOP_LONG_FILE_H

#include "hdfs.pb-c.h"
#include "server/hadoop/method.h"

/* For each reply that is no error. Returns 0 if it is the row's turn; else HADOOP_ASK, having
 * changed `request`, or HADOOP_THROWN. */
int long_file_follow(struct hadoop_call *call, Pb__Request *request, const Pb__Reply *reply);

/* If the last reply has ended such a file, gives all of its blocks to `out`, where only the
 * receiver will see them. */
bool long_file_attach(struct hadoop_call *call, Hadoop__LocatedBlocks *out);

#endif
