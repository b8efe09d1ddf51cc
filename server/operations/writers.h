/* Write leases, as others than their own handlers need them. */
#ifndef SERVER_OPERATIONS_WRITERS_H
#define SERVER_OPERATIONS_WRITERS_H

#include "server/namespace/leases.h"
#include "server/operations/call.h"

int writer_check_holder(struct bytes name, struct cairn_error *err);

/* Has the lease gone `limit_ms` without renewal? Becoming active renews all, so a failover costs no
 * writer its lease, and it does not matter whether the nodes' clocks agree. */
bool writer_is_overdue(struct view view, const struct lease *lease, uint64_t active_since_ms,
                       uint64_t now_ms, uint64_t limit_ms);

/* Fails with CAIRN_LEASE_HELD if the walk's last inode has a writer within the soft limit. */
int writer_expect_free(struct call *call, const struct walk *walk);

void writer_change_lease(struct draft *draft, Edit__Kind kind, uint64_t inode_id,
                         struct bytes holder);

#endif
