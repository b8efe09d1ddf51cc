#include "server/store/store.h"

#include <stdlib.h>

#include "server/store/flush.h"

#define RESERVED_PINS 4
#define FLUSH_RETRY_MS 500
#define RECENT_MARKS ((size_t)1 << 15)

/* A sync of the log waits for all that a flush has given the disk, so flushes are small. But large
 * ones do less work for each row. So after a flush the disk is left alone for a while, in which the
 * next overlay grows: the more the flushes cost, the larger they get. */
#define SMALL_OVERLAY_DIVISOR 32
#define REST_PER_FLUSH 3

/* An overlay's index is sized for this many times what the one before it held. */
#define OVERLAY_GROWTH 4

const struct store_limits store_default_limits = {
    .overlay_bytes = 32 * MIB,
    .overlay_age_ms = 2000,
    .flush_pages = 28672,
};

struct store {
    struct host *host;
    struct store_limits limits;
    struct tree tree;
    struct sources sources; /* Holds the overlays. Writes go to the first. */

    uint64_t txid; /* These two include the batch that is being written. */
    uint64_t digest;
    struct mark applied, flushed;
    size_t marked_bytes;    /* The first overlay's size at its last mark. */
    uint64_t first_mark_ms; /* When it got its first. */
    size_t planned_bytes;   /* It is frozen at this size, if not before. */
    uint64_t rested_ms;

    struct mark recent[RECENT_MARKS]; /* A ring, with rising txids. */
    size_t recent_first, recent_end;

    struct pins pins;
    uint64_t last_pin_id;
    size_t loan_count;

    struct job job;
    struct flush flush; /* The job's, while `flushing`. */
    bool flushing;
    uint64_t retry_ms; /* 0 unless the last flush found no room. */
};

static size_t small_bytes(const struct store *store)
{
    return store->limits.overlay_bytes / SMALL_OVERLAY_DIVISOR;
}

static void add_overlay(struct store *store)
{
    struct sources *sources = &store->sources;
    size_t wanted_bytes = OVERLAY_GROWTH * MAX(store->marked_bytes, small_bytes(store));

    store->planned_bytes = MIN(wanted_bytes, store->limits.overlay_bytes);
    for (size_t i = sources->overlay_count++; i > 0; i--)
        sources->overlays[i] = sources->overlays[i - 1];
    sources->overlays[0] = overlay_create(store->planned_bytes);
    store->marked_bytes = 0;
}

static void remember(struct store *store, struct mark mark)
{
    store->applied = mark;
    store->txid = mark.position.txid;
    store->recent[store->recent_end++ % RECENT_MARKS] = mark;
    if (store->recent_end - store->recent_first > RECENT_MARKS)
        store->recent_first++;
}

int store_open(struct host *host, const char *path, const struct store_limits *limits,
               struct store **opened, struct cairn_error *err)
{
    struct store *store = must_calloc(1, sizeof *store);

    int rc = tree_open(&store->tree, path, &store->flushed, err);
    if (rc != 0) {
        store_close(store);
        return rc;
    }
    store->host = host;
    store->limits = *limits;
    store->sources = (struct sources){.tree = &store->tree, .fault = &host->fault};
    store->flush = (struct flush){
        .tree = &store->tree, .max_pages = limits->flush_pages, .mark = store->flushed};
    store->last_pin_id = tree_unused_pin_id(&store->tree);
    store->digest = store->flushed.digest;
    remember(store, store->flushed);
    add_overlay(store);
    *opened = store;
    return 0;
}

void store_close(struct store *store)
{
    CHECK(!store_is_lent(store));
    sources_close(&store->sources);
    tree_close(&store->tree);
    free(store);
}

struct view store_view(struct store *store, uint64_t txid)
{
    CHECK(txid >= store->flushed.position.txid);
    return (struct view){.sources = &store->sources, .txid = txid};
}

struct view store_tip(struct store *store)
{
    return store_view(store, UINT64_MAX);
}

void store_rest(struct store *store)
{
    sources_rest(&store->sources);
}

size_t store_skipped_keys(const struct store *store)
{
    return store->sources.skipped_keys;
}

struct mark store_applied(const struct store *store)
{
    return store->applied;
}

struct mark store_flushed(const struct store *store)
{
    return store->flushed;
}

static const struct mark *find_recent(const struct store *store, uint64_t txid)
{
    for (size_t i = store->recent_end; i > store->recent_first; i--) {
        const struct mark *mark = &store->recent[(i - 1) % RECENT_MARKS];
        if (mark->position.txid <= txid)
            return mark->position.txid == txid ? mark : NULL;
    }
    return NULL;
}

