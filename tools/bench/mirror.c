/* `cairn bench mirror`: a first copy of the files, catching up with as many more, and a validation
 * of them all. The copy is promoted at the end, so that it can be removed. */
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/feed.h"
#include "tools/bench/summary.h"

struct trial {
    const struct stage *stage;
    struct cairn *source, *target;
    struct tree tree;

    struct summary summary; /* Of the phase. */
    uint64_t last_batch_ns;
};

static bool count_batch(void *context, const struct cairn_mirror_progress *progress)
{
    struct trial *trial = context;
    struct measurement *measurement = &trial->summary.measurement;

    measurement->errors += progress->difference_count + (progress->setback != NULL);
    trial->last_batch_ns =
        measurement_add(measurement, trial->last_batch_ns, progress->events - measurement->entries);
    return true;
}

static int time_phase(struct trial *trial, const char *phase, bool validate,
                      struct cairn_error *err)
{
    const struct cairn_mirror_request request = {.source = trial->source,
                                                 .source_path = trial->tree.base,
                                                 .once = true,
                                                 .validate = validate};

    trial->summary = (struct summary){.directory = trial->tree.base, .phase = phase};
    trial->last_batch_ns = clock_now_ns();
    TRY(cairn_run_mirror(trial->target, &request, trial, count_batch, err));
    summary_print(&trial->summary, trial->stage->arguments);
    if (trial->summary.measurement.errors > 0)
        return error_set(err, CAIRN_IO, "the mirror met a setback or a difference");
    return CAIRN_OK;
}

static int populate(struct trial *trial, const char *part, struct cairn_error *err)
{
    struct tree below = trial->tree;

    (void)stpcpy(strchr(below.base, '\0'), part);
    return stage_populate(trial->stage, trial->stage->caller, &below, &create_workload, err);
}

static int time_phases(struct trial *trial, struct cairn_error *err)
{
    struct cairn_promote_mirror_request promote = {trial->tree.base, .source = trial->source};

    TRY(stage_look_up(trial->target, "/", err));
    TRY(stage_claim(trial->stage, &trial->tree, NULL, err));
    TRY(populate(trial, "/old", err));
    TRY(time_phase(trial, "first copy", false, err));
    TRY(populate(trial, "/new", err));
    TRY(time_phase(trial, "catching up", false, err));
    TRY(time_phase(trial, "validation", true, err));
    return cairn_promote_mirror(trial->target, &promote, NULL, err);
}

int mirror_run(const struct stage *stage, struct cairn_error *err)
{
    const struct cairn_options *source = &stage->arguments->client.cairn;
    const struct cairn_options target = {
        .config = stage->arguments->target, .user = source->user, .timeout_ms = source->timeout_ms};
    struct trial trial = {.stage = stage};

    TRY(cairn_open(source, &trial.source, err));
    int rc = cairn_open(&target, &trial.target, err);
    if (rc == CAIRN_OK)
        rc = time_phases(&trial, err);
    cairn_close(trial.target);
    cairn_close(trial.source);
    return rc;
}
