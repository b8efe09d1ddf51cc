/* When the edits in a batch were made. An edit's time is that of its last change. */
#ifndef SERVER_BACKUP_EDIT_TIMES_H
#define SERVER_BACKUP_EDIT_TIMES_H

#include "base/bytes.h"

/* Of the last edit in the payload of a batch of edits; 0 if that cannot be read. */
uint64_t edit_times_last(struct bytes payload);

#endif
