#include "tools/cairn/fs/changes.h"

#include <stdlib.h>

#include "base/text.h"
#include "tools/cairn/fs/fs.h"

struct changes {
    struct invocation *invocation;
    change_fn *change;
    const void *context;
    uint64_t visited;
    atomic_int status; /* Of the answers. Only the client's thread writes it. */
};

struct pending {
    struct changes *changes;
    char path[];
};

struct cairn *changes_client(const struct changes *changes)
{
    return changes->invocation->client;
}

void *changes_begin(struct changes *changes, const char *path)
{
    size_t size = strlen(path) + 1;
    struct pending *pending = must_malloc(sizeof *pending + size);

    pending->changes = changes;
    memcpy(pending->path, path, size);
    return pending;
}

/* Among many answers, one that does not name its path would be no use. */
static int report_refusal(const char *path, struct cairn_error err)
{
    if (strstr(err.message, QUOTED_STRING(path)) == NULL)
        error_wrap(&err, "cannot change %s", QUOTED_STRING(path));
    return report_error(&err);
}

void changes_end(void *context, const struct cairn_error *err, const struct cairn_written *written)
{
    struct pending *pending = context;
    struct changes *changes = pending->changes;
    struct invocation *invocation = changes->invocation;

    if (err != NULL || (invocation->options.json && invocation->to_terminal))
        progress_hide(&invocation->progress);
    if (err == NULL)
        fs_print_written(invocation, pending->path, written);
    else if (changes->status != EXIT_UNREACHABLE)
        changes->status = report_refusal(pending->path, *err);
    free(pending);
}

static enum walk_turn visit_and_change(void *context, const struct visit *visit)
{
    struct changes *changes = context;

    if (changes->status == EXIT_UNREACHABLE)
        return WALK_STOP;
    changes->change(changes, visit, changes->context);
    progress_update(&changes->invocation->progress, ++changes->visited);
    return invocation_has(changes->invocation, 'R') ? WALK_INTO : WALK_PAST;
}

static void add_to_total(void *context, const struct cairn_error *err,
                         const struct cairn_totals *totals)
{
    struct progress *progress = context;

    if (err == NULL)
        progress->total += totals->files + totals->directories;
}

static int change_operand(struct invocation *invocation, struct item *item, const void *context)
{
    struct changes *changes = (struct changes *)context;
    const char *path = item->operand;
    struct cairn_inode *opened = NULL;

    if (item->inode == NULL)
        cairn_drain(invocation->client); /* Earlier operands are reported first. */
    if (changes->status == EXIT_UNREACHABLE) {
        invocation->status = EXIT_UNREACHABLE;
        return 0;
    }
    if (item->err.code == CAIRN_DENIED) /* The change to one of those may have opened the way. */
        TRY(fs_stat(invocation, path, &opened, &item->err));
    else if (item->inode == NULL)
        return (int)item->err.code;
    if (invocation_has(invocation, 'R') && invocation->progress.terminal != NULL)
        cairn_usage_async(invocation->client, &(struct cairn_usage_request){path},
                          &invocation->progress, add_to_total);
    walk_tree(invocation, path, opened != NULL ? opened : item->inode, changes, visit_and_change);
    cairn_free(opened);
    return 0;
}

int changes_run(struct invocation *invocation, change_fn *change, const void *context)
{
    struct changes changes = {.invocation = invocation, .change = change, .context = context};

    progress_start(&invocation->progress, "changed");
    int status = pipeline_run(invocation,
                              (struct pipeline){.stats = true, .finish = change_operand}, &changes);
    cairn_drain(invocation->client);
    int of_answers = changes.status;
    return MAX(status, of_answers);
}
