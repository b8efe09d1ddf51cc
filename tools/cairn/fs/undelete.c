/* `cairn fs undelete`. */
#include <inttypes.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

enum {
    OPTION_TO = 1,
    OPTION_ID
};

static bool is_at_or_below(const char *path, const char *directory)
{
    size_t size = strlen(directory) - fs_ends_in_slash(directory);

    return strncmp(path, directory, size) == 0 && (path[size] == '\0' || path[size] == '/');
}

static void print_tree(const struct invocation *invocation, const struct cairn_deleted_tree *tree)
{
    if (invocation->options.json) {
        output_json(json_pack("{ss so ss so so}", "path", tree->path, "id",
                              output_count(tree->inode_id), "user", tree->user, "deleted_ms",
                              output_count(tree->deleted_ms), "expires_ms",
                              output_count(tree->expires_ms)));
        return;
    }
    printf("id %" PRIu64 "\tdeleted %s by ", tree->inode_id,
           timestamp_format(tree->deleted_ms, false).text);
    output_name(tree->user, invocation->to_terminal);
    printf("\tkept until %s\t", timestamp_format(tree->expires_ms, false).text);
    output_name(tree->path, invocation->to_terminal);
    putchar('\n');
}

static int list_deleted(struct invocation *invocation, const char *directory, const void *unused,
                        struct cairn_error *err)
{
    struct cairn_list_deleted_request request = {0};
    struct cairn_deleted_trees *page = NULL;

    (void)unused;
    do {
        struct cairn_deleted_trees *previous = page; /* It holds request.start_after. */
        int rc = cairn_list_deleted(invocation->client, &request, &page, err);
        cairn_free(previous);
        TRY(rc);
        for (size_t i = 0; i < page->count; i++)
            if (is_at_or_below(page->trees[i].path, directory))
                print_tree(invocation, &page->trees[i]);
        request.start_after = page->resume;
    } while (page->resume.size > 0);
    cairn_free(page);
    return 0;
}

static void start_undelete(struct invocation *invocation, struct item *item, const void *inode_id)
{
    const struct cairn_undelete_request request = {item->operand, invocation->given[OPTION_TO],
                                                   *(const uint64_t *)inode_id};

    item->path = invocation_given_or(invocation, OPTION_TO, item->operand);
    cairn_undelete_async(invocation->client, &request, item, item_written);
}

static int finish_undelete(struct invocation *invocation, struct item *item, const void *unused)
{
    (void)unused;
    if (item->err.code == CAIRN_EXISTS && !invocation_has(invocation, OPTION_TO))
        error_wrap(&item->err, "choose another place with --to");
    return item_finish_write(invocation, item);
}

static int run_undelete(struct invocation *invocation)
{
    const char *destination = invocation->given[OPTION_TO];
    const char *id = invocation->given[OPTION_ID];
    bool is_listing = invocation_has(invocation, 'l');

    if ((destination != NULL || id != NULL) && (is_listing || invocation->operand_count > 1))
        return report(EXIT_USAGE, "--to and --id go with one PATH, and not with --list");
    TRY(invocation_refuse_empty_options(invocation));
    if (is_listing)
        return invocation_for_each(invocation, list_deleted, NULL);
    if (invocation->operand_count == 0)
        return report(EXIT_USAGE, "name the PATH that was deleted; --list shows those there are");

    uint64_t inode_id =
        id != NULL ? options_number(invocation->parser, "--id", id, 1, UINT64_MAX) : 0;
    return pipeline_run(invocation,
                        (struct pipeline){.start = start_undelete, .finish = finish_undelete},
                        &inode_id);
}

const struct command undelete_command = {
    .name = "undelete",
    .summary = "Bring back a deleted directory tree",
    .details = "It brings back what the caller last deleted at PATH with rm -r, by default within "
               "the last hour. The superuser may bring back anyone's.",
    .example = "cairn fs undelete /data/logs/2019",
    .options = OPTIONS({"list", 'l', NULL, 0, "Show what can be brought back, at or below PATH", 0},
                       {"to", OPTION_TO, "PATH", 0, "Put it here instead", 0},
                       {"id", OPTION_ID, "ID", 0, "This one, of several that --list shows", 0}),
    .operands = "PATH...\n--list [PATH...]",
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .run = run_undelete,
};
