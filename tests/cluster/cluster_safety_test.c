/* Operators' mistakes and damaged disks: each is refused with its cause, and changes nothing. */
#include <glob.h>
#include <stdlib.h>

#include "tests/cluster/cluster.h"
#include "tools/common/report.h"

/* The server gets what `sed_script` makes of the configuration. */
static void assert_server_refuses(struct cluster *cluster, const char *id, const char *sed_script,
                                  int exit_status, const char *cause)
{
    char *line = must_format("sed '%s' cluster.ini >other.ini\n"
                             "timeout --foreground 60 cairn server --config other.ini --node %s",
                             sed_script, id);

    expect_failure(&cluster->shell, line, exit_status, cause);
    free(line);
}

static void a_new_cluster_serves_nothing_until_it_is_formatted(struct cluster *cluster)
{
    cluster_configure(cluster, 3);
    FOR_EACH_NODE (node, cluster)
        node_start(node);
    expect_failure(&cluster->shell, "cairn fs mkdir /a", EXIT_UNREACHABLE, "format");
    FOR_EACH_NODE (node, cluster)
        assert_int_equal(node_status(node).role, CAIRN_UNFORMATTED);
}

static void format_needs_every_node(struct cluster *cluster)
{
    cluster_configure(cluster, 3);
    node_start(&cluster->nodes[0]);
    node_start(&cluster->nodes[1]);
    expect_failure(&cluster->shell, "cairn admin format", EXIT_UNREACHABLE, "n3");
    assert_int_equal(node_status(&cluster->nodes[0]).role, CAIRN_UNFORMATTED);
    assert_int_equal(node_status(&cluster->nodes[1]).role, CAIRN_UNFORMATTED);

    (void)cluster_format(cluster);
    must_mkdir(cluster->client, "/a");
}

static void a_formatted_cluster_is_not_formatted_again(struct cluster *cluster)
{
    (void)cluster_start(cluster, 3);
    must_mkdir(cluster->client, "/kept");
    expect_failure(&cluster->shell, "cairn admin format", EXIT_REFUSED, "already");
    assert_stat(cluster->client, "/kept", CAIRN_OK);
}

/* The servers are asked directly: they must not rely on the client to look first. */
static void an_empty_majority_does_not_format_over_the_last_copy(struct cluster *cluster)
{
    struct node *first = &cluster->nodes[0];
    struct node *last = &cluster->nodes[2];
    const struct cairn_node_format_request request = {first->client_port.address};
    struct cairn_node_status *status = NULL;
    struct cairn_error err;

    (void)cluster_start(cluster, 3);
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    for (struct node *node = first; node < last; node++) {
        node_wipe(node);
        node_start(node);
    }
    assert_int_not_equal(cairn_node_format(cluster->client, &request, &status, &err), CAIRN_OK);
    assert_contains(err.message, last->id);

    node_start(last);
    assert_int_not_equal(cairn_node_format(cluster->client, &request, &status, &err), CAIRN_OK);
    assert_contains(err.message, last->id);
    assert_int_equal(node_status(first).role, CAIRN_UNFORMATTED);
}

static void a_second_server_gets_neither_the_directory_nor_the_port(struct cluster *cluster)
{
    (void)cluster_start(cluster, 1);
    assert_server_refuses(cluster, "n1", "s/127.0.0.1/127.0.0.2/", EXIT_REFUSED, "in use");
    assert_server_refuses(cluster, "n1", "s/data_dir = n1/data_dir = new/", EXIT_REFUSED,
                          "Address already in use");
    must_mkdir(cluster->client, "/unharmed");
}

static void a_directory_belongs_to_one_node_of_one_cluster(struct cluster *cluster)
{
    struct node *node = cluster_start(cluster, 1);

    must_mkdir(cluster->client, "/kept");
    process_stop(&node->server);
    assert_server_refuses(cluster, "other", "s/node n1/node other/", EXIT_USAGE, "belongs to");
    assert_server_refuses(cluster, "n1", "s/name = test/name = other/", EXIT_USAGE, "belongs to");
    node_start(node);
    assert_stat(cluster->client, "/kept", CAIRN_OK);
}

/* Names and addresses are the same, so only the cluster's id tells the two apart. */
static void a_node_of_an_earlier_cluster_makes_no_majority(struct cluster *cluster)
{
    struct node *stranger = &cluster->nodes[2];

    (void)cluster_start(cluster, 3);
    FOR_EACH_NODE (node, cluster)
        node_kill(node);
    expect_output(&cluster->shell, "mv n3 earlier; rm -r n1 n2", "");
    (void)cluster_format(cluster);
    must_mkdir(cluster->client, "/kept");

    node_kill(stranger);
    node_kill(&cluster->nodes[1]);
    expect_output(&cluster->shell, "rm -r n3; cp -r earlier n3", "");
    node_start(stranger);
    assert_no_service(cluster);

    node_start(&cluster->nodes[1]);
    assert_stat(cluster->client, "/kept", CAIRN_OK);
    expect_output(&cluster->shell, "cmp earlier/identity n3/identity", "");
}

static void damage_inside_the_log_stops_the_start_and_names_the_file(struct cluster *cluster)
{
    struct node *node = cluster_start(cluster, 1);
    char *pattern = must_format("%s/n1/log/*.log", cluster->shell.dir);
    glob_t segments;

    must_mkdir(cluster->client, "/needle");
    must_mkdir(cluster->client, "/later");
    must_mkdir(cluster->client, "/last");
    node_kill(node);
    expect_output(&cluster->shell,
                  "LC_ALL=C sed -i s/needle/noodle/ n1/log/*.log; cp -r n1/log damaged", "");

    assert_int_equal(glob(pattern, 0, NULL, &segments), 0);
    assert_server_refuses(cluster, "n1", "", EXIT_REFUSED, segments.gl_pathv[0]);
    expect_output(&cluster->shell, "diff -r damaged n1/log", "");
    globfree(&segments);
    free(pattern);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_new_cluster_serves_nothing_until_it_is_formatted),
        CLUSTER_TEST(format_needs_every_node),
        CLUSTER_TEST(a_formatted_cluster_is_not_formatted_again),
        CLUSTER_TEST(an_empty_majority_does_not_format_over_the_last_copy),
        CLUSTER_TEST(a_second_server_gets_neither_the_directory_nor_the_port),
        CLUSTER_TEST(a_directory_belongs_to_one_node_of_one_cluster),
        CLUSTER_TEST(a_node_of_an_earlier_cluster_makes_no_majority),
        CLUSTER_TEST(damage_inside_the_log_stops_the_start_and_names_the_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
