#include "server/node/audit.h"

static void finish(struct sweep *sweep, const struct cairn_error *failure)
{
    struct audit *audit = CONTAINER_OF(sweep, struct audit, sweep);

    audit->running = false;
    audit->passed_count += failure == NULL;
    audit->rows = sweep->rows;
}

void audit_start(struct audit *audit, struct host *host, struct store *store, uint64_t txid)
{
    static const struct sweep_work work = {.done = finish};

    audit->running = sweep_start(&audit->sweep, host, store, txid, &work);
}

void audit_stop(struct audit *audit)
{
    sweep_stop(&audit->sweep);
    audit->running = false;
}