bool store_digest_at(const struct store *store, uint64_t txid, uint64_t *digest)
{
    const struct mark *mark = find_recent(store, txid);

    if (mark != NULL)
        *digest = mark->digest;
    return mark != NULL;
}

uint64_t store_next_txid(struct store *store)
{
    return ++store->txid;
}

uint64_t store_txid(const struct store *store)
{
    return store->txid;
}

/* Every row is written here. */
static void write_row(struct store *store, unsigned table, struct bytes key, struct bytes value,
                      bool deletes)
{
    CHECK(table < TABLE_COUNT && store->txid > store->applied.position.txid);
    CHECK(key.size > 0 && key.size <= KEY_MAX_SIZE && value.size <= VALUE_MAX_SIZE);
    uint64_t hash_of_key = key_hash(table, key);
    struct row row = {.key = key, .value = value, .txid = store->txid};
    struct row old;

    if (view_get_hashed(store_tip(store), table, key, hash_of_key, &old))
        store->digest -= old.hash;
    else if (deletes)
        return;
    if (!deletes)
        row.hash = row_hash(hash_of_key, value, row.txid);
    store->digest += row.hash;
    overlay_write(store->sources.overlays[0], table, hash_of_key, &row, deletes);
}

void store_put(struct store *store, unsigned table, struct bytes key, struct bytes value)
{
    write_row(store, table, key, value, false);
}

void store_delete(struct store *store, unsigned table, struct bytes key)
{
    write_row(store, table, key, bytes_of(NULL, 0), true);
}

/* The txid of an overlay's last mark; 0 if it has none. */
static uint64_t last_txid_in(const struct overlay *overlay)
{
    size_t count;
    const struct mark *marks = overlay_marks(overlay, &count);

    return count > 0 ? marks[count - 1].position.txid : 0;
}

/* While no other overlay waits for a flush. */
static bool is_due_early(const struct store *store)
{
    uint64_t now_ms = store->host->now_ms(store->host);

    return now_ms - store->first_mark_ms >= store->limits.overlay_age_ms ||
           (now_ms >= store->rested_ms && store->marked_bytes >= small_bytes(store));
}

/* Only between batches, so that each overlay ends at a mark. */
static void freeze_if_due(struct store *store)
{
    const struct sources *sources = &store->sources;

    if (store->txid != store->applied.position.txid || sources->overlay_count == MAX_OVERLAYS ||
        store->marked_bytes == 0)
        return;
    if (store->marked_bytes >= store->planned_bytes ||
        (sources->overlay_count == 1 && is_due_early(store)))
        add_overlay(store);
}

void store_mark(struct store *store, struct position position)
{
    struct overlay *overlay = store->sources.overlays[0];
    struct mark mark = {position, store->digest};

    CHECK(position.txid >= store->txid && position.txid > store->applied.position.txid);
    if (store->marked_bytes == 0)
        store->first_mark_ms = store->host->now_ms(store->host);
    overlay_mark(overlay, mark);
    store->marked_bytes = overlay_bytes(overlay);
    remember(store, mark);
    freeze_if_due(store);
}

void store_undo(struct store *store, uint64_t txid)
{
    const struct sources *sources = &store->sources;
    const struct mark *mark = find_recent(store, txid);

    CHECK(mark != NULL && txid >= store->flushed.position.txid);
    store->applied = *mark;
    store->txid = txid;
    store->digest = mark->digest;
    while (&store->recent[(store->recent_end - 1) % RECENT_MARKS] != mark)
        store->recent_end--;
    /* One that is being flushed is all committed, and the job is reading its marks. */
    for (size_t i = 0; i < sources->overlay_count - store->flushing; i++)
        overlay_undo(sources->overlays[i], txid);
    store->marked_bytes = overlay_bytes(sources->overlays[0]);
}

struct store_savepoint store_save(const struct store *store)
{
    return (struct store_savepoint){store->txid, store->digest};
}

void store_roll_back(struct store *store, struct store_savepoint savepoint)
{
    CHECK(savepoint.txid >= store->applied.position.txid);
    overlay_undo(store->sources.overlays[0], savepoint.txid);
    store->txid = savepoint.txid;
    store->digest = savepoint.digest;
    /* The memory is not given back, and must count toward freezing the overlay all the same. */
    if (store->txid == store->applied.position.txid)
        store->marked_bytes = overlay_bytes(store->sources.overlays[0]);
}

size_t store_unmarked_bytes(const struct store *store)
{
    size_t bytes = overlay_bytes(store->sources.overlays[0]);

    return bytes - MIN(bytes, store->marked_bytes);
}

