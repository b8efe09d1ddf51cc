/* The file `identity`: whose data directory this is, and what it has promised.
 *
 * A twin record (io/twin.h) of the directory's UUID, the cluster's, the epoch (u64), the longest
 * lease that may still run (u64), and then, each behind its size, the cluster's name, the node's id
 * and the id of the node that it voted for. A last byte is 1 if its cluster has other members. */
#ifndef SERVER_NODE_IDENTITY_H
#define SERVER_NODE_IDENTITY_H

#include "server/io/host.h"
#include "server/replication/replica.h"

struct identity {
    struct host *host;
    const struct config *config;
    int self;
    char *path;

    uuid_t directory_id;
    struct promise promise; /* But for its vote, since a seat means nothing to the next process. */
    char voted_for[NODE_ID_SIZE];
    bool has_peers;    /* The configuration may not know. */
    uint64_t lease_ms; /* After a restart the node waits this long, even if the setting is lower. */

    bool is_changed, saving;
    struct job job;
    struct buffer record; /* The job's, while `saving`. */
};

/* Reads the file, or makes it if `is_new`. Refuses another node's or another cluster's. Call
 * identity_close whatever happens. */
int identity_open(struct identity *identity, struct host *host, const struct config *config,
                  int self, const char *path, bool is_new, struct cairn_error *err);
void identity_close(struct identity *identity);

/* Only reads the file, whichever node's it is. */
int identity_peek_cluster_id(const char *path, uuid_t cluster_id, struct cairn_error *err);

/* `roster` is needed only for a vote. */
void identity_set_promise(struct identity *identity, const struct promise *promise,
                          const struct roster *roster);
struct promise identity_get_promise(const struct identity *identity, const struct roster *roster);

void identity_set_has_peers(struct identity *identity, bool has_peers);

/* Has the file written again, in case it has been damaged. */
void identity_refresh(struct identity *identity);

/* Call once any lease from before the restart has run out. */
void identity_settle_lease(struct identity *identity);

/* Starts to save what has changed. Returns false if some of it has to wait for an earlier job. */
bool identity_step(struct identity *identity);

/* Has it no other node to be rebuilt from, as far as it knows? */
static inline bool identity_is_alone(const struct identity *identity)
{
    return identity->config->node_count == 1 && !identity->has_peers;
}

static inline bool identity_is_saved(const struct identity *identity)
{
    return !identity->is_changed && !identity->saving;
}

#endif
