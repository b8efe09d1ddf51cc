/* One batch to one node, sent once: an operator's command, or a client's probe. */
#ifndef TESTS_SIMULATION_ERRAND_H
#define TESTS_SIMULATION_ERRAND_H

#include "tests/simulation/streams.h"

/* All zeros is an idle one. */
struct errand {
    struct stream *stream; /* NULL while it is idle. */
    size_t unanswered;
    Pb__Reply **replies; /* By the requests' ids, in the trial's arena. */
};

/* Gives up any earlier one. The ids must count from 0. */
void errand_start(struct errand *errand, struct simulation *simulation, int node,
                  const Pb__Batch *batch);
void errand_ask(struct errand *errand, struct simulation *simulation, int node,
                Pb__Request *request);

/* Returns true once, when it ends. If its stream broke, some are still unanswered. */
bool errand_poll(struct errand *errand);
void errand_cancel(struct errand *errand);

#endif
