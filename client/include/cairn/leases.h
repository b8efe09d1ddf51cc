/* Write leases: a file has one writer. Part of cairn.h.
 *
 * The library renews nothing by itself. Call cairn_renew_lease well within the cluster's soft limit
 * (60 s by default), after which another writer may take the file. */
#ifndef CAIRN_LEASES_H
#define CAIRN_LEASES_H

#include "files.h"

/* Opens a file for writing. The result's inode_id and txid name the lease. */
struct cairn_append_request {
    const char *path;
    const char *holder; /* The writer's name for itself, such as a UUID. */
};

int cairn_append(struct cairn *client, const struct cairn_append_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_append_async(struct cairn *client, const struct cairn_append_request *request,
                        void *context, cairn_written_fn *done);

/* Renews all of the user's leases with this holder; CAIRN_LEASE_EXPIRED if there is none. */
struct cairn_renew_lease_request {
    const char *holder;
};

int cairn_renew_lease(struct cairn *client, const struct cairn_renew_lease_request *request,
                      struct cairn_written *result, struct cairn_error *err);
void cairn_renew_lease_async(struct cairn *client, const struct cairn_renew_lease_request *request,
                             void *context, cairn_written_fn *done);

/* Ends a lease; CAIRN_LEASE_EXPIRED if it has been lost. A file that a quota refuses stays open. */
struct cairn_close_file_request {
    uint64_t inode_id; /* These two from the cairn_create or cairn_append that opened it. */
    uint64_t lease_txid;
    uint64_t length;     /* Not below the length that the file has. */
    const char *content; /* Default: as it is. */
};

int cairn_close_file(struct cairn *client, const struct cairn_close_file_request *request,
                     struct cairn_written *result, struct cairn_error *err);
void cairn_close_file_async(struct cairn *client, const struct cairn_close_file_request *request,
                            void *context, cairn_written_fn *done);

/* Ends any lease on the file at once, and leaves the file as it is. If a block was being written,
 * the result is pending until that is recovered. If no live DataNode has that block it is
 * CAIRN_WRONG_STATE, unless `force` closes the file at its known length and gives up the rest. */
struct cairn_recover_lease_request {
    const char *path;
    bool force;
};

int cairn_recover_lease(struct cairn *client, const struct cairn_recover_lease_request *request,
                        struct cairn_written *result, struct cairn_error *err);
void cairn_recover_lease_async(struct cairn *client,
                               const struct cairn_recover_lease_request *request, void *context,
                               cairn_written_fn *done);

/* Shortens a file that no live writer has open. A cut within a block is pending. */
struct cairn_truncate_request {
    const char *path;
    uint64_t length;
    const char *content; /* Default: as it is. */
};

int cairn_truncate(struct cairn *client, const struct cairn_truncate_request *request,
                   struct cairn_written *result, struct cairn_error *err);
void cairn_truncate_async(struct cairn *client, const struct cairn_truncate_request *request,
                          void *context, cairn_written_fn *done);

#endif
