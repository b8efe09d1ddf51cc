/* ClientProtocol's requests, from a URL's parameters. They are in the exchange's arena. After a
 * mistake in the query, a request is only fit to be passed to exchange_call, which ignores it. */
#ifndef SERVER_WEBHDFS_REQUESTS_H
#define SERVER_WEBHDFS_REQUESTS_H

#include "server/webhdfs/exchange.h"

const void *ask_for_path(struct exchange *exchange, struct bytes path);
const void *ask_for_blocks(struct exchange *exchange, int64_t offset, int64_t length);
const void *ask_for_page(struct exchange *exchange, struct bytes path, struct bytes start_after);

/* These have the form that operations.h wants. */
const void *ask_nothing(struct exchange *exchange);
const void *ask_path(struct exchange *exchange);
const void *ask_listing(struct exchange *exchange);
const void *ask_blocks(struct exchange *exchange);
const void *ask_mkdirs(struct exchange *exchange);
const void *ask_symlink(struct exchange *exchange);
const void *ask_rename(struct exchange *exchange);
const void *ask_delete(struct exchange *exchange);
const void *ask_concat(struct exchange *exchange);
const void *ask_truncate(struct exchange *exchange);
const void *ask_replication(struct exchange *exchange);
const void *ask_owner(struct exchange *exchange);
const void *ask_permission(struct exchange *exchange);
const void *ask_times(struct exchange *exchange);
const void *ask_quota(struct exchange *exchange);
const void *ask_quota_by_type(struct exchange *exchange);
const void *ask_storage_policy(struct exchange *exchange);
const void *ask_new_snapshot(struct exchange *exchange);
const void *ask_snapshot(struct exchange *exchange);
const void *ask_snapshot_rename(struct exchange *exchange);
const void *ask_snapshot_diff(struct exchange *exchange);

#endif
