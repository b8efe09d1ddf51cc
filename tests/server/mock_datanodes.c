#include "tests/server/mock_datanodes.h"

#define HEARTBEAT_MS 60
#define VOLUME_BYTES ((uint64_t)1 << 40)
#define NEW(trial, type) new_message(trial, &hadoop__##type##__descriptor)

/* Messages */

static const char *storage_id(const struct mock_datanode *datanode, size_t volume)
{
    return trial_format(datanode->mocks->trial, "DS-%zu-%zu", datanode->index, volume);
}

static Hadoop__Storage *new_storage(struct trial *trial, const char *id)
{
    Hadoop__Storage *storage = NEW(trial, storage);

    storage->id = string_to_pb(id);
    return storage;
}

static Hadoop__DatanodeId *id_of(const struct mock_datanode *datanode)
{
    Hadoop__DatanodeId *id = NEW(datanode->mocks->trial, datanode_id);

    id->ip = string_to_pb("127.0.0.1");
    id->host = string_to_pb(datanode->host);
    id->uuid = string_to_pb(datanode->uuid);
    id->transfer_port = 1000 + (uint32_t)datanode->index;
    return id;
}

Hadoop__Registration *mock_registration(const struct mock_link *link)
{
    struct trial *trial = link->datanode->mocks->trial;
    Hadoop__Registration *registration = NEW(trial, registration);

    registration->id = id_of(link->datanode);
    registration->identity = NEW(trial, pool_identity);
    *registration->identity = *link->pool->identity;
    registration->version = string_to_pb("3.4.1");
    return registration;
}

Hadoop__HeartbeatRequest *mock_heartbeat(const struct mock_link *link)
{
    struct trial *trial = link->datanode->mocks->trial;
    Hadoop__HeartbeatRequest *request = NEW(trial, heartbeat_request);

    request->registration = mock_registration(link);
    request->has_asks_for_lease = request->asks_for_lease = link->wants_lease;
    for (size_t i = 0; i < MOCK_VOLUMES; i++) {
        if (link->datanode->has_lost[i])
            continue;
        Hadoop__StorageReport *report = *PUSH(trial, request, storages) =
            NEW(trial, storage_report);
        report->id = string_to_pb(storage_id(link->datanode, i));
        report->has_capacity_bytes = report->has_remaining_bytes = true;
        report->capacity_bytes = VOLUME_BYTES;
        report->remaining_bytes = link->datanode->free_bytes;
    }
    return request;
}

static uint8_t *put_longs(uint8_t *to, const struct reported *replicas, size_t count,
                          bool are_finalized)
{
    for (const struct reported *at = replicas; at < replicas + count; at++)
        if ((at->state == STATE_FINALIZED) == are_finalized) {
            to = put_varint(put_varint(put_varint(to, at->block_id), at->length), at->stamp);
            to = are_finalized ? to : put_varint(to, at->state);
        }
    return to;
}

Hadoop__StorageBlocks *encode_replicas(struct trial *trial, const char *storage_id,
                                       const struct reported *replicas, size_t count, bool as_longs,
                                       size_t piece_size)
{
    Hadoop__StorageBlocks *blocks = NEW(trial, storage_blocks);
    uint8_t *start = arena_alloc(&trial->arena, (4 * count + 5) * VARINT_MAX_SIZE);
    uint8_t *end = start;
    size_t finalized = 0;

    blocks->storage = new_storage(trial, storage_id);
    blocks->has_count = !as_longs;
    blocks->count = count;
    for (const struct reported *at = replicas; at < replicas + count; at++) {
        finalized += at->state == STATE_FINALIZED;
        if (!as_longs)
            end = put_varint(
                put_varint(put_varint(put_difference(end, at->block_id, 0), at->length), at->stamp),
                at->state);
    }
    if (as_longs) {
        end = put_longs(put_varint(put_varint(end, finalized), count - finalized), replicas, count,
                        true);
        end = put_varint(put_varint(put_varint(end, UINT64_MAX), UINT64_MAX), UINT64_MAX);
        end = put_longs(end, replicas, count, false);
    }
    for (size_t size; start < end; start += size) {
        size = MIN(piece_size, (size_t)(end - start));
        *(as_longs ? PUSH(trial, blocks, longs) : PUSH(trial, blocks, buffers)) =
            to_pb(bytes_of(start, size));
    }
    return blocks;
}

