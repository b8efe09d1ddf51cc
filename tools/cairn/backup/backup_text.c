#include "tools/cairn/backup/backup_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/backup/coverage.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"
#include "tools/common/report.h"

void backup_text_note_damage(const struct cairn_error *damage)
{
    (void)report(EXIT_REFUSED, "%s", damage->message);
}

void backup_text_print(FILE *out, const struct manifest *manifest)
{
    struct coverage coverage = coverage_of(manifest);
    struct coverage lost = coverage_lost(manifest);
    size_t unread = manifest_count(manifest, PART_UNREAD);

    for (size_t i = 0; i < coverage.count; i++) {
        const struct range *range = &coverage.ranges[i];
        fprintf(out, "%s txids %" PRIu64 " to %" PRIu64 ", from %s to %s\n",
                i == 0 ? "it covers" : "and after a gap", range->first.txid, range->last.txid,
                timestamp_format(range->first.time_ms, true).text,
                timestamp_format(range->last.time_ms, true).text);
    }
    for (size_t i = 0; i < lost.count; i++)
        fprintf(out, "the damage has cost it txids %" PRIu64 " to %" PRIu64 "\n",
                lost.ranges[i].first.txid, lost.ranges[i].last.txid);
    if (unread > 0)
        fprintf(out,
                "files checked by size alone: %zu; `cairn admin restore --check` reads them all\n",
                unread);
    coverage_free(&lost);
    coverage_free(&coverage);
}

/* Frees the coverage. */
static json_t *ranges_json(struct coverage coverage, bool with_times)
{
    json_t *ranges = json_array();

    for (size_t i = 0; i < coverage.count; i++) {
        const struct range *range = &coverage.ranges[i];
        json_array_append_new(ranges,
                              json_pack("{so so* so so*}", "first_txid",
                                        output_count(range->first.txid), "first_time_ms",
                                        with_times ? output_count(range->first.time_ms) : NULL,
                                        "last_txid", output_count(range->last.txid), "last_time_ms",
                                        with_times ? output_count(range->last.time_ms) : NULL));
    }
    coverage_free(&coverage);
    return ranges;
}

/* By their paths within the backup. */
static json_t *damaged_json(const struct manifest *manifest)
{
    json_t *files = json_array();

    for (size_t i = 0; i < manifest->count; i++) {
        if (manifest->parts[i].state != PART_DAMAGED)
            continue;
        char *path = manifest_path_of(manifest, &manifest->parts[i]);
        json_array_append_new(files, json_string(path + strlen(manifest->directory) + 1));
        free(path);
    }
    return files;
}

static void print_json(const struct manifest *manifest)
{
    char id[UUID_STR_LEN];

    uuid_unparse_lower(manifest->cluster_id, id);
    output_json(json_pack("{ss so so so so}", "cluster_id", id, "ranges",
                          ranges_json(coverage_of(manifest), true), "damaged_files",
                          damaged_json(manifest), "lost_ranges",
                          ranges_json(coverage_lost(manifest), false), "unread_files",
                          output_count(manifest_count(manifest, PART_UNREAD))));
}

int backup_text_conclude(const struct manifest *manifest, bool as_json, const char *if_sound)
{
    bool is_damaged = manifest_count(manifest, PART_DAMAGED) > 0;

    if (as_json) {
        print_json(manifest);
    } else {
        puts(is_damaged ? "the backup is damaged" : if_sound);
        backup_text_print(stdout, manifest);
    }
    if (!is_damaged)
        return 0;
    fflush(stdout);
    return report(EXIT_REFUSED,
                  "%s has missing or damaged files\n  next: put them back, or start a backup in "
                  "another directory and keep this one for what it still covers",
                  manifest->directory);
}
