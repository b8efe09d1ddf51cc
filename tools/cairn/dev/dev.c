/* `cairn dev`: a whole cluster on this machine, as children of one foreground process. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/dev/child.h"
#include "tools/cairn/dev/dev_dir.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/common/output.h"

#define POLL_MS 10
#define START_TIMEOUT_MS 60000
#define STOP_TIMEOUT_MS 20000
/* Once there is an active, how long "ready" waits for the cluster to be able to lose it. */
#define SETTLE_TIMEOUT_MS 5000

enum {
    OPTION_DIR = 1,
    OPTION_PORT,
    OPTION_NODES,
};

struct dev {
    struct dev_dir dir;
    struct child children[2 * CONFIG_MAX_NODES]; /* The servers in order, then the controllers. */
    size_t child_count;
    sigset_t signals; /* Blocked in every thread, and taken by await_signal. */
    bool is_stopping;
    uint64_t start_deadline_ms;
    char active_id[NODE_ID_SIZE];
    size_t voters; /* That were up when it became ready. */
};

static void block_signals(struct dev *dev)
{
    sigemptyset(&dev->signals);
    sigaddset(&dev->signals, SIGINT);
    sigaddset(&dev->signals, SIGTERM);
    sigaddset(&dev->signals, SIGCHLD);
    sigaddset(&dev->signals, SIGPIPE);          /* As in `cairn dev | head -1`. */
    CHECK(signal(SIGCHLD, SIG_DFL) != SIG_ERR); /* Were it ignored, we could not wait for them. */
    CHECK(sigprocmask(SIG_BLOCK, &dev->signals, NULL) == 0);
}

static void await_signal(struct dev *dev, bool briefly)
{
    const struct timespec brief = {.tv_nsec = POLL_MS * 1000000};
    int received = sigtimedwait(&dev->signals, NULL, briefly ? &brief : NULL);

    if (received == SIGINT || received == SIGTERM)
        dev->is_stopping = true;
}

/* Starting */

/* Pauses between two looks at the cluster. Fails if there is no point in another. */
static int keep_waiting(struct dev *dev, const char *awaited, struct cairn_error *err)
{
    await_signal(dev, true);
    if (dev->is_stopping)
        return error_set(err, CAIRN_UNAVAILABLE, "interrupted");
    for (size_t i = 0; i < dev->child_count; i++)
        if (child_reap(&dev->children[i]))
            return child_describe_end(&dev->children[i], err);
    if (clock_now_ms() > dev->start_deadline_ms)
        return error_set(err, CAIRN_UNAVAILABLE, "waited %d s for %s; the logs are under %s",
                         START_TIMEOUT_MS / 1000, awaited, QUOTED_STRING(dev->dir.path));
    return 0;
}

static int start_on_every_node(struct dev *dev, const char *command, struct cairn_error *err)
{
    for (size_t i = 0; i < dev->dir.config.node_count; i++) {
        struct child *child = &dev->children[dev->child_count++];
        *child = (struct child){.command = command, .node_id = dev->dir.config.nodes[i].id};
        TRY(child_start(child, dev->dir.path, dev->dir.config_path, err));
    }
    return 0;
}

static int await_port(struct dev *dev, size_t node, const char *address, struct cairn_error *err)
{
    while (!child_listens(&dev->children[node], dev_port_of(address)))
        TRY(keep_waiting(dev, "the servers to listen", err));
    return 0;
}

/* Nothing connects to a port until our own server holds it: it may be another cluster's. A damaged
 * server opens its client port only once there is an active, which takes the controllers. */
static int start_processes(struct dev *dev, struct cairn_error *err)
{
    const struct config *config = &dev->dir.config;

    TRY(start_on_every_node(dev, "server", err));
    for (size_t i = 0; i < config->node_count; i++)
        TRY(await_port(dev, i, config->nodes[i].peer_address, err));
    if (config->node_count > 1)
        TRY(start_on_every_node(dev, "controller", err));
    for (size_t i = 0; i < config->node_count; i++)
        TRY(await_port(dev, i, config->nodes[i].client_address, err));
    return 0;
}

struct census {
    size_t unformatted;
    size_t formatted;
    size_t unsettled; /* Members, which need not be the configuration's nodes any more. */
    size_t voters;
    bool has_active;
};

static bool is_settled(const struct dev *dev, const struct cairn_node_status *status)
{
    if (status->role == CAIRN_OBSERVER || status->role == CAIRN_SPARE)
        return true;
    return (status->role == CAIRN_ACTIVE || status->role == CAIRN_STANDBY) &&
           (status->has_controller || dev->dir.config.node_count == 1);
}

static struct census take_census(struct dev *dev, struct cairn *client)
{
    struct census census = {0};
    struct cairn_report *cluster = NULL;
    struct cairn_error unanswered;

