/* One connection of Hadoop RPC, light enough that the server is the limit. It blocks, retries
 * nothing, and leaves responses packed. For one thread at a time. */
#ifndef TOOLS_BENCH_HADOOP_CLIENT_H
#define TOOLS_BENCH_HADOOP_CLIENT_H

#include <time.h>
#include <uuid/uuid.h>

#include "base/error.h"
#include "server/hadoop/framing.h"

struct hadoop_client {
    int fd;
    uuid_t id;
    const char *protocol;      /* Static. ClientProtocol to begin with. */
    bool reads_from_observers; /* False to begin with. */
    struct buffer output, input;
    size_t taken; /* Of the input. */
    struct arena arena;
};

/* It lasts until the next is taken. */
struct hadoop_reply {
    const Hadoop__ReplyHeader *header;
    struct bytes response;
};

/* With no socket: it only fills `output`, starting with its introduction. `proxy` may be NULL. */
void hadoop_client_init(struct hadoop_client *client, const char *user, const char *proxy);
void hadoop_client_init_for(struct hadoop_client *client, const char *protocol, const char *user,
                            const char *proxy);
void hadoop_client_close(struct hadoop_client *client);

/* `timeout_ms` is for each wait from now on. */
int hadoop_client_connect(struct hadoop_client *client, const char *address, uint64_t timeout_ms,
                          struct cairn_error *err);

/* It goes out once the client has to wait. */
void hadoop_client_put(struct hadoop_client *client, int32_t call_id, const char *method,
                       const void *request);
int hadoop_client_flush(struct hadoop_client *client, struct cairn_error *err);

/* Whether a reply, or a failure, has come or begun to within `wait`. Flush first. */
bool hadoop_client_await(const struct hadoop_client *client, const struct timespec *wait);

/* Fails with CAIRN_UNAVAILABLE if the connection does. An exception is a reply like any other. */
int hadoop_client_take(struct hadoop_client *client, struct hadoop_reply *reply,
                       struct cairn_error *err);

#endif
