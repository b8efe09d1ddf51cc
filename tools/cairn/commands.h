/* Every command, by the file that describes it. main.c arranges them. */
#ifndef TOOLS_CAIRN_COMMANDS_H
#define TOOLS_CAIRN_COMMANDS_H

#include "tools/cairn/command.h"

extern const struct command admin_command;                               /* admin.c */
extern const struct command server_command, controller_command;          /* daemons.c */
extern const struct command dev_command;                                 /* dev.c */
extern const struct command chmod_command, chown_command, chgrp_command; /* fs_access.c */
extern const struct command mkdir_command, touch_command, ln_command;    /* fs_create.c */
extern const struct command stat_command, readlink_command, du_command;  /* fs_inspect.c */
extern const struct command ls_command, find_command;                    /* fs_list.c */
extern const struct command load_command;                                /* fs_load.c */
extern const struct command mv_command, rm_command, rmdir_command;       /* fs_remove.c */

#endif
