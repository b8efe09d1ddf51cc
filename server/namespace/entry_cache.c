#include "server/namespace/entry_cache.h"

#include <stdlib.h>

#define CACHED_NAME_MAX_SIZE 83 /* So that a line takes 128 bytes. */

struct line {
    uint64_t directory_id;
    uint64_t id;
    uint64_t txid;
    uint64_t atime_ms;
    uint64_t xattrs_txid;
    uint32_t access_id;
    uint8_t name_size;
    uint8_t name[CACHED_NAME_MAX_SIZE];
};

struct entry_cache {
    size_t mask;
    struct line *lines;
    /* More bits of each line's hash, or 0 if it is empty. They fit in the processor's cache, and
     * the lines do not, so a file's name is turned away without a wait for memory. */
    uint8_t *tags;
    uint64_t last_change_txid; /* A view from before this may see an older version. */
    uint64_t tentative_txid;
};

struct entry_cache *entry_cache_create(size_t line_count)
{
    struct entry_cache *cache = must_calloc(1, sizeof *cache);

    cache->mask = line_count - 1;
    cache->lines = must_calloc(line_count, sizeof *cache->lines);
    cache->tags = must_calloc(line_count, sizeof *cache->tags);
    return cache;
}

void entry_cache_destroy(struct entry_cache *cache)
{
    free(cache->lines);
    free(cache->tags);
    free(cache);
}

static uint64_t hash_of(struct place place)
{
    return key_hash((unsigned)place.directory_id, place.name);
}

static uint8_t tag_of(uint64_t hash)
{
    return (uint8_t)(hash >> 56) | 1;
}

bool entry_cache_get(struct entry_cache *cache, struct view view, struct place place,
                     struct inode *inode)
{
    uint64_t hash = hash_of(place);
    struct line *line = &cache->lines[hash & cache->mask];
    uint8_t *tag = &cache->tags[hash & cache->mask];

    if (*tag == tag_of(hash) && line->directory_id == place.directory_id &&
        line->txid <= view.txid && bytes_equal(bytes_of(line->name, line->name_size), place.name)) {
        *inode = (struct inode){.id = line->id,
                                .type = INODE_DIRECTORY,
                                .access_id = line->access_id,
                                .atime_ms = line->atime_ms,
                                .xattrs_txid = line->xattrs_txid,
                                .txid = line->txid};
        return true;
    }
    if (!inode_get(present(view), place, inode))
        return false;
    if (inode->type == INODE_DIRECTORY && place.name.size <= sizeof line->name &&
        view.txid >= cache->last_change_txid && inode->txid != cache->tentative_txid) {
        *line = (struct line){.directory_id = place.directory_id,
                              .id = inode->id,
                              .txid = inode->txid,
                              .xattrs_txid = inode->xattrs_txid,
                              .atime_ms = inode->atime_ms,
                              .access_id = inode->access_id,
                              .name_size = (uint8_t)place.name.size};
        bytes_copy(line->name, place.name);
        *tag = tag_of(hash);
    }
    return true;
}

void entry_cache_drop(struct entry_cache *cache, struct place place, uint64_t txid)
{
    cache->tags[hash_of(place) & cache->mask] = 0;
    cache->last_change_txid = txid;
}

uint64_t entry_cache_last_change(const struct entry_cache *cache)
{
    return cache->last_change_txid;
}

void entry_cache_set_tentative(struct entry_cache *cache, uint64_t txid)
{
    cache->tentative_txid = txid;
}

void entry_cache_clear(struct entry_cache *cache)
{
    memset(cache->tags, 0, cache->mask + 1);
}
