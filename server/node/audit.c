#include "server/node/audit.h"

static int run_slice(struct job *job, struct cairn_error *err)
{
    return sweep_slice(&CONTAINER_OF(job, struct audit, job)->sweep, NULL, NULL, err);
}

static void submit_slice(struct audit *audit)
{
    sweep_before_slice(&audit->sweep);
    audit->host->submit(audit->host, LANE_BACKGROUND, &audit->job);
}

static void finish_slice(struct job *job)
{
    struct audit *audit = CONTAINER_OF(job, struct audit, job);

    sweep_after_slice(&audit->sweep, audit->host);
    if (job->result == 0 && !sweep_is_done(&audit->sweep)) {
        submit_slice(audit);
        return;
    }
    audit->passed_count += job->result == 0;
    audit->rows = audit->sweep.rows;
    audit_stop(audit);
}

void audit_start(struct audit *audit, struct host *host, struct store *store, uint64_t txid)
{
    CHECK(!audit->running);
    audit->running = sweep_begin(&audit->sweep, store, txid);
    audit->host = host;
    audit->job = (struct job){.run = run_slice, .done = finish_slice};
    if (audit->running)
        submit_slice(audit);
}

void audit_stop(struct audit *audit)
{
    if (audit->running)
        sweep_end(&audit->sweep);
    audit->running = false;
}
