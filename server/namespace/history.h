/* The rows that snapshots need, after they have been replaced.
 *
 * A snapshot is only a txid on a directory. A write below that directory is made with a pen that
 * names the newest snapshot above it, the holder. If the holder can see the old row, that row is
 * first copied to TABLE_HISTORY:
 *     table, key, holder (8 bytes, highest first) → txid that wrote it, value
 * So the first copy whose holder is not below a snapshot's txid is the only one that it might see.
 *
 * A copy with txid 0 is a note: the entry was made, or something below it changed. With the notes,
 * a directory's history names all that a diff has to look at. A directory that gains many entries
 * for its size gets no more notes for them: it is "crowded", and a diff reads it through.
 *
 * TABLE_HELD lists the copies by holder. When a snapshot is deleted each of its copies passes to
 * the snapshot before it, or goes if that one is too old to see it. That snapshot may be of another
 * directory, which costs only a row. But a copy that holds blocks is kept only for one that has
 * the file, since DataNodes' disks wait for it. */
#ifndef SERVER_NAMESPACE_HISTORY_H
#define SERVER_NAMESPACE_HISTORY_H

#include "server/namespace/key.h"
#include "server/store/store.h"

/* Reading */

/* A view, and a time to see through it. The past is whole only below that snapshot's directory:
 * elsewhere a row may be missing, but is never wrong. */
struct sight {
    struct view view;
    uint64_t as_of; /* A snapshot's txid; 0 for the present. */
};

static inline struct sight present(struct view view)
{
    return (struct sight){view, 0};
}

bool sight_get(struct sight sight, unsigned table, struct bytes key, struct row *row);

/* What a step of a scan has found. A gap is a key with nothing to show; it lets the caller count
 * the work, and stop. */
enum finding {
    FOUND_END,
    FOUND_ROW,
    FOUND_GAP,
};

struct key_source {
    struct scan scan;
    struct bytes prefix;
    struct row row;
    bool is_open, has_row;
};

/* From one snapshot to another. */
struct span {
    uint64_t from_txid;
    uint64_t to_txid; /* UINT64_MAX for the present. */
};

/* The names under one id, in a table whose keys are entry_key's. */
struct name_scan {
    struct span span;
    bool finds_changes;
    struct key start; /* As a key of TABLE_HISTORY. */
    struct key_source now, past;
};

/* Finds the rows that `sight` sees. */
void name_scan_open(struct name_scan *scan, struct sight sight, unsigned table, uint64_t id,
                    struct bytes after_name);

/* Finds the entries that may have changed between two snapshots, or may have a change below them.
 * Only their keys are filled in. */
void name_scan_open_changes(struct name_scan *scan, struct view view, uint64_t directory_id,
                            struct bytes after_name, struct span span, bool is_crowded);

enum finding name_scan_next(struct name_scan *scan, struct row *row);
void name_scan_close(struct name_scan *scan);

/* Writing */

/* Takes rows in place of a store, for a namespace that is built offline and in bulk. */
struct row_sink {
    void (*take)(struct row_sink *sink, unsigned table, struct bytes key, struct bytes value);
};

struct pen {
    struct store *store;
    uint64_t holder_txid;  /* 0 if no snapshot can see here. */
    uint64_t since_txid;   /* When the directory was made. */
    bool is_for_blocks;    /* The entry that it replaces holds blocks. */
    struct row_sink *sink; /* If it has one it has nothing else, and writes only new rows. */
};

/* pen_insert is for a key that is absent. The other two return whether they copied the old row. */
void pen_insert(struct pen pen, unsigned table, struct bytes key, struct bytes value);
bool pen_put(struct pen pen, unsigned table, struct bytes key, struct bytes value);
bool pen_delete(struct pen pen, unsigned table, struct bytes key);

/* Leaves a note for this key of TABLE_ENTRIES. */
void pen_note(struct pen pen, struct bytes key);

/* Has the last word on a copy of an entry. It returns the snapshot that is to hold it, or 0 to have
 * it dropped, and takes what that has cost from `*budget`. `heir_txid` is the usual choice. */
struct executor {
    uint64_t (*bequeath)(void *context, const struct row *entry, uint64_t heir_txid,
                         size_t *budget);
    void *context;
};

/* Hands on, or drops, a deleted snapshot's copies, at 1 of `*budget` each. `heir_txid` is 0 if
 * there is no older snapshot. `cursor` is empty at first. Returns true when none is left. */
bool history_release(struct store *store, uint64_t holder_txid, uint64_t heir_txid, size_t *budget,
                     struct bytes *cursor, struct executor executor);

#endif
