/* Choosing the DataNode that a redirect names. It is a method of WebHDFS's own, so that it runs on
 * the loop, on the active, and for a user whose claim has been checked. */
#ifndef SERVER_WEBHDFS_COURIER_H
#define SERVER_WEBHDFS_COURIER_H

#include "hdfs.pb-c.h"
#include "server/hadoop/method.h"

#define COURIER_MAX_EXCLUDED 64

struct courier_request {
    const Hadoop__LocatedBlock *block;           /* NULL if any DataNode will do. */
    struct bytes new_path;                       /* Of a file that is to be made, or empty. */
    struct bytes excluded[COURIER_MAX_EXCLUDED]; /* HOST or HOST:PORT */
    size_t excluded_count;
};

/* Its response is a DatanodeId. */
extern const struct hadoop_method choose_courier;

#endif
