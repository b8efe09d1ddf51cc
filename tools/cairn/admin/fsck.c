/* `cairn admin fsck`. */
#include <inttypes.h>

#include "base/text.h"
#include "tools/cairn/admin/troubles_text.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

/* These lie above the statuses that say that the check itself failed. */
enum {
    EXIT_DEGRADED = 4,
    EXIT_MISSING = 5
};

struct inspection {
    struct invocation *invocation;
    struct cairn_block_totals totals;
    uint64_t open_files;
};

static const char *worst_trouble(const struct cairn_troubled_block *block)
{
    if (block->is_missing)
        return "missing";
    if (block->is_under_replicated)
        return "under-replicated";
    return block->is_misplaced ? "misplaced" : "corrupt replica";
}

static json_t *block_json(const struct cairn_troubled_block *block)
{
    return json_pack("{ss ss? so sb so so si si si si sb sb sb sb}", "type", "block", "path",
                     block->path[0] != '\0' ? block->path : NULL, "inode_id",
                     output_count(block->inode_id), "is_retained", block->is_retained, "id",
                     output_count(block->id), "length", output_count(block->length), "replication",
                     (int)block->replication, "good_replicas", (int)block->good_replicas,
                     "leaving_replicas", (int)block->leaving_replicas, "corrupt_replicas",
                     (int)block->corrupt_replicas, "is_missing", block->is_missing,
                     "is_under_replicated", block->is_under_replicated, "is_misplaced",
                     block->is_misplaced, "is_open", block->is_open);
}

static void print_block(const struct invocation *invocation,
                        const struct cairn_troubled_block *block)
{
    if (invocation->options.json) {
        output_json(block_json(block));
        return;
    }
    if (block->path[0] != '\0')
        output_name(block->path, invocation->to_terminal);
    else
        printf("(deleted inode %" PRIu64 ")", block->inode_id);
    printf(": blk_%" PRIu64 ": %s: %u of %u replicas", block->id, worst_trouble(block),
           block->good_replicas, block->replication);
    if (block->leaving_replicas > 0)
        printf(", %u leaving", block->leaving_replicas);
    if (block->corrupt_replicas > 0)
        printf(", %u corrupt", block->corrupt_replicas);
    if (block->is_open && !block->is_retained)
        printf("; it keeps the file open: see `cairn fs recover --help`");
    puts(block->is_retained ? "; only a snapshot or the undelete window holds it" : "");
}

static void print_open_file(const struct invocation *invocation, const struct cairn_open_file *file)
{
    if (invocation->options.json) {
        output_json(json_pack("{ss ss so ss ss}", "type", "open_file", "path", file->path,
                              "inode_id", output_count(file->inode_id), "user", file->user,
                              "holder", file->holder));
        return;
    }
    output_name(file->path, invocation->to_terminal);
    if (file->user[0] == '\0')
        puts(": open until its last block is recovered");
    else
        printf(": open for writing by %s as %s\n", QUOTED_STRING(file->user),
               QUOTED_STRING(file->holder));
}

static bool print_page(void *context, const struct cairn_checked_blocks *page)
{
    struct inspection *inspection = context;
    struct invocation *invocation = inspection->invocation;
    struct cairn_error err;

    if (page->troubled_count + page->open_file_count > 0)
        progress_hide(&invocation->progress);
    for (size_t i = 0; i < page->troubled_count; i++)
        print_block(invocation, &page->troubled[i]);
    for (size_t i = 0; i < page->open_file_count; i++)
        print_open_file(invocation, &page->open_files[i]);
    for (size_t i = 0; i < page->denied_count; i++) {
        error_set(&err, CAIRN_DENIED, "cannot check %s: permission denied",
                  QUOTED_STRING(page->denied[i]));
        invocation_fail(invocation, &err);
    }
    inspection->totals = page->totals;
    inspection->open_files += page->open_file_count;
    progress_update(&invocation->progress, page->totals.files);
    return !output_is_lost();
}

struct verdict {
    int status;
    const char *word;
};

/* Replicas that are too many harm nothing. */
static struct verdict verdict_on(const struct inspection *inspection)
{
    const struct cairn_block_troubles *troubles = &inspection->totals.troubles;

    if (troubles->missing > 0)
        return (struct verdict){EXIT_MISSING, "missing data"};
    if (troubles->corrupt + troubles->under_replicated + troubles->misplaced > 0)
        return (struct verdict){EXIT_DEGRADED, "degraded"};
    if (inspection->invocation->status != 0)
        return (struct verdict){inspection->invocation->status, "partly checked"};
    return (struct verdict){0, "healthy"};
}

static void print_totals(const struct inspection *inspection, const char *verdict)
{
    const struct cairn_block_totals *totals = &inspection->totals;

    if (inspection->invocation->options.json) {
        output_json(json_pack(
            "{ss ss so so so so so so so}", "type", "summary", "verdict", verdict, "files",
            output_count(totals->files), "open_files", output_count(inspection->open_files),
            "blocks", output_count(totals->blocks), "bytes", output_count(totals->bytes),
            "retained_blocks", output_count(totals->retained_blocks), "retained_bytes",
            output_count(totals->retained_bytes), "troubles", troubles_json(&totals->troubles)));
        return;
    }
    printf("checked: %" PRIu64 " files (%" PRIu64 " open), with %s in %" PRIu64 " blocks\n",
           totals->files, inspection->open_files, output_size(totals->bytes, true).text,
           totals->blocks);
    if (totals->retained_blocks > 0)
        printf("held only by snapshots or the undelete window: %s in %" PRIu64 " blocks\n",
               output_size(totals->retained_bytes, true).text, totals->retained_blocks);
    troubles_print(&totals->troubles);
    puts(verdict);
}

static int run_fsck(struct invocation *invocation)
{
    const struct cairn_check_blocks_request request = {
        invocation->operand_count > 0 ? invocation->operands[0] : "/"};
    struct inspection inspection = {.invocation = invocation};
    struct cairn_error err;

    progress_start(&invocation->progress, "checked");
    int rc = cairn_check_blocks(invocation->client, &request, &inspection, print_page, &err);
    progress_hide(&invocation->progress);
    if (rc != 0)
        return report_error(&err);
    struct verdict verdict = verdict_on(&inspection);
    print_totals(&inspection, verdict.word);
    return verdict.status;
}

const struct command fsck_command = {
    .name = "fsck",
    .summary = "Check that files' blocks have their replicas",
    .details = "It names each block that is missing, corrupt, under-replicated or all in one rack, "
               "and each open file. It reads no data and changes nothing. It exits with 5 if a "
               "block is missing, and with 4 if one has any other of those troubles. PATH is / by "
               "default, which takes in what only snapshots or the undelete window hold.",
    .example = "cairn admin fsck /warehouse",
    .operands = "[PATH]",
    .max_operands = 1,
    .kinds = {.rest = OPERAND_ONE_PATH},
    .run = run_fsck,
};
