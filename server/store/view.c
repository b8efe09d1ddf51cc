#include "server/store/view.h"

/* Takes an LMDB result. MDB_NOTFOUND is the only failure that is no fault. */
static bool succeeded(struct sources *sources, int rc)
{
    if (rc != 0 && rc != MDB_NOTFOUND && sources->fault->code == CAIRN_OK)
        (void)tree_result(sources->tree, rc, sources->fault);
    return rc == 0;
}

void view_report_damage(struct view view, const char *what)
{
    struct sources *sources = view.sources;

    if (sources->fault->code == CAIRN_OK)
        (void)tree_damaged(sources->tree->path, what, sources->fault);
}

static int start_reading(struct sources *sources)
{
    if (sources->reading)
        return 0;
    TRY(sources->txn != NULL ? mdb_txn_renew(sources->txn)
                             : mdb_txn_begin(sources->tree->env, NULL, MDB_RDONLY, &sources->txn));
    sources->reading = true;
    return 0;
}

void sources_wake(struct sources *sources)
{
    (void)succeeded(sources, start_reading(sources));
}

void sources_rest(struct sources *sources)
{
    if (!sources->reading)
        return;
    mdb_txn_reset(sources->txn);
    sources->reading = false;
    memset(sources->cursor_is_live, 0, sizeof sources->cursor_is_live);
}

void sources_close(struct sources *sources)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (sources->cursors[table] != NULL)
            mdb_cursor_close(sources->cursors[table]);
    if (sources->txn != NULL)
        mdb_txn_abort(sources->txn);
    for (size_t i = 0; i < sources->overlay_count; i++)
        overlay_release(sources->overlays[i]);
    *sources = (struct sources){0};
}

/* A cursor is kept for the slice, because it finds a key on its own page without a descent. */
static int table_cursor(struct sources *sources, unsigned table, MDB_cursor **cursor)
{
    MDB_cursor **kept = &sources->cursors[table];

    if (!sources->cursor_is_live[table]) {
        TRY(start_reading(sources));
        TRY(*kept != NULL ? mdb_cursor_renew(sources->txn, *kept)
                          : mdb_cursor_open(sources->txn, sources->tree->tables[table], kept));
        sources->cursor_is_live[table] = true;
        sources->notes[table] = (struct table_notes){0};
    }
    *cursor = *kept;
    return 0;
}

/* A step from the key `from` to the row at `to`, or to the table's end if that is empty, may have
 * passed hidden rows if it left a page. */
static int check_step(struct sources *sources, unsigned table, struct bytes from, struct bytes to)
{
    struct pages *pages = &sources->notes[table].pages;
    MDB_cursor *cursor;

    if (to.size > 0 && !page_starts_with(&sources->tree->map, to))
        return 0;
    TRY(table_cursor(sources, table, &cursor));
    if (pages->map == NULL)
        TRY(tree_open_pages(sources->tree, sources->txn, table, pages));
    TRY(pages_check_step(pages, from, to));
    if (sources->reads_ahead)
        pages_read_ahead(pages);
    return 0;
}

/* Leaves `row` with an empty key where the table ends. */
static int step_to_row(MDB_cursor *cursor, unsigned table, struct bytes key, MDB_cursor_op step,
                       struct row *row)
{
    MDB_val found = to_mdb(key);
    MDB_val stored;

    int rc = mdb_cursor_get(cursor, &found, &stored, step);
    if (rc == 0)
        return tree_load_row(table, found, stored, row);
    *row = (struct row){0};
    return rc == MDB_NOTFOUND ? 0 : rc;
}

static bool is_in_gap(const struct table_notes *notes, struct bytes key)
{
    return notes->has_gap && bytes_compare(notes->gap_start, key) < 0 &&
           (notes->gap_end.size == 0 || bytes_compare(key, notes->gap_end) < 0);
}

/* Damage can hide a key, so a miss counts only between two sound rows, with nothing hidden between.
 * New keys often come in order, and then the next one falls in the same gap. */
static int get_current(struct sources *sources, unsigned table, struct bytes key, struct row *row)
{
    struct table_notes *notes = &sources->notes[table];
    MDB_cursor *cursor;
    struct row before;

    TRY(table_cursor(sources, table, &cursor));
    if (is_in_gap(notes, key))
        return MDB_NOTFOUND;
    TRY(step_to_row(cursor, table, key, MDB_SET_RANGE, row));
    if (row->key.size > 0 && bytes_equal(row->key, key))
        return 0;
    TRY(step_to_row(cursor, table, key, row->key.size > 0 ? MDB_PREV : MDB_LAST, &before));
    TRY(check_step(sources, table, before.key, row->key));
    notes->has_gap = true;
    notes->gap_start = before.key;
    notes->gap_end = row->key;
    return is_in_gap(notes, key) ? MDB_NOTFOUND : MDB_CORRUPTED;
}

static int get_saved(struct view view, unsigned table, struct bytes key, struct row *row)
{
    struct saved_key space;
    MDB_val saved_key = tree_saved_key(&space, view.pin_id, table, key);
    MDB_val stored;

    TRY(start_reading(view.sources));
    TRY(mdb_get(view.sources->txn, view.sources->tree->saved, &saved_key, &stored));
    return tree_load_row(table, to_mdb(key), stored, row);
}

bool view_get_hashed(struct view view, unsigned table, struct bytes key, uint64_t hash_of_key,
                     struct row *row)
{
    struct sources *sources = view.sources;

