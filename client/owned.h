/* Results that a user releases with cairn_free. */
#ifndef CLIENT_OWNED_H
#define CLIENT_OWNED_H

#include "client/client.h"

/* A zeroed result for cairn_free to release, together with its arena. */
void *owned_create(size_t size);
struct arena *owned_arena(void *result);

/* For a blocking call. Once it has ended, owned_result gives what the receiver got, or releases
 * that and gives NULL if the call failed. */
struct receiver owned_receiver(const struct result_type *type, struct cairn_error *err);
void *owned_result(const struct receiver *receiver);

#endif
