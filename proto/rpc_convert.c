/* Messages, headers and statuses, to and from grpc's types. */
#include <stdlib.h>

#include "proto/rpc_private.h"

static grpc_slice slice_copy(struct bytes bytes)
{
    return grpc_slice_from_copied_buffer((const char *)bytes.data, bytes.size);
}

grpc_byte_buffer *rpc_payload_create(struct bytes message)
{
    grpc_slice slice = slice_copy(message);
    grpc_byte_buffer *payload = grpc_raw_byte_buffer_create(&slice, 1);

    grpc_slice_unref(slice);
    return payload;
}

struct bytes rpc_payload_bytes(grpc_byte_buffer *payload, struct arena *scratch)
{
    const grpc_slice_buffer *pieces = &payload->data.raw.slice_buffer;

    if (pieces->count == 1)
        return rpc_slice_bytes(&pieces->slices[0]);

    uint8_t *whole = arena_alloc(scratch, pieces->length);
    uint8_t *end = whole;
    for (size_t i = 0; i < pieces->count; i++)
        end = bytes_copy(end, rpc_slice_bytes(&pieces->slices[i]));
    return bytes_of(whole, pieces->length);
}

struct rpc_metadata rpc_metadata_copy(const struct rpc_header *headers, size_t count)
{
    struct rpc_metadata metadata = {0};

    if (count > 0)
        metadata.entries = must_calloc(count, sizeof *metadata.entries);
    for (size_t i = 0; i < count; i++) {
        grpc_metadata entry = {.key = grpc_slice_from_static_string(headers[i].name),
                               .value = slice_copy(headers[i].value)};

        if (grpc_is_binary_header(entry.key) || grpc_header_nonbin_value_is_legal(entry.value))
            metadata.entries[metadata.count++] = entry;
        else
            grpc_slice_unref(entry.value);
    }
    return metadata;
}

void rpc_metadata_free(struct rpc_metadata *metadata)
{
    for (size_t i = 0; i < metadata->count; i++)
        grpc_slice_unref(metadata->entries[i].value);
    free(metadata->entries);
}

struct rpc_sent_status rpc_sent_status_copy(const struct rpc_status *status)
{
    return (struct rpc_sent_status){status->code, slice_copy(status->message),
                                    rpc_metadata_copy(status->trailers, status->trailer_count)};
}

grpc_op rpc_sent_status_op(struct rpc_sent_status *status)
{
    return (grpc_op){
        .op = GRPC_OP_SEND_STATUS_FROM_SERVER,
        .data.send_status_from_server = {
            .trailing_metadata_count = status->trailers.count,
            .trailing_metadata = status->trailers.entries,
            .status = status->code,
            .status_details = GRPC_SLICE_IS_EMPTY(status->message) ? NULL : &status->message}};
}

void rpc_sent_status_free(struct rpc_sent_status *status)
{
    grpc_slice_unref(status->message);
    rpc_metadata_free(&status->trailers);
}

grpc_op rpc_received_headers_op(struct rpc_received_status *status)
{
    return (grpc_op){.op = GRPC_OP_RECV_INITIAL_METADATA,
                     .data.recv_initial_metadata = {&status->headers}};
}

grpc_op rpc_received_status_op(struct rpc_received_status *status)
{
    return (grpc_op){.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
                     .data.recv_status_on_client = {.trailing_metadata = &status->trailers,
                                                    .status = &status->code,
                                                    .status_details = &status->message}};
}

struct rpc_status rpc_received_status_view(const struct rpc_received_status *status,
                                           struct arena *scratch)
{
    size_t count = status->trailers.count;
    struct rpc_header *trailers = arena_alloc(scratch, count * sizeof *trailers);

    for (size_t i = 0; i < count; i++) {
        const grpc_metadata *entry = &status->trailers.metadata[i];

        trailers[i].name = (const char *)arena_copy(scratch, rpc_slice_bytes(&entry->key)).data;
        trailers[i].value = rpc_slice_bytes(&entry->value);
    }
    return (struct rpc_status){status->code, rpc_slice_bytes(&status->message), trailers, count};
}

void rpc_received_status_free(struct rpc_received_status *status)
{
    grpc_metadata_array_destroy(&status->headers);
    grpc_slice_unref(status->message);
    grpc_metadata_array_destroy(&status->trailers);
}

struct bytes rpc_status_trailer(const struct rpc_status *status, const char *name)
{
    for (size_t i = 0; i < status->trailer_count; i++)
        if (strcmp(status->trailers[i].name, name) == 0)
            return status->trailers[i].value;
    return bytes_of(NULL, 0);
}
