/* An operator who keeps changing the members, while the faults strike. It leaves three voters at
 * the least, so that the loss of one disk stays within the promises. */
#ifndef TESTS_SIMULATION_RESHAPER_H
#define TESTS_SIMULATION_RESHAPER_H

#include "tests/simulation/errand.h"
#include "tests/simulation/simulation.h"

/* All zeros but for `simulation` to begin with. */
struct reshaper {
    struct simulation *simulation;
    struct errand errand;
    uint64_t next_ms;
    bool has_frozen;
    unsigned members, voters, spares; /* As last seen committed, a bit a machine. */
};

/* Sets priorities, and how soon a spare is called on. Call before the first tick. */
void reshaper_configure(struct reshaper *reshaper);

/* Call each tick. Once `is_ending` it only thaws the namespace. */
void reshaper_step(struct reshaper *reshaper, bool is_ending);

/* By the list of `active`. */
bool reshaper_is_member(const struct machine *active, const struct machine *machine);

/* What is still under way, or NULL. */
const char *reshaper_unrest(const struct machine *active);

#endif
