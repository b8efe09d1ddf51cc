#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/logger.h"
#include "base/text.h"
#include "server/datanodes/healer.h"
#include "server/datanodes/internal.h"

#define CHECK_INTERVAL_MS 500
#define UNREPORTED_BLOCKS 100 /* A start does not wait for this many, plus one in a thousand. */

/* Racks */

size_t datanodes_rack_count(const struct datanodes *datanodes)
{
    return datanodes->rack_count;
}

static void join_rack(struct datanodes *datanodes, struct datanode *datanode)
{
    struct rack rack;

    if (!racks_find(&datanodes->racks, datanode->address.ip, &rack))
        racks_find(&datanodes->racks, datanode->address.host_name, &rack);
    *bytes_copy(datanode->rack, bytes_of_string(rack.name)) = '\0';
    datanode->rack_number = rack.number;
    if (datanode->liveness == DATANODE_DEAD)
        return;
    datanodes->rack_count += datanodes->rack_sizes[rack.number]++ == 0;
    datanodes->alive_count++;
}

static void leave_rack(struct datanodes *datanodes, const struct datanode *datanode)
{
    if (datanode->liveness == DATANODE_DEAD)
        return;
    datanodes->rack_count -= --datanodes->rack_sizes[datanode->rack_number] == 0;
    datanodes->alive_count--;
}

void registry_set_racks(struct datanodes *datanodes, struct racks *racks)
{
    racks_free(&datanodes->racks);
    datanodes->racks = *racks;
    *racks = (struct racks){0};
    free(datanodes->rack_sizes);
    datanodes->rack_sizes =
        must_calloc((size_t)datanodes->racks.last_number + 1, sizeof *datanodes->rack_sizes);
    datanodes->rack_count = datanodes->alive_count = 0;
    FOR_EACH_DATANODE (datanodes, datanode)
        join_rack(datanodes, datanode);
    healer_sweep(datanodes->healer);
}

/* Volumes */

void registry_retire(struct datanodes *datanodes, uint32_t *tag)
{
    if (tags_retire(&datanodes->tags, tag))
        review_all_later(datanodes, LAP_TIDY);
}

static void drop_volume(struct datanodes *datanodes, struct datanode *datanode, size_t index)
{
    struct volume *volume = datanode->volumes[index];

    registry_retire(datanodes, &volume->tag);
    registry_retire(datanodes, &volume->expected_tag);
    datanode->volumes[index] = datanode->volumes[--datanode->volume_count];
    free(volume);
    healer_sweep(datanodes->healer);
}

int registry_volume(struct datanodes *datanodes, struct datanode *datanode,
                    const struct volume_news *news, struct volume **volume, struct cairn_error *err)
{
    *volume = datanode_find_volume(datanode, news->id);
    if (*volume != NULL)
        return 0;
    if (news->id.size == 0 || !datanode_text_fits(news->id, DATANODE_ID_SIZE))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the storage id %s is not 1 to %d bytes of printable ASCII",
                         QUOTED(news->id), DATANODE_ID_SIZE - 1);
    if (datanode->volume_count == MAX_VOLUMES)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "a DataNode may have at most %d storages",
                         MAX_VOLUMES);

    struct volume *added = must_malloc(sizeof *added);
    *added = (struct volume){.datanode = datanode,
                             .medium = news->medium,
                             .is_read_only = news->is_read_only,
                             .serial = ++datanodes->last_serial};
    bytes_copy(added->id, news->id);
    *volume = datanode->volumes[datanode->volume_count++] = added;
    registrant_of(datanode)->next_prompt_ms = 0;
    return 0;
}

/* Coming and going */

static void set_load(struct datanodes *datanodes, struct datanode *datanode,
                     struct datanode_load load)
{
    datanodes->stream_count -= datanode->load.streams;
    datanodes->stream_count += load.streams;
    datanode->load = load;
}

static void bury(struct datanodes *datanodes, struct datanode *datanode)
{
    leave_rack(datanodes, datanode);
    datanode->liveness = DATANODE_DEAD;
    while (datanode->volume_count > 0)
        drop_volume(datanodes, datanode, 0);
    datanode->capacity = (struct capacity){0};
    set_load(datanodes, datanode, (struct datanode_load){0});
    id_queue_free(&registrant_of(datanode)->deletions);
    commands_drop_missions(datanode);
    reports_return_lease(datanodes, datanode);
}

void registry_give_up_on(struct datanodes *datanodes, struct datanode *datanode)
{
    LOG_WARNING(datanodes->host->name, "the DataNode at %s:%u counts as dead", datanode->address.ip,
                datanode->address.data_port);
    bury(datanodes, datanode);
}

static void unlist(struct datanodes *datanodes, struct registrant *registrant)
{
    CHECK(datanodes->by_uuid != NULL && datanodes->by_ip != NULL);
    HASH_DELETE(by_uuid, datanodes->by_uuid, registrant);
    HASH_DELETE(by_ip, datanodes->by_ip, registrant);
}

