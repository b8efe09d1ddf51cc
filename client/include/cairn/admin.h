/* Administration: one node, or the cluster as a whole. Part of cairn.h. */
#ifndef CAIRN_ADMIN_H
#define CAIRN_ADMIN_H

#include "client.h"

/* One node. Each of these calls makes one attempt at `address`, which is HOST:PORT, and fails with
 * CAIRN_UNAVAILABLE if the node does not answer, though it may have acted. The cairn_cluster_*
 * calls below are built on them, and are what most programs want. */

enum cairn_role {
    CAIRN_UNFORMATTED = 1,
    CAIRN_REBUILDING = 2,
    CAIRN_STANDBY = 3,
    CAIRN_CANDIDATE = 4,
    CAIRN_ACTIVE = 5,
    CAIRN_OBSERVER = 6,
    CAIRN_SPARE = 7,
    CAIRN_REMOVED = 8,
};

/* "active", "standby" and so on; "unknown" for any other number. Static. */
const char *cairn_role_name(enum cairn_role role);

enum cairn_duty {
    CAIRN_DUTY_VOTER = 0,
    CAIRN_DUTY_OBSERVER = 1,
    CAIRN_DUTY_SPARE = 2,
};

/* Member in cairn.proto describes the fields. */
struct cairn_member {
    const char *id;
    const char *address;
    const char *peer_address;
    const char *http_address;
    enum cairn_duty duty;
    bool has_joined;
    bool votes;
    bool in_maintenance;
    const char *replaces;
    bool is_in_touch;
    uint64_t silent_ms;
    uint64_t lag_txids;
    unsigned priority;
    unsigned known_format;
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
    bool disk_is_full;
    uint64_t compared_txid;
    uint64_t scrubs;
    bool has_evidence;
    bool in_dispute;
    unsigned format;
    bool is_read_only;
    bool in_maintenance;
};

/* The member with that id, or NULL. */
const struct cairn_member *cairn_find_member(const struct cairn_node_status *status,
                                             const char *id);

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
    uint64_t damaged_files; /* Segments and images that the node is replacing. */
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

struct cairn_setting {
    const char *name;
    uint64_t fingerprint;
};

/* NodeHealth in cairn.proto describes the fields. */
struct cairn_health {
    uint64_t time_ms;
    uint64_t disk_free_bytes;
    uint64_t disk_total_bytes;
    bool is_stalled;
    uint64_t recent_syncs;
    uint64_t sync_p99_us;
    uint64_t checkpoint_time_ms;
    bool checkpoint_is_overdue;
    const char *checkpoint_failure;
    uint64_t certificate_expires_ms;
    uint64_t retention_ms;
    uint64_t retention_bytes;
    const struct cairn_setting *settings;
    size_t setting_count;
    const char *const *configured_nodes;
    size_t configured_node_count;
    bool lacks_hadoop_address;
};

/* The whole cluster. These calls block. */

struct cairn_node_report {
    const char *id;
    const char *address;
    struct cairn_error error;               /* CAIRN_OK if this node did what was asked. */
    const struct cairn_node_status *status; /* NULL if it gave none. */
    struct cairn_digest digest;             /* From cairn_cluster_verify; else all zeros. */
    struct cairn_health health;             /* From cairn_cluster_health; else all zeros. */
};

struct cairn_report {
    const struct cairn_node_report *nodes; /* The members, as the best informed node lists them. */
    size_t count;
};

/* The next four can fail and still give a report, to show which node is at fault: always pass
 * `*report` to cairn_free. It is NULL if no node answered, or none was asked to act. */

/* Asks every member at once. Succeeds if any answers. */
int cairn_cluster_status(struct cairn *client, struct cairn_report **report,
                         struct cairn_error *err);

/* The same, with the health of each node that has no error. */
int cairn_cluster_health(struct cairn *client, struct cairn_report **report,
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

/* The next four return once the change has committed, with the status of the active that made it.
 * The cluster then works toward it by itself. The requests in cairn.proto say more. */

struct cairn_add_member_request {
    const char *id;
    const char *address;
    const char *peer_address;
    const char *http_address; /* These two may be NULL. */
    const char *replaces;
    enum cairn_duty duty;
};

int cairn_cluster_add_member(struct cairn *client, const struct cairn_add_member_request *request,
                             struct cairn_node_status **status, struct cairn_error *err);
int cairn_cluster_remove_member(struct cairn *client, const char *id,
                                struct cairn_node_status **status, struct cairn_error *err);
int cairn_cluster_set_maintenance(struct cairn *client, const char *id, bool on,
                                  struct cairn_node_status **status, struct cairn_error *err);
int cairn_cluster_set_read_only(struct cairn *client, bool on, struct cairn_node_status **status,
                                struct cairn_error *err);

/* Waits for an active, and gives its status. */
int cairn_cluster_find_active(struct cairn *client, struct cairn_node_status **status,
                              struct cairn_error *err);

/* Failover in cairn.proto describes the fields. */
struct cairn_failover {
    uint64_t epoch;
    uint64_t time_ms;
    const char *from;
    const char *to;
    const char *cause;       /* Its name in lower case, such as "silence". */
    const char *explanation; /* The same in words. */
    uint64_t duration_ms;
};

struct cairn_failovers {
    const struct cairn_failover *failovers; /* The oldest first. */
    size_t count;
};

/* From the node that is furthest ahead. It needs no active. */
int cairn_cluster_history(struct cairn *client, struct cairn_failovers **history,
                          struct cairn_error *err);

#endif