Hadoop__FullReportRequest *mock_full_report(const struct mock_link *link)
{
    const struct mock_datanode *datanode = link->datanode;
    struct trial *trial = datanode->mocks->trial;
    Hadoop__FullReportRequest *request = NEW(trial, full_report_request);
    struct reported replicas[MOCK_REPLICAS];

    request->registration = mock_registration(link);
    request->pool_id = link->pool->pool_id;
    for (size_t volume = 0; volume < MOCK_VOLUMES; volume++) {
        size_t count = 0;
        for (size_t i = 0; i < datanode->replica_count; i++) {
            const struct mock_replica *at = &datanode->replicas[i];
            if (at->volume == volume)
                replicas[count++] = (struct reported){at->id, at->stamp, at->length, at->state};
        }
        if (!datanode->has_lost[volume])
            *PUSH(trial, request, storages) = encode_replicas(
                trial, storage_id(datanode, volume), replicas, count, one_in(trial, 2), 64);
    }
    return request;
}

static Hadoop__BadNewsRequest *bad_report(const struct mock_link *link)
{
    const struct mock_datanode *datanode = link->datanode;
    struct trial *trial = datanode->mocks->trial;
    Hadoop__BadNewsRequest *request = NEW(trial, bad_news_request);

    for (size_t i = 0; i < datanode->replica_count; i++) {
        if (!datanode->replicas[i].is_rotten)
            continue;
        Hadoop__LocatedBlock *located = *PUSH(trial, request, blocks) = NEW(trial, located_block);
        Hadoop__DatanodeInfo *holder = *PUSH(trial, located, locations) = NEW(trial, datanode_info);

        holder->id = id_of(datanode);
        located->token = NEW(trial, token);
        located->block = NEW(trial, extended_block);
        located->block->pool_id = link->pool->pool_id;
        located->block->id = datanode->replicas[i].id;
        located->block->stamp = datanode->replicas[i].stamp;
    }
    return request;
}

/* Disks */

struct mock_replica *mock_find(struct mock_datanode *datanode, uint64_t block_id)
{
    for (size_t i = 0; i < datanode->replica_count; i++)
        if (datanode->replicas[i].id == block_id)
            return &datanode->replicas[i];
    return NULL;
}

/* Returns the news, which is sent later. */
static Hadoop__BlockNews *tell(struct mock_datanode *datanode, const struct mock_replica *replica,
                               Hadoop__BlockNews__Kind kind)
{
    struct trial *trial = datanode->mocks->trial;
    Hadoop__StorageNews *storage = NEW(trial, storage_news);
    Hadoop__BlockNews *news = *PUSH(trial, storage, blocks) = NEW(trial, block_news);

    storage->id = string_to_pb(storage_id(datanode, replica->volume));
    news->kind = kind;
    news->block = NEW(trial, block);
    news->block->id = replica->id;
    news->block->stamp = replica->stamp;
    news->block->length = replica->length;
    news->block->has_length = true;
    for (size_t i = 0; i < datanode->mocks->node_count; i++) {
        struct mock_link *link = &datanode->links[i];
        if (link->news == NULL)
            link->news = NEW(trial, block_news_request);
        *PUSH(trial, link->news, storages) = storage;
    }
    return news;
}

