/* `cairn fs chmod`, `chown` and `chgrp`. */
#include <stdlib.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/mode.h"
#include "tools/cairn/fs/changes.h"
#include "tools/cairn/fs/fs.h"

#define RECURSIVE_OPTION OPTIONS({"recursive", 'R', NULL, 0, "Change all that is below too", 0})

static void set_attributes(struct changes *changes, const struct visit *visit,
                           const void *attributes)
{
    const struct cairn_set_attributes_request request = {
        visit->path, *(const struct cairn_attributes *)attributes};

    cairn_set_attributes_async(changes_client(changes), &request,
                               changes_begin(changes, visit->path), changes_end);
}

struct mode_change {
    const char *text;
    mode_t mask;
};

static void change_mode(struct changes *changes, const struct visit *visit, const void *context)
{
    const struct mode_change *change = context;
    const struct cairn_inode *inode = visit->inode;
    struct cairn_attributes attributes = {.has_mode = true, .mode = inode->mode};

    if (visit->depth > 0 && inode->type == CAIRN_SYMLINK)
        return;
    CHECK(mode_apply(change->text, inode->type == CAIRN_DIRECTORY, change->mask, &attributes.mode));
    set_attributes(changes, visit, &attributes);
}

static int run_chmod(struct invocation *invocation)
{
    const struct mode_change change = {invocation_take_first(invocation), fs_umask()};
    struct cairn_error err;
    uint32_t mode = 0;

    if (fs_change_mode(change.text, false, &mode, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    return changes_run(invocation, change_mode, &change);
}

const struct command chmod_command = {
    .name = "chmod",
    .summary = "Change permissions",
    .details = "MODE is octal, or clauses such as u+x,go=r. Put -- before one that starts with a "
               "minus. -R leaves symlinks as they are.",
    .example = "cairn fs chmod -R go-rwx /home/ada",
    .options = RECURSIVE_OPTION,
    .operands = "MODE PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .kinds = {.first = OPERAND_WORD, .rest = OPERAND_PATHS},
    .run = run_chmod,
};

static int run_chown(struct invocation *invocation)
{
    const char *names = invocation_take_first(invocation);
    const char *colon = strchrnul(names, ':');
    const char *group = *colon == ':' ? colon + 1 : NULL;

    if (*names == '\0' || (group != NULL && *group == '\0'))
        return report(EXIT_USAGE, "%s is not OWNER, OWNER:GROUP or :GROUP", QUOTED_STRING(names));

    char *owner = must_format("%.*s", (int)(colon - names), names);
    const struct cairn_attributes attributes = {.owner = owner, .group = group};
    int status = changes_run(invocation, set_attributes, &attributes);
    free(owner);
    return status;
}

const struct command chown_command = {
    .name = "chown",
    .summary = "Change the owner, the group or both",
    .details = "Owners and groups are names, which need not be accounts on this host. Only the "
               "superuser gives anything to another owner.",
    .example = "cairn fs chown ada:analysts /home/ada",
    .options = RECURSIVE_OPTION,
    .operands = "[OWNER][:GROUP] PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .kinds = {.first = OPERAND_WORD, .rest = OPERAND_PATHS},
    .run = run_chown,
};

static int run_chgrp(struct invocation *invocation)
{
    const struct cairn_attributes attributes = {.group = invocation_take_first(invocation)};

    if (*attributes.group == '\0')
        return report(EXIT_USAGE, "the group's name is empty");
    return changes_run(invocation, set_attributes, &attributes);
}

const struct command chgrp_command = {
    .name = "chgrp",
    .summary = "Change the group",
    .example = "cairn fs chgrp analysts /data/reports",
    .options = RECURSIVE_OPTION,
    .operands = "GROUP PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .kinds = {.first = OPERAND_WORD, .rest = OPERAND_PATHS},
    .run = run_chgrp,
};
