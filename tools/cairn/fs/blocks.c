/* `cairn fs blocks`. */
#include <inttypes.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

enum {
    OPTION_OFFSET = 1,
    OPTION_LENGTH
};

static json_t *locations_json(const struct cairn_block *block)
{
    json_t *list = json_array();

    for (size_t i = 0; i < block->location_count; i++) {
        const struct cairn_location *at = &block->locations[i];
        json_array_append_new(list, json_pack("{ss ss ss si ss ss}", "datanode", at->datanode,
                                              "host", at->host, "ip", at->ip, "port", at->data_port,
                                              "rack", at->rack, "volume", at->volume));
    }
    return list;
}

static void print_block(const struct invocation *invocation, const char *path,
                        const struct cairn_block *block)
{
    if (invocation->options.json) {
        output_json(json_pack("{ss sI so so so sb sb so}", "path", path, "id",
                              (json_int_t)block->id, "stamp", output_count(block->stamp), "offset",
                              output_count(block->offset), "length", output_count(block->length),
                              "is_open", block->is_open, "is_corrupt", block->is_corrupt,
                              "locations", locations_json(block)));
        return;
    }
    printf("blk_%" PRId64 "_%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t", (int64_t)block->id,
           block->stamp, block->offset, block->length,
           block->is_open               ? "open"
           : block->is_corrupt          ? "corrupt"
           : block->location_count == 0 ? "missing"
                                        : "ok");
    for (size_t i = 0; i < block->location_count; i++)
        printf("%s%s:%u", i > 0 ? "," : "", block->locations[i].host,
               block->locations[i].data_port);
    printf("%s\t", block->location_count == 0 ? "-" : "");
    output_name(path, invocation->to_terminal);
    putchar('\n');
}

/* Takes what it has shown off the range. */
static int show_some(struct invocation *invocation, const char *path, struct cairn_locate *range,
                     bool *has_more, struct cairn_error *err)
{
    const struct cairn_stat_request request = {.path = path, .locate = range};
    struct cairn_inode *inode = NULL;
    int rc = 0;

    TRY(cairn_stat(invocation->client, &request, &inode, err));
    if (inode->replication == 0)
        rc = error_set(err, CAIRN_INVALID_ARGUMENT, "%s is a %s with no blocks on DataNodes",
                       QUOTED_STRING(path), inode_type_name(inode->type));
    *has_more = inode->has_more_blocks;
    for (size_t i = 0; i < inode->block_count - *has_more; i++)
        print_block(invocation, path, &inode->blocks[i]);
    /* An open block that has no known bytes lies in no range. */
    if (inode->block_count == 0 && inode->last_block != NULL && inode->last_block->is_open)
        print_block(invocation, path, inode->last_block);
    if (*has_more) {
        uint64_t next = inode->blocks[inode->block_count - 1].offset;
        range->length -= range->length != 0 ? next - range->offset : 0;
        range->offset = next;
    }
    cairn_free(inode);
    return rc;
}

static int show_blocks(struct invocation *invocation, const char *path, const void *range,
                       struct cairn_error *err)
{
    struct cairn_locate rest = *(const struct cairn_locate *)range;

    for (bool has_more = true; has_more;)
        TRY(show_some(invocation, path, &rest, &has_more, err));
    return 0;
}

static uint64_t size_option(struct invocation *invocation, int key, const char *name)
{
    return invocation_has(invocation, key)
               ? options_size(invocation->parser, name, invocation->given[key])
               : 0;
}

static int run_blocks(struct invocation *invocation)
{
    const struct cairn_locate range = {.offset = size_option(invocation, OPTION_OFFSET, "--offset"),
                                       .length =
                                           size_option(invocation, OPTION_LENGTH, "--length")};

    return invocation_for_each(invocation, show_blocks, &range);
}

const struct command blocks_command = {
    .name = "blocks",
    .summary = "Show files' blocks, and the DataNodes that have them",
    .details = "A line has the block's name, its offset, its length, its state (ok, open, corrupt "
               "or missing), its DataNodes and the path. An open block may be longer than shown.",
    .example = "cairn fs blocks /data/part-0",
    .options = OPTIONS({"offset", OPTION_OFFSET, "SIZE", 0, "Start at this byte", 0},
                       {"length", OPTION_LENGTH, "SIZE", 0, "Only for this many bytes", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_blocks,
};
