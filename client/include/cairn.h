/* libcairn: the client library of the Cairn metadata service. Include only this header; the
 * calls are in cairn/, by subject, and cairn.proto says in full what each one does.
 *
 * Calls. An operation takes a request struct and has two forms. The blocking one returns CAIRN_OK
 * or the code that it puts in `err`, which is never NULL. The `_async` one runs its callback
 * exactly once, however the call ends. Both copy the request before they return.
 *
 * Structs gain fields at the end, and zero is always the default: use designated initialisers, and
 * a program compiles and behaves the same with a later version. A NULL string is an empty one.
 * Paths are absolute and UTF-8; times are milliseconds since 1970.
 *
 * Results. A blocking call that takes `T *` fills it, unless it is NULL. One that takes `T **`
 * gives the caller a result to release with cairn_free, or NULL if it fails. What a callback is
 * given lasts until it returns. Strings are never NULL, and may hold control characters.
 *
 * Threads. Any thread may use a client at any time, and calls that overlap travel in batches.
 * Callbacks run one at a time on the client's own thread, which the first asynchronous call starts.
 * A callback may start asynchronous calls; a blocking one fails there with CAIRN_WRONG_STATE. No
 * call makes progress while a callback runs. A client does not survive fork.
 *
 * Order. A client's writes take effect in the order in which they were started. A read sees every
 * write that had been answered when it was started.
 *
 * Failure. The client finds the active node, follows it across failovers, and sends a call again
 * until the timeout. A write takes effect at most once. Besides the refusals that cairn.proto
 * describes, a call can end with:
 *   CAIRN_UNAVAILABLE      no answer in time, and nothing changed
 *   CAIRN_NO_SPACE         the cluster's disks are full, and nothing changed
 *   CAIRN_OUTCOME_UNKNOWN  no answer to a write, which may have taken effect or may yet
 *   CAIRN_NOT_FORMATTED    no node belongs to a cluster
 *   CAIRN_LIMIT_EXCEEDED   the request is too large to send
 *   CAIRN_IO               the node's disk failed, or its result is malformed
 * On a big tree, restoring a snapshot, and an ordinary user's cairn_usage or recursive
 * cairn_delete, can take longer than the default timeout. If memory runs out, the process aborts.
 */
#ifndef CAIRN_H
#define CAIRN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cairn_error.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "cairn/acls.h"
#include "cairn/admin.h"
#include "cairn/client.h"
#include "cairn/datanodes.h"
#include "cairn/feed.h"
#include "cairn/files.h"
#include "cairn/leases.h"
#include "cairn/mirrors.h"
#include "cairn/scans.h"
#include "cairn/snapshots.h"
#include "cairn/transactions.h"
#include "cairn/undelete.h"
#include "cairn/usage.h"
#include "cairn/xattrs.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
