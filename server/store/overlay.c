#include "server/store/overlay.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/check.h"

#define BYTES_PER_BUCKET 128
#define BUCKETS_PER_FILTER_WORD 8
#define MAX_BUCKETS ((size_t)1 << 18)
#define MAX_HEIGHT 10 /* Each level links a quarter of the one below. */
#define FINGER_COUNT 256

typedef _Atomic(struct slot *) slot_link;

struct slot {
    _Atomic(const struct version *) newest;
    struct slot *same_bucket;
    uint32_t hash;
    uint16_t key_size;
    uint8_t table;
    uint8_t height;
    slot_link next[]; /* `height` links, and then the key. */
};

struct overlay {
    /* Most look-ups are for keys that are not here. A Bloom filter that fits in the processor's
     * cache answers those. */
    _Atomic uint64_t *filter;
    slot_link *buckets;
    size_t filter_mask, bucket_mask;
    slot_link first[TABLE_COUNT][MAX_HEIGHT];

    /* The rest is the writer's alone. */
    struct slot *fingers[FINGER_COUNT]; /* The last slot added, by how its key starts. */
    struct arena arena;
    struct slot **written; /* A slot for each version, oldest first. */
    size_t written_count, written_capacity;
    struct mark *marks;
    size_t mark_count, mark_capacity;
    unsigned references;
};

static struct slot *follow(const slot_link *link)
{
    return atomic_load_explicit(link, memory_order_acquire);
}

static void publish(slot_link *link, struct slot *slot)
{
    atomic_store_explicit(link, slot, memory_order_release);
}

static const struct version *newest_version(const struct slot *slot)
{
    return atomic_load_explicit(&slot->newest, memory_order_acquire);
}

static void set_newest_version(struct slot *slot, const struct version *version)
{
    atomic_store_explicit(&slot->newest, version, memory_order_release);
}

struct overlay *overlay_create(size_t usual_bytes)
{
    struct overlay *overlay = must_calloc(1, sizeof *overlay);
    size_t count = BUCKETS_PER_FILTER_WORD;

    while (count < MAX_BUCKETS && count * BYTES_PER_BUCKET < usual_bytes)
        count *= 2;
    overlay->filter = must_calloc(count / BUCKETS_PER_FILTER_WORD, sizeof *overlay->filter);
    overlay->buckets = must_calloc(count, sizeof *overlay->buckets);
    overlay->filter_mask = count / BUCKETS_PER_FILTER_WORD - 1;
    overlay->bucket_mask = count - 1;
    overlay->references = 1;
    return overlay;
}

void overlay_retain(struct overlay *overlay)
{
    overlay->references++;
}

void overlay_release(struct overlay *overlay)
{
    if (--overlay->references > 0)
        return;
    arena_free(&overlay->arena);
    free((void *)overlay->written);
    free(overlay->marks);
    free((void *)overlay->buckets);
    free((void *)overlay->filter);
    free(overlay);
}

struct bytes slot_key(const struct slot *slot)
{
    return bytes_of(&slot->next[slot->height], slot->key_size);
}

const struct slot *slot_next(const struct slot *slot)
{
    return follow(&slot->next[0]);
}

const struct version *slot_version(const struct slot *slot, uint64_t txid)
{
    const struct version *version = newest_version(slot);

    while (version != NULL && version->txid > txid)
        version = version->older;
    return version;
}

static uint64_t filter_bits(uint64_t hash)
{
    return (uint64_t)1 << (hash >> 58) | (uint64_t)1 << (hash >> 52 & 63) |
           (uint64_t)1 << (hash >> 20 & 63) | (uint64_t)1 << (hash >> 26 & 63);
}

static uint64_t filter_word(const struct overlay *overlay, uint64_t hash)
{
    return atomic_load_explicit(&overlay->filter[hash & overlay->filter_mask],
                                memory_order_relaxed);
}

static struct slot *find_slot(const struct overlay *overlay, unsigned table, struct bytes key,
                              uint64_t hash_of_key)
{
    if ((filter_bits(hash_of_key) & ~filter_word(overlay, hash_of_key)) != 0)
        return NULL;

    struct slot *slot = follow(&overlay->buckets[hash_of_key & overlay->bucket_mask]);
    for (; slot != NULL; slot = slot->same_bucket)
        if (slot->hash == (uint32_t)(hash_of_key >> 32) && slot->table == table &&
            bytes_equal(slot_key(slot), key))
            break;
    return slot;
}

const struct slot *overlay_find(const struct overlay *overlay, unsigned table, struct bytes key,
                                uint64_t hash_of_key)
{
    return find_slot(overlay, table, key, hash_of_key);
}

static bool precedes(const struct slot *slot, struct bytes key)
{
    return slot != NULL && bytes_compare(slot_key(slot), key) < 0;
}

