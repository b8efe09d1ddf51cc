/* `cairn admin salvage`. */
#include <inttypes.h>

#include "server/backup/salvage.h"
#include "tools/cairn/backup/new_cluster.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"

static void note_damage(void *context, const struct cairn_error *damage)
{
    (void)context;
    (void)report(EXIT_REFUSED, "%s", damage->message);
}

static void print_salvaged(const struct salvaged *salvaged)
{
    if (salvaged->base_txid == 0)
        puts("used the log from its start");
    else
        printf("used %s, at txid %" PRIu64 "%s\n", salvaged->base_path, salvaged->base_txid,
               salvaged->txid > salvaged->base_txid ? ", and the log after it" : "");
    printf("reached txid %" PRIu64, salvaged->txid);
    if (salvaged->time_ms != 0)
        printf(", of %s or later", timestamp_format(salvaged->time_ms, true).text);
    putchar('\n');
    if (salvaged->highest_txid > salvaged->txid)
        printf("LOST: txids %" PRIu64 " to %" PRIu64 ", which this node had held, and any later\n",
               salvaged->txid + 1, salvaged->highest_txid);
    else
        puts("these files show nothing later; any later write that was acknowledged is lost");
}

static json_t *salvaged_json(const struct salvaged *salvaged)
{
    return json_pack("{so? so so so? so}", "base",
                     salvaged->base_txid != 0 ? json_string(salvaged->base_path) : NULL,
                     "base_txid", output_count(salvaged->base_txid), "txid",
                     output_count(salvaged->txid), "time_ms",
                     salvaged->time_ms != 0 ? output_count(salvaged->time_ms) : NULL,
                     "highest_txid", output_count(salvaged->highest_txid));
}

static int run_salvage(struct invocation *invocation)
{
    struct config config;
    struct salvaged salvaged;
    struct cairn_error err;
    int node;

    TRY(node_choose(invocation, &config, &node));
    if (salvage(invocation->operands[0], &config, node, (struct remains_work){note_damage, NULL},
                &salvaged, &err) != 0)
        return report(EXIT_REFUSED, "%s", err.message);
    if (invocation->options.json) {
        new_cluster_print_json(&salvaged.founded, salvaged_json(&salvaged));
    } else {
        print_salvaged(&salvaged);
        new_cluster_print(&salvaged.founded, &config, node);
    }
    return 0;
}

const struct command salvage_command = {
    .name = "salvage",
    .summary = "Found a new cluster on what is left of one node's data",
    .details = "For when the only node cannot start, or a majority is gone for good. DIR is a data "
               "directory that is not in use, or its damaged/, and is only read. The new "
               "cluster's data directories must be absent or empty. Run it on one host only.",
    .example = "cairn admin salvage /var/lib/cairn.old --config /etc/cairn/cluster.ini --node n1",
    .options = OPTIONS(NEW_CLUSTER_OPTIONS),
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .is_local = true,
    .run = run_salvage,
};
