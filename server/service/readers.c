#include "server/service/readers.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/service/internal.h"

/* So that a thread has its next errand at hand while the loop is in a slice. */
#define ERRANDS_PER_THREAD 2
#define CACHE_LINES 4096

struct read_errand {
    struct job job;
    struct service *service;
    bool is_out;
    pthread_mutex_t lock;  /* The job holds it. Only a caller that leaves ever waits for it. */
    struct caller *caller; /* NULL once it has left. */

    /* The job's, while the errand is out. */
    Pb__Request *const *requests;
    size_t request_count;
    struct bytes signature;
    struct user user;
    struct buffer names; /* The user's, and their groups'. */
    struct sources sources;
    struct cairn_error fault, error;
    struct entry_cache *cache;
    uint64_t cache_txid, cache_install_count; /* Of the last view that it served. */
    struct record_clock clock;
    struct arena arena;
    struct task task;
    struct call blank, call; /* What each call starts as, and the last one. */

    size_t answered, cost, last_cost;
    int last_result;
    struct buffer replies;
    struct outcomes outcomes;
};

void service_use_readers(struct service *service, size_t thread_count, size_t least_cost)
{
    struct readers *readers = &service->readers;

    readers->errand_count = thread_count * ERRANDS_PER_THREAD;
    readers->errands = must_calloc(readers->errand_count, sizeof *readers->errands);
    readers->least_cost = least_cost;
    for (size_t i = 0; i < readers->errand_count; i++) {
        struct read_errand *errand = &readers->errands[i];
        errand->service = service;
        errand->cache = entry_cache_create(CACHE_LINES);
        errand->outcomes.clock = &errand->clock;
        pthread_mutex_init(&errand->lock, NULL);
    }
}

void readers_free(struct readers *readers)
{
    for (size_t i = 0; i < readers->errand_count; i++) {
        struct read_errand *errand = &readers->errands[i];
        if (errand->is_out)
            store_take_back(errand->service->node->storage.store, &errand->sources);
        pthread_mutex_destroy(&errand->lock);
        entry_cache_destroy(errand->cache);
        arena_free(&errand->arena);
        buffer_free(&errand->names);
        buffer_free(&errand->replies);
        outcomes_free(&errand->outcomes);
    }
    free(readers->errands);
}

/* On a reader's thread */

/* Returns false if it needs more than a view and one slice. */
static bool read_next(struct read_errand *errand)
{
    struct call *call = &errand->call;
    size_t skipped_keys = errand->sources.skipped_keys;
    size_t size_before = errand->replies.size;

    arena_reset(&errand->arena);
    *call = errand->blank;
    call->request = errand->requests[errand->answered];
    int rc = errand->last_result = operation_of(call->request)->handle(call);
    task_end(&errand->task, NULL);
    if (rc < 0) {
        errand->cost += service_cost_of(call, rc);
        return false;
    }

    bool is_shown = rc == 0 && call->is_shown;
    call->levels += (errand->sources.skipped_keys - skipped_keys) / SKIPPED_KEYS_PER_LEVEL;
    if (!is_shown)
        service_pack_reply(errand->service, call, rc, NO_NODE, &errand->replies);
    outcomes_add(errand->service, &errand->outcomes, errand->signature, call, rc);
    errand->answered++;
    errand->last_cost =
        service_cost_with_reply(call, rc, is_shown, errand->replies.size - size_before);
    errand->cost += errand->last_cost;
    return true;
}

static int run_errand(struct job *job, struct cairn_error *err)
{
    struct read_errand *errand = CONTAINER_OF(job, struct read_errand, job);

    (void)err;
    pthread_mutex_lock(&errand->lock);
    for (bool goes_on = errand->caller != NULL; goes_on;)
        goes_on = read_next(errand) && errand->answered < errand->request_count &&
                  errand->cost < SLICE_COST;
    pthread_mutex_unlock(&errand->lock);
    return 0;
}

/* On the loop */

static void hand_in(struct service *service, struct read_errand *errand)
{
    struct caller *caller = errand->caller;
    struct submission *submission = caller->queue;

    tenants_charge(&service->tenants, submission->tenant, errand->cost);
    submission->needs_loop = errand->last_result < 0;
    if (errand->answered == 0)
        return;
    submission->tenant->last_read = errand->requests[errand->answered - 1]->operation_case;
    submission->tenant->last_read_cost = errand->last_cost;
    service->meter.lent_reads += errand->answered;
    submission->next += errand->answered;
    service_count_requests(service, submission, errand->answered, 0, true);
    outcomes_publish(service, &errand->outcomes, submission->arrived_ns);
    buffer_append(&caller->outbox, buffer_bytes(&errand->replies));
    service_post(service, caller, errand->answered);
    if (errand->call.is_shown && errand->last_result == 0)
        caller->show(caller, &errand->call.reply);
}

