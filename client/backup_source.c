#include "client/backup_source.h"

#include "base/error.h"
#include "client/follow.h"
#include "client/wire.h"

#define IMAGE_ATTEMPTS 5
#define NO_DATA UINT64_MAX

struct fetch {
    struct cairn *client;
    const char *server; /* That answered last. */
    struct arena arena;
    const Pb__ImagePart *part; /* Its answer. */
};

static int fetch_part(struct fetch *fetch, uint64_t txid, uint64_t offset, struct cairn_error *err)
{
    Pb__FetchImageRequest request = PB__FETCH_IMAGE_REQUEST__INIT;
    struct task task = {
        .operation = PB__REQUEST__OPERATION_FETCH_IMAGE,
        .route = ROUTE_READ,
        .body = &request.base,
        .receiver = {.type = &message_result,
                     .result = (void *)&fetch->part,
                     .arena = &fetch->arena,
                     .err = err,
                     .server = &fetch->server},
    };

    request.txid = txid;
    request.offset = offset;
    arena_reset(&fetch->arena);
    client_run(fetch->client, &task, 1);
    return (int)err->code;
}

static int malformed(const struct fetch *fetch, struct cairn_error *err)
{
    return error_set(err, CAIRN_IO, "%s " MALFORMED_REPLY, fetch->server);
}

int source_find_cluster_id(struct cairn *client, uuid_t cluster_id, struct cairn_error *err)
{
    struct fetch fetch = {.client = client};

    int rc = fetch_part(&fetch, 0, NO_DATA, err);
    if (rc == 0) {
        struct bytes text = arena_copy(&fetch.arena, from_pb(fetch.part->cluster_id));
        if (uuid_parse((const char *)text.data, cluster_id) != 0)
            rc = malformed(&fetch, err);
    }
    arena_free(&fetch.arena);
    return rc;
}

/* Fails with CAIRN_NOT_FOUND if reads move to a node that has other images. */
static int fetch_whole(struct fetch *fetch, void *context, source_image_fn *take,
                       struct cairn_error *err)
{
    struct cairn_node_status *status = NULL;

    TRY(fetch_part(fetch, 0, NO_DATA, err));
    struct cairn_node_checkpoint_request request = {fetch->server, fetch->part->committed_txid};
    if (cairn_node_checkpoint(fetch->client, &request, &status, err) != 0)
        return error_wrap(err, "%s wrote no image", request.address);
    uint64_t txid = status->checkpoint_txid;
    uint64_t size = status->image_bytes;
    cairn_free(status);

    for (uint64_t offset = 0; offset < size; offset += fetch->part->data.len) {
        TRY(fetch_part(fetch, txid, offset, err));
        if (fetch->server != request.address)
            return error_set(err, CAIRN_NOT_FOUND, "%s no longer serves reads", request.address);
        if (fetch->part->data.len == 0)
            return malformed(fetch, err);
        TRY(take(context, offset, from_pb(fetch->part->data), err));
    }
    return 0;
}

int source_fetch_image(struct cairn *client, void *context, source_image_fn *take,
                       struct cairn_error *err)
{
    struct fetch fetch = {.client = client};
    int rc;

    /* With no server, the cluster as a whole has had its time. */
    for (int attempt = 1; (rc = fetch_whole(&fetch, context, take, err)) != 0; attempt++)
        if (attempt == IMAGE_ATTEMPTS || fetch.server == NULL ||
            (rc != CAIRN_NOT_FOUND && rc != CAIRN_UNAVAILABLE))
            break;
    arena_free(&fetch.arena);
    if (rc == CAIRN_NOT_FOUND)
        rc = (int)(err->code = CAIRN_UNAVAILABLE);
    return rc;
}

struct log_reading {
    struct follow follow;
    Pb__ReadLogRequest request;
    struct source_log *log;
};

static enum progress deliver(struct follow *follow, ProtobufCMessage *message)
{
    struct log_reading *reading = CONTAINER_OF(follow, struct log_reading, follow);
    struct source_log *log = reading->log;
    const Pb__LogPage *page = (const Pb__LogPage *)message;

    if (log->take(log, from_pb(page->batches), follow->err) != 0)
        return FOLLOW_FAILED;
    reading->request.from_txid = log->txid;
    return page->more && !log->is_enough ? FOLLOW_GOES_ON : FOLLOW_DONE;
}

int source_read_log(struct cairn *client, const uuid_t cluster_id, struct source_log *log,
                    struct cairn_error *err)
{
    struct log_reading reading = {
        .follow = {.client = client,
                   .operation = PB__REQUEST__OPERATION_READ_LOG,
                   .request = &reading.request.base,
                   .deliver = deliver,
                   .err = err},
        .request = PB__READ_LOG_REQUEST__INIT,
        .log = log,
    };
    char id[UUID_STR_LEN];

    uuid_unparse_lower(cluster_id, id);
    reading.request.from_txid = log->txid;
    reading.request.cluster_id = string_to_pb(id);
    reading.request.follow = log->follows;
    return follow_run(&reading.follow);
}
