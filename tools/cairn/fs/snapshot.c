/* `cairn fs snapshot`. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

/* For a write to the first operand. Returns the exit status. */
static int conclude(const struct invocation *invocation, int rc,
                    const struct cairn_written *written, const struct cairn_error *err)
{
    if (rc != 0)
        return report_error(err);
    fs_print_written(invocation, invocation->operands[0], written);
    return 0;
}

static void set_allowed(struct invocation *invocation, struct item *item, const void *allow)
{
    const struct cairn_allow_snapshots_request request = {item->path, *(const bool *)allow};

    cairn_allow_snapshots_async(invocation->client, &request, item, item_written);
}

static int run_allow(struct invocation *invocation)
{
    return pipeline_run(invocation, (struct pipeline){.start = set_allowed}, &(bool){true});
}

static int run_disallow(struct invocation *invocation)
{
    return pipeline_run(invocation, (struct pipeline){.start = set_allowed}, &(bool){false});
}

static const struct command allow_command = {
    .name = "allow",
    .summary = "Let a directory's owner take snapshots of it",
    .details = "For the superuser, who may take them anywhere.",
    .example = "cairn fs snapshot allow /home/ada",
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_allow,
};

static const struct command disallow_command = {
    .name = "disallow",
    .summary = "Stop a directory's owner from taking snapshots",
    .example = "cairn fs snapshot disallow /home/ada",
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_disallow,
};

static int run_create(struct invocation *invocation)
{
    const struct cairn_create_snapshot_request request = {invocation->operands[0],
                                                          invocation->operands[1]};
    struct cairn_written written;
    struct cairn_error err;
    int rc = cairn_create_snapshot(invocation->client, &request, &written, &err);

    return conclude(invocation, rc, &written, &err);
}

static const struct command create_command = {
    .name = "create",
    .summary = "Take a snapshot, to be read at DIR/.snapshot/NAME",
    .example = "cairn fs snapshot create /data monday",
    .operands = "DIR NAME",
    .min_operands = 2,
    .max_operands = 2,
    .kinds = {.first = OPERAND_ONE_PATH},
    .run = run_create,
};

static int run_delete(struct invocation *invocation)
{
    const struct cairn_delete_snapshot_request request = {invocation->operands[0],
                                                          invocation->operands[1]};
    struct cairn_written written;
    struct cairn_error err;
    int rc = cairn_delete_snapshot(invocation->client, &request, &written, &err);

    return conclude(invocation, rc, &written, &err);
}

static const struct command delete_command = {
    .name = "delete",
    .summary = "Delete a snapshot",
    .example = "cairn fs snapshot delete /data monday",
    .operands = "DIR NAME",
    .min_operands = 2,
    .max_operands = 2,
    .kinds = {.first = OPERAND_ONE_PATH},
    .run = run_delete,
};

static int run_rename(struct invocation *invocation)
{
    char **operands = invocation->operands;
    const struct cairn_rename_snapshot_request request = {operands[0], operands[1], operands[2]};
    struct cairn_written written;
    struct cairn_error err;
    int rc = cairn_rename_snapshot(invocation->client, &request, &written, &err);

    return conclude(invocation, rc, &written, &err);
}

static const struct command rename_command = {
    .name = "rename",
    .summary = "Rename a snapshot",
    .example = "cairn fs snapshot rename /data monday before-upgrade",
    .operands = "DIR NAME NEW_NAME",
    .min_operands = 3,
    .max_operands = 3,
    .kinds = {.first = OPERAND_ONE_PATH},
    .run = run_rename,
};

static const char *snapshot_path(struct buffer *storage, const char *directory, const char *name)
{
    char *below = must_format(".snapshot/%s", name);
    const char *path = fs_join(storage, directory, bytes_of_string(below));

    free(below);
    return path;
}

static int run_restore(struct invocation *invocation)
{
    struct cairn_restore_snapshot_request request = {invocation->operands[0]};
    struct buffer storage = {0};
    struct cairn_written written;
    struct cairn_error err;

    if (invocation->operand_count == 2)
        request.path = snapshot_path(&storage, request.path, invocation->operands[1]);
    int rc = cairn_restore_snapshot(invocation->client, &request, &written, &err);
    buffer_free(&storage);
    return conclude(invocation, rc, &written, &err);
}

static const struct command restore_command = {
    .name = "restore",
    .summary = "Put a directory, or a part of it, back as a snapshot has it",
    .details = "It changes only what differs, but not in one step. If it is cut short, run it "
               "again; many differences may need a longer --timeout.",
    .example = "cairn fs snapshot restore /data monday\n"
               "  cairn fs snapshot restore /data/.snapshot/monday/logs",
    .operands = "DIR NAME\nDIR/.snapshot/NAME[/PATH]",
    .min_operands = 1,
    .max_operands = 2,
    .kinds = {.first = OPERAND_ONE_PATH},
    .run = run_restore,
};

