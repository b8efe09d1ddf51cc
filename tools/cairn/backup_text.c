#include "tools/cairn/backup_text.h"

#include <inttypes.h>

#include "server/backup/coverage.h"
#include "tools/cairn/timestamp.h"
#include "tools/common/output.h"

void backup_text_print(FILE *out, const struct manifest *manifest)
{
    struct coverage coverage = coverage_of(manifest);

    for (size_t i = 0; i < coverage.count; i++) {
        const struct range *range = &coverage.ranges[i];
        fprintf(out, "%s txids %" PRIu64 " to %" PRIu64 ", from %s to %s\n",
                i == 0 ? "it covers" : "and after a gap", range->first.txid, range->last.txid,
                timestamp_format(range->first.time_ms, true).text,
                timestamp_format(range->last.time_ms, true).text);
    }
    coverage_free(&coverage);
}

void backup_text_print_json(const struct manifest *manifest)
{
    struct coverage coverage = coverage_of(manifest);
    json_t *ranges = json_array();
    char id[UUID_STR_LEN];

    for (size_t i = 0; i < coverage.count; i++) {
        const struct range *range = &coverage.ranges[i];
        json_array_append_new(ranges, json_pack("{so so so so}", "first_txid",
                                                output_count(range->first.txid), "first_time_ms",
                                                output_count(range->first.time_ms), "last_txid",
                                                output_count(range->last.txid), "last_time_ms",
                                                output_count(range->last.time_ms)));
    }
    uuid_unparse_lower(manifest->cluster_id, id);
    output_json(json_pack("{ss so}", "cluster_id", id, "ranges", ranges));
    coverage_free(&coverage);
}
