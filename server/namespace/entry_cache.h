/* The entries of directories that paths have lately passed through. For one thread at a time.
 *
 * It holds only an entry's newest version, which serves every view from that version's txid on. */
#ifndef SERVER_NAMESPACE_ENTRY_CACHE_H
#define SERVER_NAMESPACE_ENTRY_CACHE_H

#include "server/namespace/inode.h"

struct entry_cache;

/* `line_count` is a power of two. A line takes 128 bytes. */
struct entry_cache *entry_cache_create(size_t line_count);
void entry_cache_destroy(struct entry_cache *cache);

/* inode_get, by way of the cache. */
bool entry_cache_get(struct entry_cache *cache, struct view view, struct place place,
                     struct inode *inode);

/* Call when the edit `txid` changes or removes a directory's entry. */
void entry_cache_drop(struct entry_cache *cache, struct place place, uint64_t txid);

/* The txid of the last such call. */
uint64_t entry_cache_last_change(const struct entry_cache *cache);

/* Keeps out the entries of an edit that may be taken back. 0 for none. */
void entry_cache_set_tentative(struct entry_cache *cache, uint64_t txid);

/* Call when edits are undone. */
void entry_cache_clear(struct entry_cache *cache);

#endif
