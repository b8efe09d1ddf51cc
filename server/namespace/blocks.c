#include "server/namespace/blocks.h"

#include <stdlib.h>

#include "server/namespace/tables.h"

/* Where HDFS starts. */
#define ID_BEFORE_FIRST ((uint64_t)1 << 30)
#define STAMP_BEFORE_FIRST ((uint64_t)1000)

/* More than the old cluster can have issued unknown to what is left of it. Two clusters may be
 * founded on the same rows, so the time counts too, at more numbers a millisecond than any issues.
 */
#define LEAP ((uint64_t)1 << 32)
#define LEAP_BITS_PER_MS 10

#define COUNTER_COUNT (sizeof(struct block_counters) / sizeof(uint64_t))

/* The index */

static bool decode(struct view view, uint64_t id, struct bytes value, struct block *block)
{
    struct reader reader = reader_of(value);

    *block = (struct block){.id = id, .stamp = take_varint(&reader)};
    block->length = take_varint(&reader);
    block->state = (enum block_state)take_varint(&reader);
    block->file_id = take_varint(&reader);
    block->replication = (uint32_t)take_varint(&reader);
    block->holds = take_varint(&reader);
    if (block_is_open(block))
        block->pipeline = take_varint(&reader);
    if (block->state == BLOCK_RECOVERING) {
        block->recovery_stamp = take_varint(&reader);
        block->source_id = take_varint(&reader);
    }
    if (reader.failed)
        view_report_damage(view, "a block's row cannot be read");
    return !reader.failed;
}

struct bytes block_encode(uint8_t space[BLOCK_VALUE_MAX_SIZE], const struct block *block)
{
    uint8_t *end = put_varint(put_varint(space, block->stamp), block->length);

    end = put_varint(put_varint(end, block->state), block->file_id);
    end = put_varint(put_varint(end, block->replication), block->holds);
    if (block_is_open(block))
        end = put_varint(end, block->pipeline);
    if (block->state == BLOCK_RECOVERING)
        end = put_varint(put_varint(end, block->recovery_stamp), block->source_id);
    return bytes_of(space, (size_t)(end - space));
}

bool block_get(struct view view, uint64_t id, struct block *block)
{
    struct key key;
    struct row row;

    return view_get(view, TABLE_BLOCKS, id_key(&key, id), &row) &&
           decode(view, id, row.value, block);
}

bool block_get_listed(struct view view, uint64_t id, struct block *block)
{
    if (block_get(view, id, block))
        return true;
    view_report_damage(view, "a file's block is missing");
    *block = (struct block){0};
    return false;
}

void block_scan_open(struct scan *scan, struct view view, uint64_t from_id)
{
    struct key key;

    scan_open(scan, view, TABLE_BLOCKS, id_key(&key, from_id));
}

bool block_scan_next(struct scan *scan, struct block *block)
{
    struct row row;

    if (!scan_next(scan, &row))
        return false;
    struct reader key = reader_of(row.key);
    return decode(scan->view, take_id(&key), row.value, block);
}

/* The cluster's own rows */

struct block_counters block_counters_get(struct view view)
{
    struct block_counters counters = {.last_id = ID_BEFORE_FIRST, .last_stamp = STAMP_BEFORE_FIRST};
    uint64_t fields[COUNTER_COUNT];
    struct row row;

    if (!view_get(view, TABLE_CLUSTER, bytes_of_string(CLUSTER_BLOCKS), &row)) {
        counters.inherited_id = counters.last_id;
        counters.inherited_stamp = counters.last_stamp;
        return counters;
    }
    struct reader reader = reader_of(row.value);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        fields[i] = take_varint(&reader);
    memcpy(&counters, fields, sizeof counters);
    return counters;
}

void block_counters_put(struct store *store, const struct block_counters *counters)
{
    uint64_t fields[COUNTER_COUNT];
    uint8_t value[COUNTER_COUNT * VARINT_MAX_SIZE];
    uint8_t *end = value;

    memcpy(fields, counters, sizeof fields);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        end = put_varint(end, fields[i]);
    store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_BLOCKS),
              bytes_of(value, (size_t)(end - value)));
}

