/* libcairn: the client library of the Cairn metadata service.
 *
 * Calls. An operation takes a request struct and has two forms. The blocking one returns CAIRN_OK
 * or the code that it puts in `err`, which is never NULL. The `_async` one runs its callback
 * exactly once, however the call ends. Both copy the request before they return.
 *
 * Structs gain fields at the end, and zero is always the default: use designated initialisers, and
 * a program compiles and behaves the same with a later version. A NULL string is an empty one.
 *
 * Results. A blocking call that takes `T *` fills it, unless it is NULL. One that takes `T **`
 * gives the caller a result to release with cairn_free, or NULL if it fails. What a callback is
 * given lasts until it returns. Strings are never NULL, and may hold control characters.
 *
 * Threads. Any thread may use a client at any time, and calls that overlap travel in batches.
 * Callbacks run one at a time on the client's own thread, which the first asynchronous call starts.
 * A callback may start asynchronous calls; a blocking one fails there with CAIRN_WRONG_STATE. No
 * call makes progress while a callback runs. A client does not survive fork.
 *
 * Order. A client's writes take effect in the order in which they were started. A read sees every
 * write that had been answered when it was started.
 *
 * Failure. The client finds the active node, follows it across failovers, and sends a call again
 * until the timeout. A write takes effect at most once. Besides the refusals that cairn.proto
 * describes, a call can end with:
 *   CAIRN_UNAVAILABLE      no answer in time, and nothing changed
 *   CAIRN_OUTCOME_UNKNOWN  no answer to a write, which may have taken effect or may yet
 *   CAIRN_NOT_FORMATTED    no node belongs to a cluster
 *   CAIRN_LIMIT_EXCEEDED   the request is too large to send
 *   CAIRN_IO               the node's disk failed, or its result is malformed
 * If memory runs out, the process aborts. */
#ifndef CAIRN_H
#define CAIRN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cairn_error.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Clients */

struct cairn;

/* Calls to one node share a connection. Limits are applied while calls are being made. */
struct cairn_pool_options {
    unsigned max_open;        /* At least 2, to see past a frozen node. Default 16. */
    unsigned max_idle;        /* Unused connections that are kept. Default 8. */
    uint64_t max_lifetime_ms; /* An older one is replaced, with no call lost. Default 1 hour. */
    uint64_t keepalive_ms;    /* Silence before a ping; at least 1,000. Default 10,000. */
};

struct cairn_options {
    /* Where the cluster is: its configuration file, or "HOST:PORT,HOST:PORT,..." for some of its
     * nodes. With neither: $CAIRN_CONFIG, else $CAIRN_ENDPOINTS, else the ports of `cairn dev`. */
    const char *config;
    const char *endpoints;
    const char *user;    /* Default: the process's account. */
    uint64_t timeout_ms; /* For each call, with all its attempts. Default 30,000. */
    struct cairn_pool_options pool;
    /* Send each call as a unary gRPC call, not on the stream. The guarantees are the same, but to
     * keep their order writes go one at a time. */
    bool unary;
};

/* Connects to nothing yet. `options` may be NULL. Fails with CAIRN_INVALID_ARGUMENT, or with
 * CAIRN_IO if the configuration cannot be read. */
int cairn_open(const struct cairn_options *options, struct cairn **client, struct cairn_error *err);

/* Waits until no asynchronous call is left, counting those that callbacks start meanwhile. Not for
 * callbacks. */
void cairn_drain(struct cairn *client);

/* Drains the client and releases it. No other thread may be using it. NULL is allowed. */
void cairn_close(struct cairn *client);

/* Releases a result with all that it points to. It may outlive its client. NULL is allowed. */
void cairn_free(void *result);

/* "NOT_FOUND" and so on. Static. */
const char *cairn_code_name(enum cairn_code code);

/* An asynchronous call waits, unless a callback makes it, while this much is outstanding. */
#define CAIRN_MAX_OUTSTANDING_CALLS 16384
#define CAIRN_MAX_OUTSTANDING_BYTES ((size_t)32 << 20)

