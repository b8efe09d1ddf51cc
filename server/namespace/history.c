#include "server/namespace/history.h"

#include "base/buffer.h"
#include "server/namespace/snapshots.h"
#include "server/namespace/tables.h"

#define HOLDER_SIZE ((size_t)8)
#define NOTE_TXID 0

static struct bytes history_key(struct key *space, unsigned table, struct bytes key,
                                uint64_t holder_txid)
{
    uint64_t holder = htobe64(holder_txid);

    space->data[0] = (uint8_t)table;
    uint8_t *end = bytes_copy(bytes_copy(space->data + 1, key), bytes_of(&holder, HOLDER_SIZE));
    return bytes_of(space->data, (size_t)(end - space->data));
}

/* A row of TABLE_HISTORY, as the row that it is a copy of. */
static struct row original_of(const struct row *copy, uint64_t *holder_txid)
{
    struct reader value = reader_of(copy->value);
    struct row row = {.key = bytes_of(copy->key.data + 1, copy->key.size - 1 - HOLDER_SIZE)};

    memcpy(holder_txid, row.key.data + row.key.size, HOLDER_SIZE);
    *holder_txid = be64toh(*holder_txid);
    row.txid = take_varint(&value);
    row.value = value.rest;
    return row;
}

bool sight_get(struct sight sight, unsigned table, struct bytes key, struct row *row)
{
    bool exists = view_get(sight.view, table, key, row);

    if (sight.as_of == 0 || (exists && row->txid <= sight.as_of))
        return exists;

    struct key space;
    struct bytes from = history_key(&space, table, key, sight.as_of);
    struct scan scan;
    uint64_t holder_txid;

    row->txid = NOTE_TXID;
    scan_open(&scan, sight.view, TABLE_HISTORY, from);
    for (struct row copy; row->txid == NOTE_TXID &&
                          scan_next_within(&scan, bytes_of(from.data, 1 + key.size), &copy);)
        *row = original_of(&copy, &holder_txid);
    scan_close(&scan);
    return row->txid != NOTE_TXID && row->txid <= sight.as_of;
}

static void advance(struct key_source *source)
{
    source->has_row = scan_next_within(&source->scan, source->prefix, &source->row);
}

static void open_source(struct key_source *source, struct view view, unsigned table,
                        struct bytes from, size_t prefix_size)
{
    scan_open(&source->scan, view, table, from);
    source->prefix = bytes_of(from.data, prefix_size);
    source->is_open = true;
    advance(source);
}

static void open_sources(struct name_scan *scan, struct view view, unsigned table, uint64_t id,
                         struct bytes after_name, bool reads_present)
{
    struct key space;
    struct bytes key = entry_key(&space, id, after_name);
    size_t id_size = 1 + (size_t)key.data[0];
    /* Above every key of that name's in either table, and below those of the next name. */
    struct bytes from = history_key(&scan->start, table, key, UINT64_MAX);

    scan->now.is_open = scan->now.has_row = scan->past.is_open = scan->past.has_row = false;
    if (reads_present)
        open_source(&scan->now, view, table, bytes_after(from, 1), id_size);
    if (scan->span.from_txid != 0)
        open_source(&scan->past, view, TABLE_HISTORY, from, 1 + id_size);
}

void name_scan_open(struct name_scan *scan, struct sight sight, unsigned table, uint64_t id,
                    struct bytes after_name)
{
    scan->span = (struct span){sight.as_of, UINT64_MAX};
    scan->finds_changes = false;
    open_sources(scan, sight.view, table, id, after_name, true);
}

void name_scan_open_changes(struct name_scan *scan, struct view view, uint64_t directory_id,
                            struct bytes after_name, struct span span, bool is_crowded)
{
    scan->span = span;
    scan->finds_changes = true;
    open_sources(scan, view, TABLE_ENTRIES, directory_id, after_name, is_crowded);
}

/* Is the scan looking for a row that was written at `txid`, and lasted as long as it needs? */
static bool wants_written(const struct name_scan *scan, uint64_t txid)
{
    if (scan->finds_changes)
        return txid > scan->span.from_txid && txid <= scan->span.to_txid;
    return scan->span.from_txid == 0 || (txid != NOTE_TXID && txid <= scan->span.from_txid);
}

/* Moves the past beyond `row->key`. Returns true if one of its copies is what the scan wants. */
static bool take_copies(struct name_scan *scan, struct row *row)
{
    struct bytes key = row->key;
    bool is_wanted = false;

    for (; scan->past.has_row; advance(&scan->past)) {
        uint64_t holder_txid;
        struct row old = original_of(&scan->past.row, &holder_txid);
        if (!bytes_equal(old.key, key))
            break;
        if (holder_txid >= scan->span.from_txid &&
            (wants_written(scan, old.txid) ||
             (scan->finds_changes && holder_txid < scan->span.to_txid))) {
            *row = old;
            is_wanted = true;
        }
    }
    return is_wanted;
}

enum finding name_scan_next(struct name_scan *scan, struct row *row)
{
    bool is_wanted = false;
    uint64_t holder_txid;

