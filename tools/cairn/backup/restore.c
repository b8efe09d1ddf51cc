/* `cairn admin restore`. */
#include <inttypes.h>

#include "base/text.h"
#include "server/backup/point_in_time.h"
#include "tools/cairn/backup/backup_text.h"
#include "tools/cairn/backup/new_cluster.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"

enum {
    OPTION_TO_TXID = OPTION_AFTER_NODE,
    OPTION_TO_TIME,
    OPTION_CHECK
};

static int refuse(const struct manifest *manifest, const struct cairn_error *err)
{
    (void)report(EXIT_REFUSED, "%s", err->message);
    if (err->code == CAIRN_DAMAGED && path_exists(manifest->images_path))
        fputs("  next: put that file back, or have `cairn admin salvage` take what is sound in "
              "the backup\n",
              stderr);
    if (err->code == CAIRN_NOT_FOUND || manifest_count(manifest, PART_DAMAGED) > 0)
        backup_text_print(stderr, manifest);
    return EXIT_REFUSED;
}

static int check(const struct invocation *invocation, const struct inspection *inspection)
{
    struct cairn_error err;

    if (point_in_time_open(inspection->manifest, &err) != 0)
        return refuse(inspection->manifest, &err);
    point_in_time_check(inspection);
    return backup_text_conclude(inspection->manifest, invocation->options.json,
                                "the backup is sound");
}

static int parse_limit(const struct invocation *invocation, struct moment *limit)
{
    const char *txid = invocation->given[OPTION_TO_TXID];
    const char *time = invocation->given[OPTION_TO_TIME];

    *limit = (struct moment){NO_LIMIT, NO_LIMIT};
    if ((txid != NULL) + (time != NULL) + invocation_has(invocation, OPTION_CHECK) > 1)
        return report(EXIT_USAGE, "give only one of --to-txid, --to-time and --check");
    if (txid != NULL)
        limit->txid = options_number(invocation->parser, "--to-txid", txid, 1, COUNTER_LIMIT);
    if (time != NULL && !timestamp_parse_date(time, &limit->time_ms))
        return report(EXIT_USAGE, "%s is not a time such as \"2024-05-01 12:30:15.250\"",
                      QUOTED_STRING(time));
    return 0;
}

static int restore(const struct invocation *invocation, const struct inspection *inspection,
                   struct moment limit)
{
    struct manifest *manifest = inspection->manifest;
    struct config config;
    struct restored restored;
    struct cairn_error err;
    int node;

    TRY(node_choose(invocation, &config, &node));
    if (point_in_time_open(manifest, &err) != 0 ||
        point_in_time_restore(inspection, limit, &config, node, &restored, &err) != 0)
        return refuse(manifest, &err);
    if (manifest_count(manifest, PART_DAMAGED) > 0)
        (void)report(EXIT_REFUSED, "the backup is damaged, but in no file that this restore used");
    if (invocation->options.json) {
        new_cluster_print_json(&restored.founded,
                               json_pack("{so so so}", "base_txid",
                                         output_count(restored.image_txid), "txid",
                                         output_count(restored.reached.txid), "time_ms",
                                         output_count(restored.reached.time_ms)));
    } else {
        printf("restored txid %" PRIu64 ", of %s, from the image of txid %" PRIu64 "\n",
               restored.reached.txid, timestamp_format(restored.reached.time_ms, true).text,
               restored.image_txid);
        new_cluster_print(&restored.founded, &config, node);
    }
    return 0;
}

static int run_restore(struct invocation *invocation)
{
    struct manifest manifest;
    struct inspection inspection = {&manifest, SAMPLE_BYTES, backup_text_note_damage};
    struct moment limit;

    TRY(parse_limit(invocation, &limit));
    manifest_init(&manifest, invocation->operands[0]);
    int status = invocation_has(invocation, OPTION_CHECK) ? check(invocation, &inspection)
                                                          : restore(invocation, &inspection, limit);
    manifest_free(&manifest);
    return status;
}

const struct command restore_backup_command = {
    .name = "restore",
    .summary = "Found a new cluster on a backup, as it was at any point",
    .details = "It goes to the end of the backup in DIR, unless told otherwise. The new cluster's "
               "data directories must be absent or empty. Run it on one host only.",
    .example = "cairn admin restore /backup --config new.ini --node n1 --to-time 2024-05-01T12:30",
    .options = OPTIONS(
        NEW_CLUSTER_OPTIONS, {"to-txid", OPTION_TO_TXID, "N", 0, "Stop after this edit", 0},
        {"to-time", OPTION_TO_TIME, "TIME", 0, "Stop before the first edit that is later", 0},
        {"check", OPTION_CHECK, NULL, 0, "Only verify the backup, and print what it covers", 0}),
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .is_local = true,
    .run = run_restore,
};
