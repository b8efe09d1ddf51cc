/* Calling Hadoop's methods on a test node, with no socket. */
#ifndef TESTS_SERVER_HADOOP_CALLS_H
#define TESTS_SERVER_HADOOP_CALLS_H

#include "tests/server/solo.h"

/* It lives in the trial's arena, with all that it points to. */
struct hadoop_result {
    struct trial *trial;
    struct hadoop_call *call; /* NULL once it is done. */
    const char *exception;    /* "" if there is a response. */
    const char *message;
    void *response;
};

/* The request and the response are both packed and unpacked, so each needs its required fields.
 * The caller is at 127.0.0.1. `errand` may be NULL, and its `done` is ignored. */
struct hadoop_result *hadoop_send(struct test_node *node, const char *user, const char *method,
                                  const void *request, const struct hadoop_errand *errand);

struct hadoop_result *hadoop_await(struct solo *solo, struct hadoop_result *result);

/* Both of those. An empty `user` is the superuser. */
struct hadoop_result *solo_hadoop(struct solo *solo, const char *user, const char *method,
                                  const void *request);

/* The same, for a call that must succeed. Returns the response. */
void *solo_hadoop_do(struct solo *solo, const char *user, const char *method, const void *request);

#endif
