/* The network between servers and controllers, which may lose, delay, repeat and reorder. */
#ifndef TESTS_SIMULATION_NETWORK_H
#define TESTS_SIMULATION_NETWORK_H

#include "tests/simulation/machine.h"

struct weather {
    uint64_t loss_percent, duplicate_percent, straggler_percent;
    uint64_t max_delay_ms;
    uint64_t break_percent; /* Of clients' streams, at each reply. */
};

uint64_t weather_delay_ms(const struct weather *weather, struct trial *trial);

void network_post(struct machine *from, int to, bool is_from_controller,
                  const Peer__Message *message);

/* Takes the next message that is due, or returns NULL. It lasts until the machine's next. */
const Peer__Message *network_take(struct machine *machine, int *from, bool *is_from_controller);

void network_drop_inbox(struct machine *machine);

#endif
