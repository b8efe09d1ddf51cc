/* An etcd cluster of the test's own, whose clients need certificates. It is looked at and meddled
 * with through etcdctl, so that none of Cairn's code vouches for itself. */
#ifndef TESTS_FAULTS_ETCD_H
#define TESTS_FAULTS_ETCD_H

#include "tests/cluster/cluster.h"

#define ETCD_MAX_MEMBERS 3

struct etcd_cluster {
    char *dir; /* Holds {ca,server,client,stranger}.{crt,key}. The stranger signs its own. */
    const char *ip;
    size_t member_count;
    struct etcd_member {
        struct port client_port, peer_port;
        struct process process;
    } members[ETCD_MAX_MEMBERS];
    char *settings; /* Lent to the last cluster that uses it. */
};

/* Starts it, and waits until it works. Clients reach it at `ip`. */
void etcd_start(struct etcd_cluster *etcd, const char *ip, size_t member_count);

/* Wakes or starts every member, and waits until it works. */
void etcd_revive(struct etcd_cluster *etcd);

/* Started or all zeros. */
void etcd_dispose(struct etcd_cluster *etcd);

/* Adds to the settings of a cluster that has yet to be configured. Its controllers trust the CA
 * that `ca` names, and present the certificate that `identity` names. */
void etcd_serve_as(struct etcd_cluster *etcd, struct cluster *cluster, const char *ca,
                   const char *identity);
void etcd_serve(struct etcd_cluster *etcd, struct cluster *cluster);

/* Runs a line of bash in which `etcdctl` reaches it, and $KEY is the cluster's lock. */
bool etcd_run(const struct etcd_cluster *etcd, const struct cluster *cluster, const char *line);

/* Settles, and waits until the lock names the active and its epoch. Returns the active. */
struct node *etcd_await_lock(const struct etcd_cluster *etcd, struct cluster *cluster);

/* With CAIRN_TEST_LOCK=etcd, this gives the cluster its lock in an etcd that lasts as long as the
 * process. Then it is cluster_start. */
struct node *start_with_chosen_lock(struct cluster *cluster, size_t node_count);

/* If that gave it a lock in etcd, the active must hold it. */
void check_chosen_lock(struct cluster *cluster);

#endif
