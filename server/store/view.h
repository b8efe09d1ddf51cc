/* Views: the rows as they were at one txid. Every read goes through one.
 *
 * A view and the rows that it returns last for a slice of work: on the loop, until store_rest; on
 * another thread, until sources_rest. A read that meets damage finds nothing and sets the sources'
 * fault, so look at that before believing anything read in the slice. */
#ifndef SERVER_STORE_VIEW_H
#define SERVER_STORE_VIEW_H

#include "server/store/overlay.h"
#include "server/store/tree.h"

#define MAX_OVERLAYS 4

/* What a slice of work has learnt of one table in the tree. */
struct table_notes {
    struct pages pages; /* All zeros until the first check. */
    bool has_gap;
    struct bytes gap_start, gap_end; /* No key lies between. Empty at the table's ends. */
};

/* Where views find rows. Belongs to one thread at a time. */
struct sources {
    struct overlay *overlays[MAX_OVERLAYS]; /* Newest first. */
    size_t overlay_count;
    const struct tree *tree;
    struct cairn_error *fault;
    bool reads_ahead;    /* Its scans are long. */
    size_t skipped_keys; /* That scans have passed over: deleted, or too new for their view. */

    MDB_txn *txn;
    bool reading; /* `txn` is live, and holds pages back from reuse. */
    MDB_cursor *cursors[TABLE_COUNT];
    bool cursor_is_live[TABLE_COUNT];
    struct table_notes notes[TABLE_COUNT]; /* Where the cursor is live. */
};

struct view {
    struct sources *sources;
    uint64_t txid;
    uint64_t pin_id; /* 0 if the tree cannot be ahead of `txid`. */
};

/* Starts a slice of work, with the tree as it is now. Otherwise the first read does. */
void sources_wake(struct sources *sources);

/* Ends one. */
void sources_rest(struct sources *sources);

/* Also gives up the overlays, so it is for the loop only. */
void sources_close(struct sources *sources);

bool view_get(struct view view, unsigned table, struct bytes key, struct row *row);

/* As view_get, for a caller that has the key's hash. */
bool view_get_hashed(struct view view, unsigned table, struct bytes key, uint64_t hash_of_key,
                     struct row *row);

/* Reports a row that is sound but makes no sense, or one that should be there and is not. */
void view_report_damage(struct view view, const char *what);

struct scan_cursor {
    MDB_cursor *cursor;
    size_t key_offset; /* Where a row's key starts in this database's. */
    struct row row;
    bool has_row;
};

/* The rows of one table in key order. Rows written meanwhile may or may not appear. */
struct scan {
    struct view view;
    unsigned table;
    const struct slot *slots[MAX_OVERLAYS];
    struct scan_cursor saved, current;
};

/* Starts at the first key that is not below `from`. */
void scan_open(struct scan *scan, struct view view, unsigned table, struct bytes from);
bool scan_next(struct scan *scan, struct row *row);

/* As scan_next, but ends at the first key that does not start with `prefix`, even a deleted one. */
bool scan_next_within(struct scan *scan, struct bytes prefix, struct row *row);
void scan_close(struct scan *scan);

#endif
