/* `cairn admin failover` and `history`. */
#include <inttypes.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"

enum {
    OPTION_TO = 1
};

static int run_failover(struct invocation *invocation)
{
    struct cairn_node_status *status = NULL;
    struct cairn_error err;

    if (cairn_cluster_failover(invocation->client, invocation->given[OPTION_TO], &status, &err) !=
        0)
        return report_error(&err);
    if (invocation->options.json) {
        output_json(json_pack("{ss so}", "active", status->active_id, "epoch",
                              output_count(status->epoch)));
    } else {
        output_name(status->active_id, invocation->to_terminal);
        printf(" is active, in epoch %" PRIu64 "\n", status->epoch);
    }
    cairn_free(status);
    return 0;
}

const struct command failover_command = {
    .name = "failover",
    .summary = "Have the active hand over to a standby",
    .details = "Clients follow by themselves, and see no error.",
    .example = "cairn admin failover --to n2",
    .options = OPTIONS(
        {"to", OPTION_TO, "ID", 0, "The next active (default: the best by priority, then log)", 0}),
    .run = run_failover,
};

static void print_json(const struct cairn_failover *failover)
{
    output_json(json_pack("{so so ss? ss ss so}", "epoch", output_count(failover->epoch), "time_ms",
                          output_count(failover->time_ms), "from",
                          failover->from[0] != '\0' ? failover->from : NULL, "to", failover->to,
                          "cause", failover->cause, "duration_ms",
                          output_count(failover->duration_ms)));
}

static void print_table(const struct cairn_failovers *history)
{
    int width = strlen("FROM");

    for (size_t i = 0; i < history->count; i++)
        width = MAX(width,
                    (int)MAX(strlen(history->failovers[i].from), strlen(history->failovers[i].to)));
    printf("%-29s  %5s  %-*s  %-*s  %10s  %s\n", "TIME", "EPOCH", width, "FROM", width, "TO",
           "DURATION", "CAUSE");
    for (size_t i = 0; i < history->count; i++) {
        const struct cairn_failover *failover = &history->failovers[i];

        printf("%-29s  %5" PRIu64 "  %-*s  %-*s  %7" PRIu64 " ms  %s\n",
               timestamp_format(failover->time_ms, true).text, failover->epoch, width,
               failover->from[0] != '\0' ? failover->from : "-", width, failover->to,
               failover->duration_ms, failover->explanation);
    }
}

static int run_history(struct invocation *invocation)
{
    struct cairn_failovers *history;
    struct cairn_error err;

    if (cairn_cluster_history(invocation->client, &history, &err) != 0)
        return report_error(&err);
    if (!invocation->options.json)
        print_table(history);
    for (size_t i = 0; invocation->options.json && i < history->count; i++)
        print_json(&history->failovers[i]);
    cairn_free(history);
    return 0;
}

const struct command history_command = {
    .name = "history",
    .summary = "Show each failover's time, cause and duration",
    .details = "The duration runs from the last sign of the old active to the election of the new. "
               "The cluster keeps the last 256 epochs.",
    .example = "cairn admin history",
    .run = run_history,
};
