#include "tools/cairn/fs/pipeline.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tools/cairn/fs/fs.h"

#define MAX_ROUND_ITEMS ((size_t)1024)
/* A round's calls share one timeout, so rounds start at one item and grow only while this quick. */
#define QUICK_ROUND_MS 200

static void keep_error(struct item *item, const struct cairn_error *err)
{
    if (err != NULL)
        item->err = *err;
    else
        item->err.code = CAIRN_OK;
}

static void item_found(void *context, const struct cairn_error *err,
                       const struct cairn_inode *inode)
{
    struct item *item = context;

    keep_error(item, err);
    if (inode != NULL) {
        struct cairn_inode *kept = ARENA_NEW(item->arena, struct cairn_inode);
        *kept = fs_keep_inode(item->arena, inode);
        item->inode = kept;
    }
}

void item_written(void *context, const struct cairn_error *err, const struct cairn_written *written)
{
    struct item *item = context;

    keep_error(item, err);
    if (written != NULL)
        item->written = *written;
}

int item_finish_write(const struct invocation *invocation, const struct item *item)
{
    return fs_finish_write(invocation, item->path, (int)item->err.code, &item->written);
}

static void run_round(struct invocation *invocation, struct pipeline pipeline, const void *context,
                      struct item *items, size_t count)
{
    struct cairn *client = invocation->client;
    struct item *end = items + count;

    for (struct item *item = items; pipeline.stats && item < end; item++)
        cairn_stat_async(client, &(struct cairn_stat_request){.path = item->operand}, item,
                         item_found);
    cairn_drain(client);
    for (struct item *item = items; pipeline.start != NULL && item < end; item++) {
        if (exit_status_of(item->err.code) == EXIT_UNREACHABLE)
            break;
        pipeline.start(invocation, item, context);
    }
    cairn_drain(client);
    for (struct item *item = items; item < end && invocation->status != EXIT_UNREACHABLE; item++)
        if ((pipeline.finish != NULL ? pipeline.finish(invocation, item, context)
                                     : item_finish_write(invocation, item)) != 0)
            invocation_fail(invocation, &item->err);
}

int pipeline_run(struct invocation *invocation, struct pipeline pipeline, const void *context)
{
    char **operands = invocation->operands;
    size_t left = invocation->operand_count;
    struct item *items = must_calloc(MIN(left, MAX_ROUND_ITEMS), sizeof *items);
    struct arena arena = {0};

    for (size_t count = 1; left > 0 && invocation->status != EXIT_UNREACHABLE;) {
        uint64_t start_ms = clock_now_ms();
        for (size_t i = 0; i < count; i++)
            items[i] = (struct item){.operand = operands[i], .path = operands[i], .arena = &arena};
        run_round(invocation, pipeline, context, items, count);
        for (size_t i = 0; i < count; i++)
            buffer_free(&items[i].storage);
        arena_reset(&arena);
        operands += count;
        left -= count;
        count = clock_now_ms() - start_ms < QUICK_ROUND_MS ? count * 4 : (count + 1) / 2;
        count = MIN(count, MAX_ROUND_ITEMS);
        count = MIN(count, left);
    }
    arena_free(&arena);
    free(items);
    return invocation->status;
}
