/* The refusal of `cairn admin read-only on`. Snapshots and mirrors refuse with the same code, but
 * for good, so clients tell this one by its words. */
#ifndef PROTO_FROZEN_H
#define PROTO_FROZEN_H

#include <stdbool.h>
#include <string.h>

#include "cairn_error.h"

#define FROZEN_WORDS "the namespace is frozen, until `cairn admin read-only off`"

static inline bool error_says_frozen(const struct cairn_error *err)
{
    return err->code == CAIRN_READ_ONLY && strcmp(err->message, FROZEN_WORDS) == 0;
}

#endif
