#include "tests/server/test_host.h"

#include <utlist.h>

#include "base/codec.h"

static struct test_host *test_host_of(struct host *host)
{
    return CONTAINER_OF(host, struct test_host, host);
}

static void submit(struct host *host, enum lane lane, struct job *job)
{
    DL_APPEND(test_host_of(host)->queues[lane], job);
}

static void drop_message(struct host *host, int to, const struct Peer__Message *message)
{
    (void)host;
    (void)to;
    (void)message;
}

static uint64_t now_ms(struct host *host)
{
    return test_host_of(host)->now_ms;
}

static uint64_t wall_ms(struct host *host)
{
    return test_host_of(host)->wall_ms;
}

static void new_uuid(struct host *host, uuid_t uuid)
{
    uint64_t *state = &test_host_of(host)->trial->random_state;
    uint8_t *second_half = put_u64(uuid, random_next(state));

    put_u64(second_half, random_next(state));
}

static int find_no_groups(struct host *host, const char *user, struct buffer *groups,
                          struct cairn_error *err)
{
    (void)host;
    (void)user;
    (void)groups;
    (void)err;
    return 0;
}

void test_host_init(struct test_host *host, struct trial *trial, const char *name)
{
    *host = (struct test_host){
        .host = {.submit = submit,
                 .send = drop_message,
                 .now_ms = now_ms,
                 .wall_ms = wall_ms,
                 .new_uuid = new_uuid,
                 .find_groups = find_no_groups,
                 .name = name},
        .trial = trial,
        .now_ms = 1000,
        .wall_ms = 1700000000000,
    };
}

bool test_host_run(struct test_host *host, enum lane lane)
{
    struct job *job = host->queues[lane];

    if (job == NULL)
        return false;
    DL_DELETE(host->queues[lane], job);
    job->result = job->run(job, &job->error);
    DL_APPEND(host->finished, job);
    return true;
}

void test_host_collect(struct test_host *host)
{
    while (host->finished != NULL) {
        struct job *job = host->finished;

        DL_DELETE(host->finished, job);
        job->done(job);
    }
}

void test_host_drain(struct test_host *host)
{
    for (bool has_run = true; has_run;) {
        test_host_collect(host);
        has_run = false;
        for (int lane = 0; lane < LANE_COUNT; lane++)
            has_run |= test_host_run(host, lane);
    }
}

void test_host_drop_jobs(struct test_host *host)
{
    memset((void *)host->queues, 0, sizeof host->queues);
    host->finished = NULL;
}

void assert_no_fault(const struct test_host *host)
{
    if (host_has_fault(&host->host))
        fail_msg("%s has a fault: %s", host->host.name, host->host.fault.message);
}
