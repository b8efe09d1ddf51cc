/* How much a subtree holds, and may hold. Part of cairn.h. */
#ifndef CAIRN_USAGE_H
#define CAIRN_USAGE_H

#include "files.h"

/* What only a snapshot or the undelete window holds does not count. */
struct cairn_quota {
    bool has_names;
    bool has_bytes;
    uint64_t names; /* Files and directories, the directory itself included. */
    uint64_t bytes; /* Of `space`. */
};

/* What a subtree holds, its root included. Symlinks count as files. */
struct cairn_totals {
    uint64_t files;
    uint64_t directories;
    uint64_t bytes;
    struct cairn_quota quota; /* The directory's own. */
    uint64_t
        space; /* `bytes` with every replica counted, and in full a block that is being written. */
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

/* For the superuser. A limit that is neither given nor cleared stays as it is. */
struct cairn_set_quota_request {
    const char *path;
    struct cairn_quota quota;
    bool clear_names;
    bool clear_bytes;
};

int cairn_set_quota(struct cairn *client, const struct cairn_set_quota_request *request,
                    struct cairn_written *result, struct cairn_error *err);
void cairn_set_quota_async(struct cairn *client, const struct cairn_set_quota_request *request,
                           void *context, cairn_written_fn *done);

#endif
