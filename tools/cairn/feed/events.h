/* The feed's events as lines. After a batch, a position line tells a reader where to go on from. */
#ifndef TOOLS_CAIRN_FEED_EVENTS_H
#define TOOLS_CAIRN_FEED_EVENTS_H

#include "base/buffer.h"
#include "cairn.h"

/* Each gives a line for each event, and then a position line unless a listing is owed. */
void events_json(struct buffer *out, const struct cairn_changes *batch);
void events_print(const struct cairn_changes *batch);

#endif
