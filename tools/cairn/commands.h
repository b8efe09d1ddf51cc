/* Every command, by the file that describes it. main.c arranges them. */
#ifndef TOOLS_CAIRN_COMMANDS_H
#define TOOLS_CAIRN_COMMANDS_H

#include "tools/cairn/command.h"

extern const struct command admin_command;                               /* admin.c */
extern const struct command backup_command;                              /* admin_backup.c */
extern const struct command cert_command;                                /* admin_cert.c */
extern const struct command datanodes_command;                           /* admin_datanodes.c */
extern const struct command fsck_command;                                /* admin_fsck.c */
extern const struct command import_fsimage_command;                      /* admin_fsimage.c */
extern const struct command export_fsimage_command;                      /* admin_fsimage.c */
extern const struct command dump_command;                                /* admin_dump.c */
extern const struct command doctor_command;                              /* admin_doctor.c */
extern const struct command hadoop_config_command;                       /* admin_hadoop_config.c */
extern const struct command history_command;                             /* admin_history.c */
extern const struct command member_command;                              /* admin_member.c */
extern const struct command maintenance_command, read_only_command;      /* admin_modes.c */
extern const struct command restore_backup_command;                      /* admin_restore.c */
extern const struct command salvage_command;                             /* admin_salvage.c */
extern const struct command subscription_command;                        /* admin_subscription.c */
extern const struct command completion_command;                          /* completion.c */
extern const struct command config_command;                              /* config_check.c */
extern const struct command server_command, controller_command;          /* daemons.c */
extern const struct command dev_command;                                 /* dev.c */
extern const struct command chmod_command, chown_command, chgrp_command; /* fs_access.c */
extern const struct command getfacl_command, setfacl_command;            /* fs_acl.c */
extern const struct command batch_command;                               /* fs_batch.c */
extern const struct command mkdir_command, touch_command, ln_command;    /* fs_create.c */
extern const struct command find_command;                                /* fs_find.c */
extern const struct command blocks_command;                              /* fs_blocks.c */
extern const struct command stat_command, readlink_command, du_command;  /* fs_inspect.c */
extern const struct command open_command, renew_command, close_command;  /* fs_lease.c */
extern const struct command recover_command, truncate_command;           /* fs_lease.c */
extern const struct command ls_command;                                  /* fs_list.c */
extern const struct command load_command;                                /* fs_load.c */
extern const struct command quota_command;                               /* fs_quota.c */
extern const struct command mv_command, rm_command, rmdir_command;       /* fs_remove.c */
extern const struct command snapshot_command;                            /* fs_snapshot.c */
extern const struct command tree_command;                                /* fs_tree.c */
extern const struct command undelete_command;                            /* fs_undelete.c */
extern const struct command getfattr_command, setfattr_command;          /* fs_xattr.c */
extern const struct command init_command;                                /* init.c */
extern const struct command mirror_command;                              /* mirror.c */
extern const struct command watch_command;                               /* watch.c */

#endif
