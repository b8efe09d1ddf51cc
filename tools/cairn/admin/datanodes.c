/* `cairn admin datanodes`. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cairn/admin/troubles_text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"

enum {
    OPTION_YES = 1,
    OPTION_WITHDRAW
};

static const char *const service_names[] = {
    [CAIRN_IN_SERVICE] = "in service",
    [CAIRN_DECOMMISSIONING] = "decommissioning",
    [CAIRN_DECOMMISSIONED] = "decommissioned",
};

/* Listing */

/* The pages own what `all` points to. */
struct roll {
    struct cairn_datanodes **pages;
    size_t page_count;
    struct cairn_datanode *all;
    size_t count;
};

static void roll_free(struct roll *roll)
{
    for (size_t i = 0; i < roll->page_count; i++)
        cairn_free(roll->pages[i]);
    free((void *)roll->pages);
    free(roll->all);
}

static int roll_take(struct roll *roll, struct cairn *client, struct cairn_error *err)
{
    struct cairn_list_datanodes_request request = {0};

    for (;;) {
        struct cairn_datanodes *page;

        TRY(cairn_list_datanodes(client, &request, &page, err));
        roll->pages = (struct cairn_datanodes **)must_realloc(
            (void *)roll->pages, (roll->page_count + 1) * sizeof(void *));
        roll->pages[roll->page_count++] = page;
        roll->all = must_realloc(roll->all, (roll->count + page->count + 1) * sizeof *roll->all);
        for (size_t i = 0; i < page->count; i++)
            roll->all[roll->count++] = page->datanodes[i];
        if (!page->more)
            return 0;
        request.start_after = page->datanodes[page->count - 1].id;
    }
}

static int compare_places(const void *left, const void *right)
{
    const struct cairn_datanode *a = left;
    const struct cairn_datanode *b = right;
    int order = strcmp(a->rack, b->rack);

    if (order == 0)
        order = strverscmp(a->host, b->host);
    return order != 0 ? order : (int)a->transfer_port - (int)b->transfer_port;
}

static json_t *usage_json(const struct cairn_disk_usage *usage)
{
    return json_pack("{so so so}", "capacity", output_count(usage->capacity), "used",
                     output_count(usage->used), "remaining", output_count(usage->remaining));
}

static json_t *datanode_json(const struct cairn_datanode *datanode)
{
    return json_pack(
        "{ss ss ss si si ss ss sb ss so so so so si so}", "id", datanode->id, "host",
        datanode->host, "ip", datanode->ip, "port", (int)datanode->transfer_port, "ipc_port",
        (int)datanode->ipc_port, "rack", datanode->rack, "version", datanode->version, "is_live",
        datanode->is_live, "service", service_names[datanode->service], "heard_ms",
        output_count(datanode->heard_ms), "usage", usage_json(&datanode->usage), "replicas",
        output_count(datanode->replicas), "unknown_replicas",
        output_count(datanode->unknown_replicas), "failed_volumes", (int)datanode->failed_volumes,
        "unsafe_blocks", output_count(datanode->unsafe_blocks));
}

static void print_json(const struct roll *roll, const struct cairn_datanode_summary *summary)
{
    json_t *datanodes = json_array();

    for (size_t i = 0; i < roll->count; i++)
        json_array_append_new(datanodes, datanode_json(&roll->all[i]));
    output_json(json_pack(
        "{si si si si so so so sb so so so? so}", "live", (int)summary->live, "dead",
        (int)summary->dead, "decommissioning", (int)summary->decommissioning, "decommissioned",
        (int)summary->decommissioned, "usage", usage_json(&summary->usage), "replicas",
        output_count(summary->replicas), "unknown_replicas",
        output_count(summary->unknown_replicas), "deletion_is_agreed", summary->deletion_is_agreed,
        "pending_deletions", output_count(summary->pending_deletions), "transfers",
        output_count(summary->transfers), "blocks",
        summary->has_surveyed ? troubles_json(&summary->troubles) : NULL, "datanodes", datanodes));
}

static void print_state(const struct cairn_datanode *datanode)
{
    fputs(datanode->is_live ? "live" : "dead", stdout);
    if (!datanode->is_live && datanode->heard_ms != 0)
        printf(" since %s", timestamp_format(datanode->heard_ms, false).text);
    if (datanode->service != CAIRN_IN_SERVICE)
        printf(", %s", service_names[datanode->service]);
    if (datanode->service == CAIRN_DECOMMISSIONING && datanode->unsafe_blocks > 0)
        printf(" (%" PRIu64 " blocks to go)", datanode->unsafe_blocks);
    if (datanode->failed_volumes > 0)
        printf(", %u failed volumes", datanode->failed_volumes);
    putchar('\n');
}

static void print_table(const struct roll *roll)
{
    size_t host_width = strlen("HOST");
    size_t rack_width = strlen("RACK");

    for (size_t i = 0; i < roll->count; i++) {
        host_width = MAX(host_width, output_width(roll->all[i].host, true));
        rack_width = MAX(rack_width, output_width(roll->all[i].rack, true));
    }
    printf("%-*s  %5s  %-*s  %8s  %6s  %6s  %10s  %s\n", (int)host_width, "HOST", "PORT",
           (int)rack_width, "RACK", "CAPACITY", "USED", "FREE", "REPLICAS", "STATE");
    for (const struct cairn_datanode *one = roll->all; one < roll->all + roll->count; one++) {
        output_padded(one->host, host_width, true);
        printf("  %5u  ", one->transfer_port);
        output_padded(one->rack, rack_width, true);
        printf("  %8s  %6s  %6s  %10" PRIu64 "  ", output_size(one->usage.capacity, true).text,
               output_size(one->usage.used, true).text,
               output_size(one->usage.remaining, true).text, one->replicas);
        print_state(one);
    }
    putchar('\n');
}

