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

/* Fails with CAIRN_LEASE_HELD if the walk's last inode has a writer within the soft limit. A file
 * with blocks is taken from an overdue writer. That stays if the request is refused, as it is until
 * the file's recovery has ended. */
int writer_oust_overdue(struct call *call, const struct walk *walk);

void writer_change_lease(struct draft *draft, Edit__Kind kind, uint64_t inode_id,
                         struct bytes holder);

void writer_end_any_lease(struct call *call, uint64_t inode_id);

/* Ends a lease, or starts the recovery that will. A file with blocks in a deleted tree keeps its
 * lease, to be recovered if it comes back. */
void writer_expire(struct call *call, uint64_t inode_id);

/* Fails unless the whole path leads to a file. */
int writer_expect_file(struct call *call, const struct walk *walk);

/* Finds a file on which the user has w. */
int writer_find_file(struct call *call, ProtobufCBinaryData path, struct walk *walk);

/* Is the lease the calling user's? */
bool writer_may_use(const struct call *call, const struct lease *lease);

/* A lease is its writer's right, wherever the file has been moved meanwhile. So no error about a
 * file that was found this way may name its path: pass a quota's through writer_hide_path. */
int writer_walk_to(struct call *call, uint64_t inode_id, bool holds_lease, struct walk *walk);
int writer_hide_path(struct call *call, uint64_t inode_id, int rc);

/* Fails with CAIRN_LEASE_EXPIRED. */
int writer_refuse_stranger(struct call *call, uint64_t inode_id);

/* Of a block that a request gives, which may be NULL. */
int writer_check_block(const Pb__Block *block, struct cairn_error *err);
int writer_check_length(uint64_t length, struct cairn_error *err);

/* Sets the result for a file that has just been made or opened. */
int writer_answer_opened(struct call *call, const struct inode *inode);

#endif