void block_counters_leap(struct block_counters *counters, uint64_t now_ms)
{
    uint64_t by_time = now_ms << LEAP_BITS_PER_MS;

    counters->inherited_id = counters->last_id = MAX(counters->last_id + LEAP, by_time);
    counters->inherited_stamp = counters->last_stamp = MAX(counters->last_stamp + LEAP, by_time);
}

bool pool_get(struct view view, struct pool *pool)
{
    struct row row;

    *pool = (struct pool){0};
    if (!view_get(view, TABLE_CLUSTER, bytes_of_string(CLUSTER_POOL), &row))
        return false;
    struct reader reader = reader_of(row.value);
    pool->namespace_id = take_varint(&reader);
    pool->created_ms = take_varint(&reader);
    pool->cluster_id = take_sized(&reader);
    pool->id = take_sized(&reader);
    return true;
}

void pool_put(struct store *store, const struct pool *pool)
{
    uint8_t value[4 * VARINT_MAX_SIZE + 2 * POOL_NAME_MAX_SIZE];

    CHECK(pool->cluster_id.size <= POOL_NAME_MAX_SIZE && pool->id.size <= POOL_NAME_MAX_SIZE);
    uint8_t *end = put_varint(put_varint(value, pool->namespace_id), pool->created_ms);
    end = put_sized(put_sized(end, pool->cluster_id), pool->id);
    store_put(store, TABLE_CLUSTER, bytes_of_string(CLUSTER_POOL),
              bytes_of(value, (size_t)(end - value)));
}

/* The journal */

bool blocks_follow(struct blocks *blocks)
{
    bool is_new = !blocks->has_journal;

    blocks->has_journal = true;
    return is_new;
}

static void add_event(struct blocks *blocks, const struct block *block, bool is_gone)
{
    if (!blocks->has_journal)
        return;
    if (blocks->first_event > blocks->event_count / 2) {
        blocks->event_count -= blocks->first_event;
        memmove(blocks->events, blocks->events + blocks->first_event,
                blocks->event_count * sizeof *blocks->events);
        blocks->first_event = 0;
    }
    blocks->events = must_grow(blocks->events, blocks->event_count, &blocks->event_capacity,
                               sizeof *blocks->events);
    blocks->events[blocks->event_count++] =
        (struct block_event){store_txid(blocks->store), block->id, is_gone};
}

bool blocks_take_event(struct blocks *blocks, uint64_t committed_txid, struct block_event *event)
{
    if (blocks->first_event == blocks->event_count ||
        blocks->events[blocks->first_event].txid > committed_txid)
        return false;
    *event = blocks->events[blocks->first_event++];
    return true;
}

void blocks_drop_undone_events(struct blocks *blocks)
{
    while (blocks->event_count > blocks->first_event &&
           blocks->events[blocks->event_count - 1].txid > store_txid(blocks->store))
        blocks->event_count--;
}

/* Applying */

void blocks_reset(struct blocks *blocks)
{
    blocks->counters = block_counters_get(store_tip(blocks->store));
    blocks->has_new_counters = false;
    blocks_drop_undone_events(blocks);
}

void blocks_end_batch(struct blocks *blocks)
{
    if (blocks->has_new_counters)
        block_counters_put(blocks->store, &blocks->counters);
    blocks->has_new_counters = false;
}

void blocks_free(struct blocks *blocks)
{
    free(blocks->events);
}

static bool differs_beyond_holds(const struct block *a, const struct block *b)
{
    return a->stamp != b->stamp || a->length != b->length || a->state != b->state ||
           a->file_id != b->file_id || a->replication != b->replication ||
           a->recovery_stamp != b->recovery_stamp;
}

void blocks_put(struct blocks *blocks, const struct block *old, const struct block *block)
{
    uint8_t value[BLOCK_VALUE_MAX_SIZE];
    struct key key;

    store_put(blocks->store, TABLE_BLOCKS, id_key(&key, block->id), block_encode(value, block));
    if (old == NULL || differs_beyond_holds(old, block))
        add_event(blocks, block, false);
    if (old == NULL) {
        blocks->counters.blocks++;
        blocks->has_new_counters = true;
    }
}

void blocks_remove(struct blocks *blocks, const struct block *block)
{
    struct key key;

    store_delete(blocks->store, TABLE_BLOCKS, id_key(&key, block->id));
    add_event(blocks, block, true);
    blocks->counters.blocks--;
    blocks->has_new_counters = true;
}
