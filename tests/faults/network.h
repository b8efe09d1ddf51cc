/* A network that can be partitioned.
 *
 * The test moves into a network namespace of its own, with a bridge. Each node's site is another
 * namespace, joined to the bridge by a veth pair, and nftables drops packets on the bridge. None of
 * them has a name, so they end with the test's process and never touch the host's network. */
#ifndef TESTS_FAULTS_NETWORK_H
#define TESTS_FAULTS_NETWORK_H

#include "tests/faults/ordeal.h"

/* Where the test itself is, with its clients and its etcd. */
#define HUB_IP "10.0.0.254"

/* Call it before any thread starts. If it cannot be done here, says that `purpose` is skipped, and
 * returns false; loopback still works then. */
bool network_create(const char *purpose);

/* Mends the network, and has the cluster's nodes run at its sites. */
void network_host(struct cluster *cluster);

/* Loses all packets one way, or both ways. Nobody is told. */
void network_drop(const struct node *from, const struct node *to);
void network_cut(const struct node *a, const struct node *b);

/* Cuts the connections that `from` makes to `to`, and spares those that `to` makes. */
void network_bar(const struct node *from, const struct node *to);

/* Cuts the node off from its peers and from clients, as if its host had no power. */
void network_unplug(struct node *node);

void network_mend(struct cluster *cluster);

/* Does `from` hold a connection that it has made to `to`? */
bool network_is_connected(const struct node *from, const struct node *to);

/* Counts attempts of `from` to connect to `to`, until the network is mended. */
void network_count_dials(const struct node *from, const struct node *to);
bool network_has_counted(unsigned dials);

#endif