static Hadoop__BlockNews *put(struct mock_datanode *datanode, struct mock_replica replica)
{
    struct mock_replica *place = mock_find(datanode, replica.id);

    if (place != NULL) {
        replica.volume = place->volume;
    } else {
        assert_true(datanode->replica_count < MOCK_REPLICAS);
        place = &datanode->replicas[datanode->replica_count++];
        replica.volume = roll(datanode->mocks->trial, MOCK_VOLUMES);
        if (datanode->has_lost[replica.volume])
            replica.volume = (replica.volume + 1) % MOCK_VOLUMES;
    }
    *place = replica;
    return tell(datanode, place,
                replica.state == STATE_FINALIZED ? HADOOP__BLOCK_NEWS__KIND__RECEIVED
                                                 : HADOOP__BLOCK_NEWS__KIND__RECEIVING);
}

void mock_put(struct mock_datanode *datanode, struct mock_replica replica)
{
    (void)put(datanode, replica);
}

void mock_put_moved(struct mock_datanode *datanode, struct mock_replica replica,
                    const struct mock_datanode *origin)
{
    Hadoop__BlockNews *news = put(datanode, replica);

    news->has_moved_from = true;
    news->moved_from = string_to_pb(origin->uuid);
}

void mock_drop(struct mock_datanode *datanode, uint64_t block_id)
{
    const struct mock_replica *replica = mock_find(datanode, block_id);

    CHECK(replica != NULL);
    (void)tell(datanode, replica, HADOOP__BLOCK_NEWS__KIND__DELETED);
    mock_lose(datanode, block_id);
}

void mock_rot(struct mock_datanode *datanode, uint64_t block_id)
{
    struct mock_replica *replica = mock_find(datanode, block_id);

    CHECK(replica != NULL);
    replica->is_rotten = true;
    for (size_t i = 0; i < MOCK_NODES; i++)
        datanode->links[i].owes_bad_report = true;
}

void mock_lose(struct mock_datanode *datanode, uint64_t block_id)
{
    struct mock_replica *replica = mock_find(datanode, block_id);

    CHECK(replica != NULL);
    *replica = datanode->replicas[--datanode->replica_count];
}

void mock_lose_volume(struct mock_datanode *datanode, size_t volume)
{
    datanode->has_lost[volume] = true;
    for (size_t i = datanode->replica_count; i-- > 0;)
        if (datanode->replicas[i].volume == volume)
            mock_lose(datanode, datanode->replicas[i].id);
}

struct mock_datanode *mocks_find(struct mocks *mocks, ProtobufCBinaryData uuid)
{
    FOR_EACH_MOCK (mocks, datanode)
        if (bytes_equal(from_pb(uuid), bytes_of_string(datanode->uuid)))
            return datanode;
    fail_msg("no DataNode is %s", text_of(mocks->trial, uuid));
    return NULL;
}

void mocks_write(struct mocks *mocks, const Pb__LocatedBlock *block, uint64_t length,
                 enum replica_state state)
{
    for (size_t i = 0; i < block->n_locations; i++) {
        struct mock_datanode *datanode = mocks_find(mocks, block->locations[i]->datanode);
        if (datanode->is_up)
            mock_put(datanode, (struct mock_replica){.id = block->block->id,
                                                     .stamp = block->block->stamp,
                                                     .length = length,
                                                     .state = state});
    }
}

size_t mocks_count_replicas(struct mocks *mocks, uint64_t block_id)
{
    size_t count = 0;

    FOR_EACH_MOCK (mocks, datanode)
        count += mock_find(datanode, block_id) != NULL;
    return count;
}

/* Commands */

static void hang_up(struct hadoop_result **result)
{
    if (*result != NULL && (*result)->call != NULL)
        gateway_cancel((*result)->call);
    *result = NULL;
}

static void delete_replica(struct mock_datanode *datanode, const Hadoop__Block *block)
{
    struct mocks *mocks = datanode->mocks;
    const struct mock_replica *replica = mock_find(datanode, block->id);

    if (replica == NULL || replica->stamp != block->stamp)
        return;
    if (mocks->on_delete != NULL)
        mocks->on_delete(mocks->context, datanode, replica);
    mock_drop(datanode, block->id);
}

