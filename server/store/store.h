/* The store: ordered tables of rows, versioned by txid. It knows nothing of what rows mean.
 *
 * Writes land in the newest overlay. A full one is frozen, and a job flushes it to the tree once
 * all of it is committed and in the local log. So the tree is never ahead of what can be read, and
 * never holds what could be undone. Durability is the log's job.
 *
 * All calls are for the loop. Damage, and a failed flush, raise the host's fault. */
#ifndef SERVER_STORE_STORE_H
#define SERVER_STORE_STORE_H

#include "server/io/host.h"
#include "server/store/pin.h"
#include "server/store/view.h"

struct store;

struct store_limits {
    size_t overlay_bytes;    /* The most for one overlay. All together may hold twice that. */
    uint64_t overlay_age_ms; /* One is frozen by this age, so that a restart has little to apply. */
    size_t flush_pages;
};

extern const struct store_limits store_default_limits;

/* The file must be there: see loader.h. */
int store_open(struct host *host, const char *path, const struct store_limits *limits,
               struct store **opened, struct cairn_error *err);

/* Its job must not be running, nor any sources borrowed. */
void store_close(struct store *store);

/* Reading */

/* `txid` is a mark's that has not been passed to store_step, or the last one that has. */
struct view store_view(struct store *store, uint64_t txid);

/* Sees every write so far. */
struct view store_tip(struct store *store);

/* Ends a slice of work, and with it all views and the rows that they returned. */
void store_rest(struct store *store);

/* How many keys the loop's scans have passed over so far. Their callers do not see that work. */
size_t store_skipped_keys(const struct store *store);

/* The last mark, and the one that the tree is at. */
struct mark store_applied(const struct store *store);
struct mark store_flushed(const struct store *store);

/* Finds the digest at a recent mark. */
bool store_digest_at(const struct store *store, uint64_t txid, uint64_t *digest);

/* Writing */

/* Starts the next edit, and returns its txid. Rows written from now on carry it. */
uint64_t store_next_txid(struct store *store);
uint64_t store_txid(const struct store *store);

/* Even a key that should be absent is looked up: an active whose disk hid the row must not spoil
 * the digests of the nodes that still have it. */
void store_put(struct store *store, unsigned table, struct bytes key, struct bytes value);
void store_delete(struct store *store, unsigned table, struct bytes key);

/* Ends a batch, at a position that must not be below store_txid. */
void store_mark(struct store *store, struct position position);

/* Undoes every write above `txid`, which is as for store_view. */
void store_undo(struct store *store, uint64_t txid);

/* A point between two edits of a batch, and going back to it. */
struct store_savepoint {
    uint64_t txid, digest;
};

struct store_savepoint store_save(const struct store *store);
void store_roll_back(struct store *store, struct store_savepoint savepoint);

/* How much the writes since the last mark take up. */
size_t store_unmarked_bytes(const struct store *store);

/* While flushes are behind, start no further batch. */
bool store_is_full(const struct store *store);

/* Starts a flush if one is due. `safe_txid` is committed, and synced in the local log. */
void store_step(struct store *store, uint64_t safe_txid);

bool store_is_flushing(const struct store *store);

/* A flush that finds the disk full is no fault, and is tried again. */
bool store_lacks_space(const struct store *store);

/* Long scans */

/* Pins `txid`, which is as for store_view, and committed. Returns false if there are MAX_PINS. */
bool store_pin(struct store *store, uint64_t txid, struct pin *pin);
bool store_has_pins_to_spare(const struct store *store); /* Beyond the node's own needs. */
size_t store_pin_count(const struct store *store);
void store_unpin(struct store *store, const struct pin *pin);

struct view store_pinned_view(struct store *store, const struct pin *pin);

/* Fills `sources` for one job on another thread, and returns the pin's view of them. The job calls
 * sources_rest. Damage is reported in `fault`. */
struct view store_lend(struct store *store, const struct pin *pin, struct sources *sources,
                       struct cairn_error *fault);

/* The same for one slice of work, with no pin: `txid` is as for store_pin. The job must not call
 * sources_rest, since flushes may take the tree beyond `txid` meanwhile. */
struct view store_lend_at(struct store *store, uint64_t txid, struct sources *sources,
                          struct cairn_error *fault);

/* Ends a loan, and leaves `sources` all zeros. It may be called again. */
void store_take_back(struct store *store, struct sources *sources);
bool store_is_lent(const struct store *store);

#endif
