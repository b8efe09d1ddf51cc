#include "tests/faults/blows.h"

#include "tests/faults/network.h"

void kill_server(struct node *node)
{
    process_kill(&node->server);
}

void stop_server(struct node *node)
{
    process_stop(&node->server);
}

void freeze_server(struct node *node)
{
    process_freeze(&node->server);
}

void freeze_node(struct node *node)
{
    process_freeze(&node->controller);
    process_freeze(&node->server);
}

/* All are frozen first, so that none outlives another by long enough to act on it. */
void restart_all(struct node *any)
{
    FOR_EACH_NODE (node, any->cluster)
        freeze_server(node);
    FOR_EACH_NODE (node, any->cluster)
        node_kill(node);
    revive_all(any->cluster);
}

/* Only the active knows whether a node that has just returned keeps up, and says so by declining.
 */
void hand_over(struct node *active)
{
    const char *successor = node_next(active)->id;
    struct cairn_node_status *status = NULL;
    struct cairn_error err;
    int code;

    AWAIT((code = cairn_cluster_failover(active->cluster->client, successor, &status, &err)) !=
              CAIRN_WRONG_STATE ||
          strstr(err.message, "cannot take over") == NULL);
    assert_ok(code, &err);
    assert_string_equal(status->active_id, successor);
    cairn_free(status);
}

static void with_each_peer(struct node *node,
                           void (*fault)(const struct node *node, const struct node *peer))
{
    for (struct node *peer = node_next(node); peer != node; peer = node_next(peer))
        fault(node, peer);
}

void isolate(struct node *node)
{
    with_each_peer(node, network_cut);
}

void mute(struct node *node)
{
    with_each_peer(node, network_drop);
}

void deafen(struct node *node)
{
    for (struct node *peer = node_next(node); peer != node; peer = node_next(peer))
        network_drop(peer, node);
}

void bar_dialling_out(struct node *node)
{
    with_each_peer(node, network_bar);
}

void revive_all(struct cluster *cluster)
{
    if (cluster->sites != NULL)
        network_mend(cluster);
    FOR_EACH_NODE (node, cluster) {
        if (node->server.frozen)
            process_thaw(&node->server);
        if (node->controller.frozen)
            process_thaw(&node->controller);
        node_start(node);
    }
}