static void copy_replica(struct mock_datanode *datanode, const Hadoop__Block *block,
                         const Hadoop__DatanodeInfos *targets)
{
    const struct mock_replica *replica = mock_find(datanode, block->id);

    datanode->copies_asked++;
    if (datanode->mocks->on_copy != NULL)
        datanode->mocks->on_copy(datanode->mocks->context, block->id);
    if (replica == NULL || replica->stamp != block->stamp || replica->state != STATE_FINALIZED ||
        replica->is_rotten || datanode->loses_copies)
        return;
    for (size_t i = 0; i < targets->n_datanodes; i++) {
        struct mock_datanode *target = mocks_find(datanode->mocks, targets->datanodes[i]->id->uuid);
        if (target->is_up && mock_find(target, block->id) == NULL)
            mock_put(target, *replica);
    }
}

/* The replicas with the block's stamp or a later one take the shortest's length. */
static void recover(struct mock_link *link, const Hadoop__RecoveringBlock *order)
{
    struct mocks *mocks = link->datanode->mocks;
    const Hadoop__LocatedBlock *block = order->block;
    Hadoop__RecoveredRequest *done = NEW(mocks->trial, recovered_request);
    struct mock_replica result = {.id = block->block->id,
                                  .stamp = order->stamp,
                                  .length = UINT64_MAX,
                                  .recovery_stamp = order->stamp};

    for (size_t i = 0; i < block->n_locations; i++) {
        struct mock_datanode *datanode = mocks_find(mocks, block->locations[i]->id->uuid);
        struct mock_replica *replica = datanode->is_up ? mock_find(datanode, result.id) : NULL;

        if (replica != NULL && replica->recovery_stamp >= order->stamp)
            return;
        if (replica != NULL && replica->stamp >= block->block->stamp && replica->length > 0) {
            result.length = MIN(result.length, replica->length);
            *PUSH(mocks->trial, done, datanodes) = id_of(datanode);
            *PUSH(mocks->trial, done, storage_ids) =
                string_to_pb(storage_id(datanode, replica->volume));
        }
    }
    if (order->truncated != NULL) {
        result.id = order->truncated->id;
        result.length = order->truncated->length;
    }
    for (size_t i = 0; i < done->n_datanodes; i++)
        mock_put(mocks_find(mocks, done->datanodes[i]->uuid), result);
    done->block = block->block;
    done->stamp = order->stamp;
    done->closes = true;
    done->discards = done->n_datanodes == 0;
    done->length = done->discards ? 0 : result.length;
    hang_up(&link->recovered);
    link->recovered = hadoop_send(mocks->nodes[link - link->datanode->links], "",
                                  "commitBlockSynchronization", done, NULL);
}

static void obey(struct mock_link *link, const Hadoop__Command *command)
{
    struct mock_datanode *datanode = link->datanode;
    const Hadoop__BlockCommand *blocks = command->blocks;
    bool is_willing = datanode->active == link && !datanode->ignores_commands;

    if (command->type == HADOOP__COMMAND__TYPE__REGISTER)
        link->is_registered = false;
    for (size_t i = 0; blocks != NULL && i < blocks->n_blocks; i++) {
        bool deletes = blocks->action == HADOOP__BLOCK_COMMAND__ACTION__DELETE;

        ++*(deletes ? &datanode->mocks->deletions : &datanode->mocks->copies);
        if (is_willing && deletes)
            delete_replica(datanode, blocks->blocks[i]);
        else if (is_willing)
            copy_replica(datanode, blocks->blocks[i], blocks->targets[i]);
    }
    for (size_t i = 0; command->recovery != NULL && i < command->recovery->n_blocks; i++) {
        datanode->mocks->recoveries++;
        if (is_willing)
            recover(link, command->recovery->blocks[i]);
    }
}

/* Calls. These get only those that succeed. */

