/* `cairn fs tree`. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/walk.h"
#include "tools/common/output.h"

struct drawing {
    const struct invocation *invocation;
    uint64_t max_depth;
    struct buffer is_last; /* A byte for each directory between the root and the present entry. */
    uint64_t directories;
    uint64_t files;
};

static void draw_branch(struct drawing *drawing, const struct visit *visit)
{
    drawing->is_last.size = visit->depth - 1;
    for (size_t i = 0; i < drawing->is_last.size; i++)
        fputs(drawing->is_last.data[i] ? "    " : "│   ", stdout);
    fputs(visit->is_last ? "└── " : "├── ", stdout);
    buffer_append_byte(&drawing->is_last, visit->is_last);
}

static enum walk_turn draw(void *context, const struct visit *visit)
{
    struct drawing *drawing = context;
    const struct invocation *invocation = drawing->invocation;

    if (visit->inode->type == CAIRN_DIRECTORY)
        drawing->directories++;
    else
        drawing->files++;
    if (invocation->options.json) {
        fs_print_inode_json(visit->path, visit->inode);
    } else {
        if (visit->depth > 0)
            draw_branch(drawing, visit);
        fs_print_name(invocation, visit->path, visit->inode, true);
    }
    if (ferror(stdout))
        return WALK_STOP;
    return visit->depth < drawing->max_depth ? WALK_INTO : WALK_PAST;
}

static int draw_tree(struct invocation *invocation, const char *path, const void *max_depth,
                     struct cairn_error *err)
{
    struct drawing drawing = {.invocation = invocation, .max_depth = *(const uint64_t *)max_depth};
    struct cairn_inode *root = NULL;

    TRY(fs_stat(invocation, path, &root, err));
    walk_tree(invocation, path, root, &drawing, draw);
    if (!invocation->options.json)
        printf("\n%" PRIu64 " %s, %" PRIu64 " %s\n", drawing.directories,
               drawing.directories == 1 ? "directory" : "directories", drawing.files,
               drawing.files == 1 ? "file" : "files");
    buffer_free(&drawing.is_last);
    cairn_free(root);
    return 0;
}

static int run_tree(struct invocation *invocation)
{
    const char *levels = invocation->given['L'];
    uint64_t max_depth = UINT64_MAX;

    if (levels != NULL)
        max_depth = options_number(invocation->parser, "-L", levels, 1, UINT32_MAX);
    return invocation_for_each(invocation, draw_tree, &max_depth);
}

const struct command tree_command = {
    .name = "tree",
    .summary = "Draw a directory tree",
    .details = "PATH is / by default.",
    .example = "cairn fs tree -L 2 /data",
    .options = OPTIONS({"level", 'L', "N", 0, "Go down only this many levels", 0}),
    .operands = "[PATH...]",
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_tree,
};
