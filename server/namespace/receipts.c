#include "server/namespace/receipts.h"

#include "proto/message.h"
#include "server/namespace/tables.h"

/* A client's calls lie together and in order, so most new rows share a page with the one before. */
struct bytes receipt_key(struct key *space, const struct call_id *id, struct bytes user)
{
    uint8_t *end = bytes_copy(space->data, bytes_of(id->client, sizeof id->client));

    end = bytes_copy(put_u64(put_id(end, id->number), id->fingerprint), user);
    return bytes_of(space->data, (size_t)(end - space->data));
}

bool receipt_get(struct view view, struct bytes key, struct bytes *reply)
{
    struct row row;

    if (!view_get(view, TABLE_RECEIPTS, key, &row))
        return false;
    struct reader reader = reader_of(row.value);
    (void)take_varint(&reader);
    *reply = take_message_field(&reader);
    return true;
}

static bool is_old(const struct row *row, uint64_t now_ms)
{
    struct reader reader = reader_of(row->value);

    return now_ms >= take_varint(&reader) + RECEIPT_KEEP_MS;
}

bool receipts_look(struct view view, struct receipt_cursor *cursor, uint64_t now_ms)
{
    bool has_old = false;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_RECEIPTS, bytes_of(cursor->key.data, cursor->size));
    bool has_row = scan_next(&scan, &row);
    for (size_t i = 0; has_row && i < RECEIPT_SWEEP_ROWS; i++, has_row = scan_next(&scan, &row))
        has_old |= is_old(&row, now_ms);
    cursor->size = has_row ? row.key.size : 0;
    if (has_row)
        bytes_copy(cursor->key.data, row.key);
    scan_close(&scan);
    return has_old;
}

static void sweep(struct store *store, struct bytes from, uint64_t time_ms)
{
    struct scan scan;
    struct row row;

    scan_open(&scan, store_tip(store), TABLE_RECEIPTS, from);
    for (size_t i = 0; i < RECEIPT_SWEEP_ROWS && scan_next(&scan, &row); i++)
        if (is_old(&row, time_ms))
            store_delete(store, TABLE_RECEIPTS, row.key);
    scan_close(&scan);
}

void receipts_apply(struct store *store, const Edit__Change *change, uint64_t time_ms)
{
    const Edit__Receipt *receipt = change->receipt;
    struct buffer value = {0};

    if (change->kind == EDIT__KIND__SWEEP_RECEIPTS) {
        sweep(store, from_pb(receipt->key), time_ms);
        return;
    }
    uint8_t *to = buffer_reserve(&value, VARINT_MAX_SIZE + receipt->reply.len);
    buffer_end_at(&value, bytes_copy(put_varint(to, time_ms), from_pb(receipt->reply)));
    store_put(store, TABLE_RECEIPTS, from_pb(receipt->key), buffer_bytes(&value));
    buffer_free(&value);
}
