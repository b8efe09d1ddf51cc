#include "server/backup/workbench.h"

#include <utlist.h>

#include "base/clock.h"
#include "server/node/apply.h"

static void submit(struct host *host, enum lane lane, struct job *job)
{
    (void)lane;
    DL_APPEND(CONTAINER_OF(host, struct workbench, host)->jobs, job);
}

static uint64_t now_ms(struct host *host)
{
    return CONTAINER_OF(host, struct workbench, host)->now_ms;
}

static void new_uuid(struct host *host, uuid_t uuid)
{
    (void)host;
    uuid_generate_random(uuid);
}

void workbench_init(struct workbench *bench)
{
    *bench = (struct workbench){
        .host = {.submit = submit, .now_ms = now_ms, .new_uuid = new_uuid, .name = "cairn"}};
}

int workbench_open(struct workbench *bench, const char *store_path, struct cairn_error *err)
{
    TRY(store_open(&bench->host, store_path, &store_default_limits, &bench->store, err));
    namespace_open(&bench->namespace, bench->store);
    return host_check(&bench->host, err);
}

void workbench_close(struct workbench *bench)
{
    if (bench->store == NULL)
        return;
    namespace_close(&bench->namespace);
    store_close(bench->store);
    bench->store = NULL;
}

int workbench_run_jobs(struct workbench *bench, struct cairn_error *err)
{
    int rc = 0;

    for (struct job *job; (job = bench->jobs) != NULL;) {
        DL_DELETE(bench->jobs, job);
        job->result = job->run(job, &job->error);
        if (job->result != 0) {
            rc = job->result;
            *err = job->error;
        }
        job->done(job);
    }
    return rc != 0 ? rc : host_check(&bench->host, err);
}

int workbench_step(struct workbench *bench, struct cairn_error *err)
{
    store_rest(bench->store);
    for (;;) {
        store_step(bench->store, UINT64_MAX);
        if (!store_is_flushing(bench->store))
            return host_check(&bench->host, err);
        TRY(workbench_run_jobs(bench, err));
    }
}

int workbench_apply(struct workbench *bench, const struct batch *batch, struct cairn_error *err)
{
    TRY(apply_batch(&bench->namespace, batch, err));
    return workbench_step(bench, err);
}

int workbench_flush(struct workbench *bench, struct cairn_error *err)
{
    bench->now_ms += store_default_limits.overlay_age_ms;
    TRY(workbench_step(bench, err));
    CHECK(store_flushed(bench->store).position.txid == store_txid(bench->store));
    return 0;
}

struct visiting {
    struct sweep sweep;
    void *context;
    sweep_fn *visit;
};

static int visit_row(void *sweep, unsigned table, const struct row *row, struct cairn_error *err)
{
    struct visiting *visiting = CONTAINER_OF(sweep, struct visiting, sweep);

    return visiting->visit(visiting->context, table, row, err);
}

/* workbench_run_jobs reports a failure. */
static void finish_rows(struct sweep *sweep, const struct cairn_error *failure)
{
    (void)sweep;
    (void)failure;
}

int workbench_visit_rows(struct workbench *bench, void *context, sweep_fn *visit,
                         struct cairn_error *err)
{
    static const struct sweep_work work = {.visit = visit_row, .done = finish_rows};
    struct visiting visiting = {.context = context, .visit = visit};

    CHECK(
        sweep_start(&visiting.sweep, &bench->host, bench->store, store_txid(bench->store), &work));
    return workbench_run_jobs(bench, err);
}

int workbench_write_image(struct workbench *bench, const char *path, const uuid_t cluster_id,
                          struct cairn_error *err)
{
    struct image_header header = {.mark = store_applied(bench->store), .time_ms = clock_wall_ms()};
    struct image_writer writer;

    uuid_copy(header.cluster_id, cluster_id);
    int rc = image_writer_open(&writer, path, &header, err);
    if (rc == 0)
        rc = workbench_visit_rows(bench, &writer, image_writer_add, err);
    if (rc == 0)
        rc = image_writer_finish(&writer, err);
    image_writer_close(&writer);
    return rc != 0 ? rc : image_verify(path, &header, err);
}
