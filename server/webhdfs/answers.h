/* ClientProtocol's responses as HDFS's JSON. Text that is not UTF-8 is escaped. */
#ifndef SERVER_WEBHDFS_ANSWERS_H
#define SERVER_WEBHDFS_ANSWERS_H

#include "hdfs.pb-c.h"
#include "server/json/message_json.h"
#include "server/webhdfs/exchange.h"

/* As arguments for "%.*s". */
#define PB_TEXT(field) (int)(field).len, (field).len > 0 ? (const char *)(field).data : ""

json_t *format_json(const char *format, ...) PRINTF_LIKE(1, 2);
json_t *pb_json(ProtobufCBinaryData text);
json_t *mode_json(const Hadoop__Permission *permission);
json_t *status_json(const Hadoop__FileStatus *status);
json_t *storage_types_json(const Hadoop__StorageType *types, size_t count);

/* Of a StatusResponse, which may be NULL. Throws if there is none. */
const Hadoop__FileStatus *existing_status(struct exchange *exchange, const void *response);

/* These have the form that operations.h wants. */
json_t *show_boolean(struct exchange *exchange, const void *response);
json_t *show_path(struct exchange *exchange, const void *response);
json_t *show_status(struct exchange *exchange, const void *response);
json_t *show_content_summary(struct exchange *exchange, const void *response);
json_t *show_quota_usage(struct exchange *exchange, const void *response);
json_t *show_server_defaults(struct exchange *exchange, const void *response);
json_t *show_space(struct exchange *exchange, const void *response);
json_t *show_storage_policy(struct exchange *exchange, const void *response);
json_t *show_storage_policies(struct exchange *exchange, const void *response);
json_t *show_snapshottable(struct exchange *exchange, const void *response);
json_t *show_snapshots(struct exchange *exchange, const void *response);
json_t *show_snapshot_diff(struct exchange *exchange, const void *response);

/* locations.c */
json_t *show_located_blocks(struct exchange *exchange, const void *response);
json_t *show_block_locations(struct exchange *exchange, const void *response);

#endif