    cairn_cluster_status(client, &cluster, &unanswered);
    for (size_t i = 0; cluster != NULL && i < cluster->count; i++) {
        const struct cairn_node_status *status = cluster->nodes[i].status;
        census.unsettled += status == NULL || !is_settled(dev, status);
        if (status == NULL)
            continue;
        census.unformatted += status->role == CAIRN_UNFORMATTED;
        census.formatted += status->role != CAIRN_UNFORMATTED;
        census.voters += status->role == CAIRN_ACTIVE || status->role == CAIRN_STANDBY;
        if (status->role == CAIRN_ACTIVE) {
            census.has_active = true;
            snprintf(dev->active_id, sizeof dev->active_id, "%s", status->id);
        }
    }
    cairn_free(cluster);
    return census;
}

static int format_if_new(struct dev *dev, struct cairn *client, struct cairn_error *err)
{
    struct census census = take_census(dev, client);

    while (census.formatted == 0 && census.unformatted < dev->dir.config.node_count) {
        TRY(keep_waiting(dev, "the servers to answer", err));
        census = take_census(dev, client);
    }
    if (census.formatted == 0) {
        struct cairn_node_status *status = NULL;
        if (!dev->dir.is_unformatted)
            return error_set(err, CAIRN_WRONG_STATE,
                             "the cluster in %s has lost its data: every node is empty; put the "
                             "data back, or delete the directory to start again",
                             QUOTED_STRING(dev->dir.path));
        TRY(cairn_cluster_format(client, &status, err));
        cairn_free(status);
    }
    return dev->dir.is_unformatted ? dev_dir_mark_formatted(&dev->dir, err) : 0;
}

static int await_active(struct dev *dev, struct cairn *client, struct cairn_error *err)
{
    uint64_t settle_deadline_ms = clock_now_ms() + SETTLE_TIMEOUT_MS;

    for (;;) {
        struct census census = take_census(dev, client);
        dev->voters = census.voters;
        if (!census.has_active)
            settle_deadline_ms = clock_now_ms() + SETTLE_TIMEOUT_MS;
        else if (census.unsettled == 0 || clock_now_ms() > settle_deadline_ms)
            return 0;
        TRY(keep_waiting(dev, "an active, which takes a majority of nodes with their data", err));
    }
}

static int start(struct dev *dev, struct cairn_error *err)
{
    struct cairn *client = NULL;

    dev->start_deadline_ms = clock_now_ms() + START_TIMEOUT_MS;
    if (start_processes(dev, err) != 0) {
        dev_dir_abandon_if_new(&dev->dir);
        return (int)err->code;
    }
    TRY(cairn_open(&(struct cairn_options){.config = dev->dir.config_path}, &client, err));
    int rc = format_if_new(dev, client, err);
    if (rc == 0)
        rc = await_active(dev, client, err);
    cairn_close(client);
    return rc;
}

/* Running */

/* The URL of each node's web page, by its id. */
static json_t *list_pages(const struct config *config)
{
    const char *scheme = config->tls_dir[0] != '\0' ? "https" : "http";
    json_t *pages = json_object();

    for (size_t i = 0; i < config->node_count; i++)
        if (config->nodes[i].http_address[0] != '\0')
            json_object_set_new(pages, config->nodes[i].id,
                                json_sprintf("%s://%s/", scheme, config->nodes[i].http_address));
    return pages;
}

static void print_next_steps(const struct dev *dev, const char *endpoints)
{
    const struct config *config = &dev->dir.config;
    int active = config_find_node(config, dev->active_id);
    char *cairn = escapes_shell_word(program_invocation_name);

    puts("\nIn another terminal, try:");
    if (dev_port_of(config->nodes[0].client_address) != DEV_DEFAULT_PORT)
        printf("  export CAIRN_ENDPOINTS=%s\n", endpoints);
    printf("  %s fs load /usr /usr\n", cairn);
    if (active >= 0 && dev->voters >= 3)
        printf("  kill -9 %d    # the active's server\n", dev->children[active].pid);
    printf("  %s fs ls -l /usr\n", cairn);
    printf("  %s admin status\n", cairn);
    puts("\nCtrl-C stops the cluster. The next run carries on with its data.");
    free(cairn);
}

static void announce(const struct dev *dev, bool json)
{
    const struct config *config = &dev->dir.config;
    char endpoints[CONFIG_MAX_NODES * ADDRESS_SIZE] = "";

    json_t *pages = list_pages(config);
    const char *page = json_string_value(json_object_get(pages, dev->active_id));

    for (size_t i = 0; i < config->node_count; i++)
        text_join(endpoints, sizeof endpoints, ",", config->nodes[i].client_address);
    if (json) {
        output_json(json_pack("{sb ss ss sO}", "ready", true, "active", dev->active_id, "endpoints",
                              endpoints, "pages", pages));
    } else {
        printf("ready at %s; %s is active\n", endpoints, dev->active_id);
        if (page != NULL)
            printf("its web page is at %s\n", page);
        print_next_steps(dev, endpoints);
    }
    json_decref(pages);
    fflush(stdout);
}

