/* A DataNode and its volumes, which Hadoop calls storages. Only server/datanodes/ changes them. */
#ifndef SERVER_DATANODES_DATANODE_H
#define SERVER_DATANODES_DATANODE_H

#include <netinet/in.h>

#include "base/bytes.h"

#define MAX_DATANODES 16384
#define MAX_VOLUMES 64 /* Of one DataNode. */
#define DATANODE_ID_SIZE (127 + 1)
#define DATANODE_NAME_SIZE (255 + 1)
#define DEFAULT_RACK "/default-rack"

/* The numbers are Hadoop's. */
enum medium {
    MEDIUM_DISK = 1,
    MEDIUM_SSD = 2,
    MEDIUM_ARCHIVE = 3,
    MEDIUM_RAM_DISK = 4,
    MEDIUM_PROVIDED = 5,
    MEDIUM_NVDIMM = 6,
};

struct capacity {
    uint64_t total_bytes, used_bytes, pool_bytes, other_bytes, free_bytes;
};

struct volume {
    struct datanode *datanode;
    char id[DATANODE_ID_SIZE];
    enum medium medium;
    bool is_read_only;
    struct capacity capacity;

    bool has_reported;      /* In full, since its DataNode registered or came back. */
    bool is_fresh;          /* It has reported since it learnt that this node is active. Until then
                             * it may have obeyed another, so its replicas prove nothing. */
    uint64_t replica_count; /* As reported, whatever their condition. */
    uint64_t doubted_count; /* Of those, the ones that wait for an operator's agreement. */

    uint32_t promised_blocks;   /* Placed here since the last heartbeat, and not yet received. */
    uint32_t tag, expected_tag; /* See tags.h. */
    uint64_t serial;            /* No other volume has had it. */
};

/* What a DataNode says of itself. All of its text is printable ASCII. */
struct datanode_address {
    char uuid[DATANODE_ID_SIZE];
    char ip[INET6_ADDRSTRLEN]; /* As its connection shows. */
    char host_name[DATANODE_NAME_SIZE];
    uint16_t data_port, info_port, secure_info_port, ipc_port;
};

struct datanode_load {
    uint32_t transfers; /* Copies that it is sending. */
    uint32_t streams;   /* Reads and writes. */
    uint32_t failed_volumes;
};

enum liveness {
    DATANODE_LIVE,
    DATANODE_STALE, /* Silent for a while: it is read last, and written only for want of others. */
    DATANODE_DEAD,  /* Its volumes and replicas are forgotten. */
};

enum service_state {
    IN_SERVICE,
    DECOMMISSIONING,
    DECOMMISSIONED,
};

struct datanode {
    uint32_t index;
    struct datanode_address address;
    char version[DATANODE_ID_SIZE];
    char rack[DATANODE_NAME_SIZE];
    uint32_t rack_number; /* Equal for equal racks. */

    enum liveness liveness;
    enum service_state service; /* The healer keeps this up to date. */
    uint64_t heard_ms;          /* Its last heartbeat, on the host's clock. */
    uint64_t reported_ms;       /* Its last full report; 0 for none. */
    struct datanode_load load;
    struct capacity capacity; /* The sum of its volumes'. */
    struct volume *volumes[MAX_VOLUMES];
    size_t volume_count;

    uint64_t balancer_bandwidth; /* Bytes a second, for the next heartbeat to send; or 0. */
};

/* Is it printable ASCII, that fits a field of `size` bytes with its NUL? */
static inline bool datanode_text_fits(struct bytes text, size_t size)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    return text.size < size;
}

#endif
