/* `cairn admin maintenance` and `cairn admin read-only`. */
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

#define POLL_MS 20
#define PATIENCE_MS 10000

static bool is_switch(const char *word)
{
    return strcasecmp(word, "on") == 0 || strcasecmp(word, "off") == 0;
}

static int read_switch(const char *word, bool *on)
{
    *on = strcasecmp(word, "on") == 0;
    return is_switch(word) ? 0 : report(EXIT_USAGE, "say on or off, not %s", QUOTED_STRING(word));
}

static int await_handover(struct cairn *client, const char *id, struct cairn_node_status **status,
                          struct cairn_error *err)
{
    for (uint64_t until_ms = clock_now_ms() + PATIENCE_MS; strcmp((*status)->id, id) == 0;) {
        if (clock_now_ms() >= until_ms)
            return error_set(err, CAIRN_WRONG_STATE,
                             "%s is in maintenance, but still active: no standby has been able to "
                             "take over; see `cairn admin doctor`",
                             id);
        (void)usleep(POLL_MS * 1000);
        cairn_free(*status);
        TRY(cairn_cluster_find_active(client, status, err));
    }
    return 0;
}

/* A node knows that its maintenance is over once it has the log up to there. So the next node of
 * a rolling restart is not stopped too soon. */
static int await_return(struct cairn *client, const struct cairn_member *member,
                        struct cairn_error *err)
{
    for (uint64_t heard_ms = clock_now_ms(); clock_now_ms() < heard_ms + PATIENCE_MS;) {
        struct cairn_node_status *own;

        if (cairn_node_status(client, &(struct cairn_node_status_request){member->address}, &own,
                              err) == 0 &&
            own->active_id[0] != '\0') {
            bool is_back = !own->in_maintenance && own->role != CAIRN_REBUILDING;

            heard_ms = clock_now_ms();
            if (is_back) {
                cairn_free(own);
                return 0;
            }
        }
        cairn_free(own);
        (void)usleep(POLL_MS * 1000);
    }
    return error_set(
        err, CAIRN_WRONG_STATE,
        "%s is out of maintenance, but is down or does not hear the active; see its log",
        member->id);
}

static int run_maintenance(struct invocation *invocation)
{
    bool id_is_first = !is_switch(invocation->operands[0]) && is_switch(invocation->operands[1]);
    const char *id = invocation->operands[!id_is_first];
    struct cairn_node_status *status;
    struct cairn_error err;
    bool on;

    TRY(read_switch(invocation->operands[id_is_first], &on));
    int rc = cairn_cluster_set_maintenance(invocation->client, id, on, &status, &err);
    if (rc == 0 && on)
        rc = await_handover(invocation->client, id, &status, &err);
    else if (rc == 0 && cairn_find_member(status, id) != NULL)
        rc = await_return(invocation->client, cairn_find_member(status, id), &err);
    if (rc == 0 && invocation->options.json)
        output_json(json_pack("{ss sb ss}", "id", id, "in_maintenance", on, "active", status->id));
    else if (rc == 0)
        printf("%s %s; %s is active\n", id,
               on ? "is in maintenance, and may be stopped" : "is in service", status->id);
    cairn_free(status);
    return rc == 0 ? 0 : report_error(&err);
}

const struct command maintenance_command = {
    .name = "maintenance",
    .summary = "Drain a node so that it can be stopped, or put it back in service",
    .details = "A node in maintenance is not left active, serves no reads, and is not replaced by "
               "a spare. It is refused if the other voters in touch would be no majority. "
               "`off` returns once the node has caught up.",
    .example = "cairn admin maintenance on n2",
    .operands = "on|off ID",
    .min_operands = 2,
    .max_operands = 2,
    .run = run_maintenance,
};

static int run_read_only(struct invocation *invocation)
{
    struct cairn_node_status *status;
    struct cairn_error err;
    bool on;

    TRY(read_switch(invocation->operands[0], &on));
    if (cairn_cluster_set_read_only(invocation->client, on, &status, &err) != 0)
        return report_error(&err);
    if (invocation->options.json)
        output_json(json_pack("{sb}", "is_read_only", on));
    else
        printf("the namespace is %s\n", on ? "read-only" : "writable");
    cairn_free(status);
    return 0;
}

const struct command read_only_command = {
    .name = "read-only",
    .summary = "Freeze the namespace, or let it change again",
    .details = "It lasts across failovers and restarts. Reads, watches and backups go on.",
    .example = "cairn admin read-only on",
    .operands = "on|off",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_read_only,
};
