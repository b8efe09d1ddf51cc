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

static void change_operand(struct changes *changes, const char *path)
{
    struct invocation *invocation = changes->invocation;
    struct cairn_inode *inode = NULL;
    struct cairn_error err;
    int rc = fs_stat(invocation, path, &inode, &err);

    if (rc == CAIRN_DENIED) { /* The change to an earlier operand may be about to open the way. */
        cairn_drain(invocation->client);
        rc = fs_stat(invocation, path, &inode, &err);
    }
    if (rc != 0) {
        invocation_fail(invocation, &err);
        return;
    }
    if (invocation_has(invocation, 'R') && invocation->progress.terminal != NULL)
        cairn_usage_async(invocation->client, &(struct cairn_usage_request){path},
                          &invocation->progress, add_to_total);
    walk_tree(invocation, path, inode, changes, visit_and_change);
    cairn_free(inode);
}

static int status_of(const struct changes *changes)
{
    int of_answers = changes->status;

    return MAX(changes->invocation->status, of_answers);
}

int changes_run(struct invocation *invocation, change_fn *change, const void *context)
{
    struct changes changes = {.invocation = invocation, .change = change, .context = context};

    progress_start(&invocation->progress, "changed");
    for (size_t i = 0; i < invocation->operand_count && status_of(&changes) != EXIT_UNREACHABLE;
         i++)
        change_operand(&changes, invocation->operands[i]);
    cairn_drain(invocation->client);
    return status_of(&changes);
}
