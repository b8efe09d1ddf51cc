/* `cairn fs ls` and `find`. */

#include "tools/cairn/commands.h"
#include "tools/cairn/fs.h"
#include "tools/cairn/mode.h"
#include "tools/cairn/timestamp.h"
#include "tools/cairn/walk.h"
#include "tools/common/output.h"

enum {
    OPTION_PRINT0 = 1
};

/* The widths of `ls -l`. They only grow, since a directory is printed a page at a time. */
struct columns {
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
    columns->entries = MAX(columns->entries, strlen(entries_text(inode).text));
    columns->owner = MAX(columns->owner, strlen(inode->owner));
    columns->group = MAX(columns->group, strlen(inode->group));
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
        printf("%s %*s ", mode_format(inode->type, inode->mode).text, (int)columns->entries,
               entries_text(inode).text);
        output_padded(inode->owner, columns->owner + 1, invocation->to_terminal);
        output_padded(inode->group, columns->group + 1, invocation->to_terminal);
        printf("%*s %s ", (int)columns->length, length_text(invocation, inode).text,
               timestamp_format(inode->mtime_ms, false).text);
    }
    output_name(*inode->name != '\0' ? inode->name : path, invocation->to_terminal);
    if (is_long && inode->type == CAIRN_SYMLINK) {
        fputs(" -> ", stdout);
        output_name(inode->target, invocation->to_terminal);
    }
    putchar('\n');
}

static void print_page(const struct invocation *invocation, struct columns *columns,
                       const char *directory, const struct cairn_listing *page)
{
    struct buffer path = {0};

    for (size_t i = 0; i < page->count && invocation_has(invocation, 'l'); i++)
        widen(invocation, columns, &page->entries[i]);
    for (size_t i = 0; i < page->count; i++) {
        const struct cairn_inode *entry = &page->entries[i];
        print_entry(invocation, columns, fs_join(&path, directory, bytes_of_string(entry->name)),
                    entry);
    }
    buffer_free(&path);
}

static int print_directory(struct invocation *invocation, const char *path, struct cairn_error *err)
{
    struct cairn_list_request request = {.path = path};
    struct cairn_listing *page = NULL;
    struct columns columns = {0};

    if (!invocation->options.json &&
        (invocation->operand_count > 1 || invocation_has(invocation, 'R'))) {
        fputs(invocation->has_printed ? "\n" : "", stdout);
        output_name(path, invocation->to_terminal);
        fputs(":\n", stdout);
        invocation->has_printed = true;
    }
    for (;;) {
        struct cairn_listing *last_page = page; /* It holds request.start_after. */
        int rc = cairn_list(invocation->client, &request, &page, err);
        cairn_free(last_page);
        if (rc != 0)
            return rc;
        print_page(invocation, &columns, path, page);
        if (!page->more || ferror(stdout))
            break;
        request.start_after = page->entries[page->count - 1].name;
    }
    cairn_free(page);
    return 0;
}

static bool print_if_directory(struct invocation *invocation, const char *path,
                               const struct cairn_inode *inode)
{
    struct cairn_error err;

    if (inode->type == CAIRN_DIRECTORY && print_directory(invocation, path, &err) != 0)
        return invocation_fail(invocation, &err);
    return !ferror(stdout);
}

static int list(struct invocation *invocation, const char *path, const void *unused,
                struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;
    struct columns columns = {0};

    (void)unused;
    TRY(fs_stat(invocation, path, &inode, err));
    if (inode->type != CAIRN_DIRECTORY || invocation_has(invocation, 'd')) {
        widen(invocation, &columns, inode);
        print_entry(invocation, &columns, path, inode);
        invocation->has_printed = true;
    } else if (invocation_has(invocation, 'R')) {
        walk_tree(invocation, path, inode, print_if_directory);
    } else {
        print_if_directory(invocation, path, inode);
    }
    cairn_free(inode);
    return 0;
}

const struct command ls_command = {
    .name = "ls",
    .summary = "List directories",
    .details = "PATH is / by default. The columns of -l are mode, a directory's number of entries, "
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
    .each = list,
};

static bool print_path(struct invocation *invocation, const char *path,
                       const struct cairn_inode *inode)
{
    if (invocation->options.json) {
        fs_print_inode_json(path, inode);
    } else {
        output_name(path, invocation->to_terminal);
        putchar(invocation_has(invocation, OPTION_PRINT0) ? '\0' : '\n');
    }
    return !ferror(stdout);
}

static int find(struct invocation *invocation, const char *path, const void *unused,
                struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;

    (void)unused;
    TRY(fs_stat(invocation, path, &inode, err));
    walk_tree(invocation, path, inode, print_path);
    cairn_free(inode);
    return 0;
}

const struct command find_command = {
    .name = "find",
    .summary = "Print every path in a tree",
    .details = "PATH is / by default. A directory comes before its entries, which are in name "
               "order. What changes during the walk may or may not be seen.",
    .example = "cairn fs find /data -print0 | grep -z '\\.tmp$' | xargs -0 cairn fs rm",
    .options = OPTIONS({"print0", OPTION_PRINT0, NULL, 0, "End each path with a NUL", 0}),
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .parse_flags = ARGP_LONG_ONLY,
    .each = find,
};
