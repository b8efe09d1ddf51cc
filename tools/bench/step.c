#include "tools/bench/step.h"

#include "base/check.h"

/* Reading results */

static void read_written(const struct cairn_written *written, struct answer *answer)
{
    answer->inode_id = written->inode_id;
    answer->txid = written->txid;
    answer->length = written->length;
}

static void read_totals(const struct cairn_totals *totals, struct answer *answer)
{
    answer->length = totals->bytes;
}

static void read_inode(const struct cairn_inode *inode, struct answer *answer)
{
    answer->inode_id = inode->id;
}

static void read_listing(const struct cairn_listing *listing, struct answer *answer)
{
    answer->entries = listing->count;
    if (listing->more)
        answer->last_name = listing->entries[listing->count - 1].name;
}

static void read_acl(const struct cairn_acl *acl, struct answer *answer)
{
    answer->length = acl->count;
}

static void read_xattrs(const struct cairn_xattrs *xattrs, struct answer *answer)
{
    answer->length = xattrs->count;
}

static bool on_found(void *answer, const struct cairn_found *page)
{
    ((struct answer *)answer)->entries = page->scanned;
    return true;
}

static bool on_differences(void *answer, const struct cairn_differences *page)
{
    ((struct answer *)answer)->entries += page->count;
    return true;
}

/* Blocking calls */

#define RUN_PLAIN(name, type)                                            \
    case STEP_##name: {                                                  \
        struct cairn_##type result;                                      \
        if (cairn_##name(client, &step->name, &result, err) == CAIRN_OK) \
            read_##type(&result, answer);                                \
        break;                                                           \
    }

#define RUN_OWNED(name, type)                                            \
    case STEP_##name: {                                                  \
        struct cairn_##type *result;                                     \
        if (cairn_##name(client, &step->name, &result, err) == CAIRN_OK) \
            read_##type(result, answer);                                 \
        answer->owned = result;                                          \
        break;                                                           \
    }

#define RUN_SCAN(name, type)                                       \
    case STEP_##name:                                              \
        cairn_##name(client, &step->name, answer, on_##type, err); \
        break;

int step_run(struct cairn *client, const struct step *step, struct answer *answer,
             struct cairn_error *err)
{
    *answer = (struct answer){0};
    switch (step->kind) {
        PLAIN_STEPS(RUN_PLAIN)
        OWNED_STEPS(RUN_OWNED)
        SCAN_STEPS(RUN_SCAN)
    }
    return (int)err->code;
}

/* Asynchronous calls */

#define CALLBACK(type)                                                  \
    static void on_##type(void *context, const struct cairn_error *err, \
                          const struct cairn_##type *result)            \
    {                                                                   \
        struct listener *listener = context;                            \
        struct answer answer = {0};                                     \
        if (err == NULL)                                                \
            read_##type(result, &answer);                               \
        listener->on_answer(listener, err, &answer);                    \
    }

CALLBACK(written)
CALLBACK(totals)
CALLBACK(inode)
CALLBACK(listing)
CALLBACK(acl)
CALLBACK(xattrs)

#define START(name, type)                                               \
    case STEP_##name:                                                   \
        cairn_##name##_async(client, &step->name, listener, on_##type); \
        break;

void step_start(struct cairn *client, const struct step *step, struct listener *listener)
{
    switch (step->kind) {
        PLAIN_STEPS(START)
        OWNED_STEPS(START)
    default:
        CHECK(!"a scan has no asynchronous form");
    }
}