bool store_is_full(const struct store *store)
{
    const struct sources *sources = &store->sources;
    size_t bytes = store->marked_bytes;

    for (size_t i = 1; i < sources->overlay_count; i++)
        bytes += overlay_bytes(sources->overlays[i]);
    return bytes >= 2 * store->limits.overlay_bytes ||
           (sources->overlay_count == MAX_OVERLAYS && store->marked_bytes >= store->planned_bytes);
}

static int run_flush(struct job *job, struct cairn_error *err)
{
    return flush_run(&CONTAINER_OF(job, struct store, job)->flush, err);
}

static void finish_flush(struct job *job)
{
    struct store *store = CONTAINER_OF(job, struct store, job);

    store->flushing = false;
    store->retry_ms = 0;
    store->rested_ms = store->host->now_ms(store->host) + job->elapsed_us * REST_PER_FLUSH / 1000;
    /* The transaction has left nothing that counts, and the next writes every page again. */
    if (job->result == CAIRN_NO_SPACE)
        store->retry_ms = store->host->now_ms(store->host) + FLUSH_RETRY_MS;
    else if (job->result != 0)
        host_raise_fault(store->host, &job->error);
    store->flushed = store->flush.mark;
}

void store_step(struct store *store, uint64_t safe_txid)
{
    struct sources *sources = &store->sources;

    if (store->flushing || host_has_fault(store->host))
        return;
    while (sources->overlay_count > 1 &&
           last_txid_in(sources->overlays[sources->overlay_count - 1]) <=
               store->flushed.position.txid) {
        sources_rest(sources); /* Its transaction may be from before the flush. */
        overlay_release(sources->overlays[--sources->overlay_count]);
    }
    freeze_if_due(store);

    const struct overlay *oldest = sources->overlays[sources->overlay_count - 1];
    if (sources->overlay_count == 1 || last_txid_in(oldest) > safe_txid ||
        last_txid_in(oldest) <= store->flushed.position.txid ||
        (store_lacks_space(store) && store->host->now_ms(store->host) < store->retry_ms))
        return;
    store->flush.overlay = oldest;
    store->flush.pins = store->pins;
    store->job = (struct job){.run = run_flush, .done = finish_flush};
    store->flushing = true;
    store->host->submit(store->host, LANE_FLUSH, &store->job);
}

bool store_is_flushing(const struct store *store)
{
    return store->flushing;
}

bool store_lacks_space(const struct store *store)
{
    return store->retry_ms != 0;
}

bool store_pin(struct store *store, uint64_t txid, struct pin *pin)
{
    const struct mark *mark = find_recent(store, txid);

    CHECK(mark != NULL && txid >= store->flushed.position.txid);
    if (store->pins.count == MAX_PINS)
        return false;
    *pin = (struct pin){.id = ++store->last_pin_id, .mark = *mark};
    store->pins.items[store->pins.count++] = *pin;
    return true;
}

bool store_has_pins_to_spare(const struct store *store)
{
    return store->pins.count + RESERVED_PINS < MAX_PINS;
}

size_t store_pin_count(const struct store *store)
{
    return store->pins.count;
}

void store_unpin(struct store *store, const struct pin *pin)
{
    struct pins *pins = &store->pins;
    size_t i = pins_find(pins, pin->id);

    CHECK(i < pins->count);
    pins->items[i] = pins->items[--pins->count];
}

struct view store_pinned_view(struct store *store, const struct pin *pin)
{
    return (struct view){&store->sources, pin->mark.position.txid, pin->id};
}

static void lend(struct store *store, struct sources *sources, struct cairn_error *fault)
{
    store->loan_count++;
    *sources = (struct sources){.tree = &store->tree, .fault = fault};
    for (size_t i = 0; i < store->sources.overlay_count; i++) {
        overlay_retain(store->sources.overlays[i]);
        sources->overlays[sources->overlay_count++] = store->sources.overlays[i];
    }
}

struct view store_lend(struct store *store, const struct pin *pin, struct sources *sources,
                       struct cairn_error *fault)
{
    lend(store, sources, fault);
    sources->reads_ahead = true;
    return (struct view){.sources = sources, .txid = pin->mark.position.txid, .pin_id = pin->id};
}

struct view store_lend_at(struct store *store, uint64_t txid, struct sources *sources,
                          struct cairn_error *fault)
{
    CHECK(txid >= store->flushed.position.txid);
    lend(store, sources, fault);
    sources_wake(sources);
    return (struct view){.sources = sources, .txid = txid};
}

void store_take_back(struct store *store, struct sources *sources)
{
    store->loan_count -= sources->tree != NULL;
    sources_close(sources);
}

bool store_is_lent(const struct store *store)
{
    return store->loan_count > 0;
}
