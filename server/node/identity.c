#include "server/node/identity.h"

#include <stdlib.h>

#include "base/text.h"
#include "server/io/twin.h"

static const struct format identity_format = {"CAIRNNOD", 1};

static void encode(struct identity *identity)
{
    const struct config *config = identity->config;

    identity->record.size = 0;
    uint8_t *to = buffer_reserve(&identity->record, TWIN_COPY_SIZE);
    to = bytes_copy(to, bytes_of(identity->directory_id, sizeof(uuid_t)));
    to = bytes_copy(to, bytes_of(identity->promise.cluster_id, sizeof(uuid_t)));
    to = put_u64(to, identity->promise.epoch);
    to = put_u64(to, identity->lease_ms);
    to = put_sized(to, bytes_of_string(config->name));
    to = put_sized(to, bytes_of_string(config->nodes[identity->self].id));
    to = put_sized(to, bytes_of_string(identity->voted_for));
    *to++ = identity->has_peers;
    buffer_end_at(&identity->record, to);
}

static int save(struct job *job, struct cairn_error *err)
{
    const struct identity *identity = CONTAINER_OF(job, struct identity, job);

    return twin_write(identity->path, &identity_format, buffer_bytes(&identity->record), err);
}

static int load(struct identity *identity, struct cairn_error *err)
{
    const struct config *config = identity->config;
    const struct node_config *node = &config->nodes[identity->self];
    struct twin twin;
    struct reader body;

    TRY(twin_read(identity->path, &identity_format, &twin, &body, err));
    bytes_copy(identity->directory_id, take_bytes(&body, sizeof(uuid_t)));
    bytes_copy(identity->promise.cluster_id, take_bytes(&body, sizeof(uuid_t)));
    identity->promise.epoch = take_u64(&body);
    identity->lease_ms = take_u64(&body);
    struct bytes cluster_name = take_sized(&body);
    struct bytes node_id = take_sized(&body);
    struct bytes voted_for = take_sized(&body);
    bytes_copy(identity->voted_for,
               bytes_of(voted_for.data, MIN(voted_for.size, NODE_ID_SIZE - 1)));
    identity->has_peers = take_varint(&body) != 0;

    if (!bytes_equal(cluster_name, bytes_of_string(config->name)))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s belongs to the cluster %s, not \"%s\"; check the configuration's name "
                         "and data_dir",
                         node->data_dir, QUOTED(cluster_name), config->name);
    if (!bytes_equal(node_id, bytes_of_string(node->id)))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s belongs to the node %s, not \"%s\"; check --node and data_dir",
                         node->data_dir, QUOTED(node_id), node->id);
    return 0;
}

static void finish_save(struct job *job)
{
    struct identity *identity = CONTAINER_OF(job, struct identity, job);

    if (job->result != 0)
        host_raise_fault(identity->host, &job->error);
    else
        identity->saving = false;
}

int identity_open(struct identity *identity, struct host *host, const struct config *config,
                  int self, const char *path, bool is_new, struct cairn_error *err)
{
    *identity = (struct identity){
        .host = host,
        .config = config,
        .self = self,
        .path = must_strdup(path),
        .job = {.run = save, .done = finish_save},
    };
    if (is_new) {
        host->new_uuid(host, identity->directory_id);
    } else {
        TRY(load(identity, err));
        if (identity->lease_ms >= config->lease_ms)
            return 0;
    }
    /* A new directory, or a longer lease, must be on disk before the node speaks. */
    identity->lease_ms = config->lease_ms;
    encode(identity);
    return save(&identity->job, err);
}

void identity_close(struct identity *identity)
{
    buffer_free(&identity->record);
    free(identity->path);
}

int identity_peek_cluster_id(const char *path, uuid_t cluster_id, struct cairn_error *err)
{
    struct twin twin;
    struct reader body;

    TRY(twin_peek(path, &identity_format, &twin, &body, err));
    (void)take_bytes(&body, sizeof(uuid_t));
    bytes_copy(cluster_id, take_bytes(&body, sizeof(uuid_t)));
    return 0;
}

void identity_set_promise(struct identity *identity, const struct promise *promise,
                          const struct roster *roster)
{
    identity->promise = *promise;
    (void)stpcpy(identity->voted_for,
                 promise->voted_for == NO_NODE ? "" : roster_id(roster, promise->voted_for));
    identity->is_changed = true;
}

/* A vote for a node that has no seat is still a vote spent. */
struct promise identity_get_promise(const struct identity *identity, const struct roster *roster)
{
    struct promise promise = identity->promise;

    promise.voted_for = roster_find(roster, bytes_of_string(identity->voted_for));
    if (promise.voted_for == NO_NODE && identity->voted_for[0] != '\0')
        promise.voted_for = roster->self;
    return promise;
}

void identity_set_has_peers(struct identity *identity, bool has_peers)
{
    identity->is_changed |= identity->has_peers != has_peers;
    identity->has_peers = has_peers;
}

void identity_refresh(struct identity *identity)
{
    identity->is_changed = true;
}

void identity_settle_lease(struct identity *identity)
{
    identity->is_changed |= identity->lease_ms != identity->config->lease_ms;
    identity->lease_ms = identity->config->lease_ms;
}

bool identity_step(struct identity *identity)
{
    if (identity->is_changed && !identity->saving) {
        encode(identity);
        identity->is_changed = false;
        identity->saving = true;
        identity->host->submit(identity->host, LANE_LOG, &identity->job);
    }
    return !identity->is_changed;
}
