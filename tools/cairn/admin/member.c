/* `cairn admin member`. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "config/config.h"
#include "tools/cairn/admin/member_list.h"
#include "tools/cairn/commands.h"

#define POLL_MS 50
#define NOTE_INTERVAL_MS 10000

/* A node that is running answers the active within this. */
#define ANSWER_MS 10000

/* One that has only just been started opens its port within this. */
#define START_MS 2000

enum {
    OPTION_CLIENT_ADDRESS = 1,
    OPTION_PEER_ADDRESS,
    OPTION_HTTP_ADDRESS,
    OPTION_ROLE,
    OPTION_NO_WAIT
};

static const struct argp_option joining_options[] = {
    {"client-address", OPTION_CLIENT_ADDRESS, "HOST:PORT", 0, "In place of the configuration's", 0},
    {"peer-address", OPTION_PEER_ADDRESS, "HOST:PORT", 0, "The same", 0},
    {"http-address", OPTION_HTTP_ADDRESS, "HOST:PORT", 0, "The same", 0},
    {"role", OPTION_ROLE, "ROLE", 0, "voter, observer or spare (default: the configuration's)", 0},
    {"no-wait", OPTION_NO_WAIT, NULL, 0, "Return before it has caught up", 0},
    {0},
};

static int conclude(const struct invocation *invocation, struct cairn_node_status *status)
{
    member_list_print(status, invocation->options.json);
    cairn_free(status);
    return 0;
}

/* What to add */