static void on_version(struct mock_link *link)
{
    link->pool = ((Hadoop__VersionResponse *)link->result->response)->info;
}

static void on_registered(struct mock_link *link)
{
    link->is_registered = link->wants_lease = true;
    link->lease_id = link->next_heartbeat_ms = 0;
}

static void on_heartbeat(struct mock_link *link)
{
    const Hadoop__HeartbeatResponse *response = link->result->response;
    struct mock_datanode *datanode = link->datanode;

    if (response->claim->role != HADOOP__NODE_ROLE__ROLE_IS_ACTIVE) {
        if (datanode->active == link)
            datanode->active = NULL;
    } else if (datanode->active == link || response->claim->txid > datanode->active_txid) {
        assert_true(response->claim->txid >= datanode->active_txid);
        datanode->active = link;
        datanode->active_txid = response->claim->txid;
    }
    link->lease_id = datanode->ignores_leases ? 0 : response->lease_id;
    for (size_t i = 0; i < response->n_commands; i++)
        obey(link, response->commands[i]);
}

static void on_news_taken(struct mock_link *link)
{
    link->sent_news = NULL;
}

static void on_reported(struct mock_link *link)
{
    const Hadoop__FullReportResponse *response = link->result->response;

    link->wants_lease = false;
    for (size_t i = 0; i < link->datanode->replica_count; i++)
        link->owes_bad_report |= link->datanode->replicas[i].is_rotten;
    if (response->command != NULL)
        obey(link, response->command);
}

static void on_bad_report_taken(struct mock_link *link)
{
    link->owes_bad_report = false;
}

static void call(struct mock_link *link, const char *method, const void *request,
                 void (*on_result)(struct mock_link *link))
{
    struct test_node *node = link->datanode->mocks->nodes[link - link->datanode->links];

    link->on_result = on_result;
    link->result = hadoop_send(node, "", method, request, NULL);
}

static void send_news(struct mock_link *link)
{
    if (link->sent_news == NULL) {
        link->sent_news = link->news;
        link->news = NULL;
    }
    link->sent_news->registration = mock_registration(link);
    link->sent_news->pool_id = link->pool->pool_id;
    call(link, "blockReceivedAndDeleted", link->sent_news, on_news_taken);
}

static void call_next(struct mock_link *link)
{
    const struct mocks *mocks = link->datanode->mocks;

    if (link->pool == NULL) {
        call(link, "versionRequest", NEW(mocks->trial, empty), on_version);
    } else if (!link->is_registered) {
        Hadoop__Enrolment *request = NEW(mocks->trial, enrolment);
        request->registration = mock_registration(link);
        call(link, "registerDatanode", request, on_registered);
    } else if (link->lease_id == 0 && mocks->now_ms >= link->next_heartbeat_ms) {
        link->next_heartbeat_ms = mocks->now_ms + mocks->heartbeat_ms;
        call(link, "sendHeartbeat", mock_heartbeat(link), on_heartbeat);
    } else if (link->news != NULL || link->sent_news != NULL) {
        send_news(link);
    } else if (link->lease_id != 0) {
        link->lease_id = 0;
        call(link, "blockReport", mock_full_report(link), on_reported);
    } else if (link->owes_bad_report) {
        call(link, "reportBadBlocks", bad_report(link), on_bad_report_taken);
    }
}

static void take_result(struct mock_link *link)
{
    if (link->result->response == NULL) {
        link->quiet_until_ms = link->datanode->mocks->now_ms + HEARTBEAT_MS;
        link->lease_id = 0;
    } else {
        link->on_result(link);
    }
    link->result = NULL;
}

static void disconnect(struct mock_link *link)
{
    hang_up(&link->result);
    hang_up(&link->recovered);
}

void mock_report_soon(struct mock_datanode *datanode)
{
    for (size_t i = 0; i < MOCK_NODES; i++)
        datanode->links[i].wants_lease = true;
}

