/* No run writes enough to push a batch out of a node's memory. With short tails they go once they
 * are synced, so that peers are served from the segments, or need an image. */
#ifndef TESTS_SIMULATION_TAILS_H
#define TESTS_SIMULATION_TAILS_H

#include <stdbool.h>

void tails_keep_short(bool keeps_short);

#endif