    for (size_t i = 0; i < sources->overlay_count; i++) {
        const struct slot *slot = overlay_find(sources->overlays[i], table, key, hash_of_key);
        const struct version *version = slot != NULL ? slot_version(slot, view.txid) : NULL;
        if (version != NULL) {
            *row = version_row(slot_key(slot), version);
            return !version->deleted;
        }
    }
    if (succeeded(sources, get_current(sources, table, key, row)) && row->txid <= view.txid)
        return true;
    return view.pin_id != 0 && succeeded(sources, get_saved(view, table, key, row));
}

bool view_get(struct view view, unsigned table, struct bytes key, struct row *row)
{
    return view_get_hashed(view, table, key, key_hash(table, key), row);
}

static bool is_in_scan(const struct scan *scan, const struct scan_cursor *source, MDB_val key)
{
    return source->key_offset == 0 ||
           (key.mv_size > SAVED_PREFIX_SIZE && tree_saved_pin_id(key) == scan->view.pin_id &&
            from_mdb(key).data[SAVED_PREFIX_SIZE - 1] == scan->table);
}

static int move_cursor(const struct scan *scan, struct scan_cursor *source, MDB_val key,
                       MDB_cursor_op step)
{
    struct bytes before = source->row.key;
    struct bytes from = step == MDB_NEXT ? before : from_mdb(key);
    MDB_val stored;

    int rc = mdb_cursor_get(source->cursor, &key, &stored, step);
    if (source == &scan->current && (rc == 0 || rc == MDB_NOTFOUND))
        TRY(check_step(scan->view.sources, scan->table, from,
                       rc == 0 ? from_mdb(key) : bytes_of(NULL, 0)));
    TRY(rc);
    if (!is_in_scan(scan, source, key))
        return MDB_NOTFOUND;
    key = to_mdb(bytes_after(from_mdb(key), source->key_offset));
    TRY(tree_load_row(scan->table, key, stored, &source->row));
    return bytes_compare(before, source->row.key) < 0 ? 0 : MDB_CORRUPTED;
}

static int open_cursor(const struct scan *scan, struct scan_cursor *source, MDB_dbi database,
                       MDB_val from)
{
    TRY(start_reading(scan->view.sources));
    TRY(mdb_cursor_open(scan->view.sources->txn, database, &source->cursor));
    return move_cursor(scan, source, from, from.mv_size > 0 ? MDB_SET_RANGE : MDB_FIRST);
}

void scan_open(struct scan *scan, struct view view, unsigned table, struct bytes from)
{
    struct sources *sources = view.sources;
    const struct tree *tree = sources->tree;

    *scan = (struct scan){.view = view, .table = table, .saved.key_offset = SAVED_PREFIX_SIZE};
    for (size_t i = 0; i < sources->overlay_count; i++)
        scan->slots[i] = overlay_seek(sources->overlays[i], table, from);
    scan->current.has_row =
        succeeded(sources, open_cursor(scan, &scan->current, tree->tables[table], to_mdb(from)));
    if (view.pin_id != 0) {
        struct saved_key space;
        MDB_val start = tree_saved_key(&space, view.pin_id, table, from);
        scan->saved.has_row =
            succeeded(sources, open_cursor(scan, &scan->saved, tree->saved, start));
    }
}

static void lower_to(struct bytes *least, struct bytes key)
{
    if (least->size == 0 || bytes_compare(key, *least) < 0)
        *least = key;
}

/* The least key that any source is at; empty if all have ended. */
static struct bytes next_key(const struct scan *scan)
{
    struct bytes least = {0};

    if (scan->current.has_row)
        lower_to(&least, scan->current.row.key);
    if (scan->saved.has_row)
        lower_to(&least, scan->saved.row.key);
    for (size_t i = 0; i < MAX_OVERLAYS; i++)
        if (scan->slots[i] != NULL)
            lower_to(&least, slot_key(scan->slots[i]));
    return least;
}

static bool is_same_key(struct bytes a, struct bytes b)
{
    return a.data == b.data || bytes_equal(a, b);
}

/* Returns true if the source was at `key`, with a row that the view can see. */
static bool take_from_cursor(struct scan *scan, struct scan_cursor *source, struct bytes key,
                             struct row *row)
{
    if (!source->has_row || !is_same_key(source->row.key, key))
        return false;
    *row = source->row;
    source->has_row =
        succeeded(scan->view.sources, move_cursor(scan, source, (MDB_val){0}, MDB_NEXT));
    return row->txid <= scan->view.txid;
}

/* Moves every source past `key`, the oldest first, so that the newest one has the last word. */
static bool take_key(struct scan *scan, struct bytes key, struct row *row)
{
    bool exists = take_from_cursor(scan, &scan->current, key, row);

    exists |= take_from_cursor(scan, &scan->saved, key, row);
    for (size_t i = MAX_OVERLAYS; i-- > 0;) {
        const struct slot *slot = scan->slots[i];
        if (slot == NULL || !is_same_key(slot_key(slot), key))
            continue;
        const struct version *version = slot_version(slot, scan->view.txid);
        if (version != NULL) {
            *row = version_row(key, version);
            exists = !version->deleted;
        }
        scan->slots[i] = slot_next(slot);
    }
    return exists;
}

bool scan_next_within(struct scan *scan, struct bytes prefix, struct row *row)
{
    for (struct bytes key; (key = next_key(scan)).size > 0 && bytes_start_with(key, prefix);) {
        if (take_key(scan, key, row))
            return true;
        scan->view.sources->skipped_keys++;
    }
    return false;
}

bool scan_next(struct scan *scan, struct row *row)
{
    return scan_next_within(scan, bytes_of(NULL, 0), row);
}

void scan_close(struct scan *scan)
{
    if (scan->current.cursor != NULL)
        mdb_cursor_close(scan->current.cursor);
    if (scan->saved.cursor != NULL)
        mdb_cursor_close(scan->saved.cursor);
}
