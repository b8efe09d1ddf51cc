/* A subscription that only keeps the log, for a reader that keeps its position elsewhere. */
#ifndef CLIENT_HOLD_H
#define CLIENT_HOLD_H

#include "cairn.h"

/* Puts the subscription at `position`, making it anew if it is missing, expired or further on. If
 * the log no longer reaches back so far, or `position` is NULL, it goes to the present. */
int hold_log(struct cairn *client, const char *name, const struct cairn_position *position,
             struct cairn_error *err);

#endif
