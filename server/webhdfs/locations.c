/* Where a file's blocks are, in HDFS's own form and in the one that any file system has. */
#include "blocks.pb-c.h"
#include "server/webhdfs/answers.h"

#define EMPTY_TOKEN "AAAAAA" /* Four lengths of 0, in base64. Cairn issues no other. */

static json_t *transfer_address_json(const Hadoop__DatanodeId *id)
{
    return format_json("%.*s:%u", PB_TEXT(id->ip), id->transfer_port);
}

static json_t *datanode_json(const Hadoop__DatanodeInfo *info)
{
    static const char *const states[] = {"NORMAL", "DECOMMISSION_INPROGRESS", "DECOMMISSIONED",
                                         "ENTERING_MAINTENANCE", "IN_MAINTENANCE"};

    /* clang-format off */
    return json_pack("{ss sI si si sI sI so si si so si sI sI sI sI so so sI so si si}",
        "adminState", states[info->admin_state],
        "blockPoolUsed", (json_int_t)info->pool_used_bytes,
        "cacheCapacity", 0,
        "cacheUsed", 0,
        "capacity", (json_int_t)info->capacity_bytes,
        "dfsUsed", (json_int_t)info->used_bytes,
        "hostName", pb_json(info->id->host),
        "infoPort", (int)info->id->http_port,
        "infoSecurePort", (int)info->id->https_port,
        "ipAddr", pb_json(info->id->ip),
        "ipcPort", (int)info->id->ipc_port,
        "lastBlockReportMonotonic", (json_int_t)info->reported_monotonic_ms,
        "lastBlockReportTime", (json_int_t)info->reported_ms,
        "lastUpdate", (json_int_t)info->heard_ms,
        "lastUpdateMonotonic", (json_int_t)info->heard_monotonic_ms,
        "name", transfer_address_json(info->id),
        "networkLocation", pb_json(info->rack),
        "remaining", (json_int_t)info->remaining_bytes,
        "storageID", pb_json(info->id->uuid),
        "xceiverCount", (int)info->transfers,
        "xferPort", (int)info->id->transfer_port);
    /* clang-format on */
}

static json_t *located_block_json(const Hadoop__LocatedBlock *located)
{
    json_t *locations = json_array();

    for (size_t i = 0; i < located->n_locations; i++)
        json_array_append_new(locations, datanode_json(located->locations[i]));
    /* clang-format off */
    return json_pack("{s{sI so sI sI} s{ss} s[] sb so sI so}",
        "block",
            "blockId", (json_int_t)located->block->id,
            "blockPoolId", pb_json(located->block->pool_id),
            "generationStamp", (json_int_t)located->block->stamp,
            "numBytes", (json_int_t)located->block->length,
        "blockToken",
            "urlString", EMPTY_TOKEN,
        "cachedLocations",
        "isCorrupt", located->is_corrupt,
        "locations", locations,
        "startOffset", (json_int_t)located->offset,
        "storageTypes", storage_types_json(located->storage_types, located->n_storage_types));
    /* clang-format on */
}

static json_t *block_location_json(const Hadoop__LocatedBlock *located)
{
    json_t *hosts = json_array();
    json_t *names = json_array();
    json_t *paths = json_array();

    for (size_t i = 0; i < located->n_locations; i++) {
        const Hadoop__DatanodeInfo *info = located->locations[i];
        json_t *name = transfer_address_json(info->id);

        json_array_append_new(hosts, pb_json(info->id->host));
        json_array_append_new(paths,
                              format_json("%.*s/%s", PB_TEXT(info->rack), json_string_value(name)));
        json_array_append_new(names, name);
    }
    /* clang-format off */
    return json_pack("{s[] sb so sI so sI so so}",
        "cachedHosts",
        "corrupt", located->is_corrupt,
        "hosts", hosts,
        "length", (json_int_t)located->block->length,
        "names", names,
        "offset", (json_int_t)located->offset,
        "storageTypes", storage_types_json(located->storage_types, located->n_storage_types),
        "topologyPaths", paths);
    /* clang-format on */
}

static const Hadoop__LocatedBlocks *file_of(const void *response)
{
    return ((const Hadoop__LocationsResponse *)response)->locations;
}

/* A file may have thousands of blocks, and a tree of them all would take many times its text. */
static void write_blocks(struct exchange *exchange, const Hadoop__LocatedBlocks *file,
                         json_t *(*block_json)(const Hadoop__LocatedBlock *located))
{
    for (size_t i = 0; i < file->n_blocks; i++) {
        exchange_write_text(exchange, i > 0 ? "," : "");
        exchange_write(exchange, block_json(file->blocks[i]));
    }
}

json_t *show_located_blocks(struct exchange *exchange, const void *response)
{
    const Hadoop__LocatedBlocks *file = file_of(response);

    exchange_write_text(exchange, "{\"LocatedBlocks\":{\"fileLength\":");
    exchange_write(exchange, json_integer((json_int_t)file->file_length));
    exchange_write_text(exchange, ",\"isLastBlockComplete\":");
    exchange_write(exchange, json_boolean(file->last_is_complete));
    exchange_write_text(exchange, ",\"isUnderConstruction\":");
    exchange_write(exchange, json_boolean(file->is_open));
    exchange_write_text(exchange, ",\"lastLocatedBlock\":");
    exchange_write(exchange,
                   file->last_block != NULL ? located_block_json(file->last_block) : json_null());
    exchange_write_text(exchange, ",\"locatedBlocks\":[");
    write_blocks(exchange, file, located_block_json);
    exchange_write_text(exchange, "]}}");
    return NULL;
}

json_t *show_block_locations(struct exchange *exchange, const void *response)
{
    exchange_write_text(exchange, "{\"BlockLocations\":{\"BlockLocation\":[");
    write_blocks(exchange, file_of(response), block_location_json);
    exchange_write_text(exchange, "]}}");
    return NULL;
}
