/* A cluster of real processes on loopback ports, in a scratch directory.
 *
 * A test is a function of a `struct cluster`, listed with CLUSTER_TEST. When it returns, whatever
 * still runs must exit cleanly on SIGTERM. If it fails, the logs are printed. */
#ifndef TESTS_CLUSTER_CLUSTER_H
#define TESTS_CLUSTER_CLUSTER_H

#include "cairn.h"
#include "tests/cli/shell.h"
#include "tests/cluster/await.h"
#include "tests/cluster/process.h"
#include "tests/proto/port.h"

#define CLUSTER_MAX_NODES 5

/* For a call that cannot succeed: time for several leases and elections. */
#define FUTILE_TIMEOUT_MS 3000

#define SITE_NETWORK "10.0.0.0/24"

/* A host of its own for a node, in SITE_NETWORK. */
struct site {
    char ip[sizeof "10.0.0.1"];
    int network; /* As in `struct process`. */
};

struct node {
    struct cluster *cluster;
    char id[sizeof "n1"];
    struct port client_port;
    struct port peer_port;
    struct process server;
    struct process controller;
    bool is_out_of_reach; /* Of the test's clients. */
};

struct cluster {
    /* Its directory holds cluster.ini, which $CAIRN_CONFIG names, and each node's data under the
     * node's id. */
    struct shell shell;
    char *config;
    const char *settings;     /* More sections for cluster.ini; set it first. */
    const struct site *sites; /* One for each node, or NULL for loopback; set it first. */
    /* Set it first. All nodes then share tls/, where client.pem is the superuser's: this account's.
     * `cairn admin cert issue USER` writes users/USER/cluster.ini. */
    bool has_tls;
    struct node nodes[CLUSTER_MAX_NODES];
    size_t node_count;
    struct cairn *client;
    struct process command; /* For a test to run something in the background. */
    bool passed;
};

#define FOR_EACH_NODE(node, cluster)              \
    for (struct node * (node) = (cluster)->nodes; \
         (node) < (cluster)->nodes + (cluster)->node_count; (node)++)

typedef void cluster_test_fn(struct cluster *cluster);

#define CLUSTER_TEST(test)                                                             \
    {                                                                                  \
#test, cluster_run_test, cluster_setup, cluster_teardown, &(cluster_test_fn *) \
        {                                                                              \
            test                                                                       \
        }                                                                              \
    }

int cluster_setup(void **state);
void cluster_run_test(void **state);
int cluster_teardown(void **state);

/* What those three do before a test, after it has passed, and at the end: for other fixtures. */
void cluster_init(struct cluster *cluster);
void cluster_stop(struct cluster *cluster);
void cluster_dispose(struct cluster *cluster);

/* Writes the configuration, and starts nothing. */
void cluster_configure(struct cluster *cluster, size_t node_count);

/* Configures, starts, formats and settles a cluster. Returns its active. */
struct node *cluster_start(struct cluster *cluster, size_t node_count);
struct node *cluster_format(struct cluster *cluster);

/* The same with TLS. */
struct node *cluster_start_tls(struct cluster *cluster, size_t node_count);

/* Another client, for the test to close. */
struct cairn *cluster_open_client(const struct cluster *cluster, uint64_t timeout_ms);

/* These three ask the servers that run, and are neither frozen nor out of reach. */

/* NULL if none says that it is active. */
struct node *cluster_active(struct cluster *cluster);
struct node *cluster_await_active(struct cluster *cluster);

/* Waits for an active that all others follow, with its edits applied and their controllers
 * connected, and returns it. */
struct node *cluster_settle(struct cluster *cluster);

/* Settles, and has `cairn admin verify` compare all nodes. */
void cluster_verify(struct cluster *cluster);

/* The node after `node`, in a ring. */
struct node *node_next(struct node *node);

/* Starts whichever of its server and controller do not run, and waits until the server answers. */
void node_start(struct node *node);
void node_start_server(struct node *node);

/* Kills whichever of them run, at one moment, as a power cut does. */
void node_kill(struct node *node);

/* Has it write an image of all that is committed. */
void node_checkpoint(const struct node *node);

/* Leaves an empty data directory. */
void node_wipe(const struct node *node);

/* Its status without the strings and members, or all zeros if it does not answer. Fails if one of
 * its processes has died. */
struct cairn_node_status node_status(const struct node *node);

/* Calls that must end as they say. */
void must_mkdir(struct cairn *client, const char *path);
void assert_stat(struct cairn *client, const char *path, enum cairn_code code);

/* A write must fail, and after all that time no node may be active. */
void assert_no_service(struct cluster *cluster);

#endif
