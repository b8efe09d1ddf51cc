#include "tests/cluster/cluster.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/support/scratch.h"

struct test_run {
    cluster_test_fn *test;
    struct cluster cluster;
};

/* Set-up and teardown */

static void name_log(struct process *process, const struct cluster *cluster, const char *owner,
                     const char *kind)
{
    (void)snprintf(process->log, sizeof process->log, "%s/%s-%s.log", cluster->shell.dir, owner,
                   kind);
}

static void put_cairn_on_path(void)
{
    const char *path = getenv("PATH");

    CHECK(path != NULL);
    if (bytes_start_with(bytes_of_string(path), bytes_of_string(CAIRN_DIR ":")))
        return;
    char *longer = must_format("%s:%s", CAIRN_DIR, path);
    CHECK(setenv("PATH", longer, true) == 0);
    free(longer);
}

void cluster_init(struct cluster *cluster)
{
    *cluster = (struct cluster){.shell.dir = scratch_create(), .settings = ""};
    cluster->config = must_format("%s/cluster.ini", cluster->shell.dir);
    name_log(&cluster->command, cluster, "test", "command");
    put_cairn_on_path();
    CHECK(setenv("CAIRN_CONFIG", cluster->config, true) == 0);
}

void cluster_stop(struct cluster *cluster)
{
    cairn_close(cluster->client);
    cluster->client = NULL;
    FOR_EACH_NODE (node, cluster) {
        if (node->controller.pid != 0)
            process_stop(&node->controller);
    }
    FOR_EACH_NODE (node, cluster) {
        if (node->server.pid != 0)
            process_stop(&node->server);
    }
    cluster->passed = true;
}

static void dispose_of(struct process *process, bool print_log)
{
    process_discard(process);
    char *log = process_read_log(process);
    if (print_log && log[0] != '\0')
        (void)fprintf(stderr, "----- %s\n%s", process->log, log);
    free(log);
}

void cluster_dispose(struct cluster *cluster)
{
    dispose_of(&cluster->command, !cluster->passed);
    FOR_EACH_NODE (node, cluster) {
        dispose_of(&node->controller, !cluster->passed);
        dispose_of(&node->server, !cluster->passed);
        port_release(&node->client_port);
        port_release(&node->peer_port);
    }
    cairn_close(cluster->client);
    scratch_destroy(cluster->shell.dir);
    free(cluster->config);
}

int cluster_setup(void **state)
{
    struct test_run *run = must_calloc(1, sizeof *run);

    run->test = *(cluster_test_fn **)*state;
    cluster_init(&run->cluster);
    *state = run;
    return 0;
}

void cluster_run_test(void **state)
{
    struct test_run *run = *state;

    run->test(&run->cluster);
    cluster_stop(&run->cluster);
}

int cluster_teardown(void **state)
{
    struct test_run *run = *state;

    cluster_dispose(&run->cluster);
    free(run);
    return 0;
}

/* Nodes */

struct node *node_next(struct node *node)
{
    struct cluster *cluster = node->cluster;

    return &cluster->nodes[(size_t)(node - cluster->nodes + 1) % cluster->node_count];
}

static void start_daemon(struct node *node, struct process *process, const char *command)
{
    process_start(process, (const char *[]){"cairn", command, "--config", node->cluster->config,
                                            "--node", node->id, NULL});
}

void node_start_server(struct node *node)
{
    start_daemon(node, &node->server, "server");
}

void node_start(struct node *node)
{
    if (node->server.pid == 0)
        node_start_server(node);
    if (node->controller.pid == 0 && node->cluster->node_count > 1)
        start_daemon(node, &node->controller, "controller");
    AWAIT(node_status(node).role != 0);
}

void node_kill(struct node *node)
{
    /* Frozen first, or it would tell the others of its server's death. */
    if (node->controller.pid != 0)
        process_freeze(&node->controller);
    if (node->server.pid != 0)
        process_kill(&node->server);
    if (node->controller.pid != 0)
        process_kill(&node->controller);
}

void node_checkpoint(const struct node *node)
{
    struct cairn_report *report = NULL;
    struct cairn_error err;

    assert_ok(cairn_cluster_checkpoint(node->cluster->client, node->id, &report, &err), &err);
    cairn_free(report);
}

void node_wipe(const struct node *node)
{
    char *line = must_format("rm -r %s/*", node->id);

    assert_int_equal(node->server.pid, 0);
    expect_output(&node->cluster->shell, line, "");
    free(line);
}

static void assert_not_dead(const struct process *process)
{
    if (process->pid != 0 && process_has_exited(process))
        fail_msg("the process that writes %s has died", process->log);
}

static bool can_answer(const struct node *node)
{
    return node->server.pid != 0 && !node->server.frozen && !node->is_out_of_reach;
}

struct cairn_node_status node_status(const struct node *node)
{
    const struct cairn_node_status_request request = {node->client_port.address};
    struct cairn_node_status *answer = NULL;
    struct cairn_error err;

    assert_not_dead(&node->server);
    assert_not_dead(&node->controller);
    if (!can_answer(node) || cairn_node_status(node->cluster->client, &request, &answer, &err) != 0)
        return (struct cairn_node_status){0};
    struct cairn_node_status status = *answer;
    cairn_free(answer);
    status.id = status.active_id = status.cluster_id = status.version = NULL;
    status.members = NULL;
    return status;
}

/* The whole cluster */

struct cairn *cluster_open_client(const struct cluster *cluster, uint64_t timeout_ms)
{
    const struct cairn_options options = {.config = cluster->config, .timeout_ms = timeout_ms};
    struct cairn *client = NULL;
    struct cairn_error err;

