#include "tools/bench/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/check.h"
#include "base/clock.h"

#define NS_PER_MS 1000000

/* A place for one call in flight. When the call ends, the next takes it. */
struct slot {
    struct worker *worker;
    uint64_t call;
    uint64_t started_ns;
};

/* One client's thread. While it waits for asynchronous calls, their callbacks own all this. */
struct worker {
    const struct load *load;
    struct participant *participant;
    pthread_t thread;
    struct slot *slots;
    uint64_t started_calls;
    uint64_t last_success_ns;
    struct measurement measurement;
};

struct load {
    struct load_options options;
    uint64_t start_ns, stop_ns;
    size_t count;
    size_t joined;
    struct worker workers[];
};

/* Returns false if the worker has done enough. */
static bool begin_call(struct slot *slot, uint64_t now_ns, struct step *step)
{
    struct worker *worker = slot->worker;
    const struct load_options *options = &worker->load->options;

    if (worker->started_calls == worker->participant->calls || now_ns >= worker->load->stop_ns ||
        (options->stop_at_error && worker->measurement.errors > 0))
        return false;
    slot->call = worker->started_calls++;
    slot->started_ns = now_ns;
    options->workload->plan(&worker->participant->share, slot->call, step);
    return true;
}

/* Returns the time. */
static uint64_t end_call(const struct slot *slot, const struct cairn_error *err, uint64_t inode_id)
{
    struct worker *worker = slot->worker;
    const struct workload *workload = worker->load->options.workload;
    struct measurement *measurement = &worker->measurement;
    uint64_t now_ns = clock_now_ns();

    if (workload->judge != NULL)
        err = workload->judge(&worker->participant->share, slot->call, err, inode_id);
    measurement->elapsed_ns = now_ns - worker->load->start_ns;
    measurement->longest_gap_ns =
        MAX(measurement->longest_gap_ns, now_ns - worker->last_success_ns);
    if (err == NULL) {
        histogram_add(&measurement->latencies, now_ns - slot->started_ns);
        worker->last_success_ns = now_ns;
    } else if (measurement->errors++ == 0) {
        measurement->first_error = *err;
    }
    return now_ns;
}

/* Blocking calls */

static int call_blocking(struct cairn *client, const struct step *step, uint64_t *inode_id,
                         struct cairn_error *err)
{
    const char *path = step->path;
    struct cairn_written written = {0};
    struct cairn_inode *inode = NULL;
    struct cairn_listing *listing = NULL;

    switch (step->kind) {
    case STEP_CREATE:
        cairn_create(client, &(struct cairn_create_request){.path = path, .parents = true},
                     &written, err);
        break;
    case STEP_MKDIR:
        cairn_mkdir(client, &(struct cairn_mkdir_request){.path = path, .parents = true}, &written,
                    err);
        break;
    case STEP_RENAME:
        cairn_rename(
            client,
            &(struct cairn_rename_request){.source = path, .destination = step->destination},
            &written, err);
        break;
    case STEP_DELETE:
        cairn_delete(client, &(struct cairn_delete_request){.path = path}, &written, err);
        break;
    case STEP_STAT:
        cairn_stat(client, &(struct cairn_stat_request){.path = path}, &inode, err);
        break;
    case STEP_LIST:
        cairn_list(client, &(struct cairn_list_request){.path = path}, &listing, err);
        break;
    }
    *inode_id = inode != NULL ? inode->id : written.inode_id;
    cairn_free(inode);
    cairn_free(listing);
    return (int)err->code;
}

static void run_blocking(struct worker *worker)
{
    struct slot *slot = &worker->slots[0];
    struct step step;

    for (uint64_t now_ns = clock_now_ns(); begin_call(slot, now_ns, &step);) {
        struct cairn_error err;
        uint64_t inode_id = 0;
        int rc = call_blocking(worker->participant->client, &step, &inode_id, &err);

        now_ns = end_call(slot, rc != CAIRN_OK ? &err : NULL, inode_id);
    }
}

/* Asynchronous calls */

static void fill_slot(struct slot *slot, uint64_t now_ns);

static void on_written(void *slot, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    fill_slot(slot, end_call(slot, err, err == NULL ? written->inode_id : 0));
}

static void on_inode(void *slot, const struct cairn_error *err, const struct cairn_inode *inode)
{
    fill_slot(slot, end_call(slot, err, err == NULL ? inode->id : 0));
}

