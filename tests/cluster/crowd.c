#include "tests/cluster/crowd.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct member {
    struct crowd *crowd;
    pthread_t thread;
    struct turn turn;
    _Atomic uint64_t played;
    atomic_bool failed;
    struct cairn_error err;
};

struct crowd {
    crowd_fn *play;
    atomic_bool stopping;
    unsigned count;
    struct member members[];
};

static void *play_rounds(void *argument)
{
    struct member *member = argument;

    while (!member->crowd->stopping) {
        if (member->crowd->play(&member->turn, &member->err) != CAIRN_OK) {
            member->failed = true;
            break;
        }
        member->played = ++member->turn.round;
    }
    return NULL;
}

struct crowd *crowd_start(const struct cluster *cluster, unsigned members, crowd_fn *play)
{
    struct crowd *crowd = must_calloc(1, sizeof *crowd + members * sizeof crowd->members[0]);

    crowd->play = play;
    crowd->count = members;
    for (unsigned i = 0; i < members; i++) {
        struct member *member = &crowd->members[i];

        member->crowd = crowd;
        member->turn =
            (struct turn){.client = cluster_open_client(cluster, PATIENCE_MS), .member = i};
        CHECK(pthread_create(&member->thread, NULL, play_rounds, member) == 0);
    }
    return crowd;
}

static uint64_t rounds_of(const struct member *member)
{
    if (member->failed)
        fail_msg("%s: %s", cairn_code_name(member->err.code), member->err.message);
    return member->played;
}

void crowd_await(struct crowd *crowd, uint64_t rounds)
{
    for (unsigned i = 0; i < crowd->count; i++) {
        uint64_t goal = rounds_of(&crowd->members[i]) + rounds;

        AWAIT(rounds_of(&crowd->members[i]) >= goal);
    }
}

uint64_t crowd_finish(struct crowd *crowd)
{
    uint64_t rounds = 0;

    crowd->stopping = true;
    for (unsigned i = 0; i < crowd->count; i++) {
        CHECK(pthread_join(crowd->members[i].thread, NULL) == 0);
        cairn_close(crowd->members[i].turn.client);
        rounds += rounds_of(&crowd->members[i]);
    }
    free(crowd);
    return rounds;
}
