/* Disk use stays bounded only if a node at rest keeps nothing but what it needs. */
#ifndef TESTS_SIMULATION_LITTER_H
#define TESTS_SIMULATION_LITTER_H

#include "tests/simulation/machine.h"

/* The name of a draft, a verdict, or an image or a segment from before the older image; NULL if
 * there is none, or the server is down. */
const char *litter_find(const struct machine *machine);

#endif
