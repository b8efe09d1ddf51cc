/* uthash, with a hash function that is quick for short keys. */
#ifndef SERVER_NAMESPACE_HASH_H
#define SERVER_NAMESPACE_HASH_H

#include "base/check.h"
#include "server/store/row.h"

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)key_hash(0, bytes_of(key, size)))
#define uthash_malloc(size) must_malloc(size)

#include <uthash.h>

#endif
