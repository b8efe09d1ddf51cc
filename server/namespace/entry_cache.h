/* The entries of directories that paths have lately passed through. For the loop only.
 *
 * It holds only an entry's newest version, which serves every view from that version's txid on. */
#ifndef SERVER_NAMESPACE_ENTRY_CACHE_H
#define SERVER_NAMESPACE_ENTRY_CACHE_H

#include "server/namespace/inode.h"

struct entry_cache;

struct entry_cache *entry_cache_create(void);
void entry_cache_destroy(struct entry_cache *cache);

/* inode_get, by way of the cache. */
bool entry_cache_get(struct entry_cache *cache, struct view view, struct place place,
                     struct inode *inode);

/* Call when the edit `txid` changes or removes a directory's entry. */
void entry_cache_drop(struct entry_cache *cache, struct place place, uint64_t txid);

/* Keeps out the entries of an edit that may be taken back. 0 for none. */
void entry_cache_set_tentative(struct entry_cache *cache, uint64_t txid);

/* Call when edits are undone. */
void entry_cache_clear(struct entry_cache *cache);

#endif
