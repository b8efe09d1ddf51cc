/* Carries the requests of etcd_lock.h to etcd, and logs what becomes of the lock. For the loop
 * only. */
#ifndef SERVER_FAILOVER_ETCD_H
#define SERVER_FAILOVER_ETCD_H

#include "config/config.h"
#include "proto/rpc.h"
#include "server/failover/etcd_lock.h"

struct etcd;

/* For the node with that id. Gives NULL if there are no endpoints. Fails if a file for TLS is
 * unfit, and never because of etcd itself. */
int etcd_open(struct rpc_loop *loop, const struct config *config, const char *id,
              struct etcd **opened, struct cairn_error *err);

/* Leaves the lock to expire, or to be taken. NULL is allowed. */
void etcd_close(struct etcd *etcd);

/* Call as etcd_lock_step. Returns whether the server may stand for election. */
bool etcd_step(struct etcd *etcd, enum stance stance, uint64_t epoch);

#endif
