/* `cairn fs mv`, `rm` and `rmdir`: the commands that take a name away. */
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"

enum {
    OPTION_PURGE = 1
};

/* "mv /file /dir/" must not make a file called "dir". */
static int check_trailing_slash(const struct invocation *invocation, const char *source,
                                const struct destination *destination, struct cairn_error *err)
{
    enum cairn_inode_type type = CAIRN_FILE;

    if (destination->is_directory || !fs_ends_in_slash(destination->path))
        return 0;
    TRY(fs_type(invocation, source, &type, err));
    if (type == CAIRN_DIRECTORY)
        return 0;
    return error_set(err, CAIRN_NOT_DIRECTORY, "%s is not a directory to move into",
                     QUOTED_STRING(destination->path));
}

static void start_move(struct invocation *invocation, struct item *item, const void *destination)
{
    item->path = fs_destination_of(destination, item->operand, &item->storage);
    const struct cairn_rename_request request = {
        .source = item->operand,
        .destination = item->path,
        .overwrite = invocation_has(invocation, 'f'),
    };

    if (check_trailing_slash(invocation, item->operand, destination, &item->err) == 0)
        cairn_rename_async(invocation->client, &request, item, item_written);
}

static int finish_move(struct invocation *invocation, struct item *item, const void *unused)
{
    (void)unused;
    if (item->err.code == CAIRN_EXISTS && !invocation_has(invocation, 'f') &&
        strcmp(item->operand, item->path) != 0)
        error_wrap(&item->err, "nothing is replaced without -f");
    return item_finish_write(invocation, item);
}

static int run_mv(struct invocation *invocation)
{
    return fs_for_each_source(invocation,
                              (struct pipeline){.start = start_move, .finish = finish_move});
}

const struct command mv_command = {
    .name = "mv",
    .summary = "Rename, or move into a directory",
    .details = "Each move is atomic. If DESTINATION is a directory, the sources go into it. "
               "DESTINATION is never a pattern.",
    .example = "cairn fs mv /staging/day-17 /data/logs",
    .options =
        OPTIONS({"force", 'f', NULL, 0, "Replace a file, or an empty directory, that is there", 0},
                {"no-target-directory", 'T', NULL, 0, "DESTINATION is the new path itself", 0}),
    .operands = "SOURCE... DESTINATION",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS, .last = OPERAND_NEW_PATH},
    .run = run_mv,
};

static void start_removal(struct invocation *invocation, struct item *item, const void *unused)
{
    bool recursive = invocation_has(invocation, 'r') || invocation_has(invocation, 'R');
    const struct cairn_delete_request request = {
        .path = item->path,
        .recursive = recursive,
        .purge = invocation_has(invocation, OPTION_PURGE),
        .only_file = !recursive,
    };

    (void)unused;
    cairn_delete_async(invocation->client, &request, item, item_written);
}

static int finish_removal(struct invocation *invocation, struct item *item, const void *unused)
{
    enum cairn_code code = item->err.code;

    (void)unused;
    if (code == CAIRN_IS_DIRECTORY)
        return error_set(&item->err, CAIRN_IS_DIRECTORY,
                         "%s is a directory; -r deletes it with all that it holds",
                         QUOTED_STRING(item->path));
    if ((code == CAIRN_NOT_FOUND || code == CAIRN_NOT_DIRECTORY) && invocation_has(invocation, 'f'))
        return 0;
    return item_finish_write(invocation, item);
}

const struct command rm_command = {
    .name = "rm",
    .summary = "Delete files, or whole trees",
    .details = "`cairn fs undelete` can bring a directory back, by default for an hour. A file "
               "that is deleted on its own is gone.",
    .example = "cairn fs rm -r /data/logs/2019",
    .options = OPTIONS({"recursive", 'r', NULL, 0, "Delete directories too, each at once", 0},
                       {NULL, 'R', NULL, OPTION_ALIAS, NULL, 0},
                       {"force", 'f', NULL, 0, "Skip paths that do not exist", 0},
                       {"purge", OPTION_PURGE, NULL, 0, "Keep nothing for undelete", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .pipeline = &(const struct pipeline){.start = start_removal, .finish = finish_removal},
};

static void remove_directory(struct invocation *invocation, struct item *item, const void *unused)
{
    const struct cairn_delete_request request = {.path = item->path, .only_directory = true};

    (void)unused;
    cairn_delete_async(invocation->client, &request, item, item_written);
}

const struct command rmdir_command = {
    .name = "rmdir",
    .summary = "Delete empty directories",
    .example = "cairn fs rmdir /staging",
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .pipeline = &(const struct pipeline){.start = remove_directory},
};