static void print_summary(const struct cairn_datanode_summary *summary)
{
    printf("DataNodes: %u live, %u dead, %u decommissioning, %u decommissioned\n", summary->live,
           summary->dead, summary->decommissioning, summary->decommissioned);
    printf("space: %s used and %s free of %s\n", output_size(summary->usage.used, true).text,
           output_size(summary->usage.remaining, true).text,
           output_size(summary->usage.capacity, true).text);
    if (summary->has_surveyed)
        troubles_print(&summary->troubles);
    else
        puts("blocks: not counted yet");
    printf("under way: %" PRIu64 " copies, %" PRIu64 " deletions\n", summary->transfers,
           summary->pending_deletions);
    if (summary->unknown_replicas > 0 && !summary->deletion_is_agreed)
        printf("%" PRIu64 " replicas that the cluster cannot account for are being kept; see "
               "`cairn admin datanodes delete-unknown`\n",
               summary->unknown_replicas);
}

static int run_list(struct invocation *invocation)
{
    struct roll roll = {0};
    struct cairn_error err;

    if (roll_take(&roll, invocation->client, &err) != 0) {
        roll_free(&roll);
        return report_error(&err);
    }
    qsort(roll.all, roll.count, sizeof *roll.all, compare_places);
    if (invocation->options.json) {
        print_json(&roll, &roll.pages[0]->summary);
    } else {
        if (roll.count > 0)
            print_table(&roll);
        print_summary(&roll.pages[0]->summary);
    }
    roll_free(&roll);
    return 0;
}

static const struct command list_command = {
    .name = "list",
    .summary = "Show each DataNode, and the health of the blocks",
    .details = "For the superuser. It is what `cairn admin datanodes` does by itself.",
    .example = "cairn admin datanodes list --json",
    .run = run_list,
};

/* Decommissioning */

static int set_service(struct invocation *invocation,
                       const struct cairn_decommission_request *request, struct cairn_error *err)
{
    struct cairn_written written;

    TRY(cairn_decommission(invocation->client, request, &written, err));
    if (invocation->options.json)
        output_json(json_pack("{ss so}", "datanode", request->datanode, "txid",
                              output_count(written.txid)));
    return 0;
}

static int decommission(struct invocation *invocation, const char *name, const void *context,
                        struct cairn_error *err)
{
    (void)context;
    return set_service(invocation, &(struct cairn_decommission_request){.datanode = name}, err);
}

static const struct command decommission_command = {
    .name = "decommission",
    .summary = "Copy a DataNode's blocks to others, so that it can go",
    .details = "DATANODE is a HOST, a HOST:PORT or an id. The command returns at once. Keep the "
               "DataNode running until `cairn admin datanodes` calls it decommissioned.",
    .example = "cairn admin datanodes decommission dn7.example.com",
    .operands = "DATANODE...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .each = decommission,
};

static int recommission(struct invocation *invocation, const char *name, const void *context,
                        struct cairn_error *err)
{
    (void)context;
    return set_service(invocation, &(struct cairn_decommission_request){name, .cancel = true}, err);
}

static const struct command recommission_command = {
    .name = "recommission",
    .summary = "Put a DataNode back in service",
    .details = "Replicas that are then too many are deleted. For a DataNode that is gone for good, "
               "this only has the cluster forget that it was decommissioned.",
    .example = "cairn admin datanodes recommission dn7.example.com",
    .operands = "DATANODE...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .each = recommission,
};

/* The agreement */

static int ask_for_confirmation(struct cairn *client)
{
    const struct cairn_list_datanodes_request request = {.summary_only = true};
    struct cairn_datanodes *answer;
    struct cairn_error err;

    if (cairn_list_datanodes(client, &request, &answer, &err) != 0)
        return report_error(&err);
    uint64_t count = answer->summary.unknown_replicas;
    cairn_free(answer);
    return report(EXIT_REFUSED,
                  "this would delete %" PRIu64 " replicas for good, and any more that turn up; if "
                  "this namespace is the one to keep, add --yes",
                  count);
}

static int run_delete_unknown(struct invocation *invocation)
{
    const struct cairn_agree_to_delete_request request = {
        .withdraw = invocation_has(invocation, OPTION_WITHDRAW)};
    struct cairn_written written;
    struct cairn_error err;

    if (!request.withdraw && !invocation_has(invocation, OPTION_YES))
        return ask_for_confirmation(invocation->client);
    if (cairn_agree_to_delete(invocation->client, &request, &written, &err) != 0)
        return report_error(&err);
    if (invocation->options.json)
        output_json(json_pack("{sb so}", "deletion_is_agreed", !request.withdraw, "txid",
                              output_count(written.txid)));
    return 0;
}

static const struct command delete_unknown_command = {
    .name = "delete-unknown",
    .summary = "Agree to delete the replicas that no file accounts for",
    .details = "After an import, a restore or a salvage, DataNodes may hold blocks that the "
               "namespace does not know. They are kept, since another copy of the namespace may "
               "need them. Without an option this only counts them.",
    .example = "cairn admin datanodes delete-unknown --yes",
    .options = OPTIONS({"yes", OPTION_YES, NULL, 0, "Delete them, now and from now on", 0},
                       {"withdraw", OPTION_WITHDRAW, NULL, 0, "Keep them again", 0}),
    .run = run_delete_unknown,
};

const struct command datanodes_command = {
    .name = "datanodes",
    .summary = "List DataNodes, and take them out of service",
    .example = "cairn admin datanodes",
    .subcommands = SUBCOMMANDS(&list_command, &decommission_command, &recommission_command,
                               &delete_unknown_command),
    .run = run_list,
};