/* Returns the first slot at or after `key`, and leaves in `path` each level's link to that place.
 */
static struct slot *descend(const slot_link *links, struct bytes key,
                            const slot_link *path[MAX_HEIGHT])
{
    struct slot *after = NULL;

    for (int level = MAX_HEIGHT - 1; level >= 0; level--) {
        struct slot *next;
        while ((next = follow(&links[level])) != after && precedes(next, key))
            links = next->next;
        after = next;
        path[level] = &links[level];
    }
    return after;
}

const struct slot *overlay_seek(const struct overlay *overlay, unsigned table, struct bytes from)
{
    const slot_link *path[MAX_HEIGHT];

    return descend(overlay->first[table], from, path);
}

/* Keys that start alike, as a directory's do, mostly come in rising order. The last one of them is
 * then the place for the next, which saves the descent. */
static void link_in_order(struct overlay *overlay, struct slot *slot)
{
    struct bytes key = slot_key(slot);
    struct bytes start = bytes_of(key.data, MIN(key.size - 1, 5));
    struct slot **finger = &overlay->fingers[key_hash(slot->table, start) % FINGER_COUNT];
    const struct slot *last = *finger;
    int height = MIN(slot->height, MAX_HEIGHT);
    const slot_link *path[MAX_HEIGHT];

    if (height == 1 && last != NULL && last->table == slot->table && precedes(last, key) &&
        !precedes(slot_next(last), key))
        path[0] = &last->next[0];
    else
        descend(overlay->first[slot->table], key, path);
    for (int level = 0; level < height; level++) {
        atomic_init(&slot->next[level], follow(path[level]));
        publish((slot_link *)path[level], slot);
    }
    *finger = slot;
}

static struct slot *add_slot(struct overlay *overlay, unsigned table, struct bytes key,
                             uint64_t hash_of_key)
{
    uint32_t hash = (uint32_t)(hash_of_key >> 32);
    int height = 1 + __builtin_ctz(hash | 1U << (2 * (MAX_HEIGHT - 1))) / 2;
    slot_link *bucket = &overlay->buckets[hash_of_key & overlay->bucket_mask];
    struct slot *slot =
        arena_alloc(&overlay->arena, sizeof *slot + (size_t)height * sizeof(slot_link) + key.size);

    __builtin_prefetch(bucket, 1);
    atomic_init(&slot->newest, NULL);
    slot->hash = hash;
    slot->key_size = (uint16_t)key.size;
    slot->table = (uint8_t)table;
    slot->height = (uint8_t)height;
    bytes_copy((void *)&slot->next[height], key);
    link_in_order(overlay, slot);
    slot->same_bucket = follow(bucket);
    publish(bucket, slot);
    atomic_store_explicit(&overlay->filter[hash_of_key & overlay->filter_mask],
                          filter_word(overlay, hash_of_key) | filter_bits(hash_of_key),
                          memory_order_relaxed);
    return slot;
}

void overlay_write(struct overlay *overlay, unsigned table, uint64_t hash_of_key,
                   const struct row *row, bool deleted)
{
    struct slot *slot = find_slot(overlay, table, row->key, hash_of_key);

    if (slot == NULL)
        slot = add_slot(overlay, table, row->key, hash_of_key);
    struct version *version = arena_alloc(&overlay->arena, sizeof *version + row->value.size);
    version->older = newest_version(slot);
    version->txid = row->txid;
    version->hash = row->hash;
    version->size = (uint32_t)row->value.size;
    version->deleted = deleted;
    bytes_copy(version->value, row->value);
    set_newest_version(slot, version);

    overlay->written = must_grow(overlay->written, overlay->written_count,
                                 &overlay->written_capacity, sizeof(struct slot *));
    overlay->written[overlay->written_count++] = slot;
}

void overlay_mark(struct overlay *overlay, struct mark mark)
{
    overlay->marks =
        must_grow(overlay->marks, overlay->mark_count, &overlay->mark_capacity, sizeof mark);
    overlay->marks[overlay->mark_count++] = mark;
}

void overlay_undo(struct overlay *overlay, uint64_t txid)
{
    for (; overlay->written_count > 0; overlay->written_count--) {
        struct slot *slot = overlay->written[overlay->written_count - 1];
        const struct version *version = newest_version(slot);
        if (version->txid <= txid)
            break;
        set_newest_version(slot, version->older);
    }
    while (overlay->mark_count > 0 && overlay->marks[overlay->mark_count - 1].position.txid > txid)
        overlay->mark_count--;
}

const struct mark *overlay_marks(const struct overlay *overlay, size_t *count)
{
    *count = overlay->mark_count;
    return overlay->marks;
}

size_t overlay_bytes(const struct overlay *overlay)
{
    return overlay->arena.used + overlay->written_count * sizeof(struct slot *) +
           overlay->mark_count * sizeof(struct mark);
}
