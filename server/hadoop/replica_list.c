#include "server/hadoop/replica_list.h"

#include "proto/message.h"

/* The bits above these are reserved. */
#define LENGTH_MASK LARGEST(48)
#define STATE_MASK LARGEST(4)
#define SEPARATOR_SIZE 3

static bool is_at_end(struct replica_list *list)
{
    for (; list->piece.rest.size == 0 && list->piece_count > 0; list->piece_count--)
        list->piece.rest = from_pb(*list->pieces++);
    return list->piece.rest.size == 0;
}

static uint64_t take_across_pieces(struct replica_list *list)
{
    uint8_t joined[VARINT_MAX_SIZE] = {0};
    size_t size = 0;

    while (size < sizeof joined && (size == 0 || joined[size - 1] >= 0x80) && !is_at_end(list))
        bytes_copy(&joined[size++], take_bytes(&list->piece, 1));
    struct reader reader = reader_of(bytes_of(joined, size));
    uint64_t number = take_varint(&reader);
    list->piece.failed |= reader.failed;
    return number;
}

static inline uint64_t take_number(struct replica_list *list)
{
    return list->piece.rest.size >= VARINT_MAX_SIZE ? take_varint(&list->piece)
                                                    : take_across_pieces(list);
}

void replica_list_open(struct replica_list *list, const Hadoop__StorageBlocks *blocks)
{
    if (blocks->has_count) {
        *list = (struct replica_list){.pieces = blocks->buffers,
                                      .piece_count = blocks->n_buffers,
                                      .stated_count = blocks->count};
        return;
    }
    *list = (struct replica_list){
        .pieces = blocks->longs, .piece_count = blocks->n_longs, .has_longs = true};
    if (is_at_end(list))
        return;
    list->plain_count = take_number(list);
    list->stated_count = take_number(list);
    list->has_separator = true;
}

/* Returns false at the end. */
static bool take_replica(struct replica_list *list, struct reported *replica)
{
    bool is_plain = list->plain_count > 0;

    if (!is_plain && list->has_separator) {
        list->has_separator = false;
        for (int i = 0; i < SEPARATOR_SIZE; i++)
            if (take_number(list) != UINT64_MAX)
                list->piece.failed = true;
    }
    if (!is_plain && list->stated_count == 0)
        return false;
    --*(is_plain ? &list->plain_count : &list->stated_count);

    uint64_t id = take_number(list);
    replica->block_id = list->has_longs ? id : (id >> 1) ^ (0 - (id & 1));
    replica->length = take_number(list) & LENGTH_MASK;
    replica->stamp = take_number(list);
    uint64_t state = is_plain ? STATE_FINALIZED : take_number(list) & STATE_MASK;
    list->piece.failed |= state > STATE_TEMPORARY;
    replica->state = (enum replica_state)state;
    return true;
}

int replica_list_take(struct replica_list *list, struct reported *replicas, size_t *count,
                      struct cairn_error *err)
{
    size_t wanted = *count;

    for (*count = 0; *count < wanted && !list->piece.failed; ++*count)
        if (!take_replica(list, &replicas[*count]))
            break;
    if (list->piece.failed || (*count < wanted && !is_at_end(list)))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the list of replicas is malformed");
    return 0;
}