static void print_snapshot(const struct invocation *invocation, const char *directory,
                           const struct cairn_snapshot *snapshot)
{
    struct buffer storage = {0};
    const char *path = snapshot_path(&storage, directory, snapshot->name);

    if (invocation->options.json) {
        output_json(json_pack("{ss ss so so}", "path", path, "name", snapshot->name, "txid",
                              output_count(snapshot->txid), "time_ms",
                              output_count(snapshot->time_ms)));
    } else {
        printf("%s\ttxid %" PRIu64 "\t", timestamp_format(snapshot->time_ms, false).text,
               snapshot->txid);
        output_name(path, invocation->to_terminal);
        putchar('\n');
    }
    buffer_free(&storage);
}

static int list_snapshots(struct invocation *invocation, const char *path, const void *unused,
                          struct cairn_error *err)
{
    struct cairn_list_snapshots_request request = {.path = path};
    struct cairn_snapshots *page = NULL;

    (void)unused;
    do {
        struct cairn_snapshots *previous = page; /* It holds request.start_after. */
        int rc = cairn_list_snapshots(invocation->client, &request, &page, err);
        cairn_free(previous);
        TRY(rc);
        for (size_t i = 0; i < page->count; i++) {
            print_snapshot(invocation, path, &page->snapshots[i]);
            request.start_after = page->snapshots[i].name;
        }
    } while (page->more);
    cairn_free(page);
    return 0;
}

static const struct command list_command = {
    .name = "list",
    .summary = "List directories' snapshots, by name",
    .example = "cairn fs snapshot list /data",
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .each = list_snapshots,
};

/* The path that `below` has under the first operand. */
static const char *whole_path(const struct invocation *invocation, const char *below,
                              struct buffer *storage)
{
    const char *directory = invocation->operands[0];

    return *below == '\0' ? directory : fs_join(storage, directory, bytes_of_string(below));
}

static void print_difference(const struct invocation *invocation,
                             const struct cairn_difference *difference)
{
    static const struct {
        char mark;
        const char *name;
    } kinds[] = {
        {'?', "unknown"},
        [CAIRN_CREATED] = {'+', "created"},
        [CAIRN_DELETED] = {'-', "deleted"},
        [CAIRN_MODIFIED] = {'M', "modified"},
        [CAIRN_RENAMED] = {'R', "renamed"},
    };
    size_t kind = difference->kind < COUNT_OF(kinds) ? difference->kind : 0;
    struct buffer storage = {0};
    struct buffer old_storage = {0};
    const char *path = whole_path(invocation, difference->path, &storage);
    const char *old_path =
        kind == CAIRN_RENAMED ? whole_path(invocation, difference->old_path, &old_storage) : NULL;

    if (invocation->options.json) {
        output_json(
            json_pack("{ss ss ss*}", "kind", kinds[kind].name, "path", path, "old_path", old_path));
    } else {
        printf("%c\t", kinds[kind].mark);
        if (old_path != NULL) {
            output_name(old_path, invocation->to_terminal);
            fputs(" -> ", stdout);
        }
        output_name(path, invocation->to_terminal);
        putchar('\n');
    }
    buffer_free(&storage);
    buffer_free(&old_storage);
}

static bool print_differences(void *invocation, const struct cairn_differences *page)
{
    for (size_t i = 0; i < page->count; i++)
        print_difference(invocation, &page->differences[i]);
    return !output_is_lost();
}

static int run_diff(struct invocation *invocation)
{
    const struct cairn_diff_snapshots_request request = {
        .path = invocation->operands[0],
        .from = invocation->operands[1],
        .to = invocation->operand_count == 3 ? invocation->operands[2] : NULL,
    };
    struct cairn_error err;

    if (cairn_diff_snapshots(invocation->client, &request, invocation, print_differences, &err) !=
        0)
        return report_error(&err);
    return 0;
}

static const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two snapshots, or since one",
    .details = "The marks are + for created, - for deleted, M for modified and R for renamed. The "
               "first two stand for all that is below the path too.",
    .example = "cairn fs snapshot diff /data monday tuesday",
    .operands = "DIR FROM [TO]",
    .min_operands = 2,
    .max_operands = 3,
    .kinds = {.first = OPERAND_ONE_PATH},
    .run = run_diff,
};

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Take, compare and restore snapshots of directories",
    .example = "cairn fs snapshot create /data monday\n  cairn fs ls /data/.snapshot/monday",
    .subcommands = SUBCOMMANDS(&create_command, &list_command, &diff_command, &restore_command,
                               &rename_command, &delete_command, &allow_command, &disallow_command),
};
