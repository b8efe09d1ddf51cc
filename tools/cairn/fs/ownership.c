#include "tools/cairn/fs/ownership.h"

#include <stdlib.h>
#include <uthash.h>

#include "tools/cairn/fs/fs.h"

struct verdict {
    const char *name; /* The key is this pointer, which tells a user from a group of its name. */
    bool may_give;
    UT_hash_handle hh;
};

/* Only the cluster knows who the superuser is and who is in a group. It is asked with a transaction
 * that cannot commit. */
static bool ask(const struct ownership *ownership, const struct cairn_attributes *attributes)
{
    struct buffer storage = {0};
    const char *path = fs_join(&storage, ownership->directory, bytes_of_string(".cairn-trial"));
    const struct cairn_step steps[] = {
        {CAIRN_STEP_CREATE, .create = {.path = path, .attributes = *attributes}},
        {CAIRN_STEP_CONDITION, .condition = {.path = path, .test = CAIRN_IF_ABSENT}},
    };
    const struct cairn_transact_request trial = {steps, COUNT_OF(steps)};
    struct cairn_error err;
    int rc = cairn_transact(ownership->client, &trial, NULL, &err);

    buffer_free(&storage);
    return rc != CAIRN_DENIED;
}

/* `attributes` holds `name` and nothing else. */
static bool may_give(struct ownership *ownership, const char *name,
                     const struct cairn_attributes *attributes)
{
    struct verdict *verdict = NULL;

    HASH_FIND_PTR(ownership->verdicts, &name, verdict);
    if (verdict == NULL) {
        verdict = must_malloc(sizeof *verdict);
        verdict->name = name;
        verdict->may_give = ask(ownership, attributes);
        HASH_ADD_PTR(ownership->verdicts, name, verdict);
    }
    return verdict->may_give;
}

void ownership_keep(struct ownership *ownership, const struct stat *local,
                    struct cairn_attributes *attributes)
{
    const char *owner = accounts_user(&ownership->accounts, local->st_uid);
    const char *group = accounts_group(&ownership->accounts, local->st_gid);

    if (may_give(ownership, owner, &(struct cairn_attributes){.owner = owner}))
        attributes->owner = owner;
    else
        attributes->mode &= ~(uint32_t)S_ISUID;
    if (may_give(ownership, group, &(struct cairn_attributes){.group = group}))
        attributes->group = group;
    else
        attributes->mode &= ~(uint32_t)S_ISGID;
}

void ownership_free(struct ownership *ownership)
{
    struct verdict *verdict = ownership->verdicts;

    HASH_CLEAR(hh, ownership->verdicts);
    while (verdict != NULL) {
        struct verdict *next = verdict->hh.next;
        free(verdict);
        verdict = next;
    }
    accounts_free(&ownership->accounts);
}
