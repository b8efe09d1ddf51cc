#include "server/service/meter.h"

#include <stdlib.h>

#include "server/namespace/hash.h"

/* Each second's count has this weight in a rate. */
#define WEIGHT 0.25
#define FORGOTTEN_AFTER_S 60

const char *const overload_names[OVERLOAD_COUNT] = {"connections", "sessions", "bytes", "scans",
                                                    "audit"};

struct average {
    double per_second; /* Up to the start of the user's `second`. */
    size_t count;      /* Within it. */
};

struct metered_user {
    char name[PRINCIPAL_SIZE];
    uint64_t second;
    struct average reads, writes;
    UT_hash_handle hh;
};

void meter_init(struct meter *meter)
{
    *meter = (struct meter){.operations = must_calloc(method_count, sizeof *meter->operations)};
}

void meter_free(struct meter *meter)
{
    struct metered_user *user = meter->users;

    HASH_CLEAR(hh, meter->users);
    while (user != NULL) {
        struct metered_user *next = user->hh.next;
        free(user);
        user = next;
    }
    free(meter->operations);
}

static struct average aged(struct average average, uint64_t seconds)
{
    if (seconds > FORGOTTEN_AFTER_S)
        return (struct average){0};
    for (; seconds > 0; seconds--)
        average =
            (struct average){average.per_second * (1 - WEIGHT) + (double)average.count * WEIGHT, 0};
    return average;
}

static uint64_t age_of(const struct metered_user *user, uint64_t now_ms)
{
    return MAX(now_ms / 1000, user->second) - user->second;
}

/* With the present second, so that a busy newcomer is not the first to go. */
static double activity_of(const struct metered_user *user, uint64_t now_ms)
{
    uint64_t age = age_of(user, now_ms) + 1;

    return aged(user->reads, age).per_second + aged(user->writes, age).per_second;
}

static void drop_idlest(struct meter *meter, uint64_t now_ms)
{
    struct metered_user *idlest = meter->users;
    double least = activity_of(idlest, now_ms);

    for (struct metered_user *user = idlest; user != NULL && least > 0; user = user->hh.next) {
        double activity = activity_of(user, now_ms);
        if (activity < least) {
            idlest = user;
            least = activity;
        }
    }
    HASH_DELETE(hh, meter->users, idlest);
    CHECK(meter->users != idlest);
    free(idlest);
}

void meter_charge(struct meter *meter, struct bytes name, size_t reads, size_t writes,
                  uint64_t now_ms)
{
    struct metered_user *user;

    HASH_FIND(hh, meter->users, name.data, name.size, user);
    if (user == NULL) {
        if (HASH_COUNT(meter->users) == METER_MAX_USERS)
            drop_idlest(meter, now_ms);
        CHECK(name.size < PRINCIPAL_SIZE);
        user = must_calloc(1, sizeof *user);
        bytes_copy(user->name, name);
        HASH_ADD(hh, meter->users, name, name.size, user);
    }
    uint64_t age = age_of(user, now_ms);
    user->second += age;
    user->reads = aged(user->reads, age);
    user->writes = aged(user->writes, age);
    user->reads.count += reads;
    user->writes.count += writes;
}

static int compare_rates(const void *first, const void *second)
{
    const struct user_rate *a = first;
    const struct user_rate *b = second;

    return (a->reads + a->writes < b->reads + b->writes) -
           (a->reads + a->writes > b->reads + b->writes);
}

size_t meter_busiest_users(const struct meter *meter, uint64_t now_ms, struct user_rate *rates,
                           size_t capacity)
{
    struct user_rate *all = must_calloc(METER_MAX_USERS, sizeof *all);
    size_t count = 0;

    for (const struct metered_user *user = meter->users; user != NULL; user = user->hh.next) {
        memcpy(all[count].name, user->name, sizeof user->name);
        all[count].reads = aged(user->reads, age_of(user, now_ms)).per_second;
        all[count].writes = aged(user->writes, age_of(user, now_ms)).per_second;
        count += all[count].reads + all[count].writes > 0;
    }
    qsort(all, count, sizeof *all, compare_rates);
    count = MIN(count, capacity);
    memcpy(rates, all, count * sizeof *all);
    free(all);
    return count;
}
