/* A store with no node around it, for work that is done offline. Each call runs to its end. */
#ifndef SERVER_BACKUP_WORKBENCH_H
#define SERVER_BACKUP_WORKBENCH_H

#include "server/checkpoint/image.h"
#include "server/editlog/batch.h"
#include "server/namespace/namespace.h"

/* It must not move. */
struct workbench {
    struct host host;
    struct job *jobs;
    uint64_t now_ms;     /* Stands still, so that only full overlays are flushed. */
    struct store *store; /* NULL until workbench_open. */
    struct namespace namespace;
};

void workbench_init(struct workbench *bench);
int workbench_open(struct workbench *bench, const char *store_path, struct cairn_error *err);
void workbench_close(struct workbench *bench);

/* Runs the jobs that have been submitted to its host. */
int workbench_run_jobs(struct workbench *bench, struct cairn_error *err);

/* Call after each of the store's marks. */
int workbench_step(struct workbench *bench, struct cairn_error *err);

/* apply_batch, and a step. */
int workbench_apply(struct workbench *bench, const struct batch *batch, struct cairn_error *err);

/* Brings the store's file up to the last mark. */
int workbench_flush(struct workbench *bench, struct cairn_error *err);

/* Visits the rows of the last mark, in order. */
int workbench_visit_rows(struct workbench *bench, void *context, sweep_fn *visit,
                         struct cairn_error *err);

/* Writes an image of the last mark, and verifies it. */
int workbench_write_image(struct workbench *bench, const char *path, const uuid_t cluster_id,
                          struct cairn_error *err);

#endif
