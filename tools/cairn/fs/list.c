/* `cairn fs ls`. */
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/mode.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/walk.h"
#include "tools/common/output.h"

/* The widths of `ls -l`. They only grow, since a directory is printed a page at a time. */
struct columns {
    size_t acl_mark;
    size_t entries;
    size_t owner;
    size_t group;
    size_t length;
};

static struct size_text entries_text(const struct cairn_inode *inode)
{
    return output_size(inode->type == CAIRN_DIRECTORY ? inode->children : 1, false);
}

static struct size_text length_text(const struct invocation *invocation,
                                    const struct cairn_inode *inode)
{
    return output_size(inode->length, invocation_has(invocation, 'h'));
}

static void widen(const struct invocation *invocation, struct columns *columns,
                  const struct cairn_inode *inode)
{
    columns->acl_mark |= inode->has_acl;
    columns->entries = MAX(columns->entries, strlen(entries_text(inode).text));
    columns->owner = MAX(columns->owner, output_width(inode->owner, invocation->to_terminal));
    columns->group = MAX(columns->group, output_width(inode->group, invocation->to_terminal));
    columns->length = MAX(columns->length, strlen(length_text(invocation, inode).text));
}

static void print_entry(const struct invocation *invocation, const struct columns *columns,
                        const char *path, const struct cairn_inode *inode)
{
    bool is_long = invocation_has(invocation, 'l');

    if (invocation->options.json) {
        fs_print_inode_json(path, inode);
        return;
    }
    if (is_long) {
        printf("%s%*s %*s ", mode_format(inode->type, inode->mode).text, (int)columns->acl_mark,
               inode->has_acl ? "+" : "", (int)columns->entries, entries_text(inode).text);
        output_padded(inode->owner, columns->owner + 1, invocation->to_terminal);
        output_padded(inode->group, columns->group + 1, invocation->to_terminal);
        printf("%*s %s ", (int)columns->length, length_text(invocation, inode).text,
               timestamp_format(inode->mtime_ms, false).text);
    }
    fs_print_name(invocation, path, inode, is_long);
}

struct table {
    const struct invocation *invocation;
    struct columns columns;
};

static bool print_page(void *context, const char *directory, const struct cairn_listing *page)
{
    struct table *table = context;
    const struct invocation *invocation = table->invocation;
    struct columns *columns = &table->columns;
    struct buffer path = {0};

    for (size_t i = 0; i < page->count && invocation_has(invocation, 'l'); i++)
        widen(invocation, columns, &page->entries[i]);
    for (size_t i = 0; i < page->count; i++) {
        const struct cairn_inode *entry = &page->entries[i];
        print_entry(invocation, columns, fs_join(&path, directory, bytes_of_string(entry->name)),
                    entry);
    }
    buffer_free(&path);
    return !ferror(stdout);
}

static int print_directory(struct invocation *invocation, const char *path, struct cairn_error *err)
{
    struct table table = {.invocation = invocation};

    if (!invocation->options.json &&
        (invocation->operand_count > 1 || invocation_has(invocation, 'R'))) {
        fputs(invocation->has_printed ? "\n" : "", stdout);
        output_name(path, invocation->to_terminal);
        fputs(":\n", stdout);
        invocation->has_printed = true;
    }
    return fs_list(invocation->client, path, &table, print_page, err);
}

static enum walk_turn print_if_directory(void *invocation, const struct visit *visit)
{
    struct cairn_error err;

    if (visit->inode->type == CAIRN_DIRECTORY &&
        print_directory(invocation, visit->path, &err) != 0)
        return invocation_fail(invocation, &err) ? WALK_PAST : WALK_STOP;
    return ferror(stdout) ? WALK_STOP : WALK_INTO;
}

static int list(struct invocation *invocation, const char *path, const void *unused,
                struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;
    struct columns columns = {0};
    int rc = 0;

    (void)unused;
    TRY(fs_stat(invocation, path, &inode, err));
    if (inode->type != CAIRN_DIRECTORY || invocation_has(invocation, 'd')) {
        widen(invocation, &columns, inode);
        print_entry(invocation, &columns, path, inode);
        invocation->has_printed = true;
    } else if (invocation_has(invocation, 'R')) {
        walk_tree(invocation, path, inode, invocation, print_if_directory);
    } else {
        rc = print_directory(invocation, path, err);
    }
    cairn_free(inode);
    return rc;
}

const struct command ls_command = {
    .name = "ls",
    .summary = "List directories",
    .details = "PATH is / by default. The columns of -l are mode (with + for an ACL), a "
               "directory's number of entries, "
               "owner, group, length, modification time and name.",
    .example = "cairn fs ls -lh /data/logs",
    .options = OPTIONS({NULL, 'l', NULL, 0, "Show attributes too", 0},
                       {"human-readable", 'h', NULL, 0, "Sizes such as 1.5K and 12M", 0},
                       {"recursive", 'R', NULL, 0, "List every directory below too", 0},
                       {"directory", 'd', NULL, 0, "Show a directory itself, not its entries", 0},
                       {"all", 'a', NULL, 0, "Show names with a leading dot, as without it", 0},
                       {NULL, '1', NULL, 0, "One entry a line, as without it", 0}),
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .each = list,
};
