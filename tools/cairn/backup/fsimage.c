/* `cairn admin import-fsimage` and `export-fsimage`. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "server/backup/point_in_time.h"
#include "server/import/export.h"
#include "server/import/import.h"
#include "tools/cairn/backup/backup_text.h"
#include "tools/cairn/backup/new_cluster.h"
#include "tools/cairn/backup/obstacle_text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"

enum {
    OPTION_CHECK = OPTION_AFTER_NODE,
    OPTION_LEAVE_OUT,
    OPTION_LAYOUT,
};

/* clang-format off */
#define LEAVE_OUT_OPTION \
    {"leave-out", OPTION_LEAVE_OUT, "KIND,...", 0, "Go on without these kinds of obstacle", 0}
/* clang-format on */

static json_t *facts_json(uint64_t txid, struct totals totals, uint64_t blocks,
                          const struct obstacles *obstacles)
{
    return json_pack("{so so so so so so}", "txid", output_count(txid), "files",
                     output_count(totals.files), "directories", output_count(totals.directories),
                     "blocks", output_count(blocks), "bytes", output_count(totals.bytes),
                     "obstacles", obstacles_json(obstacles));
}

static void print_totals(struct totals totals, uint64_t blocks)
{
    printf("files %" PRIu64 ", directories %" PRIu64 ", blocks %" PRIu64 ", bytes %" PRIu64 "\n",
           totals.files, totals.directories, blocks, totals.bytes);
}

/* Importing */

static void show_progress(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;

    progress->total = total;
    progress_update(progress, done);
}

static void print_import(const struct import_job *job, const struct config *config, int node)
{
    const struct version_file *version = &job->source.version;

    printf("read %s: cluster %s, block pool %s\n", job->source.image_path,
           QUOTED_STRING(version->cluster_id), QUOTED_STRING(version->pool_id));
    print_totals(job->found.totals, job->found.counters.blocks);
    obstacles_print(&job->obstacles);
    if (job->obstacles.stop_it)
        return;
    if (job->path_count == 1)
        puts("with HA, only the JournalNodes know if the other NameNode went on from here; name "
             "their directories too");
    if (config == NULL)
        puts("nothing is in the way of an import");
    else
        new_cluster_print(&job->founded, config, node);
}

static void print_import_json(const struct import_job *job, bool has_founded)
{
    json_t *facts =
        facts_json(job->found.txid, job->found.totals, job->found.counters.blocks, &job->obstacles);

    json_object_set_new(facts, "hdfs_cluster_id", json_string(job->source.version.cluster_id));
    json_object_set_new(facts, "block_pool_id", json_string(job->source.version.pool_id));
    if (has_founded)
        new_cluster_print_json(&job->founded, facts);
    else
        output_json(facts);
}

static int import(struct invocation *invocation, struct import_job *job)
{
    bool only_checks = invocation_has(invocation, OPTION_CHECK);
    struct config config;
    struct cairn_error err;
    int node = 0;

    TRY(obstacles_parse_left_out(invocation, OPTION_LEAVE_OUT, 0, OBSTACLE_FIRST_OF_EXPORT,
                                 &job->obstacles));
    if (!only_checks)
        TRY(node_choose(invocation, &config, &node));
    progress_start(&invocation->progress, "read");
    int rc = only_checks ? import_check(job, path_for_scratch(), &err)
                         : import_run(job, &config, node, &err);
    progress_hide(&invocation->progress);
    if (rc != 0)
        return report(EXIT_REFUSED, "%s", err.message);
    if (invocation->options.json)
        print_import_json(job, !only_checks && !job->obstacles.stop_it);
    else
        print_import(job, only_checks ? NULL : &config, node);
    if (job->obstacles.stop_it)
        return report(EXIT_REFUSED, "it cannot be imported as it is, and nothing was written");
    return 0;
}

static int run_import(struct invocation *invocation)
{
    struct import_job job = {.paths = (const char *const *)invocation->operands,
                             .path_count = invocation->operand_count,
                             .show_progress = show_progress,
                             .context = &invocation->progress};

    int status = import(invocation, &job);
    import_free(&job);
    return status;
}