static void forget(struct datanodes *datanodes, struct datanode *datanode)
{
    struct registrant *registrant = registrant_of(datanode);

    bury(datanodes, datanode);
    unlist(datanodes, registrant);
    datanodes->registrants[datanode->index] = NULL;
    free(registrant);
}

void registry_free(struct datanodes *datanodes)
{
    FOR_EACH_DATANODE (datanodes, datanode)
        forget(datanodes, datanode);
    free(datanodes->registrants);
    free(datanodes->rack_sizes);
    racks_free(&datanodes->racks);
}

static void forget_predecessor(struct datanodes *datanodes, const struct datanode_address *address)
{
    FOR_EACH_DATANODE (datanodes, other)
        if (other->address.data_port == address->data_port &&
            strcmp(other->address.ip, address->ip) == 0 &&
            strcmp(other->address.uuid, address->uuid) != 0) {
            LOG_INFO(datanodes->host->name, "another DataNode has taken the place of %s at %s:%u",
                     other->address.uuid, address->ip, address->data_port);
            forget(datanodes, other);
        }
}

/* A free one; else that of the DataNode which has been dead longest; else MAX_DATANODES. */
static size_t vacate_index(struct datanodes *datanodes)
{
    struct datanode *oldest = NULL;

    for (size_t i = 0; i < datanodes->index_limit; i++) {
        struct datanode *datanode = datanodes_at(datanodes, i);
        if (datanode == NULL)
            return i;
        if (datanode->liveness == DATANODE_DEAD &&
            (oldest == NULL || datanode->heard_ms < oldest->heard_ms))
            oldest = datanode;
    }
    if (datanodes->index_limit < MAX_DATANODES) {
        datanodes->registrants =
            must_grow(datanodes->registrants, datanodes->index_limit,
                      &datanodes->registrant_capacity, sizeof(struct registrant *));
        return datanodes->index_limit++;
    }
    if (oldest == NULL)
        return MAX_DATANODES;
    size_t index = oldest->index;
    forget(datanodes, oldest);
    return index;
}

static struct datanode *add_datanode(struct datanodes *datanodes)
{
    size_t index = vacate_index(datanodes);

    if (index == MAX_DATANODES)
        return NULL;
    struct registrant *registrant = must_calloc(1, sizeof *registrant);
    registrant->datanode.index = (uint32_t)index;
    datanodes->registrants[index] = registrant;
    datanodes->last_enrolled_ms = datanodes_now_ms(datanodes);
    if (datanodes->by_uuid == NULL)
        datanodes->first_enrolled_ms = datanodes->last_enrolled_ms;
    return &registrant->datanode;
}

int registry_enrol(struct datanodes *datanodes, const struct datanode_address *address,
                   const char *version, struct datanode **enrolled, struct cairn_error *err)
{
    struct datanode *datanode = datanodes_find(datanodes, bytes_of_string(address->uuid));

    forget_predecessor(datanodes, address);
    if (datanode != NULL) {
        leave_rack(datanodes, datanode);
        unlist(datanodes, registrant_of(datanode));
    } else if ((datanode = add_datanode(datanodes)) == NULL) {
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "there are %d DataNodes already",
                         MAX_DATANODES);
    }
    struct registrant *registrant = registrant_of(datanode);
    datanode->address = *address;
    snprintf(datanode->version, sizeof datanode->version, "%s", version);
    datanode->liveness = DATANODE_LIVE;
    datanode->heard_ms = datanodes_now_ms(datanodes);
    HASH_ADD(by_uuid, datanodes->by_uuid, datanode.address.uuid, strlen(address->uuid), registrant);
    HASH_ADD(by_ip, datanodes->by_ip, datanode.address.ip, strlen(address->ip), registrant);
    join_rack(datanodes, datanode);

    for (size_t i = 0; i < datanode->volume_count; i++)
        datanode->volumes[i]->has_reported = datanode->volumes[i]->is_fresh = false;
    registrant->active_contacts = datanodes->leading_epoch != 0;
    registrant->next_prompt_ms = 0;
    reports_overtake(datanode);
    reports_return_lease(datanodes, datanode);
    healer_greet(datanodes->healer, datanode);
    LOG_INFO(datanodes->host->name, "the DataNode %s at %s:%u has registered, in %s", address->uuid,
             address->ip, address->data_port, datanode->rack);
    *enrolled = datanode;
    return 0;
}

/* Heartbeats */

static void drop_failed_volumes(struct datanodes *datanodes, struct datanode *datanode,
                                const struct heartbeat *heartbeat)
{
    for (size_t i = datanode->volume_count; i-- > 0;) {
        struct bytes id = bytes_of_string(datanode->volumes[i]->id);
        size_t at = 0;

        while (at < heartbeat->volume_count && !bytes_equal(heartbeat->volumes[at].id, id))
            at++;
        if (at < heartbeat->volume_count)
            continue;
        LOG_WARNING(datanodes->host->name,
                    "the DataNode at %s:%u has lost the storage %s, with %" PRIu64 " replicas",
                    datanode->address.ip, datanode->address.data_port, datanode->volumes[i]->id,
                    datanode->volumes[i]->replica_count);
        drop_volume(datanodes, datanode, i);
    }
}

