/* A relay of TCP connections on loopback, which breaks one at a known byte. */
#ifndef TESTS_FAULTS_RELAY_H
#define TESTS_FAULTS_RELAY_H

#include <stdbool.h>
#include <stddef.h>

#include "tests/proto/port.h"

struct relay;

/* Leads from one port to the other. It closes the first connection that has brought `break_bytes`
 * back from the server, and spares all others. */
struct relay *relay_start(const struct port *from, const struct port *to, size_t break_bytes);

/* Releases it, and says whether it broke one. */
bool relay_finish(struct relay *relay);

#endif
