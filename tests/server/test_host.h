/* A host with no threads and no real clock: jobs wait until the test runs them. */
#ifndef TESTS_SERVER_TEST_HOST_H
#define TESTS_SERVER_TEST_HOST_H

#include "server/io/host.h"
#include "tests/server/trial.h"

struct test_host {
    struct host host; /* Its `send` drops every message, unless the test sets another. */
    struct trial *trial;
    uint64_t now_ms, wall_ms;
    struct job *queues[LANE_COUNT];
    struct job *finished;
};

void test_host_init(struct test_host *host, struct trial *trial, const char *name);

/* Runs the lane's first job, if it has one. The job's owner hears of it at test_host_collect. */
bool test_host_run(struct test_host *host, enum lane lane);
void test_host_collect(struct test_host *host);

/* Runs and collects until no job is left. */
void test_host_drain(struct test_host *host);

/* As a crash does. */
void test_host_drop_jobs(struct test_host *host);

void assert_no_fault(const struct test_host *host);

#endif
