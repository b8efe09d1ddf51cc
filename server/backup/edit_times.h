/* The edits in a batch's payload, by their times. An edit's time is that of its last change. */
#ifndef SERVER_BACKUP_EDIT_TIMES_H
#define SERVER_BACKUP_EDIT_TIMES_H

#include "base/buffer.h"

/* Of the last edit; 0 if the payload cannot be read. */
uint64_t edit_times_last(struct bytes payload);

/* Appends a payload of the first edits: at most `max_count`, and none from the first that is later
 * than `max_time_ms`. Returns how many. One that cannot be read is kept whole, for applying it to
 * say what is wrong. */
uint64_t edit_times_cut(struct bytes payload, uint64_t max_count, uint64_t max_time_ms,
                        struct buffer *out);

#endif
