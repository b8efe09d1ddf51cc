/* Copying the rows out of a store's file that cannot be trusted. */
#ifndef SERVER_STORE_COPY_H
#define SERVER_STORE_COPY_H

#include "base/error.h"
#include "server/store/mark.h"

/* Makes a new store at `to`, and gives its mark. Fails with CAIRN_DAMAGED unless every row of
 * `from` is sound, and they add up to its digest. Nobody may be writing `from`.
 *
 * LMDB may crash on a bad file, so a child process does the work: the caller has no other thread.
 */
int store_copy(const char *from, const char *to, struct mark *mark, struct cairn_error *err);

#endif
