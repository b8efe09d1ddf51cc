#include "server/store/flush.h"

#define PAGE_SIZE 4096
#define MAX_SPAN ((uint64_t)1 << 32)
#define MAX_STALE_ROWS 200000 /* Of ended pins, dropped in one transaction. */
#define TOO_MANY_PAGES (-1)   /* Apart from LMDB's results and from errno's. */

/* One attempt at a transaction. */
struct pass {
    const struct flush *flush;
    uint64_t to_txid;
    bool may_give_up;
    MDB_txn *txn;
    struct pages committed; /* Of the table that is being written. */
    size_t pages;
    uintptr_t last_page;
};

/* LMDB does not say how many pages are dirty. Keys come in order, so each move to another page's
 * worth of memory is about one more. */
static int count_page(struct pass *pass, const void *place)
{
    uintptr_t page = (uintptr_t)place / PAGE_SIZE;

    pass->pages += page != pass->last_page;
    pass->last_page = page;
    return pass->may_give_up && pass->pages > pass->flush->max_pages ? TOO_MANY_PAGES : 0;
}

/* The row as of `txid`, which lies in this pass or before it. */
static int row_at(const struct slot *slot, uint64_t txid, MDB_cursor *cursor, unsigned table,
                  struct row *row)
{
    const struct version *version = slot_version(slot, txid);
    MDB_val key = to_mdb(slot_key(slot));
    MDB_val stored;

    if (version != NULL) {
        *row = version_row(slot_key(slot), version);
        return version->deleted ? MDB_NOTFOUND : 0;
    }
    TRY(mdb_cursor_get(cursor, &key, &stored, MDB_SET));
    TRY(tree_load_row(table, key, stored, row));
    return row->txid <= txid ? 0 : MDB_NOTFOUND;
}

/* Before a key takes its version of `txid`, saves what each older pin sees there. */
static int save_for_pins(struct pass *pass, MDB_cursor *cursor, unsigned table,
                         const struct slot *slot, uint64_t txid)
{
    const struct pins *pins = &pass->flush->pins;

    for (const struct pin *pin = pins->items; pin < pins->items + pins->count; pin++) {
        struct row row;
        if (txid <= pin->mark.position.txid)
            continue;
        int rc = row_at(slot, pin->mark.position.txid, cursor, table, &row);
        if (rc == MDB_NOTFOUND)
            continue;
        TRY(rc);

        struct saved_key space;
        MDB_val key = tree_saved_key(&space, pin->id, table, row.key);
        MDB_val stored = {.mv_size = row_stored_size(&row)};
        TRY(mdb_put(pass->txn, pass->flush->tree->saved, &key, &stored, MDB_RESERVE));
        row_store(stored.mv_data, &row);
    }
    return 0;
}

/* A page that LMDB rewrites may look whole afterwards, without the rows that damage had hidden. */
static int check_pages(struct pages *pages, struct bytes key)
{
    bool is_on_last_leaf =
        pages->checked[0] != NULL &&
        (pages->next_leaf_key.size == 0 || bytes_compare(key, pages->next_leaf_key) < 0);

    return is_on_last_leaf ? 0 : pages_check(pages, key);
}

static int write_slot(struct pass *pass, MDB_cursor *cursor, unsigned table,
                      const struct slot *slot)
{
    const struct version *version = slot_version(slot, pass->to_txid);
    MDB_val key = to_mdb(slot_key(slot));
    MDB_val stored;

    if (version == NULL || version->txid <= pass->flush->mark.position.txid)
        return 0;
    TRY(check_pages(&pass->committed, slot_key(slot)));
    TRY(save_for_pins(pass, cursor, table, slot, version->txid));
    if (version->deleted) {
        int rc = mdb_cursor_get(cursor, &key, &stored, MDB_SET);
        if (rc != 0)
            return rc == MDB_NOTFOUND ? 0 : rc;
        TRY(mdb_cursor_del(cursor, 0));
    } else {
        struct row row = version_row(slot_key(slot), version);
        stored.mv_size = row_stored_size(&row);
        TRY(mdb_cursor_put(cursor, &key, &stored, MDB_RESERVE));
        row_store(stored.mv_data, &row);
    }
    return count_page(pass, stored.mv_data);
}

/* The transaction's end closes its cursors. */
static int write_table(struct pass *pass, unsigned table)
{
    const struct slot *slot = overlay_seek(pass->flush->overlay, table, bytes_of(NULL, 0));
    MDB_cursor *cursor;

    if (slot == NULL)
        return 0;
    TRY(tree_open_pages(pass->flush->tree, pass->txn, table, &pass->committed));
    TRY(mdb_cursor_open(pass->txn, pass->flush->tree->tables[table], &cursor));
    for (; slot != NULL; slot = slot_next(slot))
        TRY(write_slot(pass, cursor, table, slot));
    return 0;
}

/* Stops at the first row of a live pin; what lies behind it goes once that pin has ended too. */
static int drop_stale_rows(struct pass *pass)
{
    const struct flush *flush = pass->flush;
    MDB_cursor *cursor;
    MDB_val key;
    MDB_val stored;

    TRY(mdb_cursor_open(pass->txn, flush->tree->saved, &cursor));
    for (size_t i = 0; i < MAX_STALE_ROWS; i++) {
        int rc = mdb_cursor_get(cursor, &key, &stored, MDB_FIRST);
        if (rc != 0)
            return rc == MDB_NOTFOUND ? 0 : rc;
        if (pins_find(&flush->pins, tree_saved_pin_id(key)) < flush->pins.count)
            break;
        TRY(mdb_cursor_del(cursor, 0));
    }
    return 0;
}

/* On success the transaction is left open. */
static int write_rows(struct pass *pass)
{
    TRY(mdb_txn_begin(pass->flush->tree->env, NULL, 0, &pass->txn));
    int rc = drop_stale_rows(pass);
    for (unsigned table = 0; rc == 0 && table < TABLE_COUNT; table++)
        rc = write_table(pass, table);
    if (rc != 0)
        mdb_txn_abort(pass->txn);
    return rc;
}

/* The last mark within the span, or else the first one after the tree's. */
static struct mark choose_mark(const struct flush *flush, bool *is_first)
{
    size_t count;
    const struct mark *marks = overlay_marks(flush->overlay, &count);
    uint64_t from_txid = flush->mark.position.txid;
    size_t i = count - 1;

    for (;; i--) {
        *is_first = i == 0 || marks[i - 1].position.txid <= from_txid;
        if (*is_first || marks[i].position.txid - from_txid <= flush->span)
            return marks[i];
    }
}

int flush_run(struct flush *flush, struct cairn_error *err)
{
    /* A tool that was killed while it read the file would hold back every page that is freed. */
    TRY(tree_result(flush->tree, mdb_reader_check(flush->tree->env, NULL), err));
    if (flush->span == 0)
        flush->span = MAX_SPAN;
    for (;;) {
        bool is_first;
        struct mark mark = choose_mark(flush, &is_first);
        uint64_t span = mark.position.txid - flush->mark.position.txid;
        struct pass pass = {
            .flush = flush, .to_txid = mark.position.txid, .may_give_up = !is_first};

        int rc = write_rows(&pass);
        if (rc == TOO_MANY_PAGES) {
            flush->span = span / 2;
            continue;
        }
        TRY(tree_result(flush->tree, rc, err));
        TRY(tree_commit(flush->tree, pass.txn, mark, err));
        flush->mark = mark;
        flush->span = MIN(span * (flush->max_pages * 7 / 8) / (pass.pages + 1) + 1, MAX_SPAN);
        return 0;
    }
}