/* After a fault the requests are left as they were, for the loop to refuse. */
static void finish_errand(struct job *job)
{
    struct read_errand *errand = CONTAINER_OF(job, struct read_errand, job);
    struct service *service = errand->service;
    struct host *host = service->node->host;

    if (errand->fault.code != CAIRN_OK)
        host_raise_fault(host, &errand->fault);
    if (errand->caller != NULL) {
        if (!host_has_fault(host))
            hand_in(service, errand);
        errand->caller->errand = NULL;
        service_line_up(service, errand->caller);
    }
    store_take_back(service->node->storage.store, &errand->sources);
    outcomes_free(&errand->outcomes);
    arena_reset(&errand->arena);
    buffer_free(&errand->replies);
    errand->is_out = false;
}

/* Entries that were right at one txid stay right until a directory's entry changes. */
static void ready_cache(struct read_errand *errand, const struct node *node, uint64_t txid)
{
    if (entry_cache_last_change(node->namespace.cache) > errand->cache_txid ||
        node->storage.install_count != errand->cache_install_count)
        entry_cache_clear(errand->cache);
    errand->cache_txid = txid;
    errand->cache_install_count = node->storage.install_count;
}

/* The loop may learn other groups meanwhile, or forget the user. */
static void copy_user(struct read_errand *errand, const struct user *user)
{
    errand->names.size = 0;
    buffer_append(&errand->names, user->name);
    buffer_append(&errand->names, user->groups);
    errand->user = (struct user){
        .name = bytes_of(errand->names.data, user->name.size),
        .groups = bytes_after(buffer_bytes(&errand->names), user->name.size),
        .is_superuser = user->is_superuser,
    };
}

static void send_out(struct read_errand *errand, struct caller *caller, const struct user *user,
                     size_t count)
{
    const struct service *service = errand->service;
    struct node *node = service->node;
    const struct submission *submission = caller->queue;
    uint64_t txid = node_readable_txid(node);

    CHECK(caller->show == NULL || count == 1);
    copy_user(errand, user);
    ready_cache(errand, node, txid);
    if (service->audit != NULL)
        errand->clock = *audit_clock(service->audit);
    errand->requests = submission->batch->requests + submission->next;
    errand->request_count = count;
    errand->answered = errand->cost = 0;
    errand->signature = submission->signature;
    errand->blank = (struct call){
        .user = &errand->user,
        .config = node->config,
        .cache = errand->cache,
        .view = store_lend_at(node->storage.store, txid, &errand->sources, &errand->fault),
        .committed_txid = txid,
        .is_from_hadoop = caller->is_from_hadoop,
        .task = &errand->task,
        .packer = caller->packer,
        .is_shown = caller->show != NULL,
        .budget = SLICE_BUDGET,
        .arena = &errand->arena,
        .reply = PB__REPLY__INIT,
        .err = &errand->error,
    };
    errand->is_out = true;
    errand->caller = caller;
    caller->errand = errand;
    errand->job = (struct job){.run = run_errand, .done = finish_errand};
    node->host->submit(node->host, LANE_READ, &errand->job);
}

static struct read_errand *idle_errand(const struct readers *readers)
{
    for (size_t i = 0; i < readers->errand_count; i++)
        if (!readers->errands[i].is_out)
            return &readers->errands[i];
    return NULL;
}

bool readers_lend(struct service *service, struct caller *caller, const struct user *user)
{
    const struct readers *readers = &service->readers;
    const struct submission *submission = caller->queue;
    const struct tenant *tenant = submission->tenant;
    size_t end = submission->next;
    size_t cost = 0;

    if (caller->has_task || submission->needs_loop || !tenants_have_several(&service->tenants) ||
        !node_can_scan(service->node))
        return false;
    for (; end < submission->batch->n_requests && end - submission->next < SLICE_COST; end++) {
        const Pb__Request *request = submission->batch->requests[end];
        const struct operation *operation = operation_of(request);
        if (operation == NULL || !operation->needs_only_view)
            break;
        cost += request->operation_case == tenant->last_read ? MAX(tenant->last_read_cost, 1) : 1;
    }
    struct read_errand *errand = cost >= readers->least_cost ? idle_errand(readers) : NULL;
    if (errand != NULL)
        send_out(errand, caller, user, end - submission->next);
    return errand != NULL;
}

void readers_forget(struct caller *caller)
{
    struct read_errand *errand = caller->errand;

    if (errand == NULL)
        return;
    pthread_mutex_lock(&errand->lock);
    errand->caller = NULL;
    pthread_mutex_unlock(&errand->lock);
    caller->errand = NULL;
}
