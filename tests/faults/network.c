#include "tests/faults/network.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

#define CHAINS "bridge faults"

/* Like the namespace that it is in, they belong to the whole process. */
static struct site sites[CLUSTER_MAX_NODES];

static int open_own_namespace(void)
{
    int fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

    CHECK(fd > 0);
    return fd;
}

/* Every packet from a node passes "from_nodes", and every one from a client "from_clients". */
static bool create_bridge(void)
{
    return run_line("ip link add hub up type bridge\n"
                    "ip address add " HUB_IP "/24 dev hub\n"
                    "nft 'table " CHAINS " {\n"
                    "  chain from_nodes { type filter hook prerouting priority 0; }\n"
                    "  chain from_clients { type filter hook output priority 0; }\n"
                    "}'");
}

static bool create_site(size_t index, int hub)
{
    struct site *site = &sites[index];

    (void)snprintf(site->ip, sizeof site->ip, "10.0.0.%c", (char)('1' + index));
    if (unshare(CLONE_NEWNET) != 0)
        return false;
    site->network = open_own_namespace();
    bool is_made = run_line("ip link set lo up\n"
                            "ip link add wire up type veth peer name site%zu netns /proc/%d/fd/%d\n"
                            "ip address add %s/24 dev wire",
                            index, getpid(), hub, site->ip);
    CHECK(setns(hub, CLONE_NEWNET) == 0);
    return is_made && run_line("ip link set site%zu master hub up", index);
}

bool network_create(const char *purpose)
{
    if (unshare(CLONE_NEWNET) != 0) {
        say_skipped(purpose, "a network namespace needs root, and unshare says: %s",
                    strerror(errno));
        return false;
    }
    CHECK(run_line("ip link set lo up"));
    int hub = open_own_namespace();
    bool is_made = create_bridge();

    for (size_t i = 0; is_made && i < COUNT_OF(sites); i++)
        is_made = create_site(i, hub);
    close(hub);
    if (!is_made)
        say_skipped(purpose, "the kernel refuses a bridge, a veth pair or nftables");
    return is_made;
}

void network_host(struct cluster *cluster)
{
    network_mend(cluster);
    cluster->sites = sites;
}

/* Faults */

static const struct site *site_of(const struct node *node)
{
    return &sites[node - node->cluster->nodes];
}

static const char *ip_of(const struct node *node)
{
    return site_of(node)->ip;
}

#define ADD_RULE "nft add rule " CHAINS " "
#define BETWEEN_NODES ADD_RULE "from_nodes ip saddr %s ip daddr %s "

void network_drop(const struct node *from, const struct node *to)
{
    must_run(BETWEEN_NODES "drop", ip_of(from), ip_of(to));
}

void network_cut(const struct node *a, const struct node *b)
{
    network_drop(a, b);
    network_drop(b, a);
}

void network_bar(const struct node *from, const struct node *to)
{
    must_run(BETWEEN_NODES "tcp dport %u drop", ip_of(from), ip_of(to), to->peer_port.number);
    must_run(BETWEEN_NODES "tcp sport %u drop", ip_of(to), ip_of(from), to->peer_port.number);
}

void network_unplug(struct node *node)
{
    node->is_out_of_reach = true;
    must_run(ADD_RULE "from_nodes ip saddr %s drop", ip_of(node));
    must_run(ADD_RULE "from_nodes ip daddr %s drop", ip_of(node));
    must_run(ADD_RULE "from_clients ip daddr %s drop", ip_of(node));
}

void network_mend(struct cluster *cluster)
{
    must_run("nft flush table " CHAINS);
    FOR_EACH_NODE (node, cluster)
        node->is_out_of_reach = false;
}

/* Observations */

bool network_is_connected(const struct node *from, const struct node *to)
{
    return run_line(
        "nsenter --net=/proc/%d/fd/%d ss -Htn state established dst %s | grep . >/dev/null",
        getpid(), site_of(from)->network, to->peer_port.address);
}

void network_count_dials(const struct node *from, const struct node *to)
{
    must_run(BETWEEN_NODES "tcp flags == syn counter", ip_of(from), ip_of(to));
}

bool network_has_counted(unsigned dials)
{
    return run_line("(( $(nft list table " CHAINS " | grep -oP 'packets \\K\\d+') >= %u ))", dials);
}