struct cairn_pool_statistics {
    uint64_t open; /* Connections now, idle ones included. */
    uint64_t idle;
    uint64_t opened;
    uint64_t closed_idle;     /* For max_idle, or to make room under max_open. */
    uint64_t closed_lifetime; /* For max_lifetime_ms. */
    uint64_t waits;           /* Times that max_open held a call back. */
};

struct cairn_statistics {
    uint64_t calls;       /* Started. */
    uint64_t outstanding; /* Started and not ended. */
    uint64_t failures;    /* Ended with any code but CAIRN_OK. */
    uint64_t batches;     /* Messages that carried the namespace's calls. */
    uint64_t resends;     /* Attempts after a call's first. */
    uint64_t failovers;   /* Times that the answers began to come from another node. */
    uint64_t sessions;    /* Opened. */
    struct cairn_pool_statistics pool;
};

void cairn_get_statistics(struct cairn *client, struct cairn_statistics *statistics);

/* Writes. Paths are absolute and UTF-8; times are milliseconds since 1970. */

/* What is left out keeps its value, or in a new inode takes its default. */
struct cairn_attributes {
    bool has_mode;
    bool has_mtime;
    bool has_atime;
    uint32_t mode;
    uint64_t mtime_ms;
    uint64_t atime_ms;
    const char *owner;
    const char *group;
};

/* The write is synced on a majority of the nodes. */
struct cairn_written {
    uint64_t txid;
    uint64_t inode_id; /* What was made, changed, moved or deleted. */
};

/* In every callback, exactly one of `err` and the result is NULL. */
typedef void cairn_written_fn(void *context, const struct cairn_error *err,
                              const struct cairn_written *written);

/* A directory that is already there is a success, and stays as it is. */
struct cairn_mkdir_request {
    const char *path;
    bool parents; /* Make missing ancestors too. */
    struct cairn_attributes attributes;
};

int cairn_mkdir(struct cairn *client, const struct cairn_mkdir_request *request,
                struct cairn_written *result, struct cairn_error *err);
void cairn_mkdir_async(struct cairn *client, const struct cairn_mkdir_request *request,
                       void *context, cairn_written_fn *done);

struct cairn_create_request {
    const char *path;
    bool parents;
    struct cairn_attributes attributes;
    bool overwrite; /* Replace a file or symlink that is there. */
    uint64_t length;
    const char *content; /* Where the bytes are kept, such as a URL. */
};

