/* `cairn server` and `cairn controller`. */
#include "server/server.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/node_choice.h"

typedef int daemon_fn(const struct config *config, int node, struct cairn_error *err);

static const struct argp_option daemon_options[] = {
    {"config", OPTION_CONFIG, "FILE", 0, "The cluster's configuration", 0},
    {"node", OPTION_NODE, "ID", 0, "Which of its [node ID] sections this is", 0},
    {0},
};

static int run_daemon(const struct invocation *invocation, daemon_fn *daemon)
{
    struct config config;
    struct cairn_error err;
    int node;

    TRY(node_choose(invocation, &config, &node));
    if (daemon(&config, node, &err) == 0)
        return 0;
    return report_local_error(&err);
}

static int run_server(struct invocation *invocation)
{
    return run_daemon(invocation, server_run);
}

static int run_controller(struct invocation *invocation)
{
    return run_daemon(invocation, controller_run);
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
