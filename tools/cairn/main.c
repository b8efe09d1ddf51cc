#include <stdlib.h>
#include <unistd.h>

#include "tools/bench/bench.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

static const struct command fs_command = {
    .name = "fs",
    .summary = "Work with files and directories",
    .details =
        "Paths are absolute. Symlinks are stored, and never followed. In a path that does not "
        "exist as written, *, ? and [...] are patterns; quote them for the cluster to expand.",
    .example = "cairn fs ls -l /",
    .subcommands = SUBCOMMANDS(
        &ls_command, &tree_command, &stat_command, &du_command, &find_command, &readlink_command,
        &blocks_command, &mkdir_command, &touch_command, &ln_command, &mv_command, &rm_command,
        &rmdir_command, &undelete_command, &chmod_command, &chown_command, &chgrp_command,
        &getfacl_command, &setfacl_command, &getfattr_command, &setfattr_command, &quota_command,
        &snapshot_command, &open_command, &renew_command, &close_command, &recover_command,
        &truncate_command, &batch_command, &load_command),
};

static const struct command admin_command = {
    .name = "admin",
    .summary = "Inspect and manage a cluster",
    .example = "cairn admin status",
    .subcommands = SUBCOMMANDS(
        &status_command, &doctor_command, &format_command, &checkpoint_command, &failover_command,
        &history_command, &verify_command, &member_command, &cert_command, &maintenance_command,
        &read_only_command, &subscription_command, &hadoop_config_command, &datanodes_command,
        &fsck_command, &backup_command, &restore_backup_command, &salvage_command,
        &import_fsimage_command, &export_fsimage_command, &dump_command),
};

static const struct command bench_command = {
    .name = "bench",
    .summary = "Measure a cluster's throughput and latency",
    .main = bench_main,
};

static const struct command cairn_command = {
    .name = "cairn",
    .summary = "A highly available metadata service for file systems",
    .details = "Exit status: 1 for a refusal, 2 for bad usage or configuration, 3 for an "
               "unreachable cluster or an unknown outcome.",
    .example = "cairn dev\n  cairn fs mkdir -p /data/logs      (in another terminal)",
    .subcommands = SUBCOMMANDS(&dev_command, &init_command, &fs_command, &watch_command,
                               &mirror_command, &admin_command, &bench_command, &server_command,
                               &controller_command, &config_command, &completion_command),
};

/* At exit, because argp ends the process itself after --help. */
static void check_output(int status, void *unused)
{
    int final_status = output_close(status);

    (void)unused;
    if (final_status != status)
        _exit(final_status);
}

int main(int argc, char **argv)
{
    argp_program_version = "cairn " CAIRN_VERSION;
    argp_err_exit_status = EXIT_USAGE;
    CHECK(on_exit(check_output, NULL) == 0);
    return command_main(&cairn_command, argc, argv);
}
