/* The sections and keys of the configuration file, as data. Private to config/. */
#ifndef CONFIG_KEYS_H
#define CONFIG_KEYS_H

#include "config/config.h"

enum section {
    SECTION_CLUSTER,
    SECTION_TLS,
    SECTION_FAILOVER,
    SECTION_ETCD,
    SECTION_CHECKPOINT,
    SECTION_SCRUB,
    SECTION_FEED,
    SECTION_NAMESPACE,
    SECTION_ACCESS,
    SECTION_AUDIT,
    SECTION_LIMITS,
    SECTION_HADOOP,
    SECTION_NODE,
    SECTION_COUNT
};

enum key_id {
    KEY_NAME,
    KEY_TRUSTED_NETWORKS,
    KEY_TLS_DIR,
    KEY_HEARTBEAT,
    KEY_LEASE,
    KEY_REPLACE_AFTER,
    KEY_FENCE_COMMAND,
    KEY_FENCE_TIMEOUT,
    KEY_ETCD_ENDPOINTS,
    KEY_ETCD_PREFIX,
    KEY_ETCD_TIMEOUT,
    KEY_ETCD_CA,
    KEY_ETCD_CERTIFICATE,
    KEY_ETCD_KEY,
    KEY_LOG_SIZE,
    KEY_PERIOD,
    KEY_SEGMENT_SIZE,
    KEY_SCRUB_PERIOD,
    KEY_RETENTION,
    KEY_RETENTION_SIZE,
    KEY_SUPERUSER,
    KEY_SUPERUSER_GROUP,
    KEY_ANONYMOUS_USER,
    KEY_UNDELETE_WINDOW,
    KEY_WRITER_SOFT_LIMIT,
    KEY_WRITER_HARD_LIMIT,
    KEY_PROXIES,
    KEY_AUDIT_RECORD,
    KEY_AUDIT_DIR,
    KEY_AUDIT_ROTATION,
    KEY_AUDIT_FILE_SIZE,
    KEY_AUDIT_FILES,
    KEY_CONNECTIONS,
    KEY_USER_CONNECTIONS,
    KEY_SESSIONS,
    KEY_USER_SESSIONS,
    KEY_IN_FLIGHT,
    KEY_USER_IN_FLIGHT,
    KEY_CLIENT_NETWORKS,
    KEY_DATANODE_NETWORKS,
    KEY_NAMESERVICE,
    KEY_BLOCK_SIZE,
    KEY_MIN_BLOCK_SIZE,
    KEY_REPLICATION,
    KEY_DATANODE_HEARTBEAT,
    KEY_STALE_AFTER,
    KEY_DEAD_AFTER,
    KEY_STARTUP_WAIT,
    KEY_RACKS_FILE,
    KEY_CLIENT_ADDRESS,
    KEY_PEER_ADDRESS,
    KEY_HTTP_ADDRESS,
    KEY_HADOOP_ADDRESS,
    KEY_DATA_DIR,
    KEY_ROLE,
    KEY_PRIORITY,
    KEY_COUNT,
};

/* With the type of the field that each fills. */
enum value_type {
    VALUE_NAME,      /* char[NODE_ID_SIZE] */
    VALUE_PRINCIPAL, /* char[PRINCIPAL_SIZE] */
    VALUE_NETWORKS,  /* struct network_list */
    VALUE_ENDPOINTS, /* struct etcd_config */
    VALUE_COMMAND,   /* char[CONFIG_COMMAND_SIZE] */
    VALUE_PROXIES,   /* struct proxy_list */
    VALUE_DURATION,  /* uint64_t, like the next two */
    VALUE_SIZE,
    VALUE_NUMBER,
    VALUE_CHOICE,  /* An enum: the index of the word in `choices`. */
    VALUE_ADDRESS, /* char[ADDRESS_SIZE] */
    VALUE_PATH,    /* char[CONFIG_PATH_SIZE]. A relative one starts at the file's directory. */
};

struct key {
    const char *name;
    enum section section;
    enum value_type type;
    size_t offset;        /* Into struct node_config for a node's key, else into struct config. */
    const char *fallback; /* NULL if the key is required; empty if it has no value then. */
    const char *min;      /* The bounds of a size, a duration or a number. */
    const char *max;
    const char *const *choices; /* Ends with NULL. */
};

/* Should it have the same value on every host? */
static inline bool key_is_shared(const struct key *key)
{
    return key->section != SECTION_NODE && key->type != VALUE_PATH;
}

extern const char *const config_section_names[SECTION_COUNT];
extern const struct key config_keys[KEY_COUNT];

#endif
