#include "server/store/sweep.h"

#define SLICE_BYTES (2 * MIB)

bool sweep_begin(struct sweep *sweep, struct store *store, uint64_t txid)
{
    *sweep = (struct sweep){.store = store};
    return store_pin(store, txid, &sweep->pin);
}

void sweep_end(struct sweep *sweep)
{
    sources_close(&sweep->sources);
    store_unpin(sweep->store, &sweep->pin);
}

void sweep_before_slice(struct sweep *sweep)
{
    sweep->view = store_lend(sweep->store, &sweep->pin, &sweep->sources, &sweep->fault);
}

void sweep_after_slice(struct sweep *sweep, struct host *host)
{
    sources_close(&sweep->sources);
    if (sweep->fault.code != CAIRN_OK)
        host_raise_fault(host, &sweep->fault);
}

static int sweep_table(struct sweep *sweep, struct scan *scan, size_t *bytes, void *context,
                       sweep_fn *visit, struct cairn_error *err)
{
    for (struct row row; scan_next(scan, &row);) {
        if (*bytes >= SLICE_BYTES) {
            sweep->next_key_size = (size_t)(bytes_copy(sweep->next_key, row.key) - sweep->next_key);
            return 0;
        }
        *bytes += row.key.size + row.value.size;
        sweep->digest += row.hash;
        sweep->rows++;
        if (visit != NULL)
            TRY(visit(context, sweep->table, &row, err));
    }
    sweep->table++;
    sweep->next_key_size = 0;
    return 0;
}

int sweep_slice(struct sweep *sweep, void *context, sweep_fn *visit, struct cairn_error *err)
{
    size_t bytes = 0;
    int rc = 0;

    while (rc == 0 && bytes < SLICE_BYTES && !sweep_is_done(sweep)) {
        struct scan scan;
        scan_open(&scan, sweep->view, sweep->table,
                  bytes_of(sweep->next_key, sweep->next_key_size));
        rc = sweep_table(sweep, &scan, &bytes, context, visit, err);
        scan_close(&scan);
    }
    sources_rest(&sweep->sources);
    if (sweep_is_done(sweep) && sweep->digest != sweep->pin.mark.digest)
        view_report_damage(sweep->view, "its rows do not add up to its digest");
    if (sweep->fault.code == CAIRN_OK)
        return rc;
    *err = sweep->fault;
    return (int)err->code;
}