    assert_ok(cairn_open(&options, &client, &err), &err);
    return client;
}

static void move_to_site(struct node *node, const struct site *site)
{
    struct port *ports[] = {&node->client_port, &node->peer_port};

    node->server.network = node->controller.network = site->network;
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        (void)snprintf(ports[i]->address, sizeof ports[i]->address, "%s:%hu", site->ip,
                       (unsigned short)ports[i]->number);
}

static void certify(const struct cluster *cluster)
{
    expect_output(&cluster->shell,
                  "{ cairn admin cert new-ca && cairn admin cert issue \"$(id -un)\" --out . && "
                  "sed -n 's/^\\[node \\(.*\\)]/\\1/p' cluster.ini | "
                  "xargs -n 1 cairn admin cert issue --out . --node; } >/dev/null",
                  "");
}

void cluster_configure(struct cluster *cluster, size_t node_count)
{
    FILE *file = fopen(cluster->config, "we");

    assert_non_null(file);
    assert_in_range(node_count, 1, CLUSTER_MAX_NODES);
    cluster->node_count = node_count;
    (void)fprintf(file, "[cluster]\nname = test\n%s%s\n",
                  cluster->sites != NULL ? "trusted_networks = " SITE_NETWORK "\n" : "",
                  cluster->settings);
    FOR_EACH_NODE (node, cluster) {
        *node = (struct node){.cluster = cluster,
                              .id = {'n', (char)('1' + (node - cluster->nodes))},
                              .client_port = port_reserve(),
                              .peer_port = port_reserve()};
        if (cluster->sites != NULL)
            move_to_site(node, &cluster->sites[node - cluster->nodes]);
        name_log(&node->server, cluster, node->id, "server");
        name_log(&node->controller, cluster, node->id, "controller");
        (void)fprintf(file, "[node %s]\nclient_address = %s\npeer_address = %s\ndata_dir = %s\n",
                      node->id, node->client_port.address, node->peer_port.address, node->id);
    }
    if (cluster->has_tls)
        (void)fputs("[tls]\ndir = tls\n", file);
    assert_int_equal(fclose(file), 0);
    if (cluster->has_tls)
        certify(cluster);
    cluster->client = cluster_open_client(cluster, PATIENCE_MS);
}

struct node *cluster_format(struct cluster *cluster)
{
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    expect_output(&cluster->shell, "cairn admin format >/dev/null", "");
    return cluster_settle(cluster);
}

struct node *cluster_start(struct cluster *cluster, size_t node_count)
{
    cluster_configure(cluster, node_count);
    return cluster_format(cluster);
}

struct node *cluster_start_tls(struct cluster *cluster, size_t node_count)
{
    cluster->has_tls = true;
    return cluster_start(cluster, node_count);
}

struct node *cluster_active(struct cluster *cluster)
{
    struct node *active = NULL;
    uint64_t epoch = 0;

    FOR_EACH_NODE (node, cluster) {
        struct cairn_node_status status = node_status(node);

        if (status.role != CAIRN_ACTIVE)
            continue;
        assert_int_not_equal(status.epoch, epoch);
        if (status.epoch > epoch) {
            active = node;
            epoch = status.epoch;
        }
    }
    return active;
}

struct node *cluster_await_active(struct cluster *cluster)
{
    struct node *active = NULL;

    AWAIT((active = cluster_active(cluster)) != NULL);
    return active;
}

static bool all_follow(const struct node *active)
{
    struct cairn_node_status lead = node_status(active);

    FOR_EACH_NODE (node, active->cluster) {
        struct cairn_node_status status = node_status(node);

        if (can_answer(node) &&
            (status.role != (node == active ? CAIRN_ACTIVE : CAIRN_STANDBY) ||
             status.epoch != lead.epoch || status.applied_txid < lead.applied_txid ||
             (node->controller.pid != 0 && !status.has_controller)))
            return false;
    }
    return true;
}

struct node *cluster_settle(struct cluster *cluster)
{
    struct node *active = NULL;

    AWAIT((active = cluster_active(cluster)) != NULL && all_follow(active));
    return active;
}

void cluster_verify(struct cluster *cluster)
{
    (void)cluster_settle(cluster);
    expect_output(&cluster->shell, "cairn admin verify >/dev/null", "");
}

/* Calls */

void must_mkdir(struct cairn *client, const char *path)
{
    struct cairn_error err;

    assert_ok(cairn_mkdir(client, &(struct cairn_mkdir_request){.path = path}, NULL, &err), &err);
}

void assert_stat(struct cairn *client, const char *path, enum cairn_code code)
{
    struct cairn_inode *inode = NULL;
    struct cairn_error err = {.message = "it exists"};
    int result = cairn_stat(client, &(struct cairn_stat_request){.path = path}, &inode, &err);

    cairn_free(inode);
    if (result != (int)code)
        fail_msg("stat %s did not give %s: %s", path, cairn_code_name(code), err.message);
}

void assert_no_service(struct cluster *cluster)
{
    struct cairn *client = cluster_open_client(cluster, FUTILE_TIMEOUT_MS);
    struct cairn_error err = {.message = "it succeeded"};
    int code = cairn_mkdir(client, &(struct cairn_mkdir_request){.path = "/futile"}, NULL, &err);

    cairn_close(client);
    if (code != CAIRN_UNAVAILABLE && code != CAIRN_OUTCOME_UNKNOWN)
        fail_msg("a write with no majority: %s", err.message);
    assert_null(cluster_active(cluster));
}
