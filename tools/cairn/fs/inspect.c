/* `cairn fs stat`, `readlink` and `du`. */
#include <inttypes.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/formats/mode.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

static void print_field(const struct invocation *invocation, const char *label, const char *value)
{
    printf("%8s: ", label);
    output_name(value, invocation->to_terminal);
    putchar('\n');
}

static void print_inode(const struct invocation *invocation, const char *path,
                        const struct cairn_inode *inode)
{
    print_field(invocation, "Path", path);
    print_field(invocation, "Type", inode_type_name(inode->type));
    if (inode->type == CAIRN_DIRECTORY)
        printf("%8s: %" PRIu64 "\n", "Entries", inode->children);
    else if (inode->type == CAIRN_SYMLINK)
        print_field(invocation, "Target", inode->target);
    else
        printf("%8s: %" PRIu64 "\n", "Length", inode->length);
    if (inode->replication != 0)
        printf("%8s: up to %" PRIu64 " bytes, with %" PRIu32 " %s\n", "Blocks", inode->block_size,
               inode->replication, inode->replication == 1 ? "replica" : "replicas");
    if (*inode->content != '\0')
        print_field(invocation, "Content", inode->content);
    printf("%8s: %" PRIu64 "\n", "Id", inode->id);
    printf("%8s: %04o (%s%s)\n", "Mode", inode->mode, mode_format(inode->type, inode->mode).text,
           inode->has_acl ? "+" : "");
    print_field(invocation, "Owner", inode->owner);
    print_field(invocation, "Group", inode->group);
    print_field(invocation, "Modified", timestamp_format(inode->mtime_ms, true).text);
    print_field(invocation, "Accessed", timestamp_format(inode->atime_ms, true).text);
    printf("%8s: %" PRIu64 "\n", "Txid", inode->txid);
    if (inode->type == CAIRN_FILE)
        print_field(invocation, "Open", inode->is_open ? "yes" : "no");
}

static int show_inode(struct invocation *invocation, struct item *item, const void *unused)
{
    (void)unused;
    if (item->inode == NULL)
        return (int)item->err.code;
    if (invocation->options.json)
        fs_print_inode_json(item->path, item->inode);
    else
        print_inode(invocation, item->path, item->inode);
    return 0;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "Show all that is known of a path",
    .details = "Txid is that of the last change to the path or to anything below it: what an "
               "\"unchanged\" step of `cairn fs batch` compares. Open says if a writer holds the "
               "file's lease.",
    .example = "cairn fs stat /data/logs",
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .pipeline = &(const struct pipeline){.stats = true, .finish = show_inode},
};

static int show_target(struct invocation *invocation, struct item *item, const void *unused)
{
    const struct cairn_inode *inode = item->inode;

    (void)unused;
    if (inode == NULL)
        return (int)item->err.code;
    if (inode->type != CAIRN_SYMLINK)
        return error_set(&item->err, CAIRN_INVALID_ARGUMENT, "%s is a %s, not a symlink",
                         QUOTED_STRING(item->path), inode_type_name(inode->type));
    if (invocation->options.json) {
        fs_print_inode_json(item->path, inode);
    } else {
        output_name(inode->target, invocation->to_terminal);
        putchar('\n');
    }
    return 0;
}

const struct command readlink_command = {
    .name = "readlink",
    .summary = "Show a symlink's target",
    .example = "cairn fs readlink /data/logs/latest",
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .pipeline = &(const struct pipeline){.stats = true, .finish = show_target},
};

static int show_totals(struct invocation *invocation, const char *path, const void *unused,
                       struct cairn_error *err)
{
    struct cairn_totals totals;

    (void)unused;
    TRY(cairn_usage(invocation->client, &(struct cairn_usage_request){path}, &totals, err));
    if (invocation->options.json) {
        output_json(json_pack("{ss so so so so}", "path", path, "files", output_count(totals.files),
                              "directories", output_count(totals.directories), "bytes",
                              output_count(totals.bytes), "space", output_count(totals.space)));
        return 0;
    }
    printf("%s\t%" PRIu64 " %s\t%" PRIu64 " %s\t",
           output_size(totals.bytes, invocation_has(invocation, 'h')).text, totals.files,
           totals.files == 1 ? "file" : "files", totals.directories,
           totals.directories == 1 ? "directory" : "directories");
    output_name(path, invocation->to_terminal);
    putchar('\n');
    return 0;
}

const struct command du_command = {
    .name = "du",
    .summary = "Show a tree's bytes, files and directories",
    .details = "The totals are stored, but an ordinary user needs r and x on every directory. They "
               "include PATH "
               "itself (/ by default). A symlink counts as a file of no bytes.",
    .example = "cairn fs du -h /data",
    .options = OPTIONS({"human-readable", 'h', NULL, 0, "Sizes such as 1.5K and 12M", 0},
                       {"summarize", 's', NULL, 0, "One line for each PATH, as without it", 0}),
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .each = show_totals,
};
