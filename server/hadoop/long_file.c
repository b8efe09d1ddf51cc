#include "server/hadoop/long_file.h"

#include "server/hadoop/exceptions.h"
#include "server/hadoop/located.h"

#define BLOCKS_FIELD 2 /* Of LocatedBlocks. */
#define MAX_REPLICAS ((size_t)40000)
#define MAX_PARTS 256 /* More than those can take. */
#define MAX_ATTEMPTS 3

struct long_file {
    const Pb__Locate *locate; /* In the request that this belongs to. */
    Pb__Locate wanted;
    unsigned attempts;
    bool is_whole;

    /* Each range starts with the last block of the one before. If that is still in its place, so
     * is all before it, and the whole is the file as of the last reply. */
    uint64_t inode_id, joint_id;
    size_t replicas;
    ProtobufCMessageUnknownField parts[MAX_PARTS];
    unsigned part_count;
};

static Pb__Locate *locate_of(Pb__Request *request)
{
    if (request->operation_case == PB__REQUEST__OPERATION_STAT)
        return request->stat->locate;
    return request->operation_case == PB__REQUEST__OPERATION_LIST ? request->list->locate : NULL;
}

/* In a listing, a long file has a page to itself. NULL if that is empty. */
static const Pb__Inode *inode_of(const Pb__Reply *reply)
{
    if (reply->result_case == PB__REPLY__RESULT_INODE)
        return reply->inode;
    return reply->listing->n_entries > 0 ? reply->listing->entries[0] : NULL;
}

static bool continues(const struct long_file *file, const Pb__Inode *inode)
{
    const Pb__Blocks *blocks = inode != NULL ? inode->blocks : NULL;

    return blocks != NULL && inode->id == file->inode_id && blocks->n_blocks > 0 &&
           blocks->blocks[0]->block->id == file->joint_id &&
           blocks->blocks[0]->offset == file->locate->offset;
}

static int start_over(struct hadoop_call *call, struct long_file *file, Pb__Locate *locate)
{
    if (++file->attempts == MAX_ATTEMPTS)
        return hadoop_throw(call, RETRIABLE_EXCEPTION,
                            "the file keeps changing while its blocks are located");
    *locate = file->wanted;
    file->replicas = file->part_count = 0;
    return HADOOP_ASK;
}

/* protobuf-c sends an unknown field as its tag and then its bytes, whatever those are. */
static int add_part(struct hadoop_call *call, struct long_file *file, const Pb__Blocks *blocks)
{
    struct hadoop_call scratch = {0};
    struct buffer packed = {0};

    for (size_t i = 0; i < blocks->n_blocks - (blocks->more != 0); i++) {
        message_pack_field(&packed, BLOCKS_FIELD,
                           &hadoop_located_block(&scratch, blocks->blocks[i])->base);
        arena_reset(&scratch.arena);
        file->replicas += MAX(blocks->blocks[i]->n_locations, 1U);
    }
    struct bytes kept = arena_copy(&call->arena, buffer_bytes(&packed));
    call->active_may_know_more |= scratch.active_may_know_more;
    arena_free(&scratch.arena);
    buffer_free(&packed);
    if (file->replicas > MAX_REPLICAS || file->part_count == MAX_PARTS)
        return hadoop_throw(call, IO_EXCEPTION,
                            "the range of the file has over %zu replicas; ask for a part of it",
                            MAX_REPLICAS);
    file->parts[file->part_count++] = message_as_unknown(kept);
    return hadoop_hold(call, call->arena.used);
}

static int ask_for_rest(struct long_file *file, Pb__Request *request, const Pb__Inode *inode)
{
    const Pb__LocatedBlock *joint = inode->blocks->blocks[inode->blocks->n_blocks - 1];
    Pb__Locate *locate = locate_of(request);

    file->inode_id = inode->id;
    file->joint_id = joint->block->id;
    if (locate->length != 0)
        locate->length -= joint->offset - locate->offset;
    locate->offset = joint->offset;
    if (request->operation_case == PB__REQUEST__OPERATION_LIST)
        request->list->limit = 1;
    return HADOOP_ASK;
}

int long_file_follow(struct hadoop_call *call, Pb__Request *request, const Pb__Reply *reply)
{
    Pb__Locate *locate = locate_of(request);
    struct long_file *file = call->long_file;

    if (locate == NULL)
        return 0;
    const Pb__Inode *inode = inode_of(reply);
    if (file != NULL && file->locate != locate)
        file = call->long_file = NULL;
    if (file != NULL && file->part_count > 0) {
        if (!continues(file, inode))
            return start_over(call, file, locate);
    } else if (inode == NULL || inode->blocks == NULL || !inode->blocks->more) {
        return 0;
    }
    if (file == NULL) {
        file = call->long_file = ARENA_NEW(&call->arena, struct long_file);
        *file = (struct long_file){.locate = locate, .wanted = *locate};
    }
    TRY(add_part(call, file, inode->blocks));
    file->is_whole = !inode->blocks->more;
    return file->is_whole ? 0 : ask_for_rest(file, request, inode);
}

bool long_file_attach(struct hadoop_call *call, Hadoop__LocatedBlocks *out)
{
    struct long_file *file = call->long_file;

    if (file == NULL || !file->is_whole)
        return false;
    out->base.unknown_fields = file->parts;
    out->base.n_unknown_fields = file->part_count;
    call->long_file = NULL;
    return true;
}