const struct command import_fsimage_command = {
    .name = "import-fsimage",
    .summary = "Found a new cluster on an HDFS NameNode's directory",
    .details =
        "NAME_DIR is a dfs.namenode.name.dir, and is only read. Each EDITS_DIR is another "
        "place where the edit log is kept. Whatever Cairn cannot take over stops the import, "
        "and is listed. The new cluster's data directories must be absent or empty. Run it "
        "on one host only. A check needs room for the rows in $TMPDIR, or else /var/tmp.",
    .example = "cairn admin import-fsimage /data/hdfs/name --config cluster.ini --node n1",
    .options = OPTIONS(NEW_CLUSTER_OPTIONS, LEAVE_OUT_OPTION,
                       {"check", OPTION_CHECK, NULL, 0, "Only say what is in the way", 0}),
    .operands = "NAME_DIR [EDITS_DIR...]",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .is_local = true,
    .run = run_import,
};

/* Exporting */

static void print_export(const struct export_job *job)
{
    printf("read txid %" PRIu64 ", of %s\n", job->source_txid,
           timestamp_format(job->source_time_ms, true).text);
    print_totals(job->totals, job->blocks);
    obstacles_print(&job->obstacles);
    if (job->obstacles.stop_it)
        return;
    if (job->open_files > 0)
        printf("open files %" PRIu64 "; HDFS takes their leases over\n", job->open_files);
    printf("wrote %s/current, with the layout %d; its txids go on from %" PRIu64 "\n"
           "next: stop Cairn, give the directory to the NameNode's account, and start the NameNode "
           "on it\n",
           job->directory, job->layout, job->txid);
}

static int export(const struct invocation *invocation, struct export_job *job)
{
    const char *layout = invocation->given[OPTION_LAYOUT];
    struct cairn_error err;

    TRY(obstacles_parse_left_out(invocation, OPTION_LEAVE_OUT, OBSTACLE_FIRST_OF_EXPORT,
                                 OBSTACLE_KINDS, &job->obstacles));
    if (layout != NULL)
        job->layout =
            -(int)options_number(invocation->parser, "--layout", layout + (*layout == '-'),
                                 -OLDEST_LAYOUT, -NEWEST_LAYOUT);
    if ((job->backup != NULL && point_in_time_open(job->backup->manifest, &err) != 0) ||
        export_run(job, &err) != 0)
        return report(EXIT_REFUSED, "%s", err.message);
    if (invocation->options.json)
        output_json(facts_json(job->source_txid, job->totals, job->blocks, &job->obstacles));
    else
        print_export(job);
    if (job->obstacles.stop_it)
        return report(EXIT_REFUSED, "it cannot be exported as it is, and nothing was written");
    return 0;
}

static int run_export(struct invocation *invocation)
{
    const char *source = invocation->operands[0];
    struct manifest manifest;
    struct inspection inspection = {&manifest, SAMPLE_BYTES, backup_text_note_damage};
    struct export_job job = {
        .image_path = source, .directory = invocation->operands[1], .layout = NEWEST_LAYOUT};
    struct stat info;

    manifest_init(&manifest, source);
    if (stat(source, &info) == 0 && S_ISDIR(info.st_mode))
        job.backup = &inspection;
    int status = export(invocation, &job);
    obstacles_free(&job.obstacles);
    manifest_free(&manifest);
    return status;
}

const struct command export_fsimage_command = {
    .name = "export-fsimage",
    .summary = "Write an HDFS NameNode's directory from a backup or an image",
    .details =
        "It goes to the end of a backup. NAME_DIR must be absent or empty, and needs room for "
        "the rows meanwhile. Whatever HDFS cannot take over stops the export, and is listed.",
    .example = "cairn admin export-fsimage /backup /data/hdfs/name-new --layout=-66",
    .options = OPTIONS(
        {"layout", OPTION_LAYOUT, "N", 0,
         "The layoutVersion that the NameNode expects; by default -67, as in Hadoop 3.4", 0},
        LEAVE_OUT_OPTION, JSON_OPTION("Print JSON")),
    .operands = "BACKUP|IMAGE NAME_DIR",
    .min_operands = 2,
    .max_operands = 2,
    .is_local = true,
    .run = run_export,
};
