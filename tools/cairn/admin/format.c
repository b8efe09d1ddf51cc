/* `cairn admin format`. */
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

static int run_format(struct invocation *invocation)
{
    struct cairn_node_status *status = NULL;
    struct cairn_error err;

    if (cairn_cluster_format(invocation->client, &status, &err) != 0)
        return report_error(&err);
    if (invocation->options.json) {
        output_json(json_pack("{ss so}", "cluster_id", status->cluster_id, "nodes",
                              output_count(status->member_count)));
    } else {
        printf("formatted a cluster of %zu, with the id ", status->member_count);
        output_name(status->cluster_id, invocation->to_terminal);
        putchar('\n');
    }
    cairn_free(status);
    return 0;
}

const struct command format_command = {
    .name = "format",
    .summary = "Create the cluster, once, from running and empty servers",
    .details = "It is refused unless every node in the configuration answers and holds nothing, so "
               "it never destroys data. A node with a new disk needs no format: it copies the "
               "namespace from the active.",
    .example = "cairn admin format --config /etc/cairn/cluster.ini",
    .run = run_format,
};