int cairn_create(struct cairn *client, const struct cairn_create_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_create_async(struct cairn *client, const struct cairn_create_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_symlink_request {
    const char *path;
    bool parents;
    struct cairn_attributes attributes;
    bool overwrite;
    const char *target; /* Stored, never followed. */
};

int cairn_symlink(struct cairn *client, const struct cairn_symlink_request *request,
                  struct cairn_written *result, struct cairn_error *err);
void cairn_symlink_async(struct cairn *client, const struct cairn_symlink_request *request,
                         void *context, cairn_written_fn *done);

struct cairn_rename_request {
    const char *source;
    const char *destination; /* The new path itself, not a directory to move into. */
    bool overwrite;          /* Let a file replace a file, or a directory an empty directory. */
};

int cairn_rename(struct cairn *client, const struct cairn_rename_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_rename_async(struct cairn *client, const struct cairn_rename_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_delete_request {
    const char *path;
    bool recursive;
};

int cairn_delete(struct cairn *client, const struct cairn_delete_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_delete_async(struct cairn *client, const struct cairn_delete_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_set_attributes_request {
    const char *path;
    struct cairn_attributes attributes;
};

int cairn_set_attributes(struct cairn *client, const struct cairn_set_attributes_request *request,
                         struct cairn_written *result, struct cairn_error *err);
void cairn_set_attributes_async(struct cairn *client,
                                const struct cairn_set_attributes_request *request, void *context,
                                cairn_written_fn *done);

/* Reads */

enum cairn_inode_type {
    CAIRN_FILE = 1,
    CAIRN_DIRECTORY = 2,
    CAIRN_SYMLINK = 3,
};

struct cairn_inode {
    const char *name; /* Of a directory's entry in a listing; empty otherwise. */
    uint64_t id;      /* Survives a rename, and is never used again. */
    enum cairn_inode_type type;
    uint32_t mode;
    const char *owner;
    const char *group;
    uint64_t mtime_ms;
    uint64_t atime_ms;
    uint64_t length;     /* Of a file. */
    const char *content; /* Of a file. */
    const char *target;  /* Of a symlink. */
    uint64_t children;   /* Of a directory. */
};

typedef void cairn_inode_fn(void *context, const struct cairn_error *err,
                            const struct cairn_inode *inode);

struct cairn_stat_request {
    const char *path;
};

int cairn_stat(struct cairn *client, const struct cairn_stat_request *request,
               struct cairn_inode **result, struct cairn_error *err);
void cairn_stat_async(struct cairn *client, const struct cairn_stat_request *request, void *context,
                      cairn_inode_fn *done);

/* A page of a directory, ordered by the names' bytes as signed numbers. The listing of a file or
 * symlink is its own inode, with no name. */
struct cairn_listing {
    const struct cairn_inode *entries;
    size_t count;
    bool more; /* Ask again, starting after the last name. Never set in an empty page. */
};

typedef void cairn_listing_fn(void *context, const struct cairn_error *err,
                              const struct cairn_listing *listing);

struct cairn_list_request {
    const char *path;
    const char *start_after;
    uint32_t limit; /* Entries in the page: 1,000 by default, and never over 10,000. */
};

int cairn_list(struct cairn *client, const struct cairn_list_request *request,
               struct cairn_listing **result, struct cairn_error *err);
void cairn_list_async(struct cairn *client, const struct cairn_list_request *request, void *context,
                      cairn_listing_fn *done);

/* What a subtree holds, its root included. Symlinks count as files. */
struct cairn_totals {
    uint64_t files;
    uint64_t directories;
    uint64_t bytes;
};

typedef void cairn_totals_fn(void *context, const struct cairn_error *err,
                             const struct cairn_totals *totals);

struct cairn_usage_request {
    const char *path;
};

int cairn_usage(struct cairn *client, const struct cairn_usage_request *request,
                struct cairn_totals *result, struct cairn_error *err);
void cairn_usage_async(struct cairn *client, const struct cairn_usage_request *request,
                       void *context, cairn_totals_fn *done);

/* One node. Each of these calls makes one attempt at `address`, which is HOST:PORT, and fails with
 * CAIRN_UNAVAILABLE if the node does not answer, though it may have acted. The cairn_cluster_*
 * calls below are built on them, and are what most programs want. */

enum cairn_role {
    CAIRN_UNFORMATTED = 1,
    CAIRN_REBUILDING = 2,
    CAIRN_STANDBY = 3,
    CAIRN_CANDIDATE = 4,
    CAIRN_ACTIVE = 5,
};

/* "active", "standby" and so on; "unknown" for any other number. Static. */
const char *cairn_role_name(enum cairn_role role);

struct cairn_member {
    const char *id;
    const char *address;
};

/* NodeStatus in cairn.proto describes the fields. */
struct cairn_node_status {
    const char *id;
    enum cairn_role role;
    uint64_t epoch;
    const char *active_id;
    const char *cluster_id;
    const struct cairn_member *members;
    size_t member_count;
    uint64_t applied_txid;
    uint64_t checkpoint_txid;
    uint64_t first_log_txid;
    uint64_t last_log_txid;
    bool has_controller;
    uint64_t store_bytes;
    uint64_t image_bytes;
    uint64_t memory_bytes;
    const char *version;
};

typedef void cairn_node_status_fn(void *context, const struct cairn_error *err,
                                  const struct cairn_node_status *status);

/* The node gets a second at most. */
struct cairn_node_status_request {
    const char *address;
};

int cairn_node_status(struct cairn *client, const struct cairn_node_status_request *request,
                      struct cairn_node_status **result, struct cairn_error *err);
void cairn_node_status_async(struct cairn *client, const struct cairn_node_status_request *request,
                             void *context, cairn_node_status_fn *done);

struct cairn_node_format_request {
    const char *address;
};

int cairn_node_format(struct cairn *client, const struct cairn_node_format_request *request,
                      struct cairn_node_status **result, struct cairn_error *err);
void cairn_node_format_async(struct cairn *client, const struct cairn_node_format_request *request,
                             void *context, cairn_node_status_fn *done);

struct cairn_node_failover_request {
    const char *address;
    const char *to; /* The next active's id. Default: the standby that is furthest ahead. */
};

int cairn_node_failover(struct cairn *client, const struct cairn_node_failover_request *request,
                        struct cairn_node_status **result, struct cairn_error *err);
void cairn_node_failover_async(struct cairn *client,
                               const struct cairn_node_failover_request *request, void *context,
                               cairn_node_status_fn *done);

/* A checkpoint or a digest can take minutes. These two ignore the timeout, and wait for as long as
 * the node answers keepalive pings. */
struct cairn_node_checkpoint_request {
    const char *address;
    uint64_t min_txid;
};

int cairn_node_checkpoint(struct cairn *client, const struct cairn_node_checkpoint_request *request,
                          struct cairn_node_status **result, struct cairn_error *err);
void cairn_node_checkpoint_async(struct cairn *client,
                                 const struct cairn_node_checkpoint_request *request, void *context,
                                 cairn_node_status_fn *done);

struct cairn_digest {
    uint64_t txid;
    uint64_t digest;
    uint64_t rows;
};

typedef void cairn_digest_fn(void *context, const struct cairn_error *err,
                             const struct cairn_digest *digest);

struct cairn_node_digest_request {
    const char *address;
    uint64_t txid; /* An applied_txid that some node reported within the last few seconds. */
};

int cairn_node_digest(struct cairn *client, const struct cairn_node_digest_request *request,
                      struct cairn_digest *result, struct cairn_error *err);
void cairn_node_digest_async(struct cairn *client, const struct cairn_node_digest_request *request,
                             void *context, cairn_digest_fn *done);

/* The whole cluster. These calls block. */

struct cairn_node_report {
    const char *id;
    const char *address;
    struct cairn_error error;               /* CAIRN_OK if this node did what was asked. */
    const struct cairn_node_status *status; /* NULL if it gave none. */
    struct cairn_digest digest;             /* From cairn_cluster_verify; else all zeros. */
};

struct cairn_report {
    const struct cairn_node_report *nodes; /* In the configuration's order. */
    size_t count;
};

/* The next three can fail and still give a report, to show which node is at fault: always pass
 * `*report` to cairn_free. It is NULL if no node answered, or none was asked to act. */

/* Asks every member at once. Succeeds if any answers. */
int cairn_cluster_status(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err);

/* Has the node `id`, or with NULL every node, write an image of all that is committed. Succeeds if
 * each of them did. */
int cairn_cluster_checkpoint(struct cairn *client, const char *id, struct cairn_report **report,
                             struct cairn_error *err);

/* Compares every node's digest at one txid. Fails with CAIRN_DAMAGED if two differ or a node finds
 * damage, and otherwise with the error of a node that could not be compared. */
int cairn_cluster_verify(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err);

/* Creates the cluster, if every node is running and empty; nodes that are still starting get a few
 * seconds. `status` is the first node's. */
int cairn_cluster_format(struct cairn *client, struct cairn_node_status **status,
                         struct cairn_error *err);

/* Has the active hand over to the node `to`, or with NULL to the standby that is furthest ahead.
 * `status->active_id` is the new active. */
int cairn_cluster_failover(struct cairn *client, const char *to, struct cairn_node_status **status,
                           struct cairn_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