static void add_capacity(struct capacity *sum, const struct capacity *part)
{
    sum->total_bytes += part->total_bytes;
    sum->used_bytes += part->used_bytes;
    sum->pool_bytes += part->pool_bytes;
    sum->other_bytes += part->other_bytes;
    sum->free_bytes += part->free_bytes;
}

int registry_heartbeat(struct datanodes *datanodes, const struct datanodes_turn *turn,
                       struct datanode *datanode, const struct heartbeat *heartbeat,
                       struct cairn_error *err)
{
    struct capacity capacity = {0};

    CHECK(datanode->liveness != DATANODE_DEAD);
    datanodes_follow_role(datanodes, turn);
    drop_failed_volumes(datanodes, datanode, heartbeat);
    for (size_t i = 0; i < heartbeat->volume_count; i++) {
        const struct volume_news *news = &heartbeat->volumes[i];
        struct volume *volume;

        TRY(registry_volume(datanodes, datanode, news, &volume, err));
        volume->medium = news->medium;
        volume->is_read_only = news->is_read_only;
        volume->capacity = news->capacity;
        volume->promised_blocks = 0;
        add_capacity(&capacity, &news->capacity);
    }
    datanode->capacity = capacity;
    set_load(datanodes, datanode, heartbeat->load);
    if (datanode->liveness == DATANODE_STALE)
        healer_sweep(datanodes->healer);
    datanode->liveness = DATANODE_LIVE;
    datanode->heard_ms = datanodes_now_ms(datanodes);
    if (heartbeat->hears_active && registrant_of(datanode)->active_contacts < SETTLING_CONTACTS)
        registrant_of(datanode)->active_contacts++;
    return 0;
}

void registry_note_lifeline(struct datanodes *datanodes, struct datanode *datanode)
{
    registrant_of(datanode)->lifeline_ms = datanodes_now_ms(datanodes);
}

bool registry_has_reported(const struct datanodes *datanodes, bool must_be_fresh)
{
    FOR_EACH_DATANODE (datanodes, datanode) {
        if (datanode->liveness != DATANODE_LIVE)
            continue;
        if (datanode->volume_count == 0)
            return false;
        for (size_t i = 0; i < datanode->volume_count; i++)
            if (!(must_be_fresh ? datanode->volumes[i]->is_fresh
                                : datanode->volumes[i]->has_reported))
                return false;
    }
    return true;
}

/* One that has not reported by the time that it would count as dead is waited for no longer. */
static void note_if_heard(struct datanodes *datanodes, uint64_t block_count, uint64_t now_ms)
{
    const struct hadoop_config *config = datanodes->config;

    if (datanodes->are_heard || datanodes->alive_count == 0)
        return;
    datanodes->are_heard =
        (now_ms >= datanodes->last_enrolled_ms + config->startup_wait_ms &&
         datanodes->map.block_count + UNREPORTED_BLOCKS + block_count / 1000 >= block_count &&
         registry_has_reported(datanodes, false)) ||
        now_ms >= datanodes->first_enrolled_ms + config->startup_wait_ms + config->dead_after_ms;
    if (datanodes->are_heard)
        LOG_INFO(datanodes->host->name, "%zu DataNodes have reported %" PRIu64 " replicas",
                 datanodes->alive_count, datanodes->map.count);
}

void registry_step(struct datanodes *datanodes, uint64_t block_count)
{
    const struct hadoop_config *config = datanodes->config;
    uint64_t now_ms = datanodes_now_ms(datanodes);

    if (now_ms < datanodes->checked_ms + MIN(config->heartbeat_ms, CHECK_INTERVAL_MS))
        return;
    /* After a pause of this process, the silence was its own. */
    if (now_ms > datanodes->checked_ms + config->stale_after_ms)
        datanodes->excused_until_ms = now_ms + 2 * config->heartbeat_ms;
    datanodes->checked_ms = now_ms;
    FOR_EACH_DATANODE (datanodes, datanode) {
        uint64_t silent_ms = now_ms - datanode->heard_ms;

        if (datanode->liveness == DATANODE_DEAD || silent_ms < config->stale_after_ms)
            continue;
        datanode->liveness = DATANODE_STALE;
        silent_ms = MIN(silent_ms, now_ms - registrant_of(datanode)->lifeline_ms);
        if (silent_ms >= config->dead_after_ms && now_ms >= datanodes->excused_until_ms)
            registry_give_up_on(datanodes, datanode);
    }
    note_if_heard(datanodes, block_count, now_ms);
}
