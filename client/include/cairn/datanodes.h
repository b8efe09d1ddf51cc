/* DataNodes, and the health of their blocks. Part of cairn.h. */
#ifndef CAIRN_DATANODES_H
#define CAIRN_DATANODES_H

#include "files.h"

/* Anybody may ask for the summary. The list is for the superuser. */
struct cairn_list_datanodes_request {
    bool summary_only;
    const char *start_after; /* A DataNode's id. */
};

/* Bytes on DataNodes' disks. */
struct cairn_disk_usage {
    uint64_t capacity;
    uint64_t used; /* By replicas. */
    uint64_t remaining;
};

enum cairn_datanode_service {
    CAIRN_IN_SERVICE,
    CAIRN_DECOMMISSIONING,
    CAIRN_DECOMMISSIONED, /* All that it holds was safe elsewhere, so it may be switched off. */
};

struct cairn_datanode {
    const char *id;
    const char *host;
    const char *ip;
    unsigned transfer_port, ipc_port;
    const char *rack;
    const char *version;
    bool is_live;
    enum cairn_datanode_service service;
    uint64_t heard_ms; /* Its last heartbeat; 0 if the node that answers has had none. */
    struct cairn_disk_usage usage;
    uint64_t replicas;
    uint64_t unknown_replicas; /* See cairn_agree_to_delete. */
    unsigned failed_volumes;
    uint64_t unsafe_blocks; /* While it is decommissioning: those not yet safe elsewhere. */
};

/* Blocks, by what is wrong with them. One may count in several. */
struct cairn_block_troubles {
    uint64_t missing;          /* No live DataNode has a good replica. */
    uint64_t corrupt;          /* At least one replica is bad. */
    uint64_t under_replicated; /* Not missing, with too few good ones on DataNodes in service. */
    uint64_t endangered;       /* Of those, down to one replica or to DataNodes that are leaving. */
    uint64_t misplaced;        /* Enough replicas, all in one rack though there are others. */
    uint64_t over_replicated;
};

struct cairn_datanode_summary {
    unsigned live;
    unsigned dead; /* Those that are decommissioned count as neither. */
    unsigned decommissioning;
    unsigned decommissioned;
    unsigned failed_volumes;
    struct cairn_disk_usage usage; /* Of the live ones that are in service. */
    uint64_t replicas;
    uint64_t unknown_replicas;
    bool deletion_is_agreed;
    uint64_t pending_deletions;
    /* The rest is known to the active only, once it has looked at every block. */
    bool has_surveyed;
    struct cairn_block_troubles troubles;
    uint64_t transfers; /* Copies under way. */
};

struct cairn_datanodes {
    struct cairn_datanode_summary summary;
    const struct cairn_datanode *datanodes; /* By id. */
    size_t count;
    bool more; /* Ask again, starting after the last id. */
};

typedef void cairn_datanodes_fn(void *context, const struct cairn_error *err,
                                const struct cairn_datanodes *datanodes);

int cairn_list_datanodes(struct cairn *client, const struct cairn_list_datanodes_request *request,
                         struct cairn_datanodes **result, struct cairn_error *err);
void cairn_list_datanodes_async(struct cairn *client,
                                const struct cairn_list_datanodes_request *request, void *context,
                                cairn_datanodes_fn *done);

/* For the superuser. The DataNode gets no new replicas, and its own are copied to others. */
struct cairn_decommission_request {
    const char *datanode; /* Its id, or its HOST or HOST:PORT if only one has that. */
    bool cancel;          /* Put it back in service. */
};

int cairn_decommission(struct cairn *client, const struct cairn_decommission_request *request,
                       struct cairn_written *result, struct cairn_error *err);
void cairn_decommission_async(struct cairn *client,
                              const struct cairn_decommission_request *request, void *context,
                              cairn_written_fn *done);

/* For the superuser: has DataNodes delete the replicas that the cluster cannot account for, such as
 * those written after the backup that it was restored from. It stands until it is withdrawn. */
struct cairn_agree_to_delete_request {
    bool withdraw;
};

int cairn_agree_to_delete(struct cairn *client, const struct cairn_agree_to_delete_request *request,
                          struct cairn_written *result, struct cairn_error *err);
void cairn_agree_to_delete_async(struct cairn *client,
                                 const struct cairn_agree_to_delete_request *request, void *context,
                                 cairn_written_fn *done);

/* A scan, as scans.h describes them, of the blocks of the files at and below `path`. For the
 * superuser, "/" takes in those that only snapshots or the undelete window hold. */
struct cairn_check_blocks_request {
    const char *path;
};

struct cairn_troubled_block {
    const char *path; /* Of its file. Empty if that has been deleted. */
    uint64_t inode_id;
    bool is_retained; /* Only a snapshot or the undelete window holds it. */
    uint64_t id;
    uint64_t length;
    unsigned replication;
    unsigned good_replicas;    /* On DataNodes in service. */
    unsigned leaving_replicas; /* Good ones, on the others. */
    unsigned corrupt_replicas;
    bool is_missing;
    bool is_under_replicated;
    bool is_misplaced;
    bool is_open; /* It is missing, and keeps its file open. */
};

struct cairn_open_file {
    const char *path;
    uint64_t inode_id;
    const char *user;
    const char *holder;
};

struct cairn_block_totals {
    uint64_t files, blocks, bytes;
    uint64_t retained_blocks, retained_bytes; /* These are not among the others. */
    struct cairn_block_troubles troubles;
};

struct cairn_checked_blocks {
    const struct cairn_troubled_block *troubled;
    size_t troubled_count;
    const struct cairn_open_file *open_files;
    size_t open_file_count;
    const char *const *denied; /* Directories that the user may not search. */
    size_t denied_count;
    uint64_t txid;
    struct cairn_block_totals totals; /* Of all pages so far. */
};

typedef bool cairn_checked_blocks_fn(void *context, const struct cairn_checked_blocks *page);

int cairn_check_blocks(struct cairn *client, const struct cairn_check_blocks_request *request,
                       void *context, cairn_checked_blocks_fn *on_page, struct cairn_error *err);

#endif
