/* The server's loop sleeps inside gRPC, where it cannot watch a descriptor of ours. So a thread
 * does that for it while it is armed, and rings once. A loop that is busy looks for itself, and
 * costs the thread nothing. */
#ifndef SERVER_IO_DOORBELL_H
#define SERVER_IO_DOORBELL_H

#include <stdbool.h>

#include "base/error.h"

struct doorbell;

/* `ring` is called on the thread, when `fd` can be read. */
int doorbell_open(int fd, void (*ring)(void *context), void *context, struct doorbell **opened,
                  struct cairn_error *err);
void doorbell_close(struct doorbell *bell);

void doorbell_arm(struct doorbell *bell);

/* Then there is no need to look. */
bool doorbell_is_armed(const struct doorbell *bell);

#endif
