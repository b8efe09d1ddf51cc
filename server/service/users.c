#include "server/service/users.h"

#include <stdlib.h>

#include "base/text.h"
#include "server/namespace/hash.h"
#include "server/operations/call.h"

#define MAX_USERS 4096
#define REFRESH_MS 60000
#define TRUSTED_MS 300000 /* Old groups serve this long, while new ones cannot be had. */
#define RETRY_MS 1000

struct known_user {
    struct user user;
    char name[PRINCIPAL_MAX_SIZE + 1];
    struct buffer groups;
    uint64_t trusted_until_ms, next_lookup_ms;
    struct users *users;

    bool is_looking_up;
    struct job job;
    struct buffer found; /* The job's. */
    UT_hash_handle hh;
};

static void destroy(struct known_user *known)
{
    buffer_free(&known->groups);
    buffer_free(&known->found);
    free(known);
}

void users_free(struct users *users)
{
    struct known_user *known = users->by_name;

    HASH_CLEAR(hh, users->by_name);
    while (known != NULL) {
        struct known_user *next = known->hh.next;
        destroy(known);
        known = next;
    }
}

static struct user *users_superuser(struct users *users)
{
    users->superuser.name = bytes_of_string(node_superuser(users->node));
    users->superuser.is_superuser = true;
    return &users->superuser;
}

static int look_up(struct job *job, struct cairn_error *err)
{
    struct known_user *known = CONTAINER_OF(job, struct known_user, job);
    struct host *host = known->users->node->host;

    known->found.size = 0;
    return host->find_groups(host, known->name, &known->found, err);
}

static void finish_lookup(struct job *job)
{
    struct known_user *known = CONTAINER_OF(job, struct known_user, job);
    const struct node *node = known->users->node;
    uint64_t now_ms = node->host->now_ms(node->host);

    known->is_looking_up = false;
    known->next_lookup_ms = now_ms + (job->result == 0 ? REFRESH_MS : RETRY_MS);
    if (job->result != 0)
        return;
    known->groups.size = 0;
    buffer_append(&known->groups, buffer_bytes(&known->found));
    known->user.groups = buffer_bytes(&known->groups);
    known->user.is_superuser =
        user_is_in(&known->user, bytes_of_string(node->config->superuser_group));
    user_forget_verdicts(&known->user);
    known->trusted_until_ms = now_ms + TRUSTED_MS;
}

/* NULL if there is no room. */
static struct known_user *add(struct users *users, struct bytes name)
{
    if (HASH_COUNT(users->by_name) >= MAX_USERS) {
        struct known_user *oldest = users->by_name;
        if (oldest->is_looking_up)
            return NULL;
        HASH_DELETE(hh, users->by_name, oldest);
        destroy(oldest);
    }
    struct known_user *known = must_calloc(1, sizeof *known);
    bytes_copy(known->name, name);
    known->user.name = bytes_of(known->name, name.size);
    known->users = users;
    known->job = (struct job){.run = look_up, .done = finish_lookup};
    HASH_ADD(hh, users->by_name, name, name.size, known);
    return known;
}

int users_find(struct users *users, struct bytes name, struct user **user, struct cairn_error *err)
{
    const struct node *node = users->node;
    struct known_user *known;

    *user = users_superuser(users);
    if (bytes_equal(name, (*user)->name))
        return 0;
    HASH_FIND(hh, users->by_name, name.data, name.size, known);
    if (known == NULL)
        known = add(users, name);
    if (known == NULL)
        return CALL_WAIT;

    uint64_t now_ms = node->host->now_ms(node->host);
    if (!known->is_looking_up && now_ms >= known->next_lookup_ms) {
        known->is_looking_up = true;
        node->host->submit(node->host, LANE_ACCOUNTS, &known->job);
    }
    if (now_ms >= known->trusted_until_ms)
        return known->is_looking_up ? CALL_WAIT
                                    : error_set(err, CAIRN_UNAVAILABLE, "for the user %s: %s",
                                                QUOTED(name), known->job.error.message);
    *user = &known->user;
    return 0;
}
