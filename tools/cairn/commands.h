/* Every command, by the file that describes it. main.c arranges them.
 *
 * A folder holds a family of commands and what only they use, but for formats/, which has the
 * spellings that they share. */
#ifndef TOOLS_CAIRN_COMMANDS_H
#define TOOLS_CAIRN_COMMANDS_H

#include "tools/cairn/command.h"

extern const struct command config_command;                     /* config_check.c */
extern const struct command server_command, controller_command; /* daemons.c */

extern const struct command datanodes_command;                      /* admin/datanodes.c */
extern const struct command doctor_command;                         /* admin/doctor.c */
extern const struct command failover_command, history_command;      /* admin/failover.c */
extern const struct command format_command;                         /* admin/format.c */
extern const struct command fsck_command;                           /* admin/fsck.c */
extern const struct command hadoop_config_command;                  /* admin/hadoop_config.c */
extern const struct command member_command;                         /* admin/member.c */
extern const struct command maintenance_command, read_only_command; /* admin/modes.c */
extern const struct command status_command, checkpoint_command;     /* admin/nodes.c */
extern const struct command verify_command;                         /* admin/nodes.c */

extern const struct command backup_command;                                 /* backup/backup.c */
extern const struct command import_fsimage_command, export_fsimage_command; /* backup/fsimage.c */
extern const struct command restore_backup_command;                         /* backup/restore.c */
extern const struct command salvage_command;                                /* backup/salvage.c */

extern const struct command cert_command; /* cert/cert.c */
extern const struct command init_command; /* cert/init.c */

extern const struct command completion_command; /* completion/completion.c */

extern const struct command dev_command; /* dev/dev.c */

extern const struct command dump_command; /* dump/dump.c */

extern const struct command mirror_command;       /* feed/mirror.c */
extern const struct command subscription_command; /* feed/subscription.c */
extern const struct command watch_command;        /* feed/watch.c */

extern const struct command chmod_command, chown_command, chgrp_command; /* fs/access.c */
extern const struct command getfacl_command, setfacl_command;            /* fs/acl.c */
extern const struct command batch_command;                               /* fs/batch.c */
extern const struct command blocks_command;                              /* fs/blocks.c */
extern const struct command mkdir_command, touch_command, ln_command;    /* fs/create.c */
extern const struct command find_command;                                /* fs/find.c */
extern const struct command stat_command, readlink_command, du_command;  /* fs/inspect.c */
extern const struct command open_command, renew_command, close_command;  /* fs/lease.c */
extern const struct command recover_command, truncate_command;           /* fs/lease.c */
extern const struct command ls_command;                                  /* fs/list.c */
extern const struct command load_command;                                /* fs/load.c */
extern const struct command quota_command;                               /* fs/quota.c */
extern const struct command mv_command, rm_command, rmdir_command;       /* fs/remove.c */
extern const struct command snapshot_command;                            /* fs/snapshot.c */
extern const struct command tree_command;                                /* fs/tree.c */
extern const struct command undelete_command;                            /* fs/undelete.c */
extern const struct command getfattr_command, setfattr_command;          /* fs/xattr.c */

#endif
