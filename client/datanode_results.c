/* The results that are about DataNodes and the health of blocks. */
#include "client/conversion.h"

static struct cairn_disk_usage convert_disk_usage(const Pb__DiskUsage *from)
{
    if (from == NULL)
        return (struct cairn_disk_usage){0};
    return (struct cairn_disk_usage){from->capacity, from->used, from->remaining};
}

static struct cairn_block_troubles convert_troubles(const Pb__BlockTroubles *from)
{
    if (from == NULL)
        return (struct cairn_block_troubles){0};
    return (struct cairn_block_troubles){
        .missing = from->missing,
        .corrupt = from->corrupt,
        .under_replicated = from->under_replicated,
        .endangered = from->endangered,
        .misplaced = from->misplaced,
        .over_replicated = from->over_replicated,
    };
}

static struct cairn_datanode convert_datanode(struct conversion *conversion,
                                              const Pb__DatanodeStatus *from)
{
    conversion->valid &= (unsigned)from->service <= CAIRN_DECOMMISSIONED;
    return (struct cairn_datanode){
        .id = convert_string(conversion, from->id),
        .host = convert_string(conversion, from->host),
        .ip = convert_string(conversion, from->ip),
        .transfer_port = from->transfer_port,
        .ipc_port = from->ipc_port,
        .rack = convert_string(conversion, from->rack),
        .version = convert_string(conversion, from->version),
        .is_live = from->is_live,
        .service = (enum cairn_datanode_service)from->service,
        .heard_ms = from->heard_ms,
        .usage = convert_disk_usage(from->usage),
        .replicas = from->replicas,
        .unknown_replicas = from->unknown_replicas,
        .failed_volumes = from->failed_volumes,
        .unsafe_blocks = from->unsafe_blocks,
    };
}

static struct cairn_datanode_summary convert_summary(const Pb__DatanodeSummary *from)
{
    if (from == NULL)
        return (struct cairn_datanode_summary){0};
    return (struct cairn_datanode_summary){
        .live = from->live,
        .dead = from->dead,
        .decommissioning = from->decommissioning,
        .decommissioned = from->decommissioned,
        .failed_volumes = from->failed_volumes,
        .usage = convert_disk_usage(from->usage),
        .replicas = from->replicas,
        .unknown_replicas = from->unknown_replicas,
        .deletion_is_agreed = from->deletion_is_agreed,
        .pending_deletions = from->pending_deletions,
        .has_surveyed = from->has_surveyed,
        .troubles = convert_troubles(from->troubles),
        .transfers = from->transfers,
    };
}

static struct cairn_datanodes convert_datanodes(struct conversion *conversion,
                                                const Pb__Datanodes *from)
{
    struct cairn_datanode *all = arena_alloc(conversion->arena, from->n_datanodes * sizeof *all);

    for (size_t i = 0; i < from->n_datanodes; i++)
        all[i] = convert_datanode(conversion, from->datanodes[i]);
    conversion->valid &= from->n_datanodes > 0 || !from->more;
    return (struct cairn_datanodes){convert_summary(from->summary), all, from->n_datanodes,
                                    from->more};
}
RESULT_TYPE(datanodes, Pb__Datanodes);

static struct cairn_troubled_block convert_troubled(struct conversion *conversion,
                                                    const Pb__TroubledBlock *from)
{
    return (struct cairn_troubled_block){
        .path = convert_string(conversion, from->path),
        .inode_id = from->inode_id,
        .is_retained = from->is_retained,
        .id = from->id,
        .length = from->length,
        .replication = from->replication,
        .good_replicas = from->good_replicas,
        .leaving_replicas = from->leaving_replicas,
        .corrupt_replicas = from->corrupt_replicas,
        .is_missing = from->is_missing,
        .is_under_replicated = from->is_under_replicated,
        .is_misplaced = from->is_misplaced,
        .is_open = from->is_open,
    };
}

static struct cairn_open_file convert_open_file(struct conversion *conversion,
                                                const Pb__OpenFile *from)
{
    return (struct cairn_open_file){
        .path = convert_string(conversion, from->path),
        .inode_id = from->inode_id,
        .user = convert_string(conversion, from->user),
        .holder = convert_string(conversion, from->holder),
    };
}

bool convert_checked_blocks(const ProtobufCMessage *message, struct cairn_checked_blocks *page,
                            struct arena *arena)
{
    const Pb__CheckedBlocks *from = (const Pb__CheckedBlocks *)message;
    struct conversion conversion = {arena, true};
    struct cairn_troubled_block *troubled = arena_alloc(arena, from->n_troubled * sizeof *troubled);
    struct cairn_open_file *files = arena_alloc(arena, from->n_open_files * sizeof *files);
    const char **denied = arena_alloc(arena, from->n_denied * sizeof *denied);

    for (size_t i = 0; i < from->n_troubled; i++)
        troubled[i] = convert_troubled(&conversion, from->troubled[i]);
    for (size_t i = 0; i < from->n_open_files; i++)
        files[i] = convert_open_file(&conversion, from->open_files[i]);
    for (size_t i = 0; i < from->n_denied; i++)
        denied[i] = convert_string(&conversion, from->denied[i]);
    *page = (struct cairn_checked_blocks){
        .troubled = troubled,
        .troubled_count = from->n_troubled,
        .open_files = files,
        .open_file_count = from->n_open_files,
        .denied = denied,
        .denied_count = from->n_denied,
        .txid = from->txid,
        .totals = {from->files, from->blocks, from->bytes, from->retained_blocks,
                   from->retained_bytes, convert_troubles(from->troubles)},
    };
    return conversion.valid;
}
