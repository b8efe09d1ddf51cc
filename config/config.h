/* The cluster's configuration file: one INI file, the same on every host. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/error.h"
#include "config/proxies.h"

#define CONFIG_MAX_NODES 16
#define CONFIG_MAX_NETWORKS 64
#define CONFIG_MAX_KEYS 96
#define CONFIG_MAX_ETCD_ENDPOINTS 9
#define CONFIG_COMMAND_SIZE (4095 + 1)
#define NODE_ID_SIZE (32 + 1)
#define ADDRESS_SIZE (255 + sizeof ":65535")
#define PRINCIPAL_SIZE (255 + 1)
#define CONFIG_PATH_SIZE 4096

/* What a member is there for: its `role` in the file. */
enum duty {
    DUTY_VOTER,
    DUTY_OBSERVER, /* Serves reads, and never votes. */
    DUTY_SPARE,    /* Keeps a copy, to take the place of a voter that stays dead. */
};

extern const char *const duty_names[]; /* Ends with NULL. */

/* What the audit log records, besides every refusal. */
enum audit_scope {
    AUDIT_AUTO, /* Changes with TLS. Without it names are only claims, and the log is off. */
    AUDIT_OFF,
    AUDIT_CHANGES,
    AUDIT_ALL,
};

enum audit_rotation {
    ROTATION_OWN,
    ROTATION_EXTERNAL, /* As by logrotate. */
};

struct node_config {
    char id[NODE_ID_SIZE];
    char client_address[ADDRESS_SIZE]; /* HOST:PORT */
    char peer_address[ADDRESS_SIZE];
    char http_address[ADDRESS_SIZE];   /* May be empty. */
    char hadoop_address[ADDRESS_SIZE]; /* So may this. */
    char data_dir[CONFIG_PATH_SIZE];   /* Absolute. */
    enum duty duty;                    /* At a format or an addition. From then on the log says. */
    uint64_t priority;
};

struct network {
    uint8_t address[16]; /* IPv6, or IPv4 mapped into it. */
    unsigned prefix_bits;
};

struct network_list {
    struct network networks[CONFIG_MAX_NETWORKS];
    size_t count;
};

struct hadoop_config {
    struct network_list client_networks, datanode_networks; /* Loopback too has to be listed. */
    char nameservice[NODE_ID_SIZE];                         /* Empty for the cluster's name. */
    uint64_t block_bytes, min_block_bytes, replication;
    uint64_t heartbeat_ms, stale_after_ms, dead_after_ms; /* Of DataNodes. */
    uint64_t startup_wait_ms;
    char racks_file[CONFIG_PATH_SIZE]; /* Empty for one rack. */
};

struct etcd_config {
    struct etcd_endpoint {
        char address[ADDRESS_SIZE];
        const char *scheme; /* Static: "http://", "https://" or "". */
    } endpoints[CONFIG_MAX_ETCD_ENDPOINTS];
    size_t endpoint_count; /* With 0, the quorum is the lock. */
    char prefix[PRINCIPAL_SIZE];
    uint64_t timeout_ms;
    char ca_file[CONFIG_PATH_SIZE]; /* Empty for plaintext. */
    char certificate_file[CONFIG_PATH_SIZE];
    char key_file[CONFIG_PATH_SIZE];
};

struct config {
    char name[NODE_ID_SIZE];
    struct network_list trusted_networks;

    char tls_dir[CONFIG_PATH_SIZE]; /* Empty for plaintext. */

    uint64_t heartbeat_ms;
    uint64_t lease_ms;
    uint64_t replace_after_ms;
    char fence_command[CONFIG_COMMAND_SIZE]; /* May be empty. */
    uint64_t fence_timeout_ms;
    struct etcd_config etcd;

    uint64_t checkpoint_log_bytes;
    uint64_t checkpoint_period_ms;
    uint64_t segment_bytes;

    uint64_t scrub_period_ms;

    uint64_t retention_ms; /* A subscription expires after this much silence, or this much lag. */
    uint64_t retention_bytes;

    char superuser[PRINCIPAL_SIZE]; /* Empty for the account that runs the server. */
    char superuser_group[PRINCIPAL_SIZE];
    char anonymous_user[PRINCIPAL_SIZE]; /* Whom a caller that gives no name is taken for. */
    uint64_t undelete_window_ms;         /* 0 keeps nothing. */
    uint64_t writer_soft_limit_ms;       /* Of a write lease that is not renewed. */
    uint64_t writer_hard_limit_ms;

    struct proxy_list proxies;

    enum audit_scope audit_scope;
    char audit_dir[CONFIG_PATH_SIZE]; /* Empty for audit/ in each node's data directory. */
    enum audit_rotation audit_rotation;
    uint64_t audit_file_bytes, audit_files;

    uint64_t max_connections, max_user_connections;
    uint64_t max_sessions, max_user_sessions;
    uint64_t max_bytes, max_user_bytes; /* In flight. */

    struct hadoop_config hadoop;

    struct node_config nodes[CONFIG_MAX_NODES]; /* In the file's order. */
    size_t node_count;

    uint64_t fingerprints[CONFIG_MAX_KEYS]; /* For config_next_setting. */
};

/* The default settings, and no nodes. */
void config_init(struct config *config);

/* Fails with CAIRN_INVALID_ARGUMENT and a message that names the file, the line and the cause, or
 * with CAIRN_IO. Resolves no names. One thread at a time: inih's switches are process-wide. */
int config_load(struct config *config, const char *path, struct cairn_error *err);

/* A key that should have the same value on every host. */
struct setting {
    char name[64];        /* "[section] key" */
    uint64_t fingerprint; /* Equal for equal values, however they are spelt. */
};

/* Start with `*key` at 0. Returns false after the last. */
bool config_next_setting(const struct config *config, size_t *key, struct setting *setting);

/* The node's index in `nodes`, or -1. */
int config_find_node(const struct config *config, const char *id);

/* Could this be the id of a node? */
bool config_is_name(struct bytes name);

/* What Hadoop's clients call the cluster, as in hdfs://NAME/. */
static inline const char *config_nameservice(const struct config *config)
{
    return config->hadoop.nameservice[0] != '\0' ? config->hadoop.nameservice : config->name;
}

struct sockaddr;
struct in6_addr;

/* Returns false unless it is an IP address. IPv4 is mapped into IPv6. */
bool ip_of_socket(const struct sockaddr *address, struct in6_addr *ip);

bool network_list_contains(const struct network_list *list, const struct in6_addr *ip);

/* Is this a loopback address, or one in a trusted network? With TLS and no such network, any is. */
bool config_trusts(const struct config *config, const struct sockaddr *address);

/* Call before binding. Resolves the node's two addresses, and fails with CAIRN_INVALID_ARGUMENT
 * unless all that they resolve to is trusted, or with CAIRN_IO if a name does not resolve. */
int config_check_listen(const struct config *config, int node, struct cairn_error *err);

#endif