/* Leaves `*section` NULL if no file describes the node. */
static int find_section(const struct invocation *invocation, const char *id, struct config *config,
                        const struct node_config **section)
{
    const struct cairn_options *options = &invocation->options.cairn;
    const char *path = options_config_path(options->config);
    struct cairn_error err;

    *section = NULL;
    if (options->endpoints != NULL || path == NULL)
        return 0;
    if (config_load(config, path, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    int node = config_find_node(config, id);
    *section = node >= 0 ? &config->nodes[node] : NULL;
    return 0;
}

static int read_duty(const char *word, enum cairn_duty *duty)
{
    for (*duty = 0; duty_names[*duty] != NULL; ++*duty)
        if (strcasecmp(word, duty_names[*duty]) == 0)
            return 0;
    return report(EXIT_USAGE, "--role takes voter, observer or spare, not %s", QUOTED_STRING(word));
}

/* The request borrows from `config`. */
static int describe_node(const struct invocation *invocation, struct config *config,
                         struct cairn_add_member_request *request)
{
    static const struct node_config blank;
    const struct node_config *section;

    TRY(invocation_refuse_empty_options(invocation));
    TRY(find_section(invocation, request->id, config, &section));
    section = section != NULL ? section : &blank;
    request->address =
        invocation_given_or(invocation, OPTION_CLIENT_ADDRESS, section->client_address);
    request->peer_address =
        invocation_given_or(invocation, OPTION_PEER_ADDRESS, section->peer_address);
    request->http_address =
        invocation_given_or(invocation, OPTION_HTTP_ADDRESS, section->http_address);
    if (request->address[0] == '\0' || request->peer_address[0] == '\0')
        return report(EXIT_USAGE,
                      "the addresses of %s are not known: give it a section in the file that "
                      "--config names, or give --client-address and --peer-address",
                      QUOTED_STRING(request->id));
    return read_duty(invocation_given_or(invocation, OPTION_ROLE, duty_names[section->duty]),
                     &request->duty);
}

/* NULL if it does not answer. */
static struct cairn_node_status *ask_candidate(struct cairn *client, const char *address)
{
    uint64_t until_ms = clock_now_ms() + START_MS;
    struct cairn_node_status *status;
    struct cairn_error ignored;

    while (cairn_node_status(client, &(struct cairn_node_status_request){address}, &status,
                             &ignored) != 0 &&
           clock_now_ms() < until_ms)
        (void)usleep(POLL_MS * 1000);
    return status;
}

/* Whatever answers at the address must be this node, and hold no other cluster's data. */
static int check_candidate(struct cairn *client, const struct cairn_add_member_request *request,
                           bool *is_running, struct cairn_error *err)
{
    struct cairn_node_status *active;
    int rc = 0;

    TRY(cairn_cluster_find_active(client, &active, err));
    struct cairn_node_status *node = ask_candidate(client, request->address);
    *is_running = node != NULL;
    if (*is_running && strcmp(node->id, request->id) != 0)
        rc = error_set(err, CAIRN_WRONG_STATE, "the node at %s is %s, not %s", request->address,
                       node->id, QUOTED_STRING(request->id));
    else if (*is_running && node->last_log_txid > 0 &&
             strcmp(node->cluster_id, active->cluster_id) != 0)
        rc = error_set(err, CAIRN_WRONG_STATE,
                       "%s holds the data of another cluster; give it an empty data_dir", node->id);
    cairn_free(node);
    cairn_free(active);
    return rc;
}

/* Waiting for it */

/* For as long as the node answers. A copy of a large namespace takes its time. */
static int await_settled(struct cairn *client, const char *id, struct cairn_node_status **status,
                         struct cairn_error *err)
{
    uint64_t heard_ms = clock_now_ms();

    for (uint64_t next_note_ms = heard_ms + NOTE_INTERVAL_MS;;) {
        const struct cairn_member *member = cairn_find_member(*status, id);

        if (member == NULL)
            return error_set(err, CAIRN_WRONG_STATE, "%s has been removed meanwhile", id);
        if (member_is_settled(member))
            return 0;
        heard_ms = member->is_in_touch ? clock_now_ms() : heard_ms;
        if (clock_now_ms() >= heard_ms + ANSWER_MS)
            return error_set(err, CAIRN_WRONG_STATE,
                             "%s is added, but does not answer the active at %s; see the logs of "
                             "both. It joins by itself once it does",
                             id, member->peer_address);
        if (clock_now_ms() >= next_note_ms) {
            next_note_ms += NOTE_INTERVAL_MS;
            (void)report(0, "%s is catching up, and lags by %" PRIu64 " txids", id,
                         member->lag_txids);
        }
        (void)usleep(POLL_MS * 1000);
        cairn_free(*status);
        TRY(cairn_cluster_find_active(client, status, err));
    }
}

static int join(const struct invocation *invocation, const struct cairn_add_member_request *request)
{
    struct cairn_node_status *status = NULL;
    struct cairn_error err;
    bool is_running;

    int rc = check_candidate(invocation->client, request, &is_running, &err);
    if (rc == 0)
        rc = cairn_cluster_add_member(invocation->client, request, &status, &err);
    /* Whoever hears that a replacement has succeeded may stop the old node. */
    if (rc == 0 && !invocation_has(invocation, OPTION_NO_WAIT) &&
        (is_running || request->replaces != NULL))
        rc = await_settled(invocation->client, request->id, &status, &err);
    else if (rc == 0 && !is_running)
        (void)report(0, "%s does not answer at %s. It is added, and joins once it is started",
                     request->id, request->address);
    if (rc == 0)
        return conclude(invocation, status);
    cairn_free(status);
    return report_error(&err);
}

static int run_join(struct invocation *invocation)
{
    struct cairn_add_member_request request = {
        .id = invocation->operands[invocation->operand_count - 1],
        .replaces = invocation->operand_count > 1 ? invocation->operands[0] : NULL};
    struct config *config = must_malloc(sizeof *config);

    int status = request.replaces != NULL && request.replaces[0] == '\0'
                     ? report(EXIT_USAGE, "OLD is empty")
                     : describe_node(invocation, config, &request);
    if (status == 0)
        status = join(invocation, &request);
    free(config);
    return status;
}

/* The commands */

static const struct command add_command = {
    .name = "add",
    .summary = "Add a node, which votes once it has caught up",
    .details = "Start it with an empty data_dir, before or after. If it is running, the command "
               "waits until it has joined. Naming an observer or a spare again changes its role.",
    .example = "cairn admin member add n4 --config cluster.ini",
    .options = joining_options,
    .operands = "ID",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_join,
};

static const struct command replace_command = {
    .name = "replace",
    .summary = "Add a node, and remove another once it has caught up",
    .details = "It returns once OLD has left. That may be dead, or even the active. A node that "
               "only has a new disk needs no "
               "command: start it empty.",
    .example = "cairn admin member replace n2 n4 --config cluster.ini",
    .options = joining_options,
    .operands = "OLD NEW",
    .min_operands = 2,
    .max_operands = 2,
    .run = run_join,
};

static int run_remove(struct invocation *invocation)
{
    struct cairn_node_status *status;
    struct cairn_error err;

    if (cairn_cluster_remove_member(invocation->client, invocation->operands[0], &status, &err) !=
        0)
        return report_error(&err);
    return conclude(invocation, status);
}

static const struct command remove_command = {
    .name = "remove",
    .summary = "Take a node out of the cluster",
    .details = "It is refused if the voters left in touch and out of maintenance would be no "
               "majority. An active hands over first. The node keeps its data and goes on running "
               "until you stop it.",
    .example = "cairn admin member remove n2",
    .operands = "ID",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_remove,
};

static int run_list(struct invocation *invocation)
{
    const struct cairn_node_status *best = NULL;
    struct cairn_report *cluster;
    struct cairn_error err;

    int rc = cairn_cluster_status(invocation->client, &cluster, &err);
    for (size_t i = 0; rc == 0 && i < cluster->count; i++) {
        const struct cairn_node_status *status = cluster->nodes[i].status;

        if (status != NULL &&
            (best == NULL || status->role == CAIRN_ACTIVE ||
             (best->role != CAIRN_ACTIVE && status->last_log_txid > best->last_log_txid)))
            best = status;
    }
    if (best != NULL)
        member_list_print(best, invocation->options.json);
    else if (rc == 0)
        (void)error_set(&err, CAIRN_UNAVAILABLE, "no member answered");
    cairn_free(cluster);
    return best != NULL ? 0 : report_error(&err);
}

static const struct command list_command = {
    .name = "list",
    .summary = "Show the members, as the active sees them",
    .example = "cairn admin member list",
    .run = run_list,
};

const struct command member_command = {
    .name = "member",
    .summary = "Add, remove, replace and list the nodes, online",
    .example = "cairn admin member list",
    .subcommands = SUBCOMMANDS(&list_command, &add_command, &remove_command, &replace_command),
};
