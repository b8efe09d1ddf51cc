/* Snapshots of directories. Any read can look into one at DIR/.snapshot/NAME. Part of cairn.h. */
#ifndef CAIRN_SNAPSHOTS_H
#define CAIRN_SNAPSHOTS_H

#include "files.h"

/* For the superuser: lets the directory's owner take snapshots of it, or stops that. */
struct cairn_allow_snapshots_request {
    const char *path;
    bool allow;
};

int cairn_allow_snapshots(struct cairn *client, const struct cairn_allow_snapshots_request *request,
                          struct cairn_written *result, struct cairn_error *err);
void cairn_allow_snapshots_async(struct cairn *client,
                                 const struct cairn_allow_snapshots_request *request, void *context,
                                 cairn_written_fn *done);

struct cairn_create_snapshot_request {
    const char *path;
    const char *name;
};

int cairn_create_snapshot(struct cairn *client, const struct cairn_create_snapshot_request *request,
                          struct cairn_written *result, struct cairn_error *err);
void cairn_create_snapshot_async(struct cairn *client,
                                 const struct cairn_create_snapshot_request *request, void *context,
                                 cairn_written_fn *done);

struct cairn_delete_snapshot_request {
    const char *path;
    const char *name;
};

int cairn_delete_snapshot(struct cairn *client, const struct cairn_delete_snapshot_request *request,
                          struct cairn_written *result, struct cairn_error *err);
void cairn_delete_snapshot_async(struct cairn *client,
                                 const struct cairn_delete_snapshot_request *request, void *context,
                                 cairn_written_fn *done);

struct cairn_rename_snapshot_request {
    const char *path;
    const char *name;
    const char *new_name;
};

int cairn_rename_snapshot(struct cairn *client, const struct cairn_rename_snapshot_request *request,
                          struct cairn_written *result, struct cairn_error *err);
void cairn_rename_snapshot_async(struct cairn *client,
                                 const struct cairn_rename_snapshot_request *request, void *context,
                                 cairn_written_fn *done);

/* Puts a subtree back as a snapshot has it. It is not atomic: if it fails, call it again to finish.
 */
struct cairn_restore_snapshot_request {
    const char *path; /* DIR/.snapshot/NAME, or a path below it. */
};

int cairn_restore_snapshot(struct cairn *client,
                           const struct cairn_restore_snapshot_request *request,
                           struct cairn_written *result, struct cairn_error *err);
void cairn_restore_snapshot_async(struct cairn *client,
                                  const struct cairn_restore_snapshot_request *request,
                                  void *context, cairn_written_fn *done);

struct cairn_snapshot {
    const char *name;
    uint64_t txid;
    uint64_t time_ms;
};

struct cairn_snapshots {
    const struct cairn_snapshot *snapshots; /* In the order of a listing. */
    size_t count;
    bool more; /* Ask again, starting after the last name. Never set in an empty page. */
};

typedef void cairn_snapshots_fn(void *context, const struct cairn_error *err,
                                const struct cairn_snapshots *snapshots);

struct cairn_list_snapshots_request {
    const char *path;
    const char *start_after;
};

int cairn_list_snapshots(struct cairn *client, const struct cairn_list_snapshots_request *request,
                         struct cairn_snapshots **result, struct cairn_error *err);
void cairn_list_snapshots_async(struct cairn *client,
                                const struct cairn_list_snapshots_request *request, void *context,
                                cairn_snapshots_fn *done);

#endif