static void report_end(const struct dev *dev, const struct child *child)
{
    char *cairn = escapes_shell_word(program_invocation_name);
    char *config = escapes_shell_word(dev->dir.config_path);
    struct cairn_error end;

    child_describe_end(child, &end);
    report(EXIT_REFUSED, "%s\n  to start it again: %s %s --config %s --node %s", end.message, cairn,
           child->command, config, child->node_id);
    free(config);
    free(cairn);
}

static int supervise(struct dev *dev)
{
    size_t running = dev->child_count;

    for (; !dev->is_stopping; await_signal(dev, false)) {
        for (size_t i = 0; i < dev->child_count; i++) {
            if (child_reap(&dev->children[i])) {
                report_end(dev, &dev->children[i]);
                running--;
            }
        }
        if (running == 0)
            return report(EXIT_REFUSED, "every process of the cluster has ended");
    }
    return 0;
}

/* Stopping */

/* Returns whether they all ended well, and with `complain` reports those that did not. */
static bool stop_children(struct dev *dev, size_t first, size_t end, bool complain)
{
    uint64_t deadline_ms = clock_now_ms() + STOP_TIMEOUT_MS;
    struct cairn_error err;
    bool all_well = true;

    for (struct child *child = dev->children + first; child < dev->children + end; child++) {
        if (child->pid != 0) {
            kill(child->pid, SIGINT);  /* With SIGTERM an active would first hand over. */
            kill(child->pid, SIGCONT); /* The user may have frozen it. */
        }
    }
    for (struct child *child = dev->children + first; child < dev->children + end; child++) {
        if (child->pid == 0)
            continue;
        for (; !child_reap(child); await_signal(dev, true))
            if (clock_now_ms() > deadline_ms)
                kill(child->pid, SIGKILL);
        if (!child_ended_well(child)) {
            all_well = false;
            child_describe_end(child, &err);
            if (complain)
                report_error(&err);
        }
    }
    return all_well;
}

/* The controllers go first, or they would elect a new active from the servers that are left. */
static bool stop(struct dev *dev, bool complain)
{
    size_t servers = MIN(dev->dir.config.node_count, dev->child_count);
    bool all_well = stop_children(dev, servers, dev->child_count, complain);

    all_well &= stop_children(dev, 0, servers, complain);
    for (size_t i = 0; i < dev->child_count; i++)
        child_free(&dev->children[i]);
    return all_well;
}

static int run_cluster(struct dev *dev, bool json)
{
    struct cairn_error err;
    int status = 0;

    block_signals(dev);
    if (start(dev, &err) == 0) {
        announce(dev, json);
        status = supervise(dev);
    } else if (!dev->is_stopping) {
        status = report(exit_status_of(err.code), "%s", err.message);
    }
    bool stopped_well = stop(dev, status == 0);
    return status == 0 && !stopped_well ? EXIT_REFUSED : status;
}

static struct dev_shape parse_shape(const struct invocation *invocation)
{
    const char *port = invocation->given[OPTION_PORT];
    const char *nodes = invocation->given[OPTION_NODES];
    struct dev_shape shape = {0};

    if (nodes != NULL)
        shape.nodes = options_number(invocation->parser, "--nodes", nodes, 1, DEV_MAX_NODES);
    unsigned span = DEV_PORTS_PER_NODE * (nodes != NULL ? shape.nodes : DEV_DEFAULT_NODES);
    if (port != NULL)
        shape.port = options_number(invocation->parser, "--port", port, 1, UINT16_MAX + 1 - span);
    return shape;
}

static int run_dev(struct invocation *invocation)
{
    const char *path = invocation_given_or(invocation, OPTION_DIR, "cairn-dev");
    struct dev dev = {0};
    struct cairn_error err;

    TRY(invocation_refuse_empty_options(invocation));
    int rc = dev_dir_open(&dev.dir, path, parse_shape(invocation), &err);
    int status = rc == 0 ? run_cluster(&dev, invocation->options.json) : report_local_error(&err);
    dev_dir_close(&dev.dir);
    return status;
}

const struct command dev_command = {
    .name = "dev",
    .summary = "Run a cluster on this machine, in the foreground",
    .details =
        "It prints a line that starts with \"ready\" once there is an active, and does not "
        "restart what you kill. Ctrl-C stops it, and the next run on DIR carries on with the "
        "same data and DIR/cluster.ini. Logs and pid files are in DIR/n1, DIR/n2 and so on.",
    .example = "cairn dev --dir /tmp/five --port 8400 --nodes 5",
    .options =
        OPTIONS({"dir", OPTION_DIR, "DIR", 0, "Where the cluster lives (default ./cairn-dev)", 0},
                {"port", OPTION_PORT, "BASE", 0,
                 "The first node's port; each next node's is 10 higher (default 7400)", 0},
                {"nodes", OPTION_NODES, "N", 0, "How many nodes: usually 1, 3 or 5 (default 3)", 0},
                JSON_OPTION("Say that it is ready as JSON")),
    .is_local = true,
    .run = run_dev,
};
