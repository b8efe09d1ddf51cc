/* A mock cluster and a client of it, for cmocka. */
#ifndef TESTS_CLIENT_FIXTURE_H
#define TESTS_CLIENT_FIXTURE_H

#include "cairn.h"
#include "tests/client/mock.h"
#include "tests/support/test.h"

/* A test's state. The client has all three endpoints. */
struct fixture {
    struct mock *mock;
    struct cairn *client;
    bool unary;
    struct cairn_error err;
    struct arena arena;
};

int fixture_setup(void **state);
int fixture_setup_unary(void **state);
int fixture_teardown(void **state);

/* Two entries for cmocka: on the stream, and with unary calls. */
#define BOTH_WAYS(name)                                                     \
    {#name, name, fixture_setup, fixture_teardown, NULL},                   \
    {                                                                       \
#name " (unary)", name, fixture_setup_unary, fixture_teardown, NULL \
    }

/* Replaces the client. `endpoints` defaults to all three, and `unary` is the fixture's. */
void fixture_reopen(struct fixture *fixture, struct cairn_options options);

struct cairn_statistics fixture_statistics(const struct fixture *fixture);

#endif
