#include "server/store/sweep.h"

#define SLICE_BYTES (2 * MIB)

static bool is_done(const struct sweep *sweep)
{
    return sweep->table == TABLE_COUNT;
}

static int sweep_table(struct sweep *sweep, struct scan *scan, size_t *bytes,
                       struct cairn_error *err)
{
    for (struct row row; scan_next(scan, &row);) {
        if (*bytes >= SLICE_BYTES) {
            sweep->next_key_size = (size_t)(bytes_copy(sweep->next_key, row.key) - sweep->next_key);
            return 0;
        }
        *bytes += row.key.size + row.value.size;
        sweep->digest += row.hash;
        sweep->rows++;
        if (sweep->work->visit != NULL)
            TRY(sweep->work->visit(sweep, sweep->table, &row, err));
    }
    sweep->table++;
    sweep->next_key_size = 0;
    return 0;
}

static int run_slice(struct job *job, struct cairn_error *err)
{
    struct sweep *sweep = CONTAINER_OF(job, struct sweep, job);
    size_t bytes = 0;
    int rc = 0;

    while (rc == 0 && bytes < SLICE_BYTES && !is_done(sweep)) {
        struct scan scan;
        scan_open(&scan, sweep->view, sweep->table,
                  bytes_of(sweep->next_key, sweep->next_key_size));
        rc = sweep_table(sweep, &scan, &bytes, err);
        scan_close(&scan);
    }
    sources_rest(&sweep->sources);
    if (is_done(sweep) && sweep->digest != sweep->pin.mark.digest)
        view_report_damage(sweep->view, "its rows do not add up to its digest");
    if (sweep->fault.code == CAIRN_OK)
        return rc;
    *err = sweep->fault;
    return (int)err->code;
}

static void submit_slice(struct sweep *sweep)
{
    sweep->view = store_lend(sweep->store, &sweep->pin, &sweep->sources, &sweep->fault);
    sweep->host->submit(sweep->host, sweep->lane, &sweep->job);
}

static void finish_slice(struct job *job)
{
    struct sweep *sweep = CONTAINER_OF(job, struct sweep, job);

    store_take_back(sweep->store, &sweep->sources);
    if (sweep->fault.code != CAIRN_OK)
        host_raise_fault(sweep->host, &sweep->fault);
    if (job->result == 0 && !is_done(sweep)) {
        submit_slice(sweep);
        return;
    }
    sweep_stop(sweep);
    sweep->work->done(sweep, job->result == 0 ? NULL : &job->error);
}

bool sweep_start(struct sweep *sweep, struct host *host, struct store *store, uint64_t txid,
                 const struct sweep_work *work)
{
    CHECK(sweep->store == NULL);
    *sweep = (struct sweep){.host = host,
                            .work = work,
                            .lane = LANE_BACKGROUND,
                            .job = {.run = run_slice, .done = finish_slice}};
    if (!store_pin(store, txid, &sweep->pin))
        return false;
    sweep->store = store;
    submit_slice(sweep);
    return true;
}

void sweep_stop(struct sweep *sweep)
{
    if (sweep->store == NULL)
        return;
    store_take_back(sweep->store, &sweep->sources);
    store_unpin(sweep->store, &sweep->pin);
    sweep->store = NULL;
}
