/* What goes wrong in a simulation. Each seed switches on only some kinds, since a fault that is
 * always there can keep a run from ever reaching what another needs. */
#ifndef TESTS_SIMULATION_FAULTS_H
#define TESTS_SIMULATION_FAULTS_H

#include "tests/simulation/simulation.h"

/* What a machine was last seen doing. */
struct sighting {
    bool is_up, is_fetching;
    enum role role;
    uint64_t epoch;
};

struct faults {
    struct simulation *simulation;
    uint64_t kinds; /* A bit for each that is on. */
    uint64_t mean_interval_ms, next_ms;
    uint64_t ambush_percent; /* The chance of a fault just as a machine starts on something new. */
    struct sighting sightings[MAX_MACHINES];
};

void faults_init(struct faults *faults, struct simulation *simulation);

/* Call each tick, for as long as faults are to strike. */
void faults_step(struct faults *faults);

/* Ends all of them, but for the damage that they have done. */
void faults_heal(struct simulation *simulation);

#endif
