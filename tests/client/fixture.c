#include "tests/client/fixture.h"

#include <stdlib.h>

void fixture_reopen(struct fixture *fixture, struct cairn_options options)
{
    if (options.endpoints == NULL)
        options.endpoints = mock_endpoints(fixture->mock);
    options.unary = fixture->unary;
    cairn_close(fixture->client);
    assert_ok(cairn_open(&options, &fixture->client, &fixture->err), &fixture->err);
}

static int setup(void **state, bool unary)
{
    struct fixture *fixture = must_calloc(1, sizeof *fixture);

    fixture->mock = mock_start();
    fixture->unary = unary;
    fixture_reopen(fixture, (struct cairn_options){0});
    *state = fixture;
    return 0;
}

int fixture_setup(void **state)
{
    return setup(state, false);
}

int fixture_setup_unary(void **state)
{
    return setup(state, true);
}

int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;

    cairn_close(fixture->client);
    mock_stop(fixture->mock);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

struct cairn_statistics fixture_statistics(const struct fixture *fixture)
{
    struct cairn_statistics statistics;

    cairn_get_statistics(fixture->client, &statistics);
    return statistics;
}