    if (scan->past.has_row)
        *row = original_of(&scan->past.row, &holder_txid);
    else if (!scan->now.has_row)
        return FOUND_END;
    if (scan->now.has_row &&
        (!scan->past.has_row || bytes_compare(scan->now.row.key, row->key) <= 0)) {
        *row = scan->now.row;
        is_wanted = wants_written(scan, row->txid);
        advance(&scan->now);
    }
    is_wanted |= take_copies(scan, row);
    return is_wanted ? FOUND_ROW : FOUND_GAP;
}

void name_scan_close(struct name_scan *scan)
{
    if (scan->now.is_open)
        scan_close(&scan->now.scan);
    if (scan->past.is_open)
        scan_close(&scan->past.scan);
}

static struct bytes held_key(struct key *space, uint64_t holder_txid, struct bytes copy_key)
{
    uint8_t *end = bytes_copy(put_id(space->data, holder_txid), copy_key);

    return bytes_of(space->data, (size_t)(end - space->data));
}

/* Snapshots from `since_txid` on have a use for the copy. */
static void keep_copy(struct pen pen, struct bytes copy_key, const struct row *row,
                      uint64_t since_txid)
{
    struct buffer value = {0};
    uint8_t *start = buffer_reserve(&value, VARINT_MAX_SIZE + row->value.size);
    struct key space;

    buffer_end_at(&value, bytes_copy(put_varint(start, row->txid), row->value));
    store_put(pen.store, TABLE_HISTORY, copy_key, buffer_bytes(&value));
    buffer_end_at(&value, put_varint(start, since_txid));
    store_put(pen.store, TABLE_HELD, held_key(&space, pen.holder_txid, copy_key),
              buffer_bytes(&value));
    buffer_free(&value);
}

static bool save_old_row(struct pen pen, unsigned table, struct bytes key)
{
    struct key space;
    struct row old;

    if (pen.holder_txid == 0 || !view_get(store_tip(pen.store), table, key, &old) ||
        old.txid > pen.holder_txid)
        return false;
    struct bytes copy_key = history_key(&space, table, key, pen.holder_txid);
    if (pen.is_for_blocks && table == TABLE_ENTRIES)
        pen.holder_txid = snapshots_find_witness(store_tip(pen.store), &old, pen.holder_txid);
    if (pen.holder_txid != 0)
        keep_copy(pen, copy_key, &old, old.txid);
    return pen.holder_txid != 0;
}

void pen_note(struct pen pen, struct bytes key)
{
    struct key space;
    struct row row;

    if (pen.holder_txid == 0)
        return;
    struct bytes copy_key = history_key(&space, TABLE_ENTRIES, key, pen.holder_txid);
    if (!view_get(store_tip(pen.store), TABLE_HISTORY, copy_key, &row))
        keep_copy(pen, copy_key, &(struct row){.txid = NOTE_TXID}, pen.since_txid);
}

void pen_insert(struct pen pen, unsigned table, struct bytes key, struct bytes value)
{
    if (pen.sink != NULL)
        pen.sink->take(pen.sink, table, key, value);
    else
        store_put(pen.store, table, key, value);
}

bool pen_put(struct pen pen, unsigned table, struct bytes key, struct bytes value)
{
    if (pen.sink != NULL) {
        pen_insert(pen, table, key, value);
        return false;
    }
    bool is_copied = save_old_row(pen, table, key);
    store_put(pen.store, table, key, value);
    return is_copied;
}

bool pen_delete(struct pen pen, unsigned table, struct bytes key)
{
    bool is_copied = save_old_row(pen, table, key);

    store_delete(pen.store, table, key);
    return is_copied;
}

static uint64_t choose_heir(struct view tip, struct bytes copy_key, uint64_t heir_txid,
                            struct executor executor, size_t *budget)
{
    uint64_t holder_txid;
    struct row copy;

    if (copy_key.data[0] != TABLE_ENTRIES || !view_get(tip, TABLE_HISTORY, copy_key, &copy))
        return heir_txid;
    struct row entry = original_of(&copy, &holder_txid);
    return entry.txid == NOTE_TXID ? heir_txid
                                   : executor.bequeath(executor.context, &entry, heir_txid, budget);
}

bool history_release(struct store *store, uint64_t holder_txid, uint64_t heir_txid, size_t *budget,
                     struct bytes *cursor, struct executor executor)
{
    struct key from_space;
    struct bytes from = held_key(&from_space, holder_txid, *cursor);
    struct bytes holder = bytes_of(from.data, from.size - cursor->size);
    struct scan scan;

    scan_open(&scan, store_tip(store), TABLE_HELD, from);
    for (struct row held; *budget > 0 && scan_next_within(&scan, holder, &held);) {
        struct reader since = reader_of(held.value);
        struct key space;

        --*budget;
        *cursor = bytes_after(held.key, holder.size);
        uint64_t chosen =
            choose_heir(store_tip(store), *cursor, take_varint(&since) <= heir_txid ? heir_txid : 0,
                        executor, budget);
        if (chosen != 0)
            store_put(store, TABLE_HELD, held_key(&space, chosen, *cursor), held.value);
        else
            store_delete(store, TABLE_HISTORY, *cursor);
        store_delete(store, TABLE_HELD, held.key);
    }
    scan_close(&scan);
    return *budget > 0;
}