static void on_listing(void *slot, const struct cairn_error *err,
                       const struct cairn_listing *listing)
{
    (void)listing;
    fill_slot(slot, end_call(slot, err, 0));
}

static void fill_slot(struct slot *slot, uint64_t now_ns)
{
    struct cairn *client = slot->worker->participant->client;
    struct step step;
    const char *path = step.path;

    if (!begin_call(slot, now_ns, &step))
        return;
    switch (step.kind) {
    case STEP_CREATE:
        cairn_create_async(client, &(struct cairn_create_request){.path = path, .parents = true},
                           slot, on_written);
        break;
    case STEP_MKDIR:
        cairn_mkdir_async(client, &(struct cairn_mkdir_request){.path = path, .parents = true},
                          slot, on_written);
        break;
    case STEP_RENAME:
        cairn_rename_async(
            client, &(struct cairn_rename_request){.source = path, .destination = step.destination},
            slot, on_written);
        break;
    case STEP_DELETE:
        cairn_delete_async(client, &(struct cairn_delete_request){.path = path}, slot, on_written);
        break;
    case STEP_STAT:
        cairn_stat_async(client, &(struct cairn_stat_request){.path = path}, slot, on_inode);
        break;
    case STEP_LIST:
        cairn_list_async(client, &(struct cairn_list_request){.path = path}, slot, on_listing);
        break;
    }
}

static void fill_all_slots(void *context, const struct cairn_error *err,
                           const struct cairn_inode *root)
{
    struct worker *worker = context;

    (void)err, (void)root;
    for (unsigned i = 0; i < worker->load->options.depth; i++)
        fill_slot(&worker->slots[i], clock_now_ns());
}

/* The first calls start from a callback, like all the others, so that the worker needs no lock. */
static void run_asynchronous(struct worker *worker)
{
    struct cairn *client = worker->participant->client;

    cairn_stat_async(client, &(struct cairn_stat_request){.path = "/"}, worker, fill_all_slots);
    cairn_drain(client);
}

/* Threads */

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    unsigned depth = worker->load->options.depth;

    worker->slots = must_calloc(depth, sizeof *worker->slots);
    for (unsigned i = 0; i < depth; i++)
        worker->slots[i].worker = worker;
    worker->last_success_ns = clock_now_ns();
    if (depth == 1)
        run_blocking(worker);
    else
        run_asynchronous(worker);
    free(worker->slots);
    return NULL;
}

struct load *load_start(const struct load_options *options, struct participant *participants,
                        size_t count)
{
    struct load *load = must_calloc(1, sizeof *load + count * sizeof load->workers[0]);

    load->options = *options;
    load->count = count;
    load->start_ns = clock_now_ns();
    load->stop_ns = options->duration_ms == UNLIMITED
                        ? UNLIMITED
                        : load->start_ns + options->duration_ms * NS_PER_MS;
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &load->workers[i];
        worker->load = load;
        worker->participant = &participants[i];
        CHECK(pthread_create(&worker->thread, NULL, run_worker, worker) == 0);
    }
    return load;
}

bool load_wait(struct load *load, uint64_t wait_ms)
{
    uint64_t until_ms = clock_wall_ms() + wait_ms;
    struct timespec until = {(time_t)(until_ms / 1000), (long)(until_ms % 1000 * NS_PER_MS)};

    for (; load->joined < load->count; load->joined++)
        if (pthread_timedjoin_np(load->workers[load->joined].thread, NULL, &until) != 0)
            return false;
    return true;
}

static void merge(struct measurement *into, const struct measurement *from)
{
    histogram_merge(&into->latencies, &from->latencies);
    into->elapsed_ns = MAX(into->elapsed_ns, from->elapsed_ns);
    into->longest_gap_ns = MAX(into->longest_gap_ns, from->longest_gap_ns);
    if (into->errors == 0)
        into->first_error = from->first_error;
    into->errors += from->errors;
}

void load_finish(struct load *load, struct measurement *measurement)
{
    for (; load->joined < load->count; load->joined++)
        CHECK(pthread_join(load->workers[load->joined].thread, NULL) == 0);
    *measurement = (struct measurement){0};
    for (size_t i = 0; i < load->count; i++)
        merge(measurement, &load->workers[i].measurement);
    free(load);
}