void mock_stop(struct mock_datanode *datanode)
{
    datanode->is_up = false;
    for (size_t i = 0; i < MOCK_NODES; i++)
        disconnect(&datanode->links[i]);
}

void mock_start(struct mock_datanode *datanode)
{
    mock_stop(datanode);
    datanode->is_up = true;
    datanode->active = NULL;
    datanode->active_txid = 0;
    for (size_t i = 0; i < MOCK_NODES; i++)
        datanode->links[i] = (struct mock_link){.datanode = datanode};
    for (size_t i = 0; i < datanode->replica_count; i++)
        if (datanode->replicas[i].state == STATE_BEING_WRITTEN)
            datanode->replicas[i].state = STATE_AWAITING_RECOVERY;
}

/* All of them */

void mocks_configure(struct config *config)
{
    config->hadoop.heartbeat_ms = HEARTBEAT_MS;
    config->hadoop.stale_after_ms = (uint64_t)6 * HEARTBEAT_MS;
    config->hadoop.dead_after_ms = (uint64_t)15 * HEARTBEAT_MS;
    config->hadoop.startup_wait_ms = (uint64_t)5 * HEARTBEAT_MS;
}

struct mocks *mocks_open(struct trial *trial, struct test_node *const *nodes, size_t node_count,
                         size_t count)
{
    struct mocks *mocks = memset(ARENA_NEW(&trial->arena, struct mocks), 0, sizeof *mocks);

    CHECK(node_count <= MOCK_NODES && count <= MOCK_DATANODES);
    mocks->trial = trial;
    mocks->count = count;
    mocks->heartbeat_ms = HEARTBEAT_MS;
    for (; mocks->node_count < node_count; mocks->node_count++)
        mocks->nodes[mocks->node_count] = nodes[mocks->node_count];
    FOR_EACH_MOCK (mocks, datanode) {
        datanode->mocks = mocks;
        datanode->index = (size_t)(datanode - mocks->datanodes);
        datanode->uuid = trial_format(trial, "uuid-%zu", datanode->index);
        datanode->host = trial_format(trial, "dn%zu.invalid", datanode->index);
        datanode->free_bytes = VOLUME_BYTES;
        mock_start(datanode);
    }
    return mocks;
}

static bool can_call(const struct mock_datanode *datanode, size_t node)
{
    return datanode->is_up && !datanode->links[node].is_mute &&
           datanode->mocks->nodes[node]->node != NULL;
}

void mocks_step(struct mocks *mocks, uint64_t now_ms)
{
    mocks->now_ms = now_ms;
    FOR_EACH_MOCK (mocks, datanode)
        for (size_t i = 0; i < mocks->node_count; i++) {
            struct mock_link *link = &datanode->links[i];

            if (link->result != NULL && link->result->call == NULL)
                take_result(link);
            if (link->result == NULL && can_call(datanode, i) && now_ms >= link->quiet_until_ms)
                call_next(link);
        }
}

void mocks_hang_up(struct mocks *mocks, const struct test_node *node)
{
    FOR_EACH_MOCK (mocks, datanode)
        for (size_t i = 0; i < mocks->node_count; i++)
            if (mocks->nodes[i] == node)
                disconnect(&datanode->links[i]);
}

bool mocks_is_quiet(const struct mocks *mocks)
{
    for (size_t i = 0; i < mocks->count; i++)
        for (size_t j = 0; j < mocks->node_count; j++) {
            const struct mock_datanode *datanode = &mocks->datanodes[i];
            const struct mock_link *link = &datanode->links[j];

            if (!can_call(datanode, j))
                continue;
            const struct datanode *known =
                datanodes_find(mocks->nodes[j]->node->datanodes, bytes_of_string(datanode->uuid));
            if (known == NULL || known->liveness != DATANODE_LIVE || !link->is_registered ||
                link->wants_lease || link->lease_id != 0 || link->news != NULL ||
                link->sent_news != NULL || link->result != NULL)
                return false;
        }
    return true;
}
