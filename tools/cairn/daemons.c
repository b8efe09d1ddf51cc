/* `cairn server` and `cairn controller`. */
#include <stdio.h>

#include "base/text.h"
#include "config/config.h"
#include "server/server.h"
#include "tools/cairn/commands.h"

enum {
    OPTION_CONFIG = 1,
    OPTION_NODE
};

typedef int daemon_fn(const struct config *config, int node, struct cairn_error *err);

static const struct argp_option daemon_options[] = {
    {"config", OPTION_CONFIG, "FILE", 0, "The cluster's configuration", 0},
    {"node", OPTION_NODE, "ID", 0, "Which of its [node ID] sections this is", 0},
    {0},
};

static int refuse_unknown_node(const struct config *config, const char *path, const char *id)
{
    char known[CONFIG_MAX_NODES * (NODE_ID_SIZE + 1)] = "";
    char *end = known;

    for (size_t i = 0; i < config->node_count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), config->nodes[i].id);
    return report(EXIT_USAGE, "%s has no node %s; it has %s", QUOTED_STRING(path),
                  QUOTED_STRING(id), known);
}

static int run_daemon(const struct invocation *invocation, daemon_fn *daemon)
{
    const char *path = invocation->given[OPTION_CONFIG];
    const char *id = invocation->given[OPTION_NODE];
    struct config config;
    struct cairn_error err;

    if (path == NULL || id == NULL)
        return report(EXIT_USAGE, "--config and --node are required, as in: %s",
                      invocation->command->example);
    if (config_load(&config, path, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    int node = config_find_node(&config, id);
    if (node < 0)
        return refuse_unknown_node(&config, path, id);
    if (daemon(&config, node, &err) == 0)
        return 0;
    return report(err.code == CAIRN_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_REFUSED, "%s",
                  err.message);
}

static int run_server(struct invocation *invocation)
{
    return run_daemon(invocation, server_run);
}

static int control_if_needed(const struct config *config, int node, struct cairn_error *err)
{
    if (config->node_count > 1)
        return controller_run(config, node, err);
    fputs("cairn: one node needs no controller: its server becomes active by itself\n", stderr);
    return 0;
}

static int run_controller(struct invocation *invocation)
{
    return run_daemon(invocation, control_if_needed);
}

const struct command server_command = {
    .name = "server",
    .summary = "Run one node's server",
    .details = "It runs in the foreground and logs to stderr, until SIGINT or SIGTERM. The servers "
               "of a new cluster start empty, and serve after `cairn admin format`.",
    .example = "cairn server --config /etc/cairn/cluster.ini --node n1",
    .options = daemon_options,
    .is_local = true,
    .run = run_server,
};

const struct command controller_command = {
    .name = "controller",
    .summary = "Run one node's failover controller",
    .details = "Run one beside each server. It watches the active, and when that is gone has its "
               "own server stand for election. A cluster of one node needs none.",
    .example = "cairn controller --config /etc/cairn/cluster.ini --node n1",
    .options = daemon_options,
    .is_local = true,
    .run = run_controller,
};
