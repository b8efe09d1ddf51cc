/* Readers of every kind, and a chain of two mirrors, that follow a node while a test changes it. */
#ifndef TESTS_SERVER_AUDIENCE_H
#define TESTS_SERVER_AUDIENCE_H

#include "tests/server/watching.h"

struct rarities {
    uint64_t listings, unlisted_events, resumed_in_debt;
};

/* It lives in the trial's arena, and adds to `met`. */
struct audience *audience_open(struct solo *solo, const char *const *users, size_t user_count,
                               struct rarities *met);

/* Some read on, some pause or are cut off, and some turn to another of these paths. */
void audience_step(struct audience *audience, const char *path);

/* Has all catch up, and fails unless each then has what reads would show it. */
void audience_check(struct audience *audience);

void audience_close(struct audience *audience);

#endif
