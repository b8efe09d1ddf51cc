/* `cairn admin doctor`. */
#include "tools/cairn/admin/cluster_report.h"
#include "tools/cairn/admin/diagnosis.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

struct verdict {
    json_t *findings; /* NULL for text. */
    size_t problem_count;
};

static void take_finding(void *context, const struct finding *finding)
{
    static const char *const severities[] = {"note", "warning", "error"};
    struct verdict *verdict = context;

    verdict->problem_count += finding->severity > SEVERITY_NOTE;
    if (verdict->findings != NULL)
        json_array_append_new(verdict->findings,
                              json_pack("{ss ss ss? ss ss}", "severity",
                                        severities[finding->severity], "check", finding->check,
                                        "node", finding->node, "problem", finding->problem,
                                        "advice", finding->advice));
    else
        printf("%s: %s%s%s\n  next: %s\n", severities[finding->severity],
               finding->node != NULL ? finding->node : "", finding->node != NULL ? ": " : "",
               finding->problem, finding->advice);
}

/* What cannot be had is a finding too, so that it does not pass for health. */
static void note_failure(struct verdict *verdict, const char *check, int rc,
                         const struct cairn_error *err)
{
    if (rc != 0)
        take_finding(verdict, &(struct finding){SEVERITY_WARNING, check, NULL, err->message,
                                                "this could not be checked; try again"});
}

static int run_doctor(struct invocation *invocation)
{
    struct cairn *client = invocation->client;
    struct cairn_report *cluster = NULL;
    struct cairn_subscriptions *subscriptions = NULL;
    struct cairn_failovers *history = NULL;
    struct cairn_datanodes *datanodes = NULL;
    struct cairn_error err;

    if (cairn_cluster_health(client, &cluster, &err) != 0) {
        cairn_free(cluster);
        return report_error(&err);
    }
    struct verdict verdict = {.findings = invocation->options.json ? json_array() : NULL};
    if (cluster_find_active(cluster) != NULL) {
        note_failure(&verdict, "subscription",
                     cairn_list_subscriptions(client, &(struct cairn_list_subscriptions_request){0},
                                              &subscriptions, &err),
                     &err);
        note_failure(&verdict, "failovers", cairn_cluster_history(client, &history, &err), &err);
        note_failure(&verdict, "datanodes",
                     cairn_list_datanodes(
                         client, &(struct cairn_list_datanodes_request){.summary_only = true},
                         &datanodes, &err),
                     &err);
    }
    diagnose(&(struct examination){cluster, subscriptions, history,
                                   datanodes != NULL ? &datanodes->summary : NULL, &verdict,
                                   take_finding});
    if (verdict.findings != NULL)
        output_json(
            json_pack("{sb so}", "ok", verdict.problem_count == 0, "findings", verdict.findings));
    else if (verdict.problem_count == 0)
        puts("no problems found");
    cairn_free(datanodes);
    cairn_free(history);
    cairn_free(subscriptions);
    cairn_free(cluster);
    return verdict.problem_count == 0 ? 0 : EXIT_REFUSED;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Look for what causes outages, and say what to do",
    .details = "It exits with 1 if it finds an error or a warning, and changes nothing.",
    .example = "cairn admin doctor",
    .run = run_doctor,
};
