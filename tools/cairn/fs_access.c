/* `cairn fs chmod`, `chown` and `chgrp`. */
#include <stdlib.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/fs.h"
#include "tools/cairn/mode.h"

static int set_attributes(struct invocation *invocation, const char *path, const void *attributes,
                          struct cairn_error *err)
{
    return fs_set_attributes(invocation, path, attributes, err);
}

static int change_present_mode(struct invocation *invocation, const char *path, const void *change,
                               struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;

    TRY(fs_stat(invocation, path, &inode, err));
    struct cairn_attributes attributes = {.has_mode = true, .mode = inode->mode};
    bool is_directory = inode->type == CAIRN_DIRECTORY;
    cairn_free(inode);
    TRY(fs_change_mode(change, is_directory, &attributes.mode, err));
    return fs_set_attributes(invocation, path, &attributes, err);
}

static int run_chmod(struct invocation *invocation)
{
    const char *change = invocation_take_first(invocation);
    struct cairn_attributes attributes = {.has_mode = true};
    struct cairn_error err;

    if (fs_change_mode(change, false, &attributes.mode, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    if (mode_is_octal(change))
        return invocation_for_each(invocation, set_attributes, &attributes);
    return invocation_for_each(invocation, change_present_mode, change);
}

const struct command chmod_command = {
    .name = "chmod",
    .summary = "Change permissions",
    .details = "MODE is octal, or clauses such as u+x,go=r. Put -- before one that starts with a "
               "minus.",
    .example = "cairn fs chmod go-rwx /home/ada",
    .operands = "MODE PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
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
    int status = invocation_for_each(invocation, set_attributes, &attributes);
    free(owner);
    return status;
}

const struct command chown_command = {
    .name = "chown",
    .summary = "Change the owner, the group or both",
    .details = "Owners and groups are names, which need not be accounts on this host.",
    .example = "cairn fs chown ada:analysts /home/ada",
    .operands = "[OWNER][:GROUP] PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .run = run_chown,
};

static int run_chgrp(struct invocation *invocation)
{
    const struct cairn_attributes attributes = {.group = invocation_take_first(invocation)};

    if (*attributes.group == '\0')
        return report(EXIT_USAGE, "the group's name is empty");
    return invocation_for_each(invocation, set_attributes, &attributes);
}

const struct command chgrp_command = {
    .name = "chgrp",
    .summary = "Change the group",
    .example = "cairn fs chgrp analysts /data/reports",
    .operands = "GROUP PATH...",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .run = run_chgrp,
};
